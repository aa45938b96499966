//! What each session has mounted. Its log says so, and only how far that has been read is kept here.

use crate::agent::pages::read_to_end;
use crate::recent::Recent;
use parking_lot::Mutex;
use plugd_sdk::agent::events::{Data, Event};
use plugd_sdk::wire::ToolDefinition;
use plugd_sdk::{Context, Fault, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

static KNOWN: LazyLock<Mutex<Recent<String, Ledger>>> = LazyLock::new(|| Mutex::new(Recent::new(32)));

/// It replaces any of the same name.
#[derive(Serialize, Deserialize)]
pub struct Mounted {
    /// The session that it was approved for. A fork copies the event, but has another id.
    pub session: String,
    pub name: String,
    pub source: String,
    pub tools: Vec<ToolDefinition>,
}

impl Data for Mounted {
    const TYPE: &str = "extension/mounted";
}

#[derive(Serialize, Deserialize)]
pub struct Unmounted {
    pub name: String,
}

impl Data for Unmounted {
    const TYPE: &str = "extension/unmounted";
}

#[derive(Clone, Default)]
pub struct Ledger {
    /// By name, each with the `seq` of its event.
    pub mounts: BTreeMap<String, (u64, Arc<Mounted>)>,
    next: u64,
}

impl Ledger {
    /// Reads what is new in the log each time, since another daemon may have had the session meanwhile.
    pub async fn of(context: &Context, session: &str) -> Result<Self> {
        let known = KNOWN.lock().get(&session.to_owned()).cloned().unwrap_or_default();
        let read_before = known.next;
        let mut ledger = known.read_on(context, session).await?;
        // Somebody has cut the log short.
        if ledger.next < read_before {
            ledger = Self::default().read_on(context, session).await?;
        }
        KNOWN.lock().set(session.into(), ledger.clone());
        Ok(ledger)
    }

    pub fn find(&self, name: &str) -> Result<&(u64, Arc<Mounted>)> {
        self.mounts.get(name).ok_or_else(|| {
            let message = format!("this session has no extension {name:?}; it has {:?}", self.mounts.keys());
            Fault::coded("UNKNOWN_EXTENSION", message)
        })
    }

    async fn read_on(mut self, context: &Context, session: &str) -> Result<Self> {
        let types = [Mounted::TYPE, Unmounted::TYPE];
        self.next = read_to_end(context, session, self.next, &types, |event| self.take(event, session)).await?;
        Ok(self)
    }

    fn take(&mut self, event: &Event, session: &str) -> Result<()> {
        if let Some(mounted) = event.read::<Mounted>()?.filter(|mounted| mounted.session == session) {
            self.mounts.insert(mounted.name.clone(), (event.seq, Arc::new(mounted)));
        } else if let Some(Unmounted { name }) = event.read()? {
            self.mounts.remove(&name);
        }
        Ok(())
    }
}
