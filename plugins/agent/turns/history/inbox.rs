//! The messages that wait for a step or a turn.

use plugd_sdk::agent::agents::Delivery;
use plugd_sdk::agent::events::{Ending, Inserted, UserMessage};
use plugd_sdk::agent::llm::Message;
use std::collections::BTreeMap;

/// The source of a job's notice.
pub const JOB: &str = "job";

#[derive(Default)]
pub struct Inbox {
    /// By the `seq` of their insertion.
    waiting: BTreeMap<u64, Inserted>,
    /// How many notices of jobs were delivered since a person last wrote.
    pub notices: u64,
}

impl Inbox {
    pub fn insert(&mut self, seq: u64, message: Inserted) {
        self.waiting.insert(seq, message);
    }

    pub fn remove(&mut self, seq: u64) {
        self.waiting.remove(&seq);
    }

    pub fn deliver(&mut self, queued: Option<u64>, source: Option<&str>) {
        queued.into_iter().for_each(|seq| self.remove(seq));
        self.notices = source.map_or(0, |source| self.notices + u64::from(source == JOB));
    }

    /// Steering must not start the turn again that has just met its limit, or there would be no limit.
    /// Nor must a job's notice set an agent going that was cancelled or has failed.
    pub fn end_turn(&mut self, reason: Ending) {
        let held_back = |it: &&mut Inserted| match reason {
            Ending::Completed => false,
            Ending::MaxSteps => it.delivery == Delivery::Steer,
            _ => it.source.as_deref() == Some(JOB),
        };
        self.waiting.values_mut().filter(held_back).for_each(|it| it.delivery = Delivery::Inject);
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.waiting.values().map(|it| &it.message)
    }

    pub fn newest(&self) -> Option<u64> {
        self.waiting.keys().next_back().copied()
    }

    pub fn has(&self, delivery: Delivery) -> bool {
        self.waiting.values().any(|it| it.delivery == delivery)
    }

    /// Whether it holds a reason to start a turn.
    pub fn wakes(&self) -> bool {
        self.has(Delivery::Followup) || self.has(Delivery::Steer)
    }

    pub fn waking(&self) -> Vec<UserMessage> {
        self.pick(|delivery| delivery != Delivery::Inject)
    }

    /// What a step takes. The first of a turn also takes the oldest follow-up.
    pub fn for_step(&self, mut first: bool) -> Vec<UserMessage> {
        self.pick(|delivery| delivery != Delivery::Followup || std::mem::take(&mut first))
    }

    fn pick(&self, mut wanted: impl FnMut(Delivery) -> bool) -> Vec<UserMessage> {
        let picked = self.waiting.iter().filter(|(_, it)| wanted(it.delivery));
        picked
            .map(|(seq, it)| UserMessage { message: it.message.clone(), source: it.source.clone(), queued: Some(*seq) })
            .collect()
    }
}
