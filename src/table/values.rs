//! Interpretation of cells as numbers and times.

use super::cell::{
    Cell, NANOSECONDS_PER_DAY, NANOSECONDS_PER_SECOND, to_civil_datetime, to_seconds,
};
use super::dates::{DateState, Dates};
use super::ids::exceeds_precision;
use super::numbers::{NumberParser, try_parse_with_commas};
use super::options::ReadOptions;
use super::survey::{TimeConventions, TimeKind};
use crate::error::{ensure, message};
use crate::time::{Time, TimeScale};
use crate::{Error, Result};

/// Parses a number unchanged, or a date to unix seconds. A date without a time zone is in UTC.
pub fn parse_time(text: &str) -> Result<f64> {
    Ok(Dates::new(&ReadOptions::default())?.parse_time(text)?.value)
}

fn get_plural_name(kind: TimeKind) -> &'static str {
    match kind {
        TimeKind::Number => "numbers",
        TimeKind::Date => "dates",
        TimeKind::Duration => "durations",
    }
}

/// Interprets the numbers and times of one input, and requires each to have a consistent representation.
#[derive(Clone)]
pub struct ValueParser {
    numbers: NumberParser,
    dates: Dates,
    date_state: DateState,
    conventions: TimeConventions,
    /// The kind of the last time that was rejected for differing from an unconfirmed first time.
    rejected_kind: Option<TimeKind>,
}

impl ValueParser {
    pub fn new(numbers: NumberParser, dates: Dates, conventions: TimeConventions) -> ValueParser {
        ValueParser {
            numbers,
            dates,
            date_state: DateState {
                day_order: conventions.day_order,
                ..DateState::default()
            },
            conventions,
            rejected_kind: None,
        }
    }

    /// The conventions of the times that have been read.
    pub fn conventions(&self) -> TimeConventions {
        TimeConventions {
            day_order: self.date_state.day_order,
            ..self.conventions
        }
    }

    #[inline(always)]
    pub fn parse_number(&mut self, text: &str) -> Result<f64> {
        self.numbers.parse(text)
    }

    /// Interprets a cell as a finite number. A duration is converted to seconds.
    #[inline(always)]
    pub fn read_number(&mut self, cell: &Cell) -> Result<f64> {
        match *cell {
            Cell::Text(text) => self.parse_number(text),
            _ => self.read_typed_number(cell),
        }
    }

    #[inline(never)]
    fn read_typed_number(&mut self, cell: &Cell) -> Result<f64> {
        match *cell {
            Cell::Boolean(flag) => Ok(flag.into()),
            Cell::Integer(integer) => Ok(integer as f64),
            Cell::Float { value, .. } if value.is_finite() => Ok(value),
            _ => self.parse_number(&cell.to_text()),
        }
    }

    #[inline(always)]
    pub fn parse_time(&mut self, text: &str) -> Result<Time> {
        if self.has_numeric_times()
            && let Ok(number) = self.parse_number(text)
        {
            return Ok(Time::plain(number));
        }
        self.parse_date_or_number(text)
    }

    /// The general case of [`parse_time`](Self::parse_time).
    fn parse_date_or_number(&mut self, text: &str) -> Result<Time> {
        if self.conventions.kind == Some(TimeKind::Date)
            && self.time_kind() == TimeKind::Date
            && let Some(seconds) = self.dates.parse_iso_instant(text)
        {
            return Ok(Time::date(seconds));
        }
        let cell = Cell::Text(text);
        if self.dates.has_format() || try_parse_with_commas(text).is_none() {
            let seconds = self.dates.parse_column_date(text, &mut self.date_state)?;
            return self.accept_time(seconds, TimeKind::Date, &cell);
        }
        self.reject_compact_date(text)?;
        let number = self.parse_number(text)?;
        self.accept_time(number, TimeKind::Number, &cell)
    }

    /// Interprets a cell as a time. Dates and durations are converted to seconds.
    #[inline(always)]
    pub fn read_time(&mut self, cell: &Cell) -> Result<Time> {
        match *cell {
            Cell::Text(text) => self.parse_time(text),
            _ => self.read_typed_time(cell),
        }
    }

    fn read_typed_time(&mut self, cell: &Cell) -> Result<Time> {
        let (time, kind) = match *cell {
            Cell::Float {
                value,
                significand_bits,
            } if significand_bits < f64::MANTISSA_DIGITS
                && value.is_finite()
                && exceeds_precision(value, significand_bits) =>
            {
                return Err(Error::Invalid(message!(
                    "the time {} has lost digits in a narrow floating-point type; read times as 64-bit \
                     numbers",
                    value(cell.to_text())
                )));
            }
            Cell::Integer(_) | Cell::Float { .. } if !self.dates.has_format() => {
                if !self.has_numeric_times() {
                    self.reject_compact_date(&cell.to_text())?;
                }
                (self.read_number(cell)?, TimeKind::Number)
            }
            Cell::Timestamp(nanoseconds) => {
                // The same arithmetic as for a parsed date, so that both have the same bits.
                let fraction = (nanoseconds % NANOSECONDS_PER_SECOND) as f64 / 1e9;
                (
                    (nanoseconds / NANOSECONDS_PER_SECOND) as f64 + fraction,
                    TimeKind::Date,
                )
            }
            Cell::LocalTimestamp(nanoseconds) => {
                (self.resolve_local_time(nanoseconds, cell)?, TimeKind::Date)
            }
            Cell::Date(days) => {
                let nanoseconds = i128::from(days) * NANOSECONDS_PER_DAY;
                (self.resolve_local_time(nanoseconds, cell)?, TimeKind::Date)
            }
            Cell::Duration(nanoseconds) => (to_seconds(nanoseconds), TimeKind::Duration),
            Cell::TimeOfDay(_) => {
                return Err(Error::Invalid(message!(
                    "{} is a time of day; combine it with its date",
                    value(cell.to_text())
                )));
            }
            _ => return self.parse_time(&cell.to_text()),
        };
        self.accept_time(time, kind, cell)
    }

    fn resolve_local_time(&self, nanoseconds: i128, cell: &Cell) -> Result<f64> {
        match to_civil_datetime(nanoseconds) {
            Some(local) => self.dates.resolve_local_time(local),
            None => Err(Error::Invalid(message!(
                "{} is out of range",
                value(cell.to_text())
            ))),
        }
    }

    /// Rejects a first time such as 202403091000, which has the magnitude of unix milliseconds.
    fn reject_compact_date(&self, text: &str) -> Result<()> {
        match self.conventions.find_compact_format(text) {
            Some(format) if self.conventions.first_time.is_none() => Err(Error::Invalid(message!(
                "{} looks like a date; pass {}",
                quoted_value(text),
                setting_value("date_format", format)
            ))),
            _ => Ok(()),
        }
    }

    /// Records the first time, and fails if a later one is of another kind. If invalid rows are skipped,
    /// two times of another kind override a first time that no other has confirmed.
    fn accept_time(&mut self, number: f64, kind: TimeKind, cell: &Cell) -> Result<Time> {
        let time = match kind {
            TimeKind::Date => Time::date(number),
            TimeKind::Number | TimeKind::Duration => Time::plain(number),
        };
        let TimeConventions {
            kind: confirmed_kind,
            first_time,
            ..
        } = &mut self.conventions;
        let first_kind = first_time.map(|(_, kind)| kind);
        if confirmed_kind.is_none()
            && (first_kind == Some(kind) || self.rejected_kind == Some(kind))
        {
            *confirmed_kind = Some(kind);
        }
        let expected_kind = confirmed_kind.or(first_kind).unwrap_or(kind);
        self.rejected_kind = (kind != expected_kind).then_some(kind);
        ensure!(
            kind == expected_kind,
            "{} mixes {} and {} in one column",
            quoted_value(&cell.to_text()),
            text(get_plural_name(kind)),
            text(get_plural_name(expected_kind))
        );
        if first_kind != Some(kind) {
            *first_time = Some((time, kind));
        }
        Ok(time)
    }

    #[inline(always)]
    fn has_numeric_times(&self) -> bool {
        self.conventions.kind == Some(TimeKind::Number) && self.conventions.first_time.is_some()
    }

    /// Converts a date or a unix time to the kind and the unit of the times that have been read, if any.
    pub fn convert_to_column_kind(&self, cell: &Cell) -> Option<Cell<'static>> {
        let (first_time, kind) = self.conventions.first_time?;
        let time = self.dates.parse_time(&cell.to_text()).ok()?;
        let seconds = time.value * time.unit()?;
        Some(match kind {
            TimeKind::Date => Cell::Timestamp((seconds * 1e6).round() as i128 * 1000),
            TimeKind::Number | TimeKind::Duration => Cell::Float {
                value: seconds / first_time.unit()?,
                significand_bits: f64::MANTISSA_DIGITS,
            },
        })
    }

    /// The kind of the times that have been read.
    #[inline(always)]
    pub fn time_kind(&self) -> TimeKind {
        self.conventions
            .first_time
            .map(|(_, kind)| kind)
            .unwrap_or_default()
    }

    /// The time scale that is inferred from the first time.
    pub fn time_scale(&self) -> TimeScale {
        let infer_scale =
            |(time, kind)| TimeScale::of(time, (kind == TimeKind::Duration).then_some(1.0));
        self.conventions
            .first_time
            .map(infer_scale)
            .unwrap_or_default()
    }

    /// Whether `cell` is complete without a column of dates: a date, a unix timestamp or a duration.
    pub fn is_complete_time(&self, cell: &Cell) -> bool {
        if cell.is_temporal() {
            return !matches!(cell, Cell::TimeOfDay(_));
        }
        let time = self.dates.parse_time_leniently(&cell.to_text());
        time.is_some_and(|time| time.unit().is_some())
    }

    /// Combines a date and a time of day. `None` if they do not form a valid time.
    pub fn combine_date_and_time(&mut self, date: &str, time_of_day: &str) -> Option<Time> {
        // Without a format, only a colon distinguishes a time of day from any other number.
        if !self.dates.has_format() && !time_of_day.contains(':') {
            return None;
        }
        self.parse_time(&join_date_and_time(date, time_of_day)).ok()
    }
}

pub fn join_date_and_time(date: &str, time_of_day: &str) -> String {
    // ISO 8601 requires two digits for the hour.
    let padding = if time_of_day.find(':') == Some(1) {
        "0"
    } else {
        ""
    };
    format!("{date} {padding}{time_of_day}")
}
