use crate::{AGENT, Chat, with_fixtures};
use plugd_tests::{Signal, signal, text, wait_for};
use serde_json::json;

const EXIT: &str = r#"call exit_plan_mode {"plan":"Tidy the desk."}"#;

fn planning() -> Chat {
    let chat = Chat::new("py", &["puppet.py", "desk.py"]);
    chat.reply_to("/plan");
    chat
}

impl Chat {
    /// What a call of the tool gives the model.
    fn result_of(&self, tool: &str) -> String {
        self.say(&format!("call {tool} {{}}"));
        self.last("tool/result")["message"]["content"][0]["content"][0]["text"].as_str().unwrap().into()
    }

    #[track_caller]
    fn is_denied(&self, tool: &str) {
        let result = self.result_of(tool);
        assert!(result.contains("plan mode is on"), "{result}");
    }

    fn answer_plan(&self, answer: &str) {
        self.answer(EXIT, answer);
    }

    fn answer(&self, text: &str, answer: &str) {
        let mut turn = self.start_turn(text);
        let asked = wait_for("the question", || self.sandbox.plugd(&["approvals", "--json"]).json().get(0).cloned());
        assert_eq!(asked["arguments"]["plan"], "Tidy the desk.");
        self.sandbox.plugd(&[answer, asked["id"].as_str().unwrap()]).ok();
        turn.finish().ok();
    }

    fn notices(&self, state: &str) -> usize {
        self.request()["messages"].to_string().matches(&format!(r#""text":"Plan mode is {state}."#)).count()
    }
}

#[test]
fn only_read_only_tools_run_until_a_person_accepts_the_plan() {
    let chat = planning();
    assert_eq!(chat.result_of("look"), "a desk");
    // Nobody is there to approve `risk`, so a question would never end.
    ["change", "subagent", "risk"].iter().for_each(|tool| chat.is_denied(tool));
    assert_eq!(chat.sandbox.call("change", json!({})).ok(), "changed");
    assert_eq!(text(&chat.sandbox.mcp(&[]).call("change", json!({}))), "changed");

    let requests = chat.sandbox.lines("requests.jsonl").len();
    chat.answer_plan("deny");
    assert_eq!(chat.sandbox.lines("requests.jsonl").len(), requests + 1, "a rejection ends the turn");
    chat.is_denied("change");

    chat.answer_plan("approve");
    assert_eq!(chat.result_of("subagent"), "changed");
    assert!(chat.say(EXIT).contains("NOT_IN_PLAN_MODE"));
}

#[test]
fn the_mode_survives_a_crash_a_fork_and_another_daemon() {
    let mut chat = planning();
    let pid = chat.sandbox.pid("plan");
    signal(pid, Signal::KILL);
    wait_for("a new process", || {
        Some(chat.sandbox.row("plan")).filter(|it| it["pid"] != pid && it["state"] == "active")
    });
    chat.is_denied("change");

    let fork = chat.start("sessions", "fork", json!({})).finish().json();
    let original = std::mem::replace(&mut chat.session, fork["id"].as_str().unwrap().into());
    chat.is_denied("change");
    chat.reply_to("/plan off");
    assert_eq!(chat.result_of("change"), "changed");

    let Chat { mut daemon, sandbox, .. } = chat;
    daemon.signal(Signal::TERM);
    daemon.finish();
    Chat { daemon: sandbox.run_all(), sandbox, session: original }.is_denied("change");
}

#[test]
fn a_log_that_cannot_be_read_stops_only_the_calls_of_sessions_that_may_have_one() {
    let chat = Chat::new("py", &["puppet.py", "desk.py"]);
    assert_eq!(chat.sandbox.call("subagent", json!({})).ok(), "changed");
    chat.sandbox.plugd(&["stop", "sessions"]).ok();
    assert!(chat.sandbox.call("subagent", json!({})).ok().contains("cannot tell whether"));
    assert_eq!(text(&chat.sandbox.mcp(&[]).call("change", json!({}))), "changed");
}

#[test]
fn the_model_is_told_by_a_message_and_again_after_a_compaction() {
    let chat = Chat::new("py", &["puppet.py"]);
    chat.say("before");
    let before = chat.request();
    chat.reply_to("/plan on");
    chat.say("one");
    chat.say(&"two ".repeat(500));
    let during = chat.request();
    assert_eq!(chat.notices("on"), 1);
    assert_eq!((&before["system"], &before["tools"]), (&during["system"], &during["tools"]));
    assert_eq!(before["messages"][0], during["messages"][0]);

    chat.reply_to("/compact");
    chat.say("three");
    assert_eq!((chat.logged("compaction/summary").len(), chat.notices("on")), (1, 1));
    assert_eq!(chat.logged("user/message").iter().filter(|it| it["source"] == "plan-mode").count(), 2);
    chat.reply_to("/plan off");
    chat.say("four");
    chat.say("five");
    assert_eq!((chat.notices("off"), chat.logged("request/header").len()), (1, 1));
}

#[test]
fn the_calls_of_a_script_are_judged_one_by_one() {
    let script = |code: &str| format!("call run_code {}", json!({"code": code, "description": "A test"}));
    let chat = Chat::under("code");
    chat.reply_to("/plan");
    let both = script("return [await tools.look(), await tools.change().catch((error) => error.code)]");
    assert_eq!(chat.say(&both), r#"saw ["a desk","DENIED"]"#);
    assert!(chat.request()["messages"].to_string().contains("call exit_plan_mode"));

    let eager = script("await tools.exit_plan_mode({plan: 'Tidy the desk.'}); return tools.change()");
    for (answer, outcome) in [("deny", "plan mode is on"), ("approve", "changed")] {
        chat.answer(&eager, answer);
        let result = chat.last("tool/result")["message"].to_string();
        assert!(result.contains(outcome), "{result}");
    }
}

#[test]
fn a_model_is_not_sent_to_a_tool_that_its_preset_hides() {
    let chat = Chat::under("narrow");
    chat.reply_to("/plan");
    chat.is_denied("change");
    let request = chat.request().to_string();
    assert!(request.contains("/plan off") && !request.contains("exit_plan_mode"), "{request}");
}

#[test]
fn no_tool_of_another_plugin_passes_by_default() {
    let rows = AGENT.replace(", config: { allow: [run_code, subagent] }", "");
    let chat = Chat::of(with_fixtures(&rows, &["puppet.py", "desk.py"]), json!({"model": "py"}));
    chat.reply_to("/plan");
    assert!(chat.result_of("subagent").contains("subagent is not read-only"));
}
