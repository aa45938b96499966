//! What a plugin knows of sessions from their logs. Only that, and how far each has been read, is kept in memory.

use super::pages::read_to_end;
use crate::recent::Recent;
use parking_lot::Mutex;
use plugd_sdk::agent::events::Event;
use plugd_sdk::agent::sessions::UNKNOWN_SESSION;
use plugd_sdk::{Context, Result};

/// The sum of a log's events of some types.
pub trait Digest: Clone + Default {
    const TYPES: &[&str];

    fn take(&mut self, event: &Event) -> Result<()>;
}

/// Each with the `seq` that comes next.
pub struct Digests<D>(Mutex<Recent<String, (D, u64)>>);

impl<D> Default for Digests<D> {
    fn default() -> Self {
        Self(Mutex::new(Recent::new(1024)))
    }
}

impl<D: Digest> Digests<D> {
    /// Reads what is new in the log each time, since another daemon may have had the session meanwhile.
    pub async fn of(&self, context: &Context, session: &str) -> Result<D> {
        let session = session.to_owned();
        let (known, from) = self.0.lock().get(&session).cloned().unwrap_or_default();
        let (digest, next) = match read_on(context, &session, known, from).await {
            // Somebody has cut the log short.
            Ok((_, next)) if next < from => read_on(context, &session, D::default(), 0).await?,
            // It is no agent's, unless it has been seen to have a log.
            Err(fault) if from == 0 && fault.code.as_deref() == Some(UNKNOWN_SESSION) => return Ok(D::default()),
            read => read?,
        };
        self.0.lock().set(session, (digest.clone(), next));
        Ok(digest)
    }
}

async fn read_on<D: Digest>(context: &Context, session: &str, mut digest: D, from: u64) -> Result<(D, u64)> {
    let next = read_to_end(context, session, from, D::TYPES, |event| digest.take(event)).await?;
    Ok((digest, next))
}
