//! The timestamps of the whole stream, on which the test conditions.

use std::array;
use std::ops::Range;

use super::tuning::{LAG_COUNT, TUNING};
use crate::hawkes::Kernel;
use crate::metrics::quantile;

/// The number of equal bins that a day is divided into.
pub const DAY_BIN_COUNT: usize = 48;
/// A smaller decay factor or excitation is flushed to 0, because subnormal arithmetic is slow.
pub const FLUSH_THRESHOLD: f32 = 1e-8;

/// One value for each lag of the grid.
pub type LagLanes = [f32; LAG_COUNT];

pub struct Timeline {
    /// The time of each document, in ascending order.
    pub times: Vec<f64>,
    /// For each document, the index of the first document with a later time.
    pub tie_ends: Vec<usize>,
    /// The median time per document.
    pub typical_gap: f64,
    /// The polling interval or the rounding step. It is negligible for exact timestamps.
    pub resolution: f64,
    /// For each document, the local time per document, in typical gaps.
    pub local_gaps: Vec<f32>,
    /// The mean lag of each kernel of the grid.
    pub lags: [f64; LAG_COUNT],
    /// For each document, the decay of each kernel since the previous document.
    pub decay_factors: Vec<LagLanes>,
    pub day_length: f64,
    /// The document indices in each bin of the time of day.
    documents_by_day_bin: Vec<Vec<usize>>,
}

impl Timeline {
    /// `times` must be sorted. Returns `None` if they have too few distinct values to define a rate.
    pub fn new(times: Vec<f64>, day_length: f64) -> Option<Timeline> {
        let window_length = TUNING.gap_window_length;
        let typical_gap = find_span_quantile(&times, window_length, 0.5)? / window_length as f64;
        let resolution = find_span_quantile(&times, 1, TUNING.resolution_quantile)?;
        let min_lag = (TUNING.min_lag * typical_gap).max(TUNING.min_resolved_lag * resolution);
        let lags = array::from_fn(|lane| min_lag * TUNING.lag_ratio.powi(lane as i32));
        let mut tie_ends = Vec::with_capacity(times.len());
        for tied in times.chunk_by(|a, b| a == b) {
            let end = tie_ends.len() + tied.len();
            tie_ends.resize(end, end);
        }
        let mut timeline = Timeline {
            decay_factors: compute_decay_factors(&times, &lags),
            times,
            tie_ends,
            typical_gap,
            resolution,
            local_gaps: Vec::new(),
            lags,
            day_length,
            documents_by_day_bin: vec![Vec::new(); DAY_BIN_COUNT],
        };
        timeline.local_gaps = timeline.estimate_local_gaps();
        for document in 0..timeline.times.len() {
            let bin = timeline.get_day_bin(document);
            timeline.documents_by_day_bin[bin].push(document);
        }
        Some(timeline)
    }

    /// Measures the time per document in a window around each group of tied documents.
    fn estimate_local_gaps(&self) -> Vec<f32> {
        let max_gap = TUNING.max_gap * self.typical_gap.max(self.resolution);
        let mut elapsed = vec![0.0];
        for pair in self.times.windows(2) {
            elapsed.push(elapsed[elapsed.len() - 1] + (pair[1] - pair[0]).min(max_gap));
        }
        let document_count = self.times.len();
        let mut local_gaps = Vec::with_capacity(document_count);
        while local_gaps.len() < document_count {
            let start = local_gaps.len();
            let end = self.tie_ends[start];
            let first = self.tie_ends[start.saturating_sub(TUNING.rate_neighbour_count)] - 1;
            let last_neighbour = (end + TUNING.rate_neighbour_count).min(document_count) - 1;
            let last = self.tie_ends[last_neighbour] - 1;
            let gap = (elapsed[last] - elapsed[first]) / (last - first) as f64;
            local_gaps.resize(end, (gap / self.typical_gap) as f32);
        }
        local_gaps
    }

    pub fn get_day_bin(&self, document: usize) -> usize {
        let phase = (self.times[document] / self.day_length).rem_euclid(1.0);
        ((phase * DAY_BIN_COUNT as f64) as usize).min(DAY_BIN_COUNT - 1)
    }

    /// Counts the `documents` in each bin of the time of day.
    pub fn count_by_day_bin(&self, documents: &Range<usize>) -> [f64; DAY_BIN_COUNT] {
        array::from_fn(|bin| {
            let count_before =
                |end: usize| self.documents_by_day_bin[bin].partition_point(|&index| index < end);
            (count_before(documents.end) - count_before(documents.start)) as f64
        })
    }

    /// Returns the number of lags in the grid that are at most `max_lag`.
    pub fn count_lags_up_to(&self, max_lag: f64) -> usize {
        self.lags.partition_point(|&lag| lag <= max_lag)
    }
}

/// Returns a quantile of the positive differences between times that are `length` documents apart.
fn find_span_quantile(times: &[f64], length: usize, level: f64) -> Option<f64> {
    let spans = times
        .windows(length + 1)
        .map(|window| window[length] - window[0]);
    let mut positive: Vec<f64> = spans.filter(|&span| span > 0.0).collect();
    positive.sort_unstable_by(f64::total_cmp);
    (!positive.is_empty()).then(|| quantile(&positive, level))
}

fn compute_decay_factors(times: &[f64], lags: &[f64; LAG_COUNT]) -> Vec<LagLanes> {
    let kernel = Kernel::Exponential {
        decays: lags.iter().map(|lag| lag.recip()).collect(),
    };
    let compute_factors = |pair: &[f64]| {
        array::from_fn(|lane| {
            let factor = (kernel.density(lane, pair[1] - pair[0]) * lags[lane]) as f32;
            if factor < FLUSH_THRESHOLD {
                0.0
            } else {
                factor
            }
        })
    };
    let later = times.windows(2).map(compute_factors);
    [[1.0; LAG_COUNT]].into_iter().chain(later).collect()
}
