//! The ways in which an exchange with the server fails.

use plugd_http::events::TooLarge;
use plugd_proto::{Code, Fault, Json};
use reqwest::StatusCode;

pub(super) enum Trouble {
    /// The server answered with this JSON-RPC `error` member.
    Error(Json),
    /// The server turned the request down with this status, and perhaps a JSON-RPC `error` member.
    Status(StatusCode, Option<Json>),
    /// The server no longer knows the session, so the request did not run.
    SessionExpired,
    /// This request failed, and others may not.
    Failed(Fault),
    /// The request did not run, and no other would.
    Unavailable(String),
}

pub(super) type Outcome<T = Json> = Result<T, Trouble>;

impl Trouble {
    /// The answer did not come, and the request may have run.
    pub fn lost(cause: impl std::fmt::Display) -> Self {
        Self::Failed(Code::PluginCrashed.fault(format!("the connection to the server was lost: {cause}")))
    }

    pub fn too_large(limit: usize) -> Self {
        let cause = format!("the server's message is over the limit of {limit} bytes (see --max-frame)");
        Self::Failed(Code::TooLarge.fault(cause))
    }

    pub fn is(&self, code: Code) -> bool {
        matches!(self, Self::Failed(fault) if fault.is(code))
    }

    /// Whether the request was stopped before any MCP server saw it.
    pub fn is_barred(&self) -> bool {
        matches!(self, Self::Unavailable(_)) || self.is(Code::Denied)
    }

    /// [`Self::to_rpc`], parsed.
    pub fn error(&self) -> serde_json::Value {
        self.to_rpc().decode().unwrap_or_default()
    }

    /// The `error` member of the reply to the daemon.
    pub fn to_rpc(&self) -> Json {
        let fault = match self {
            Self::Error(error) | Self::Status(_, Some(error)) => return error.clone(),
            Self::Failed(fault) => return fault.to_rpc(),
            Self::Status(status, None) if status.is_redirection() => Fault::new(format!(
                "the server answered HTTP {status}; only a 307 or 308 within its origin is followed, so check the url"
            )),
            Self::Status(status, None) => Fault::new(format!("the server answered HTTP {status}")),
            Self::SessionExpired => Code::PluginUnavailable.fault("the server has forgotten the session"),
            Self::Unavailable(cause) => Code::PluginUnavailable.fault(cause),
        };
        fault.to_rpc()
    }
}

impl From<TooLarge> for Trouble {
    fn from(event: TooLarge) -> Self {
        Self::too_large(event.limit)
    }
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&Fault::from_rpc(&self.to_rpc()).message)
    }
}
