//! The keys of evicted cascades, so that a late row does not start its cascade again.

use rustc_hash::FxHashSet;

use super::tuning::{MIN_TOMBSTONE_COUNT, TOMBSTONES_PER_LIVE_CASCADE};

/// A set of bounded size, in two generations. It drops the keys that were least recently inserted.
#[derive(Clone, Debug, Default)]
pub struct Tombstones {
    pub current: FxHashSet<u64>,
    pub previous: FxHashSet<u64>,
}

impl Tombstones {
    pub fn contains(&self, key: u64) -> bool {
        self.current.contains(&key) || self.previous.contains(&key)
    }

    pub fn insert(&mut self, key: u64, live_count: usize) {
        if self.current.len() >= MIN_TOMBSTONE_COUNT.max(TOMBSTONES_PER_LIVE_CASCADE * live_count) {
            std::mem::swap(&mut self.current, &mut self.previous);
            self.current.clear();
        }
        self.current.insert(key);
    }
}
