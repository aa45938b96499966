//! Making messages for the model out of what people and tools give, within bounds that keep a session usable.

use plugd_sdk::agent::events::UserMessage;
use plugd_sdk::agent::llm::{Block, Message, Role};
use plugd_sdk::{Code, Json, Members, Result, text_content};
use serde_json::Value;

const MAX_INPUT_BYTES: usize = 16 << 20;
/// What every provider takes, and how each begins. That and the size are in Base64.
const IMAGE_TYPES: [(&str, &str); 4] =
    [("image/png", "iVBORw0KGg"), ("image/jpeg", "/9j/"), ("image/gif", "R0lGOD"), ("image/webp", "UklGR")];
const MAX_IMAGE_BYTES: usize = 5 << 20;
/// For one result.
const MAX_IMAGES: usize = 4;

pub fn user_message(content: Vec<Block>) -> Message {
    Message { role: Role::User, content, replay_state: None }
}

pub fn text_message(text: impl Into<String>) -> Message {
    user_message(vec![Block::Text { text: text.into() }])
}

/// Refuses what a provider would, since a message that is in the log is part of every later request.
pub fn checked_input(mut content: Vec<Block>) -> Result<Message> {
    content.retain(|block| !is_blank(block));
    for block in &mut content {
        match block {
            Block::Text { .. } => {}
            Block::Image { data, mime_type } => {
                *mime_type = image_type(data).map_err(|flaw| Code::InvalidArgs.fault(format!("the image {flaw}")))?;
            }
            _ => return Err(Code::InvalidArgs.fault("a message can hold only text and images")),
        }
    }
    let message = user_message(content);
    match input_bytes(&message) {
        0 => Err(Code::InvalidArgs.fault("the message is empty")),
        1..=MAX_INPUT_BYTES => Ok(message),
        _ => Err(Code::TooLarge.fault(format!("the message is over {} MiB", MAX_INPUT_BYTES >> 20))),
    }
}

/// The same for what a listener gives. A message that it has emptied is left out.
pub fn checked_entries(messages: Vec<UserMessage>) -> Result<Vec<UserMessage>> {
    let said = messages.into_iter().filter(|entry| !entry.message.content.iter().all(is_blank));
    said.map(|entry| Ok(UserMessage { message: checked_input(entry.message.content)?, ..entry })).collect()
}

pub fn input_bytes(message: &Message) -> usize {
    let bytes = |block: &Block| match block {
        Block::Text { text: data } | Block::Image { data, .. } => data.len(),
        _ => 0,
    };
    message.content.iter().map(bytes).sum()
}

fn is_blank(block: &Block) -> bool {
    matches!(block, Block::Text { text } if text.trim().is_empty())
}

/// The type by its first bytes, since providers refuse an image that is not what it is said to be. Or else its flaw.
fn image_type(data: &str) -> Result<String, String> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    if data.len() > MAX_IMAGE_BYTES {
        return Err(format!("is over {} MiB in Base64", MAX_IMAGE_BYTES >> 20));
    }
    if !data.bytes().all(is_base64) {
        return Err("is not in Base64".into());
    }
    // Sound and video begin as WebP does.
    let is_other_riff = data.starts_with("UklGR") && data.get(12..16) != Some("RUJQ");
    let known = IMAGE_TYPES.iter().find(|(_, start)| data.starts_with(start) && !is_other_riff);
    known.map(|(name, _)| (*name).into()).ok_or_else(|| "is not PNG, JPEG, GIF or WebP".into())
}

/// The MCP content of one of a result's `additionalContexts`: a message, or any other value as text.
pub fn context_content(context: &Json) -> Json {
    let content = context.decode::<Members>().ok().and_then(|message| message.get("content").cloned());
    match content.unwrap_or_else(|| context.clone()) {
        blocks if blocks.text().starts_with('[') => blocks,
        other => text_content(&other.decode().unwrap_or_else(|_| other.to_string())),
    }
}

/// How much more a result may show.
pub struct Allowance {
    bytes: usize,
    images: usize,
}

impl Allowance {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, images: MAX_IMAGES }
    }

    /// MCP content as blocks for a model, of which there is at least one. Texts that follow each other become one.
    pub fn blocks(&mut self, content: &Json) -> Vec<Block> {
        let mut blocks = Vec::new();
        for raw in content.decode::<Vec<Json>>().unwrap_or_default() {
            // Half of a surrogate pair is JSON, but is no text.
            let block = raw.decode().map_or_else(|_| Block::Text { text: raw.to_string() }, |it| self.convert(&it));
            match (blocks.last_mut(), block) {
                (_, block) if is_blank(&block) => {}
                (Some(Block::Text { text }), Block::Text { text: more }) => text.extend(["\n", &more]),
                (_, block) => blocks.push(block),
            }
        }
        for block in &mut blocks {
            if let Block::Text { text } = block {
                *text = self.clip(std::mem::take(text));
            }
        }
        if blocks.is_empty() { vec![Block::Text { text: "(no output)".into() }] } else { blocks }
    }

    fn convert(&mut self, block: &Value) -> Block {
        let field = |value: &Value, name: &str| value[name].as_str().unwrap_or_default().to_owned();
        let resource = &block["resource"];
        let text = match block["type"].as_str().unwrap_or_default() {
            "text" => field(block, "text"),
            "image" => return self.image(field(block, "data")),
            "resource" if resource["text"].is_string() => {
                format!("[the resource {}]\n{}", resource["uri"], field(resource, "text"))
            }
            "resource" if field(resource, "mimeType").starts_with("image/") => {
                return self.image(field(resource, "blob"));
            }
            "resource" => format!("[the binary resource {} is left out]", resource["uri"]),
            "resource_link" => {
                format!("[a link to {}: {}] {}", block["name"], block["uri"], field(block, "description"))
            }
            _ => format!("[content of the type {} is left out]", block["type"]),
        };
        Block::Text { text }
    }

    fn image(&mut self, data: String) -> Block {
        let flaw = match image_type(&data) {
            Ok(mime_type) if self.images > 0 => {
                self.images -= 1;
                return Block::Image { data, mime_type };
            }
            Ok(_) => format!("comes after {MAX_IMAGES} others"),
            Err(flaw) => flaw,
        };
        Block::Text { text: format!("[an image is left out, since it {flaw}]") }
    }

    /// Keeps the start and the end of a text that is too long, and says so between them.
    pub fn clip(&mut self, text: String) -> String {
        let room = self.bytes;
        self.bytes = room.saturating_sub(text.len());
        if text.len() <= room {
            return text;
        }
        let (head, tail) = (text.floor_char_boundary(room / 2), text.ceil_char_boundary(text.len() - room / 2));
        let note = format!("[{} bytes are left out here, since this is too long to show whole]", tail - head);
        [&text[..head], &note, &text[tail..]].join("\n")
    }
}
