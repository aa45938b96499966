use crate::{Chat, with_fixtures};
use plugd_tests::{Signal, signal};
use serde_json::json;

#[test]
fn commands_in_three_languages_run_in_the_session_and_go_with_their_plugins() {
    let chat = Chat::new("py", &["puppet.py", "puppet.js"]);
    assert_eq!(chat.reply_to("  /shout \t two words\r\n"), "TWO WORDS");
    assert_eq!(chat.last("command/run"), json!({"name": "shout", "input": "two words"}));
    assert_eq!(chat.last("command/done")["text"], "TWO WORDS");
    let folder = chat.sandbox.path("").canonicalize().unwrap();
    assert_eq!(chat.reply_to("/where"), format!("{} in {}", chat.session, folder.display()));
    assert!(chat.command("/where else").fails_with("COMMAND_FAILED").contains("not else"));
    assert_eq!(chat.command("/review a.rs").json(), json!({"prompt": "review a.rs"}));
    assert_eq!(chat.command("/plan tidy up").json()["prompt"], "tidy up");

    for (row, name) in [("puppet-py", "/shout TEXT"), ("puppet-js", "/review FILE"), ("plan", "/plan [on|off|TASK]")] {
        assert!(chat.reply_to("/help").contains(name));
        chat.sandbox.plugd(&["stop", row]).ok();
        assert!(!chat.reply_to("/help").contains(name));
        chat.command(name).fails_with("UNKNOWN_COMMAND");
    }
}

#[test]
fn the_standard_commands_work_and_mistakes_are_explained() {
    let chat = Chat::new("py", &["puppet.py"]);
    assert!(chat.reply_to("/model").contains("py/small"));
    assert_eq!(chat.reply_to("/model py/large"), "The model is now py/large.");
    chat.say("hello");
    assert_eq!(chat.request()["model"], "large");
    let status = chat.reply_to("/status");
    assert!([&chat.session, "of 50000 tokens", "7 tokens in"].iter().all(|part| status.contains(part)), "{status}");

    assert!(chat.command("/stauts").fails_with("UNKNOWN_COMMAND").contains("did you mean /status?"));
    assert!(chat.command("/").fails_with("UNKNOWN_COMMAND").contains("/help"));
    chat.command("status").fails_with("INVALID_ARGS");
    chat.command("/log-in guess").fails_with("WRONG_PASSWORD");
    assert_eq!(chat.last("command/run"), json!({"name": "log-in"}));
    assert_eq!(chat.last("command/done")["error"]["code"], "WRONG_PASSWORD");
}

#[test]
fn a_frozen_plugin_does_not_hold_up_the_list() {
    let chat = Chat::new("py", &["puppet.py"]);
    let pid = chat.sandbox.pid("puppet-py");
    signal(pid, Signal::STOP);
    let help = chat.reply_to("/help");
    signal(pid, Signal::CONT);
    assert!(help.contains("Lists the commands.") && help.contains("did not answer in time"), "{help}");
}

#[test]
fn a_plugin_that_injects_commands_and_llm_serves_its_tools_without_an_agent() {
    let sandbox = with_fixtures("", &["puppet.js"]);
    assert_eq!(sandbox.call("consult", json!({"provider": "js", "text": "hi"})).json()["text"], "you said hi");
}

#[test]
fn a_command_reaches_the_tools_that_are_behind_run_code() {
    let chat = Chat::under("code");
    assert_eq!(chat.reply_to("/peek"), "a desk");
    assert!(chat.say("call look {}").contains("called from inside run_code"));
}
