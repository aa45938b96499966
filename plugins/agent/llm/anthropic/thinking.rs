//! Signed thinking, which goes back unchanged, and only after the very request that it answered.
//!
//! Anthropic refuses a signature if anything before it has changed, as compaction, a new tool or another prompt would do.

use plugd_sdk::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
pub struct Prefix(pub u32);

impl Prefix {
    pub fn add(&mut self, part: &Json) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.0);
        hasher.update(part.text().as_bytes());
        self.0 = hasher.finalize();
    }

    /// Those of a reply that comes next, if they are still valid.
    pub fn thoughts(&self, replay_state: &Value) -> Vec<Thought> {
        let thinking = Thinking::deserialize(replay_state).ok().filter(|thinking| thinking.prefix == self.0);
        thinking.unwrap_or_default().thoughts
    }
}
