//! The constants of the test of links between topics.

/// The number of lags in the grid of exponential kernels.
pub const LAG_COUNT: usize = 16;

pub struct LinkTuning {
    /// Smaller topics are not tested.
    pub min_topic_size: usize,
    /// Only this many of the largest topics are tested, which bounds the number of pairs.
    pub max_topic_count: usize,
    /// The stream's rate at a document is measured over this many documents on each side.
    pub rate_neighbour_count: usize,
    /// The typical gap between documents is the median over windows of this many.
    pub gap_window_length: usize,
    /// A longer gap, in typical gaps, is an outage of the collection and is truncated.
    pub max_gap: f64,
    /// The quantile of the positive gaps that estimates the polling interval.
    pub resolution_quantile: f64,
    /// The shortest lag of the grid, in typical gaps.
    pub min_lag: f64,
    /// The shortest lag that the timestamps can resolve, in polling intervals.
    pub min_resolved_lag: f64,
    /// The ratio of successive lags in the grid.
    pub lag_ratio: f64,
    /// The longest lag, as a fraction of the source's lifetime. A longer one is a trend.
    pub max_lifetime_fraction: f64,
    /// The longest lag between two topics, in mean gaps of the source.
    pub max_source_gaps: f64,
    /// The baseline has one constant level for this many documents, up to `max_level_count`.
    pub documents_per_level: usize,
    pub max_level_count: usize,
    /// The daily profile has one knot for this many documents, within the two bounds.
    pub documents_per_knot: usize,
    pub min_knot_count: usize,
    pub max_knot_count: usize,
    /// A pair is fitted only if its approximate gain is this fraction of the required gain.
    pub screening_fraction: f64,
    /// The estimate of a lag stays within this factor of the lag that the test selected.
    pub lag_search_factor: f64,
}

pub const TUNING: LinkTuning = LinkTuning {
    min_topic_size: 10,
    max_topic_count: 2000,
    rate_neighbour_count: 50,
    gap_window_length: 10,
    max_gap: 100.0,
    resolution_quantile: 0.01,
    min_lag: 0.1,
    min_resolved_lag: 0.33,
    lag_ratio: 2.5,
    max_lifetime_fraction: 0.1,
    max_source_gaps: 30.0,
    documents_per_level: 40,
    max_level_count: 32,
    documents_per_knot: 20,
    min_knot_count: 6,
    max_knot_count: 24,
    screening_fraction: 0.4,
    lag_search_factor: 10.0,
};
