//! `plugd sessions search`, through the service `sessionQuery`.

use super::local_time;
use crate::cli::Result;
use crate::cli::client::Connection;
use crate::cli::output::{self, DIM, PLAIN, STRONG, Table, WARY};
use clap::Args;
use plugd_proto::agent::query::{Found, Hit, Rebuilt, SESSION_QUERY, Search};
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct SearchFlags {
    /// Plain words, all of which a session must have
    #[arg(required_unless_present = "rebuild")]
    words: Vec<String>,
    /// Only what was said from then on: a date, an RFC 3339 time, or an age such as 7d
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Only what was said up to then
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Only sessions that called this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Search the sessions of that workspace in place of this one's
    #[arg(long = "in", value_name = "FOLDER", conflicts_with = "all")]
    elsewhere: Option<PathBuf>,
    /// Search those of other workspaces too
    #[arg(long)]
    all: bool,
    /// The most sessions to list [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// First build the index afresh from the logs
    #[arg(long)]
    rebuild: bool,
}

pub(super) async fn search(daemon: &Connection, flags: SearchFlags, all: bool, json: bool) -> Result {
    let SearchFlags { words, since, until, tool, limit, .. } = flags;
    if flags.rebuild {
        let rebuilt: Rebuilt = daemon.call(SESSION_QUERY, "rebuild", serde_json::json!({})).await?;
        if words.is_empty() {
            let text = format!("Sessions indexed: {}", rebuilt.sessions);
            return if json { output::json(&rebuilt) } else { output::content(&text) };
        }
    }
    // A workspace's sessions outlast its folder.
    let folder = flags.elsewhere.map(|it| it.canonicalize().or_else(|_| std::path::absolute(&it))).transpose()?;
    let (workspace, all) = (folder.map(|it| it.to_string_lossy().into_owned()), all || flags.all);
    let search = Search { query: words.join(" "), since, until, tool, workspace, all, limit };
    let found: Found = daemon.call(SESSION_QUERY, "search", search).await?;
    if json { output::json(&found) } else { print(found, all) }
}

fn print(Found { hits, total, notes }: Found, all: bool) -> Result {
    notes.iter().for_each(|note| output::remark(&output::painted(note, WARY)));
    if hits.is_empty() {
        output::remark(if all { "No session matches." } else { "No session of this workspace matches; try --all." });
        return Ok(());
    }
    let (mut table, shown) = (Table::new(["ID", "SEQ", "TIME", "TITLE"]), hits.len());
    for Hit { session, title, workspace, seq, time, snippet, .. } in hits {
        table.row([(session, STRONG), (seq.to_string(), DIM), (local_time(time), DIM), (title, PLAIN)]);
        table.note(&snippet, PLAIN);
        if all {
            table.note(&workspace, DIM);
        }
    }
    output::text(&table.to_string())?;
    if total > shown {
        output::remark(&format!("These are the best {shown} of {total}; add words, or raise --limit."));
    }
    Ok(())
}
