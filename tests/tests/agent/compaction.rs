use crate::*;
use plugd_tests::ModelRequest;
use std::sync::atomic::{AtomicUsize, Ordering};

fn is_for_summary(request: &ModelRequest) -> bool {
    request.body.contains("<record>")
}

fn overflow() -> Reply {
    Reply::error(400, "This model's maximum context length is 8000 tokens.")
}

#[test]
fn one_long_turn_is_compacted_before_it_overflows() {
    let steps = AtomicUsize::new(0);
    let model = Model::answering(move |request| match request.body.len() as u64 / 3 {
        8001.. => overflow(),
        _ if is_for_summary(request) => says("The gist."),
        _ if steps.fetch_add(1, Ordering::Relaxed) == 20 => says("Done."),
        tokens => Reply::new().call("fill", json!({"size": 1000})).usage(tokens, 10),
    });
    let agent = Agent::new(ROWS, model.with_context_window(8000));
    assert_eq!(agent.run("Go.")["reason"], "completed");
    assert!(agent.logged("llm/retry", "").is_empty() && agent.logged("compaction/summary", "").len() >= 2);
    let last = agent.model.requests().pop().unwrap();
    assert_in_order(&last.body, &["The gist.", "working folder", "é>"]);
    let roles: Vec<Value> = last.messages().iter().skip(2).map(|message| message["role"].clone()).collect();
    assert!(roles.chunks(2).all(|pair| pair == ["assistant", "tool"]), "{roles:?}");
}

#[test]
fn a_history_far_past_the_window_is_summarised_in_pieces() {
    let model = Model::answering(|request| match request.body.len() {
        12_001.. => overflow(),
        _ if is_for_summary(request) => says("The gist."),
        _ => says("Done."),
    });
    let agent = Agent::new(ROWS, model);
    let long = format!("FIRST{}LAST", " word".repeat(10_000));
    assert_eq!(agent.run(&long)["error"]["code"], "CONTEXT_WINDOW_EXCEEDED");
    assert_eq!(agent.run("Next.")["reason"], "completed");
    let taken = agent.model.requests().into_iter().filter(|request| request.body.len() <= 12_000);
    let bodies: String = taken.map(|request| request.body.clone()).collect();
    assert_in_order(&bodies, &["FIRST", "<summary>", "LAST", "The gist.", "Next."]);
}

#[test]
fn a_summary_that_fails_loses_nothing() {
    let agent = Agent::replying([says("One."), Reply::error(400, "no"), says("Half").out_of_tokens(), says("Two.")]);
    agent.run("First.");
    agent.ask("compact", json!({})).fails_with("INVALID_REQUEST");
    agent.ask("compact", json!({})).fails_with("MALFORMED_RESPONSE");
    agent.run("Second.");
    assert_in_order(&agent.model.request(3).body, &["First.", "One.", "Second."]);

    [says("The gist.").usage(7, 3), says("Three.")].into_iter().for_each(|reply| agent.model.queue(reply));
    assert_eq!(agent.ask("compact", json!({})).json()["usage"]["inputTokens"], 7);
    agent.sandbox.plugd(&["restart", "agent"]).ok();
    agent.run("Third.");
    assert_in_order(&agent.model.request(5).body, &["The gist.", "Third."]);
    assert!(!agent.model.request(5).body.contains("Two."));
}
