use crate::{Store, id_of, lines, said};
use plugd_tests::Sandbox;
use serde_json::json;
use std::fs;

/// A sandbox with no daemon, in which a conversation has taken place.
fn after_a_conversation() -> (Sandbox, String) {
    let store = Store::of(Sandbox::bare().with_profile("headless"));
    let id = store.create();
    let reply = json!({"message": {"role": "assistant", "content": [{"type": "text", "text": "It is done."}]}});
    let call = json!({"callId": "1", "name": "greet", "arguments": "{}"});
    let events = json!([
        said("clear \u{1b}[2J it"),
        {"type": "tool/call", "data": call},
        {"type": "someone/elses", "data": 1},
        {"type": "assistant/message", "data": reply},
    ]);
    store.call("append", json!({"session": id, "events": events})).ok();
    (store.sandbox, id)
}

#[test]
fn sessions_are_listed_shown_and_forked() {
    let (sandbox, id) = after_a_conversation();
    let listed = sandbox.plugd(&["sessions"]).ok();
    assert!(listed.contains(&id) && listed.contains("clear") && !listed.contains('\u{1b}'), "{listed}");
    let shown = sandbox.plugd(&["sessions", "show", &id[..4]]).ok();
    assert!(["> clear", "greet", "It is done."].iter().all(|it| shown.contains(it)) && !shown.contains('\u{1b}'));

    let copy = sandbox.plugd(&["sessions", "fork", &id[..4], "--before", "3"]).ok();
    let events = |id: &str| lines(&sandbox.plugd(&["sessions", "show", id, "--json"]).ok());
    assert_eq!(events(&copy), events(&id)[..3]);
    sandbox.plugd(&["sessions", "show", "nothing"]).fails_with("UNKNOWN_SESSION");
}

#[test]
fn another_workspace_sees_them_with_all_and_needs_no_profile() {
    let (sandbox, id) = after_a_conversation();
    let elsewhere = Sandbox::bare().with("PLUGD_HOME", sandbox.home().to_str().unwrap());
    assert_eq!(elsewhere.plugd(&["sessions", "--json"]).json(), json!([]));
    assert_eq!(id_of(&elsewhere.plugd(&["sessions", "--all", "--json"]).json()[0]), id);
}

#[test]
fn a_damaged_log_is_shown_up_to_the_damage() {
    let (sandbox, id) = after_a_conversation();
    let file = sandbox.home().join(format!("sessions/{id}.jsonl"));
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("\"someone/elses\"", "")).unwrap();
    let shown = sandbox.plugd(&["sessions", "show", &id]);
    assert!(shown.stdout.contains("greet"), "{shown:?}");
    assert!(shown.fails_with("SESSION_DAMAGED").contains(&format!("fork {id} --before 2")));
}
