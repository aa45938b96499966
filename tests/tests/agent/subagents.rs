use crate::*;
use plugd_tests::{Hold, Signal, signal, wait_for};

const SUBAGENT: &str = "
- { id: commands, name: commands }
- { id: plan, name: plan-mode }
- { id: jobs, name: jobs }
- { id: subagent, name: subagent, config: { maxDepth: 1, maxRunning: 2 } }
- { id: rules, name: rules, config: { rules: [{ action: ask, tool: whoami }] } }
- { id: narrow, preset: { restrict: { allow: [look, subagent] } } }
";

fn task(more: Value) -> Value {
    let mut task = json!({"description": "Survey", "prompt": "Look around."});
    task.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    task
}

fn delegates(more: Value) -> Reply {
    Reply::new().call("subagent", task(more))
}

impl Agent {
    fn delegating(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::new(&format!("{ROWS}{SUBAGENT}"), Model::replying(replies))
    }

    fn last_child(&self) -> String {
        self.logged("subagent/start", "/session").pop().unwrap().as_str().unwrap().into()
    }

    fn expect(&self, replies: impl IntoIterator<Item = Reply>) -> usize {
        replies.into_iter().for_each(|reply| self.model.queue(reply));
        self.model.requests().len()
    }
}

#[test]
fn a_subagent_cannot_set_a_schedule_that_would_outlive_it() {
    let sets = Reply::new().call("schedule_create", json!({"prompt": "Again.", "every_seconds": 300}));
    let model = Model::replying([delegates(json!({})), sets, says("I could not."), says("Good.")]);
    let agent = Agent::new(&format!("{ROWS}{SUBAGENT}- schedule"), model);
    agent.run("Go.");
    assert_in_order(&agent.said(2, "tool")[0], &["DENIED", "a subagent cannot"]);
}

#[test]
fn a_subagent_answers_with_no_more_rights_than_its_parent() {
    let whoami = Reply::new().call("whoami", json!({}));
    let agent = Agent::delegating([delegates(json!({})), whoami, delegates(json!({})), says("Found."), says("Good.")]);
    agent.ask("open", json!({"model": "openai/other"})).ok();
    let mut run = agent.start("Private.");
    let asked = wait_for("the question", || agent.sandbox.plugd(&["approvals", "--json"]).json().get(0).cloned());
    agent.sandbox.plugd(&["approve", asked["id"].to_string().trim_matches('"')]).ok();
    assert_eq!(run.finish().status, Some(0));
    let (child, last) = (agent.last_child(), agent.model.request(3));
    let nested = format!("{}/{child}", agent.id);
    assert_in_order(&last.body, &["Look around.", &nested, "SUBAGENT_TOO_DEEP"]);
    assert!(!last.body.contains("Private.") && last.json()["model"] == "other");
    assert_eq!(agent.said(4, "tool"), ["Found."]);
    assert_eq!(agent.logged("tool/result", "/card/title"), [format!("Subagent: Survey (session {child})")]);
    agent.wait_for_line("ended", &nested);
    assert!(!agent.sandbox.plugd(&["service", "sessions", "list", "{}"]).ok().contains(&child));
    assert!(agent.sandbox.plugd(&["service", "sessions", "list", r#"{"all": true}"#]).ok().contains(&child));

    for (line, more, refusal) in
        [("/plan on", json!({}), "plan mode is on"), ("/plan off", json!({"preset": "narrow"}), "UNKNOWN_TOOL")]
    {
        agent.command(line).ok();
        let first = agent.expect([delegates(more), Reply::new().call("plain", json!({})), says("No."), says("So.")]);
        agent.run("Again.");
        assert_in_order(&agent.said(first + 2, "tool")[0], &[refusal]);
    }

    let hold = Hold::new();
    let three = delegates(json!({})).call("subagent", task(json!({}))).call("subagent", task(json!({})));
    let first = agent.expect([three, says("A.").hold(&hold), says("B.").hold(&hold), says("All.")]);
    agent.send("followup", "Together.");
    agent.model.request(first + 2);
    hold.release();
    assert_in_order(&agent.model.request(first + 3).body, &["Together.", "2 subagents are running"]);
    agent.sandbox.call("subagent", task(json!({}))).fails_with("INVALID_ARGS");
}

#[test]
fn a_subagent_outlasts_a_restart_ends_with_its_call_and_is_named_after_a_crash() {
    let hold = Hold::new();
    let agent = Agent::delegating([delegates(json!({})), says("Found.").hold(&hold), says("Good.")]);
    agent.send("followup", "Go.");
    agent.model.request(1);
    let mut restart = agent.sandbox.spawn(&["restart", "subagent"]);
    hold.release();
    assert_eq!(agent.said(2, "tool"), ["Found."]);
    assert_eq!(restart.finish().status, Some(0));
    agent.wait_for_endings(&["completed"]);

    let first = agent.expect([delegates(json!({})), says("Half").hold(&Hold::new())]);
    agent.send("followup", "Cancel.");
    let request = agent.model.request(first + 1);
    agent.ask("cancel", json!({})).ok();
    wait_until("the child to be closed", || request.hung_up() && agent.logged("subagent/end", "").len() == 2);

    let stuck = says("Studied.").call("look", named("stuck"));
    let first = agent.expect([delegates(json!({})), stuck, says("Pity.")]);
    agent.send("followup", "Crash.");
    agent.wait_for_line("trace", "start stuck");
    signal(agent.sandbox.pid("subagent"), Signal::KILL);
    let child = agent.last_child();
    assert_in_order(&agent.model.request(first + 2).body, &["PLUGIN_CRASHED", "was cut off", &child]);
    let read = json!({"session": child}).to_string();
    assert!(agent.sandbox.plugd(&["service", "sessions", "read", &read]).ok().contains("Studied."));
    agent.wait_for_line("ended", &child);
    agent.wait_for_endings(&["completed", "aborted", "completed"]);

    // The parent and the job ask in either order, so they get the same reply.
    let waits = || Reply::new().text("Same.");
    let hold = Hold::new();
    let reads = Reply::new().call("job_output", json!({"job_id": "subagent-1", "wait": true}));
    let first = agent.expect([delegates(json!({"run_in_background": true})), waits().hold(&hold), waits().hold(&hold)]);
    agent.expect([reads, says("Read.")]);
    agent.send("followup", "Meanwhile.");
    agent.model.request(first + 2);
    hold.release();
    assert_in_order(&agent.said(first + 4, "tool").pop().unwrap(), &["Same."]);
    assert_eq!(agent.model.request(first + 4).body.matches("was cut off").count(), 1);
}

#[test]
fn the_terminal_shows_the_questions_of_a_subagent_that_is_a_job() {
    let model = Model::answering(|request| {
        match (request.body.contains("Parent."), request.body.matches("tool_call_id").count()) {
            (true, 0) => delegates(json!({"run_in_background": true})),
            (true, 1) => Reply::new().call("job_output", json!({"job_id": "subagent-1", "wait": true})),
            (false, 0) => Reply::new().call("job_list", json!({})),
            _ => says("Done."),
        }
    });
    let rows = "- { id: rules, name: rules, config: { rules: [{ action: ask, tool: job_list }] } }";
    let sandbox = Sandbox::new(rows).with_profile("web").with_model(&model);
    let mut command = sandbox.command(&["agent", "Parent."]);
    let mut run = Running::new(command.stderr(File::create(sandbox.path("errors")).unwrap()));
    let id = wait_for("the question", || {
        sandbox.lines("errors").iter().find_map(|line| Some(line.split_once("plugd approve ")?.1.get(..8)?.to_owned()))
    });
    sandbox.plugd(&["approve", &id]).ok();
    assert_eq!(run.finish().status, Some(0));
}
