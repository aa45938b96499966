//! The schedules, in a record for each session. Whoever changes one holds the folder's lock.

use super::rule::Rule;
use crate::agent::errands::records::Records;
use jiff::Timestamp;
use plugd_sdk::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    pub id: String,
    pub prompt: String,
    #[serde(flatten)]
    pub rule: Rule,
    /// When it is next due.
    #[schemars(with = "String")]
    pub scheduled_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub schedule: Schedule,
    /// Only the daemons of this one fire it.
    pub workspace: PathBuf,
    /// Its next message is not in the log before this `seq`.
    pub from: u64,
}

#[derive(Serialize, Deserialize)]
struct Record {
    schedules: Vec<Entry>,
}

pub struct Store {
    pub records: Records,
    pub workspace: PathBuf,
}

impl Store {
    pub fn load(&self, session: &str) -> Result<Vec<Entry>> {
        Ok(self.records.read::<Record>(session)?.map(|it| it.schedules).unwrap_or_default())
    }

    pub fn save(&self, session: &str, schedules: Vec<Entry>) -> Result<()> {
        match schedules.is_empty() {
            true => self.records.remove(session),
            false => self.records.write(session, &Record { schedules }),
        }
    }

    /// The place of the one that this workspace fires next.
    pub fn first(&self, entries: &[Entry]) -> Option<usize> {
        let own = entries.iter().enumerate().filter(|(_, it)| it.workspace == self.workspace);
        own.min_by_key(|(_, it)| it.schedule.scheduled_at).map(|(place, _)| place)
    }

    /// A record that cannot be read fires nothing, and so counts for nothing.
    pub fn count(&self) -> Result<usize> {
        let entries = self.records.names()?.into_iter().flat_map(|session| self.load(&session).unwrap_or_default());
        Ok(entries.filter(|it| it.workspace == self.workspace).count())
    }
}
