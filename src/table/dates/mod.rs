//! Conversion between dates and unix seconds. A date's time zone is applied or rejected, never ignored.

mod custom;
mod formats;
mod zones;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub(super) use formats::{CivilReading, DayOrder, parse_builtin};

use custom::CustomFormat;
use zones::{Zone, find_time_zone};

use super::numbers::parse_number;
use super::options::ReadOptions;
use crate::error::{ensure, message};
use crate::time::Time;
use crate::{Error, Result};

/// Parses and formats dates with the `date_format` and `time_zone` of a [`ReadOptions`].
///
/// ```
/// use cascadence::io::{Dates, ReadOptions};
///
/// let time_zone = Some("Europe/Paris".into());
/// let dates = Dates::new(&ReadOptions { time_zone, ..Default::default() })?;
/// let time = dates.parse_time("9 Mar 2024 10:00")?;
/// assert_eq!(dates.write(time.value).unwrap(), "2024-03-09T10:00:00+01:00");
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dates {
    format: Option<CustomFormat>,
    zone: TimeZone,
}

/// What the earlier dates of a column have determined about its format.
#[derive(Clone, Copy, Default)]
pub(super) struct DateState {
    pub day_order: Option<DayOrder>,
    /// The built-in format that matched last.
    pub format_index: usize,
}

impl Dates {
    /// Creates a parser. Fails if `options.time_zone` is unknown.
    pub fn new(options: &ReadOptions) -> Result<Dates> {
        let zone = options.time_zone.as_deref().map(find_time_zone).transpose();
        let zone =
            zone.map_err(|error| error.with_context(message!("{}", parameter("time_zone"))))?;
        Ok(Dates {
            format: options.date_format.as_deref().map(CustomFormat::new),
            zone: zone.unwrap_or(TimeZone::UTC),
        })
    }

    /// Formats unix seconds in ISO 8601, to the microsecond and with the offset of the time zone. Returns
    /// `None` after the year 9999.
    pub fn write(&self, seconds: f64) -> Option<String> {
        let integer_seconds = seconds.floor();
        let microseconds = (integer_seconds as i64)
            .checked_mul(1_000_000)?
            .checked_add(((seconds - integer_seconds) * 1e6).round() as i64)?;
        let instant = Timestamp::from_microsecond(microseconds).ok()?;
        let offset = self.zone.to_offset(instant);
        Some(instant.display_with_offset(offset).to_string())
    }

    /// Parses a single time, such as the value of an option. The text is tried as a date in `date_format`,
    /// then as a number, then as a date in a built-in format.
    pub fn parse_time(&self, text: &str) -> Result<Time> {
        let text = text.trim();
        let parse_without_format = || {
            parse_number(text).map(Time::plain).or_else(|_| {
                self.parse_builtin_format(text, &mut DateState::default())
                    .map(Time::date)
            })
        };
        if !self.has_format() {
            return parse_without_format();
        }
        self.parse_date(text)
            .map(Time::date)
            .or_else(|error| parse_without_format().map_err(|_| error))
    }

    /// Like [`parse_time`](Self::parse_time), but also accepts a decimal comma, and a date in either order of
    /// day and month. The result indicates only the type of `text`.
    pub(crate) fn parse_time_leniently(&self, text: &str) -> Option<Time> {
        let parse_decimal_comma = || parse_number(&text.replacen(',', ".", 1)).map(Time::plain);
        let parse_month_first = || {
            let mut state = DateState {
                day_order: Some(DayOrder::MonthFirst),
                ..DateState::default()
            };
            self.parse_builtin_format(text.trim(), &mut state)
                .map(Time::date)
        };
        self.parse_time(text)
            .or_else(|_| parse_decimal_comma())
            .or_else(|_| parse_month_first())
            .ok()
    }

    pub(super) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    /// Parses a date in `date_format`, or in any built-in format if that is not set, to unix seconds.
    pub(crate) fn parse_date(&self, text: &str) -> Result<f64> {
        self.parse_column_date(text, &mut DateState::default())
    }

    /// Like [`parse_date`](Self::parse_date) for the commonest format, ISO 8601, and cheap for any other text.
    #[inline]
    pub(super) fn parse_iso_instant(&self, text: &str) -> Option<f64> {
        if self.has_format() || text.as_bytes().get(4) != Some(&b'-') {
            return None;
        }
        let (local, zone) = formats::parse_iso(text)?;
        zone.resolve(local, &self.zone, text).ok()
    }

    /// Like [`parse_date`](Self::parse_date), for one of the dates of a column.
    pub(super) fn parse_column_date(&self, text: &str, state: &mut DateState) -> Result<f64> {
        let Some(format) = &self.format else {
            return self.parse_builtin_format(text, state);
        };
        if let Some((local, zone)) = format.parse(text) {
            return zone.resolve(local, &self.zone, text);
        }
        ensure!(
            format.is_usable(),
            "{} {} cannot be parsed, or does not determine a date; use directives such as %Y, %m, %d, %H, \
             %M, %S and %z",
            parameter("date_format"),
            value(&format.text)
        );
        Err(Error::Invalid(message!(
            "{} does not match {} {}",
            quoted_value(text),
            setting("date_format"),
            text(&format.text)
        )))
    }

    fn parse_builtin_format(&self, text: &str, state: &mut DateState) -> Result<f64> {
        let create_error = |reason: &str| {
            Error::Invalid(message!(
                "{} {reason}; write a number or an ISO date, or specify its format with {}",
                quoted_value(text),
                setting("date_format")
            ))
        };
        let (reading, zone) = parse_builtin(text, &mut state.format_index)
            .ok_or_else(|| create_error("is not a time"))?;
        let local = match (reading, state.day_order) {
            (CivilReading::Unique(local), _) => local,
            (CivilReading::Ordered(order, local), _)
                if *state.day_order.get_or_insert(order) == order =>
            {
                local
            }
            (CivilReading::Ordered(..), _) => {
                return Err(create_error(
                    "has its day and month in another order than the other dates",
                ));
            }
            (CivilReading::Ambiguous { month_first, .. }, Some(DayOrder::MonthFirst)) => {
                month_first
            }
            (
                CivilReading::Ambiguous {
                    day_first: Some(local),
                    ..
                },
                Some(DayOrder::DayFirst),
            ) => local,
            (CivilReading::Ambiguous { .. }, _) => {
                return Err(create_error(
                    "is ambiguous: no value determines the order of day and month",
                ));
            }
        };
        zone.resolve(local, &self.zone, text)
    }

    /// Converts a civil time in `time_zone` to unix seconds.
    pub(super) fn resolve_local_time(&self, local: DateTime) -> Result<f64> {
        // The text is needed only for an error message.
        let resolve = |text: &str| Zone::Unspecified.resolve(local, &self.zone, text);
        resolve("").or_else(|_| resolve(&local.to_string()))
    }
}
