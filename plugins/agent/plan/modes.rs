//! Which sessions are in plan mode. Their logs say so, and only how far each has been read is kept here.

use crate::recent::Recent;
use parking_lot::Mutex;
use plugd_sdk::agent::events::{Compaction, Data, Event, UserMessage};
use plugd_sdk::agent::llm::Block;
use plugd_sdk::agent::sessions::{Position, Read, SESSIONS, UNKNOWN_SESSION};
use plugd_sdk::{Context, Result};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// The `source` of the notices.
pub const SOURCE: &str = "plan-mode";
pub const OFF: &str = "Plan mode is off. You can make changes again.";

static KNOWN: LazyLock<Mutex<Recent<String, Mode>>> = LazyLock::new(|| Mutex::new(Recent::new(1024)));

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
    next: u64,
}

impl Mode {
    /// Reads what is new in the log each time, since another daemon may have had the session meanwhile.
    pub async fn of(context: &Context, session: &str) -> Result<Self> {
        let session = session.to_owned();
        let known = KNOWN.lock().get(&session).copied().unwrap_or_default();
        let mode = match known.read_on(context, &session).await {
            // Somebody has cut the log short.
            Ok(mode) if mode.next < known.next => Self::default().read_on(context, &session).await?,
            // It is no agent's, unless it has been seen to have a log.
            Err(fault) if known.next == 0 && fault.code.as_deref() == Some(UNKNOWN_SESSION) => return Ok(known),
            read => read?,
        };
        KNOWN.lock().set(session, mode);
        Ok(mode)
    }

    async fn read_on(mut self, context: &Context, session: &str) -> Result<Self> {
        let types = Some([Switch::TYPE, UserMessage::TYPE, Compaction::TYPE].map(Into::into).into());
        let read = Read { session: session.into(), from: self.next, types, ..Read::default() };
        let mut stream = context.stream(SESSIONS, "read", read).await?;
        while let Some(events) = stream.next::<Vec<Event>>().await? {
            events.iter().try_for_each(|event| self.take(event))?;
        }
        Ok(Self { next: stream.finish::<Position>().await?.next, ..self })
    }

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

    /// Whether the model has yet to be told of it.
    pub fn is_news(&self) -> bool {
        if self.active { self.told_at.is_none_or(|seq| seq < self.kept_from) } else { self.told_at.is_some() }
    }
}
