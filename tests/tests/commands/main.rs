//! Slash commands, plan mode, and what plugins in other languages add to an agent.

mod adapters;
mod hooks;
mod plan_mode;
mod slash;

use plugd_tests::{Output, Running, Sandbox, repository};
use serde_json::{Value, json};

const AGENT: &str = "
- { id: sessions, name: sessions-jsonl }
- { id: agent, name: agent-loop }
- { id: commands, name: commands }
- { id: plan, name: plan-mode, config: { allow: [run_code, subagent] } }
- { id: standard, preset: true }
- { id: narrow, preset: { restrict: { allow: [look, change] } } }
- { id: code, preset: { through: run_code }, group: [run-code] }
";

/// A running agent with one session.
struct Chat {
    daemon: Running,
    sandbox: Sandbox,
    session: String,
}

/// A row for each fixture, whose id is the file's name with a dash for the dot.
fn with_fixtures(rows: &str, fixtures: &[&str]) -> Sandbox {
    let folder = repository("tests/tests/commands/fixtures");
    let row = |name: &&str| format!("- {{ id: {}, name: {:?} }}\n", name.replace('.', "-"), folder.join(name));
    Sandbox::new(&format!("{rows}{}", fixtures.iter().map(row).collect::<String>())).with_node()
}

impl Chat {
    fn new(model: &str, fixtures: &[&str]) -> Self {
        Self::of(with_fixtures(AGENT, fixtures), json!({"model": model}))
    }

    fn under(preset: &str) -> Self {
        Self::of(with_fixtures(AGENT, &["puppet.py", "desk.py"]), json!({"model": "py", "preset": preset}))
    }

    fn of(sandbox: Sandbox, setting: Value) -> Self {
        let mut chat = Self { daemon: sandbox.run_all(), sandbox, session: String::new() };
        let created = chat.start("agents", "create", setting).finish().json();
        chat.session = created["header"]["id"].as_str().unwrap().into();
        chat
    }

    /// Calls a service, naming the session.
    fn start(&self, service: &str, method: &str, mut params: Value) -> Running {
        params["session"] = self.session.as_str().into();
        self.sandbox.spawn(&["service", service, method, &params.to_string()])
    }

    fn command(&self, line: &str) -> Output {
        self.start("commands", "run", json!({"line": line})).finish()
    }

    #[track_caller]
    fn reply_to(&self, line: &str) -> String {
        self.command(line).json()["text"].as_str().unwrap().into()
    }

    fn start_turn(&self, text: &str) -> Running {
        self.start("agents", "run", json!({"content": [{"type": "text", "text": text}]}))
    }

    /// The model's last words.
    #[track_caller]
    fn say(&self, text: &str) -> String {
        self.start_turn(text).finish().ok();
        self.last("assistant/message")["message"]["content"][0]["text"].as_str().unwrap_or_default().into()
    }

    /// The data of the events of one type.
    fn logged(&self, kind: &str) -> Vec<Value> {
        let output = self.start("sessions", "read", json!({"types": [kind]})).finish().ok();
        let batches = output.lines().filter_map(|line| serde_json::from_str::<Vec<Value>>(line).ok());
        batches.flatten().map(|event| event["data"].clone()).collect()
    }

    #[track_caller]
    fn last(&self, kind: &str) -> Value {
        self.logged(kind).pop().unwrap_or_default()
    }

    /// The last that the Python adapter got.
    fn request(&self) -> Value {
        serde_json::from_str(self.sandbox.lines("requests.jsonl").last().unwrap()).unwrap()
    }
}
