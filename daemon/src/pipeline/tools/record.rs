//! Timing a call, and telling the observers and watchers how it ended.

use super::{Judgement, ToolRequest, describe};
use crate::pipeline::reach::Waiter;
use crate::pipeline::traffic::{Ending, Sample};
use crate::pipeline::{Caller, Outcome, Purpose};
use crate::process::coarse_time;
use crate::registry::{Listeners, Subject};
use crate::text::cut;
use plugd_proto::wire::{CallRecord, Timings, ToolCall};
use plugd_proto::{Fault, Json};
use std::time::Instant;

/// How much of a name, of the arguments and of an error a watcher gets.
const SHOWN_BYTES: usize = 2048;

pub(super) struct Stopwatch {
    started: Instant,
    last_lap: Instant,
    /// Laps are only taken for someone who will read them.
    timings: Option<Timings>,
}

impl Stopwatch {
    pub fn start() -> Self {
        let started = Instant::now();
        Self { started, last_lap: started, timings: None }
    }

    pub fn read_if(&mut self, observed: bool) {
        if observed {
            self.timings.get_or_insert_default();
        }
    }

    pub fn lap(&mut self, stage: impl FnOnce(&mut Timings) -> &mut u64) {
        if let Some(timings) = &mut self.timings {
            let before = std::mem::replace(&mut self.last_lap, Instant::now());
            *stage(timings) += (self.last_lap - before).as_micros() as u64;
        }
    }

    fn read(&self) -> Timings {
        Timings { total_us: self.started.elapsed().as_micros() as u64, ..self.timings.unwrap_or_default() }
    }
}

/// For a call that ends before policy: a row that is still starting may be an observer that must not miss it.
pub(super) async fn await_starting_observers(caller: &Caller) {
    let (registry, mut waiter) = (&caller.daemon.registry, Waiter::new(caller));
    while registry.presumed_gate(&caller.origin().presets).is_some_and(|gate| gate.cause.is_none())
        && !caller.descends_from(|purpose| matches!(purpose, Purpose::Apply))
        && waiter.until(registry.changed(), true).await == Ok(true)
    {}
}

/// For a call that found no tool.
pub(super) fn unknown(caller: &Caller, id: u64, request: &ToolRequest, outcome: &Outcome, stopwatch: Stopwatch) {
    let chain = caller.daemon.registry.chain_for(&Subject { name: &request.name, annotations: None });
    if !chain.observers.is_empty() {
        publish(caller, &chain.observers, describe(caller, id, request), outcome, Judgement::default(), stopwatch);
    }
}

/// Tells those who watch the traffic.
pub(super) fn show(
    caller: &Caller,
    id: u64,
    request: &ToolRequest,
    row: &str,
    outcome: &Outcome,
    judgement: &Judgement,
    stopwatch: &Stopwatch,
) {
    let (timings, secrets) = (stopwatch.read(), &caller.daemon.secrets);
    let clip = |text: &str| match cut(text, SHOWN_BYTES) {
        start if start.len() < text.len() => secrets.hide_in_start(start) + "…",
        whole => secrets.hide(whole).into_owned(),
    };
    let ending = Ending { row, failed: outcome.has_failed(), ruling: judgement.ruling, micros: timings.total_us };
    caller.daemon.traffic.note(&ending, || {
        let error = ending.failed.then(|| outcome.to_result().error.unwrap_or_else(|| Fault::new("")));
        Sample {
            id,
            tool: clip(&request.name),
            row: row.into(),
            context: caller.origin().context.clone(),
            arguments: clip(request.arguments.text()),
            argument_bytes: request.arguments.text().len(),
            error: error.map(|fault| Fault { code: fault.code.as_deref().map(clip), message: clip(&fault.message) }),
            ruling: judgement.ruling,
            ruled_by: judgement.by.as_ref().map(|row| row.id.clone()),
            started_at: started_at(&timings),
            timings,
        }
    });
}

fn started_at(timings: &Timings) -> u64 {
    (coarse_time().as_micros() as u64).saturating_sub(timings.total_us) / 1000
}

pub(super) fn publish(
    caller: &Caller,
    observers: &Listeners,
    call: ToolCall,
    outcome: &Outcome,
    judgement: Judgement,
    stopwatch: Stopwatch,
) {
    let timings = stopwatch.read();
    let record = Json::of(&CallRecord {
        call,
        context: caller.origin().context.clone(),
        result: outcome.to_result(),
        ruling: judgement.ruling,
        ruled_by: judgement.by.map(|row| row.id.clone()),
        started_at: started_at(&timings),
        timings,
    });
    for observer in observers.iter().filter(|observer| caller.lineage.reaches(observer)) {
        let promised = observer.is_binding() && judgement.recordable;
        caller.daemon.feeds.push(caller.daemon, observer, &caller.lineage, &record, promised);
    }
}
