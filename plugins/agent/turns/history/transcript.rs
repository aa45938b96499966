//! The messages that the model sees, kept encoded. A call's result follows it directly, whatever the log has between.

use plugd_sdk::Json;
use plugd_sdk::agent::llm::{Block, Memo, Message};
use serde::Deserialize;
use std::borrow::Cow;
use std::collections::HashSet;

/// Prose has about 4. Code and other scripts have fewer, and too low a guess only compacts a little early.
pub const BYTES_PER_TOKEN: usize = 3;
const IMAGE_TOKENS: u64 = 1600;

#[derive(Default)]
pub struct Transcript {
    pub messages: Vec<Json>,
    /// One for each message.
    pub marks: Vec<Mark>,
    pub tokens: u64,
    pub bytes: usize,
    /// The first messages, which the adapter has kept. It lapses with a change to them or to the header.
    pub memo: Option<Memo>,
    /// The calls of the last reply, until all have their results.
    calls: Vec<OpenCall>,
    /// Input that came meanwhile.
    deferred: Vec<Json>,
    call_ids: HashSet<String>,
}

pub struct Mark {
    pub seq: u64,
    pub kind: Kind,
    pub tokens: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Summary,
    Input,
    Reply,
    /// A result, or what came with it. It cannot be parted from the reply before it.
    Attached,
}

pub struct OpenCall {
    pub id: String,
    pub name: String,
    pub started: bool,
    result: Option<Json>,
}

#[derive(Deserialize)]
struct Outline<'a> {
    #[serde(borrow)]
    content: Vec<BlockOutline<'a>>,
}

#[derive(Deserialize)]
struct BlockOutline<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(default)]
    id: String,
    #[serde(default)]
    name: String,
}

impl Transcript {
    pub fn add_input(&mut self, seq: u64, message: Json) {
        if self.calls.is_empty() { self.push(seq, Kind::Input, message) } else { self.deferred.push(message) }
    }

    pub fn add_reply(&mut self, seq: u64, message: Json) -> serde_json::Result<()> {
        let Outline { content } = message.decode()?;
        // Providers refuse a reply that says nothing.
        if content.iter().all(|block| block.r#type == "reasoning") {
            return Ok(());
        }
        for BlockOutline { id, name, .. } in content.into_iter().filter(|block| block.r#type == "tool-call") {
            self.call_ids.insert(id.clone());
            self.calls.push(OpenCall { id, name, started: false, result: None });
        }
        self.push(seq, Kind::Reply, message);
        Ok(())
    }

    pub fn start_call(&mut self, id: &str) {
        self.calls.iter_mut().filter(|call| call.id == id).for_each(|call| call.started = true);
    }

    pub fn add_result(&mut self, seq: u64, id: &str, message: Json) {
        let Some(call) = self.calls.iter_mut().find(|call| call.id == id && call.result.is_none()) else { return };
        call.result = Some(message);
        if self.unanswered().next().is_none() {
            let results = std::mem::take(&mut self.calls).into_iter().filter_map(|call| call.result);
            results.chain(std::mem::take(&mut self.deferred)).for_each(|it| self.push(seq, Kind::Attached, it));
        }
    }

    pub fn replace_before(&mut self, keep_from: u64, summary: Json) {
        let kept = |mark: &Mark| mark.seq >= keep_from && matches!(mark.kind, Kind::Input | Kind::Reply);
        let cut = self.marks.iter().position(kept).unwrap_or(self.marks.len());
        self.marks.splice(..cut, [Mark { seq: 0, kind: Kind::Summary, tokens: estimate(&summary) }]);
        self.messages.splice(..cut, [summary]);
        self.memo = None;
        self.tokens = self.marks.iter().map(|mark| mark.tokens).sum();
        self.bytes = self.messages.iter().map(|message| message.text().len()).sum();
    }

    pub fn unanswered(&self) -> impl Iterator<Item = &OpenCall> {
        self.calls.iter().filter(|call| call.result.is_none())
    }

    pub fn has_call(&self, id: &str) -> bool {
        self.call_ids.contains(id)
    }

    /// Whether the last word is not the model's.
    pub fn awaits_reply(&self) -> bool {
        self.marks.last().is_some_and(|mark| mark.kind != Kind::Reply)
    }

    fn push(&mut self, seq: u64, kind: Kind, message: Json) {
        let tokens = estimate(&message);
        (self.tokens, self.bytes) = (self.tokens + tokens, self.bytes + message.text().len());
        self.marks.push(Mark { seq, kind, tokens });
        self.messages.push(message);
    }
}

/// An image costs by its area, not by its bytes.
fn estimate(message: &Json) -> u64 {
    fn image_sizes(blocks: &[Block]) -> Vec<usize> {
        let of = |block: &Block| match block {
            Block::Image { data, .. } => vec![data.len()],
            Block::ToolResult { content, .. } => image_sizes(content),
            _ => Vec::new(),
        };
        blocks.iter().flat_map(of).collect()
    }
    let with_images = message.text().contains("\"mimeType\"").then(|| message.decode::<Message>().ok()).flatten();
    let images = with_images.map(|message| image_sizes(&message.content)).unwrap_or_default();
    let text = message.text().len() - images.iter().sum::<usize>();
    (text / BYTES_PER_TOKEN) as u64 + images.len() as u64 * IMAGE_TOKENS
}
