//! A daemon with one adapter, `llm/mock`, that talks to a scripted server.

use plugd_tests::{Format, Model, Reply, Running, Sandbox};
use serde_json::{Value, json};

pub const FORMATS: [Format; 2] = [Format::OpenAi, Format::Anthropic];
pub const KEY: &str = "sk-not-a-real-key-0123456789";

pub struct Rig {
    _daemon: Running,
    pub sandbox: Sandbox,
    pub model: Model,
    pub service: String,
}

/// What a stream's chunks add up to.
#[derive(Debug, PartialEq)]
pub struct Streamed {
    pub blocks: Vec<Value>,
    pub usage: Value,
    pub finish: Value,
    pub memo: Value,
}

impl Rig {
    pub fn new(format: Format) -> Self {
        Self::with(format, json!({}))
    }

    pub fn with(format: Format, more: Value) -> Self {
        let model = Model::replying([]);
        let config = merged(json!({"provider": "mock", "baseUrl": model.url()}), more);
        let service = format!("llm/{}", config["provider"].as_str().unwrap());
        let name = if format == Format::OpenAi { "llm-openai" } else { "llm-anthropic" };
        let rows = json!([{"id": "llm", "name": name, "config": config, "env": {"MOCK_API_KEY": KEY}}]);
        let sandbox = Sandbox::new(&rows.to_string());
        Self { _daemon: sandbox.run_all(), sandbox, model, service }
    }

    pub fn start(&self, more: Value) -> Running {
        let request = merged(json!({"model": "m", "messages": [user("Hi")]}), more);
        self.sandbox.spawn(&["service", &self.service, "stream", &request.to_string()])
    }

    #[track_caller]
    pub fn stream(&self, reply: Reply) -> Streamed {
        self.ask(json!({}), reply)
    }

    #[track_caller]
    pub fn ask(&self, request: Value, reply: Reply) -> Streamed {
        self.model.queue(reply);
        assemble(&self.start(request).finish().ok())
    }

    /// The body that a request becomes.
    #[track_caller]
    pub fn sent(&self, request: Value) -> Value {
        self.ask(request, Reply::new().text("ok"));
        self.model.requests().last().unwrap().json()
    }

    #[track_caller]
    pub fn describe(&self, asked: Value) -> Value {
        self.sandbox.plugd(&["service", &self.service, "describe", &asked.to_string()]).json()
    }
}

impl Streamed {
    pub fn failure(&self) -> &Value {
        &self.finish["reason"]["failure"]
    }

    pub fn message(&self) -> Value {
        json!({"role": "assistant", "content": self.blocks, "replayState": self.finish["replayState"]})
    }
}

/// Also checks the order that the contract promises.
#[track_caller]
fn assemble(output: &str) -> Streamed {
    let mut chunks: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let memo = chunks.pop().unwrap()["memo"].take();
    let finish = chunks.pop_if(|chunk| chunk["type"] == "finish").expect("finish is last");
    let usage = chunks.pop_if(|chunk| chunk["type"] == "usage").unwrap_or_default()["usage"].clone();
    let mut blocks = Vec::new();
    for chunk in chunks {
        let (empty, from, to) = match chunk["type"].as_str().unwrap() {
            "text-delta" => (text(""), "text", "text"),
            "reasoning-delta" => (reasoning(""), "text", "text"),
            "tool-call-delta" => {
                let empty = json!({"type": "tool-call", "id": chunk["id"], "name": chunk["name"], "arguments": ""});
                (empty, "argumentsDelta", "arguments")
            }
            other => panic!("{other} is out of place"),
        };
        let index = chunk["index"].as_u64().unwrap() as usize;
        blocks.extend((index == blocks.len()).then_some(empty));
        blocks[index][to] = [&blocks[index][to], &chunk[from]].map(|part| part.as_str().unwrap()).concat().into();
    }
    Streamed { blocks, usage, finish, memo }
}

fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// A stream of exactly these events.
pub fn events(events: impl IntoIterator<Item = Value>) -> Reply {
    Reply::raw(events.into_iter().map(|event| format!("data: {event}\n\n")))
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn reasoning(text: &str) -> Value {
    json!({"type": "reasoning", "text": text})
}

pub fn image(mime_type: &str) -> Value {
    let data = if mime_type == "image/png" { "iVBORw0KGgoA" } else { "AAAA" };
    json!({"type": "image", "data": data, "mimeType": mime_type})
}

pub fn call(id: &str, name: &str, arguments: &str) -> Value {
    json!({"type": "tool-call", "id": id, "name": name, "arguments": arguments})
}

pub fn user(words: &str) -> Value {
    json!({"role": "user", "content": [text(words)]})
}

pub fn assistant(content: &[Value]) -> Value {
    json!({"role": "assistant", "content": content})
}

pub fn result(id: &str, content: &[Value]) -> Value {
    json!({"role": "user", "content": [{"type": "tool-result", "toolCallId": id, "content": content}]})
}

/// A history with all that a crash, a confused model or another provider can leave behind.
pub fn untidy_history() -> Value {
    json!([
        result("gone", &[text("old")]),
        assistant(&[]),
        assistant(&[reasoning("cut off"), text(" ")]),
        assistant(&[
            reasoning("foreign"),
            call("f.x:0", "no such", "{\"a\":"),
            call("f.x:0", "x", ""),
            call("c", "x", "[]")
        ]),
        user("wait"),
        result("f.x:0", &[text("first")]),
        result("f.x:0", &[text("")]),
    ])
}
