//! Making messages for the model out of what people and tools give, within bounds that keep a session usable.

use plugd_sdk::agent::llm::{Block, Message, Role};
use plugd_sdk::{Code, Json, Members, Result, text_content};
use serde_json::Value;

const MAX_INPUT_BYTES: usize = 16 << 20;
/// What every provider takes. The size is in Base64.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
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
    content.retain(|block| !matches!(block, Block::Text { text } if text.trim().is_empty()));
    let mut bytes = 0;
    for block in &content {
        bytes += match block {
            Block::Text { text } => text.len(),
            Block::Image { data, mime_type } => match image_flaw(data, mime_type) {
                Some(flaw) => return Err(Code::InvalidArgs.fault(format!("the image {flaw}"))),
                None => data.len(),
            },
            _ => return Err(Code::InvalidArgs.fault("a message can hold only text and images")),
        };
    }
    match bytes {
        0 => Err(Code::InvalidArgs.fault("the message is empty")),
        1..=MAX_INPUT_BYTES => Ok(user_message(content)),
        _ => Err(Code::TooLarge.fault(format!("the message is over {} MiB", MAX_INPUT_BYTES >> 20))),
    }
}

fn image_flaw(data: &str, mime_type: &str) -> Option<String> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    if !IMAGE_TYPES.contains(&mime_type) {
        Some("is not PNG, JPEG, GIF or WebP".into())
    } else if data.len() > MAX_IMAGE_BYTES {
        Some(format!("is over {} MiB in Base64", MAX_IMAGE_BYTES >> 20))
    } else {
        (data.is_empty() || !data.bytes().all(is_base64)).then(|| "is not in Base64".into())
    }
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
                (_, Block::Text { text }) if text.trim().is_empty() => {}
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
            "image" => return self.image(field(block, "data"), field(block, "mimeType")),
            "resource" if resource["text"].is_string() => {
                format!("[the resource {}]\n{}", resource["uri"], field(resource, "text"))
            }
            "resource" if field(resource, "mimeType").starts_with("image/") => {
                return self.image(field(resource, "blob"), field(resource, "mimeType"));
            }
            "resource" => format!("[the binary resource {} is left out]", resource["uri"]),
            "resource_link" => {
                format!("[a link to {}: {}] {}", block["name"], block["uri"], field(block, "description"))
            }
            _ => format!("[content of the type {} is left out]", block["type"]),
        };
        Block::Text { text }
    }

    fn image(&mut self, data: String, mime_type: String) -> Block {
        let excess = || (self.images == 0).then(|| format!("comes after {MAX_IMAGES} others"));
        if let Some(flaw) = image_flaw(&data, &mime_type).or_else(excess) {
            return Block::Text { text: format!("[an image is left out, since it {flaw}]") };
        }
        self.images -= 1;
        Block::Image { data, mime_type }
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
