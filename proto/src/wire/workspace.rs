//! The folder that tools work in, and what they must leave alone.

use crate::{Code, Fault};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Asks what is so now. A reload changes `protected`, so ask again for each call that writes.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DescribeWorkspace {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Workspace {
    /// Absolute, with no links.
    pub root: PathBuf,
    /// Whether `--workspace` was given.
    pub named: bool,
    /// plugd's own folder, which holds its tokens and sockets. Absolute, with no links.
    pub home: PathBuf,
    /// The files and folders that decide what the daemon runs, some of which may not exist. They are absolute, but may
    /// lead through links and `..`.
    pub protected: Vec<PathBuf>,
    /// The daemon's process id.
    pub pid: u32,
    /// Whether the daemon runs until it is stopped. One that ends with its last client should start no work unasked.
    pub lasting: bool,
}

impl Workspace {
    /// Fails with `PENDING` in a folder that a client merely started in, such as `/` or the user's home.
    pub fn require_deliberate(&self) -> Result<(), Fault> {
        if self.named || !self.home.starts_with(&self.root) {
            return Ok(());
        }
        Err(Code::Pending.fault(format!(
            "plugd was started in {}, which holds its own home; name the folder to work in with --workspace DIR",
            self.root.display()
        )))
    }
}
