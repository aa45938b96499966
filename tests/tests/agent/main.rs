//! The service `agents`, against a scripted model.

mod calls;
mod compaction;
mod crashes;
mod extensions;
mod failures;
mod goals;
mod hooks;
mod mail;
mod query;
mod schedules;
mod sessions;
mod subagents;
mod webhooks;

use plugd_tests::{Model, Output, Reply, Running, Sandbox, wait_until};
use serde_json::{Value, json};
use std::fs::File;

const ROWS: &str = "
- { id: sessions, name: sessions-jsonl }
- { id: llm, name: llm-openai, env: { OPENAI_BASE_URL: '${OPENAI_BASE_URL}' } }
- { id: agent, name: agent-loop, config: { retryDelayMs: 1, retries: 2, jobWakes: 1 } }
- { id: kit, name: '${REPOSITORY}/tests/tests/agent/fixtures/kit.py' }
- { id: standard, preset: { prompt: You are tested. } }
";

/// A daemon, and one session in it.
struct Agent {
    daemon: Running,
    sandbox: Sandbox,
    model: Model,
    id: String,
}

impl Agent {
    fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::new(ROWS, Model::replying(replies))
    }

    fn new(rows: &str, model: Model) -> Self {
        let sandbox = Sandbox::new(rows).with_model(&model);
        Self::of(sandbox.run_all(), sandbox, model)
    }

    fn of(daemon: Running, sandbox: Sandbox, model: Model) -> Self {
        let status = sandbox.plugd(&["service", "agents", "create", "{}"]).json();
        Self { daemon, sandbox, model, id: status["header"]["id"].as_str().unwrap().into() }
    }

    #[track_caller]
    fn ask(&self, method: &str, mut params: Value) -> Output {
        params.as_object_mut().unwrap().entry("session").or_insert(json!(self.id));
        self.sandbox.plugd(&["service", "agents", method, &params.to_string()])
    }

    fn command(&self, line: &str) -> Output {
        self.sandbox.plugd(&["service", "commands", "run", &json!({"session": self.id, "line": line}).to_string()])
    }

    /// Gives how the last turn ended.
    #[track_caller]
    fn run(&self, text: &str) -> Value {
        self.run_with(json!({"content": content(text)}))
    }

    #[track_caller]
    fn run_with(&self, params: Value) -> Value {
        serde_json::from_str(self.ask("run", params).ok().lines().last().unwrap()).unwrap()
    }

    /// Starts a run, which writes what it is streamed to the file `streamed`.
    fn start(&self, text: &str) -> Running {
        let params = json!({"session": self.id, "content": content(text)}).to_string();
        let file = |name| File::create(self.sandbox.path(name)).unwrap();
        let mut command = self.sandbox.command(&["service", "agents", "run", &params]);
        Running::new(command.stdout(file("streamed")).stderr(file("errors")))
    }

    #[track_caller]
    fn send(&self, delivery: &str, text: &str) {
        self.ask("send", json!({"content": content(text), "delivery": delivery})).ok();
    }

    #[track_caller]
    fn wait_for_line(&self, file: &str, text: &str) {
        wait_until(&format!("{text:?} in {file}"), || self.sandbox.lines(file).iter().any(|line| line.contains(text)));
    }

    /// Lets the calls of this name end.
    fn release(&self, name: &str) {
        self.sandbox.write(name, "");
    }

    fn log(&self) -> Vec<Value> {
        let lines = self.sandbox.plugd(&["service", "sessions", "read", &json!({"session": self.id}).to_string()]).ok();
        lines.lines().filter_map(|line| serde_json::from_str::<Vec<Value>>(line).ok()).flatten().collect()
    }

    /// What is at `pointer` in the data of each event of a type.
    fn logged(&self, kind: &str, pointer: &str) -> Vec<Value> {
        let events = self.log().into_iter().filter(|event| event["type"] == kind);
        events.map(|event| event["data"].pointer(pointer).cloned().unwrap_or_default()).collect()
    }

    #[track_caller]
    fn wait_for_endings(&self, reasons: &[&str]) {
        wait_until("the turns to end", || self.logged("turn/end", "/reason").len() >= reasons.len());
        assert_eq!(self.logged("turn/end", "/reason"), reasons, "{:?}", self.logged("turn/end", ""));
    }

    /// The texts of a request's messages in one role.
    #[track_caller]
    fn said(&self, request: usize, role: &str) -> Vec<String> {
        let messages = self.model.request(request).messages().into_iter().filter(|message| message["role"] == role);
        messages.map(|it| it["content"].as_str().map_or_else(|| it["content"].to_string(), Into::into)).collect()
    }
}

fn content(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

fn says(text: &str) -> Reply {
    Reply::new().text(text)
}

fn calls(tool: &str, name: &str) -> Reply {
    Reply::new().call(tool, named(name))
}

fn named(name: &str) -> Value {
    json!({"name": name})
}

#[track_caller]
fn assert_in_order(text: &str, pieces: &[&str]) {
    let rest = pieces.iter().try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1));
    assert!(rest.is_some(), "{pieces:?} are not all in {text}");
}
