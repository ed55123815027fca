//! Exclusion of the intervals in which events were not observed.

use super::{EventRecord, ObservationWindow};
use crate::Result;
use crate::error::ensure;

impl EventRecord<'_> {
    /// Sets [`Self::unobserved`] to the union of `gaps`. A gap that contains an event is an error
    /// if `are_explicit` is set, and is otherwise ignored.
    pub fn set_unobserved(&mut self, gaps: &[[f64; 2]], are_explicit: bool) -> Result<()> {
        if gaps.is_empty() {
            return Ok(());
        }
        let mut times = self.times.to_vec();
        times.sort_unstable_by(f64::total_cmp);
        let mut empty_gaps = Vec::new();
        for (gap_index, &[start, end]) in gaps.iter().enumerate() {
            let next_time = times.get(times.partition_point(|&time| time <= start));
            match next_time.filter(|&&time| time < end) {
                None => empty_gaps.push([start, end]),
                Some(time) => {
                    ensure!(
                        !are_explicit,
                        "{} must not contain events, but the gap from {start} to {end} at index {} \
                     contains the time {}",
                        parameter("gaps"),
                        index(gap_index),
                        value(time)
                    );
                }
            }
        }
        empty_gaps.sort_by(|a, b| a[0].total_cmp(&b[0]));
        empty_gaps.dedup_by(|next, previous| {
            let overlaps = next[0] < previous[1];
            if overlaps {
                previous[1] = previous[1].max(next[1]);
            }
            overlaps
        });
        self.unobserved = empty_gaps;
        Ok(())
    }

    /// Splits each window at the intervals in [`Self::unobserved`]. The entries of the part before
    /// a gap are the history of the part after it.
    pub fn split_at_gaps(&mut self) {
        if self.unobserved.is_empty() {
            return;
        }
        let mut parts = Vec::new();
        for window in &self.windows {
            let mut remainder = window.clone();
            for &[start, end] in &self.unobserved {
                if end <= remainder.start || start >= remainder.end {
                    continue;
                }
                let times = &self.times[remainder.scored_entries()];
                let earlier_count = times.partition_point(|&time| time <= start);
                let last_bin_end = times[..earlier_count]
                    .last()
                    .map_or(remainder.start, |time| time + self.resolution);
                let split_entry = remainder.first_scored + earlier_count;
                parts.push(ObservationWindow {
                    entries: remainder.entries.start..split_entry,
                    end: start.max(last_bin_end),
                    ..remainder
                });
                if earlier_count > 0 {
                    remainder.entries.start = remainder.first_scored;
                }
                remainder.first_scored = split_entry;
                remainder.start = end.max(last_bin_end).min(remainder.end);
            }
            parts.push(remainder);
        }
        self.windows = parts;
    }
}
