//! `llm-anthropic`: Anthropic's Messages.

mod reply;
mod request;
mod thinking;

use super::adapter;
use super::format::Format;
use super::history::Step;
use super::memo::Written;
use super::settings::Settings;
use plugd_sdk::agent::llm::{Chunk, Failure, Finish, Request, Usage};
use reply::Reader;
use serde_json::Value;
use std::ops::ControlFlow;
use url::Url;

impl Format for Reader {
    const PROVIDER: &str = "anthropic";
    const REPLY_PATH: &str = "/messages";
    const MODELS_PATH: &str = "/models?limit=1000";

    /// Anthropic's own clients take a base URL without it, but people write both.
    fn version(base: &Url) -> &'static str {
        if base.path().trim_end_matches('/').ends_with("/v1") { "" } else { "/v1" }
    }

    fn headers(key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.into()));
        [("anthropic-version", "2023-06-01".into())].into_iter().chain(key).collect()
    }

    fn ask(
        settings: &Settings,
        request: &Request<Vec<Step>>,
        written: &mut Written,
    ) -> serde_json::Result<(Vec<u8>, Self)> {
        request::body(settings, request, written).map(|(body, prefix)| (body, Self::after(prefix)))
    }

    fn read(&mut self, data: &[u8], deltas: &mut Vec<Chunk>) -> Result<ControlFlow<()>, Failure> {
        self.event(data, deltas)
    }

    fn usage(&self) -> Option<Usage> {
        self.usage
    }

    fn finish(self) -> Option<(Finish, Option<Value>)> {
        self.ending()
    }
}

pub fn main() -> std::io::Result<()> {
    adapter::run::<Reader>()
}
