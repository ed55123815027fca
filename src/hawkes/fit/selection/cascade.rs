//! The comparison of a model with a baseline and a cascade without one.

use crate::hawkes::record::{EventRecord, ObservationWindow};
use crate::hawkes::{Events, Hawkes};

/// A rate is decaying if at least this fraction of the events is in the first half of their window.
const MIN_EARLY_FRACTION: f64 = 0.75;

/// Whether `record` has a sign of cascades: sequences that end early, a decaying rate, or a first
/// event with the largest mark. Otherwise a critical cascade is merely another model of drift.
pub fn resembles_cascade(record: &EventRecord) -> bool {
    let count_early = |window: &ObservationWindow| {
        let early = window.truncate(record, window.start.midpoint(window.end));
        record.event_range(early.scored_entries()).len()
    };
    let early_count: usize = record.windows.iter().map(count_early).sum();
    let has_largest_first = match &record.mark_levels[..] {
        [first, later @ ..] => {
            later.iter().all(|level| level <= first) && later.iter().any(|level| level < first)
        }
        [] => false,
    };
    record.count_early_ends() > 0
        || early_count as f64 >= MIN_EARLY_FRACTION * record.scored_count() as f64
        || has_largest_first
}

/// The log-probability that the first event of each sequence has a mark as large as its own. A
/// cascade conditions on that event, but under `process` it is an immigrant like any other.
pub fn score_first_marks(process: &Hawkes, events: &Events, record: &EventRecord) -> f64 {
    let score = |first_entry: usize| {
        let event = record.input_index(record.event_range(first_entry..first_entry).start);
        let probability = process.marks.law.share_above(*events.marks.get(event)?)?;
        let fallback = 1.0 / record.event_count() as f64;
        // Adding 1 removes the mean of the logarithm of a uniform variable.
        Some(
            1.0 + if probability > 0.0 {
                probability
            } else {
                fallback
            }
            .ln(),
        )
    };
    let first_entries = record.windows.iter().map(|window| window.entries.start);
    first_entries.filter_map(score).sum()
}
