//! Installing from the console. The installer reloads every daemon of the profile, so it runs as a process of its own.

use crate::daemon::Daemon;
use crate::process::OWN_PROGRAM;
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::process::Stdio;
use tokio::io::AsyncWriteExt;

/// Gives the report of `plugd plugin add --json`.
pub(super) async fn install(daemon: &Daemon, offer: Value, values: Value) -> anyhow::Result<Value> {
    let mut command = tokio::process::Command::new(OWN_PROGRAM);
    for (flag, value) in daemon.choice.arguments() {
        command.arg(flag).arg(value);
    }
    command.arg0("plugd").args(["plugin", "add-offer", "--json"]);
    let mut installer = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (mut stdin, order) = (installer.stdin.take().context("no stdin")?, json!({"offer": offer, "values": values}));
    // If it has ended already, its own words say why.
    let _ = stdin.write_all(order.to_string().as_bytes()).await;
    drop(stdin);
    let output = installer.wait_with_output().await?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(serde_json::from_slice(&output.stdout)?)
}
