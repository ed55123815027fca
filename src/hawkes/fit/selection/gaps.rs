//! Detection of gaps in observation: intervals between events in which the baseline alone would
//! have caused many. A model that counts them as observed explains them by excitation.

use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::record::EventRecord;
use crate::hawkes::{Hawkes, Profile};

/// The expected count at which an empty interval is a gap. Among `n` intervals of a Poisson
/// process, one exceeds it with probability `1/n`.
fn compute_threshold(record: &EventRecord) -> f64 {
    (2.0 * (record.scored_count() as f64).ln()).max(TUNING.gaps.min_expected_count)
}

/// The intervals between events that are far too long for the rate on both sides. Lengths are
/// integrals of `seasonality`. Returns nothing for several sequences.
pub fn propose_gaps(record: &EventRecord, seasonality: &Profile) -> Vec<[f64; 2]> {
    let tuning = &TUNING.gaps;
    let [window] = &record.windows[..] else {
        return Vec::new();
    };
    let times = &record.times[window.scored_entries()];
    let interval = |index: usize| [times[index] + record.resolution, times[index + 1]];
    let lengths: Vec<f64> = times
        .array_windows()
        .map(|&[earlier, later]| seasonality.integral(earlier, later))
        .collect();
    let mut indices: Vec<usize> = (0..lengths.len()).collect();
    indices.sort_unstable_by(|&a, &b| lengths[b].total_cmp(&lengths[a]).then(a.cmp(&b)));
    indices.truncate(
        tuning
            .max_count
            .min(lengths.len() / tuning.min_events_per_gap),
    );
    indices.sort_unstable();

    let threshold = compute_threshold(record);
    let is_gap = |&index: &usize| {
        let [start, end] = interval(index);
        let length = seasonality.integral(start, end.max(start));
        let before = index.saturating_sub(tuning.neighbour_count)..index;
        let after = index + 1..lengths.len().min(index + 1 + tuning.neighbour_count);
        let sides = [before, after].into_iter();
        let mut sides = sides
            .filter(|side| side.len() >= tuning.min_events_per_gap)
            .peekable();
        sides.peek().is_some()
            && sides.all(|side| {
                // The cap keeps other gaps from lowering the rate.
                let cap = |&other: &f64| other.min(tuning.neighbour_cap * length);
                let duration: f64 = lengths[side.clone()].iter().map(cap).sum();
                let entries = window.first_scored + side.start..window.first_scored + side.end;
                record.event_range(entries).len() as f64 * length > threshold * duration
            })
    };
    indices.into_iter().filter(is_gap).map(interval).collect()
}

/// The `gaps` in which the baseline of `process` expects enough immigrants.
pub fn confirm_gaps(record: &EventRecord, process: &Hawkes, gaps: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let threshold = TUNING.gaps.confirmation_fraction * compute_threshold(record);
    let is_confirmed =
        |&[start, end]: &[f64; 2]| process.integrate_total_baseline(start, end) > threshold;
    gaps.iter().copied().filter(is_confirmed).collect()
}
