//! What the machine's state means to callers and operators.

use super::operations::SHUTTING_DOWN;
use super::restart::Stage;
use super::state::{Phase, Unit, Want};
use super::{Access, Action, Cold, GenerationId, Machine, Otherwise, ProcessId, RowId, SetbackKind, UnitId};
use crate::compose::ServiceKey;
use plugd_proto::wire::Need;
use serde::{Deserialize, Serialize};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Loading,
    Active,
    Idle,
    Unloading,
    Backoff,
    Failed,
    Stopped,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

pub struct UnitView<'a> {
    pub part: Option<&'a str>,
    pub need: Need,
    pub state: State,
    pub inject: &'a [ServiceKey],
    pub waiting_for: Vec<&'a ServiceKey>,
    pub error: Option<&'a str>,
    pub retry_at: Option<Instant>,
}

pub struct RowView<'a> {
    pub process: Option<ProcessId>,
    pub restarts: u32,
    pub was_active: bool,
    /// What a restart in progress is doing.
    pub restarting: Option<&'static str>,
    /// The plugin, and then its parts.
    pub units: Vec<UnitView<'a>>,
}

impl Machine {
    pub fn view(&self, id: RowId) -> RowView<'_> {
        let row = &self.rows[id.0];
        let restarting = row.restart.as_ref().map(|restart| match restart.stage {
            Stage::Describing => "starting the new process",
            Stage::Waiting(_) => "waiting for the calls that were running",
            Stage::Queued => "waiting for another restart",
            Stage::Holding(..) => "holding new calls until the rest finish",
            Stage::Disposing | Stage::Applying => "switching to the new process",
            Stage::Withdrawn => "making way for another row",
            Stage::Reinstating | Stage::Retreating { .. } | Stage::Restoring { .. } => "rolling back",
        });
        let units = self.units_of(id).into_iter().filter(|unit| !self.units[unit.0].is_dropped());
        let process = row.process.or(row.alive.last().copied());
        let (units, was_active) = (units.map(|unit| self.unit_view(unit)).collect(), self.units[row.root.0].was_active);
        RowView { process, restarts: row.restarts, was_active, restarting, units }
    }

    fn unit_view(&self, id: UnitId) -> UnitView<'_> {
        let (unit, state) = (&self.units[id.0], self.state(id));
        UnitView {
            part: unit.part.as_ref().map(|part| &*part.name),
            need: unit.part.as_ref().map_or(Need::Gate, |part| part.need),
            state,
            inject: &unit.inject,
            waiting_for: if state == State::Pending { self.missing(unit).collect() } else { Vec::new() },
            error: unit.last_error.as_deref(),
            retry_at: unit.failure.as_ref().and_then(|failure| failure.retry_at),
        }
    }

    /// Whether the generation's registrations are still wanted: it is applying or active, and not on its way out.
    pub fn is_wanted(&self, id: GenerationId) -> bool {
        self.generations.get(&id).is_some_and(|generation| !generation.leaving)
    }

    /// The names that lead from a row's plugin to one of its parts.
    pub fn path(&self, id: UnitId) -> &[String] {
        self.units.get(id.0).and_then(|unit| unit.part.as_ref()).map_or(&[], |part| &part.path)
    }

    fn state(&self, id: UnitId) -> State {
        let (unit, row) = (&self.units[id.0], &self.rows[self.units[id.0].row.0]);
        let generation = unit.outgoing.or(unit.current).map(|id| &self.generations[&id]);
        match (generation, &unit.failure) {
            (_, Some(failure)) => match (failure.setback.kind, failure.retry_at) {
                (SetbackKind::Quit | SetbackKind::Crashed, Some(_)) => State::Backoff,
                (SetbackKind::Quit, None) => State::Stopped,
                (SetbackKind::Deferred, _) => State::Pending,
                _ => State::Failed,
            },
            (Some(generation), _) if generation.leaving => State::Unloading,
            (Some(generation), _) if generation.phase == Phase::Active => State::Active,
            _ if (row.want != Want::Run || row.asleep) && !row.alive.is_empty() => State::Unloading,
            _ if row.asleep => State::Idle,
            _ if row.want != Want::Run => State::Stopped,
            _ if self.is_loading(id) => State::Loading,
            _ => State::Pending,
        }
    }

    pub(super) fn is_loading(&self, id: UnitId) -> bool {
        let (unit, row) = (&self.units[id.0], &self.rows[self.units[id.0].row.0]);
        let awaits_process = || {
            let ready = row.process.map(|process| &self.processes[&process]);
            !ready.is_some_and(|process| process.inject.is_some() && process.generations.is_empty())
        };
        match unit.current {
            _ if row.want != Want::Run || row.asleep || unit.failure.is_some() => false,
            Some(current) if self.phase(current) == Some(Phase::Applying) => true,
            Some(current) => row.root == id && row.process != Some(self.generations[&current].process),
            None => row.root == id && awaits_process(),
        }
    }

    pub(super) fn units_of(&self, id: RowId) -> Vec<UnitId> {
        let row = &self.rows[id.0];
        [row.root].into_iter().chain(row.parts.iter().copied()).collect()
    }

    pub(super) fn missing<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = &'a ServiceKey> {
        unit.inject.iter().filter(|key| key.find_in(&self.offers).is_none())
    }

    /// The rows whose states the last event may have changed. Some may be gone.
    pub fn stirred(&self) -> impl Iterator<Item = RowId> {
        self.stirred.iter().copied()
    }

    pub(super) fn publish_access(&mut self) {
        self.stirred = self.touched.iter().map(|id| self.units[id.0].row).collect();
        for id in std::mem::take(&mut self.touched) {
            let access = self.access(id);
            let unit = &mut self.units[id.0];
            if unit.published.replace(access.clone()).as_ref() != Some(&access) {
                self.actions.push(Action::SetAccess(id, unit.row, access));
            }
        }
    }

    fn access(&self, id: UnitId) -> Access {
        let (unit, row) = (&self.units[id.0], &self.rows[self.units[id.0].row.0]);
        let promised = row.root == id && row.promise.is_some();
        let serving = |id: &GenerationId| matches!(self.phase(*id), Some(Phase::Active | Phase::Draining { .. }));
        let generation = unit.current.filter(serving).or(unit.outgoing.filter(serving));
        let steady = generation.is_some_and(|id| self.generations[&id].is_steady());
        let absence = unit.absence.as_ref().filter(|absence| unit.held || self.now < absence.until);
        let otherwise = match row.want {
            Want::Stop => Otherwise::Gone,
            Want::Shutdown => Otherwise::Refuse(SHUTTING_DOWN.into()),
            _ if unit.is_dropped() => Otherwise::Gone,
            _ if row.asleep => Otherwise::Wake,
            _ if steady || promised || unit.held || absence.is_some() => Otherwise::Wait,
            _ => Otherwise::Refuse(self.why_absent(id)),
        };
        let cold = (unit.cold && !row.asleep).then(|| match unit.setbacks {
            0 if self.is_loading(id) => Cold::Starting,
            0 if unit.part.as_ref().is_some_and(|part| part.need != Need::Gate) => Cold::Dormant,
            _ => Cold::Stalled,
        });
        let listed =
            promised || otherwise == Otherwise::Wait && (steady || absence.is_some_and(|absence| absence.listed));
        Access { generation, open: steady && !unit.held, held: unit.held, otherwise, listed, cold }
    }

    fn why_absent(&self, id: UnitId) -> String {
        let unit = &self.units[id.0];
        let missing: Vec<String> = self.missing(unit).map(|key| format!("{:?}", key.name)).collect();
        let since = unit.absence.as_ref().map(|absence| format!(", since {}", absence.cause)).unwrap_or_default();
        match &unit.last_error {
            Some(error) if unit.failure.is_some() || missing.is_empty() => error.clone(),
            _ if self.is_loading(id) => "it is still starting".into(),
            _ if missing.is_empty() => format!("it is not running{since}"),
            _ => format!("it is waiting for the service {}{since}", missing.join(" and ")),
        }
    }
}
