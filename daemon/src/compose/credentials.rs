//! A key and its server's address, kept in plugd's home for the rows that name them with `credentials`.

use super::Variables;
use super::sources::Sources;
use crate::home::Home;
use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    format: u64,
    key: Option<String>,
    base_url: Option<String>,
}

impl Credentials {
    /// None if there is nothing to keep.
    pub fn new(key: Option<String>, base_url: Option<String>) -> Option<Self> {
        (key.is_some() || base_url.is_some()).then_some(Self { format: FORMAT, key, base_url })
    }

    pub fn file(name: &str) -> anyhow::Result<PathBuf> {
        Ok(std::path::absolute(Home::locate()?)?.join("credentials").join(format!("{name}.json")))
    }

    pub(super) fn is_name(name: &str) -> bool {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    }

    /// Adds what is stored to a process's variables, and the key to `secrets`.
    pub(super) fn give(
        name: &str,
        sources: &mut Sources,
        env: &mut Variables,
        secrets: &mut Vec<(String, String)>,
    ) -> anyhow::Result<()> {
        let file = Self::file(name)?;
        let Some(text) = sources.read_if_present(&file)? else { return Ok(()) };
        // The parser's error could quote the key.
        let stored = serde_json::from_str(&text).ok();
        let Self { format, key, base_url } =
            stored.with_context(|| format!("{} is damaged; enter the key again, or delete it", file.display()))?;
        ensure!(format == FORMAT, "{} has format {format}, and this plugd reads only {FORMAT}", file.display());
        let key = key.map(|key| (variable(name, "STORED_KEY"), key));
        secrets.extend(key.clone());
        env.extend(key.into_iter().chain(base_url.map(|url| (variable(name, "STORED_URL"), url))));
        Ok(())
    }
}

/// The name that an adapter reads.
pub fn variable(provider: &str, suffix: &str) -> String {
    format!("{}_{suffix}", provider.to_uppercase().replace(['.', '-'], "_"))
}
