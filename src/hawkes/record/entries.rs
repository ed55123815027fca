//! The [`EventRecord`] type and its accessors.

use std::borrow::Cow;
use std::ops::Range;

use crate::Result;
use crate::error::ensure;

/// Validated events, grouped into sequences and merged into entries.
#[derive(Clone, Default)]
pub struct EventRecord<'a> {
    /// The time of each entry.
    pub times: Cow<'a, [f64]>,
    /// The dimension of each entry. Empty if all are 0.
    pub dimensions: Cow<'a, [u32]>,
    /// The index of each entry's first event, followed by the event count. Empty for exact times.
    pub(super) event_offsets: Vec<usize>,
    /// The level of each event's mark, on the scale of the mark effect. Empty without marks.
    pub mark_levels: Vec<f64>,
    /// Maps sorted event index to input index. Empty if the permutation is the identity.
    pub(super) input_indices: Vec<usize>,
    pub windows: Vec<ObservationWindow>,
    /// The number of sequences. A sequence has several windows if it was split at gaps.
    pub sequence_count: usize,
    /// The disjoint intervals without observation, in ascending order.
    pub unobserved: Vec<[f64; 2]>,
    /// The bin width `h`; 0 for exact times.
    pub resolution: f64,
    /// Whether any two consecutive events have the same time.
    pub has_ties: bool,
}

/// The entries and the observed time interval of one sequence. For rounded times it covers complete
/// bins.
#[derive(Clone)]
pub struct ObservationWindow {
    pub entries: Range<usize>,
    /// Index of the first scored entry. Earlier entries are history.
    pub first_scored: usize,
    pub start: f64,
    pub end: f64,
}

impl ObservationWindow {
    pub fn scored_entries(&self) -> Range<usize> {
        self.first_scored..self.entries.end
    }

    /// The window that ends at `end` instead, with only the earlier entries of `record`.
    pub fn truncate(&self, record: &EventRecord, end: f64) -> ObservationWindow {
        let times = &record.times[self.scored_entries()];
        let is_earlier = |&time: &f64| time + record.resolution / 2.0 < end;
        ObservationWindow {
            entries: self.entries.start..self.first_scored + times.partition_point(is_earlier),
            first_scored: self.first_scored,
            start: self.start.min(end),
            end,
        }
    }

    pub fn duration(&self) -> f64 {
        self.end - self.start
    }
}

impl EventRecord<'_> {
    #[inline(always)]
    pub fn is_rounded(&self) -> bool {
        self.resolution > 0.0
    }

    #[inline(always)]
    pub fn dimension(&self, entry: usize) -> usize {
        self.dimensions.get(entry).map_or(0, |&d| d as usize)
    }

    /// The midpoint of the bin of `entry`, or its exact time.
    pub fn midpoint(&self, entry: usize) -> f64 {
        self.times[entry] + self.resolution / 2.0
    }

    /// The indices of the events in `entries`.
    pub fn event_range(&self, entries: Range<usize>) -> Range<usize> {
        if self.is_rounded() {
            self.event_offsets[entries.start]..self.event_offsets[entries.end]
        } else {
            entries
        }
    }

    /// The number of events in `entry`.
    pub fn multiplicity(&self, entry: usize) -> f64 {
        self.event_range(entry..entry + 1).len() as f64
    }

    /// The index of `event` in the input arrays.
    pub fn input_index(&self, event: usize) -> usize {
        self.input_indices.get(event).copied().unwrap_or(event)
    }

    /// The consecutive entries of `window` from `first` that have the same time as `first`.
    pub fn bin_entries(&self, first: usize, window: &ObservationWindow) -> Range<usize> {
        let later = self.times[first..window.entries.end].iter();
        first..first + later.take_while(|&&time| time == self.times[first]).count()
    }

    pub fn event_count(&self) -> usize {
        self.event_range(0..self.times.len()).len()
    }

    /// The indices of the scored entries, which are those that are not history.
    pub fn scored_entries(&self) -> impl Iterator<Item = usize> {
        self.windows
            .iter()
            .flat_map(ObservationWindow::scored_entries)
    }

    /// The number of scored events.
    pub fn scored_count(&self) -> usize {
        let count = |window: &ObservationWindow| self.event_range(window.scored_entries()).len();
        self.windows.iter().map(count).sum()
    }

    /// The total length of the observation windows.
    pub fn duration(&self) -> f64 {
        self.windows.iter().map(ObservationWindow::duration).sum()
    }

    /// The interval from the earliest window start to the latest window end.
    pub fn extent(&self) -> Range<f64> {
        let starts = self.windows.iter().map(|window| window.start);
        let ends = self.windows.iter().map(|window| window.end);
        starts.fold(f64::INFINITY, f64::min)..ends.fold(f64::NEG_INFINITY, f64::max)
    }

    /// The number of sequences whose window ends at their own last event, before the latest end.
    pub fn count_early_ends(&self) -> usize {
        let latest = self.extent().end - self.resolution;
        let ends = self.windows.iter().map(|window| window.end);
        ends.filter(|&end| end < latest).count()
    }

    /// The longest time from an event to the end of its window.
    pub fn longest_lag(&self) -> f64 {
        let non_empty = self
            .windows
            .iter()
            .filter(|window| !window.entries.is_empty());
        let lags = non_empty.map(|window| window.end - self.times[window.entries.start]);
        lags.fold(0.0, f64::max)
    }

    /// The time from each entry to the next in its sequence.
    pub fn gaps(&self) -> impl Iterator<Item = f64> {
        let window_gaps = |window: &ObservationWindow| {
            let pairs = self.times[window.entries.clone()].array_windows();
            pairs.map(|[earlier, later]| later - earlier)
        };
        self.windows.iter().flat_map(window_gaps)
    }

    /// Returns the window of a record with one sequence, and fails for any other record.
    pub fn require_single_window(&self) -> Result<&ObservationWindow> {
        ensure!(
            self.windows.len() == 1,
            "{} must identify one sequence for this operation, got {} sequences",
            parameter("sequences"),
            value(self.windows.len())
        );
        Ok(&self.windows[0])
    }
}
