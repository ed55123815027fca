//! Construction of a [`EventRecord`]: filtering, grouping by sequence, validation and binning.

use std::borrow::Cow;
use std::ops::Range;

use super::{EventRecord, windows};
use crate::error::message;
use crate::hawkes::{Events, Marks, grid, heaping};
use crate::validate::validate_finite;
use crate::{Error, Result};

/// The properties of a process that determine how its events are converted to a record.
#[derive(Clone, Copy)]
pub struct RecordSpec<'a> {
    pub dimension_count: usize,
    pub marks: &'a Marks,
    /// Without a baseline, the first event of a sequence has zero intensity, so it is treated as
    /// history.
    pub has_baseline: bool,
}

impl<'a> EventRecord<'a> {
    pub fn new(events: &Events<'a>, spec: RecordSpec) -> Result<EventRecord<'a>> {
        events.validate(spec.dimension_count)?;
        let input_indices = compute_scan_order(events, spec.marks.threshold);
        let marks = gather(events.marks, input_indices.as_deref());
        let ranges = find_sequence_ranges(events, input_indices.as_deref());
        let mut record = EventRecord {
            times: gather(events.times, input_indices.as_deref()),
            dimensions: gather(events.dimensions, input_indices.as_deref()),
            mark_levels: marks.iter().map(|&mark| spec.marks.level(mark)).collect(),
            input_indices: input_indices.unwrap_or_default(),
            ..EventRecord::default()
        };
        for range in &ranges {
            record.validate_times(range.clone(), events)?;
        }
        let find_heaping_step = || heaping::find_heaping_step(&record.times);
        let heaping_step = events.resolution.map_or_else(find_heaping_step, |_| None);
        if let Some(step) = heaping_step {
            for time in record.times.to_mut() {
                *time = (*time / step).floor() * step;
            }
        }
        let is_tie = |[earlier, later]: &[f64; 2]| earlier == later;
        // Having no early exit lets this loop vectorise.
        record.has_ties = record
            .times
            .array_windows()
            .fold(false, |any, pair| any | is_tie(pair));
        let infer = || record.infer_resolution(&ranges);
        record.resolution = events.resolution.or(heaping_step).unwrap_or_else(infer);
        let ranges = if record.is_rounded() {
            record.merge_into_bins(ranges)?
        } else {
            ranges
        };
        record.windows = windows::compute_windows(&record, ranges, events, spec.has_baseline)?;
        record.sequence_count = record.windows.len();
        record.set_unobserved(events.gaps, true)?;
        Ok(record)
    }

    /// Validates that the times of the sequence in `range` are finite, non-decreasing and at most
    /// `events.end`.
    fn validate_times(&self, range: Range<usize>, events: &Events) -> Result<()> {
        let times = &self.times[range.clone()];
        let ends = times.first().into_iter().chain(times.last());
        // Having no branch lets this loop vectorise. A NaN fails its comparison.
        let mut is_ordered = ends.into_iter().all(|time| time.is_finite());
        for (earlier, later) in times.iter().zip(times.iter().skip(1)) {
            is_ordered &= earlier <= later;
        }
        if !is_ordered {
            validate_finite("times", events.times)?;
            let is_decreasing = |[earlier, later]: &[f64; 2]| later < earlier;
            let last_in_order = times.array_windows().position(is_decreasing).unwrap_or(0);
            return Err(Error::Invalid(message!(
                "{} must be non-decreasing within a sequence, got {} at index {} after {}",
                parameter("times"),
                value(times[last_in_order + 1]),
                index(self.input_index(range.start + last_in_order + 1)),
                text(times[last_in_order])
            )));
        }
        if let Some(&last) = times.last()
            && last > events.end
        {
            return Err(Error::Invalid(message!(
                "{} must not be greater than {} ({}), got {} at index {}",
                parameter("times"),
                setting("end"),
                text(events.end),
                value(last),
                index(self.input_index(range.end - 1))
            )));
        }
        Ok(())
    }

    fn infer_resolution(&self, ranges: &[Range<usize>]) -> f64 {
        let sequences = ranges.iter().map(|range| &self.times[range.clone()]);
        grid::infer_step(sequences).unwrap_or(0.0)
    }

    /// Merges events into entries. Maps each sequence's range of events to its range of entries.
    fn merge_into_bins(&mut self, ranges: Vec<Range<usize>>) -> Result<Vec<Range<usize>>> {
        let mut order: Vec<usize> = (0..self.times.len()).collect();
        let mut representatives = Vec::new();
        let mut entry_ranges = Vec::with_capacity(ranges.len());
        for range in ranges {
            grid::validate_on_grid(&self.times[range.clone()], self.resolution)?;
            let first_entry = representatives.len();
            let mut first_event = range.start;
            for bin in order[range].chunk_by_mut(|&a, &b| self.times[a] == self.times[b]) {
                bin.sort_by_key(|&event| self.dimension(event));
                let same_dimension =
                    |&a: &usize, &b: &usize| self.dimension(a) == self.dimension(b);
                for entry in bin.chunk_by(same_dimension) {
                    representatives.push((entry[0], first_event));
                    first_event += entry.len();
                }
            }
            entry_ranges.push(first_entry..representatives.len());
        }
        let (representatives, event_offsets): (Vec<usize>, Vec<usize>) =
            representatives.into_iter().unzip();
        self.event_offsets = event_offsets;
        self.event_offsets.push(order.len());
        self.input_indices = order.iter().map(|&event| self.input_index(event)).collect();
        self.mark_levels = gather(&self.mark_levels, Some(&order)).into_owned();
        self.times = gather(&self.times, Some(&representatives))
            .into_owned()
            .into();
        self.dimensions = gather(&self.dimensions, Some(&representatives))
            .into_owned()
            .into();
        Ok(entry_ranges)
    }
}

/// The indices of the events whose marks are at least `threshold`, stably sorted by sequence.
/// Returns `None` if that is the identity.
fn compute_scan_order(events: &Events, threshold: Option<f64>) -> Option<Vec<usize>> {
    let threshold = threshold.unwrap_or(f64::NEG_INFINITY);
    if events.sequences.is_sorted() && events.marks.iter().all(|&mark| mark >= threshold) {
        return None;
    }
    let is_retained = |&event: &usize| {
        events
            .marks
            .get(event)
            .is_none_or(|&mark| mark >= threshold)
    };
    let mut order: Vec<usize> = (0..events.times.len()).filter(is_retained).collect();
    order.sort_by_key(|&event| events.sequences.get(event));
    Some(order)
}

/// The range of each sequence's events in `order`. If there are no events, there is one empty
/// range.
fn find_sequence_ranges(events: &Events, order: Option<&[usize]>) -> Vec<Range<usize>> {
    let sequences = gather(events.sequences, order);
    let mut ranges = Vec::new();
    let mut first = 0;
    for range in sequences.chunk_by(|a, b| a == b) {
        ranges.push(first..first + range.len());
        first += range.len();
    }
    if ranges.is_empty() {
        ranges.push(0..order.map_or(events.times.len(), <[usize]>::len));
    }
    ranges
}

/// Selects the elements of `column` in `order`. An empty column stays empty.
fn gather<'a, T: Copy>(column: &'a [T], order: Option<&[usize]>) -> Cow<'a, [T]> {
    match order {
        Some(order) if !column.is_empty() => order.iter().map(|&index| column[index]).collect(),
        _ => column.into(),
    }
}
