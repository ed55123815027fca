//! Time zones in the text of a date, and conversion of civil times to unix seconds.

use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::error::message;
use crate::{Error, Result};

/// The time zone abbreviations that RFC 2822 defines, with their UTC offsets in hours.
const ABBREVIATIONS: [(&str, i8); 12] = [
    ("UT", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("Z", 0),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];

/// The time zone that the text of a date specifies.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Zone {
    #[default]
    Unspecified,
    Offset(Offset),
    /// A name in the IANA database.
    Name(String),
    Abbreviation(String),
}

impl Zone {
    /// Splits `text` into a civil time and the zone that follows it, as in `GMT+0100 (CET)`, `+01:00 CET`,
    /// `Z` or `[Europe/Paris]`. An offset takes precedence over a name.
    pub fn split_suffix(text: &str) -> (&str, Zone) {
        let (text, _comment) = split_bracketed(text, '(', ')');
        let (text, name) = split_bracketed(text, '[', ']');
        let (text, abbreviation) = split_abbreviation(text);
        if let Some((text, offset)) = split_offset(text) {
            return (split_abbreviation(text).0, Zone::Offset(offset));
        }
        let abbreviation = abbreviation.map(|letters| Zone::Abbreviation(letters.into()));
        let zone = abbreviation.or(name.map(|name| Zone::Name(name.into())));
        (text, zone.unwrap_or_default())
    }

    /// Converts `local` in this zone to unix seconds. Errors quote `text`.
    pub fn resolve(&self, local: DateTime, default_zone: &TimeZone, text: &str) -> Result<f64> {
        let offset = match self {
            Zone::Unspecified => find_unique_offset(local, default_zone, text)?,
            Zone::Offset(offset) => *offset,
            Zone::Name(name) => find_unique_offset(local, &find_time_zone(name)?, text)?,
            Zone::Abbreviation(letters) => find_abbreviation(letters, local, default_zone)
                .ok_or_else(|| {
                    Error::Invalid(message!(
                        "the time zone {letters} in {} has an ambiguous UTC offset; write the offset, as \
                         in +0100, or name the zone with {}",
                        quoted_value(text),
                        setting("time_zone")
                    ))
                })?,
        };
        match offset.to_timestamp(local) {
            Ok(instant) => Ok(instant.as_duration().as_secs_f64()),
            Err(_) => Err(Error::Invalid(message!(
                "{} is out of range",
                quoted_value(text)
            ))),
        }
    }
}

/// Looks up a name in the IANA database, or parses a UTC offset.
pub fn find_time_zone(name: &str) -> Result<TimeZone> {
    let zone = if name.starts_with(['+', '-']) {
        DateTimeParser::new().parse_time_zone(name)
    } else {
        TimeZone::get(name)
    };
    zone.map_err(|_| {
        Error::Invalid(message!(
            "{} is not a time zone such as Europe/Paris or +01:00",
            quoted_value(name)
        ))
    })
}

fn find_unique_offset(local: DateTime, zone: &TimeZone, original_text: &str) -> Result<Offset> {
    match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => Ok(offset),
        _ => Err(Error::Invalid(message!(
            "local time {} is skipped or repeated in {} (daylight saving transition); add a UTC offset",
            quoted_value(original_text),
            text(zone.iana_name().unwrap_or("its time zone"))
        ))),
    }
}

/// The offset of the abbreviation `letters`, if `zone` uses it at `local`, or else if RFC 2822 defines it.
fn find_abbreviation(letters: &str, local: DateTime, zone: &TimeZone) -> Option<Offset> {
    let instants = [
        zone.to_ambiguous_timestamp(local).earlier(),
        zone.to_ambiguous_timestamp(local).later(),
    ];
    let mut zone_offsets = instants
        .into_iter()
        .flatten()
        .map(|instant| zone.to_offset_info(instant));
    if let Some(info) = zone_offsets.find(|info| info.abbreviation() == letters) {
        return Some(info.offset());
    }
    let (_, hours) = ABBREVIATIONS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(letters))?;
    Offset::from_hours(*hours).ok()
}

fn split_bracketed(text: &str, opening: char, closing: char) -> (&str, Option<&str>) {
    match text
        .strip_suffix(closing)
        .and_then(|rest| rest.split_once(opening))
    {
        Some((before, contents)) => (before.trim_end(), Some(contents)),
        None => (text, None),
    }
}

fn split_abbreviation(text: &str) -> (&str, Option<&str>) {
    let before = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let letters = &text[before.len()..];
    let is_meridiem = letters.eq_ignore_ascii_case("AM") || letters.eq_ignore_ascii_case("PM");
    // Without a time of day, trailing letters are more likely to be part of an id or a unit.
    let follows_time = before.contains([':', 'T']) || matches!(letters, "UTC" | "GMT");
    if (1..=5).contains(&letters.len()) && !is_meridiem && follows_time {
        (before.trim_end(), Some(letters))
    } else {
        (text, None)
    }
}

/// Splits off an offset that follows a time of day. An earlier `-` is a separator of the date.
fn split_offset(text: &str) -> Option<(&str, Offset)> {
    let (before, offset) = text.split_at(text.rfind(['+', '-'])?);
    if !before.contains([':', 'T']) {
        return None;
    }
    // Browsers and spreadsheets omit the leading zero, as in `GMT+1` or `UTC-3:30`.
    let padded_offset = match offset.as_bytes() {
        [_, _] | [_, _, b':', ..] if before.ends_with("GMT") || before.ends_with("UTC") => {
            &format!("{}0{}", &offset[..1], &offset[1..])
        }
        _ => offset,
    };
    let zone = DateTimeParser::new().parse_time_zone(padded_offset).ok()?;
    Some((before.trim_end(), zone.to_fixed_offset().ok()?))
}
