use crate::screen::{CTRL_C, Screen};
use crate::{ASK, GREET, agent, endings, greets, kill_daemon, says, session_ids};
use plugd_tests::{Hold, Reply, Signal, signal};
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_conversation_has_pastes_paths_history_and_a_tail_on_resuming() {
    let (sandbox, model) = agent("", [says("First."), says("Second."), says("Third.")]);
    let mut screen = Screen::start(&sandbox, &[]);
    screen.at_prompt("dropped").sees("dropped").types(CTRL_C);
    screen.at_prompt("\x1b[200~one\rtwo\x1b[201~\r").sees("First.");
    screen.at_prompt("/usr/bin/env is missing\r").sees("Second.").leave();
    assert_eq!(model.request(0).last_message()["content"], "one\ntwo");
    assert_eq!(fs::metadata(sandbox.home().join("history")).unwrap().permissions().mode() & 0o777, 0o600);

    let mut screen = Screen::start(&sandbox, &["--resume"]);
    screen.sees("> one\n> two\nFirst.").sees("Second.").at_prompt("\x1b[A\r").sees("Third.");
    assert_eq!(screen.at_prompt("/exit\r").status(), Some(0));
    assert_eq!(model.request(2).last_message()["content"], "/usr/bin/env is missing");
}

#[test]
fn commands_are_completed_and_run_and_never_reach_the_model() {
    let (sandbox, model) = agent("", [says("First."), says("Second.")]);
    let mut screen = Screen::start(&sandbox, &[]);
    screen.at_prompt("/he\t\r").sees("/compact").sees("/new");
    screen.at_prompt("/hlep hunter2\r").sees("UNKNOWN_COMMAND");
    screen.at_prompt("old\r").sees("First.").at_prompt("/new\r").at_prompt("fresh\r").sees("Second.").leave();
    assert!(model.request(1).body.contains("fresh") && !model.request(1).body.contains("First."));
    assert_eq!((model.requests().len(), session_ids(&sandbox).len()), (2, 2));
    let history = fs::read_to_string(sandbox.home().join("history")).unwrap();
    assert!(history.contains("/help") && !history.contains("hunter2"), "{history}");
}

#[test]
fn ctrl_c_cancels_the_turn_and_not_the_program() {
    let (sandbox, _model) = agent("", [says("So far").hold(&Hold::new()), says("Again.")]);
    let mut screen = Screen::start(&sandbox, &[]);
    screen.at_prompt("hello\r").sees("So far").types(CTRL_C).sees("Cancelled.");
    screen.at_prompt("more\r").sees("Again.").leave();
    assert_eq!(endings(&sandbox), ["aborted", "completed"]);
}

#[test]
fn a_line_typed_during_a_turn_reaches_the_model_once() {
    for with_call in [true, false] {
        let hold = Hold::new();
        let first = says("Working").hold(&hold);
        let first = if with_call { first.call("greet", json!({"name": "Ada"})) } else { first };
        let (sandbox, model) = agent(GREET, [first, says("Noted.")]);
        let mut screen = Screen::start(&sandbox, &[]);
        screen
            .at_prompt("hello\r")
            .sees("Working")
            .types("/status\r")
            .sees("only at the prompt")
            .types("be brief\r")
            .sees("The model will read that");
        hold.release();
        screen.sees("Noted.").leave();
        assert_eq!((model.request(1).body.matches("be brief").count(), model.requests().len()), (1, 2));
    }
}

#[test]
fn a_line_that_the_terminal_has_cut_is_not_sent() {
    let hold = Hold::new();
    let (sandbox, model) = agent("", [says("Working").hold(&hold)]);
    let mut screen = Screen::start(&sandbox, &[]);
    screen.at_prompt("hello\r").sees("Working").types(&format!("{}\r", "x".repeat(4200))).sees("was not sent");
    hold.release();
    screen.leave();
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn an_approval_shows_the_whole_call_and_a_refusal_can_say_why() {
    let name = "Ada\nAllow it once?\r\x1b[2K";
    let (sandbox, model) = agent(&format!("{GREET}{ASK}"), [greets(name), greets("Bob"), says("Done.")]);
    let mut screen = Screen::start(&sandbox, &[]);
    screen.at_prompt("hello\r").sees("  name:\n  │ Ada\n  │ Allow it once?\\u000d\\u001b[2K\n");
    screen.sees("[y/N]").types("y\r").sees("Hello, Ada");
    screen.sees("[y/N]").types("not him\r").sees("Done.").leave();
    assert!(model.request(2).body.contains("not him") && !model.request(2).body.contains("Hello, Bob"));
}

#[test]
fn a_question_that_someone_else_answers_swallows_no_line() {
    let (sandbox, model) = agent(&format!("{GREET}{ASK}"), [greets("Ada"), says("Done."), says("Heard.")]);
    let mut screen = Screen::start(&sandbox, &[]);
    screen.at_prompt("hello\r").sees("[y/N]");
    sandbox.plugd(&["approve", sandbox.plugd(&["approvals", "--json"]).json()[0]["id"].as_str().unwrap()]).ok();
    screen.sees("Done.").at_prompt("next\r").sees("Heard.").leave();
    assert_eq!(model.request(2).last_message()["content"], "next");
}

#[test]
fn ctrl_c_at_a_question_cancels_the_turn() {
    let (sandbox, _model) = agent(&format!("{GREET}{ASK}"), [greets("Ada")]);
    let mut screen = Screen::start(&sandbox, &["hello"]);
    assert_eq!(screen.sees("[y/N]").types(CTRL_C).sees("^C\n").status(), Some(130));
    assert_eq!(endings(&sandbox), ["aborted"]);
}

#[test]
fn with_plan_nothing_is_written_until_the_plan_is_accepted() {
    let write = |path| Reply::new().call("write", json!({"file_path": path, "content": "x"}));
    let plan = Reply::new().call("exit_plan_mode", json!({"plan": "# Plan\n1. Write it"}));
    let (sandbox, _model) = agent("", [write("early"), plan, write("late"), says("Done.")]);
    let mut screen = Screen::start(&sandbox, &["--plan", "write a file"]);
    assert_eq!(screen.sees("  │ # Plan\n  │ 1. Write it\n").sees("[y/N]").types("y\r").status(), Some(0));
    assert!(!sandbox.path("early").exists() && sandbox.path("late").exists());
}

#[test]
fn the_conversation_outlives_the_loop_and_the_daemon() {
    let stuck = |text| says(text).hold(&Hold::new());
    let (sandbox, model) = agent("", [stuck("Alpha"), stuck("Beta"), says("Gamma.")]);
    let mut screen = Screen::start(&sandbox, &[]);
    screen.at_prompt("one\r").sees("Alpha");
    signal(sandbox.pid("agent"), Signal::KILL);
    screen.sees("PLUGIN_CRASHED").sees("is saved").at_prompt("two\r").sees("Beta");
    kill_daemon(&sandbox);
    screen.sees("is saved").at_prompt("three\r").sees("Gamma.").leave();
    assert!(["Alpha", "Beta"].iter().all(|text| model.request(2).body.contains(text)));
    assert_eq!(endings(&sandbox), ["interrupted", "interrupted", "completed"]);
}
