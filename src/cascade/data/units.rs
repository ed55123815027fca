//! Conversion of a caller's timestamps and durations to the units of a data set.

use super::Dataset;
use crate::Result;
use crate::error::ensure;
use crate::time::{Span, Time, TimeScale, YEAR, convert_to_calendar_year, unix_unit};

/// The numbers that are interpreted as calendar years if their unit is a year.
const CALENDAR_YEARS: std::ops::Range<f64> = 1000.0..3000.0;

impl Dataset {
    /// Sets the end of collection from `time`, a unix timestamp or a time in the input's unit.
    pub fn set_observed_until(&mut self, time: f64) {
        let scaled_time = time * self.time_unit.unwrap_or(1.0);
        let clock_time = self.clock_time(Time::plain(time));
        self.observed_until = Some(clock_time.unwrap_or(scaled_time));
    }

    /// Converts `time` to the clock that the cascades share. A unix clock accepts a date or a unix
    /// timestamp in any unit. Any other number is in the input's unit.
    pub fn clock_time(&self, time: Time) -> Result<f64> {
        let scale = self.infer_time_scale();
        if time.is_date && self.has_calendar_years() {
            return Ok(convert_to_calendar_year(time.value) * YEAR);
        }
        ensure!(
            !time.is_date || scale.unit.is_some() || self.cascades.is_empty(),
            "the cascades' times are not dates, but a date was passed (unix time {}); pass a time \
             in the form of the input",
            value(time.value)
        );
        if time.is_date || (scale.is_calendar && unix_unit(time.value).is_some()) {
            return scale.convert(time);
        }
        scale.convert(Time::plain(time.value * self.time_unit.unwrap_or(1.0)))
    }

    /// Converts `seconds`, a date or an offset from the clock's origin in seconds, to the number that
    /// [`Self::clock_time`] accepts for that time.
    pub fn source_time(&self, seconds: Time) -> Result<f64> {
        let scale = self.infer_time_scale();
        // Dates before 1973 do not have the magnitude of unix timestamps.
        let accepts_dates = scale.is_calendar || self.time_unit == Some(1.0);
        ensure!(
            accepts_dates || !seconds.is_date,
            "the cascades' times are not dates, but a date was passed (unix time {}); pass a time \
             in the form of the input",
            value(seconds.value)
        );
        ensure!(
            seconds.is_date || !scale.is_calendar,
            "the cascades' times are dates or unix times, so give a date, not a duration of {} s",
            value(seconds.value)
        );
        let unit = self.time_unit.or(scale.unit);
        ensure!(
            unit.is_some(),
            "the cascades' times have no stated unit, so {} s cannot be converted; pass a unitless \
             number",
            value(seconds.value)
        );
        TimeScale {
            unit,
            is_calendar: false,
        }
        .convert(Time::date(seconds.value))
    }

    /// The length in seconds of the unit of [`Cascade::published`](super::Cascade::published), if the
    /// publication times are dates or unix timestamps.
    pub fn calendar_unit(&self) -> Option<f64> {
        let unit = self.infer_time_scale().calendar_unit();
        unit.filter(|_| !self.has_calendar_years())
    }

    /// Whether the input's times are numbers of years, such as 2013. Converted to seconds, they have the
    /// magnitude of unix timestamps, but another origin.
    fn has_calendar_years(&self) -> bool {
        let is_year = |start: f64| CALENDAR_YEARS.contains(&(start / YEAR));
        let start = self.cascades.iter().find_map(|cascade| cascade.published);
        self.time_unit == Some(YEAR) && start.is_some_and(is_year)
    }

    /// Infers the scale that callers' times are converted to, from the first publication time. An
    /// input with a `time_unit` has already been converted to seconds.
    fn infer_time_scale(&self) -> TimeScale {
        let start = self.cascades.iter().find_map(|cascade| cascade.published);
        let stated_unit = self.time_unit.map(|_| 1.0);
        TimeScale::of(Time::plain(start.unwrap_or(0.0)), stated_unit)
    }

    /// Converts `span` to the unit of the cascades' ages. A unitless number is in the input's unit.
    pub fn duration(&self, span: Span) -> Result<f64> {
        if span.unit.is_none() || self.time_unit.is_some() {
            return Ok(span.seconds(self.time_unit));
        }
        let age_unit = self.input_schema().seconds_per_age_unit(None);
        ensure!(
            age_unit.is_some(),
            "the cascades' times are plain numbers of no stated unit, so a duration of {} s cannot \
             be converted; pass a unitless number, or set {}",
            value(span.seconds(None)),
            setting("time_unit")
        );
        Ok(span.in_unit(age_unit))
    }
}
