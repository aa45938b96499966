//! Reaching a daemon whose rows have started, and saying what the agent will lack.

use crate::cli::client::Connection;
use crate::cli::{Failure, Invocation, Result, configuration, output, status};
use crate::install::Store;
use crate::lifecycle::State;
use crate::profile::{DEFAULT, HEADLESS, Profile, built_in_bundle};
use crate::serve::control::ControlClient;
use crate::text::harmless;
use plugd_proto::agent::agents::AGENTS;

/// A tool that comes after the first request is missing from it, and then spoils the provider's cache.
const START_WAIT_MS: u64 = 60_000;

pub async fn connect(invocation: &Invocation) -> Result<Connection> {
    let mut daemon = Connection::open(invocation).await?;
    daemon.wait_ms = Some(0);
    match check_rows(invocation, &daemon).await {
        Ok(()) => Ok(daemon),
        Err(failure) => {
            daemon.leave().await;
            Err(failure)
        }
    }
}

async fn check_rows(invocation: &Invocation, Connection { client, .. }: &Connection) -> Result {
    output::noting_delay(client.tools(None, Some(START_WAIT_MS)), async || client.ps().await.ok()).await?;
    configuration::warn(&client.warnings().await?);
    let mut rows = client.ps().await?;
    let has_agent = rows.iter().any(|row| row.provides.contains(AGENTS));
    rows.retain(|row| !matches!(row.state, State::Active | State::Idle | State::Stopped));
    if !rows.is_empty() {
        output::remark(&format!("These rows are not active:\n{}", status::table(&rows)));
    }
    let profile = invocation.flags.profile.as_deref().unwrap_or(HEADLESS);
    let fix = match profile {
        HEADLESS => format!("`plugd --profile {HEADLESS} dump-config` shows what has become of the row \"agent\""),
        _ => format!("Leave out --profile, or add the agent with `plugd plugin add agent --profile {profile:?}`"),
    };
    has_agent.then_some(()).ok_or_else(|| {
        Failure::Usage(format!("the profile {profile:?} has no agent: no row provides the service {AGENTS:?}.\n{fix}."))
    })
}

/// `plugd plugin add` installs in another profile than the agent's unless it is told otherwise.
pub fn note_plugins_left_out() {
    let installed = |name: &str| Store::open(Profile::locate(name).ok()?).ok()?.entries().ok();
    let (mut left_out, own) = (installed(DEFAULT).unwrap_or_default(), installed(HEADLESS).unwrap_or_default());
    left_out.retain(|name, _| !own.contains_key(name) && built_in_bundle(name).is_none());
    if !left_out.is_empty() {
        output::remark(&format!(
            "The agent lacks these plugins of the profile {DEFAULT}: {}. Add them with `plugd plugin add --profile \
             {HEADLESS}`, or pass --profile {HEADLESS} to go without.",
            harmless(&left_out.into_keys().collect::<Vec<_>>().join(", "))
        ));
    }
}
