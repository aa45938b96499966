use crate::*;
use plugd_tests::wait_for;

#[test]
fn safe_calls_run_together_the_rest_alone_and_results_keep_the_models_order() {
    let reply = calls("look", "a").call("look", named("b")).call("change", named("c")).call("look", named("d"));
    let agent = Agent::replying([reply, says("Done.")]);
    ["b", "c", "d"].into_iter().for_each(|name| agent.release(name));
    let mut run = agent.start("Go.");
    agent.wait_for_line("trace", "start a");
    agent.wait_for_line("trace", "end b");
    agent.release("a");
    assert_eq!(run.finish().status, Some(0));
    assert_eq!(agent.sandbox.lines("trace")[3..], ["end a", "start c", "end c", "start d", "end d"]);
    assert_eq!(agent.said(1, "tool"), ["a", "b", "c", "d"]);
    assert_eq!(agent.logged("tool/result", "/callId"), ["call_0_0", "call_0_1", "call_0_2", "call_0_3"]);
    let streamed: Vec<Value> = agent.sandbox.lines("streamed").iter().map(|it| it.parse().unwrap()).collect();
    assert_eq!(streamed[..streamed.len() - 1], agent.log()[1..]);
}

#[test]
fn a_call_that_fails_goes_back_to_the_model() {
    let rows = format!("{ROWS}- {{ name: rules, config: {{ rules: [{{ action: deny, tool: change }}] }} }}");
    let reply = calls("change", "a").call("look", "{\"name\":").call("look", "{}").call("lok", "{}");
    let agent = Agent::new(&rows, Model::replying([reply.call("fail", "{}").call("plain", ""), says("Done.")]));
    assert_eq!(agent.run("Go.")["reason"], "completed");
    let codes = json!(["DENIED", "INVALID_ARGS", "INVALID_ARGS", "UNKNOWN_TOOL", "BROKE", null]);
    assert_eq!(json!(agent.logged("tool/result", "/error/code")), codes);
    assert_in_order(&agent.said(1, "tool").concat(), &["DENIED", "not JSON", "name", "look", "it broke", "plain"]);
    assert_eq!(agent.logged("tool/call", "/card/title")[4], "Fail");
    assert!(agent.sandbox.lines("trace").is_empty());
}

#[test]
fn a_call_waits_for_approval() {
    let rows = format!("{ROWS}- {{ name: rules, config: {{ rules: [{{ action: ask, tool: plain }}] }} }}");
    let agent = Agent::new(&rows, Model::replying([Reply::new().call("plain", "").call("plain", ""), says("Done.")]));
    let _run = agent.start("Go.");
    for answer in ["approve", "deny"] {
        let request = wait_for("a question", || agent.sandbox.plugd(&["approvals", "--json"]).json().get(0).cloned());
        assert_eq!(request["context"]["session"], agent.id);
        agent.sandbox.plugd(&[answer, request["id"].as_str().unwrap()]).ok();
    }
    assert_in_order(&agent.said(1, "tool").concat(), &["plain", "DENIED"]);
}

#[test]
fn a_call_that_is_cancelled_while_it_waits_for_approval_is_known_not_to_have_run() {
    let rows = format!("{ROWS}- {{ name: rules, config: {{ rules: [{{ action: ask, tool: plain }}] }} }}");
    let agent = Agent::new(&rows, Model::replying([Reply::new().call("plain", "")]));
    let _run = agent.start("Go.");
    wait_for("a question", || agent.sandbox.plugd(&["approvals", "--json"]).json().get(0).cloned());
    agent.sandbox.plugd(&["service", "agents", "cancel", &json!({"session": agent.id}).to_string()]).ok();
    assert_eq!(agent.logged("tool/result", "/error/code"), ["ABORTED_BEFORE_DISPATCH"]);
}

#[test]
fn results_become_blocks_of_bounded_size_and_may_conclude_the_turn() {
    let blocks = json!({"blocks": [
        {"type": "image", "data": "/9j/4AAQ", "mimeType": "image/png"},
        {"type": "image", "data": "AAAA", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "note:1", "text": "Inside."}},
    ]});
    let reply = Reply::new().call("conclude", "").call("show", blocks).call("fill", json!({"size": 1_000_000}));
    let agent = Agent::replying([reply, says("Done.")]);
    assert_eq!(agent.run("Go.")["reason"], "completed");
    assert_eq!(agent.model.requests().len(), 1);
    let results = agent.logged("tool/result", "/message/content/0/content");
    assert_eq!(results[1][0], json!({"type": "image", "data": "/9j/4AAQ", "mimeType": "image/jpeg"}));
    assert_in_order(&results[1][1].to_string(), &["an image is left out", "note:1", "Inside."]);
    assert_in_order(&results[2].to_string(), &["<é", "bytes are left out", "é>"]);
    assert!(results[2].to_string().len() < 300_000);
    agent.run("Next.");
    assert_in_order(&agent.model.request(1).body, &["concluded", "é>", "A note.", "Next."]);
}

#[test]
fn calls_in_a_reply_that_is_cut_off_do_not_run() {
    let agent = Agent::replying([calls("change", "a").out_of_tokens(), says("Done.")]);
    assert_eq!(agent.run("Go.")["reason"], "max-tokens");
    assert_eq!(agent.run_with(json!({}))["reason"], "completed");
    assert_in_order(&agent.said(1, "tool").concat(), &["did not run"]);
    assert!(agent.sandbox.lines("trace").is_empty());
}

#[test]
fn a_repeated_call_id_is_replaced() {
    let same = || Reply::raw([Reply::new().call("plain", "").body(plugd_tests::Format::OpenAi)]);
    let agent = Agent::replying([same(), same(), says("Done.")]);
    assert_eq!(agent.run("Go.")["reason"], "completed");
    let ids = agent.logged("tool/result", "/callId");
    assert!(ids.len() == 2 && ids[0] != ids[1], "{ids:?}");
}

#[test]
fn a_turn_has_a_step_limit() {
    let agent = Agent::new(ROWS, Model::answering(|_| Reply::new().call("plain", "")));
    assert_eq!(agent.run_with(json!({"content": content("Go."), "maxSteps": 3}))["reason"], "max-steps");
    assert_eq!((agent.model.requests().len(), agent.logged("tool/result", "").len()), (3, 3));
}
