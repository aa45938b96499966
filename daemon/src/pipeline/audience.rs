//! The clients that watch emitted events. Nothing waits for them, and each has a bounded queue.

use parking_lot::Mutex;
use plugd_proto::Json;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Weak};
use tokio::sync::Notify;

const MAX_BYTES: usize = 8 << 20;
const EVENT_OVERHEAD: usize = 128;

#[derive(Default)]
pub struct Audience(Mutex<Vec<Weak<EventWatcher>>>);

/// It hears its events until it is dropped.
pub struct EventWatcher {
    names: Vec<String>,
    /// With its size in bytes.
    queue: Mutex<(EventBatch, usize)>,
    filled: Notify,
}

#[derive(Default, Serialize, Deserialize)]
pub struct EventBatch {
    pub events: Vec<Emitted>,
    /// How many were dropped after these.
    pub missed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Emitted {
    pub event: String,
    pub payload: Json,
}

impl Audience {
    pub fn watch(&self, names: Vec<String>) -> Arc<EventWatcher> {
        let watcher = Arc::new(EventWatcher { names, queue: Mutex::default(), filled: Notify::new() });
        let mut watchers = self.0.lock();
        watchers.retain(|other| other.strong_count() > 0);
        watchers.push(Arc::downgrade(&watcher));
        watcher
    }

    pub(super) fn hears(&self, event: &str) -> bool {
        !self.watching(event).is_empty()
    }

    pub(super) fn tell(&self, event: &str, payload: &Json) {
        self.watching(event).iter().for_each(|watcher| watcher.push(event, payload));
    }

    fn watching(&self, event: &str) -> Vec<Arc<EventWatcher>> {
        let wants = |watcher: &Arc<EventWatcher>| watcher.names.iter().any(|name| name == event);
        self.0.lock().iter().filter_map(Weak::upgrade).filter(wants).collect()
    }
}

impl EventWatcher {
    fn push(&self, event: &str, payload: &Json) {
        let (batch, bytes) = &mut *self.queue.lock();
        if *bytes >= MAX_BYTES {
            return batch.missed += 1;
        }
        *bytes += payload.text().len() + EVENT_OVERHEAD;
        batch.events.push(Emitted { event: event.into(), payload: payload.clone() });
        self.filled.notify_one();
    }

    /// All that has come since the last batch, once there is something.
    pub async fn next(&self) -> EventBatch {
        while self.queue.lock().0.events.is_empty() {
            self.filled.notified().await;
        }
        std::mem::take(&mut *self.queue.lock()).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_slow_watcher_gets_the_first_events_in_order_and_a_count_of_the_rest() {
        let audience = Audience::default();
        let watcher = audience.watch(vec!["wanted".into()]);
        for number in 0..20 {
            audience.tell("other", &Json::default());
            audience.tell("wanted", &Json::of(&(number, "x".repeat(MAX_BYTES / 8))));
        }
        let EventBatch { events, missed } = watcher.next().await;
        let numbers = events.iter().map(|emitted| emitted.payload.decode::<(u8, String)>().unwrap().0);
        assert_eq!((numbers.collect::<Vec<_>>(), missed), ((0..8).collect(), 12));
        assert!(audience.hears("wanted") && !audience.hears("other"));
        drop(watcher);
        assert!(!audience.hears("wanted"));
    }
}
