use crate::*;

#[test]
fn listeners_shape_the_turn_and_hear_of_it() {
    let rows = format!("{ROWS}- {{ id: hooks, name: '${{REPOSITORY}}/tests/tests/agent/fixtures/hooks.py' }}");
    let agent = Agent::new(&rows, Model::replying([Reply::error(400, "once more"), says("One."), says("Two.")]));
    assert_eq!(agent.run("A secret.")["reason"], "completed");
    assert_in_order(&agent.model.request(2).body, &["startup", "A [hidden].", "One.", "More."]);
    assert_eq!(agent.model.request(2).json()["temperature"], 0.5);
    assert_eq!(agent.run("forbidden"), json!({"turn": 2, "reason": "blocked", "error": {"message": "not that"}}));
    assert_eq!(agent.run("Fail.")["reason"], "error");
    assert!(!agent.model.request(3).body.contains("forbidden"));
    agent.ask("close", json!({})).ok();
    agent.wait_for_line("heard", "disposed");
    for event in ["created", "inbox/inserted", "inbox/claimed", "running", "idle", "error"] {
        agent.wait_for_line("heard", &format!("{} {event}", agent.id));
    }
}

#[test]
fn a_listener_cannot_put_in_the_history_what_a_provider_would_refuse() {
    let rows = format!("{ROWS}- {{ id: hooks, name: '${{REPOSITORY}}/tests/tests/agent/fixtures/hooks.py' }}");
    let agent = Agent::new(&rows, Model::answering(|_| says("Done.")));
    assert_eq!(agent.run("erased")["reason"], "completed");
    assert_in_order(&agent.run("forged").to_string(), &["agent/pre-step", "only text and images"]);
    let texts = agent.logged("user/message", "/message/content/0/text");
    assert!(texts.iter().all(|text| text.as_str().is_some_and(|text| !text.is_empty())), "{texts:?}");
}
