//! Time units: their names, their inference from timestamps, conversion between them, and the
//! detection of timestamps that are outliers. Readers, models and front ends all use this module.
//!
//! A unit is represented everywhere by its length in seconds.

mod end;
mod grid;
mod guard;
mod outliers;
mod scale;
mod span;
mod unit;
mod unix;

pub(crate) use end::{RATE_SAMPLE_SIZE, SeriesTime, TrailingRows};
pub(crate) use grid::TimeGrid;
pub(crate) use guard::UnitGuard;
pub(crate) use outliers::trim_unix_outliers;
pub(crate) use scale::rescale;
pub use scale::{Time, TimeScale};
pub use span::Span;
pub(crate) use span::are_day_numbers;
pub(crate) use unit::{DAY, WEEK, YEAR, parse_unit, unit_name};
pub use unix::unix_unit;
pub(crate) use unix::{UNIX_TIMES, convert_to_calendar_year, is_unix_time};
