//! The service `agents`: the loop, which has one agent for each session.
//!
//! | Method | Takes | Streams | Gives |
//! |---|---|---|---|
//! | `create` | [`Create`] | | a [`Status`] |
//! | `open` | [`Open`] | | a [`Status`], once a turn that a crash left open has been closed |
//! | `run` | [`Run`] | each [`Event`](super::events::Event), once it is stored | the last [`TurnEnd`](super::events::TurnEnd) |
//! | `send` | [`Send`] | | `{}`, once the message is stored |
//! | `cancel` | [`Id`](super::sessions::Id) | | `{}`, once the agent is idle |
//! | `resume` | the same | | `{}`, once any turn that the inbox calls for has begun |
//! | `compact` | the same | | a [`Status`] |
//! | `close` | the same | | `{}`, once its jobs are killed and its log released |
//! | `running` | `{}` | | the ids of the sessions whose agents are running |

use super::llm::{Block, Usage};
use super::sessions::Header;
use serde::{Deserialize, Serialize};

pub const AGENTS: &str = "agents";

/// No adapter is ready, or none has the name that was asked for.
pub const NO_ADAPTER: &str = "NO_ADAPTER";
/// `run` found a turn running.
pub const AGENT_BUSY: &str = "AGENT_BUSY";
/// The result of a call that was running at a crash.
pub const OUTCOME_UNKNOWN: &str = "OUTCOME_UNKNOWN";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Create {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    /// `PROVIDER/MODEL`, a provider, or a model of the first adapter that is ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// A folder inside the caller's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Open {
    pub session: String,
    /// The model from now on, named as in [`Create`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub header: Header,
    pub running: bool,
    /// `PROVIDER/MODEL`.
    pub model: String,
    /// Of all its requests.
    pub usage: Usage,
    /// About how many tokens its next request will have.
    pub context_tokens: u64,
    pub context_window: u64,
}

/// Runs turns until the agent is idle, inside this call: they have the caller's restrictions, and end if it is cancelled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub session: String,
    /// With none, the agent goes on from where it was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<Block>,
    /// What wrote it, unless a person did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// A step limit for each turn, lower than the loop's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<u64>,
}

/// Leaves a message for the agent. A turn that it starts outlives the caller.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Send {
    pub session: String,
    pub content: Vec<Block>,
    #[serde(default)]
    pub delivery: Delivery,
    /// What wrote it, unless a person did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// For the next turn.
    #[default]
    Followup,
    /// For the next step.
    Steer,
    /// For the next step, but an idle agent stays idle.
    Inject,
}
