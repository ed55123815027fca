//! Indexing of the pieces of a step function, which are called levels.

use std::ops::Range;

/// Splits `span` at `breaks`. Yields each level index with its part of `span`.
pub(super) fn split_by_level(
    breaks: &[f64],
    span: Range<f64>,
) -> impl Iterator<Item = (usize, Range<f64>)> {
    let first = level_at(breaks, span.start);
    (first..=level_at(breaks, span.end)).map(move |level| {
        let from = if level == first {
            span.start
        } else {
            breaks[level - 1]
        };
        let to = breaks
            .get(level)
            .map_or(span.end, |next| next.min(span.end));
        (level, from..to)
    })
}

pub(super) fn level_at(breaks: &[f64], time: f64) -> usize {
    breaks.partition_point(|&break_time| break_time <= time)
}
