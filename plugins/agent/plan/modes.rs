//! Which sessions are in plan mode. Their logs say so.

use crate::agent::digest::{Digest, Digests};
use plugd_sdk::agent::events::{Compaction, Data, Event, UserMessage};
use plugd_sdk::agent::llm::Block;
use plugd_sdk::{Context, Result};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// The `source` of the notices.
pub const SOURCE: &str = "plan-mode";
pub const OFF: &str = "Plan mode is off. You can make changes again.";

static KNOWN: LazyLock<Digests<Mode>> = LazyLock::new(Digests::default);

#[derive(Serialize, Deserialize)]
pub struct Switch {
    pub active: bool,
}

impl Data for Switch {
    const TYPE: &str = "plan/mode";
}

#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub active: bool,
    /// The `seq` of the last notice, if it said that the mode is on.
    told_at: Option<u64>,
    /// The model no longer sees the messages before this `seq`.
    kept_from: u64,
}

impl Digest for Mode {
    const TYPES: &[&str] = &[Switch::TYPE, UserMessage::TYPE, Compaction::TYPE];

    fn take(&mut self, event: &Event) -> Result<()> {
        if let Some(Switch { active }) = event.read()? {
            self.active = active;
        } else if let Some(Compaction { keep_from, .. }) = event.read()? {
            self.kept_from = keep_from;
        } else if let Some(UserMessage { message, source, .. }) = event.read()?
            && source.as_deref() == Some(SOURCE)
        {
            self.told_at = (message.content != [Block::Text { text: OFF.into() }]).then_some(event.seq);
        }
        Ok(())
    }
}

impl Mode {
    pub async fn of(context: &Context, session: &str) -> Result<Self> {
        KNOWN.of(context, session).await
    }

    /// Whether the model has yet to be told of it.
    pub fn is_news(&self) -> bool {
        if self.active { self.told_at.is_none_or(|seq| seq < self.kept_from) } else { self.told_at.is_some() }
    }
}
