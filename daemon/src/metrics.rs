//! Counting tool calls by row: how many, how many failed, and how long they took.

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

/// Each doubling of the time has four buckets, so a bucket's middle is within 13% of all that it holds.
const STEPS: u64 = 4;
/// The last one takes everything from about two hours up.
const BUCKETS: usize = 128;

#[derive(Default, Serialize)]
pub struct Metrics(FxHashMap<String, Tally>);

#[derive(Default, Serialize)]
struct Tally {
    calls: u64,
    errors: u64,
    latency: Histogram,
}

/// Written as `[from, below, count]` for each bucket that is not empty, in microseconds.
struct Histogram(Box<[u64; BUCKETS]>);

impl Metrics {
    pub fn count(&mut self, row: &str, failed: bool, micros: u64) {
        let tally = match self.0.get_mut(row) {
            Some(tally) => tally,
            None => self.0.entry(row.into()).or_default(),
        };
        tally.calls += 1;
        tally.errors += u64::from(failed);
        tally.latency.0[bucket(micros)] += 1;
    }

    pub fn calls(&self) -> u64 {
        self.0.values().map(|tally| tally.calls).sum()
    }
}

pub fn bucket(micros: u64) -> usize {
    let shift = (micros / STEPS).checked_ilog2().unwrap_or(0);
    ((u64::from(shift) * STEPS + (micros >> shift)) as usize).min(BUCKETS - 1)
}

/// The shortest time in a bucket.
fn floor(bucket: usize) -> u64 {
    let shift = (bucket as u64 / STEPS).saturating_sub(1);
    (bucket as u64 - shift * STEPS) << shift
}

impl Default for Histogram {
    fn default() -> Self {
        Self(Box::new([0; BUCKETS]))
    }
}

impl Serialize for Histogram {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let filled = self.0.iter().enumerate().filter(|(_, count)| **count > 0);
        serializer.collect_seq(filled.map(|(bucket, count)| [floor(bucket), floor(bucket + 1), *count]))
    }
}
