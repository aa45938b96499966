//! The text by which an event is found.

use super::TOOL;
use plugd_sdk::agent::events::{AssistantMessage, Compaction, Data, Event, ToolCall, ToolResult, UserMessage};
use plugd_sdk::agent::llm::{Block, Message};
use serde_json::Value;

pub const TYPES: [&str; 5] =
    [UserMessage::TYPE, AssistantMessage::TYPE, Compaction::TYPE, ToolCall::TYPE, ToolResult::TYPE];

/// What the events of those types have between them.
#[derive(serde::Deserialize)]
pub struct Passage {
    #[serde(rename = "name")]
    pub tool: Option<String>,
    arguments: Option<String>,
    message: Option<Message>,
    source: Option<String>,
}

impl Passage {
    pub fn of(event: &Event) -> Option<Self> {
        event.data.decode().ok()
    }

    /// Empty for a search and its result, which would match every later search for the same. Empty too for a message
    /// that no person wrote: the loop's notices are in every session, and a snippet of a webhook's would lose its marking.
    pub fn text(&self) -> String {
        let mut text = String::new();
        if self.tool.as_deref() != Some(TOOL) && self.source.is_none() {
            if let Some(arguments) = &self.arguments {
                // As JSON, a word at the start of a line would begin with the `n` of `\n`.
                add_values(&mut text, &serde_json::from_str(arguments).unwrap_or_else(|_| arguments.as_str().into()));
            }
            add_blocks(&mut text, self.message.as_ref().map_or(&[], |message| &message.content));
        }
        text.trim().into()
    }
}

fn add_blocks(output: &mut String, blocks: &[Block]) {
    for block in blocks {
        match block {
            Block::Text { text } => output.extend([text.as_str(), "\n"]),
            Block::ToolResult { content, .. } => add_blocks(output, content),
            _ => {}
        }
    }
}

fn add_values(output: &mut String, value: &Value) {
    match value {
        Value::String(text) => output.extend([text.as_str(), "\n"]),
        Value::Number(number) => output.push_str(&format!("{number}\n")),
        Value::Array(items) => items.iter().for_each(|item| add_values(output, item)),
        Value::Object(members) => members.values().for_each(|member| add_values(output, member)),
        Value::Null | Value::Bool(_) => {}
    }
}
