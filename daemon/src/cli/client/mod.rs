//! What the commands that make calls share: their hold on a daemon, calling its services, and asking the person.

pub(super) mod approval;
pub(super) mod keyboard;
mod services;

use super::connect::{Membership, control};
use super::hosting::Signals;
use super::{Invocation, Result};
use crate::serve::control::ControlClient;
use crate::serve::join::Join;
use jsonrpsee::core::client::Client;

pub(super) use services::next_update;

/// A daemon that this command started ends with it, so a row that is left out now is not seen later.
const FOUNDER_WAIT_MS: u64 = 30_000;

pub(super) struct Connection {
    pub client: Client,
    /// How long requests wait for rows to start, if not as long as usual.
    pub wait_ms: Option<u64>,
    membership: Membership,
}

impl Connection {
    /// Starts a daemon if there is none.
    pub async fn open(invocation: &Invocation) -> Result<Self> {
        let attempt = async |membership: Membership| {
            let wait_ms = membership.founded.then_some(FOUNDER_WAIT_MS);
            Ok(Self { client: control(&membership.address).await?, wait_ms, membership })
        };
        match attempt(invocation.join(&Join::default(), &[]).await?).await {
            // A reload has just given the daemon another address.
            Err(_) => attempt(invocation.join(&Join::default(), &[]).await?).await,
            connected => connected,
        }
    }

    pub async fn is_alive(&self) -> bool {
        self.client.warnings().await.is_ok()
    }

    pub async fn leave(self) {
        // Going away is what cancels a call.
        drop(self.client);
        self.membership.leave().await;
    }
}

/// Runs `work` against the daemon, until it is done or a signal comes.
pub(super) async fn with_daemon(invocation: &Invocation, work: impl AsyncFnOnce(&Connection) -> Result) -> Result {
    let mut signals = Signals::new()?;
    let daemon = signals.unless(Connection::open(invocation)).await??;
    let outcome = signals.unless(work(&daemon)).await.flatten();
    signals.unless(daemon.leave()).await?;
    outcome
}
