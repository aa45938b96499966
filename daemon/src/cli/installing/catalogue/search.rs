//! `plugin search`.

use super::ask;
use crate::cli::installing::arguments::Query;
use crate::cli::output::{self, DIM, PLAIN, STRONG, Table, WARY};
use crate::cli::{Invocation, Result, failed};
use crate::text::{harmless, shell_word};
use plugd_proto::catalogue::{Catalogue, Search, Shelf};

pub async fn search(invocation: &Invocation, query: Query) -> Result {
    let only = query.only.map(|name| if name == "npm" { Catalogue::Npm } else { Catalogue::Mcp });
    let search = Search { words: query.words.join(" "), limit: Some(query.limit), only };
    let shelves: Vec<Shelf> = ask(invocation, "search", search).await?;
    if invocation.json {
        output::json(&shelves)?;
    } else {
        show(&shelves)?;
    }
    let failure = |shelf: &Shelf| Some(format!("cannot search {}: {}", title(shelf), shelf.error.as_ref()?));
    let failures: Vec<String> = shelves.iter().filter_map(failure).collect();
    if failures.len() == shelves.len() {
        return Err(failed(failures.join("\n")));
    }
    failures.iter().for_each(|failure| output::remark(&harmless(&format!("plugd: {failure}"))));
    Ok(())
}

fn title(shelf: &Shelf) -> &'static str {
    match shelf.catalogue {
        Catalogue::Npm => "npm",
        Catalogue::Mcp => "the MCP registry",
    }
}

fn show(shelves: &[Shelf]) -> Result {
    let mut table = Table::new(["SOURCE", "DESCRIPTION"]);
    for offer in shelves.iter().flat_map(|shelf| &shelf.offers) {
        let style = if offer.problem.is_some() { DIM } else { STRONG };
        table.row([(shell_word(&offer.source), style), (output::summary(&offer.description), PLAIN)]);
        if let Some(problem) = &offer.problem {
            table.note(&format!("It cannot be run here: {problem}"), WARY);
        }
    }
    if shelves.iter().any(|shelf| !shelf.offers.is_empty()) {
        output::text(&table.to_string())?;
        output::remark("Install one with `plugd plugin add SOURCE`.");
    }
    for shelf in shelves {
        if shelf.more {
            output::remark(&format!("There may be more in {}; use other words, or a higher --limit.", title(shelf)));
        } else if shelf.offers.is_empty() && shelf.error.is_none() {
            output::remark(&format!("Nothing in {} matches.", title(shelf)));
        }
    }
    Ok(())
}
