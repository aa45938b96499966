//! `extensions`: plugins that a model writes, and that a person lets it mount for one session.
//!
//! They are this plugin's children and no rows, so the daemon never hears from them.

mod definition;
mod ledger;
mod pool;
mod process;
mod schemas;
mod tools;

use ledger::{Ledger, Unmounted};
use plugd_sdk::agent::hooks::SESSION_END;
use plugd_sdk::agent::sessions::{Id, SESSIONS};
use plugd_sdk::wire::{SessionEnded, event, is_within};
use plugd_sdk::{Call, Context, Empty, Listener, Plugin, Result, Section};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

const PROMPT: &str = include_str!("prompt.md");

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    /// How long an extension's process outlasts its last call. The next call starts it again.
    idle_ms: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self { idle_ms: 600_000 }
    }
}

/// The log must say so, or resuming the session would bring them back.
async fn unmount_all(id: Id, call: Call) -> Result<()> {
    let mounts = Ledger::of(&call, &id.session).await?.mounts;
    pool::stop(|key| key.id() == id.session).await;
    for name in mounts.keys() {
        super::commands::log(&call, &id.session, Unmounted { name: name.clone() }).await?;
    }
    // Appending has claimed a log that the loop may have let go of already.
    if !mounts.is_empty() {
        call.call::<Empty>(SESSIONS, "release", &id).await?;
    }
    Ok(())
}

async fn stop_processes(ended: SessionEnded, _: Call) -> Result<()> {
    pool::stop(|key| is_within(&key.session, &ended.session)).await;
    Ok(())
}

async fn apply(context: Context, config: Config) -> Result<()> {
    pool::set_idle_time(Duration::from_millis(config.idle_ms));
    context.on_dispose(async |_| {
        pool::stop(|_| true).await;
        Ok(())
    });
    Ok(())
}

pub fn main() -> std::io::Result<()> {
    if let Some(served) = schemas::serve_if_asked() {
        return served;
    }
    let plugin = Plugin::new("extensions")
        .inject([SESSIONS, "workspace"])
        .with(Section::new("extensions", 300, PROMPT))
        .with(Listener::observe(SESSION_END, unmount_all))
        .with(Listener::observe(event::SESSION_ENDED, stop_processes));
    tools::all().into_iter().fold(plugin, Plugin::with).no_gates().apply(apply).run()
}
