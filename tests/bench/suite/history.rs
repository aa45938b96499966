//! Long sessions, written straight into their logs in the shape that a coding agent's work has.

use plugd_sdk::Json;
use plugd_sdk::agent::events::{Draft, Event};
use plugd_tests::Sandbox;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufWriter, Write};

const CALLS_A_TURN: usize = 4;
const CHUNKS_A_REPLY: usize = 20;
const TURNS_A_COMPACTION: usize = 25;

pub struct History {
    pub id: String,
    pub bytes: u64,
}

/// Whole turns, until there are at least so many events.
pub fn write(sandbox: &Sandbox, events: usize, compacts: bool) -> History {
    let setting = json!({"cwd": sandbox.path(""), "preset": "standard"}).to_string();
    let id = sandbox.plugd(&["service", "sessions", "create", &setting]).json()["id"].as_str().unwrap().to_owned();
    let file = File::options().append(true).open(sandbox.home().join(format!("sessions/{id}.jsonl"))).unwrap();
    let (mut output, mut seq, mut number) = (BufWriter::new(&file), 0, 0);
    while seq < events as u64 {
        number += 1;
        let mut drafts = turn(number);
        if compacts && number % TURNS_A_COMPACTION == 0 {
            let summary = message("user", [text(&"What has been done so far. ".repeat(150))]);
            drafts.insert(2, draft("compaction/summary", json!({"message": summary, "keepFrom": seq})));
        }
        for Draft { r#type, data } in drafts {
            writeln!(output, "{}", Json::of(&Event { r#type, seq, time: 1_800_000_000_000 + seq, data })).unwrap();
            seq += 1;
        }
    }
    output.flush().unwrap();
    History { id, bytes: file.metadata().unwrap().len() }
}

fn turn(number: usize) -> Vec<Draft> {
    let task = message("user", [text("Find out why the parser drops the last field, and fix it.")]);
    let mut drafts =
        vec![draft("turn/start", json!({"turn": number})), draft("user/message", json!({"message": task}))];
    for step in 0..CALLS_A_TURN {
        let (id, arguments) = (format!("call_{number}_{step}"), json!({"path": "src/parser.rs"}).to_string());
        drafts.extend(reply(Some(json!({"type": "tool-call", "id": id, "name": "read", "arguments": arguments}))));
        drafts.push(draft("tool/call", json!({"callId": id, "name": "read", "arguments": arguments})));
        let source = text(&"    let field = record.next(\"name\")?;\n".repeat(50));
        let result = message("user", [json!({"type": "tool-result", "toolCallId": id, "content": [source]})]);
        drafts.push(draft("tool/result", json!({"callId": id, "name": "read", "message": result})));
    }
    drafts.extend(reply(None));
    drafts.push(draft("turn/end", json!({"turn": number, "reason": "completed"})));
    drafts
}

fn reply(call: Option<Value>) -> Vec<Draft> {
    let words = "a few more words ";
    let chunk = draft("assistant/chunk", json!({"chunks": [{"type": "text-delta", "index": 0, "text": words}]}));
    let whole = message("assistant", [text(&words.repeat(CHUNKS_A_REPLY))].into_iter().chain(call));
    let mut drafts = vec![chunk; CHUNKS_A_REPLY];
    drafts.push(draft("assistant/message", json!({"message": whole})));
    drafts
}

fn draft(r#type: &str, data: Value) -> Draft {
    Draft { r#type: r#type.into(), data: Json::of(&data) }
}

fn message(role: &str, content: impl IntoIterator<Item = Value>) -> Value {
    json!({"role": role, "content": Vec::from_iter(content)})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}
