//! The end of a data set's collection period, and the age of each cascade at that time.

use super::{Cascade, Dataset};
use crate::Result;
use crate::error::ensure;
use crate::time::{RATE_SAMPLE_SIZE, SeriesTime, TrailingRows};

/// A cascade with this many distinct timestamps is not an outlier as a whole.
const MIN_CONFIRMING_ROW_COUNT: usize = 6;

/// Returns the time of the last event on the shared clock, or −∞ if there is no shared clock.
///
/// Outliers after the other events are ignored, since they do not show that collection continued in
/// between. On a grid, the result is the end of the last interval. Cascades from [`Dataset::select`] end when their parent data set does.
pub(crate) fn find_last_event_time<'a>(cascades: impl IntoIterator<Item = &'a Cascade>) -> f64 {
    let cascades: Vec<&Cascade> = cascades.into_iter().collect();
    let parent_ends = cascades
        .iter()
        .filter_map(|cascade| cascade.parent_dataset_end);
    let unselected: Vec<&Cascade> = cascades
        .iter()
        .copied()
        .filter(|cascade| cascade.parent_dataset_end.is_none())
        .collect();
    let interval_length = cascades
        .first()
        .map_or(0.0, |cascade| cascade.interval_length());
    parent_ends.fold(find_last_inlier_time(&unselected), f64::max) + interval_length
}

/// Returns the last event time that is not an outlier.
fn find_last_inlier_time(cascades: &[&Cascade]) -> f64 {
    let confirmed_times = cascades.iter().copied().filter_map(find_confirmed_time);
    let min_end = confirmed_times.fold(f64::NEG_INFINITY, f64::max);
    let mut rows = Vec::new();
    for (series_index, cascade) in cascades.iter().enumerate() {
        let newest_first = cascade.row_ages().rev();
        for time in newest_first.map_while(|age| cascade.time_at(age)) {
            rows.push(SeriesTime { time, series_index });
            if time < min_end {
                break;
            }
        }
    }
    let row_counts = cascades
        .iter()
        .map(|cascade| cascade.events.len() + cascade.snapshots.len());
    let trailing_rows = TrailingRows {
        rows,
        series_count: cascades.len(),
        total_row_count: row_counts.sum(),
        min_end,
        min_outlier_distance: compute_min_outlier_distance(cascades),
    };
    trailing_rows.find_end()
}

/// Returns a time that collection must have reached for `cascade` to have its rows: its publication if several
/// reshares follow, or a poll that several more follow. After a pause, such rows show that collection resumed.
fn find_confirmed_time(cascade: &Cascade) -> Option<f64> {
    if let Some(snapshot) = cascade
        .snapshots
        .iter()
        .nth_back(MIN_CONFIRMING_ROW_COUNT - 1)
    {
        return cascade.time_at(snapshot.age);
    }
    let mut ties = cascade.events.chunk_by(|a, b| a.age == b.age);
    ties.nth(MIN_CONFIRMING_ROW_COUNT - 1)
        .and(cascade.published)
}

/// Returns the median duration of `cascades` if they are so few that they can all be silent by chance, or else 0.
fn compute_min_outlier_distance(cascades: &[&Cascade]) -> f64 {
    if cascades.len() >= RATE_SAMPLE_SIZE {
        return 0.0;
    }
    let compute_duration =
        |cascade: &&Cascade| cascade.last_age().unwrap_or(0.0) * cascade.age_unit();
    let mut durations: Vec<f64> = cascades.iter().map(compute_duration).collect();
    durations.sort_by(f64::total_cmp);
    durations.get(durations.len() / 2).copied().unwrap_or(0.0)
}

impl Dataset {
    /// Returns the cascades at `indices`. The subset ends when this data set does, so each cascade
    /// has the same forecast in both.
    pub fn select(&self, indices: &[usize]) -> Result<Dataset> {
        let dataset_end = Some(find_last_event_time(&self.cascades)).filter(|end| end.is_finite());
        let cascade_count = self.cascades.len();
        let mut cascades = Vec::with_capacity(indices.len());
        for &cascade_index in indices {
            ensure!(
                cascade_index < cascade_count,
                "{} contains {}, which is out of range for {cascade_count} cascades",
                parameter("indices"),
                index_value(cascade_index)
            );
            cascades.push(Cascade {
                parent_dataset_end: dataset_end,
                ..self.cascades[cascade_index].clone()
            });
        }
        Ok(Dataset { cascades, ..*self })
    }

    /// The end of collection, which is infinite if every cascade is declared complete.
    pub(crate) fn collection_end(&self) -> f64 {
        self.observed_until
            .unwrap_or_else(|| find_last_event_time(&self.cascades))
    }

    /// Counts the cascades that have not reached `age` when the data ends.
    pub fn younger_than(&self, age: f64) -> usize {
        let end = self.collection_end();
        let is_younger = |cascade: &&Cascade| cascade.age_at(end) < age;
        self.cascades.iter().filter(is_younger).count()
    }

    /// The default origin of forecasts, on the clock of [`Cascade::published`]: a finite `observed_until`, or
    /// else the time of the last event that is not an outlier. `None` if the cascades share no clock.
    pub fn find_end_time(&self) -> Option<f64> {
        Some(self.finite_collection_end()).filter(|end| end.is_finite())
    }

    /// The end of collection, or the time of the last event if that end is infinite.
    pub(crate) fn finite_collection_end(&self) -> f64 {
        let explicit_end = self.observed_until.filter(|end| end.is_finite());
        explicit_end.unwrap_or_else(|| find_last_event_time(&self.cascades))
    }
}

impl Cascade {
    /// The cascade's age at `time` on the shared clock: negative before publication, and infinite
    /// without a shared clock. It is at most the age at which observation of the cascade ended.
    pub(crate) fn age_at(&self, time: f64) -> f64 {
        let age = match self.published {
            Some(start) => (time - start) / self.age_unit(),
            None => f64::INFINITY,
        };
        let age = self.schema.grid.map_or(age, |grid| grid.round_down(age));
        self.end_age.map_or(age, |end_age| age.min(end_age))
    }

    /// The cascade's age at `time`, raised if necessary so that a window of that length includes the
    /// events and snapshots at exactly `time`. On a grid, those belong to the next interval.
    pub(crate) fn inclusive_age_at(&self, time: f64) -> f64 {
        if self.schema.grid.is_some() {
            return self.age_at(time);
        }
        let has_occurred = |age: f64| {
            self.end_age.is_none_or(|end_age| age <= end_age)
                && self
                    .time_at(age)
                    .is_none_or(|event_time| event_time <= time)
        };
        let event_count = self.events.partition_point(|event| has_occurred(event.age));
        let age = self.age_at(time);
        let snapshot_count = self
            .snapshots
            .partition_point(|snapshot| has_occurred(snapshot.age));
        let last_snapshot_age = self.snapshots[..snapshot_count]
            .last()
            .map(|snapshot| snapshot.age);
        let last_event_age = self.events[..event_count].last().map(|event| event.age);
        last_snapshot_age
            .or(last_event_age)
            .map_or(age, |last_age| age.max(last_age.next_up()))
    }
}
