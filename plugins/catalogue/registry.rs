//! The API of an MCP registry.

use super::endpoint::Endpoint;
use super::{MAX_PAGES, failed, keep, server};
use plugd_sdk::Result;
use plugd_sdk::catalogue::{Lookup, Offer};
use serde::Deserialize;
use serde_json::Value;

const OFFICIAL: &str = "https://registry.modelcontextprotocol.io";
const PAGE_SIZE: &str = "100";

#[derive(Deserialize)]
struct Page {
    /// Each is read by itself, so that a malformed one hides no other.
    servers: Vec<Value>,
    #[serde(default)]
    metadata: Value,
}

fn endpoint(address: &str) -> Result<Endpoint> {
    let inherited = std::env::var("PLUGD_MCP_REGISTRY").unwrap_or_default();
    Endpoint::new([address, &*inherited].into_iter().find(|it| !it.is_empty()).unwrap_or(OFFICIAL))
}

/// Gives whether there is more.
pub async fn search(address: &str, words: &str, limit: usize, offers: &mut Vec<Offer>) -> Result<bool> {
    let (endpoint, words, mut cursor) = (endpoint(address)?, words.to_lowercase(), String::new());
    // The registry looks for one piece of a name, so the other words are looked for here.
    let longest = words.split_whitespace().max_by_key(|word| word.len()).unwrap_or_default();
    for _ in 0..MAX_PAGES {
        let mut query = vec![("search", longest), ("version", "latest"), ("limit", PAGE_SIZE), ("cursor", &*cursor)];
        query.retain(|(_, value)| !value.is_empty());
        let page: Page = endpoint.get(&["v0.1", "servers"], &query).await?;
        for entry in page.servers.iter().filter(|entry| is_match(entry, &words)).take(limit + 1) {
            keep(offers, server::offer(entry, false));
        }
        cursor = page.metadata["nextCursor"].as_str().unwrap_or_default().into();
        if cursor.is_empty() || offers.len() >= limit {
            return Ok(!cursor.is_empty());
        }
    }
    Ok(true)
}

fn is_match(entry: &Value, words: &str) -> bool {
    let text = ["name", "title", "description"].map(|key| entry["server"][key].as_str().unwrap_or_default());
    let text = text.join(" ").to_lowercase();
    server::status(entry) != "deleted" && words.split_whitespace().all(|word| text.contains(word))
}

pub async fn look_up(address: &str, lookup: &Lookup) -> Result<Offer> {
    let (version, endpoint) = (lookup.version.as_deref().unwrap_or("latest"), endpoint(address)?);
    let entry: Value = endpoint.get(&["v0.1", "servers", &*lookup.name, "versions", version], &[]).await?;
    let offer = server::offer(&entry, lookup.allow_scripts);
    if offer.name != lookup.name || version != "latest" && offer.version != version {
        return Err(failed(format!("it answered with {} instead", offer.source)));
    }
    Ok(offer)
}
