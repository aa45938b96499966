//! Each row's state, and why it is not active.

use super::Supervisor;
use super::instances::Instance;
use super::seats::Seat;
use crate::compose::{Protocol, Row, ServiceKey};
use crate::lifecycle::{RowId, RowView, State, UnitView};
use crate::registry::{EffectSet, OWN_SERVICES};
use crate::text::did_you_mean;
use plugd_proto::wire::Need;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RowStatus {
    pub id: String,
    pub state: State,
    pub pid: Option<u32>,
    pub restarts: u32,
    /// The services that it lacks.
    pub waiting_for: Vec<String>,
    pub error: Option<String>,
    /// What else an operator should know, and what to do about it.
    pub notes: Vec<String>,
    pub protocol: Protocol,
    /// As written, with no variable expanded.
    pub command: String,
    pub disabled: bool,
    pub provides: BTreeSet<String>,
    /// The rows that provide, or would provide, what it and its parts inject.
    pub depends_on: BTreeSet<String>,
    pub needs: Vec<Dependency>,
    /// Whether it has a gate in force, or might turn out to.
    pub gate: bool,
    pub parts: Vec<PartStatus>,
    /// Of a `perClient` row.
    pub instances: Vec<InstanceStatus>,
    #[serde(skip)]
    pub index: usize,
    /// The numbers of the rows that had names that it wanted.
    #[serde(skip)]
    pub rivals: BTreeSet<usize>,
    /// The revision that its processes run.
    #[serde(skip)]
    pub in_force: Option<Arc<Row>>,
}

/// A service that a row injects, or with `part`, that one of its parts does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dependency {
    pub service: String,
    pub part: Option<String>,
    /// The row that provides it, or else all that would.
    pub providers: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InstanceStatus {
    /// What marks its lines in the log.
    pub number: u64,
    pub client: String,
    pub state: State,
    pub pid: Option<u32>,
    pub restarts: u32,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartStatus {
    pub name: String,
    pub need: Need,
    pub state: State,
    pub waiting_for: Vec<String>,
    pub error: Option<String>,
}

/// Here a row is known by its place in the order.
struct Survey<'a> {
    rows: Vec<&'a Arc<Row>>,
    views: Vec<RowView<'a>>,
    providers: HashMap<&'a ServiceKey, Vec<usize>>,
    gates: BTreeSet<usize>,
}

impl RowStatus {
    pub fn why_inactive(&self) -> String {
        match (&self.error, &self.waiting_for[..]) {
            (Some(error), []) => error.clone(),
            (None, []) => format!("it is {}", self.state),
            (_, services) => format!("it is waiting for the service {}", services.join(" and ")),
        }
    }
}

impl Supervisor {
    pub(super) fn status(&self) -> Vec<RowStatus> {
        let rows = self.daemon.registry.rows();
        let seats: Vec<&Seat> = rows.iter().filter_map(|row| self.seats.get(&RowId(row.index))).collect();
        let views = seats.iter().map(|seat| self.machine.view(RowId(seat.row.index))).collect();
        let rows = rows.iter().filter(|row| self.seats.contains_key(&RowId(row.index))).collect();
        let mut survey = Survey { rows, views, providers: HashMap::new(), gates: self.daemon.registry.gates() };
        for (place, seat) in seats.iter().enumerate() {
            seat.provides.iter().for_each(|key| survey.providers.entry(key).or_default().push(place));
        }
        seats.iter().enumerate().map(|(place, seat)| self.row_status(place, seat, &survey)).collect()
    }

    fn row_status(&self, place: usize, seat: &Seat, survey: &Survey) -> RowStatus {
        let (row, view) = (survey.rows[place], &survey.views[place]);
        let names = |unit: &UnitView| unit.waiting_for.iter().map(|key| key.name.to_string()).collect();
        let part = |unit: &UnitView| PartStatus {
            name: unit.part.unwrap_or_default().into(),
            need: unit.need,
            state: unit.state,
            waiting_for: names(unit),
            error: unit.error.map(Into::into),
        };
        let (plugin, needs): (_, Vec<_>) =
            (&view.units[0], view.units.iter().flat_map(|unit| survey.needs(unit)).collect());
        let instances: Vec<_> = self.instances.of(row.index).map(|(id, it)| self.instance_status(id, it)).collect();
        RowStatus {
            id: row.id.clone(),
            state: self.shown_state(row, plugin.state),
            instances,
            index: row.index,
            rivals: seat.rivals.clone(),
            in_force: Some(Arc::clone(&seat.row)),
            pid: self.pid(view.process),
            restarts: view.restarts,
            waiting_for: names(plugin),
            error: plugin.error.map(Into::into),
            notes: self.notes(place, survey),
            protocol: row.protocol,
            command: row.written.clone(),
            disabled: row.disabled,
            provides: seat.provides.iter().map(|key| key.name.to_string()).collect(),
            depends_on: needs.iter().flat_map(|need| need.providers.clone()).collect(),
            needs,
            gate: survey.gates.contains(&row.index),
            parts: view.units[1..].iter().map(part).collect(),
        }
    }

    /// A row that is idle itself counts as active while one of its instances is.
    pub(super) fn shown_state(&self, row: &Row, own: State) -> State {
        let is_active = |(id, _)| self.machine.view(id).units[0].state == State::Active;
        if own == State::Idle && self.instances.of(row.index).any(is_active) { State::Active } else { own }
    }

    fn instance_status(&self, id: RowId, instance: &Instance) -> InstanceStatus {
        let view = self.machine.view(id);
        InstanceStatus {
            number: instance.number,
            client: instance.client_name.clone(),
            state: view.units[0].state,
            pid: self.pid(view.process),
            restarts: view.restarts,
            error: view.units[0].error.map(Into::into),
        }
    }

    fn notes(&self, place: usize, survey: &Survey) -> Vec<String> {
        let (row, view, id) = (survey.rows[place], &survey.views[place], &survey.rows[place].id);
        let plugin = &view.units[0];
        let mut notes: Vec<String> = plugin.waiting_for.iter().map(|key| survey.explain(place, key)).collect();
        notes.extend(view.restarting.map(|stage| format!("restarting: {stage}")));
        match (plugin.state, plugin.retry_at) {
            (_, Some(at)) => {
                let seconds = at.saturating_duration_since(Instant::now()).as_secs_f64();
                notes.push(format!("next attempt in {seconds:.1} s, or now with `plugd restart {id}`"));
            }
            (State::Failed, None) => notes.push(format!("it stays down until `plugd restart {id}`")),
            (State::Stopped, None) if row.disabled => notes.push("its row is disabled".into()),
            _ => {}
        }
        if row.lazy && plugin.state == State::Active {
            let reason = self.daemon.registry.listed_effects(row, EffectSet::reason_to_stay).flatten();
            notes.extend(reason.map(|reason| format!("it is lazy, but stays up because {reason}")));
        }
        if self.daemon.registry.is_presumed_gate(row) {
            notes.push(format!(
                "it may be a gate, so no tool runs without it: `plugd stop {id}` or `gates: false` lifts that"
            ));
        }
        notes.extend(crate::remote::oauth::remark(row));
        let dropped = self.daemon.feeds.dropped(row);
        notes.extend((dropped > 0).then(|| format!("{dropped} events were dropped while it was down or too slow")));
        notes
    }
}

impl Survey<'_> {
    fn providers_of(&self, key: &ServiceKey) -> &[usize] {
        key.find_in(&self.providers).map_or(&[], Vec::as_slice)
    }

    fn state(&self, row: usize) -> State {
        self.views[row].units[0].state
    }

    /// The active provider if there is one, or else all that could be.
    fn likeliest_providers(&self, key: &ServiceKey) -> Vec<usize> {
        let all = self.providers_of(key);
        all.iter().find(|row| self.state(**row) == State::Active).map_or_else(|| all.into(), |active| vec![*active])
    }

    fn needs(&self, unit: &UnitView) -> Vec<Dependency> {
        let need = |key: &ServiceKey| Dependency {
            service: key.name.to_string(),
            part: unit.part.map(Into::into),
            providers: self.likeliest_providers(key).into_iter().map(|row| self.rows[row].id.clone()).collect(),
        };
        unit.inject.iter().map(need).collect()
    }

    fn explain(&self, row: usize, missing: &ServiceKey) -> String {
        let name = &missing.name;
        let all_wait = self.providers_of(missing).iter().all(|provider| self.state(*provider) == State::Pending);
        if all_wait && let Some(cycle) = self.cycle(row, missing) {
            return format!("{name:?} can never come, because of the cycle {cycle}");
        }
        let candidate = |provider: &usize| match self.state(*provider) {
            State::Active => format!("{:?}, which is not offering it now", self.rows[*provider].id),
            state => format!("{:?}, which is {state}", self.rows[*provider].id),
        };
        let candidates: Vec<String> = self.providers_of(missing).iter().map(candidate).collect();
        if !candidates.is_empty() {
            return format!("{name:?} would come from {}", candidates.join(", or from "));
        }
        match self.providers.iter().find(|(key, _)| key.name == *name) {
            Some((_, rows)) => {
                format!("{:?} provides {name:?}, but `isolate` keeps the two apart", self.rows[rows[0]].id)
            }
            None => {
                let known = self.providers.keys().map(|key| &*key.name).chain(OWN_SERVICES);
                format!("no row is known to provide {name:?}{}", did_you_mean(name, known))
            }
        }
    }

    /// The shortest chain of waiting rows that leads from `row`, through `missing`, back to `row`.
    fn cycle(&self, row: usize, missing: &ServiceKey) -> Option<String> {
        let mut awaited_by = HashMap::new();
        let mut next: VecDeque<(usize, usize)> =
            self.providers_of(missing).iter().map(|provider| (row, *provider)).collect();
        while let Some((waiter, provider)) = next.pop_front() {
            if provider == row {
                let back = std::iter::successors(Some(waiter), |step| awaited_by.get(step).copied());
                let mut ids: Vec<&str> = [row].into_iter().chain(back).map(|step| &*self.rows[step].id).collect();
                ids.reverse();
                return Some(ids.join(" → "));
            }
            if *awaited_by.entry(provider).or_insert(waiter) == waiter {
                let awaited = self.views[provider].units[0].waiting_for.iter().flat_map(|key| self.providers_of(key));
                next.extend(
                    awaited.filter(|further| !awaited_by.contains_key(further)).map(|further| (provider, *further)),
                );
            }
        }
        None
    }
}
