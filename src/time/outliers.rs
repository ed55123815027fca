//! Detection of outliers in a complete set of timestamps.
//!
//! Outliers are the few extreme timestamps that a large gap separates from the rest.

use super::unit::YEAR;
use super::unix::unix_unit;

/// [`trim_unix_outliers`] removes from each end at most one timestamp in this many, or a single one.
const TIMESTAMPS_PER_OUTLIER: usize = 20;
/// With fewer timestamps, there are too few inliers to measure a distance from.
const MIN_TIMESTAMP_COUNT: usize = 4;
/// An outlier in the inliers' unit is further from them than this multiple of their range.
const MIN_RANGE_RATIO: f64 = 20.0;
/// An outlier in the inliers' unit is also further from them than this many seconds.
const MIN_GAP_SECONDS: f64 = 3.0 * YEAR;

/// Returns the largest `count` up to `max_count` for which `is_separated(count)`, meaning that a
/// large gap follows the `count` most extreme timestamps. Returns 0 if there is none.
fn count_outliers(max_count: usize, is_separated: impl Fn(usize) -> bool) -> usize {
    (1..=max_count)
        .rfind(|&count| is_separated(count))
        .unwrap_or(0)
}

/// Returns `sorted_times` without the outliers at either end, such as a missing timestamp written
/// as 0. Returns `None` if they are too few, or are not unix timestamps.
///
/// `start` and `end` are the bounds of the observation window, infinite if unspecified. A finite
/// bound beyond a distant timestamp shows that it is intended, unless it is in another unit.
pub(crate) fn trim_unix_outliers(sorted_times: &[f64], start: f64, end: f64) -> Option<&[f64]> {
    if sorted_times.len() < MIN_TIMESTAMP_COUNT {
        return None;
    }
    let unit = unix_unit(sorted_times[sorted_times.len() / 2])?;
    let max_count = (sorted_times.len() / TIMESTAMPS_PER_OUTLIER).max(1);
    let last_index = sorted_times.len() - 1;
    let inlier_range = sorted_times[last_index - max_count] - sorted_times[max_count];
    let is_large_gap = |outer_index: usize, inner_index: usize, bound: f64| {
        let outer_time = sorted_times[outer_index];
        let gap = (outer_time - sorted_times[inner_index]).abs();
        let is_distant = gap > MIN_RANGE_RATIO * inlier_range && gap * unit > MIN_GAP_SECONDS;
        let is_intended = bound.is_finite() && bound != outer_time;
        let has_other_unit = unix_unit(outer_time) != Some(unit) && gap > inlier_range;
        has_other_unit || (is_distant && !is_intended)
    };
    let leading_count = count_outliers(max_count, |count| is_large_gap(count - 1, count, start));
    let trailing_count = count_outliers(max_count, |count| {
        is_large_gap(last_index - count + 1, last_index - count, end)
    });
    Some(&sorted_times[leading_count..=last_index - trailing_count])
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: f64 = 1_700_000_000.0;

    #[test]
    fn unix_outliers_are_trimmed_from_both_ends_unless_the_window_includes_them() {
        let mut times = vec![0.0];
        times.extend((0..10).map(|hour| START + 3600.0 * f64::from(hour)));
        times.push(START + 10.0 * YEAR);
        let trim = |end| trim_unix_outliers(&times, f64::NEG_INFINITY, end);
        assert_eq!(trim(f64::INFINITY), Some(&times[1..11]));
        assert_eq!(trim(START + 11.0 * YEAR), Some(&times[1..]));
        assert_eq!(trim_unix_outliers(&[1.0, 2.0, 3.0, 1e6], 0.0, 1e7), None);
    }
}
