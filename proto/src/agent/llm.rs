//! A model adapter: the service `llm/PROVIDER`.
//!
//! | Method | Takes | Streams | Gives |
//! |---|---|---|---|
//! | `describe` | [`Describe`] | | [`Description`] |
//! | `models` | `{}` | | the names of the provider's models |
//! | `stream` | [`Request`] | [`Chunk`]s | `{}`, or [`Streamed`] |

use crate::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Every adapter, as `inject` and `look_up` name them.
pub const ADAPTERS: &str = "llm/*";

pub fn adapter(provider: &str) -> String {
    format!("llm/{provider}")
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Describe {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Description {
    /// What a person must do before it can be used, such as setting a key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<String>,
    /// The model that was asked about, or else the adapter's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// How many tokens a request and its reply may have together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
}

/// `M` lets a sender keep its messages encoded from one request to the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<M = Vec<Message>> {
    pub model: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub system: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolSchema>,
    /// The id of a [`Memo`]. Then `messages` are only those after it, and all else is as in the request that gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memo: Option<String>,
    pub messages: M,
    #[serde(flatten)]
    pub options: Options,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Streamed {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memo: Option<Memo>,
}

/// An adapter's offer: one later request may leave out the first so many `messages` of this history. If the adapter
/// has forgotten them by then, that request fails with [`UNKNOWN_MEMO`] before it is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memo {
    pub id: String,
    pub messages: usize,
}

pub const UNKNOWN_MEMO: &str = "UNKNOWN_MEMO";

/// An adapter refuses one that it cannot honour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stop: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSchema {
    pub name: String,
    pub description: String,
    pub parameters: Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

/// A tool's result is a user's message with one [`Block::ToolResult`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub role: Role,
    pub content: Vec<Block>,
    /// What the adapter that wrote this reply wants back with it, such as the signatures of its reasoning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_state: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Block {
    Text {
        text: String,
    },
    Reasoning {
        text: String,
    },
    /// `data` is Base64.
    Image {
        data: String,
        mime_type: String,
    },
    /// `arguments` is the text that the model wrote, which need not be JSON.
    ToolCall {
        id: String,
        name: String,
        arguments: String,
    },
    ToolResult {
        tool_call_id: String,
        content: Vec<Block>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
}

/// `index` numbers the blocks of a reply by their first appearance. `finish` is last, and `usage` comes before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Chunk {
    /// Optional: a block's first delta starts it too.
    BlockStart {
        index: usize,
        block_type: String,
    },
    TextDelta {
        index: usize,
        text: String,
    },
    ReasoningDelta {
        index: usize,
        text: String,
    },
    ToolCallDelta {
        index: usize,
        id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
        arguments_delta: String,
    },
    /// Optional. It replaces what the deltas added up to.
    BlockEnd {
        index: usize,
        block: Block,
    },
    Usage {
        usage: Usage,
    },
    Finish {
        reason: Finish,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        replay_state: Option<Value>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// Those that were neither read from a cache nor written to one.
    pub input_tokens: u64,
    /// Reasoning included.
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub reasoning_tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Finish {
    Stop,
    ToolCalls,
    MaxTokens,
    Error { failure: Failure },
    Aborted { failure: Failure },
}

/// An adapter tries a request once. Its caller decides, by the `code`, whether to try again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Failure {
    pub code: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_retry_after_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
}

/// The codes of a [`Failure`].
pub mod code {
    /// The key is missing, or the provider refused it.
    pub const AUTH: &str = "AUTH";
    /// The account has no credit, so waiting will not help.
    pub const QUOTA: &str = "QUOTA";
    pub const RATE_LIMIT: &str = "RATE_LIMIT";
    pub const SERVER: &str = "SERVER";
    /// The connection failed, fell silent, or ended before the reply had.
    pub const TRANSPORT: &str = "TRANSPORT";
    pub const MALFORMED_RESPONSE: &str = "MALFORMED_RESPONSE";
    pub const CONTEXT_WINDOW_EXCEEDED: &str = "CONTEXT_WINDOW_EXCEEDED";
    pub const INVALID_REQUEST: &str = "INVALID_REQUEST";
}
