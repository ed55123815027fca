//! The top-level values of a JSON file.

use serde_json::value::RawValue;

use crate::error::message;
use crate::io::line::Line;
use crate::io::platforms::envelopes::strip_script_assignment;
use crate::io::source::LineSource;
use crate::{Error, Message, Result, limits};

/// How the JSON values of a file are separated.
#[derive(Clone, Copy, PartialEq)]
pub enum JsonFraming {
    /// One value on each line.
    Lines,
    /// Values that can span several lines.
    Document,
}

impl JsonFraming {
    /// Infers the framing of a file from its first `line`. Returns `None` if the line does not start JSON.
    pub fn detect(line: &str) -> Option<JsonFraming> {
        if strip_script_assignment(line).is_some() {
            return Some(JsonFraming::Document);
        }
        let line = line.trim();
        let mut tokens = line.chars().filter(|character| !character.is_whitespace());
        let (('{', None | Some('"' | '}')) | ('[', None | Some('{' | '[' | ']'))) =
            (tokens.next()?, tokens.next())
        else {
            return None;
        };
        let is_incomplete =
            serde_json::from_str::<&RawValue>(line).is_err_and(|error| error.is_eof());
        let is_document = is_incomplete
            && (line.contains('[') && line.ends_with(',')
                || line.starts_with('[')
                || line.ends_with(['[', '{']));
        Some(if is_document {
            JsonFraming::Document
        } else {
            JsonFraming::Lines
        })
    }
}

/// Receives each top-level value, or the reason that a line is not JSON, with the number of its first line.
pub type ValueVisitor<'a> = dyn FnMut(&mut LineSource, u64, Result<&RawValue>) -> Result<()> + 'a;

/// The top-level values of an open JSON file. The generic reader and the platform adapters both read these.
pub struct JsonValues {
    /// The entire file, under [`JsonFraming::Document`].
    document: Option<String>,
}

impl JsonValues {
    pub fn open(source: &mut LineSource, framing: JsonFraming) -> Result<JsonValues> {
        let is_document = framing == JsonFraming::Document && !continues_as_lines(source)?;
        Ok(JsonValues {
            document: is_document.then(|| load_document(source)).transpose()?,
        })
    }

    /// Returns the first result of `recognise` among the leading values. Consumes no values.
    pub fn find_map<T>(
        &self,
        source: &mut LineSource,
        mut recognise: impl FnMut(&RawValue) -> Option<T>,
    ) -> Result<Option<T>> {
        if let Some(document) = &self.document {
            return Ok(parse_values(document)
                .map_while(|value| value.ok())
                .find_map(recognise));
        }
        // A feed that is joined midway starts with a partial line, so later lines are tried too.
        let first_match = source.find_line(|line| recognise(serde_json::from_str(line).ok()?))?;
        Ok(first_match.map(|line| line.value))
    }

    /// Passes each value to `visit`. In JSON Lines, it does so as soon as the line has arrived.
    pub fn for_each(&self, source: &mut LineSource, visit: &mut ValueVisitor) -> Result<()> {
        if let Some(document) = &self.document {
            let mut lines = LineCounter::new(document, 1);
            for value in parse_values(document) {
                let value = value.map_err(|error| {
                    source.error_at(error.line() as u64, describe_syntax_error(&error))
                })?;
                visit(source, lines.find_line_number(value), Ok(value))?;
            }
            return Ok(());
        }
        while let Some(line) = source.next_line()? {
            if is_value_line(&line) {
                visit(
                    source,
                    source.line_number,
                    line.to_text().and_then(parse_value),
                )?;
            }
        }
        Ok(())
    }

    pub fn is_document(&self) -> bool {
        self.document.is_some()
    }
}

/// Whether a `line` of JSON Lines is neither blank nor a comment.
#[inline]
pub fn is_value_line(line: &Line) -> bool {
    let bytes = line.as_bytes();
    !bytes.trim_ascii_start().is_empty() && !bytes.starts_with(b"#")
}

/// Whether the two lines after the first are complete objects. No document has those without a comma, so
/// the first line is then an incomplete record of JSON Lines.
fn continues_as_lines(source: &mut LineSource) -> Result<bool> {
    let mut line_count = 0;
    let decision = source.find_line(|line| {
        if line.trim().is_empty() {
            return None;
        }
        line_count += 1;
        let is_object = line_count == 1 || (line.starts_with('{') && parse_value(line).is_ok());
        (!is_object || line_count == 3).then_some(is_object)
    })?;
    Ok(decision.is_some_and(|line| line.value))
}

/// Finds the line numbers of the values within a JSON text.
pub struct LineCounter<'a> {
    text: &'a str,
    /// The offset in `text` of the previous value, which is on the line `line_number`.
    offset: usize,
    line_number: u64,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str, first_line_number: u64) -> LineCounter<'a> {
        LineCounter {
            text,
            offset: 0,
            line_number: first_line_number,
        }
    }

    /// The number of the first line of `value`. The cost is linear in the distance from the previous value.
    /// A `value` that is not a slice of the text is given the line of the previous one.
    pub fn find_line_number(&mut self, value: &RawValue) -> u64 {
        let offset = value
            .get()
            .as_ptr()
            .addr()
            .wrapping_sub(self.text.as_ptr().addr());
        if offset < self.text.len() {
            let between = &self.text.as_bytes()[offset.min(self.offset)..offset.max(self.offset)];
            let line_count = memchr::memchr_iter(b'\n', between).count() as u64;
            if offset < self.offset {
                self.line_number -= line_count;
            } else {
                self.line_number += line_count;
            }
            self.offset = offset;
        }
        self.line_number
    }
}

/// Parses `text` as one JSON value.
pub fn parse_value(text: &str) -> Result<&RawValue> {
    serde_json::from_str(text).map_err(|error| Error::Invalid(describe_syntax_error(&error)))
}

fn parse_values(document: &str) -> impl Iterator<Item = serde_json::Result<&RawValue>> {
    serde_json::Deserializer::from_str(document).into_iter()
}

/// Reads the rest of `source`, without the assignment that starts a script.
fn load_document(source: &mut LineSource) -> Result<String> {
    let mut document = Vec::new();
    while let Some(line) = source.next_line()? {
        let text = line.to_text().map_err(|error| source.locate_error(error))?;
        let text = strip_script_assignment(text).unwrap_or(text);
        limits::try_reserve(&mut document, text.len() + 1)?;
        document.extend(text.bytes().chain(*b"\n"));
    }
    Ok(String::from_utf8(document).expect("each line was validated as UTF-8"))
}

fn describe_syntax_error(error: &serde_json::Error) -> Message {
    if error.is_eof() {
        return "not a JSON object: unexpected end of input".into();
    }
    message!("not a JSON object (column {})", text(error.column()))
}
