//! The commands that every agent has.

use super::{describe_briefly, list, members};
use futures_util::future::join_all;
use plugd_sdk::agent::agents::{AGENTS, Open, Status};
use plugd_sdk::agent::commands::{Invocation, Listed};
use plugd_sdk::agent::llm::{self, ADAPTERS};
use plugd_sdk::agent::sessions::Id;
use plugd_sdk::{Call, Command, Result};

/// A longer entry sticks out, and leaves the other rows as they are.
const MAX_COLUMN: usize = 32;

pub fn commands() -> [Command; 4] {
    [
        Command::new("compact", "Replaces the conversation so far with a summary.", compact),
        Command::new("help", "Lists the commands.", help),
        Command::new("model", "Shows the model, or changes it.", model).hint("[NAME]"),
        Command::new("status", "Shows the session, its model and the tokens it has used.", status),
    ]
}

fn columns(rows: &[(impl AsRef<str>, String)]) -> String {
    let widths = rows.iter().map(|(left, _)| left.as_ref().chars().count());
    let width = widths.filter(|width| *width <= MAX_COLUMN).max().unwrap_or(0);
    rows.iter().map(|(left, right)| format!("{:width$}  {right}", left.as_ref())).collect::<Vec<_>>().join("\n")
}

async fn open(call: &Call, session: String, model: Option<String>) -> Result<Status> {
    call.call(AGENTS, "open", Open { session, model }).await
}

async fn help(_: Invocation, call: Call) -> Result<String> {
    let row = |Listed { name, description }| {
        (format!("/{name} {}", description.hint.unwrap_or_default()).trim_end().to_owned(), description.description)
    };
    Ok(columns(&list(&call).await?.into_iter().map(row).collect::<Vec<_>>()))
}

async fn compact(Invocation { session, .. }: Invocation, call: Call) -> Result<String> {
    let before = open(&call, session.clone(), None).await?.context_tokens;
    let after: Status = call.call(AGENTS, "compact", Id { session }).await?;
    Ok(format!("The context had about {before} tokens, and now has about {}.", after.context_tokens))
}

async fn model(Invocation { session, input }: Invocation, call: Call) -> Result<String> {
    if !input.is_empty() {
        return Ok(format!("The model is now {}.", open(&call, session, Some(input)).await?.model));
    }
    let providers = members(&call, ADAPTERS).await?.into_iter().map(async |provider| {
        let state = match describe_briefly(&call, &llm::adapter(&provider)).await {
            Ok(llm::Description { needs, .. }) => needs.unwrap_or_else(|| "ready".into()),
            Err(fault) => fault.message,
        };
        (provider, state)
    });
    let providers = columns(&join_all(providers).await);
    let current = open(&call, session, None).await?.model;
    Ok(format!("The model is {current}. /model PROVIDER/MODEL changes it.\n{providers}"))
}

async fn status(Invocation { session, .. }: Invocation, call: Call) -> Result<String> {
    let Status { header, model, usage, context_tokens, context_window, .. } = open(&call, session, None).await?;
    let input = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
    Ok(columns(&[
        ("session", header.id),
        ("folder", header.setting.cwd),
        ("preset", header.setting.preset.unwrap_or_else(|| "none".into())),
        ("model", model),
        ("context", format!("about {context_tokens} of {context_window} tokens")),
        ("used", format!("{input} tokens in ({} from a cache), {} out", usage.cache_read_tokens, usage.output_tokens)),
    ]))
}
