//! Signed thinking, which goes back unchanged, and only after the very request that it answered.
//!
//! Anthropic refuses a signature if anything before it has changed, as compaction, a new tool or another prompt would do.

use flate2::CrcWriter;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io::{Sink, sink};

/// A reply's replay state.
#[derive(Default, Serialize, Deserialize)]
pub struct Thinking {
    /// The checksum of its request.
    pub prefix: u32,
    pub thoughts: Vec<Thought>,
}

#[derive(Serialize, Deserialize)]
pub struct Thought {
    /// How many texts and calls of the reply came before it.
    pub at: usize,
    /// A `thinking` or `redacted_thinking` block.
    pub block: Value,
}

/// The checksum of a request so far.
pub struct Prefix(CrcWriter<Sink>);

impl Prefix {
    pub fn new() -> Self {
        Self(CrcWriter::new(sink()))
    }

    pub fn add(&mut self, part: &impl Serialize) -> serde_json::Result<()> {
        serde_json::to_writer(&mut self.0, part)
    }

    pub fn sum(&self) -> u32 {
        self.0.crc().sum()
    }

    /// Those of a reply that comes next, if they are still valid.
    pub fn thoughts(&self, replay_state: &Value) -> Vec<Thought> {
        let thinking = Thinking::deserialize(replay_state).ok().filter(|thinking| thinking.prefix == self.sum());
        thinking.unwrap_or_default().thoughts
    }
}
