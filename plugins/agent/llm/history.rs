//! Puts any history into the shape that every provider accepts, whoever wrote it and wherever it was cut off.
//!
//! What a message becomes never depends on a later step, so a longer history starts with the same bytes.

use plugd_sdk::Json;
use plugd_sdk::agent::llm::{Block, Message, Role};
use serde_json::{Value, json};
use std::collections::HashSet;

/// OpenAI's limit, which is the lowest.
const MAX_ID_BYTES: usize = 40;
const MAX_NAME_BYTES: usize = 64;
/// Anthropic's limit on an image in Base64.
const MAX_IMAGE_BYTES: usize = 5 << 20;
/// How each type that providers take begins, in Base64.
const IMAGE_STARTS: [(&str, &str); 4] =
    [("iVBORw0KGg", "image/png"), ("/9j/", "image/jpeg"), ("R0lGOD", "image/gif"), ("UklGR", "image/webp")];

/// A reply, and all that followed it until the next. The first step has no reply.
#[derive(Default)]
pub struct Step {
    /// Where it begins among the messages that were read with it.
    pub first_message: usize,
    pub said: Vec<Said>,
    pub reasoning: String,
    pub replay_state: Value,
    /// The user's messages, none of them empty.
    pub inputs: Vec<Vec<Part>>,
}

pub enum Said {
    Text(String),
    Call(Call),
}

pub struct Call {
    /// Unique in the history.
    pub id: String,
    pub name: String,
    /// An object.
    pub arguments: Json,
    pub result: Vec<Part>,
    pub is_error: bool,
    /// The id that its result will have, until that has been found.
    awaits: Option<String>,
}

pub enum Part {
    Text(String),
    Image { data: String, mime_type: String },
}

impl Step {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.said.iter().filter_map(|said| if let Said::Call(call) = said { Some(call) } else { None })
    }

    fn awaiting(&mut self, id: &str) -> Option<&mut Call> {
        self.said.iter_mut().find_map(|said| match said {
            Said::Call(call) if call.awaits.as_deref() == Some(id) => Some(call),
            _ => None,
        })
    }

    fn hear(&mut self, content: Vec<Block>, images: bool) {
        let mut input = Vec::new();
        for block in content {
            let Block::ToolResult { tool_call_id, content, is_error } = block else {
                input.extend(part(block, images));
                continue;
            };
            let result = content.into_iter().filter_map(|block| part(block, images));
            match self.awaiting(&tool_call_id) {
                Some(call) => (call.awaits, call.result, call.is_error) = (None, result.collect(), is_error),
                None => {
                    input.extend([Part::Text("The result of an earlier tool call:".into())].into_iter().chain(result))
                }
            }
        }
        self.inputs.extend((!input.is_empty()).then_some(input));
    }
}

/// Without `images`, each becomes a note. `ids` are those that earlier calls have taken.
pub fn steps(messages: Vec<Message>, images: bool, ids: &mut HashSet<String>) -> Vec<Step> {
    let (mut steps, mut step) = (Vec::new(), Step::default());
    for (first_message, message) in messages.into_iter().enumerate() {
        if message.role == Role::User {
            step.hear(message.content, images);
        } else if let Some(next) = reply(message, ids) {
            steps.push(std::mem::replace(&mut step, Step { first_message, ..next }));
        }
    }
    steps.push(step);
    steps
}

/// None if it was cut off before it said or called anything.
fn reply(message: Message, ids: &mut HashSet<String>) -> Option<Step> {
    let mut step = Step { replay_state: message.replay_state.unwrap_or_default(), ..Step::default() };
    for block in message.content {
        match block {
            Block::Text { text } if !is_blank(&text) => step.said.push(Said::Text(text)),
            Block::Reasoning { text } => step.reasoning += &text,
            Block::ToolCall { id, name, arguments } => step.said.push(Said::Call(Call {
                id: unique(plain(&id, MAX_ID_BYTES), ids),
                name: plain(&name, MAX_NAME_BYTES),
                arguments: object(arguments),
                result: vec![Part::Text("This call has no result. It may or may not have run.".into())],
                is_error: true,
                awaits: Some(id),
            })),
            _ => {}
        }
    }
    (!step.said.is_empty()).then_some(step)
}

fn part(block: Block, images: bool) -> Option<Part> {
    match block {
        Block::Text { text } if !is_blank(&text) => Some(Part::Text(text)),
        // Tools mislabel images, and one whose label is wrong would have the session refused for good.
        Block::Image { data, mime_type } => {
            Some(match IMAGE_STARTS.iter().find(|(start, _)| data.starts_with(start)) {
                Some(&(_, found)) if images && data.len() <= MAX_IMAGE_BYTES => {
                    Part::Image { data, mime_type: found.into() }
                }
                _ => Part::Text(format!("[An image ({mime_type}) that you cannot be shown.]")),
            })
        }
        _ => None,
    }
}

pub fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

/// Most servers parse the arguments of earlier calls, and one bad call would have them refuse the session for good.
fn object(arguments: String) -> Json {
    match Json::parse(&*arguments) {
        Ok(json) if json.text().starts_with('{') => json,
        _ if is_blank(&arguments) => Json::empty_object(),
        _ => Json::of(&json!({"invalid_arguments": arguments})),
    }
}

fn plain(text: &str, length: usize) -> String {
    let keep = |character: char| if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' };
    if text.is_empty() { "_".into() } else { text.chars().take(length).map(keep).collect() }
}

fn unique(mut id: String, taken: &mut HashSet<String>) -> String {
    let mut number = taken.len();
    while !taken.insert(id.clone()) {
        (id, number) = (format!("call-{number}"), number + 1);
    }
    id
}
