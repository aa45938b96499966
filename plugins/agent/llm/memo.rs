//! Keeps what has been written of each conversation, so that a step costs only its new messages and the sending.

use super::history::{self, Step};
use plugd_sdk::Json;
use plugd_sdk::agent::llm::{Memo, Message};
use serde::Serialize;
use std::collections::{HashSet, VecDeque};

const MAX_KEPT: usize = 64;
const MAX_KEPT_BYTES: usize = 64 << 20;
/// The last step may still grow, and a format may write the last two differently once more have come.
pub const OPEN_STEPS: usize = 2;
/// For the fields and the tools.
const ROOM_BYTES: usize = 64 << 10;

/// A history in a provider's format.
#[derive(Default)]
pub struct Written {
    pub messages: Vec<Json>,
    ends: Vec<End>,
    call_ids: HashSet<String>,
    /// How many of the caller's messages it stands for.
    covered: usize,
}

/// How things stand after a step.
#[derive(Clone, Copy, Default)]
struct End {
    messages: usize,
    bytes: usize,
    checksum: u32,
}

impl Written {
    /// The steps of the messages that come next.
    pub fn read(&mut self, messages: Vec<Message>, images: bool) -> Vec<Step> {
        let mut steps = history::steps(messages, images, &mut self.call_ids);
        steps.retain(|step| self.ends.is_empty() || !step.said.is_empty() || !step.inputs.is_empty());
        steps
    }

    pub fn steps(&self) -> usize {
        self.ends.len()
    }

    /// What the format gave with the last step.
    pub fn checksum(&self) -> u32 {
        self.end().checksum
    }

    pub fn add_step(&mut self, messages: Vec<Json>, checksum: u32) {
        let bytes = self.end().bytes + messages.iter().map(|message| message.text().len() + 1).sum::<usize>();
        self.messages.extend(messages);
        self.ends.push(End { messages: self.messages.len(), bytes, checksum });
    }

    /// Encodes a body that holds these messages, with no need to grow.
    pub fn encode(&self, body: &impl Serialize) -> serde_json::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.end().bytes + ROOM_BYTES);
        serde_json::to_writer(&mut bytes, body).map(|()| bytes)
    }

    /// Takes back those of the `steps` just written that are still open.
    pub fn settle(&mut self, steps: &[Step]) {
        let open = &steps[steps.len().saturating_sub(OPEN_STEPS)..];
        self.covered += open.first().map_or(0, |step| step.first_message);
        self.ends.truncate(self.ends.len() - open.len());
        self.messages.truncate(self.end().messages);
        open.iter().flat_map(Step::calls).for_each(|call| _ = self.call_ids.remove(&call.id));
    }

    fn end(&self) -> End {
        self.ends.last().copied().unwrap_or_default()
    }
}

/// The oldest first.
#[derive(Default)]
pub struct Memos(VecDeque<(String, Written)>);

impl Memos {
    pub fn take(&mut self, id: &str) -> Option<Written> {
        let place = self.0.iter().position(|(known, _)| known == id)?;
        self.0.remove(place).map(|(_, written)| written)
    }

    pub fn keep(&mut self, written: Written) -> Option<Memo> {
        if written.steps() == 0 {
            return None;
        }
        // Random, so that one from before a restart names nothing.
        let memo = Memo { id: format!("{:x}", fastrand::u128(..)), messages: written.covered };
        self.0.push_back((memo.id.clone(), written));
        while self.0.len() > MAX_KEPT || self.0.iter().map(|(_, it)| it.end().bytes).sum::<usize>() > MAX_KEPT_BYTES {
            self.0.pop_front();
        }
        Some(memo)
    }
}
