//! Telling watchers of each change of state. A restart is over in milliseconds, so asking for the status would miss it.

use super::Supervisor;
use crate::lifecycle::{RowId, State};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use tokio::sync::broadcast;

/// How many transitions a watcher may fall behind.
const BACKLOG: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transition {
    /// The same for all that one event brought about.
    pub time: Timestamp,
    pub row: String,
    /// Set if it is one of the row's parts that has changed.
    pub part: Option<String>,
    /// None for a row or part that is new.
    pub from: Option<State>,
    pub state: State,
}

/// It exists only while someone watches.
pub(super) struct Watchers {
    sender: broadcast::Sender<Transition>,
    states: States,
}

type States = HashMap<(usize, Option<String>), State>;

impl Supervisor {
    pub(super) fn watch(&mut self) -> broadcast::Receiver<Transition> {
        let watchers = self.watchers.take().unwrap_or_else(|| Watchers {
            sender: broadcast::Sender::new(BACKLOG),
            states: self.compare_states(&States::new(), drop),
        });
        self.watchers.insert(watchers).sender.subscribe()
    }

    pub(super) fn tell_watchers(&mut self) {
        let Some(Watchers { sender, states }) = self.watchers.take().filter(|it| it.sender.receiver_count() > 0) else {
            return;
        };
        let states = self.compare_states(&states, |transition| drop(sender.send(transition)));
        self.watchers = Some(Watchers { sender, states });
    }

    fn compare_states(&self, before: &States, mut differs: impl FnMut(Transition)) -> States {
        let (time, mut states) = (Timestamp::now(), States::with_capacity(before.len()));
        for row in self.daemon.registry.rows().iter().filter(|row| self.seats.contains_key(&RowId(row.index))) {
            for unit in self.machine.view(RowId(row.index)).units {
                let key = (row.index, unit.part.map(String::from));
                let state = if unit.part.is_some() { unit.state } else { self.shown_state(row, unit.state) };
                // Parts of different parts can have one name.
                if states.contains_key(&key) {
                    continue;
                }
                let from = before.get(&key).copied();
                if from != Some(state) {
                    differs(Transition { time, row: row.id.clone(), part: key.1.clone(), from, state });
                }
                states.insert(key, state);
            }
        }
        states
    }
}
