//! `catalogue`: searches npm for dsh plugins, and an MCP registry for servers. It installs nothing.

mod endpoint;
mod inputs;
mod npm;
mod registry;
mod runners;
mod server;

use futures_util::future::join_all;
use plugd_sdk::catalogue::{CATALOGUE, Catalogue, Lookup, MAX_LIMIT, Offer, Search, Shelf, USUAL_LIMIT};
use plugd_sdk::{Call, Context, Fault, Plugin, Result, Service};
use serde::Deserialize;
use std::time::Duration;

const MAX_PAGES: usize = 5;
const MAX_WORDS_BYTES: usize = 200;
const MAX_DESCRIPTION: usize = 500;

#[derive(Clone, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    /// Where to search for dsh plugins. If empty, the registry in npm's own config.
    npm_registry: String,
    /// Where to search for MCP servers. If empty, `PLUGD_MCP_REGISTRY`, or else the official registry.
    mcp_registry: String,
    /// How long each catalogue has for all of its pages.
    #[schemars(range(min = 1))]
    timeout_ms: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self { npm_registry: String::new(), mcp_registry: String::new(), timeout_ms: 20_000 }
    }
}

impl Config {
    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = tokio::time::timeout(Duration::from_millis(self.timeout_ms), work).await;
        outcome.map_err(|_| failed(format!("it did not answer within {} ms", self.timeout_ms)))?
    }
}

fn failed(message: impl Into<String>) -> Fault {
    Fault::coded("CATALOGUE_FAILED", message.into())
}

/// A catalogue's text as one short line, so that it cannot pass for a line of plugd's.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_DESCRIPTION).collect()
}

async fn search(config: Config, Search { words, limit, only }: Search, call: Call) -> Result<Vec<Shelf>> {
    let limit = limit.unwrap_or(USUAL_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) || words.len() > MAX_WORDS_BYTES {
        return Err(failed(format!(
            "give a limit from 1 to {MAX_LIMIT}, and at most {MAX_WORDS_BYTES} bytes of words"
        )));
    }
    let wanted = only.map_or(vec![Catalogue::Npm, Catalogue::Mcp], |only| vec![only]);
    let shelves: Vec<_> = wanted.into_iter().map(|catalogue| shelf(&config, catalogue, &words, limit)).collect();
    call.until_cancelled(join_all(shelves)).await
}

async fn shelf(config: &Config, catalogue: Catalogue, words: &str, limit: usize) -> Shelf {
    let mut offers = Vec::new();
    let outcome = match catalogue {
        Catalogue::Npm => config.in_time(npm::search(&config.npm_registry, words, limit, &mut offers)).await,
        Catalogue::Mcp => config.in_time(registry::search(&config.mcp_registry, words, limit, &mut offers)).await,
    };
    let more = offers.len() > limit || matches!(outcome, Ok(true));
    offers.truncate(limit);
    Shelf { catalogue, offers, more, error: outcome.err().map(|fault| one_line(&fault.message)) }
}

/// Pages may overlap, since a catalogue changes between them.
fn keep(offers: &mut Vec<Offer>, offer: Offer) {
    if !offers.iter().any(|kept| kept.name == offer.name) {
        offers.push(offer);
    }
}

async fn look_up(config: Config, lookup: Lookup, call: Call) -> Result<Offer> {
    let found = call.until_cancelled(config.in_time(registry::look_up(&config.mcp_registry, &lookup))).await?;
    found.map_err(|fault| failed(format!("cannot get {} from the MCP registry: {}", lookup.name, fault.message)))
}

async fn apply(context: Context, config: Config) -> Result<()> {
    let for_search = config.clone();
    let service = Service::new(CATALOGUE)
        .method("search", move |params, call| search(for_search.clone(), params, call))
        .method("server", move |params, call| look_up(config.clone(), params, call));
    context.register(service).await.map(drop)
}

pub fn main() -> std::io::Result<()> {
    Plugin::new(CATALOGUE).provides([CATALOGUE]).no_gates().apply(apply).run()
}
