//! Adding chunks up to a reply.

use plugd_sdk::agent::llm::{Block, Chunk, Finish, Message, Role, Usage};
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub struct Reply {
    /// Its chunks have no lower `seq`.
    pub from: u64,
    pub usage: Option<Usage>,
    pub finish: Option<Finish>,
    blocks: BTreeMap<usize, Block>,
    replay_state: Option<Value>,
}

impl Reply {
    pub fn after(seq: u64) -> Self {
        Self { from: seq + 1, ..Self::default() }
    }

    /// Forgets its chunks, so that they can be read again.
    pub fn restart(&mut self) {
        *self = Self { from: self.from, ..Self::default() };
    }

    pub fn add(&mut self, chunk: Chunk) {
        match chunk {
            Chunk::BlockStart { .. } => {}
            Chunk::TextDelta { index, text } => self.extend(index, Block::Text { text }),
            Chunk::ReasoningDelta { index, text } => self.extend(index, Block::Reasoning { text }),
            Chunk::ToolCallDelta { index, id, name, arguments_delta } => {
                self.extend(index, Block::ToolCall { id, name: name.unwrap_or_default(), arguments: arguments_delta })
            }
            Chunk::BlockEnd { index, block } => _ = self.blocks.insert(index, block),
            Chunk::Usage { usage } => self.usage = Some(usage),
            Chunk::Finish { reason, replay_state } => (self.finish, self.replay_state) = (Some(reason), replay_state),
        }
    }

    fn extend(&mut self, index: usize, delta: Block) {
        match (self.blocks.get_mut(&index), delta) {
            (Some(Block::Text { text }), Block::Text { text: more })
            | (Some(Block::Reasoning { text }), Block::Reasoning { text: more }) => *text += &more,
            (
                Some(Block::ToolCall { id, name, arguments }),
                Block::ToolCall { id: late_id, name: late_name, arguments: more },
            ) => {
                for (field, late) in [(id, late_id), (name, late_name)] {
                    if field.is_empty() {
                        *field = late;
                    }
                }
                *arguments += &more;
            }
            (_, first) => _ = self.blocks.insert(index, first),
        }
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The whole reply. Every call gets a name, and an id that no other call of the session has.
    pub fn message(&self, is_taken: impl Fn(&str) -> bool) -> Message {
        let (mut content, mut ids): (Vec<Block>, _) = (self.said().collect(), HashSet::new());
        for (number, block) in content.iter_mut().enumerate() {
            let Block::ToolCall { id, name, .. } = block else { continue };
            let mut spares = (number..).map(|number| format!("call_{}_{number}", self.from));
            while id.is_empty() || is_taken(id) || !ids.insert(id.clone()) {
                *id = spares.next().expect("the numbers have no end");
            }
            if name.is_empty() {
                *name = "unnamed".into();
            }
        }
        Message { role: Role::Assistant, content, replay_state: self.replay_state.clone() }
    }

    /// What is worth keeping of a reply that was cut short: all but its calls, which will never run.
    pub fn partial(&self) -> Option<Message> {
        let content: Vec<Block> = self.said().filter(|block| !matches!(block, Block::ToolCall { .. })).collect();
        (!content.is_empty()).then_some(Message { role: Role::Assistant, content, replay_state: None })
    }

    fn said(&self) -> impl Iterator<Item = Block> {
        let is_said = |block: &&Block| match block {
            Block::Text { text } => !text.trim().is_empty(),
            Block::ToolResult { .. } => false,
            _ => true,
        };
        self.blocks.values().filter(is_said).cloned()
    }
}
