//! Which subagents are running here, and which a parent's log says are. One that is only in the log was lost in a crash.

use super::child::close;
use crate::agent::digest::{Digest, Digests};
use crate::agent::turns::text_message;
use parking_lot::Mutex;
use plugd_sdk::agent::agents::{AGENTS, Open};
use plugd_sdk::agent::events::{Data, Event, UserMessage};
use plugd_sdk::agent::hooks::{self, Entry};
use plugd_sdk::agent::sessions::SESSION_BUSY;
use plugd_sdk::{Call, Code, Json, Level, Result};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

/// The `source` of a notice is this and the session that it is about.
const NOTICE: &str = "subagent:";

static PLACES: Mutex<Vec<Weak<Place>>> = Mutex::new(Vec::new());
static KNOWN: LazyLock<Digests<Unfinished>> = LazyLock::new(Digests::default);

#[derive(Clone, Serialize, Deserialize)]
pub struct Started {
    pub session: String,
    /// A fork of the parent has the event too, but not the subagent.
    pub parent: String,
    pub description: String,
}

impl Data for Started {
    const TYPE: &str = "subagent/start";
}

#[derive(Serialize, Deserialize)]
pub struct Ended {
    pub session: String,
}

impl Data for Ended {
    const TYPE: &str = "subagent/end";
}

/// A subagent counts as running for as long as this is kept.
pub struct Place {
    outermost: String,
    pub session: OnceLock<String>,
}

impl Place {
    pub fn take(sessions: &str, limit: usize) -> Result<Arc<Self>> {
        let outermost = sessions.split('/').next().unwrap_or(sessions);
        let mut places = PLACES.lock();
        places.retain(|place| place.strong_count() > 0);
        if places.iter().filter_map(Weak::upgrade).filter(|place| place.outermost == outermost).count() >= limit {
            return Err(Code::Overloaded.fault(format!("{limit} subagents are running already; wait for one")));
        }
        let place = Arc::new(Self { outermost: outermost.into(), session: OnceLock::new() });
        places.push(Arc::downgrade(&place));
        Ok(place)
    }
}

#[derive(Clone, Default)]
struct Unfinished(Vec<Started>);

impl Digest for Unfinished {
    const TYPES: &[&str] = &[Started::TYPE, Ended::TYPE, UserMessage::TYPE];

    fn take(&mut self, event: &Event) -> Result<()> {
        if let Some(started) = event.read()? {
            self.0.push(started);
        } else if let Some(Ended { session }) = event.read()? {
            self.0.retain(|child| child.session != session);
        } else if !self.0.is_empty()
            && let Some(UserMessage { source: Some(source), .. }) = event.read()?
        {
            self.0.retain(|child| source.strip_prefix(NOTICE) != Some(&child.session));
        }
        Ok(())
    }
}

/// Closes the lost subagents of a session, and tells its model where their work is.
pub async fn report_lost(hooks::Place { session: parent, .. }: hooks::Place, call: Call) -> Result<Option<Entry>> {
    // Before the log is read, or one that ends meanwhile would seem lost.
    let running: Vec<String> =
        PLACES.lock().iter().filter_map(|place| place.upgrade()?.session.get().cloned()).collect();
    let Unfinished(mut lost) = KNOWN.of(&call, &parent).await?;
    lost.retain(|child| child.parent == parent && !running.contains(&child.session));
    let mut notices = Vec::new();
    for Started { session, description, .. } in lost {
        // Opening it ends a turn that was left open, and fails if another daemon is running it.
        let opened = call.call::<Json>(AGENTS, "open", Open { session: session.clone(), model: None }).await;
        if opened.is_err_and(|fault| fault.code.as_deref() == Some(SESSION_BUSY)) {
            continue;
        }
        if let Err(fault) = close(&call, &session).await {
            call.log(Level::Warn, format!("cannot close the session {session}: {fault}"));
        }
        let message = text_message(format!(
            "The subagent for {} was cut off, and may have done some of its task. Its work is in the session {session}.",
            Json::of(&description)
        ));
        notices.push(UserMessage { message, source: Some(format!("{NOTICE}{session}")), queued: None });
    }
    if notices.is_empty() {
        return Ok(None);
    }
    let Entry::Enter { messages } = call.next().await? else { return Ok(None) };
    notices.extend(messages);
    Ok(Some(Entry::Enter { messages: notices }))
}
