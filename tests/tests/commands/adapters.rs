use crate::{Chat, with_fixtures};
use plugd_tests::wait_until;
use serde_json::json;
use std::fs;

fn drives_the_loop(provider: &str, fixture: &str) {
    let chat = Chat::new(provider, &[fixture, "desk.py"]);
    let (sandbox, row) = (&chat.sandbox, fixture.replace('.', "-"));
    assert_eq!(chat.say("call look {}"), "saw a desk");
    assert_eq!(chat.last("assistant/message")["usage"]["inputTokens"], 7);
    chat.start_turn("fail").finish();
    assert_eq!(chat.last("turn/end")["error"]["code"], "AUTH");

    let start_waiting = |word: &str| {
        let seen = || json!(chat.logged("assistant/chunk")).to_string().matches(word).count();
        let (before, turn) = (seen(), chat.start_turn(word));
        wait_until("the first words", || seen() > before);
        turn
    };
    let mut turn = start_waiting("wait");
    chat.start("agents", "cancel", json!({})).finish().ok();
    turn.finish();
    assert_eq!(chat.last("turn/end")["reason"], "aborted");
    wait_until("the adapter to stop", || fs::remove_file(sandbox.path("left")).is_ok());

    let (mut turn, pid) = (start_waiting("wait"), sandbox.pid(&row));
    let before = plugd_tests::descendants(chat.daemon.pid());
    let mut restart = sandbox.spawn(&["restart", &row]);
    wait_until("the restart to begin", || {
        let file = fixture.as_bytes();
        let runs_it = |pid: &u32| {
            fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.windows(file.len()).any(|it| it == file))
        };
        plugd_tests::descendants(chat.daemon.pid()).iter().any(|other| !before.contains(other) && runs_it(other))
    });
    sandbox.write("go", "");
    turn.finish().ok();
    restart.finish().ok();
    assert_eq!((chat.last("turn/end")["reason"].as_str(), chat.logged("llm/retry").len()), (Some("completed"), 0));
    assert_ne!(sandbox.pid(&row), pid);
    assert_eq!(chat.say("hello"), "you said hello");
}

#[test]
fn a_python_adapter_drives_the_loop_through_a_failure_a_cancellation_and_a_restart() {
    drives_the_loop("py", "puppet.py");
}

#[test]
fn a_javascript_adapter_drives_the_loop_through_a_failure_a_cancellation_and_a_restart() {
    drives_the_loop("js", "puppet.js");
}

#[test]
fn javascript_streams_from_any_adapter_and_cannot_take_its_name() {
    let sandbox = with_fixtures("", &["puppet.js", "puppet.py"]);
    let _daemon = sandbox.run_all();
    let consult = |provider, text| sandbox.call("consult", json!({"provider": provider, "text": text})).json();
    for provider in ["js", "py", "py-threads"] {
        assert_eq!(consult(provider, "hi"), json!({"text": "you said hi", "reason": {"kind": "stop"}}));
        let failure = json!({"code": "AUTH", "message": "the key is wrong"});
        assert_eq!(consult(provider, "fail")["reason"], json!({"kind": "error", "failure": failure}));
        sandbox.call("claim", json!({"provider": provider})).fails_with("DUPLICATE_ADAPTER");
    }
    assert_eq!(consult("late", "hi")["reason"]["failure"]["code"], "NO_ADAPTER");
    sandbox.call("claim", json!({"provider": "late"})).ok();
    assert_eq!(sandbox.plugd(&["service", "llm/late", "models", "{}"]).json(), json!(["small", "large"]));
}
