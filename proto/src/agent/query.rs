//! The service `sessionQuery`: searching what was said and done in [sessions](super::sessions).
//!
//! | Method | Takes | Gives |
//! |---|---|---|
//! | `search` | [`Search`] | [`Found`] |
//! | `rebuild` | `{}` | [`Rebuilt`] |

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const SESSION_QUERY: &str = "sessionQuery";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Plain words, all of which a session must have. There are no operators.
    pub query: String,
    /// Only what was said from then on: a date such as 2026-03-01, an RFC 3339 time, or an age such as 7d.
    pub since: Option<String>,
    /// Only what was said up to then, in the same forms.
    pub until: Option<String>,
    /// Only sessions that called this tool.
    pub tool: Option<String>,
    /// The absolute path of a workspace to search in place of this one.
    pub workspace: Option<String>,
    /// Search every workspace.
    #[serde(default)]
    pub all: bool,
    /// The most sessions to give, from 1 to 100. Left out, it is 20.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// One for each session, the best first.
    pub hits: Vec<Hit>,
    /// How many sessions matched.
    pub total: usize,
    /// Why something may be missing.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    pub session: String,
    pub title: String,
    pub workspace: String,
    /// The event that matched best.
    pub seq: u64,
    pub r#type: String,
    /// Milliseconds since the Unix epoch.
    pub time: u64,
    pub snippet: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rebuilt {
    pub sessions: usize,
}
