//! What the plugins share that hand an agent a message while nobody watches, and must do so exactly once.

pub mod complaints;
pub mod records;

use super::pages::read_to_end;
use plugd_sdk::agent::agents::{AGENTS, Delivery, Open, Send, Status};
use plugd_sdk::agent::events::{Data, Discarded, Event, Inserted, UserMessage};
use plugd_sdk::agent::llm::Block;
use plugd_sdk::agent::sessions::{Append, Appended, Id, Position, Read, SESSIONS, UNKNOWN_SESSION};
use plugd_sdk::{Context, Empty, Fault, Result};

/// A message that differs from every other of its source in its session, so the log tells what has become of it.
pub struct Errand<'a> {
    pub session: &'a str,
    pub source: &'a str,
    pub text: &'a str,
    /// It was not sent before this `seq`.
    pub from: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Unsent,
    /// In the inbox, at this `seq`.
    Waiting(u64),
    /// A turn has taken it, or a person has cancelled it.
    Taken {
        seq: u64,
        time: u64,
    },
}

pub fn is_gone(fault: &Fault) -> bool {
    fault.code.as_deref() == Some(UNKNOWN_SESSION)
}

/// Makes the session this daemon's. It also waits for a `send` that a dead process has left under way.
pub async fn open(context: &Context, session: &str) -> Result<Status> {
    context.call(AGENTS, "open", Open { session: session.into(), model: None }).await
}

impl Errand<'_> {
    /// [`open`] the session first.
    pub async fn progress(&self, context: &Context) -> Result<Progress> {
        let (types, mut progress) = ([Inserted::TYPE, UserMessage::TYPE, Discarded::TYPE], Progress::Unsent);
        let follow = |event: &Event| self.after(progress, event).map(|next| progress = next);
        read_to_end(context, self.session, self.from, &types, follow).await?;
        Ok(progress)
    }

    fn after(&self, progress: Progress, event: &Event) -> Result<Progress> {
        let is_this = |mail: Inserted| {
            mail.source.as_deref() == Some(self.source)
                && matches!(&mail.message.content[..], [Block::Text { text }] if text == self.text)
        };
        Ok(match progress {
            Progress::Unsent if event.read()?.is_some_and(is_this) => Progress::Waiting(event.seq),
            Progress::Waiting(seq) if taken_by(event)? == Some(seq) => Progress::Taken { seq, time: event.time },
            unchanged => unchanged,
        })
    }

    /// Sends it, unless it was sent before a crash and only lacks its turn.
    pub async fn start(&self, context: &Context, progress: Progress) -> Result<()> {
        let session = self.session.into();
        let Empty {} = if progress == Progress::Unsent {
            let (content, source) = (vec![Block::Text { text: self.text.into() }], Some(self.source.into()));
            context.call(AGENTS, "send", Send { session, content, delivery: Delivery::Followup, source }).await?
        } else {
            context.call(AGENTS, "resume", Id { session }).await?
        };
        Ok(())
    }

    /// Puts the log on the disk, so that the sender may forget the message.
    pub async fn secure(&self, context: &Context) -> Result<()> {
        let append = Append { session: self.session.into(), events: Vec::new(), sync: true };
        context.call::<Appended>(SESSIONS, "append", append).await.map(drop)
    }
}

/// The `seq` of the message that an event takes out of the inbox.
fn taken_by(event: &Event) -> Result<Option<u64>> {
    let delivered = event.read::<UserMessage>()?.and_then(|it| it.queued);
    Ok(delivered.or(event.read::<Discarded>()?.map(|it| it.queued)))
}

/// The `seq` that the session's next event will get.
pub async fn end_of(context: &Context, session: &str) -> Result<u64> {
    Ok(context.call::<Position>(SESSIONS, "read", Read::position(session)).await?.next)
}
