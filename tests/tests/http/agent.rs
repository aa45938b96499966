//! Code mode and plan mode, for clients that may have no session.

use crate::client::call;
use crate::{ROWS, Site, sandbox};
use plugd_tests::{Sandbox, text};
use serde_json::json;

#[test]
fn the_code_preset_shows_one_tool_and_reaches_the_others_through_it() {
    let sandbox = sandbox();
    sandbox.write("plugd.yml", format!("{ROWS}- {{id: code, preset: {{through: run_code}}, group: [run-code]}}"));
    let site = Site::of(sandbox, &[]);
    let code = "return tools.echo({reply: '\"result\":{\"content\":[],\"structuredContent\":{\"a\":1}}'})";
    let script = call(1, "run_code", json!({"code": code, "description": "A test"}));
    for client in [site.client.at("/mcp/code"), site.bound("code")] {
        assert_eq!(client.list().tool_names(), ["run_code"]);
        assert_eq!(text(&client.modern(script.clone()).answer()), r#"{"a":1}"#);
        assert_eq!(text(&client.initialized().post(&script).answer()), r#"{"a":1}"#);
        assert!(text(&client.modern(call(2, "echo", json!({}))).answer()).contains("called from inside run_code"));
    }
}

#[test]
fn plan_mode_holds_in_a_session_that_a_client_with_none_has_reached() {
    let rows = "
- {id: sessions, name: sessions-jsonl}
- plan-mode
- {id: desk, name: '${REPOSITORY}/tests/tests/commands/fixtures/desk.py'}
";
    let site = Site::of(Sandbox::new(rows), &[]);
    let service = |name, method, params: serde_json::Value| {
        site.sandbox.plugd(&["service", name, method, &params.to_string()]).json()
    };
    let session = service("sessions", "create", json!({"cwd": site.sandbox.path("")}))["id"].clone();
    let change = call(1, "subagent", json!({"session": session}));
    assert_eq!(text(&site.client.modern(change.clone()).answer()), "changed");
    service("command/plan", "run", json!({"session": session, "input": ""}));
    assert!(text(&site.client.modern(change).answer()).contains("plan mode is on"));
}
