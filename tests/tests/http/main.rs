//! MCP over Streamable HTTP. Each test speaks only to the daemon that it has started, on loopback.

mod access;
mod agent;
mod client;
mod connect;
mod console;
mod legacy;
mod lifetime;
mod limits;
mod modern;
mod official;

use client::Client;
use plugd_tests::{Running, Sandbox, wait_until};
use serde_json::json;

/// The tools of `s` are shared. The preset `narrow` has two of them, and `wide` has the row `own` as well.
const ROWS: &str = "
- {id: s, prefix: '', mcp: {command: python3, args: ['${REPOSITORY}/tests/fixtures/mcp_server.py', more.json]}}
- {name: rules, config: {rules: [{action: ask, tool: risky}]}}
- {id: narrow, preset: {restrict: {allow: [echo, grow]}}, group: []}
- {id: lean, preset: {search: true}}
- {id: wide, preset: true, group: [{id: own, mcp: {command: echo-server}}]}
";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(ROWS);
    let marked = json!({"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}});
    let more = json!([{"name": "routed", "inputSchema": marked}, {"name": "risky", "inputSchema": {"type": "object"}}]);
    sandbox.write("more.json", more.to_string());
    sandbox
}

struct Site {
    daemon: Running,
    sandbox: Sandbox,
    /// With the token that gives everything, and no session.
    client: Client,
}

impl Site {
    fn start(args: &[&str]) -> Self {
        Self::of(sandbox(), args)
    }

    fn of(sandbox: Sandbox, args: &[&str]) -> Self {
        let daemon = sandbox.run_with(args);
        let client = Client::new(&sandbox.url()).bearing(&sandbox.token());
        wait_until("the daemon to be ready", || client.at("/readyz").send("GET", "").status == 200);
        Self { daemon, sandbox, client }
    }

    /// A client whose token is bound to `preset`.
    fn bound(&self, preset: &str) -> Client {
        self.client.bearing(&self.sandbox.plugd(&["token", "--preset", preset]).ok())
    }

    fn has_seen(&self, event: &str) -> bool {
        self.sandbox.lines("server.events").iter().any(|line| line == event)
    }

    #[track_caller]
    fn wait_to_see(&self, event: &str) {
        wait_until(event, || self.has_seen(event));
    }
}
