use crate::*;
use plugd_tests::{Hold, Signal, descendants, is_alive, signal};

impl Agent {
    pub fn kill(&mut self, row: &str) {
        if row == "daemon" {
            let sessions = self.sandbox.pid("sessions");
            self.daemon.signal(Signal::KILL);
            self.daemon.finish();
            wait_until("its plugins to end", || !is_alive(sessions));
            return self.daemon = self.sandbox.run_all();
        }
        let pid = self.sandbox.pid(row);
        signal(pid, Signal::KILL);
        wait_until("it to die", || !is_alive(pid));
    }

    #[track_caller]
    fn assert_all_streamed_is_logged(&self) {
        let log = self.log();
        let streamed = self.sandbox.lines("streamed").into_iter().map(|line| line.parse::<Value>().unwrap());
        for event in streamed.filter(|event| event["seq"].is_u64()) {
            assert_eq!(log[event["seq"].as_u64().unwrap() as usize], event);
        }
    }

    /// Each request begins with the very bytes of the one before.
    #[track_caller]
    pub fn assert_prefix_held(&self) {
        for pair in self.model.requests().windows(2) {
            let [before, after] = [&pair[0], &pair[1]].map(|request| request.json());
            assert_eq!(before["tools"].to_string(), after["tools"].to_string());
            let (before, after) = (before["messages"].to_string(), after["messages"].to_string());
            assert!(after.starts_with(before.trim_end_matches(']')), "{before}\n{after}");
        }
        assert_in_order(&self.said(0, "system")[0], &["You are tested.", "A written section.", "An added section."]);
        assert_eq!(self.logged("request/header", "").len(), 1);
    }
}

#[test]
fn an_adapter_that_has_forgotten_the_conversation_is_sent_all_of_it_again() {
    let agent = Agent::replying((0..6).map(|_| says("Yes.")));
    for turn in 0..6 {
        if turn == 4 {
            assert!(agent.sandbox.plugd(&["logs", "llm", "--wire"]).ok().contains(r#""memo":{"#));
            agent.sandbox.plugd(&["restart", "llm"]).ok();
        }
        agent.run(&format!("Turn {turn}."));
    }
    assert!(agent.logged("llm/retry", "").is_empty());
    agent.assert_prefix_held();
}

#[test]
fn a_turn_that_dies_in_mid_stream_keeps_its_reply_and_its_mail() {
    for victim in ["agent", "daemon"] {
        let mut agent = Agent::replying([says("Half").hold(&Hold::new()), says("One."), says("Two.")]);
        let mut run = agent.start("Go.");
        agent.wait_for_line("streamed", "Half");
        agent.send("followup", "Kept.");
        agent.kill(victim);
        assert_eq!(run.finish().status, Some(1));
        agent.run("Then.");
        agent.wait_for_endings(&["interrupted", "completed", "completed"]);
        assert_in_order(&agent.model.request(2).body, &["Go.", "Half", "Kept.", "One.", "Then."]);
        agent.assert_all_streamed_is_logged();
        agent.assert_prefix_held();
    }
}

#[test]
fn a_call_that_was_running_has_an_unknown_outcome_and_never_runs_again() {
    for victim in ["agent", "daemon"] {
        let mut agent = Agent::replying([calls("change", "a").call("change", named("b")), says("Done.")]);
        let mut run = agent.start("Go.");
        agent.wait_for_line("trace", "start a");
        agent.kill(victim);
        run.finish();
        assert_eq!(agent.run_with(json!({}))["reason"], "completed");
        assert_eq!(agent.logged("tool/result", "/error/code"), ["OUTCOME_UNKNOWN", "ABORTED_BEFORE_DISPATCH"]);
        assert_eq!(agent.sandbox.lines("trace").iter().filter(|line| line.starts_with("start")).count(), 1);
        agent.assert_all_streamed_is_logged();
        agent.assert_prefix_held();
    }
}

#[test]
fn a_turn_outlives_the_death_of_any_other_plugin() {
    let hold = Hold::new();
    let second = says("Whole").hold(&hold).call("change", named("a"));
    let mut agent = Agent::replying([says("Half").hold(&Hold::new()), second, calls("change", "b"), says("Done.")]);
    let mut run = agent.start("Go.");
    agent.wait_for_line("streamed", "Half");
    agent.kill("llm");
    agent.wait_for_line("streamed", "Whole");
    agent.kill("sessions");
    hold.release();
    agent.wait_for_line("trace", "start a");
    ["sessions", "llm"].into_iter().for_each(|row| agent.kill(row));
    agent.release("a");
    agent.wait_for_line("trace", "start b");
    // The next prompt is assembled while it is down.
    agent.kill("kit");
    assert_eq!(run.finish().status, Some(0));
    agent.wait_for_endings(&["completed"]);
    assert_eq!(agent.logged("llm/retry", "/failure/code"), ["PLUGIN_CRASHED"]);
    assert_in_order(&agent.said(3, "tool").join("\n"), &["a\n", "PLUGIN_CRASHED"]);
    agent.assert_all_streamed_is_logged();
    agent.assert_prefix_held();
}

#[test]
fn an_append_whose_answer_is_lost_is_not_doubled() {
    let lossy =
        "command: [python3, '${REPOSITORY}/tests/tests/agent/fixtures/lossy.py', plugd, __plugin, sessions-jsonl]";
    let model = Model::replying([Reply::new().call("plain", ""), says("Done.")]);
    let agent = Agent::new(&ROWS.replace("name: sessions-jsonl", lossy), model);
    let streamed = agent.ask("run", json!({"content": content("Go.")})).ok();
    assert!(agent.sandbox.path("lost").exists());
    assert_eq!((streamed.matches("\"tool/result\"").count(), agent.logged("tool/result", "").len()), (1, 1));
    assert_eq!(agent.said(1, "tool"), ["plain"]);
}

#[test]
fn a_planned_restart_in_mid_turn_loses_nothing() {
    let agent = Agent::replying([]);
    let rows = ["sessions", "llm", "kit", "agent"];
    for (number, row) in rows.into_iter().enumerate() {
        let hold = Hold::new();
        [says("Half").hold(&hold).call("plain", ""), says("Done.")]
            .into_iter()
            .for_each(|reply| agent.model.queue(reply));
        agent.send("followup", "Go.");
        agent.model.request(number * 2);
        let (pid, before) = (agent.sandbox.pid(row), descendants(agent.daemon.pid()));
        let mut restart = agent.sandbox.spawn(&["restart", row]);
        wait_until("its successor to start", || descendants(agent.daemon.pid()).iter().any(|it| !before.contains(it)));
        hold.release();
        restart.finish().ok();
        assert_ne!(agent.sandbox.pid(row), pid);
        agent.wait_for_endings(&vec!["completed"; number + 1]);
    }
    assert!(agent.logged("llm/retry", "").is_empty());
    assert_eq!(agent.said(7, "tool"), ["plain"; 4]);
    agent.assert_prefix_held();
}
