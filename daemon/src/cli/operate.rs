//! The commands that work on a running daemon.

use super::arguments::{DrainFlags, JobAction, Operation};
use super::connect::control;
use super::log_printer::log_line;
use super::output::{self, Table};
use super::{Invocation, Result, configuration, failed, status};
use crate::serve::control::ControlClient;
use crate::text::harmless;
use jsonrpsee::core::client::Client;
use plugd_proto::wire::{ApprovalRequest, Job};
use serde::Serialize;

pub(super) async fn operate(invocation: &Invocation, operation: Operation) -> Result {
    let client = control(&invocation.find_daemon()?).await?;
    let millis = |flags: &DrainFlags| flags.drain.map(|drain| drain.as_millis() as u64);
    let status = async || client.ps().await.ok();
    if matches!(operation, Operation::Ps { .. }) {
        configuration::warn(&client.warnings().await?);
    }
    let rows = match operation {
        Operation::Ps { tree } => return ps(invocation, &client, tree).await,
        Operation::Reload { drain } => {
            let report = output::noting_delay(client.reload(millis(&drain), Some(drain.force)), status).await?;
            configuration::warn(&report.warnings);
            return show(invocation, &report, status::reloaded);
        }
        Operation::Start { id } => output::noting_delay(client.start(id), status).await?,
        Operation::Stop { id, drain } => {
            output::noting_delay(client.stop(id, millis(&drain), Some(drain.force)), status).await?
        }
        Operation::Restart { id, drain } => {
            output::noting_delay(client.restart(id, millis(&drain), Some(drain.force)), status).await?
        }
        Operation::Logs { id, follow, wire } => return logs(invocation, &client, id, follow, wire).await,
        Operation::Approvals => return show(invocation, &client.approvals().await?, |waiting| approvals(waiting)),
        Operation::Approve { id } => {
            return show(invocation, &client.answer(id, true).await?, |it| answered("Approved", it));
        }
        Operation::Deny { id } => {
            return show(invocation, &client.answer(id, false).await?, |it| answered("Denied", it));
        }
        Operation::Jobs { action: None } => return show(invocation, &client.jobs().await?, |all| jobs(all)),
        Operation::Jobs { action: Some(JobAction::Kill { id }) } => {
            return show(invocation, &client.kill_job(id).await?, |job| jobs(std::slice::from_ref(job)));
        }
    };
    show(invocation, &rows, |rows| status::table(rows))
}

fn show<T: Serialize>(invocation: &Invocation, data: &T, for_people: impl FnOnce(&T) -> String) -> Result {
    if invocation.json { output::json(data) } else { output::text(&for_people(data)) }
}

async fn ps(invocation: &Invocation, client: &Client, tree: bool) -> Result {
    show(invocation, &client.ps().await?, |rows| if tree { status::tree(rows) } else { status::table(rows) })?;
    match client.unapplied().await?.map(|unapplied| harmless(&unapplied.to_string()).into_owned()) {
        Some(text) if invocation.json => output::remark(&text),
        Some(text) => output::text(&format!("\n{}\n", output::painted(&text, output::WARY)))?,
        None => {}
    }
    Ok(())
}

async fn logs(invocation: &Invocation, client: &Client, id: Option<String>, follow: bool, wire: bool) -> Result {
    let mut batches = client.logs(id, Some(wire), None).await?;
    while let Some(entries) = batches.next().await {
        let line = |entry: &std::sync::Arc<_>| match invocation.json {
            true => serde_json::to_string(entry).unwrap_or_default() + "\n",
            false => log_line(entry) + "\n",
        };
        output::text(&entries.map_err(failed)?.iter().map(line).collect::<String>())?;
        if !follow {
            break;
        }
    }
    Ok(())
}

fn approvals(waiting: &[ApprovalRequest]) -> String {
    match waiting {
        [] => "No call is waiting for approval.\n".into(),
        _ => {
            waiting.iter().map(status::approval).collect::<Vec<_>>().join("\n")
                + "\nAnswer with `plugd approve ID` or `plugd deny ID`.\n"
        }
    }
}

fn answered(verb: &str, request: &ApprovalRequest) -> String {
    format!("{verb} the call to {}.\n", harmless(&request.tool))
}

fn jobs(jobs: &[Job]) -> String {
    let mut table = Table::new(["JOB", "STATUS", "ROW", "LABEL"]);
    for job in jobs {
        let status = format!("{:?}", job.status).to_lowercase();
        table.row(
            [job.id.clone(), status, job.row.clone(), output::summary(&job.label)].map(|cell| (cell, output::PLAIN)),
        );
        job.detail.iter().for_each(|detail| table.note(detail, output::DIM));
    }
    if jobs.is_empty() { "There are no jobs.\n".into() } else { table.to_string() }
}
