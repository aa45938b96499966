//! Events that nobody waits for. Each unit has a queue of them, which outlasts its restarts.

use super::caller::Lineage;
use super::listeners::Walk;
use super::{Caller, Halt, Origin};
use crate::compose::Row;
use crate::daemon::Daemon;
use crate::lifecycle::UnitId;
use crate::registry::{Admission, Awaited, Generation, Listener, ListenerKey};
use futures_util::future::join_all;
use parking_lot::Mutex;
use plugd_proto::Json;
use plugd_proto::wire::Level;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

const MAX_BYTES: usize = 16 << 20;
const RECORD_OVERHEAD: usize = 128;
/// The most that a listener is given at once.
const BATCH: (usize, usize) = (256, 1 << 20);
const RETRY_DELAY: Duration = Duration::from_millis(250);
const FLUSH_LIMIT: Duration = Duration::from_secs(2);

/// Keyed by unit, and by whether the listeners are reliable.
#[derive(Default)]
pub struct Feeds(Mutex<FxHashMap<(UnitId, bool), Arc<Feed>>>);

pub(super) struct Feed {
    unit: UnitId,
    row: Arc<Row>,
    reliable: bool,
    queue: Mutex<Queue>,
    filled: Notify,
    pub emptied: Notify,
    freed: CancellationToken,
}

#[derive(Default)]
struct Queue {
    records: VecDeque<Record>,
    bytes: usize,
    pushed: u64,
    settled: u64,
    dropped: u64,
}

struct Record {
    listener: ListenerKey,
    lineage: Lineage,
    payload: Json,
}

impl Record {
    fn bytes(&self) -> usize {
        self.payload.text().len() + RECORD_OVERHEAD
    }
}

/// Nothing waits for a feed, so a restart holds it like any client.
struct Unhurried;

impl Awaited for Unhurried {
    fn is_awaited(&self) -> bool {
        false
    }
}

impl Feeds {
    /// `except` is the index of a row that is not to hear it.
    pub(super) fn emit(
        &self,
        daemon: &'static Daemon,
        lineage: &Lineage,
        event: &str,
        payload: &Json,
        except: Option<usize>,
    ) {
        daemon.audience.tell(event, payload);
        let hears = |listener: &&Arc<Listener>| except != Some(listener.row.index) && lineage.reaches(listener);
        for listener in daemon.registry.listeners(event).iter().filter(hears) {
            self.push(daemon, listener, lineage, payload, false);
        }
    }

    /// Emits an event of the daemon's own, which the listeners of every preset hear.
    pub fn announce(&self, daemon: &'static Daemon, event: &str, payload: &Json) {
        daemon.audience.tell(event, payload);
        for listener in daemon.registry.listeners(event).iter() {
            let origin = Origin::own(daemon, daemon.registry.generation(listener.generation).as_deref());
            self.push(daemon, listener, &Lineage::new(origin), payload, false);
        }
    }

    /// A full queue drops the record and counts it, unless room was `promised` before the call was let in.
    pub(super) fn push(
        &self,
        daemon: &'static Daemon,
        listener: &Listener,
        lineage: &Lineage,
        payload: &Json,
        promised: bool,
    ) {
        if matches!(daemon.registry.admission(listener.key.unit, &Unhurried), Admission::Gone) {
            return;
        }
        let feed = self.of(daemon, listener);
        let mut queue = feed.queue.lock();
        if queue.bytes >= MAX_BYTES && !promised {
            if queue.dropped == 0 {
                daemon
                    .logs
                    .of(&feed.row)
                    .note(Level::Warn, "it is not keeping up with its events; dropping the excess");
            }
            return queue.dropped += 1;
        }
        let record = Record { listener: listener.key.clone(), lineage: lineage.clone(), payload: payload.clone() };
        (queue.bytes, queue.pushed) = (queue.bytes + record.bytes(), queue.pushed + 1);
        queue.records.push_back(record);
        feed.filled.notify_one();
    }

    pub(super) fn of(&self, daemon: &'static Daemon, listener: &Listener) -> Arc<Feed> {
        let (unit, reliable) = (listener.key.unit, listener.reliable);
        Arc::clone(self.0.lock().entry((unit, reliable)).or_insert_with(|| {
            let (queue, filled, emptied, freed) = Default::default();
            let feed = Arc::new(Feed { unit, row: Arc::clone(&listener.row), reliable, queue, filled, emptied, freed });
            tokio::spawn(feed.freed.clone().run_until_cancelled_owned(Arc::clone(&feed).pump(daemon)));
            feed
        }))
    }

    /// For a unit that has gone for good.
    pub fn free(&self, unit: UnitId) {
        let mut feeds = self.0.lock();
        [false, true].iter().filter_map(|reliable| feeds.remove(&(unit, *reliable))).for_each(|it| it.freed.cancel());
    }

    /// Waits a moment for what is queued now, for one row or all, to be delivered.
    pub async fn flush(&self, row: Option<&Row>) {
        let feeds: Vec<_> =
            self.0.lock().values().filter(|feed| row.is_none_or(|row| row.id == feed.row.id)).cloned().collect();
        let flushed = feeds.iter().map(async |feed| {
            let pushed = feed.queue.lock().pushed;
            while feed.queue.lock().settled < pushed {
                feed.emptied.notified().await;
            }
        });
        let _ = tokio::time::timeout(FLUSH_LIMIT, join_all(flushed)).await;
    }

    /// How many of the row's events have been dropped.
    pub fn dropped(&self, row: &Row) -> u64 {
        self.0.lock().values().filter(|feed| feed.row.id == row.id).map(|feed| feed.queue.lock().dropped).sum()
    }
}

impl Feed {
    pub fn is_full(&self) -> bool {
        self.queue.lock().bytes >= MAX_BYTES
    }

    async fn pump(self: Arc<Self>, daemon: &'static Daemon) {
        loop {
            while self.queue.lock().records.is_empty() {
                self.filled.notified().await;
            }
            match daemon.registry.admission(self.unit, &Unhurried) {
                Admission::Go(generation) => self.deliver(daemon, &generation).await,
                Admission::Refuse(_) | Admission::Gone if !self.reliable => {
                    let undeliverable = self.take_batch();
                    self.queue.lock().dropped += undeliverable.len() as u64;
                    self.settle(undeliverable.into_iter().map(|record| (record, true)));
                }
                _ => daemon.registry.changed().await,
            }
        }
    }

    fn take_batch(&self) -> Vec<Record> {
        let records = &mut self.queue.lock().records;
        let mut bytes = 0;
        let count = records.iter().take(BATCH.0).take_while(|record| {
            let before = bytes;
            bytes += record.bytes();
            before < BATCH.1
        });
        let count = count.count();
        records.drain(..count).collect()
    }

    async fn deliver(&self, daemon: &'static Daemon, generation: &Arc<Generation>) {
        let walk = Walk::new(&Default::default(), None);
        let start = |record: Record| {
            let listener = generation.effects.lock().listeners.iter().find(|it| it.key == record.listener).cloned();
            let caller = Caller::new(daemon, record.lineage.clone());
            let running =
                listener.map(|listener| walk.ask(&caller, &(listener, Arc::clone(generation)), &record.payload, None));
            (record, caller, running)
        };
        let (mut outcomes, mut first_fault) = (Vec::new(), None);
        for (record, caller, running) in self.take_batch().into_iter().map(start).collect::<Vec<_>>() {
            let mut settled = true;
            if let Some(mut running) = running
                && let Err(halt) = running.answer(&caller.cancellation).await
            {
                settled = !self.reliable && !matches!(halt, Halt::Undelivered);
                first_fault.get_or_insert_with(|| (record.listener.event.clone(), running.fault(halt, &caller)));
            }
            outcomes.push((record, settled));
        }
        self.settle(outcomes.into_iter());
        if let Some((event, fault)) = first_fault {
            let sequel = if self.reliable { "; its records will be offered again" } else { "" };
            generation.link.log.note(Level::Warn, &format!("a listener of {event} failed: {fault}{sequel}"));
            if self.reliable {
                tokio::time::sleep(RETRY_DELAY).await;
            }
        }
        generation.link.peer.room().await;
    }

    /// Lets go of the records that are settled, and puts the others back at the front.
    fn settle(&self, records: impl DoubleEndedIterator<Item = (Record, bool)>) {
        let mut queue = self.queue.lock();
        for (record, settled) in records.rev() {
            if settled {
                (queue.bytes, queue.settled) = (queue.bytes - record.bytes(), queue.settled + 1);
            } else {
                queue.records.push_front(record);
            }
        }
        self.emptied.notify_waiters();
    }
}
