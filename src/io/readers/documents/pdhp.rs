//! The PDHP authors' format: a time, a tab and words, optionally with two labels before or after them.

use super::document::Content;
use crate::error::message;
use crate::io::delimited::Header;
use crate::io::source::{LineSource, split_tab_fields};
use crate::table::{Dates, ValueParser, names_match, parse_number, strip_zero_fraction, to_nfc};
use crate::time::Time;
use crate::{Error, Result};

/// The position of the two labels in a line of four fields.
#[derive(Clone, Copy)]
pub enum LabelPosition {
    First,
    Last,
}

pub fn is_line(line: &str, dates: &Dates) -> bool {
    line.contains('\t')
        && dates
            .parse_time_leniently(split_tab_fields(line)[0])
            .is_some()
}

/// Whether `header` is exactly `time`, a tab and `words`, which introduces lines in this format.
pub fn is_header(header: &Header) -> bool {
    let [time, words] = header.names() else {
        return false;
    };
    names_match(time, "time") && names_match(words, "words") && header.delimiter() == b'\t'
}

impl LabelPosition {
    /// The field of `line` that contains its time.
    pub fn find_time(self, line: &str) -> Option<&str> {
        match (&split_tab_fields(line)[..], self) {
            (&[_, _, time, _], LabelPosition::First) => Some(time),
            (fields, _) => fields.first().copied(),
        }
    }

    /// Infers the position from the first unambiguous line. A line is ambiguous if its only word is a number.
    pub fn detect(source: &mut LineSource) -> Result<LabelPosition> {
        let first_match = source.find_line(|line| match split_tab_fields(line)[..] {
            _ if !line.contains('\t') => None,
            [_, second, third, fourth] => {
                match [second, third, fourth].map(|field| parse_number(field).is_ok()) {
                    [true, true, true] => None,
                    [_, true, false] => Some(LabelPosition::First),
                    _ => Some(LabelPosition::Last),
                }
            }
            _ => Some(LabelPosition::First),
        })?;
        Ok(first_match.map_or(LabelPosition::First, |line| line.value))
    }
}

/// Parses one document. Its words are separated by commas, semicolons or spaces. They lose any quotes around
/// them, and are not tokenised further.
pub fn parse_line(
    line: &str,
    label_position: LabelPosition,
    parser: &mut ValueParser,
) -> Result<(Time, Content<'static>)> {
    let fields = split_tab_fields(line);
    let (time, words) = match (&fields[..], label_position) {
        (&[time, words] | &[_, _, time, words], LabelPosition::First) => (time, words),
        (&[time, words] | &[time, words, _, _], LabelPosition::Last) => (time, words),
        (&[time], _) if line.contains('\t') => (time, ""),
        (&[_], _) => {
            return Err(Error::invalid(
                "the text is missing: a line must have a time, a tab, and words",
            ));
        }
        _ => {
            return Err(Error::Invalid(message!(
                "{} fields where 2 or 4 are needed",
                value(fields.len())
            )));
        }
    };
    let words = words
        .split([',', ';', ' '])
        .map(|word| strip_zero_fraction(word.trim_matches('"')))
        .filter(|word| !word.is_empty());
    Ok((
        parser.parse_time(time.trim())?,
        Content::Words(words.map(to_nfc).collect()),
    ))
}
