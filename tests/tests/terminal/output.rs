use crate::screen::Screen;
use crate::{ASK, GREET, agent, greets, read, says, start, wait_for_text};
use plugd_tests::{Hold, Reply};
use serde_json::{Value, json};

#[test]
fn a_pipe_gets_the_exact_reply_as_it_comes_and_no_reasoning() {
    let hold = Hold::new();
    let (sandbox, _model) = agent("", [Reply::new().reasoning("Hmm.").text("a\x1b").hold(&hold).text("[2J\r\nb")]);
    let mut running = start(&sandbox, &["hello"]);
    wait_for_text(&sandbox, "stdout", "a\x1b");
    hold.release();
    assert_eq!(running.finish().status, Some(0));
    assert_eq!(read(&sandbox, "stdout"), "a\x1b[2J\r\nb\n");
    assert!(read(&sandbox, "stderr").starts_with("Hmm.\n"));
}

#[test]
fn nothing_from_a_model_or_a_tool_acts_on_a_terminal() {
    let hold = Hold::new();
    let last = Reply::new().reasoning("\x1b]0;x\x07").text("a\x1b").hold(&hold).text("[2Jb\r").text("\nc\rd");
    let (sandbox, _model) = agent(GREET, [greets("\x1b[2J"), last]);
    let mut screen = Screen::start(&sandbox, &["hello"]);
    screen.sees(r"Hello, \u001b[2J!").sees(r"a\u001b");
    hold.release();
    assert_eq!(screen.sees("[2Jb\nc\\u000dd\n").status(), Some(0));
    assert!(!screen.text().contains(['\x1b', '\x07', '\r']));
}

#[test]
fn a_reply_that_is_tried_again_is_not_doubled() {
    let (sandbox, _model) = agent("", [says("The answer").cut(), says("The ").text("answer is 4.")]);
    let output = sandbox.plugd(&["agent", "hello"]);
    assert!(output.stderr.contains("Trying again"), "{output:?}");
    assert_eq!(output.ok(), "The answer is 4.");
}

#[test]
fn a_false_start_does_not_pass_for_the_answer() {
    let (sandbox, _model) = agent("", [says("It is 5").cut(), says("It ").text("is 4.")]);
    let output = sandbox.plugd(&["agent", "hello"]);
    let lines: Vec<&str> = output.stdout.lines().collect();
    assert!(matches!(lines[..], ["It is 5", mark, "It is 4."] if mark.contains("broke off")), "{output:?}");
    output.fails_with("FALSE_START");
}

#[test]
fn cards_make_tidy_lines() {
    let write = Reply::new().call("write", json!({"file_path": "a.txt", "content": "1\n2\n3\n4\n5\n6\n"}));
    let look = |path| Reply::new().call("read", json!({"file_path": path}));
    let (sandbox, _model) = agent("", [write, look("a.txt"), look("absent"), says("Done.")]);
    let output = sandbox.plugd(&["agent", "hello"]);
    for lines in
        ["● write a.txt\n  + 1\n", "  + 4\n  … and 2 more\n", "● read a.txt\n  6 of 6 lines\n● read absent\n  "]
    {
        assert!(output.stderr.contains(lines), "{lines:?} in {}", output.stderr);
    }
    assert_eq!(output.ok(), "Done.");
}

#[test]
fn a_plan_is_shown_once_a_command_by_its_end_and_an_error_with_its_cause() {
    let plan = Reply::new().call("todo_write", json!({"todos": [{"content": "Count", "status": "pending"}]}));
    let count = Reply::new().call("bash", json!({"command": "seq 30", "description": "Count"}));
    let look = Reply::new().call("read", json!({"file_path": format!("{}/absent", "a".repeat(130))}));
    let (sandbox, _model) = agent("", [plan, count, look, says("Done.")]);
    let stderr = sandbox.plugd(&["agent", "hello"]).stderr;
    assert_eq!(stderr.matches("[ ] Count").count(), 1, "{stderr}");
    assert!(stderr.contains("  … 26 before\n  27\n  28\n  29\n  30\n"), "{stderr}");
    assert!(stderr.replace("\n  ", "").contains("/absent"), "{stderr}");
}

#[test]
fn lines_fit_a_narrow_window_and_a_question_leaves_nothing_out() {
    let (sandbox, _model) = agent(&format!("{GREET}{ASK}"), [greets(&"好".repeat(20)), says("Done.")]);
    let mut screen = Screen::with_columns(&sandbox, 30, &["hello"]);
    screen.sees(&format!("  │ {}\n  ┆ {}\n", "好".repeat(12), "好".repeat(8))).sees("[y/N]").types("y\r");
    assert_eq!(screen.sees(&format!("  Hello, {}…\n", "好".repeat(10))).status(), Some(0));
}

#[test]
fn json_is_one_event_a_line() {
    let (sandbox, _model) = agent(GREET, [greets("Ada"), says("Done.")]);
    let lines = sandbox.plugd(&["agent", "--json", "greet Ada"]).ok();
    let events: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["type"] == "tool/result" && event["session"].is_string()));
    assert_eq!(events.last().unwrap()["data"]["reason"], "completed");
}
