use crate::{Store, id_of, said};
use serde_json::json;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

/// How many bytes the plugin has read from files and pipes.
fn bytes_read(store: &Store) -> u64 {
    let counts = fs::read_to_string(format!("/proc/{}/io", store.sandbox.pid("sessions"))).unwrap();
    counts.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}

#[test]
fn the_list_has_this_workspace_with_the_latest_first() {
    let store = Store::new();
    assert!(store.list(json!({})).is_empty());
    let ids = [store.create(), store.neighbour().create(), store.create()];
    let mut notice = said("a notice");
    notice["data"]["source"] = "job".into();
    let events = [notice, said(&format!(" fix\n the {}", "é".repeat(99))), said("later")];
    store.call("append", json!({"session": ids[0], "events": events})).ok();
    for (age, id) in (1..).zip(&ids) {
        File::open(store.file(id)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
    }
    let listed = |query| store.list(query).iter().map(id_of).collect::<Vec<_>>();
    assert_eq!(listed(json!({})), [&*ids[0], &ids[2]]);
    assert_eq!(listed(json!({"all": true, "limit": 2})), ids[..2]);
    assert_eq!(store.list(json!({}))[0]["title"], format!("fix the {}", "é".repeat(72)));
}

#[test]
fn ten_thousand_sessions_are_listed_and_found_by_the_start_of_their_ids() {
    let store = Store::new();
    let text = store.text(&store.create());
    (1..10_000).for_each(|number| fs::write(store.file(&format!("s{number}x")), &text).unwrap());
    assert_eq!(store.list(json!({})).len(), 10_000);
    assert_eq!(store.call("resolve", json!({"session": "s9999"})).json()["session"], "s9999x");
    assert!(store.call("resolve", json!({"session": "s999"})).fails_with("INVALID_ARGS").contains("several"));
}

#[test]
fn only_a_little_of_a_long_log_is_read_to_list_it_to_append_or_to_follow() {
    let store = Store::new();
    let id = store.create();
    let line = |seq| format!("{}\n", json!({"type": "note", "seq": seq, "time": 0, "data": "x".repeat(200)}));
    store.edit(&id, |header| header + &(0..20_000).map(line).collect::<String>());
    let before = bytes_read(&store);
    assert_eq!(store.list(json!({})).len(), 1);
    assert_eq!(store.append(&id, &[0]).json()["seq"], 20_000);
    assert_eq!(store.read(json!({"session": id, "from": 19_990})).0.len(), 11);
    assert_eq!(store.read(json!({"session": id, "from": 7_777, "maxBytes": 1})).0[0]["seq"], 7_777);
    assert!(bytes_read(&store) - before < 1_000_000);
    assert_eq!(store.data(&id).len(), 20_001);
}
