//! What the plugin and a script's process say to each other, as a line of JSON each.

use plugd_sdk::{Fault, Json};
use serde::{Deserialize, Serialize};

/// How many requests a script has unanswered. The rest wait in its own memory.
pub const AT_ONCE: usize = 10;

pub const SYNTAX: &str = "SCRIPT_SYNTAX";
pub const THROWN: &str = "SCRIPT_ERROR";
pub const LIMIT: &str = "SCRIPT_LIMIT";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub cpu_seconds: u64,
    pub memory_mb: usize,
    pub output_bytes: usize,
}

/// The plugin's first line. All later ones are [`Answer`]s.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub code: String,
    pub tools: Vec<String>,
    pub limits: Limits,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: u64,
    pub tool: String,
    pub arguments: Json,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub id: u64,
    pub outcome: Result<Json, Fault>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Request(Request),
    /// Sent as it is logged, so that it outlasts a script that is killed.
    Output(String),
    /// The last line: what the script returned.
    End(Result<String, Fault>),
}

pub fn line(message: &impl Serialize) -> Vec<u8> {
    [Json::of(message).text().as_bytes(), b"\n"].concat()
}

/// The start of `text`, and a note if that is not all.
pub fn clipped(text: &str, most: usize) -> String {
    match text.floor_char_boundary(most) {
        end if end == text.len() => text.into(),
        end => format!("{}… [{} more bytes]", &text[..end], text.len() - end),
    }
}
