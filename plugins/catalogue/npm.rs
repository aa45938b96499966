//! dsh plugins, which are the npm packages with one keyword.

use super::endpoint::Endpoint;
use super::runners::{NPM, Runner};
use super::{MAX_PAGES, failed, keep, one_line};
use plugd_sdk::Result;
use plugd_sdk::catalogue::{Offer, Plan};
use serde::Deserialize;
use std::process::Stdio;

const KEYWORD: &str = "dsh-plugin";

#[derive(Deserialize)]
struct Page {
    objects: Vec<Hit>,
    total: usize,
}

#[derive(Deserialize)]
struct Hit {
    package: Package,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    description: Option<String>,
    #[serde(default)]
    keywords: serde_json::Value,
}

/// Gives whether there is more.
pub async fn search(address: &str, words: &str, limit: usize, offers: &mut Vec<Offer>) -> Result<bool> {
    let address = if address.is_empty() { own_registry().await? } else { address.into() };
    let (endpoint, text) = (Endpoint::new(&address)?, format!("keywords:{KEYWORD} {words}"));
    let (size, mut from) = (limit.to_string(), 0_usize);
    for _ in 0..MAX_PAGES {
        let offset = from.to_string();
        let query = [("text", text.trim()), ("size", &*size), ("from", &*offset)];
        let Page { objects, total } = endpoint.get(&["-", "v1", "search"], &query).await?;
        from += objects.len();
        let is_last = objects.is_empty() || from >= total;
        // Some mirrors ignore the qualifier.
        for Hit { package } in objects.into_iter().filter(|hit| hit.package.is_plugin()).take(limit + 1) {
            keep(offers, package.offer());
        }
        if is_last || offers.len() >= limit {
            return Ok(!is_last);
        }
    }
    Ok(true)
}

async fn own_registry() -> Result<String> {
    let mut npm = tokio::process::Command::new("npm");
    // Away from the workspace, whose .npmrc an installation does not read either.
    npm.args(["config", "get", "registry", "--no-update-notifier"]).current_dir("/");
    let output = npm.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output = output.map_err(|error| failed(format!("it needs npm on PATH: {error}")))?;
    if !output.status.success() {
        return Err(failed("`npm config get registry` failed; mend npm's config, or set npmRegistry"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

impl Package {
    fn is_plugin(&self) -> bool {
        self.keywords.as_array().is_some_and(|all| all.iter().any(|keyword| keyword == KEYWORD))
    }

    fn offer(self) -> Offer {
        let pinned = Runner::pin(&NPM, &self.name, &self.version);
        let (name, version) = (one_line(&self.name), one_line(&self.version));
        let shown = |spec: &String| {
            let mounting = "Then its plugin, or the rows of its bundle, run as you. npm does not list their variables.";
            vec![format!("npm install --ignore-scripts {spec}"), mounting.into()]
        };
        Offer {
            source: format!("npm:{name}@{version}"),
            description: one_line(&self.description.unwrap_or_default()),
            shown: pinned.as_ref().map(shown).unwrap_or_default(),
            plan: pinned.is_ok().then_some(Plan::Package),
            problem: pinned.err(),
            name,
            version,
        }
    }
}
