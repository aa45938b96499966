//! The row's config.

use super::template::Template;
use plugd_sdk::{Fault, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use std::net::SocketAddr;
use std::num::{NonZeroU64, NonZeroUsize};

/// Whoever sees one request can try secrets against it at leisure.
const MIN_SECRET_BYTES: usize = 16;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// An IP address and a port.
    pub listen: SocketAddr,
    pub routes: Vec<Route>,
    pub max_body_bytes: usize,
    /// How long a client has for its headers, and again for its body.
    pub read_timeout_ms: NonZeroU64,
    pub max_connections: NonZeroUsize,
    /// How many of its sessions run at once.
    pub max_running: NonZeroUsize,
    /// How many deliveries may be running or waiting for their turn.
    pub max_pending: NonZeroUsize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// Such as `/github`.
    pub path: String,
    /// What the sender signs with.
    #[schemars(extend("writeOnly" = true))]
    pub secret: String,
    /// The session's task. `{{payload.issue.title}}`, `{{payload}}`, `{{event}}` and `{{delivery}}` are filled in.
    #[schemars(with = "String")]
    pub prompt: Template,
    /// The events that start a session. Left out, all do.
    pub events: Option<Vec<String>>,
    #[serde(default = "untrusted")]
    pub preset: String,
    pub model: Option<String>,
}

fn untrusted() -> String {
    "untrusted".into()
}

impl Default for Config {
    fn default() -> Self {
        let count = |count| NonZeroUsize::new(count).expect("it is not zero");
        Self {
            listen: ([127, 0, 0, 1], 7431).into(),
            routes: Vec::new(),
            max_body_bytes: 4 << 20,
            read_timeout_ms: NonZeroU64::new(10_000).expect("it is not zero"),
            max_connections: count(64),
            max_running: count(4),
            max_pending: count(256),
        }
    }
}

impl Config {
    pub fn check(&self) -> Result<()> {
        if self.routes.is_empty() {
            return Err(Fault::new("give it some routes"));
        }
        for (place, Route { path, secret, .. }) in self.routes.iter().enumerate() {
            let flaw = if path.parse::<hyper::Uri>().map_or(true, |uri| uri.path() != path) {
                "must be a path that starts with /, and has no query".into()
            } else if self.routes[..place].iter().any(|earlier| earlier.path == *path) {
                "is there twice".into()
            } else if secret.len() < MIN_SECRET_BYTES {
                format!("needs a secret of {MIN_SECRET_BYTES} bytes or more")
            } else if self.routes[..place].iter().any(|earlier| earlier.secret == *secret) {
                // The path is not signed.
                "shares its secret with another, whose deliveries could be replayed to it".into()
            } else {
                continue;
            };
            return Err(Fault::new(format!("the route {path:?} {flaw}")));
        }
        Ok(())
    }
}
