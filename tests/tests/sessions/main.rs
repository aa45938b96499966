//! The service `sessions`, its files and its commands, and the profile `headless`.

mod commands;
mod damage;
mod listing;
mod profile;
mod properties;
mod service;
mod sharing;

use plugd_tests::{Output, Running, Sandbox};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

const STORE: &str = "- {id: sessions, name: sessions-jsonl}\n";
const AGENT: &str = "- name: ${REPOSITORY}/tests/tests/sessions/fixtures/agent.py\n";

/// A running daemon that keeps sessions.
struct Store {
    daemon: Running,
    sandbox: Sandbox,
}

impl Store {
    fn new() -> Self {
        Self::of(Sandbox::new(STORE))
    }

    fn of(sandbox: Sandbox) -> Self {
        Self { daemon: sandbox.run_all(), sandbox }
    }

    /// Another daemon with the same home, in a workspace of its own.
    fn neighbour(&self) -> Self {
        Self::of(Sandbox::new(STORE).with("PLUGD_HOME", self.sandbox.home().to_str().unwrap()))
    }

    fn call(&self, method: &str, params: Value) -> Output {
        self.sandbox.plugd(&["service", "sessions", method, &params.to_string()])
    }

    #[track_caller]
    fn create(&self) -> String {
        id_of(&self.call("create", json!({"cwd": self.sandbox.path("")})).json())
    }

    /// Appends an event of the type `note` for each value.
    fn append(&self, session: &str, values: &[impl serde::Serialize]) -> Output {
        let events: Vec<Value> = values.iter().map(|data| json!({"type": "note", "data": data})).collect();
        self.call("append", json!({"session": session, "events": events}))
    }

    /// The events, and the next `seq`.
    #[track_caller]
    fn read(&self, query: Value) -> (Vec<Value>, u64) {
        let mut lines = lines(&self.call("read", query).ok());
        let next = lines.pop().unwrap()["next"].as_u64().unwrap();
        (lines.iter().flat_map(|chunk| chunk.as_array().unwrap().clone()).collect(), next)
    }

    #[track_caller]
    fn data(&self, session: &str) -> Vec<Value> {
        self.read(json!({"session": session})).0.iter().map(|event| event["data"].clone()).collect()
    }

    #[track_caller]
    fn list(&self, query: Value) -> Vec<Value> {
        serde_json::from_value(self.call("list", query).json()).unwrap()
    }

    fn file(&self, session: &str) -> PathBuf {
        self.sandbox.home().join(format!("sessions/{session}.jsonl"))
    }

    fn text(&self, session: &str) -> String {
        fs::read_to_string(self.file(session)).unwrap()
    }

    /// Saves the file anew, as editors do.
    fn edit(&self, session: &str, change: impl FnOnce(String) -> String) {
        let draft = self.file(session).with_extension("draft");
        fs::write(&draft, change(self.text(session))).and_then(|()| fs::rename(draft, self.file(session))).unwrap();
    }
}

fn id_of(header: &Value) -> String {
    header["id"].as_str().unwrap().into()
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn said(text: &str) -> Value {
    json!({"type": "user/message", "data": {"message": {"role": "user", "content": [{"type": "text", "text": text}]}}})
}
