use crate::*;

#[test]
fn failures_that_may_pass_are_retried_without_what_they_had_sent() {
    let limited = Reply::error(429, "slow down").header("retry-after", "1");
    let agent = Agent::replying([limited, says("Lost").cut(), says("Done.")]);
    assert_eq!(agent.run("Go.")["reason"], "completed");
    assert_eq!(agent.logged("llm/retry", "/failure/code"), ["RATE_LIMIT", "TRANSPORT"]);
    assert_eq!(agent.logged("llm/retry", "/delayMs")[0], 1000);
    assert_eq!(agent.logged("assistant/message", "/message/content"), [content("Done.")]);
    assert_eq!(agent.model.request(2).body, agent.model.request(0).body);
}

#[test]
fn the_rest_end_the_turn_with_their_cause() {
    let agent =
        Agent::replying([Reply::error(401, "bad key"), Reply::error(429, "later").header("retry-after", "3600")]);
    assert_eq!(agent.run("Go.")["error"]["code"], "AUTH");
    assert_in_order(&agent.run_with(json!({})).to_string(), &["RATE_LIMIT", "3600 s"]);
    (0..3).for_each(|_| agent.model.queue(Reply::error(500, "down")));
    assert_eq!(agent.run_with(json!({}))["error"]["code"], "SERVER");
    assert_eq!(agent.model.requests().len(), 5);
}

#[test]
fn bad_requests_are_refused_and_leave_no_trace() {
    let agent = Agent::replying([]);
    let create = |params: Value| agent.sandbox.plugd(&["service", "agents", "create", &params.to_string()]);
    assert_in_order(&create(json!({"preset": "standrd"})).fails_with("INVALID_PARAMS"), &["standard"]);
    std::os::unix::fs::symlink("..", agent.sandbox.path("out")).unwrap();
    for cwd in ["..", "out", "missing", "plugd.yml"] {
        create(json!({"cwd": cwd})).fails_with("INVALID_ARGS");
    }
    agent.ask("open", json!({"session": "0123456789ab"})).fails_with("UNKNOWN_SESSION");
    let result = json!([{"type": "tool-result", "toolCallId": "a", "content": []}]);
    for content in [json!([]), content(" "), result] {
        agent.ask("run", json!({"content": content})).fails_with("INVALID_ARGS");
    }
    assert_eq!(agent.log().len(), 1);
}
