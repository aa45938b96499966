//! Asking the person at the terminal whether a call may run.

use super::keyboard;
use crate::cli::output;
use crate::serve::control::ControlClient;
use jsonrpsee::core::client::Client;
use plugd_proto::wire::ApprovalRequest;
use std::time::Duration;

const LOOK_AGAIN: Duration = Duration::from_millis(200);

/// Anything but a yes refuses, and is returned if it says more than no. `flags` name the daemon to another command.
pub async fn ask(client: &Client, request: &ApprovalRequest, description: &str, flags: &str) -> Option<String> {
    let id = &request.id;
    if !keyboard::is_attended() {
        output::remark(&format!("{description}Waiting for `plugd approve {id}{flags}` or `plugd deny {id}{flags}`."));
        return None;
    }
    let waits = async || client.approvals().await.is_ok_and(|all| all.iter().any(|it| it.id == *id));
    if !waits().await {
        return None;
    }
    // What was typed before the question cannot be an answer to it.
    keyboard::discard_typed();
    anstream::eprint!("{description}Allow it once? [y/N] ");
    let settled_elsewhere = async {
        while waits().await {
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    };
    let line = tokio::select! {
        line = keyboard::lines() => line.unwrap_or_default(),
        () = settled_elsewhere => {
            output::remark("\nIt no longer waits for an answer.");
            return None;
        }
    };
    let word = line.to_lowercase();
    if client.answer(id.clone(), matches!(&*word, "y" | "yes")).await.is_err() {
        output::remark("It no longer waits for an answer.");
    }
    (!matches!(&*word, "y" | "yes" | "n" | "no" | "")).then_some(line)
}
