//! Code mode: `run_code`, and the preset that shows nothing else.

mod agent;
mod calls;
mod clients;
mod declarations;
mod limits;
mod scripts;

use plugd_tests::{McpClient, Output, Sandbox, text};
use serde_json::{Value, json};

const WORKSHOP: &str = "- {id: workshop, name: '${REPOSITORY}/tests/tests/code/fixtures/workshop.py'}\n";
const CODE: [&str; 2] = ["--preset", "code"];

fn preset(config: &str) -> String {
    format!(
        "- {{id: code, preset: {{through: run_code}}, group: [{{id: run-code, name: run-code, config: {config}}}]}}\n"
    )
}

fn workshop(more: &str) -> Sandbox {
    Sandbox::new(&format!("{WORKSHOP}{}{more}", preset("{}")))
}

/// The MCP fixture as `srv`, with further tools.
fn with_server(tools: Value) -> Sandbox {
    let server =
        "- {id: srv, mcp: {command: python3, args: ['${REPOSITORY}/tests/fixtures/mcp_server.py', tools.json]}}\n";
    let sandbox = Sandbox::new(&format!("{server}{}", preset("{}")));
    sandbox.write("tools.json", tools.to_string());
    sandbox
}

fn script(code: &str) -> Value {
    json!({"code": code, "description": "A test"})
}

#[track_caller]
fn call(sandbox: &Sandbox, code: &str, flags: &[&str]) -> Output {
    sandbox.plugd(&[&["call", "--preset", "code", "run_code", &script(code).to_string()], flags].concat())
}

#[track_caller]
fn run(client: &mut McpClient, code: &str) -> String {
    text(&client.call("run_code", script(code))).into()
}

#[track_caller]
fn description(client: &mut McpClient) -> String {
    client.request("tools/list", json!({}))["result"]["tools"][0]["description"].as_str().unwrap().into()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
