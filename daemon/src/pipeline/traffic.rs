//! Watching the calls: each is counted, and the few that are most worth a look are kept.

use crate::metrics::{self, Metrics};
use parking_lot::Mutex;
use plugd_proto::Fault;
use plugd_proto::wire::{CallContext, Ruling, Timings};
use serde::Serialize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const KEPT_PER_BATCH: usize = 25;

#[derive(Default)]
pub struct Traffic {
    watched: AtomicBool,
    /// One for each watcher.
    batches: Mutex<Vec<Arc<Mutex<Batch>>>>,
}

pub struct Watcher<'a> {
    traffic: &'a Traffic,
    batch: Arc<Mutex<Batch>>,
}

/// The calls that have ended since a watcher last looked.
#[derive(Default)]
pub struct Batch {
    pub metrics: Metrics,
    /// The highest rank first.
    kept: Vec<(Rank, Arc<Sample>)>,
}

/// All that is worked out for a call that is not kept.
pub(super) struct Ending<'a> {
    /// Empty if there was no such tool.
    pub row: &'a str,
    pub failed: bool,
    pub ruling: Ruling,
    pub micros: u64,
}

/// Slowness goes by bucket, so that ever slower calls cannot each push out the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    contested: bool,
    failed: bool,
    slowness: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    pub id: u64,
    pub tool: String,
    pub row: String,
    pub context: CallContext,
    /// The start of their JSON text.
    pub arguments: String,
    pub argument_bytes: usize,
    pub error: Option<Fault>,
    pub ruling: Ruling,
    pub ruled_by: Option<String>,
    pub started_at: u64,
    pub timings: Timings,
}

impl Traffic {
    pub fn watch(&self) -> Watcher<'_> {
        let (batch, mut batches) = (Arc::default(), self.batches.lock());
        batches.push(Arc::clone(&batch));
        self.watched.store(true, Relaxed);
        Watcher { traffic: self, batch }
    }

    pub(super) fn is_watched(&self) -> bool {
        self.watched.load(Relaxed)
    }

    /// `describe` runs only if some watcher keeps the call.
    pub(super) fn note(&self, ending: &Ending, describe: impl Fn() -> Sample) {
        let contested = matches!(ending.ruling, Ruling::Approved | Ruling::Denied | Ruling::Blocked);
        let rank = Rank { contested, failed: ending.failed, slowness: metrics::bucket(ending.micros) };
        let mut sample = None;
        for batch in self.batches.lock().iter() {
            let Batch { metrics, kept } = &mut *batch.lock();
            metrics.count(ending.row, ending.failed, ending.micros);
            let place = kept.partition_point(|(other, _)| *other >= rank);
            if place < KEPT_PER_BATCH {
                kept.insert(place, (rank, Arc::clone(sample.get_or_insert_with(|| Arc::new(describe())))));
                kept.truncate(KEPT_PER_BATCH);
            }
        }
    }
}

impl Watcher<'_> {
    pub fn take(&self) -> Batch {
        std::mem::take(&mut self.batch.lock())
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let mut batches = self.traffic.batches.lock();
        batches.retain(|batch| !Arc::ptr_eq(batch, &self.batch));
        self.traffic.watched.store(!batches.is_empty(), Relaxed);
    }
}

impl Batch {
    /// In the order in which they began.
    pub fn samples(&self) -> Vec<&Sample> {
        let mut samples: Vec<&Sample> = self.kept.iter().map(|(_, sample)| &**sample).collect();
        samples.sort_by_key(|sample| sample.id);
        samples
    }
}
