//! The latest assignments of a clusterer, from which its links are estimated.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

/// The maximum number of documents, and of merges, in a history.
pub const HISTORY_LENGTH: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub struct AssignmentHistory {
    /// The time and the assigned cluster id of each document, in order of arrival.
    pub documents: VecDeque<(f64, u64)>,
    /// The id of each merged cluster and of its target, in order of occurrence.
    pub merges: VecDeque<(u64, u64)>,
}

fn push_bounded<T>(queue: &mut VecDeque<T>, element: T) {
    queue.drain(..(queue.len() + 1).saturating_sub(HISTORY_LENGTH));
    queue.push_back(element);
}

impl AssignmentHistory {
    pub fn record_document(&mut self, time: f64, cluster: u64) {
        push_bounded(&mut self.documents, (time, cluster));
    }

    pub fn record_merge(&mut self, source: u64, target: u64) {
        push_bounded(&mut self.merges, (source, target));
    }

    /// Returns the time of each document, and its cluster id after all merges.
    pub fn resolve_clusters(&self) -> (Vec<f64>, Vec<u64>) {
        let mut final_ids = FxHashMap::<u64, u64>::default();
        for &(source, target) in self.merges.iter().rev() {
            final_ids.insert(source, *final_ids.get(&target).unwrap_or(&target));
        }
        let resolve = |(time, id): &(f64, u64)| (*time, *final_ids.get(id).unwrap_or(id));
        self.documents.iter().map(resolve).unzip()
    }
}
