//! Recognition of unix timestamps by their magnitude.

use std::ops::Range;

use super::unit::DAY;

/// Magnitudes that are interpreted as unix seconds: before late 1966, or from 1973 to 5138.
pub(crate) const UNIX_TIMES: Range<f64> = 1e8..1e11;

/// The mean length of a Gregorian year in seconds.
pub(super) const GREGORIAN_YEAR: f64 = 365.2425 * DAY;

/// Converts `unix_seconds` to a fractional year, such as 2013.5, with an error of at most two days.
pub(crate) fn convert_to_calendar_year(unix_seconds: f64) -> f64 {
    1970.0 + unix_seconds / GREGORIAN_YEAR
}

/// Whether `time` has the magnitude of a unix timestamp in seconds.
pub(crate) fn is_unix_time(time: f64) -> bool {
    UNIX_TIMES.contains(&time.abs())
}

/// Returns the unit of `time` in seconds, if it has the magnitude of a unix timestamp in seconds,
/// milliseconds, microseconds or nanoseconds.
pub fn unix_unit(time: f64) -> Option<f64> {
    if is_unix_time(time) {
        return Some(1.0);
    }
    let is_in_range = |unit: &f64| UNIX_TIMES.contains(&(time * unit));
    [1e-3, 1e-6, 1e-9].into_iter().find(is_in_range)
}
