//! The service `sessions`: an append-only log of [events](super::events) for each conversation.
//!
//! | Method | Takes | Streams | Gives |
//! |---|---|---|---|
//! | `create` | [`Create`] | | a [`Header`] |
//! | `append` | [`Append`] | | [`Appended`], once a crash can no longer lose the events |
//! | `read` | [`Read`] | lists of [`Event`]s | a [`Position`] |
//! | `list` | [`List`] | | [`Summary`]s, the latest first |
//! | `revisions` | `{}` | | [`Revisions`] |
//! | `resolve` | an [`Id`], or the start of one | | the whole [`Id`] |
//! | `fork` | [`Fork`] | | the [`Header`] of the copy |
//! | `claim`, `release` | [`Id`] | | `{}` |
//!
//! Daemons share the logs, but only one at a time writes to each. `create`, `append` and `claim` make it this one's
//! until `release`, or fail with `SESSION_BUSY`.

use super::events::{Draft, Event};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const SESSIONS: &str = "sessions";
/// Emitted with a [`Header`].
pub const CREATED: &str = "session/created";
/// Emitted with [`News`] for each event, after it is stored.
pub const EVENT: &str = "session/event";

pub const UNKNOWN_SESSION: &str = "UNKNOWN_SESSION";
pub const SESSION_BUSY: &str = "SESSION_BUSY";
pub const SESSION_DAMAGED: &str = "SESSION_DAMAGED";
/// A later version of plugd wrote the log.
pub const SESSION_TOO_NEW: &str = "SESSION_TOO_NEW";

/// The session that a call is made in. Its context names it last, after those that it is nested in.
pub fn innermost(context_session: &str) -> &str {
    context_session.rsplit('/').next().unwrap_or(context_session)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Id {
    pub session: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Create {
    /// The absolute path of the working folder.
    pub cwd: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    /// The preset of the call that created it, if that was another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outer_preset: Option<String>,
    /// The session whose agent handed this one its task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub id: String,
    /// Milliseconds since the Unix epoch, as are all times here.
    pub created_at: u64,
    pub workspace: String,
    #[serde(flatten)]
    pub setting: Create,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Append {
    pub session: String,
    pub events: Vec<Draft>,
    /// Also waits for the disk, so that not even a power cut loses them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sync: bool,
}

/// The events have this time, and consecutive numbers from `seq` on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Appended {
    pub seq: u64,
    pub time: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    pub session: String,
    /// The first `seq` that is wanted. A session's first is 0.
    #[serde(default)]
    pub from: u64,
    /// Only events of these types.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub types: Option<Vec<String>>,
    /// No events of these types.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// Stops after about this much. A stream does not wait for its reader, so a long log is read in pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<usize>,
}

impl Read {
    /// Asks for no event, and so only for the [`Position`].
    pub fn position(session: &str) -> Self {
        Self { session: session.into(), from: PAST_THE_END, ..Self::default() }
    }
}

/// A `seq` that no log reaches, and that is exact in any language.
pub const PAST_THE_END: u64 = 1 << 52;

/// A size for [`Read::max_bytes`] that fits every queue on the way.
pub const PAGE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    pub header: Header,
    /// The `seq` that the next event will get.
    pub next: u64,
    /// Where to go on from, if the read stopped at its `maxBytes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct List {
    /// Those of other workspaces and of subagents too.
    pub all: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// Only the sessions with these ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<BTreeSet<String>>,
}

/// For the id of each session of any workspace, a text that changes whenever its log does.
pub type Revisions = BTreeMap<String, String>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    #[serde(flatten)]
    pub header: Header,
    /// The start of its first message.
    pub title: String,
    /// A plugin began it, such as a webhook, and no person wrote in its first events.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unattended: bool,
    pub updated_at: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fork {
    pub session: String,
    /// Copies only the events before this `seq`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct News {
    pub session: String,
    pub event: Event,
}
