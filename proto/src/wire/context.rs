//! What ties a request to a generation and to the call that caused it.

use crate::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// On whose behalf a call runs. Nested calls inherit it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CallContext {
    /// `cli`, `mcp:` and the name an MCP client gave, or `plugin:` and a row's id.
    pub client: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    /// The absolute path of the working folder.
    pub cwd: String,
}

/// How a nested call differs from its parent. It can only get less.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Narrowing {
    /// Names a session inside the parent's, if that has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// A preset whose restrictions apply on top of the parent's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    /// A folder inside the parent's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// A time budget shorter than the usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Ends a session that the plugin has named with [`Narrowing::session`], and the sessions inside it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EndSession {
    /// As it was named, inside the session of this request.
    pub session: String,
}

/// A session is over, and so are those inside it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SessionEnded {
    /// As contexts had it.
    pub session: String,
}

/// Whether `session` is `outer`, or one inside it.
pub fn is_within(session: &str, outer: &str) -> bool {
    session.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The fields common to the work that the daemon gives a generation.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Addressed<T> {
    #[serde(flatten)]
    pub address: Address,
    #[serde(flatten)]
    pub params: T,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Address {
    pub generation: u64,
    /// The time budget, after which the request is cancelled. A job has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    #[schemars(with = "CallContext")]
    pub context: Json,
}

/// The fields common to a plugin's requests. To read one, decode it as `Citation` and as `T`.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Cited<T> {
    #[serde(flatten)]
    pub citation: Citation,
    #[serde(flatten)]
    pub params: T,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub generation: u64,
    /// The id of the daemon's request that this one is made for, which must not have been answered yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrow: Option<Narrowing>,
}

/// Asks the other end to stop working on a request. It should still answer.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cancel {
    pub id: u64,
}

/// How far a request has come. Dropped if the caller cannot keep up.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// The id of the request.
    pub id: Json,
    #[schemars(with = "f64")]
    pub progress: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<f64>")]
    pub total: Option<Json>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// A piece of a streamed answer, or of a job's output. Chunks arrive in order, before the answer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Chunk {
    /// The id of the request.
    pub id: Json,
    pub data: Json,
}
