//! A map for what is known of sessions, some of which are never ended.

use std::collections::HashMap;
use std::hash::Hash;

/// Keeps at least the `capacity` entries that were set last, and at most twice as many.
pub struct Recent<K, V> {
    capacity: usize,
    newer: HashMap<K, V>,
    older: HashMap<K, V>,
}

impl<K: Eq + Hash, V> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, newer: HashMap::new(), older: HashMap::new() }
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.newer.get(key).or_else(|| self.older.get(key))
    }

    pub fn forget(&mut self, is_over: impl Fn(&K) -> bool) {
        [&mut self.newer, &mut self.older].into_iter().for_each(|map| map.retain(|key, _| !is_over(key)));
    }

    pub fn set(&mut self, key: K, value: V) {
        self.newer.insert(key, value);
        if self.newer.len() >= self.capacity {
            self.older = std::mem::take(&mut self.newer);
        }
    }
}
