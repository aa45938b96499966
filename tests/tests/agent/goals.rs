use crate::*;
use plugd_tests::{Hold, ModelRequest, Signal, signal};

const GOAL: &str = "
- { id: commands, name: commands }
- { id: plan, name: plan-mode }
- { id: goal, name: goal }
- { id: narrow, preset: { restrict: { allow: [look] } } }
";

/// Has the model update the goal whose id it was shown last.
fn updates(request: &ModelRequest, revision: u64, mut arguments: Value) -> Reply {
    let id = &request.body[request.body.rfind("goal-").unwrap()..][..13];
    (arguments["goal_id"], arguments["revision"]) = (json!(id), json!(revision));
    Reply::new().call("update_goal", arguments)
}

fn creates(rounds: u64) -> Reply {
    Reply::new().call("create_goal", json!({"objective": "Tidy up.", "max_goal_rounds": rounds}))
}

#[test]
fn a_goal_drives_the_terminal_until_it_is_complete_and_cannot_prolong_itself() {
    let model = Model::answering(|request| match request.number {
        0 => creates(3),
        2 => updates(request, 1, json!({"action": "edit", "max_goal_rounds": 9})),
        3 => updates(request, 7, json!({"action": "complete"})),
        5 => updates(request, 1, json!({"action": "complete", "objective": "", "max_goal_rounds": 0})),
        6 => creates(3),
        number => says(&format!("Reply {number}.")),
    });
    let sandbox = Sandbox::new("[]").with_profile("web").with_model(&model);
    assert_eq!(sandbox.plugd(&["agent", "Go."]).ok().trim(), "Reply 1.\nReply 4.\nReply 7.");
    let told =
        ["Round 1 of 3", "Tidy up.", "NEEDS_PERSON", "STALE_REVISION", "Round 2 of 3", "Tidy up.", "NEEDS_PERSON"];
    assert_in_order(&model.request(7).body, &told);
    assert_eq!(model.requests().len(), 8);
}

#[test]
fn rounds_outlast_their_plugin_and_stop_for_a_cancellation_an_error_a_fork_and_their_limit() {
    let holds = [Hold::new(), Hold::new()];
    let replies = [creates(9), says("No."), creates(4), says("Set."), says("One.").hold(&holds[0])];
    let mut agent = Agent::new(&format!("{ROWS}{GOAL}"), Model::replying(replies));
    agent.run_with(json!({"content": content("It is time."), "source": "schedule"}));
    assert_eq!(agent.logged("tool/result", "/error/code"), ["NEEDS_PERSON"]);

    [says("Two.").hold(&holds[1]), says("Three.").hold(&Hold::new())].into_iter().for_each(|it| agent.model.queue(it));
    agent.send("followup", "Go.");
    agent.model.request(4);
    signal(agent.sandbox.pid("goal"), Signal::KILL);
    holds[0].release();
    agent.model.request(5);
    agent.sandbox.plugd(&["restart", "goal"]).ok();
    holds[1].release();
    agent.model.request(6);
    let fork = agent.sandbox.plugd(&["service", "sessions", "fork", &json!({"session": agent.id}).to_string()]).json();
    agent.ask("cancel", json!({})).ok();
    assert_eq!(agent.logged("goal/round", "/turn"), [3, 4, 5]);
    assert_in_order(&agent.model.request(6).body, &["Round 1 of 4", "Round 2 of 4", "Round 3 of 4"]);

    let stays_idle = |agent: &Agent| {
        agent.model.queue(says("Hello."));
        assert_eq!(agent.run("Hi.")["reason"], "completed");
        assert!(agent.command("/goal").ok().contains("stopped until /goal resume, after 3 of 4"));
    };
    stays_idle(&agent);
    agent.command("/goal resume").ok();
    assert_eq!(agent.run("Fail.")["reason"], "error");
    stays_idle(&agent);

    agent.command("/goal Another.").fails_with("GOAL_EXISTS");
    agent.command("/goal rounds many").fails_with("INVALID_ARGS");
    agent.command("/goal edit Sweep.").ok();
    let prompt = agent.command("/goal resume").json()["prompt"].take();
    let armed = agent.sandbox.plugd(&["service", "sessions", "fork", &json!({"session": agent.id}).to_string()]).json();
    [says("Yes."), says("Four.")].into_iter().for_each(|it| agent.model.queue(it));
    agent.run(prompt.as_str().unwrap());
    assert_in_order(&agent.model.request(11).last_message().to_string(), &["Round 4 of 4", "Sweep.", "last round"]);
    assert!(agent.command("/goal").ok().contains("out of rounds"));
    agent.command("/goal resume").fails_with("OUT_OF_ROUNDS");
    agent.assert_prefix_held();

    for copy in [fork, armed] {
        agent.id = copy["id"].as_str().unwrap().into();
        stays_idle(&agent);
    }
    agent.command("/goal resume").ok();
    agent.model.queue(Reply::new().call("conclude", json!({})));
    assert_eq!(agent.run("Ask me.")["reason"], "completed");
    assert!(agent.command("/goal").ok().contains("paused"));
    assert!(agent.command("/goal clear").ok().contains("no goal"));

    let narrow = agent.sandbox.plugd(&["service", "agents", "create", r#"{"preset": "narrow"}"#]).json();
    agent.id = narrow["header"]["id"].as_str().unwrap().into();
    assert!(agent.command("/goal Look.").fails_with("INVALID_ARGS").contains("update_goal"));
}
