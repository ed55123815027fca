//! The end of the collection of many series of timestamps, despite outliers after it.
//!
//! Independent series do not fall silent together. Collection has therefore ended at the first time after
//! which the rate of rows stays far below the rate just before it.

/// A rate is measured over this many series before a time, and over this many timestamps after it.
pub(crate) const RATE_SAMPLE_SIZE: usize = 20;
/// The rate of outliers is lower than the rate before the end by at least this factor.
const MIN_RATE_RATIO: f64 = 10.0;
/// At the rate before the end, at least this many rows would have occurred by the last outlier.
const MIN_MISSING_ROW_COUNT: f64 = 100.0;

/// The timestamp of one row, and the index of its series.
#[derive(Clone, Copy)]
pub(crate) struct SeriesTime {
    pub time: f64,
    pub series_index: usize,
}

/// The rows of a data set near its end.
pub(crate) struct TrailingRows {
    /// Every row from `min_end` on, and the last earlier row of each series, in any order.
    pub rows: Vec<SeriesTime>,
    pub series_count: usize,
    /// The number of rows in the whole data set.
    pub total_row_count: usize,
    /// A time that collection is known to have reached.
    pub min_end: f64,
    /// The last outlier is at least this long after the end.
    pub min_outlier_distance: f64,
}

impl TrailingRows {
    /// Returns the last time that is not an outlier, or −∞ without rows. Any minority of rows can be outliers.
    pub fn find_end(mut self) -> f64 {
        self.rows.sort_unstable_by(|a, b| a.time.total_cmp(&b.time));
        let ties: Vec<&[SeriesTime]> = self.rows.chunk_by(|a, b| a.time == b.time).collect();
        let last_time = self.rows.last().map_or(f64::NEG_INFINITY, |row| row.time);
        let mut window = RateWindow::new(&ties, self.series_count);
        let mut later_count = self.rows.len();
        for (tie_index, tied_rows) in ties.iter().enumerate() {
            window.advance();
            later_count -= tied_rows.len();
            let time = tied_rows[0].time;
            let mean_gap = window.compute_mean_gap();
            let min_distance = self
                .min_outlier_distance
                .max(MIN_MISSING_ROW_COUNT * mean_gap);
            if time >= self.min_end
                && self.total_row_count - later_count >= later_count.max(RATE_SAMPLE_SIZE)
                && mean_gap > 0.0
                && last_time - time > min_distance
                && is_sparse(&ties[tie_index..], mean_gap, window.compute_mean_tie_size())
            {
                return time;
            }
        }
        last_time
    }
}

/// Whether the rate of the rows after `ties[0]` is everywhere far below one per `mean_gap`. At most `max_tie_size`
/// rows count for one timestamp, since any number can share a placeholder such as 9999-12-31.
fn is_sparse(ties: &[&[SeriesTime]], mean_gap: f64, max_tie_size: f64) -> bool {
    (1..ties.len()).all(|last_index| {
        let first_index = last_index.saturating_sub(RATE_SAMPLE_SIZE);
        let duration = ties[last_index][0].time - ties[first_index][0].time;
        let sizes = ties[first_index + 1..=last_index]
            .iter()
            .map(|rows| rows.len() as f64);
        let row_count: f64 = sizes.map(|size| size.min(max_tie_size)).sum();
        duration >= MIN_RATE_RATIO * row_count * mean_gap
    })
}

/// The shortest run of timestamps up to the current one that has rows of [`RATE_SAMPLE_SIZE`] series. Counting
/// series instead of rows keeps a burst in one series from raising the rate.
struct RateWindow<'a> {
    ties: &'a [&'a [SeriesTime]],
    /// The indices in `ties` of the window.
    range: std::ops::Range<usize>,
    /// The number of rows in the window, for each series.
    row_counts: Vec<usize>,
    row_count: usize,
    series_count: usize,
}

impl<'a> RateWindow<'a> {
    fn new(ties: &'a [&'a [SeriesTime]], series_count: usize) -> RateWindow<'a> {
        RateWindow {
            ties,
            range: 0..0,
            row_counts: vec![0; series_count],
            row_count: 0,
            series_count: 0,
        }
    }

    /// Appends the next timestamp, and removes the earliest ones that are no longer needed.
    fn advance(&mut self) {
        self.insert_rows(self.range.end);
        self.range.end += 1;
        while self.series_count >= RATE_SAMPLE_SIZE {
            self.remove_rows(self.range.start);
            if self.series_count < RATE_SAMPLE_SIZE {
                return self.insert_rows(self.range.start);
            }
            self.range.start += 1;
        }
    }

    fn insert_rows(&mut self, tie_index: usize) {
        for row in self.ties[tie_index] {
            self.series_count += usize::from(self.row_counts[row.series_index] == 0);
            self.row_counts[row.series_index] += 1;
        }
        self.row_count += self.ties[tie_index].len();
    }

    fn remove_rows(&mut self, tie_index: usize) {
        for row in self.ties[tie_index] {
            self.row_counts[row.series_index] -= 1;
            self.series_count -= usize::from(self.row_counts[row.series_index] == 0);
        }
        self.row_count -= self.ties[tie_index].len();
    }

    /// The duration per series, including the gap before the window.
    fn compute_mean_gap(&self) -> f64 {
        let start = self.ties[self.range.start.saturating_sub(1)][0].time;
        let duration = self.ties[self.range.end - 1][0].time - start;
        duration / self.series_count.max(RATE_SAMPLE_SIZE) as f64
    }

    fn compute_mean_tie_size(&self) -> f64 {
        self.row_count as f64 / self.range.len() as f64
    }
}
