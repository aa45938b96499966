//! The lifecycle of every row, as a pure state machine: [`Event`]s and the time go in, [`Action`]s come out.
//!
//! - A *row* has at most one current *process*, and during a restart a spare.
//! - A *unit* is what gets applied: a row's plugin, or one of its parts.
//! - A *generation* is one apply of a unit. It is bound to the generations that provide what it injects.
//!
//! An event only records what happened and marks what it touched. Each marked thing is then moved one step towards
//! where it should be, until nothing moves. So the order of events cannot start two transitions at once.

mod backoff;
mod events;
mod generations;
mod idle;
mod operations;
mod restart;
mod revision;
mod roster;
#[cfg(test)]
mod simulation;
mod state;
mod table;
mod units;
mod view;
mod vocabulary;

pub use view::{RowView, State, UnitView};
pub use vocabulary::*;

use crate::compose::ServiceKey;
use operations::Until;
use state::{Generation, Node, Process, Row, Unit};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};
use table::Table;

pub struct Machine {
    rows: Table<Row>,
    units: Table<Unit>,
    /// For the next row or part.
    next_number: usize,
    /// Dropped parts and the units of removed rows, until they are freed.
    unwanted: BTreeSet<UnitId>,
    processes: BTreeMap<ProcessId, Process>,
    generations: BTreeMap<GenerationId, Generation>,
    /// The services that can be injected now.
    offers: HashMap<ServiceKey, GenerationId>,
    /// The services that a row will offer once it is up.
    promised: HashMap<ServiceKey, RowId>,
    /// The units of promised rows that were found to lack a service.
    awaiting: BTreeSet<UnitId>,
    injectors: HashMap<ServiceKey, BTreeSet<UnitId>>,
    restarting: BTreeSet<RowId>,
    waits: Vec<(OperationId, Until)>,
    timers: BTreeSet<(Instant, Node)>,
    marked: BTreeSet<Node>,
    /// Units whose [`Access`] may have changed.
    touched: BTreeSet<UnitId>,
    /// The rows whose units the last event touched.
    stirred: BTreeSet<RowId>,
    actions: Vec<Action>,
    /// How long calls wait for a unit that has gone unexpectedly.
    patience: Duration,
    closing: bool,
    now: Instant,
    last_id: u64,
    random: fastrand::Rng,
}

impl Machine {
    /// The rows are numbered from 0. Nothing starts before the first [`Self::handle`].
    pub fn new(plans: impl IntoIterator<Item = Plan>, patience: Duration, now: Instant, seed: u64) -> Self {
        let mut machine = Self {
            rows: Table::default(),
            units: Table::default(),
            next_number: 0,
            unwanted: BTreeSet::new(),
            marked: BTreeSet::new(),
            promised: HashMap::new(),
            awaiting: BTreeSet::new(),
            closing: false,
            processes: BTreeMap::new(),
            generations: BTreeMap::new(),
            offers: HashMap::new(),
            injectors: HashMap::new(),
            restarting: BTreeSet::new(),
            waits: Vec::new(),
            timers: BTreeSet::new(),
            touched: BTreeSet::new(),
            stirred: BTreeSet::new(),
            actions: Vec::new(),
            patience,
            now,
            last_id: 0,
            random: fastrand::Rng::with_seed(seed),
        };
        plans.into_iter().for_each(|plan| _ = machine.add_row(plan));
        machine
    }

    /// The actions must all be carried out, or at least begun, before any call is let in.
    pub fn handle(&mut self, event: Event, now: Instant) -> Vec<Action> {
        self.now = now;
        while self.next_deadline().is_some_and(|deadline| deadline <= now) {
            self.marked.extend(self.timers.pop_first().map(|(_, node)| node));
        }
        self.record(event);
        loop {
            while let Some(node) = self.marked.pop_first() {
                match node {
                    Node::Generation(id) => self.advance_generation(id),
                    Node::Process(id) => self.advance_process(id),
                    Node::Unit(id) => self.advance_unit(id),
                }
            }
            if !self.review_promises() && !self.advance_restarts() {
                break;
            }
        }
        self.publish_access();
        self.finish_operations();
        self.reap();
        std::mem::take(&mut self.actions)
    }

    /// When an [`Event::Tick`] is next due.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.timers.first().map(|(deadline, _)| *deadline)
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn mark(&mut self, node: impl Into<Node>) {
        self.marked.insert(node.into());
    }

    fn mark_at(&mut self, deadline: Instant, node: impl Into<Node>) {
        self.timers.insert((deadline, node.into()));
    }
}
