//! The deliveries that were accepted and are not done, and a mark for each of the others.

use crate::agent::errands::records::Records;
use jiff::Timestamp;
use plugd_sdk::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct Pending {
    /// The [`key`]s of its body and its id.
    pub keys: Vec<String>,
    pub received: Timestamp,
    pub session: String,
    pub prompt: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    Session(String),
    IgnoredEvent(String),
}

pub struct Ledger {
    /// The oldest first.
    pub pending: Vec<Arc<Pending>>,
    queue: Records,
    marks: Records,
    _lock: File,
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A file name for these parts. Only the last may hold a zero.
pub fn key(parts: &[&[u8]]) -> String {
    hex(&parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize()[..16])
}

impl Ledger {
    pub async fn open(context: &Context) -> Result<Self> {
        let workspace = context.describe_workspace().await?;
        let owner = key(&[workspace.root.as_os_str().as_bytes(), context.row().as_bytes()]);
        let [queue, marks] =
            ["pending", "seen"].map(|it| Records(workspace.home.join("webhooks").join(&owner).join(it)));
        let _lock = queue.lock().await?;
        let mut pending = Vec::new();
        for name in queue.names()? {
            pending.extend(queue.read::<Pending>(&name)?.map(Arc::new));
        }
        pending.sort_by_key(|it| it.received);
        Ok(Self { pending, queue, marks, _lock })
    }

    /// What became of an earlier delivery with this key.
    pub fn recall(&self, key: &str) -> Result<Option<Mark>> {
        match self.pending.iter().find(|it| it.keys.iter().any(|own| own == key)) {
            Some(earlier) => Ok(Some(Mark::Session(earlier.session.clone()))),
            None => self.marks.read(key),
        }
    }

    pub fn ignore(&self, key: &str, event: &str) -> Result<()> {
        match self.recall(key)? {
            Some(_) => Ok(()),
            None => self.marks.write(key, &Mark::IgnoredEvent(event.into())),
        }
    }

    pub fn add(&mut self, delivery: Pending) -> Result<()> {
        self.queue.write(&delivery.session, &delivery)?;
        self.pending.push(Arc::new(delivery));
        Ok(())
    }

    pub fn settle(&mut self, Pending { keys, session, .. }: &Pending) -> Result<()> {
        keys.iter().try_for_each(|key| self.marks.write(key, &Mark::Session(session.clone())))?;
        self.queue.remove(session)?;
        self.pending.retain(|it| it.session != *session);
        Ok(())
    }
}
