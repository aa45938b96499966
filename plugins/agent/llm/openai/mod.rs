//! `llm-openai`: OpenAI's Chat Completions, which DeepSeek, llama.cpp, Ollama, vLLM and many others speak too.

mod reply;
mod request;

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
    const PROVIDER: &str = "openai";
    const REPLY_PATH: &str = "/chat/completions";
    const MODELS_PATH: &str = "/models";

    /// People often give a local server's bare address.
    fn version(base: &Url) -> &'static str {
        if base.path() == "/" && !request::is_deepseek(base) { "/v1" } else { "" }
    }

    fn headers(key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn ask(
        settings: &Settings,
        request: &Request<Vec<Step>>,
        written: &mut Written,
    ) -> serde_json::Result<(Vec<u8>, Self)> {
        Ok((request::body(settings, request, written)?, Self::new(&settings.provider, written.steps())))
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
