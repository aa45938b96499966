//! `plugd sessions`: listing, showing and forking, through the service `sessions`.

mod search;

use super::agent::transcript::Transcript;
use super::client::{Connection, with_daemon};
use super::output::{self, DIM, PLAIN, STRONG, Table};
use super::{Invocation, Result, failed};
use clap::{Args, Subcommand};
use plugd_proto::Json;
use plugd_proto::agent::events::Event;
use plugd_proto::agent::sessions::{Fork, Header, Id, List, PAGE_BYTES, Position, Read, SESSIONS, Summary};

#[derive(Args)]
pub struct SessionsFlags {
    #[command(subcommand)]
    action: Option<Action>,
    /// List those of other workspaces and of subagents too
    #[arg(long)]
    all: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Print a session's transcript, or with --json its events
    Show {
        /// Its id, or the start of it
        id: String,
    },
    /// Find sessions by what was said or done in them
    Search(search::SearchFlags),
    /// Copy a session, and print the id of the copy
    Fork {
        /// Its id, or the start of it
        id: String,
        /// Copy only the events before this one
        #[arg(long, value_name = "SEQ")]
        before: Option<u64>,
    },
}

pub(super) async fn run(mut invocation: Invocation, SessionsFlags { action, all }: SessionsFlags) -> Result {
    invocation.default_to_headless();
    let json = invocation.json;
    with_daemon(&invocation, async |daemon| match action {
        None => list(daemon, all, json).await,
        Some(Action::Show { id }) => show(daemon, resolve(daemon, id).await?, json).await,
        Some(Action::Search(flags)) => search::search(daemon, flags, all, json).await,
        Some(Action::Fork { id, before }) => {
            let fork = Fork { session: resolve(daemon, id).await?, before };
            let copy: Header = daemon.call(SESSIONS, "fork", fork).await?;
            if json { output::json(&copy) } else { output::content(&copy.id) }
        }
    })
    .await
}

pub(super) async fn resolve(daemon: &Connection, start: String) -> Result<String> {
    Ok(daemon.call::<Id>(SESSIONS, "resolve", Id { session: start }).await?.session)
}

/// A session's header and length, without its events.
pub(super) async fn position(daemon: &Connection, session: &str) -> Result<Position> {
    daemon.call(SESSIONS, "read", Read::position(session)).await
}

async fn list(daemon: &Connection, all: bool, json: bool) -> Result {
    let sessions: Vec<Summary> = daemon.call(SESSIONS, "list", List { all, ..List::default() }).await?;
    if json {
        return output::json(&sessions);
    }
    if sessions.is_empty() {
        output::remark(if all { "There are no sessions." } else { "This workspace has no sessions; try --all." });
        return Ok(());
    }
    let mut table = Table::new(["ID", "UPDATED", "TITLE"]);
    for Summary { header, title, updated_at, .. } in sessions {
        table.row([(header.id, STRONG), (local_time(updated_at), DIM), (title, PLAIN)]);
        if all {
            table.note(&header.workspace, DIM);
        }
    }
    output::text(&table.to_string())
}

fn local_time(milliseconds: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(milliseconds as i64).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

async fn show(daemon: &Connection, session: String, json: bool) -> Result {
    let (mut transcript, mut rest) = (Transcript::recorded(), Some(0));
    let mut print =
        |batch: Json| {
            batch.decode::<Vec<Event>>().map_err(failed)?.iter().try_for_each(|event| {
                if json { output::content(Json::of(event).text()) } else { transcript.show(event) }
            })
        };
    while let Some(from) = rest {
        let page = Read { session: session.clone(), from, max_bytes: Some(PAGE_BYTES), ..Read::default() };
        rest = daemon.stream(SESSIONS, "read", page, &mut print).await?.decode::<Position>().map_err(failed)?.rest;
    }
    transcript.finish()
}
