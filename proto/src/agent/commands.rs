//! Slash commands. Each is a service, `command/NAME`, so that it comes and goes with its plugin.
//!
//! | Service | Method | Takes | Gives |
//! |---|---|---|---|
//! | `command/NAME` | `describe` | `{}` | a [`Description`] |
//! | `command/NAME` | `run` | [`Invocation`], in the session's context | a [`Reply`] |
//! | `commands` | `list` | `{}` | [`Listed`] commands, by name |
//! | `commands` | `run` | [`Line`] | a [`Reply`], or `UNKNOWN_COMMAND` |

use super::events::Data;
use crate::Fault;
use serde::{Deserialize, Serialize};

pub const COMMANDS: &str = "commands";
/// Every command, as `look_up` names them.
pub const EVERY_COMMAND: &str = "command/*";

pub const UNKNOWN_COMMAND: &str = "UNKNOWN_COMMAND";

pub fn command(name: &str) -> String {
    format!("command/{name}")
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    pub description: String,
    /// What may follow the name, such as `[on|off]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Keeps what follows the name out of the session's log.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    #[serde(flatten)]
    pub description: Description,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub session: String,
    /// As the person typed it, with the slash.
    pub line: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub session: String,
    /// What followed the name.
    pub input: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// For the person. The model does not see it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// For the model: the client sends it as the person's next message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, prompt: None }
    }
}

/// Logged before a command runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Started {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Done {
    /// The `seq` of its [`Started`].
    pub run: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Fault>,
}

impl Data for Started {
    const TYPE: &str = "command/run";
}

impl Data for Done {
    const TYPE: &str = "command/done";
}
