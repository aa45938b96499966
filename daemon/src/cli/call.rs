//! `call`, `tools` and `prompt`: the commands that start a daemon if there is none.

use super::client::{Connection, approval, next_update, with_daemon};
use super::output::{self, Table};
use super::{Failure, Invocation, Result, status};
use crate::home::Home;
use crate::lifecycle::State;
use crate::schema::stand_in;
use crate::serve::control::{CallUpdate, ControlClient};
use crate::text::harmless;
use plugd_proto::wire::{Progress, ToolResult};
use plugd_proto::{Code, Json, MAX_DEPTH, Members};
use std::io::{self, Read};

pub(super) async fn call(invocation: &Invocation, tool: String, arguments: String, preset: Option<String>) -> Result {
    let arguments = read_arguments(arguments, invocation.limits.max_frame)?;
    with_daemon(invocation, async |Connection { client, .. }| {
        let mut updates = client.call(tool, arguments, preset).await?;
        let mut update = output::noting_delay(next_update(&mut updates), async || client.ps().await.ok()).await?;
        loop {
            match update {
                CallUpdate::Result(result) => return show_result(invocation, &result),
                CallUpdate::Progress(progress) => show_progress(&progress),
                CallUpdate::Approval(request) => {
                    approval::ask(client, &request, &status::approval(&request), "").await;
                }
            }
            update = next_update(&mut updates).await?;
        }
    })
    .await
}

pub(super) fn read_arguments(mut text: String, limit: usize) -> Result<Json> {
    /// What the control API's envelope adds.
    const ENVELOPE: usize = 512;
    if text == "-" {
        text.clear();
        io::stdin()
            .take(limit as u64)
            .read_to_string(&mut text)
            .map_err(|error| Failure::Usage(format!("cannot read stdin: {error}")))?;
    }
    let too_large = |message: String| Err(Failure::Failed(Code::TooLarge.fault(message).to_string()));
    if text.len() + ENVELOPE > limit {
        return too_large(format!("the arguments are over the limit of {limit} bytes (see --max-frame)"));
    }
    if plugd_proto::rpc::is_too_deep(text.as_bytes()) {
        return too_large(format!("the arguments nest deeper than {MAX_DEPTH} levels"));
    }
    let example = r#"'{"name": "Ada"}'"#;
    Json::parse(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Failure::Usage(format!("the arguments are not JSON ({error}); write them like {example}")))
}

fn show_progress(Progress { progress, total, message, .. }: &Progress) {
    let number = |json: &Json| json.text().trim_end_matches(".0").to_owned();
    let total = total.as_ref().map(|total| format!("/{}", number(total))).unwrap_or_default();
    output::remark(
        harmless(&format!("[{}{total}] {}", number(progress), message.as_deref().unwrap_or_default())).trim_end(),
    );
}

fn show_result(invocation: &Invocation, result: &ToolResult) -> Result {
    if invocation.json {
        output::json(result)?;
    }
    if let Some(fault) = &result.error {
        let code = fault.code.as_deref().unwrap_or("TOOL_ERROR");
        // Policy may have replaced the content, and then that is what the caller is meant to read.
        let text = result.text();
        let message = text.strip_prefix(&format!("{code}: ")).or(text.strip_prefix("Error: ")).unwrap_or(&text);
        let hint = if fault.is(Code::UnknownTool) { other_daemons(invocation) } else { String::new() };
        return Err(Failure::Failed(format!("{code}: {message}{hint}")));
    }
    if invocation.json {
        return Ok(());
    }
    let blocks: Vec<Members> = serde_json::from_str(&stand_in(result.rendered().text())).unwrap_or_default();
    if let Some(value) = result.value.as_ref().filter(|_| blocks.is_empty()) {
        return output::content(value.text());
    }
    for block in blocks {
        let about = ["type", "mimeType", "uri"]
            .iter()
            .filter_map(|key| block.read::<String>(key))
            .collect::<Vec<_>>()
            .join(" ");
        let text = block.read("text").or_else(|| block.read::<Members>("resource")?.read("text"));
        output::content(&text.unwrap_or_else(|| format!("[{about}; see --json]")))?;
    }
    Ok(())
}

/// Without flags these commands see no rows, which surprises someone who has just run `plugd run -c FILE`.
pub(super) fn other_daemons(invocation: &Invocation) -> String {
    if !invocation.flags.files.is_empty() || invocation.flags.profile.is_some() {
        return String::new();
    }
    let running = Home::open().map(|home| home.running()).unwrap_or_default();
    match running
        .iter()
        .find(|(_, choice)| !choice.files.is_empty() || choice.profile.as_deref() != Some(crate::profile::DEFAULT))
    {
        Some((_, choice)) => {
            format!("\nNo -c FILE was given. To use the daemon that is running, add {}", choice.flags())
        }
        None => "\nNo -c FILE was given, so the rows are those of the default profile.".into(),
    }
}

pub(super) async fn tools(invocation: &Invocation, preset: Option<String>) -> Result {
    with_daemon(invocation, async |Connection { client, wait_ms, .. }| {
        let tools = output::noting_delay(client.tools(preset, *wait_ms), async || client.ps().await.ok()).await?;
        if invocation.json {
            output::json(&tools)?;
        } else if tools.is_empty() {
            output::remark(&format!("There are no tools.{}", other_daemons(invocation)));
        } else {
            let mut table = Table::new(["TOOL", "ROW", "DESCRIPTION"]);
            for tool in &tools {
                table.row(
                    [&tool.name, &tool.row, &output::summary(&tool.description)]
                        .map(|cell| (cell.clone(), output::PLAIN)),
                );
            }
            output::text(&table.to_string())?;
        }
        super::configuration::warn(&client.warnings().await?);
        let mut missing = client.ps().await?;
        missing.retain(|row| !matches!(row.state, State::Active | State::Stopped));
        if !missing.is_empty() {
            output::remark(&format!("\nThese rows are not active:\n{}", status::table(&missing).trim_end()));
        }
        Ok(())
    })
    .await
}

pub(super) async fn prompt(invocation: &Invocation, preset: Option<String>) -> Result {
    with_daemon(invocation, async |Connection { client, wait_ms, .. }| {
        let prompt = client.prompt(preset, *wait_ms).await?;
        if invocation.json {
            return output::json(&prompt);
        }
        let text = prompt.text();
        if text.is_empty() {
            output::remark(&format!("The prompt is empty.{}", other_daemons(invocation)));
        }
        output::content(&text)
    })
    .await
}
