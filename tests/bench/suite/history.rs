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
const VOCABULARY: f64 = 50_000.0;

pub struct History {
    pub id: String,
    pub bytes: u64,
}

/// Whole turns, until there are at least so many events.
pub fn write(sandbox: &Sandbox, events: usize, compacts: bool) -> History {
    write_with(sandbox, events, compacts, &mut |usual| usual.into())
}

/// A few turns, whose texts are as long as usual, with words as unevenly frequent as those of a language.
pub fn write_varied(sandbox: &Sandbox, seed: u64) -> History {
    let mut random = fastrand::Rng::with_seed(seed);
    write_with(sandbox, random.usize(100..600), false, &mut |usual| {
        let words = (0..usual.len() / 7).map(|_| word(VOCABULARY.powf(random.f64()) as u32));
        Vec::from_iter(words).join(" ")
    })
}

/// The lower its rank, the more often it occurs. Every tenth is Chinese.
pub fn word(rank: u32) -> String {
    let (first, letters, length) = if rank.is_multiple_of(10) { ('一', 3000, 2) } else { ('a', 26, 6) };
    let mut random = fastrand::Rng::with_seed(rank.into());
    (0..length).filter_map(|_| char::from_u32(first as u32 + random.u32(..letters))).collect()
}

/// Gives the text to write in place of the usual one.
type Wording<'a> = &'a mut dyn FnMut(&str) -> String;

fn write_with(sandbox: &Sandbox, events: usize, compacts: bool, wording: Wording) -> History {
    let setting = json!({"cwd": sandbox.path(""), "preset": "standard"}).to_string();
    let id = sandbox.plugd(&["service", "sessions", "create", &setting]).json()["id"].as_str().unwrap().to_owned();
    let file = File::options().append(true).open(sandbox.home().join(format!("sessions/{id}.jsonl"))).unwrap();
    let (mut output, mut seq, mut number) = (BufWriter::new(&file), 0, 0);
    while seq < events as u64 {
        number += 1;
        let mut drafts = turn(number, wording);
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

fn turn(number: usize, wording: Wording) -> Vec<Draft> {
    let task = message("user", [text(&wording("Find out why the parser drops the last field, and fix it."))]);
    let mut drafts =
        vec![draft("turn/start", json!({"turn": number})), draft("user/message", json!({"message": task}))];
    for step in 0..CALLS_A_TURN {
        let (id, arguments) = (format!("call_{number}_{step}"), json!({"path": "src/parser.rs"}).to_string());
        drafts.extend(reply(
            Some(json!({"type": "tool-call", "id": id, "name": "read", "arguments": arguments})),
            wording,
        ));
        drafts.push(draft("tool/call", json!({"callId": id, "name": "read", "arguments": arguments})));
        let source = text(&wording(&"    let field = record.next(\"name\")?;\n".repeat(50)));
        let result = message("user", [json!({"type": "tool-result", "toolCallId": id, "content": [source]})]);
        drafts.push(draft("tool/result", json!({"callId": id, "name": "read", "message": result})));
    }
    drafts.extend(reply(None, wording));
    drafts.push(draft("turn/end", json!({"turn": number, "reason": "completed"})));
    drafts
}

fn reply(call: Option<Value>, wording: Wording) -> Vec<Draft> {
    let words = "a few more words ";
    let chunk = draft("assistant/chunk", json!({"chunks": [{"type": "text-delta", "index": 0, "text": words}]}));
    let whole = message("assistant", [text(&wording(&words.repeat(CHUNKS_A_REPLY)))].into_iter().chain(call));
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
