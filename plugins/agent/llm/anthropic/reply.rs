//! Reading a streamed message.

use super::thinking::{Thinking, Thought};
use crate::agent::llm::failure::{failure, malformed, reported};
use crate::agent::llm::format::{MAX_REPLY_BYTES, Numbering, too_large};
use crate::agent::llm::history::is_blank;
use plugd_sdk::agent::llm::{Chunk, Failure, Finish, Usage, code};
use serde_json::{Value, json};
use std::ops::ControlFlow;

#[derive(Default)]
pub struct Reader {
    pub usage: Option<Usage>,
    thinking: Thinking,
    /// The size of `thinking`, not all of which is in the deltas.
    kept_bytes: usize,
    open: Option<Open>,
    blocks: Numbering,
    /// How many texts and calls the history will keep of the reply so far.
    said: usize,
    has_calls: bool,
    reason: Option<String>,
}

/// The block that is being written. They come one at a time.
struct Open {
    /// The server's number for it.
    slot: Value,
    /// Ours, from its first delta. A redacted or empty block gets none.
    index: Option<usize>,
    kind: Kind,
}

enum Kind {
    Text { is_blank: bool },
    Thinking { text: String, signature: String },
    Call { id: String },
    Other,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Reader {
    pub fn after(prefix: u32) -> Self {
        Self { thinking: Thinking { prefix, thoughts: Vec::new() }, ..Self::default() }
    }

    pub fn event(&mut self, data: &[u8], deltas: &mut Vec<Chunk>) -> Result<ControlFlow<()>, Failure> {
        let event: Value = serde_json::from_slice(data).map_err(malformed)?;
        match text(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => self.start(&event["index"], &event["content_block"], deltas)?,
            "content_block_delta" => self.extend(&event["index"], &event["delta"], deltas)?,
            "content_block_stop" => self.close(),
            "message_delta" => {
                self.count(&event["usage"]);
                self.reason = event["delta"]["stop_reason"].as_str().map(Into::into).or(self.reason.take());
            }
            "message_stop" => return Ok(ControlFlow::Break(())),
            _ if !event["error"].is_null() => return Err(reported(None, data)),
            "" => return Err(malformed("an event has no type; check the base URL")),
            // The format may gain new events.
            _ => {}
        }
        if self.kept_bytes > MAX_REPLY_BYTES { Err(too_large()) } else { Ok(ControlFlow::Continue(())) }
    }

    pub fn ending(self) -> Option<(Finish, Option<Value>)> {
        let failed = |code, message| Finish::Error { failure: failure(code, message) };
        let reason = match &*self.reason? {
            "max_tokens" => Finish::MaxTokens,
            "model_context_window_exceeded" => {
                failed(code::CONTEXT_WINDOW_EXCEEDED, "the reply filled the context window")
            }
            "refusal" => failed(code::INVALID_REQUEST, "the model declined to answer"),
            _ if self.has_calls => Finish::ToolCalls,
            _ => Finish::Stop,
        };
        Some((reason, (!self.thinking.thoughts.is_empty()).then(|| json!(self.thinking))))
    }

    fn start(&mut self, slot: &Value, block: &Value, deltas: &mut Vec<Chunk>) -> Result<(), Failure> {
        self.close();
        let kind = match text(&block["type"]) {
            "text" => Kind::Text { is_blank: true },
            "thinking" => Kind::Thinking { text: String::new(), signature: String::new() },
            "tool_use" if text(&block["name"]).is_empty() => return Err(malformed("a tool call has no name")),
            "tool_use" => Kind::Call { id: text(&block["id"]).into() },
            "redacted_thinking" => {
                let block = json!({"type": "redacted_thinking", "data": text(&block["data"])});
                self.keep(block);
                Kind::Other
            }
            _ => Kind::Other,
        };
        self.open = Some(Open { slot: slot.clone(), index: None, kind });
        self.extend(slot, block, deltas)
    }

    /// `more` is a delta, or the start of the block, which names its fields alike.
    fn extend(&mut self, slot: &Value, more: &Value, deltas: &mut Vec<Chunk>) -> Result<(), Failure> {
        let open = self.open.as_mut().filter(|open| open.slot == *slot);
        let Open { index, kind, .. } = open.ok_or_else(|| malformed("a delta is for a block that is not open"))?;
        let mut index = || self.blocks.index(index);
        let filled = |field: &str| Some(text(&more[field])).filter(|text| !text.is_empty()).map(String::from);
        deltas.extend(match kind {
            Kind::Text { is_blank: so_far } => filled("text").map(|text| {
                *so_far &= is_blank(&text);
                Chunk::TextDelta { index: index(), text }
            }),
            Kind::Thinking { text: whole, signature } => {
                *signature += text(&more["signature"]);
                self.kept_bytes += text(&more["signature"]).len();
                *whole += text(&more["thinking"]);
                filled("thinking").map(|text| Chunk::ReasoningDelta { index: index(), text })
            }
            Kind::Call { id } => {
                self.has_calls = true;
                let (name, arguments_delta) = (filled("name"), text(&more["partial_json"]).into());
                Some(Chunk::ToolCallDelta { index: index(), id: id.clone(), name, arguments_delta })
            }
            Kind::Other => None,
        });
        Ok(())
    }

    fn close(&mut self) {
        match self.open.take().map(|open| open.kind) {
            Some(Kind::Text { is_blank: false } | Kind::Call { .. }) => self.said += 1,
            Some(Kind::Thinking { text, signature }) if !signature.is_empty() => {
                self.keep(json!({"type": "thinking", "thinking": text, "signature": signature}));
            }
            _ => {}
        }
    }

    fn keep(&mut self, block: Value) {
        self.kept_bytes += block.to_string().len();
        self.thinking.thoughts.push(Thought { at: self.said, block });
    }

    /// Each count is a total so far, and a later event may leave some out.
    fn count(&mut self, counts: &Value) {
        let usage = self.usage.get_or_insert_default();
        for (path, tokens) in [
            ("/input_tokens", &mut usage.input_tokens),
            ("/output_tokens", &mut usage.output_tokens),
            ("/cache_read_input_tokens", &mut usage.cache_read_tokens),
            ("/cache_creation_input_tokens", &mut usage.cache_write_tokens),
            ("/output_tokens_details/thinking_tokens", &mut usage.reasoning_tokens),
        ] {
            *tokens = counts.pointer(path).and_then(Value::as_u64).unwrap_or(*tokens);
        }
    }
}
