//! What a wire format gives an adapter, and what all formats have in common.

use super::failure::malformed;
use super::history::Step;
use super::memo::Written;
use super::settings::Settings;
use plugd_sdk::agent::llm::{Chunk, Failure, Finish, Request, Usage};
use serde_json::Value;
use std::ops::ControlFlow;
use url::Url;

pub const MAX_REPLY_BYTES: usize = 8 << 20;
pub const MAX_BLOCKS: usize = 1024;

/// A wire format. A value of it is the state of one reply that is being read.
pub trait Format: Sized + Send + 'static {
    /// The provider of a row that names none.
    const PROVIDER: &str;
    const REPLY_PATH: &str;
    const MODELS_PATH: &str;

    /// What goes between a base URL and those paths.
    fn version(base: &Url) -> &'static str;

    fn headers(key: Option<&str>) -> Vec<(&'static str, String)>;

    /// Adds the request's steps to what is `written`. Gives the body, and the reader of its reply.
    fn ask(
        settings: &Settings,
        request: &Request<Vec<Step>>,
        written: &mut Written,
    ) -> serde_json::Result<(Vec<u8>, Self)>;

    /// Reads one event's data into deltas, and breaks at the last event.
    fn read(&mut self, data: &[u8], deltas: &mut Vec<Chunk>) -> Result<ControlFlow<()>, Failure>;

    fn usage(&self) -> Option<Usage>;

    /// Why the reply ended and its replay state, or None if the server has not said.
    fn finish(self) -> Option<(Finish, Option<Value>)>;
}

/// Numbers a reply's blocks by their first appearance.
#[derive(Default)]
pub struct Numbering {
    pub count: usize,
}

impl Numbering {
    /// A block's index, which it is given now if it has none.
    pub fn index(&mut self, block: &mut Option<usize>) -> usize {
        let index = *block.get_or_insert(self.count);
        self.count = self.count.max(index + 1);
        index
    }
}

pub fn too_large() -> Failure {
    malformed(format!("it is over the limit of {MAX_REPLY_BYTES} bytes or {MAX_BLOCKS} blocks"))
}
