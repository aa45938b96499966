//! What an operator changes from the console: a row's config, and a provider's key. Each is an edit of a file and a
//! reload, which stand or fall together.

pub mod config;
pub mod keys;
mod masking;
mod secrecy;

use crate::daemon::Daemon;
use crate::reload::{Report, Turn};
use anyhow::Context;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Saving {
    Saved(Report),
    /// Nothing was saved, since the reload would make these other changes too. To accept them, send them back.
    Waiting(Vec<String>),
}

/// Gives `save` the turn to reload. It goes on to its end even if nobody waits for it.
async fn in_turn<F>(
    daemon: &'static Daemon,
    accepted: Vec<String>,
    save: impl FnOnce(Turn) -> F + Send + 'static,
) -> anyhow::Result<Saving>
where
    F: Future<Output = anyhow::Result<Report>> + Send + 'static,
{
    let reloader = daemon.reloader.get().context("this daemon does not follow its files")?;
    let saving = async move {
        let turn = reloader.turn().await?;
        let waiting = turn.waiting();
        if waiting.is_empty() || waiting == accepted {
            save(turn).await.map(Saving::Saved)
        } else {
            Ok(Saving::Waiting(waiting))
        }
    };
    tokio::spawn(saving).await?
}
