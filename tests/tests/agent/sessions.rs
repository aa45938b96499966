use crate::*;

#[test]
fn a_session_inside_a_tool_call_keeps_the_restrictions_of_the_outer_one() {
    let rows = ROWS.replace("prompt: You are tested.", "restrict: { deny: [change] }")
        + "- { id: inner, preset: { restrict: { deny: [look] } } }";
    let whoami = || Reply::new().call("whoami", "");
    let replies =
        [Reply::new().call("delegate", ""), whoami(), says("Inner."), says("Outer."), whoami(), says("Late.")];
    let agent = Agent::new(&rows, Model::replying(replies));
    assert_eq!(agent.run("Go.")["reason"], "completed");
    let header: Value = agent.said(3, "tool")[0].parse().unwrap();
    assert_eq!(header["parent"], agent.id);

    // A turn that a message starts is nested in the same way.
    agent.ask("send", json!({"session": header["id"], "content": content("Again.")})).ok();
    let session = format!("{}/{}", agent.id, header["id"].as_str().unwrap());
    assert_eq!(agent.said(5, "tool"), [session.clone(), session]);
    for request in [1, 4] {
        let tools = agent.model.request(request).json()["tools"].to_string();
        assert!(tools.contains("\"plain\"") && !tools.contains("\"look\"") && !tools.contains("\"change\""));
    }
}

#[test]
fn what_others_have_added_to_the_log_is_seen() {
    let agent = Agent::replying([says("One."), says("Two."), calls("look", "a"), says("Three.")]);
    agent.run("First.");
    let elsewhere = |method: &str, params: Value| {
        agent.sandbox.write("other.yml", ROWS);
        let mut command = agent.sandbox.program("plugd");
        command.args(["-c", "other.yml", "service", "agents", method, &params.to_string()]);
        Running::captured(command).finish()
    };
    let (id, second) = (json!({"session": agent.id}), json!({"session": agent.id, "content": content("Second.")}));
    elsewhere("run", second.clone()).fails_with("SESSION_BUSY");
    // The log is let go behind the loop's back, so it still has the session in memory.
    agent.sandbox.plugd(&["service", "sessions", "release", &id.to_string()]).ok();
    elsewhere("run", second).ok();
    elsewhere("close", id).ok();

    let mut run = agent.start("Third.");
    agent.wait_for_line("trace", "start a");
    let note = json!({"type": "user/message", "data": {"message": {"role": "user", "content": content("Note.")}}});
    let append = json!({"session": agent.id, "events": [note]}).to_string();
    agent.sandbox.plugd(&["service", "sessions", "append", &append]).ok();
    agent.release("a");
    run.finish();
    assert_in_order(&agent.model.request(3).body, &["One.", "Second.", "Two.", "Third.", "tool_call_id", "Note."]);
}

#[test]
fn an_agent_that_is_long_idle_leaves_memory_and_comes_back() {
    let rows = format!("{ROWS}- {{ id: hooks, name: '${{REPOSITORY}}/tests/tests/agent/fixtures/hooks.py' }}");
    let agent = Agent::new(&rows, Model::answering(|_| says("Done.")));
    agent.run("First.");
    for _ in 0..34 {
        agent.sandbox.plugd(&["service", "agents", "create", "{}"]).ok();
    }
    agent.wait_for_line("heard", &format!("{} disposed", agent.id));
    agent.run("Second.");
    assert_in_order(&agent.model.request(2).body, &["First.", "Done.", "resume", "Second."]);
}
