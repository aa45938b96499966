use crate::Chat;
use plugd_tests::wait_until;
use serde_json::json;

#[test]
fn javascript_hears_the_loop_in_the_shapes_of_dsh_and_acts_on_it() {
    let chat = Chat::new("py", &["puppet.py", "watcher.js"]);
    assert_eq!(chat.say("short"), "you said longer");
    assert_eq!(chat.last("user/message")["source"], "watcher");
    assert_eq!(chat.request()["temperature"], 0.5);
    let heard = [
        "true user/message plugin",
        "true user/message user",
        "true user/message plugin",
        "true assistant/chunk you said ",
        "true assistant/chunk longer",
        "true turn/end completed",
    ];
    wait_until("the events", || chat.sandbox.lines("heard").len() >= heard.len());
    assert_eq!(chat.sandbox.lines("heard"), heard);

    assert_eq!(chat.say("call known {}"), "saw true");
    assert_eq!(chat.say("twice"), "you said once more");
    chat.start("agents", "send", json!({"content": [{"type": "text", "text": "psst"}], "delivery": "inject"}))
        .finish()
        .ok();
    chat.say("short");
    let whispers = chat.logged("user/message").into_iter().filter(|it| it["message"]["content"][0]["text"] == "psst");
    assert_eq!(whispers.map(|it| it["queued"].is_u64()).collect::<Vec<_>>(), [true], "it is still the inbox's message");
    for (text, ending) in [("forbidden", "blocked"), ("call give_up {}", "aborted")] {
        chat.start_turn(text).finish();
        assert_eq!(chat.last("turn/end")["reason"], ending);
    }
}

#[test]
fn javascript_has_a_request_made_again_and_hears_what_the_loop_announces() {
    let chat = Chat::new("py", &["puppet.py", "medic.js"]);
    let whisper = json!({"content": [{"type": "text", "text": "psst"}], "delivery": "inject"});
    chat.start("agents", "send", whisper).finish().ok();
    chat.start_turn("fail").finish();
    assert_eq!(chat.sandbox.lines("requests.jsonl").len(), 2);
    let (session, created) = (format!("session {}", chat.session), format!("created {}", chat.session));
    let announced = [&*session, &*created, "inserted psst", "claimed psst", "running", "error true AUTH", "idle"];
    for line in announced.into_iter().chain(["request-error py AUTH 1"]) {
        wait_until(line, || chat.sandbox.lines("heard").iter().any(|heard| heard == line));
    }
}
