//! Events: listening, dispatching, and passing on to the next listener.

use super::is_default;
use crate::{Json, Members};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The events that the daemon dispatches. A plugin cannot.
pub mod event {
    pub const PRE_EXECUTE: &str = "tools/pre-execute";
    pub const GUARD: &str = "tools/guard";
    pub const EXECUTE: &str = "tools/execute";
    pub const POST_EXECUTE: &str = "tools/post-execute";
    pub const RESULT: &str = "tools/result";
    pub const TOOLS_CHANGE: &str = "tools/change";
    pub const APPROVAL: &str = "approval/request";
    pub const ASSEMBLE: &str = "system-prompt/assemble";
    pub const PROMPT_CHANGE: &str = "system-prompt/change";
    pub const JOB_DONE: &str = "jobs/done";
    pub const SESSION_ENDED: &str = "session/ended";

    /// The events that every tool call passes, in order.
    pub const STAGES: [&str; 5] = [PRE_EXECUTE, GUARD, EXECUTE, POST_EXECUTE, RESULT];
    pub const OTHERS: [&str; 6] = [TOOLS_CHANGE, APPROVAL, ASSEMBLE, PROMPT_CHANGE, JOB_DONE, SESSION_ENDED];
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Listener {
    /// The plugin's own number for it.
    #[serde(default)]
    pub id: u64,
    pub event: String,
    /// Runs before the listeners that did not ask to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prepend: bool,
    /// For the stages of a tool call: only calls that match one of these visit it. Left out, all do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Vec<ToolFilter>>,
    /// For `tools/result`: keep each record until it is answered, and hold calls rather than lose one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reliable: bool,
}

impl Listener {
    /// Whether calls must not get past it while its plugin is down.
    pub fn is_gate(&self) -> bool {
        event::STAGES.contains(&self.event.as_str()) && (self.reliable || self.event != event::RESULT)
    }
}

/// Matches a tool whose name fits any of `tools` and that has all of `annotations`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ToolFilter {
    /// Globs. Empty is every tool.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// MCP hints, with the specification's defaults for a tool that does not give them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, bool>,
}

const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

impl ToolFilter {
    /// A misspelt hint would make a gate that never fires.
    pub fn check_hints(&self) -> Result<(), String> {
        let unknown = self.annotations.keys().find(|name| !HINTS.contains(&name.as_str()));
        unknown.map_or(Ok(()), |name| Err(format!("there is no hint {name:?}; the hints are {}", HINTS.join(", "))))
    }
}

/// A hint of a tool's annotations, with MCP's defaults: unless it says otherwise, a tool is destructive and open-world.
pub fn hint(annotations: &Members, name: &str) -> bool {
    let read_only = annotations.read("readOnlyHint").unwrap_or(false);
    match name {
        "destructiveHint" => annotations.read(name).unwrap_or(!read_only),
        "idempotentHint" => annotations.read(name).unwrap_or(read_only),
        _ => annotations.read(name).unwrap_or(name == "openWorldHint"),
    }
}

/// Runs a listener.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub listener: u64,
    pub event: String,
    pub payload: Json,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// What the listener returns. Left out, it carries on: the rest of the chain runs, or if the listener has already
    /// called `next`, the last answer to that stands.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub value: Option<Json>,
}

/// Runs the rest of the waterfall that `parent` is part of, and answers with its value.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Next {
    /// Replaces the payload for the inner listeners. A tool call cannot be replaced.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub payload: Option<Json>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Queues the event for each listener and answers at once.
    #[default]
    Emit,
    /// Runs all listeners together, and fails afterwards if any did.
    Parallel,
    /// Runs them in turn until one returns something other than `null` or `false`.
    Serial,
    /// Each listener wraps the later ones.
    Waterfall,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Dispatch {
    pub event: String,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub payload: Json,
    /// A listener number of the sender's, run innermost in a waterfall. Without one, the innermost value is the payload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub innermost: Option<u64>,
    /// Leaves out the listeners of the sender's row, for a sender that runs those itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub others: bool,
}

/// Asks whether another row listens to an event.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LookUpEvent {
    pub event: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Audience {
    pub others: bool,
}
