//! What clients see under a preset with `through`.

use crate::{CODE, WORKSHOP, assert_has, description, run, with_server};
use plugd_tests::{Sandbox, text};
use serde_json::json;

#[test]
fn an_mcp_client_reaches_its_servers_through_one_tool_that_follows_their_lists() {
    let sandbox = with_server(json!([]));
    let mut client = sandbox.mcp(&CODE);
    assert_eq!(client.tool_names(), ["run_code"]);
    assert_has(text(&client.call("srv__echo", json!({}))), "called from inside run_code");
    assert!(client.server["instructions"].is_null(), "the declarations would be read twice");

    let answering = |result: &str| format!("return tools.srv__echo({{reply: '\"result\":{result}'}})");
    assert_eq!(run(&mut client, &answering(r#"{"content":[{"type":"text","text":"plain"}]}"#)), "plain");
    assert_eq!(run(&mut client, &answering(r#"{"content":[],"structuredContent":{"a":1}}"#)), r#"{"a":1}"#);
    let failure = answering(r#"{"content":[{"type":"text","text":"no"}],"isError":true}"#);
    assert_has(&run(&mut client, &failure), "tools.srv__echo failed: TOOL_FAILED: no");

    let before = description(&mut client);
    assert!(before.contains("srv__grow(") && !before.contains("srv__grown("), "{before}");
    sandbox.plugd(&["restart", "run-code"]).ok();
    assert_eq!(description(&mut client), before);
    run(&mut client, "await tools.srv__grow()");
    client.notification("notifications/tools/list_changed");
    assert_has(&description(&mut client), "srv__grown(");
}

#[test]
fn the_preset_restricts_scripts_too_and_other_clients_are_as_before() {
    let preset = "- {id: code, preset: {through: run_code, restrict: {deny: [mark]}}, group: [run-code]}";
    let sandbox = Sandbox::new(&format!("{WORKSHOP}{preset}"));
    let mut client = sandbox.mcp(&CODE);
    assert_eq!(run(&mut client, "return tools.mark({text: 'a'}).catch(error => error.code)"), "UNKNOWN_TOOL");
    let prompt = sandbox.plugd(&["prompt", "--preset", "code"]).ok();
    assert!(prompt.contains("  add(args: ") && !prompt.contains("mark("), "{prompt}");

    assert_eq!(sandbox.plugd(&["tools", "--json", "--preset", "code"]).json().as_array().unwrap().len(), 1);
    sandbox.plugd(&["call", "--preset", "code", "whoami"]).fails_with("UNKNOWN_TOOL");
    let names = sandbox.tool_names();
    assert!(names.contains(&"mark".into()) && !names.contains(&"run_code".into()), "{names:?}");
}

#[test]
fn a_preset_cannot_both_search_and_go_through_a_tool() {
    let sandbox = Sandbox::new("- {id: code, preset: {through: run_code, search: true}}");
    assert_has(&sandbox.plugd(&["check"]).is_refused(), "either \"search\" or \"through\"");
}
