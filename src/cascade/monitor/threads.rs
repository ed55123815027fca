//! The parent of each event in a thread, whose records refer to their ancestors by id.

use super::live_cascade::{StoredEvent, deduplicate_events};

/// Returns the events of the thread with the root `root_key`, each once. A copy of a post is an event only if
/// a listed event descends from it. The parent of each is another event, a user or the root.
pub fn resolve_thread(root_key: u64, events: &[StoredEvent]) -> Vec<StoredEvent> {
    let mut records = events.to_vec();
    deduplicate_events(&mut records, true);
    let find_index = |key: u64| records.binary_search_by_key(&key, |event| event.key).ok();

    let mut is_event = vec![false; records.len()];
    let listed_indices = (0..records.len()).filter(|&index| records[index].get_copy_rank() == 0);
    let mut pending_indices: Vec<usize> = listed_indices.collect();
    while let Some(index) = pending_indices.pop() {
        if !std::mem::replace(&mut is_event[index], true) {
            let ancestors = [
                records[index].get_stated_root(),
                records[index].get_parent(),
            ];
            pending_indices.extend(ancestors.into_iter().flatten().filter_map(find_index));
        }
    }

    let resolve_parent = |event: &StoredEvent| {
        let is_present = |key: &u64| find_index(*key).is_some();
        let author = event
            .details
            .as_ref()
            .and_then(|details| details.parent_author);
        let parent = event
            .get_parent()
            .map_or(author, |key| Some(key).filter(is_present));
        parent
            .or(event.get_stated_root().filter(is_present))
            .unwrap_or(root_key)
    };
    let events = records
        .iter()
        .zip(is_event)
        .filter(|(_, is_event)| *is_event);
    events
        .map(|(event, _)| {
            event
                .clone()
                .with_parent((event.key != root_key).then(|| resolve_parent(event)))
        })
        .collect()
}
