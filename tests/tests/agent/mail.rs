use crate::*;
use plugd_tests::Hold;

#[test]
fn steering_joins_the_next_step_and_a_follow_up_the_next_turn() {
    let agent = Agent::replying([calls("look", "a"), says("One."), says("Two.")]);
    agent.send("inject", "Aside.");
    assert_eq!(agent.ask("open", json!({})).json()["running"], false);
    agent.send("followup", "First.");
    agent.wait_for_line("trace", "start a");
    agent.ask("run", json!({"content": content("Me too.")})).fails_with("AGENT_BUSY");
    agent.send("followup", "Second.");
    agent.send("steer", "Turn left.");
    agent.release("a");
    agent.wait_for_endings(&["completed", "completed"]);
    assert_in_order(&agent.model.request(1).body, &["Aside.", "First.", "call_0_0", "Turn left."]);
    assert!(!agent.model.request(1).body.contains("Second."));
    assert_eq!(agent.model.request(2).last_message()["content"], "Second.");
}

#[test]
fn cancelling_keeps_the_partial_reply_and_drops_what_waits() {
    let reply = says("Half").call("change", named("a")).hold(&Hold::new());
    let agent = Agent::replying([reply, says("Done.")]);
    let mut run = agent.start("Go.");
    agent.wait_for_line("streamed", "tool-call-delta");
    agent.send("followup", "Never.");
    agent.ask("cancel", json!({})).ok();
    assert_eq!(run.finish().status, Some(0));
    wait_until("the request to be closed", || agent.model.request(0).hung_up());
    agent.run("Again.");
    agent.wait_for_endings(&["aborted", "completed"]);
    assert_eq!(agent.said(1, "assistant"), ["Half"]);
    assert!(["Never.", "call_0_0"].iter().all(|text| !agent.model.request(1).body.contains(text)));
}

#[test]
fn a_caller_that_leaves_cancels_the_tools_and_every_call_gets_a_result() {
    let agent = Agent::replying([calls("change", "a").call("change", named("b"))]);
    let run = agent.start("Go.");
    agent.wait_for_line("trace", "start a");
    drop(run);
    agent.wait_for_endings(&["aborted"]);
    agent.wait_for_line("trace", "cancelled a");
    assert_eq!(agent.logged("tool/result", "/error/code"), ["ABORTED", "ABORTED_BEFORE_DISPATCH"]);
}

#[test]
fn a_job_that_ends_is_noticed_and_closing_kills_the_rest() {
    let agent =
        Agent::replying([calls("background", "a").call("background", named("b")), says("Wait."), says("Seen.")]);
    agent.run("Go.");
    agent.release("a");
    agent.wait_for_endings(&["completed", "completed"]);
    assert_in_order(&agent.model.request(2).last_message().to_string(), &["task-1", "completed"]);
    agent.ask("close", json!({})).ok();
    agent.wait_for_line("trace", "cancelled b");
    agent.wait_for_line("ended", &agent.id);
    assert_eq!(agent.logged("inbox/inserted", "/source"), ["job"]);
}

#[test]
fn the_notice_of_a_job_neither_restarts_a_cancelled_agent_nor_is_lost() {
    for leaves in [true, false] {
        let agent = Agent::replying([calls("background", "a"), says("Half").hold(&Hold::new()), says("Seen.")]);
        let run = agent.start("Go.");
        agent.wait_for_line("streamed", "Half");
        agent.release("a");
        agent.wait_for_line("streamed", "inbox/inserted");
        if leaves {
            drop(run);
        } else {
            agent.ask("cancel", json!({})).ok();
        }
        agent.wait_for_endings(&["aborted"]);
        assert_eq!(agent.run("Next.")["turn"], 2);
        assert_in_order(&agent.model.request(2).body, &["Half", "has ended with the status", "Next."]);
    }
}

#[test]
fn an_inbox_is_bounded_in_bytes() {
    let agent = Agent::replying([]);
    assert_in_order(&agent.sandbox.call("flood", json!({"session": agent.id})).fails_with("OVERLOADED"), &["24 MiB"]);
}
