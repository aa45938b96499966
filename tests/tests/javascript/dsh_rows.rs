//! Rows that name dsh's own packages.

use plugd_tests::Sandbox;
use serde_json::json;

#[test]
fn what_the_daemon_does_itself_needs_no_row_and_a_persona_opens_the_prompt() {
    let sandbox = Sandbox::new(
        "- {id: tools, name: '@deepseek-ai/dsh-tools', config: {mode: native}}
- name: @deepseek-ai/dsh-tool-call-timeout-policy
- '@deepseek-ai/dsh-commands'
- '@deepseek-ai/dsh-llm'
- {id: prompt, name: '@deepseek-ai/dsh-system-prompt', config: {persona: Be brief.}}",
    );
    let _daemon = sandbox.run_all();
    assert_eq!((sandbox.rows().len(), sandbox.plugd(&["prompt"]).ok()), (1, "Be brief.".into()));
}

#[test]
fn the_mcp_client_mounts_its_server_under_the_names_that_dsh_gives() {
    let sandbox = Sandbox::new(
        "- name: '@deepseek-ai/dsh-mcp-client'
  id: mine
  config:
    transport: stdio
    serverName: kit
    command: python3
    args: ['${REPOSITORY}/tests/fixtures/mcp_server.py', more.json]
    cwd: ''
    toolCallTimeoutMs: 2000
    reconnect: {maxAttempts: 3}",
    );
    let names = ["a.b".into(), "x".repeat(54), "y".repeat(55)];
    sandbox.write("more.json", json!(names.map(|name| json!({"name": name}))).to_string());
    let _daemon = sandbox.run_all();
    let listed = sandbox.tool_names();
    for name in ["echo".into(), "a_b_fc1045750e06".into(), "x".repeat(54), "y".repeat(41) + "_2ddf2cbf951c"] {
        assert!(listed.contains(&format!("mcp__kit__{name}")), "{name}: {listed:?}");
    }
    sandbox.call("mcp__kit__hold", json!({"tag": "t"})).fails_with("TOOL_TIMEOUT");
}

#[test]
fn config_with_no_equivalent_is_refused() {
    for (package, config, cause) in [
        ("dsh-tools", "{mode: code}", "code mode is a preset"),
        ("dsh-mcp-client", "{transport: stdio, command: x}", "serverName"),
        ("dsh-mcp-client", "{transport: sse, serverName: s}", "stdio or streamable-http"),
    ] {
        let sandbox = Sandbox::new(&format!("- {{name: '@deepseek-ai/{package}', config: {config}}}"));
        assert!(sandbox.plugd(&["check"]).is_refused().contains(cause), "{config}");
    }
}
