use crate::{ASK, GREET, agent, greets, read, says, session_ids, start, wait_for_text};
use plugd_tests::{Model, Running, Sandbox};
use std::fs::File;

#[test]
fn a_model_uses_the_users_tool() {
    let (sandbox, model) = agent(GREET, [greets("Ada"), says("I have ").text("greeted her.")]);
    let output = sandbox.plugd(&["agent", "greet Ada"]);
    assert!(output.stderr.contains("● greet {\"name\":\"Ada\"}\n  Hello, Ada!\n"), "{output:?}");
    assert!(output.stderr.contains(&format!("--resume {} -c plugd.yml", session_ids(&sandbox)[0])), "{output:?}");
    assert_eq!(output.ok(), "I have greeted her.");
    assert_eq!(model.request(1).last_message()["content"], "Hello, Ada!");
}

#[test]
fn the_first_request_has_a_slow_rows_tools_and_a_broken_row_is_named() {
    let rows = "- { id: slow, command: [sh, -c, 'sleep 1; exec plugd __plugin example-greet'], gates: false }\n\
                - { id: broken, command: ['false'], gates: false, restart: never }\n";
    let (sandbox, model) = agent(rows, [says("Fine.")]);
    let output = sandbox.with("PLUGD_LIST_WAIT", "0").plugd(&["agent", "hello"]);
    assert!(output.stderr.contains("not active") && output.stderr.contains("broken"), "{output:?}");
    output.ok();
    assert!(model.request(0).body.contains(r#""name":"greet""#));
}

#[test]
fn the_task_can_come_from_stdin() {
    let (sandbox, model) = agent("", [says("One."), says("Two.")]);
    sandbox.write("task", "\u{feff}first line\nsecond line\r\n");
    for (number, args) in [&["agent", "-"][..], &["agent"]].into_iter().enumerate() {
        let mut command = sandbox.command(args);
        command.stdin(File::open(sandbox.path("task")).unwrap());
        Running::captured(command).finish().ok();
        assert_eq!(model.request(number).last_message()["content"], "first line\nsecond line");
    }
}

#[test]
fn a_task_needs_no_quotes_and_the_command_that_resumes_it_can_be_pasted() {
    let (sandbox, model) = agent("", [says("One."), says("Two.")]);
    sandbox.write("it's $HOME.yml", "[]");
    let stderr = sandbox.plugd(&["agent", "--patch", "it's $HOME.yml", "say", "one"]).stderr;
    assert_eq!(model.request(0).last_message()["content"], "say one");
    let command = format!("{} more", stderr.split_once("To go on: ").unwrap().1.trim());
    assert_eq!(sandbox.program("sh").args(["-c", &command]).output().unwrap().stdout, b"Two.\n");
}

#[test]
fn with_no_key_it_says_how_to_set_one_and_leaves_no_session() {
    let sandbox = Sandbox::new("");
    let message = sandbox.plugd(&["agent", "hello"]).is_refused();
    assert!(message.contains("DEEPSEEK_API_KEY") && message.contains("ANTHROPIC_API_KEY"), "{message}");
    assert_eq!(session_ids(&sandbox), [""; 0]);
}

#[test]
fn bad_usage_names_its_cause() {
    let (sandbox, model) = agent("", []);
    for (args, cause) in [
        (&[" "][..], "there is no task"),
        (&["--profile", "default", "hello"], "has no agent"),
        (&["--preset", "standrad", "hello"], "standard"),
        (&["--resume", "--", "hello"], "no session to resume"),
        (&["--resume", "0123", "hello"], "no session's id starts with"),
        (&["--fork", "hello"], "--resume"),
    ] {
        let message = sandbox.plugd(&[&["agent"], args].concat()).is_refused();
        assert!(message.contains(cause), "{args:?}: {message}");
    }
    assert!(model.requests().is_empty() && session_ids(&sandbox).is_empty());
}

#[test]
fn the_model_and_the_preset_can_be_chosen() {
    let (sandbox, model) = agent(GREET, [says("Fine.")]);
    sandbox.plugd(&["agent", "--model", "openai/other", "--preset", "minimal", "hello"]).ok();
    assert_eq!(model.request(0).json()["model"], "other");
    assert!(!model.request(0).body.contains(r#""name":"greet""#));
}

#[test]
fn a_plugin_of_the_default_profile_is_named_until_the_agent_has_it() {
    let model = Model::answering(|_| says("Fine."));
    let sandbox = Sandbox::bare().with_model(&model);
    sandbox.plugd(&["plugin", "add", "example-greet"]).ok();
    assert!(sandbox.plugd(&["agent", "hello"]).stderr.contains("example-greet. Add them with"));
    sandbox.plugd(&["plugin", "add", "--profile", "headless", "example-greet"]).ok();
    assert!(!sandbox.plugd(&["agent", "hello"]).stderr.contains("example-greet"));
    assert!(model.request(1).body.contains(r#""name":"greet""#));
}

#[test]
fn a_second_terminal_operates_its_daemon_and_approves() {
    let (sandbox, _model) = agent(&format!("{GREET}{ASK}"), [greets("Ada"), says("Done.")]);
    let mut running = start(&sandbox, &["greet Ada"]);
    wait_for_text(&sandbox, "stderr", "`plugd deny ");
    sandbox.plugd(&["restart", "todo"]).ok();
    let stderr = read(&sandbox, "stderr");
    let hint = stderr.split('`').find(|it| it.starts_with("plugd approve")).unwrap();
    assert!(sandbox.program("sh").args(["-c", hint]).output().unwrap().status.success());
    assert_eq!(running.finish().status, Some(0));
    assert!(read(&sandbox, "stderr").contains("Hello, Ada!"));
}
