//! What an operator can do with any session's job. None of it takes output or news from the job's owner.

use super::{Entry, Jobs};
use plugd_proto::wire::Job;
use std::collections::VecDeque;
use std::sync::Arc;
use tokio::sync::watch;

const TAIL_BYTES: usize = 16 << 10;

/// The end of a job's output, whether or not its owner has read it.
#[derive(Default)]
pub struct Tail {
    bytes: VecDeque<u8>,
    is_cut: bool,
}

impl Tail {
    pub(super) fn push(&mut self, text: &str) {
        self.is_cut |= self.bytes.len() + text.len() > TAIL_BYTES;
        self.bytes.extend(&text.as_bytes()[text.len().saturating_sub(TAIL_BYTES)..]);
        self.bytes.drain(..self.bytes.len().saturating_sub(TAIL_BYTES));
    }

    /// A line whose start is lost is left out, since it may begin in the middle of a secret.
    pub fn text(&self) -> String {
        let bytes: Vec<u8> = self.bytes.iter().copied().skip_while(|byte| self.is_cut && *byte != b'\n').collect();
        format!("{}{}", if self.is_cut { "[earlier output is not shown]" } else { "" }, String::from_utf8_lossy(&bytes))
    }
}

impl Jobs {
    /// Fires when a job starts or changes its status.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn tail(&self, id: &str) -> Option<watch::Receiver<Tail>> {
        Some(self.entry(id)?.tail.subscribe())
    }

    pub fn kill_as_operator(&self, id: &str) -> Option<Job> {
        let entry = self.entry(id)?;
        self.stop(&entry, Some("an operator killed it".into()));
        Some(entry.state.lock().job.clone())
    }

    fn entry(&self, id: &str) -> Option<Arc<Entry>> {
        self.all.lock().iter().find(|entry| entry.state.lock().job.id == id).cloned()
    }
}
