use crate::{Store, id_of};
use plugd_tests::Sandbox;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::json;
use std::fs;

#[test]
fn a_newer_format_is_refused_and_left_untouched() {
    let store = Store::new();
    let (id, other) = (store.create(), store.create());
    let newer = "{\"version\":2,\"what\":\"ever\"}\nnot even JSON";
    store.edit(&id, |_| newer.into());
    for method in ["read", "append", "fork", "claim"] {
        let error = store.call(method, json!({"session": id, "events": []})).fails_with("SESSION_TOO_NEW");
        assert!(error.contains("format 2") && error.contains(&format!("{id}.jsonl")), "{error}");
    }
    assert_eq!(store.text(&id), newer);
    assert_eq!(store.list(json!({})).iter().map(id_of).collect::<Vec<_>>(), [other]);
}

#[test]
fn a_damaged_line_is_named_and_what_precedes_it_can_be_forked() {
    let store = Store::new();
    for (line, replacement) in [(3, "{\"type\":\"note\",\"se\n"), (3, ""), (3, "\0\0\0\n"), (4, "{}\n")] {
        let id = store.create();
        store.append(&id, &[0, 1, 2]).ok();
        store.edit(&id, |text| text.replace(text.split_inclusive('\n').nth(line - 1).unwrap(), replacement));
        let damaged = store.text(&id);
        for method in ["read", "fork"] {
            let error = store.call(method, json!({"session": id})).fails_with("SESSION_DAMAGED");
            assert!(error.contains(&format!("{id}.jsonl:{line}: ")), "{error}");
        }
        assert_eq!(store.data(&id_of(&store.call("fork", json!({"session": id, "before": 1})).json())), [0]);
        assert_eq!(store.text(&id), damaged);
    }
    assert_eq!(store.list(json!({})).len(), 8, "a fork that failed left something behind");
}

#[test]
fn a_draft_is_removed_once_nobody_is_writing_one() {
    let store = Store::new();
    store.create();
    let drafts = store.sandbox.home().join("sessions/drafts");
    let writing = fs::File::open(&drafts).unwrap();
    writing.lock_shared().and_then(|()| fs::write(drafts.join("half"), "{")).unwrap();
    store.create();
    assert!(drafts.join("half").exists());
    writing.unlock().unwrap();
    store.create();
    assert_eq!(drafts.read_dir().unwrap().count(), 0);
}

#[test]
fn a_log_that_an_editor_has_saved_works_as_before() {
    let store = Store::new();
    let edits: [fn(String) -> String; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.trim_end().into(),
        |text| text.replace('\n', "\n \n"),
        |text| text.replace("\":", "\": ").replace('\n', "\t\n"),
        |text| text.replace(r#""type":"note","#, "").replace(r#""data""#, r#""type":"note","data""#),
    ];
    for edit in edits {
        let id = store.create();
        store.append(&id, &[0, 1]).ok();
        store.edit(&id, edit);
        assert_eq!(store.append(&id, &[2]).json()["seq"], 2);
        assert_eq!(store.data(&id), [0, 1, 2]);
        assert_eq!(store.read(json!({"session": id, "from": 1, "types": ["note"]})).0.len(), 2);
    }
}

#[test]
fn a_deleted_log_takes_no_more_events() {
    let store = Store::new();
    let id = store.create();
    fs::remove_file(store.file(&id)).unwrap();
    store.append(&id, &[0]).fails_with("UNKNOWN_SESSION");
}

#[test]
fn a_write_that_fails_halfway_leaves_nothing() {
    // With the signal ignored, a limit on the size of files acts as a full disk does.
    let row = "- {id: sessions, command: [sh, -c, \"trap '' XFSZ; exec plugd __plugin sessions-jsonl\"]}";
    let store = Store::of(Sandbox::new(row));
    let id = store.create();
    store.append(&id, &["kept"]).ok();
    let before = store.text(&id);
    let limit = Rlimit { current: Some(before.len() as u64 + 200), maximum: None };
    prlimit(Pid::from_raw(store.sandbox.pid("sessions") as i32), Resource::Fsize, limit).unwrap();
    let failed = store.append(&id, &["fits", &"x".repeat(500)]);
    assert!(failed.status == Some(1) && failed.stderr.contains("cannot write to"), "{failed:?}");
    assert_eq!(store.text(&id), before);
    store.append(&id, &["next"]).ok();
    assert_eq!(store.data(&id), ["kept", "next"]);
}
