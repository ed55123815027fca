//! The date formats that are recognised without an option. docs/formats.md has an example of each.

use jiff::civil::{DateTime, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::fmt::temporal::Pieces;

use super::zones::Zone;

/// Formats with one possible meaning. Any of [`TIME_FORMATS`] can follow one that ends with its date.
const DATE_FORMATS: [&str; 26] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%d-%b-%y",
    "%d/%b/%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%a, %d %b %Y",
    "%a, %b %d, %Y",
    "%a %b %d %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%a %b %d %H:%M:%S %Y",
    "%a %b %d %H:%M:%S %z %Y",
    "%a %b %d %H:%M:%S %Q %Y",
    "%Y-%m",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
];
/// Pairs of formats that differ in the order of the day and the month: day first, then month first.
const ORDERED_FORMATS: [[&str; 2]; 3] = [
    ["%d/%m/%Y", "%m/%d/%Y"],
    ["%d-%m-%Y", "%m-%d-%Y"],
    ["%d/%m/%y", "%m/%d/%y"],
];
const TIME_FORMATS: [&str; 5] = [
    "%H:%M:%S%.f",
    "%H:%M",
    "%I:%M:%S%.f %p",
    "%I:%M %p",
    "%I %p",
];
/// The text between a date and its time of day.
const TIME_SEPARATORS: [&str; 5] = [" at ", ", ", " ", "T", ":"];
/// The number of fractional digits of a second that jiff accepts.
const MAX_FRACTION_DIGITS: usize = 9;
/// Longer text is never a date.
const MAX_DATE_BYTES: usize = 128;

/// The order of the day and the month in a date such as `03/09/2024`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

/// The civil times that the text of a date can denote.
pub enum CivilReading {
    Unique(DateTime),
    /// The text is a valid date in this order only.
    Ordered(DayOrder, DateTime),
    /// The text is a valid date in both orders. `day_first` is `None` if the year has two digits, since the
    /// year could then come first too.
    Ambiguous {
        day_first: Option<DateTime>,
        month_first: DateTime,
    },
}

/// Parses `text` in a built-in format. `format_index` is the entry of the table to try first, and is
/// updated to the one that matched, so that the table is searched once for each file.
pub fn parse_builtin(text: &str, format_index: &mut usize) -> Option<(CivilReading, Zone)> {
    if text.len() > MAX_DATE_BYTES {
        return None;
    }
    if *format_index == 0
        && let Some((local, zone)) = parse_iso(text)
    {
        return Some((CivilReading::Unique(local), zone));
    }
    let normalized = normalize_text(text);
    let (civil_text, zone) = Zone::split_suffix(&normalized);
    // Index 0 is ISO 8601.
    let parse_entry = |index: usize| {
        let (reading, inner_zone) = match index.checked_sub(1) {
            None => {
                parse_iso(civil_text).map(|(local, zone)| (CivilReading::Unique(local), zone))?
            }
            Some(index) if index < DATE_FORMATS.len() => {
                let (local, zone) = parse_date_and_time(civil_text, DATE_FORMATS[index])?;
                (CivilReading::Unique(local), zone)
            }
            Some(index) => {
                let formats = ORDERED_FORMATS[index - DATE_FORMATS.len()];
                (
                    parse_in_both_orders(civil_text, formats)?,
                    Zone::Unspecified,
                )
            }
        };
        Some((index, reading, inner_zone))
    };
    let entry_count = 1 + DATE_FORMATS.len() + ORDERED_FORMATS.len();
    let Some((index, reading, inner_zone)) = std::iter::once(*format_index)
        .chain(0..entry_count)
        .find_map(parse_entry)
    else {
        let local = (zone != Zone::Unspecified).then(|| parse_obsolete_rfc_2822(civil_text))??;
        return Some((CivilReading::Unique(local), zone));
    };
    *format_index = index;
    Some((
        reading,
        if zone == Zone::Unspecified {
            inner_zone
        } else {
            zone
        },
    ))
}

/// Replaces no-break spaces, which some locales write before `PM`, and truncates a long fraction.
fn normalize_text(text: &str) -> String {
    let mut normalized = text.replace(['\u{a0}', '\u{202f}'], " ");
    if let Some(point) = normalized.rfind('.') {
        let start = point + 1;
        let digit_count = normalized[start..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        normalized.drain(start + digit_count.min(MAX_FRACTION_DIGITS)..start + digit_count);
    }
    normalized
}

#[inline]
pub fn parse_iso(text: &str) -> Option<(DateTime, Zone)> {
    let pieces = Pieces::parse(text).ok()?;
    let zone = match pieces.to_numeric_offset() {
        Some(offset) => Zone::Offset(offset),
        None if pieces.time_zone_annotation().is_none() => Zone::Unspecified,
        None => return None,
    };
    Some((
        pieces
            .date()
            .to_datetime(pieces.time().unwrap_or(Time::MIN)),
        zone,
    ))
}

/// Parses the forms of RFC 2822 that the table lacks, such as a two-digit year.
fn parse_obsolete_rfc_2822(civil_text: &str) -> Option<DateTime> {
    let instant = rfc2822::DateTimeParser::new().parse_timestamp(format!("{civil_text} +0000"));
    Some(jiff::tz::Offset::UTC.to_datetime(instant.ok()?))
}

fn parse_in_both_orders(text: &str, formats: [&str; 2]) -> Option<CivilReading> {
    let has_full_year = formats[0].ends_with("%Y");
    let readings = formats.map(|format| Some(parse_date_and_time(text, format)?.0));
    Some(match readings {
        [Some(first), Some(second)] if has_full_year && first == second => {
            CivilReading::Unique(first)
        }
        [Some(day_first), Some(month_first)] => CivilReading::Ambiguous {
            day_first: has_full_year.then_some(day_first),
            month_first,
        },
        [Some(local), None] if has_full_year => CivilReading::Ordered(DayOrder::DayFirst, local),
        [None, Some(local)] => CivilReading::Ordered(DayOrder::MonthFirst, local),
        _ => return None,
    })
}

/// Parses a date in `date_format`, and the time of day that follows it, if any.
fn parse_date_and_time(text: &str, date_format: &str) -> Option<(DateTime, Zone)> {
    let (parts, length) = BrokenDownTime::parse_prefix(date_format, text).ok()?;
    let zone = match (parts.offset(), parts.iana_time_zone()) {
        (Some(offset), _) => Zone::Offset(offset),
        (None, Some(letters)) => Zone::Abbreviation(letters.into()),
        (None, None) => Zone::Unspecified,
    };
    let accepts_time = parts.day().is_some() && parts.hour().is_none();
    let local = complete_datetime(parts)?;
    let rest = text.get(length..)?;
    if rest.is_empty() {
        return Some((local, zone));
    }
    let time_text = TIME_SEPARATORS
        .iter()
        .find_map(|separator| rest.strip_prefix(separator))
        .filter(|_| accepts_time)?;
    let time = TIME_FORMATS
        .iter()
        .find_map(|format| strtime::parse(format, time_text).ok()?.to_time().ok())?;
    Some((local.date().to_datetime(time), zone))
}

/// The civil time of `parts`. A month or a year stands for its first day.
pub fn complete_datetime(mut parts: BrokenDownTime) -> Option<DateTime> {
    // `%Y` would interpret a two-digit year as one in the first century.
    if parts.year().is_some_and(|year| year < 1000) {
        return None;
    }
    let has_day_or_week = parts.day().is_some()
        || parts.day_of_year().is_some()
        || parts.weekday().is_some()
        || parts
            .sunday_based_week()
            .or(parts.monday_based_week())
            .is_some();
    if !has_day_or_week {
        parts.set_month(parts.month().or(Some(1))).ok()?;
        parts.set_day(Some(1)).ok()?;
    }
    parts.to_datetime().ok()
}
