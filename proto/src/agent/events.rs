//! What a session's log holds. Plugins may add types of their own, and readers pass over those that they do not know.

use super::agents::Delivery;
use super::llm::{Chunk, Failure, Message, Options, ToolSchema, Usage};
use crate::{Fault, Json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The source of the message that tells the model its folder and the date.
pub const SETTING: &str = "setting";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub r#type: String,
    pub seq: u64,
    pub time: u64,
    pub data: Json,
}

/// An event that is not in a log yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    pub r#type: String,
    pub data: Json,
}

/// The data of one type of event.
pub trait Data: Serialize + DeserializeOwned {
    const TYPE: &str;

    fn draft(&self) -> Draft {
        Draft { r#type: Self::TYPE.into(), data: Json::of(self) }
    }
}

impl Event {
    /// Its data, if it is of that type.
    pub fn read<T: Data>(&self) -> serde_json::Result<Option<T>> {
        (self.r#type == T::TYPE).then(|| self.data.decode()).transpose()
    }
}

macro_rules! types {
    ($($name:literal => $data:ty,)*) => {
        $(impl Data for $data {
            const TYPE: &str = $name;
        })*
    };
}

types! {
    "turn/start" => TurnStart,
    "turn/end" => TurnEnd,
    "request/header" => RequestHeader,
    "user/message" => UserMessage,
    "assistant/chunk" => AssistantChunks,
    "assistant/message" => AssistantMessage,
    "llm/retry" => Retry,
    "tool/call" => ToolCall,
    "tool/result" => ToolResult,
    "compaction/summary" => Compaction,
    "model/selected" => ModelSelected,
    "inbox/inserted" => Inserted,
    "inbox/discarded" => Discarded,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TurnStart {
    /// The first is 1.
    pub turn: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TurnEnd {
    pub turn: u64,
    pub reason: Ending,
    /// Why, unless it completed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Completed,
    /// It was cancelled.
    Aborted,
    /// A listener of `agent/pre-step` rejected a step.
    Blocked,
    Error,
    MaxTokens,
    MaxSteps,
    /// The loop died, and found the turn open when the session was resumed.
    Interrupted,
}

/// All of a request but its messages. It is logged whenever it differs from the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestHeader {
    pub provider: String,
    pub model: String,
    pub system: String,
    pub tools: Vec<ToolSchema>,
    pub options: Options,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UserMessage {
    pub message: Message,
    /// What wrote it, such as `job` or a plugin's row, unless a person did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The `seq` at which it was [`Inserted`], if it has waited in the inbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queued: Option<u64>,
}

/// A message waits in the inbox. The model does not see it until it is logged as a [`UserMessage`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inserted {
    pub message: Message,
    pub delivery: Delivery,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// The message that was [`Inserted`] at this `seq` will not be delivered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Discarded {
    pub queued: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelSelected {
    /// `PROVIDER/MODEL`.
    pub model: String,
}

/// Pieces of a reply, as they came.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AssistantChunks {
    pub chunks: Vec<Chunk>,
}

/// A reply, whole. It stands for the chunks since the last reply or [`Retry`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AssistantMessage {
    pub message: Message,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The model had not finished it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

/// A request failed and will be made again. The model will not see the chunks that it had sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Retry {
    pub attempt: u32,
    pub delay_ms: u64,
    pub failure: Failure,
}

/// Logged before the tool is called, so a call with no result may have run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub call_id: String,
    pub name: String,
    /// As the model wrote them.
    pub arguments: String,
    /// How the tool wants the call shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card: Option<Json>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub call_id: String,
    pub name: String,
    pub message: Message,
    /// Its code is `OUTCOME_UNKNOWN` if the call was running at a crash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meta: Option<Json>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card: Option<Json>,
}

/// From here on, the model sees `message` in place of the messages before `keep_from`, which is a `seq`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    pub message: Message,
    pub keep_from: u64,
    /// What writing it took.
    #[serde(default)]
    pub usage: Usage,
}
