//! The events that the loop dispatches. Every payload but an empty one names its session.
//!
//! | Event | Mode | Payload | A listener's value |
//! |---|---|---|---|
//! | [`PRE_STEP`] | waterfall | [`PreStep`] | an [`Entry`] |
//! | [`REQUEST`] | waterfall | [`Request`] | a [`CallConfig`] |
//! | [`REQUEST_ERROR`] | waterfall | [`RequestError`] | a [`Remedy`], or `null` |
//! | [`TURN_STOPPING`] | serial | [`Place`] | none: it `send`s a steering message to keep the turn going |
//! | [`NEXT_TURN`] | waterfall | [`NextTurn`] | a [`Sequel`] |
//! | [`SESSION_START`] | parallel | [`SessionStart`] | none |
//! | [`SESSION_END`] | parallel | [`Id`](super::sessions::Id) | none |
//! | [`CREATED`], [`DISPOSED`] | emit | [`Id`](super::sessions::Id) | |
//! | [`LOOP_STARTED`] | emit | `{}` | |
//! | [`STATUS`] | emit | [`Activity`] | |
//! | [`ERROR`] | emit | [`Trouble`] | |
//! | [`INSERTED`], [`CLAIMED`], [`DISCARDED`] | emit | [`Mail`] | |
//!
//! The innermost value of a waterfall is its payload, which reads as the value that changes nothing.

use super::events::UserMessage;
use super::llm::{Failure, Options};
use crate::Fault;
use serde::{Deserialize, Serialize};

pub const PRE_STEP: &str = "agent/pre-step";
pub const REQUEST: &str = "agent/request";
pub const REQUEST_ERROR: &str = "agent/request-error";
pub const TURN_STOPPING: &str = "agent/turn-stopping";
pub const NEXT_TURN: &str = "agent/next-turn";
pub const SESSION_START: &str = "agent/session-start";
/// A session is being closed. What a listener appends is in the log before `close` returns.
pub const SESSION_END: &str = "agent/session-end";
/// The loop has taken a session into memory.
pub const CREATED: &str = "agent/created";
/// It has let go of one.
pub const DISPOSED: &str = "agent/disposed";
/// A new process of the loop has started, so no turn is running. It names no session.
pub const LOOP_STARTED: &str = "agent/loop-started";
pub const STATUS: &str = "agent/status";
pub const ERROR: &str = "agent/error";
pub const INSERTED: &str = "agent/inbox/inserted";
pub const CLAIMED: &str = "agent/inbox/claimed";
pub const DISCARDED: &str = "agent/inbox/discarded";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub session: String,
    pub turn: u64,
    /// The first of each turn is 1.
    pub step: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PreStep {
    #[serde(flatten)]
    pub place: Place,
    /// It enters with the messages that are new in this step, if any.
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Entry {
    Enter {
        messages: Vec<UserMessage>,
    },
    /// Ends the turn as `blocked`.
    Reject {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub place: Place,
    #[serde(flatten)]
    pub config: CallConfig,
}

/// It holds for one step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallConfig {
    pub provider: String,
    pub model: String,
    #[serde(flatten)]
    pub options: Options,
}

/// The loop has given a request up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestError {
    #[serde(flatten)]
    pub place: Place,
    pub provider: String,
    pub model: String,
    pub failure: Failure,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Remedy {
    /// Makes the request again, from [`REQUEST`] on.
    Retry,
}

/// A turn is about to complete, and no message waits to start another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NextTurn {
    #[serde(flatten)]
    pub place: Place,
    /// A tool has ended the turn, as one does that needs the person's answer.
    pub concluded: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sequel {
    /// Starts another turn in the same run. It never counts as a person's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<UserMessage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionStart {
    pub session: String,
    pub source: Start,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    Startup,
    Resume,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Activity {
    pub session: String,
    pub status: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Idle,
    Running,
}

/// A turn has ended in an error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trouble {
    #[serde(flatten)]
    pub place: Place,
    pub error: Fault,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mail {
    pub session: String,
    #[serde(flatten)]
    pub message: UserMessage,
}
