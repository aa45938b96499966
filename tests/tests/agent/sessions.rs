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
    let model = Model::replying([says("One."), says("Two."), calls("look", "a"), says("Three.")]);
    let agent = Agent::new(&ROWS.replace("jobWakes: 1", "releaseIdleMs: 600000"), model);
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

#[test]
fn a_turn_that_a_message_starts_keeps_the_preset_of_the_client_that_created_the_session() {
    let rows = format!("{ROWS}- {{ id: careful, preset: {{ restrict: {{ deny: [change] }} }} }}");
    let agent = Agent::new(&rows, Model::replying([says("Done.")]));
    agent.sandbox.plugd(&["call", "--preset", "careful", "hand_over", "{}"]).ok();
    let tools = agent.model.request(0).json()["tools"].to_string();
    assert!(tools.contains("\"look\"") && !tools.contains("\"change\""));
}

#[test]
fn a_daemon_that_cannot_run_a_session_does_not_keep_it() {
    let agent = Agent::replying([says("Done.")]);
    agent.ask("close", json!({})).ok();
    let other = Sandbox::new(ROWS).with_model(&agent.model).with("PLUGD_HOME", agent.sandbox.home().to_str().unwrap());
    let _daemon = other.run_all();
    let run = json!({"session": agent.id, "content": content("Go.")}).to_string();
    other.plugd(&["service", "agents", "run", &run]).fails_with("INVALID_ARGS");
    assert_eq!(agent.run("Go.")["reason"], "completed");
}

#[test]
fn a_log_that_was_cut_short_by_hand_is_read_anew() {
    let agent = Agent::replying([says("One."), says("Two."), says("Three.")]);
    let file = agent.sandbox.home().join(format!("sessions/{}.jsonl", agent.id));
    agent.run("First.");
    let earlier = std::fs::read(&file).unwrap();
    agent.run("Second.");
    std::fs::write(&file, earlier).unwrap();
    assert_eq!(agent.run("Third."), json!({"turn": 2, "reason": "completed"}));
    assert_eq!(agent.said(2, "user")[1..].last().unwrap(), "Third.");
    assert_eq!(agent.said(2, "assistant"), ["One."]);
}

#[test]
fn a_session_does_not_go_to_another_provider_when_its_own_is_gone() {
    let agent = Agent::replying([says("Done.")]);
    let selected = json!({"type": "model/selected", "data": {"model": "private/small"}});
    let append = json!({"session": agent.id, "events": [selected]}).to_string();
    agent.sandbox.plugd(&["service", "sessions", "append", &append]).ok();
    assert_eq!(agent.run("Go.")["error"]["code"], "NO_ADAPTER");
    assert!(agent.model.requests().is_empty());
    agent.ask("open", json!({"model": "openai"})).ok();
    assert_eq!(agent.run_with(json!({}))["reason"], "completed");
}

#[test]
fn the_first_request_waits_for_rows_that_are_starting() {
    let late = "command: [sh, -c, 'until [ -e go ]; do sleep 0.01; done; exec plugd __plugin todo']";
    let model = Model::replying([says("Done.")]);
    let sandbox = Sandbox::new(&format!("{ROWS}- {{ id: late, gates: false, {late} }}")).with_model(&model);
    let _daemon = sandbox.run_with(&["--list-wait", "60s"]);
    ["sessions", "llm", "agent", "kit"].into_iter().for_each(|row| _ = sandbox.wait_for_state(row, "active"));
    // `plugd service` would itself wait for the row.
    let id = sandbox.call("hand_over", json!({})).ok();
    let file = sandbox.home().join(format!("sessions/{}.jsonl", id.trim()));
    wait_until("the step to begin", || std::fs::read_to_string(&file).unwrap().contains("user/message"));
    sandbox.write("go", "");
    assert!(model.request(0).body.contains("todo_write"));
}

#[test]
fn closing_ends_the_sessions_own_processes() {
    let server = "command: python3, args: ['${REPOSITORY}/tests/fixtures/stateful_server.py', s]";
    let model = Model::replying([Reply::new().call("s__count", ""), says("Done.")]);
    let sandbox =
        Sandbox::new(&format!("{ROWS}- {{ id: s, mcp: {{ {server} }}, perClient: true }}")).with_model(&model);
    let agent = Agent::of(sandbox.run(), sandbox, model);
    agent.sandbox.wait_for_state("s", "idle");
    agent.run("Go.");
    let pid = agent.sandbox.row("s")["instances"][0]["pid"].as_u64().unwrap();
    agent.ask("close", json!({})).ok();
    wait_until("its instance to end", || !plugd_tests::is_alive(pid as u32));
}
