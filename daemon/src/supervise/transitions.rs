//! Telling watchers of each change of state. A restart is over in milliseconds, so asking for the status would miss it.

use super::Supervisor;
use crate::lifecycle::{RowId, State};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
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
    states: HashMap<RowId, States>,
}

/// Of a row, and of its parts by name.
type States = BTreeMap<Option<String>, State>;

impl Supervisor {
    pub(super) fn watch(&mut self) -> broadcast::Receiver<Transition> {
        let watchers = self.watchers.take().unwrap_or_else(|| Watchers {
            sender: broadcast::Sender::new(BACKLOG),
            states: self.seats.keys().filter_map(|id| Some((*id, self.states_of(*id)?))).collect(),
        });
        self.watchers.insert(watchers).sender.subscribe()
    }

    pub(super) fn tell_watchers(&mut self) {
        let Some(mut watchers) = self.watchers.take().filter(|it| it.sender.receiver_count() > 0) else { return };
        let time = Timestamp::now();
        for seat in self.machine.stirred() {
            // An instance counts towards the state of its row.
            let id = self.seats.get(&seat).map_or(seat, |seat| RowId(seat.row.index));
            let before = watchers.states.remove(&id).unwrap_or_default();
            let Some(states) = self.states_of(id) else { continue };
            for (part, state) in states.iter().filter(|(part, state)| before.get(*part) != Some(*state)) {
                let (row, from) = (self.seats[&id].row.id.clone(), before.get(part).copied());
                let _ = watchers.sender.send(Transition { time, row, part: part.clone(), from, state: *state });
            }
            watchers.states.insert(id, states);
        }
        self.watchers = Some(watchers);
    }

    fn states_of(&self, id: RowId) -> Option<States> {
        let seat = self.seats.get(&id).filter(|_| self.machine.has_row(id))?;
        let units = self.machine.view(id).units;
        let parts = units[1..].iter().map(|unit| (unit.part.map(String::from), unit.state));
        Some(parts.chain([(None, self.shown_state(&seat.row, units[0].state))]).collect())
    }
}
