//! Seeded runs of operations and crashes, against a list of what the log should hold.

use crate::{Store, id_of};
use serde_json::{Value, json};
use std::fs::{self, File};

/// A session as it should be.
struct Expected {
    id: String,
    data: Vec<Value>,
    /// For each append, the length of the file and of `data` after it. The first is the log as it was made.
    appends: Vec<(u64, usize)>,
}

impl Expected {
    fn note_append(&mut self, store: &Store) {
        self.appends.push((fs::metadata(store.file(&self.id)).unwrap().len(), self.data.len()));
    }

    /// As a crash would leave it. An append that lacks only its last line break is whole.
    fn cut(&mut self, store: &Store, length: u64) {
        let file = File::options().write(true).open(store.file(&self.id)).unwrap();
        file.set_len(length.min(file.metadata().unwrap().len())).unwrap();
        self.appends.retain(|(end, _)| end - 1 <= length);
        self.data.truncate(self.appends.last().unwrap().1);
    }

    fn check(&self, store: &Store, from: usize) {
        let (events, next) = store.read(json!({"session": self.id, "from": from}));
        let found = events.iter().map(|event| (event["seq"].as_u64().unwrap() as usize, &event["data"]));
        assert!(found.eq(self.data.iter().enumerate().skip(from)), "from {from}: {events:?}");
        assert_eq!(next, self.data.len() as u64);
    }
}

#[test]
fn whatever_is_cut_off_the_log_holds_whole_appends_and_goes_on() {
    let store = Store::new();
    for seed in 0..6 {
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut log = Expected { id: store.create(), data: Vec::new(), appends: Vec::new() };
        log.note_append(&store);
        for step in 0..40 {
            match random.u8(..10) {
                0..6 => {
                    let mut value = || json!([step, "é\n".repeat(random.choice([0, 1, 9, 5000]).unwrap())]);
                    let values = [value(), value(), value()];
                    let values = &values[..random.usize(1..=3)];
                    assert_eq!(store.append(&log.id, values).json()["seq"], log.data.len());
                    log.data.extend_from_slice(values);
                    log.note_append(&store);
                }
                6..9 => {
                    // Anywhere in the last appends, or right by the end of one of their lines.
                    let (start, bytes) =
                        (log.appends[log.appends.len().saturating_sub(3)].0, fs::read(store.file(&log.id)).unwrap());
                    let ends = (start - 1..bytes.len() as u64).filter(|at| bytes[*at as usize] == b'\n');
                    let by_an_end = random.choice(Vec::from_iter(ends)).map(|end| end + random.u64(..4) - 1);
                    let length =
                        by_an_end.filter(|_| random.bool()).unwrap_or(random.u64(start - 1..=bytes.len() as u64));
                    log.cut(&store, length.max(start - 1));
                }
                _ => {
                    let before = random.usize(log.data.len() / 2..log.data.len() + 2);
                    log.id = id_of(&store.call("fork", json!({"session": log.id, "before": before})).json());
                    log.data.truncate(before);
                    log.appends.clear();
                    log.note_append(&store);
                }
            }
            log.check(&store, random.usize(..log.data.len() + 2));
        }
        log.check(&store, 0);
    }
}
