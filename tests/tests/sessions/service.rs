use crate::{AGENT, STORE, Store, id_of, lines};
use plugd_tests::{Sandbox, wait_for, wait_until};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_log_is_a_private_file_with_a_version_and_its_data_as_written() {
    let store = Store::new();
    let id = store.create();
    let data = r#"{"z":123456789012345678901234567890,"a":1.10}"#;
    let append = format!(r#"{{"session":"{id}","sync":true,"events":[{{"type":"mine/\"odd\"","data":{data}}}]}}"#);
    assert_eq!(store.sandbox.plugd(&["service", "sessions", "append", &append]).json()["seq"], 0);
    assert!(store.call("read", json!({"session": id, "types": ["mine/\"odd\""]})).ok().contains(data));
    assert_eq!(lines(&store.text(&id))[0]["version"], 1);
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&store.file(&id)), mode(store.file(&id).parent().unwrap())), (0o600, 0o700));
}

#[test]
fn a_read_chooses_by_type_and_never_decodes_what_it_skips() {
    let store = Store::new();
    let id = store.create();
    let events = ["a", "b", "c", "a"].map(|kind| json!({"type": kind, "data": kind}));
    store.call("append", json!({"session": id, "events": events})).ok();
    store.edit(&id, |text| text.replace(r#""data":"b""#, r#""data":?"#));
    let seqs = |query| store.read(query).0.iter().map(|event| event["seq"].clone()).collect::<Vec<_>>();
    assert_eq!(seqs(json!({"session": id, "types": ["a"]})), [0, 3]);
    assert_eq!(seqs(json!({"session": id, "except": ["b"]})), [0, 2, 3]);
    assert_eq!(seqs(json!({"session": id, "types": ["a", "b"], "except": ["b"], "from": 1})), [3]);
    assert_eq!(store.read(json!({"session": id, "from": 9})), (vec![], 4));
}

#[test]
fn pages_add_up_to_the_whole_log() {
    let store = Store::new();
    let id = store.create();
    store.append(&id, &[1, 900, 9000, 1, 1, 900].map(|length| "x".repeat(length))).ok();
    let (mut pages, mut rest) = (Vec::new(), Some(0));
    while let Some(from) = rest {
        let answer = lines(&store.call("read", json!({"session": id, "from": from, "maxBytes": 2000})).ok());
        pages.push(answer[0].as_array().unwrap().clone());
        rest = answer[1]["rest"].as_u64();
    }
    assert_eq!((pages.len(), pages.concat()), (3, store.read(json!({"session": id})).0));
}

#[test]
fn an_id_names_nothing_outside_the_folder() {
    let store = Store::new();
    let id = store.create();
    let (outside, text) = (store.sandbox.home().join("outside.jsonl"), store.text(&id));
    fs::write(&outside, &text).unwrap();
    for session in ["../outside", outside.with_extension("").to_str().unwrap(), "", ".", "a\0b", &"x".repeat(5000)] {
        for method in ["append", "read", "fork", "claim", "release", "resolve"] {
            store.call(method, json!({"session": session, "events": []})).fails_with("UNKNOWN_SESSION");
        }
    }
    assert_eq!(fs::read_to_string(outside).unwrap(), text);
    store.call("create", json!({"cwd": "relative"})).fails_with("INVALID_ARGS");
    store.call("create", json!({"cwd": "/".repeat(70_000)})).fails_with("TOO_LARGE");
}

#[test]
fn listeners_hear_of_each_session_and_event_in_order() {
    let store = Store::of(Sandbox::new(&format!("{STORE}{AGENT}")));
    let id = store.create();
    store.append(&id, &[1, 2]).ok();
    let copy = id_of(&store.call("fork", json!({"session": id})).json());
    let heard = || store.sandbox.call("heard", json!({})).json()["news"].as_array().unwrap().clone();
    let heard = wait_for("the news", || Some(heard()).filter(|news| news.len() == 4));
    let (created, appended): (Vec<Value>, Vec<Value>) = heard.into_iter().partition(Value::is_string);
    let events = store.read(json!({"session": id})).0;
    assert_eq!(appended, events.iter().map(|event| json!({"session": id, "event": event})).collect::<Vec<_>>());
    assert_eq!(created, [id, copy]);
}

#[test]
fn a_listener_in_a_preset_hears_of_its_sessions_alone() {
    let store = Store::of(Sandbox::new(&format!("{STORE}- id: own\n  preset: {{}}\n  group:\n  {AGENT}")));
    let ids = ["gone", "own"].map(|preset| id_of(&store.call("create", json!({"cwd": "/", "preset": preset})).json()));
    ids.iter().for_each(|id| _ = store.append(id, &[1]).ok());
    let heard = || store.sandbox.plugd(&["call", "--preset", "own", "heard", "{}"]).json()["news"].clone();
    let news = wait_for("the news", || Some(heard()).filter(|news| news[1].is_object()));
    assert_eq!([&news[0], &news[1]["session"]], [&json!(ids[1]); 2]);
}

#[test]
fn a_session_that_ends_is_forgotten_with_those_inside_it() {
    let store = Store::of(Sandbox::new(&format!("{AGENT}- todo\n- fs-local\n- fs-tools\n")));
    let within = |session: &str, method: &str, params: Value| {
        store.sandbox.call("within", json!({"session": session, "method": method, "params": params})).json()
    };
    let execute = |session, name: &str, arguments: Value| {
        within(session, "tools/execute", json!({"name": name, "arguments": arguments}))
    };
    let write = |session: &'static str| {
        execute(session, "write", json!({"file_path": session.replace('/', "-"), "content": "x"}))
    };
    let list = |session| within(session, "services/call", json!({"service": "todos", "method": "list", "params": {}}));
    for session in ["a/b/c", "a/bc"] {
        execute(session, "todo_write", json!({"todos": [{"content": "look", "status": "pending"}]}));
        assert_ne!(write(session)["isError"], true);
    }
    within("a", "session/end", json!({"session": "b"}));
    wait_until("both to forget", || list("a/b/c")["todos"] == json!([]) && write("a/b/c")["isError"] == true);
    assert!(list("a/bc")["todos"] != json!([]) && write("a/bc")["isError"] != true);
}

#[test]
fn few_logs_stay_open_and_the_others_stay_claimed() {
    let store = Store::of(Sandbox::new(&format!("{STORE}{AGENT}")));
    let ids: Vec<String> = serde_json::from_value(store.sandbox.call("crowd", json!({"count": 300})).json()).unwrap();
    assert!(fs::read_dir(format!("/proc/{}/fd", store.sandbox.pid("sessions"))).unwrap().count() < 100);
    store.neighbour().append(&ids[0], &[0]).fails_with("SESSION_BUSY");
    assert_eq!(store.append(&ids[0], &[1]).json()["seq"], 0);
}

#[test]
fn a_plan_outlasts_the_daemon_and_goes_with_a_fork() {
    let store = Store::of(Sandbox::new(&format!("{STORE}{AGENT}- todo\n")));
    let id = store.create();
    let plan = |content: &str| json!({"todos": [{"content": content, "status": "pending"}]});
    let within = |store: &Store, session: &str, method: &str, params: Value| {
        store.sandbox.call("within", json!({"session": session, "method": method, "params": params})).json()
    };
    let list = |store: &Store, session: &str| {
        within(store, session, "services/call", json!({"service": "todos", "method": "list", "params": {}}))
    };
    for (session, content) in [(&*id, "look"), (&id, "fix"), ("unlogged", "other")] {
        within(&store, session, "tools/execute", json!({"name": "todo_write", "arguments": plan(content)}));
    }
    assert_eq!(list(&store, "unlogged"), plan("other"));
    drop(store.daemon);
    let store = Store::of(store.sandbox);
    assert_eq!(list(&store, &id), plan("fix"));
    assert_eq!(list(&store, &id_of(&store.call("fork", json!({"session": id, "before": 1})).json())), plan("look"));
}
