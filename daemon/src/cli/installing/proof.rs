//! Showing that rows load: in each running daemon of the profile or, if none runs them, in a private one.

use super::installer::Installer;
use crate::cli::connect::control;
use crate::cli::{Result, failed, output};
use crate::compose::Protocol;
use crate::daemon::Daemon;
use crate::home::{Address, Home, Socket};
use crate::lifecycle::State;
use crate::reload;
use crate::serve::control::ControlClient;
use crate::supervise::RowStatus;
use jsonrpsee::core::client::Client;
use serde::Serialize;
use std::collections::BTreeSet;
use std::iter::once;
use std::sync::Arc;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(20);

#[derive(Default, Serialize)]
pub struct Proof {
    /// The rows that came, changed or went.
    pub rows: Vec<String>,
    pub tools: BTreeSet<String>,
    /// How many running daemons took the change.
    pub daemons: usize,
    pub notes: BTreeSet<String>,
}

pub async fn prove(installer: &Installer<'_>, rows: &[String]) -> Result<Proof> {
    let (mut proof, mut has_run) = (Proof { rows: rows.into(), ..Proof::default() }, false);
    for (daemon, _) in installer.daemons() {
        let Some((client, report)) = reload(&daemon).await? else { continue };
        proof.count(&report);
        let mut status = client.ps().await?;
        while status.iter().any(|row| rows.contains(&row.id) && row.state == State::Loading && row.error.is_none()) {
            tokio::time::sleep(POLL).await;
            status = client.ps().await?;
        }
        proof.judge(&status)?;
        // A row that an operator has stopped proves nothing.
        has_run |= !status.iter().any(|row| rows.contains(&row.id) && row.state == State::Stopped);
        for preset in once(None).chain(client.presets().await?.into_iter().map(Some)) {
            let tools = client.tools(preset.clone(), Some(0)).await?;
            proof.add_tools(preset.as_deref(), tools.into_iter().map(|tool| (tool.row, tool.name)));
        }
    }
    if !has_run {
        try_privately(installer, &mut proof).await?;
    }
    Ok(proof)
}

/// None if the daemon has ended, as one does when its last client leaves.
pub async fn reload(daemon: &Address) -> Result<Option<(Client, reload::Report)>> {
    let reload = async {
        let client = control(daemon).await?;
        let report = output::noting_delay(client.reload(None, None), async || client.ps().await.ok()).await?;
        Ok(Some((client, report)))
    };
    reload.await.or_else(|failure| if daemon.connect(Socket::Control).is_err() { Ok(None) } else { Err(failure) })
}

async fn try_privately(installer: &Installer<'_>, proof: &mut Proof) -> Result {
    let mut composition = installer.invocation.compose(&installer.choice)?.all_awake();
    // Other plugins may provide what these inject. Other servers cannot, and may be slow to start.
    for row in composition.rows.iter_mut().filter_map(Arc::get_mut) {
        row.disabled |= row.protocol == Protocol::Mcp && !proof.rows.contains(&row.id);
    }
    // So that nothing is remembered of a plugin that is not kept.
    let scratch = installer.store.new_slot("trial")?;
    let (choice, limits) = (installer.choice.clone(), installer.invocation.limits.clone());
    let daemon = Daemon::start(&Home::at(scratch.path()).map_err(failed)?, choice, limits, &composition);
    output::noting_delay(daemon.registry.booted(), async || Some(daemon.supervisor.status().await)).await;
    let status = daemon.supervisor.status().await;
    for preset in once(None).chain(daemon.registry.presets().iter().map(|preset| Some(preset.name.clone()))) {
        let tools = daemon.registry.tools(&Vec::from_iter(preset.as_ref().and_then(|it| daemon.registry.scope(it))));
        proof.add_tools(preset.as_deref(), tools.iter().map(|tool| (tool.row.id.clone(), tool.name.to_string())));
    }
    daemon.shut_down(Duration::ZERO).await;
    proof.judge(&status)
}

impl Proof {
    /// Notes a daemon that has reloaded, and the other rows that this has left without a service.
    pub fn count(&mut self, report: &reload::Report) {
        self.daemons += 1;
        let others = report.inactive.iter().filter(|row| !self.rows.contains(&row.id));
        self.notes.extend(others.map(|row| format!("The row {:?} is not active now: {}", row.id, row.why_inactive())));
    }

    /// Takes what a preset sees, as rows and names. What all see must come first.
    fn add_tools(&mut self, preset: Option<&str>, tools: impl Iterator<Item = (String, String)>) {
        let known = self.tools.len();
        self.tools.extend(tools.filter(|(row, _)| self.rows.contains(row)).map(|(_, name)| name));
        if let Some(preset) = preset.filter(|_| self.tools.len() > known) {
            self.notes.insert(format!("To use the tools of the preset {preset}, choose it: --preset {preset}"));
        }
    }

    fn judge(&mut self, status: &[RowStatus]) -> Result {
        let mut problems = Vec::new();
        for row in status.iter().filter(|row| self.rows.contains(&row.id)) {
            match (row.state, &row.error) {
                (State::Active | State::Idle, _) | (State::Stopped, None) => {}
                // Nobody can log in to a server that is not mounted.
                (_, Some(error)) if row.protocol == Protocol::Mcp && error.contains("`plugd login ") => {
                    self.notes.insert(format!("{}: {error}", row.id));
                }
                (_, Some(error)) => problems.push(format!("{}: {error}", row.id)),
                (State::Pending, None) => problems.push(format!(
                    "{}: it needs the service {}; first add a plugin that provides it",
                    row.id,
                    row.waiting_for.join(", ")
                )),
                (state, None) => problems.push(format!("{}: it is {state}", row.id)),
            }
        }

        if problems.is_empty() { Ok(()) } else { Err(failed(problems.join("\n"))) }
    }
}
