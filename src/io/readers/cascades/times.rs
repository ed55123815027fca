//! The columns `time`, `start` and `end` of a table of cascades.

use std::ops::RangeInclusive;

use super::format::CascadeFormat;
use super::series::ObservationBounds;
use crate::cascade::Clock;
use crate::error::{ensure, message};
use crate::io::clocks;
use crate::table::roles::{END, START, TIME};
use crate::table::{Dates, Role, Row, TimeKind, is_missing_marker};
use crate::time::{Time, rescale};
use crate::{Error, Result};

/// Numbers that are all in this range are taken to be calendar years, and not ages.
const RECENT_YEARS: RangeInclusive<f64> = 1800.0..=2200.0;

/// Reads the times of rows, and converts them to seconds if their unit is known.
pub struct TimeReader<'a> {
    format: &'a CascadeFormat,
    dates: Dates,
    /// The kind of the times. `None` before the first valid row.
    pub kind: Option<TimeKind>,
    /// The unit of numeric times in seconds, if it is stated or has been inferred from the first row.
    pub unit: Option<f64>,
    /// The unit of the latest time in seconds, if it has the magnitude of a unix timestamp.
    unix_unit: Option<f64>,
    has_only_years: bool,
    /// Whether some `start` is a date although the times are not, which makes them ages.
    pub has_dated_ages: bool,
}

pub fn is_missing(row: &Row, role: Role) -> bool {
    row.optional_cell(role).is_none() || is_missing_marker(&row.text_or_empty(role))
}

impl<'a> TimeReader<'a> {
    pub fn new(format: &'a CascadeFormat) -> Result<TimeReader<'a>> {
        Ok(TimeReader {
            format,
            dates: Dates::new(&format.read)?,
            kind: None,
            unit: format.time_unit,
            unix_unit: None,
            has_only_years: true,
            has_dated_ages: false,
        })
    }

    pub fn read_time(&mut self, row: &mut Row) -> Result<f64> {
        let time = row.read_time(TIME)?;
        self.unix_unit = time.unit();
        self.has_only_years &= RECENT_YEARS.contains(&time.value);
        self.convert_time(time, row, TIME)
    }

    /// Reads the columns `start` and `end`, after the time of the same row.
    pub fn read_bounds(&mut self, row: &mut Row) -> Result<ObservationBounds> {
        // Relative times have no use for a `start`.
        let uses_start = self.format.clock != Clock::Relative;
        let [start_date, end_date] =
            [START, END].map(|role| self.find_date_beside_numbers(row, role));
        if self.unix_unit.is_some() || (start_date.is_none() && end_date.is_none()) {
            return Ok(ObservationBounds {
                start: if uses_start {
                    self.read_bound(row, START, start_date)?
                } else {
                    None
                },
                end: self.read_bound(row, END, end_date)?,
                publication_date: None,
            });
        }
        let has_unit = self.unit.is_some() || self.kind == Some(TimeKind::Duration);
        let end = match (start_date, end_date) {
            (_, None) => self.read_bound(row, END, None)?,
            (Some(start), Some(end)) if has_unit => Some(end - start),
            _ => {
                let cause = message!(
                    "a date cannot be converted to an age without a date in {} and {}",
                    field(START.key),
                    setting("time_unit")
                );
                return Err(row.with_column_context(END, Error::invalid(cause)));
            }
        };
        self.has_dated_ages |= uses_start;
        Ok(ObservationBounds {
            start: uses_start.then_some(0.0),
            end,
            publication_date: start_date.filter(|_| uses_start && has_unit),
        })
    }

    /// The [`Dataset::time_unit`](crate::cascade::Dataset::time_unit) of the converted times.
    pub fn get_dataset_unit(&self) -> Option<f64> {
        match self.kind.unwrap_or_default() {
            TimeKind::Date | TimeKind::Duration => Some(1.0),
            TimeKind::Number if self.format.normalize_times => self.unit.and(Some(1.0)),
            TimeKind::Number => self.unit,
        }
    }

    /// Fails if the times were read as ages, but are calendar years.
    pub fn validate_ages(&self) -> Result<()> {
        ensure!(
            !(self.has_dated_ages && self.has_only_years),
            "the column {} has dates, and the times look like years; write both in the same form",
            field(START.key)
        );
        Ok(())
    }

    /// Returns the cell for `role` in unix seconds, if it is a date and the times are not.
    fn find_date_beside_numbers(&self, row: &Row, role: Role) -> Option<f64> {
        let cell = row
            .optional_cell(role)
            .filter(|_| self.kind != Some(TimeKind::Date))?;
        let time = self.dates.parse_time(&cell.to_text()).ok()?;
        time.is_date.then_some(time.value)
    }

    /// Reads the column `start` or `end`, unless it is absent or its value is missing. `date` is its value in unix
    /// seconds, if it is a date beside unix timestamps.
    fn read_bound(&mut self, row: &mut Row, role: Role, date: Option<f64>) -> Result<Option<f64>> {
        let time = match date.zip(self.unix_unit) {
            Some((seconds, unit)) => Time::plain(rescale(seconds, 1.0, unit)),
            None if is_missing(row, role) => return Ok(None),
            None => row.read_time(role)?,
        };
        self.convert_time(time, row, role).map(Some)
    }

    /// Converts `time`, the cell for `role`, to seconds if its unit is known, and otherwise returns it unchanged.
    fn convert_time(&mut self, time: Time, row: &Row, role: Role) -> Result<f64> {
        let kind = row.parser.time_kind();
        if self.kind.replace(kind).is_none() && self.unit.is_none() {
            if self.format.convert_to_seconds {
                self.unit = time.unit().or(Some(1.0));
            } else if self.format.normalize_times {
                self.unit = time.unit();
            }
        }
        match (kind, self.unit) {
            (TimeKind::Date | TimeKind::Duration, _) => Ok(time.value),
            // Division by an integer gives the same bits as a table that was written in seconds.
            (TimeKind::Number, Some(unit)) if self.format.normalize_times && unit < 1.0 => {
                Ok(rescale(time.value, unit, 1.0))
            }
            (TimeKind::Number, unit) => clocks::convert_to_seconds(time.value, unit)
                .map_err(|error| row.with_column_context(role, error)),
        }
    }
}
