//! Records that span several lines, and detection of an unbalanced quote that would consume later rows.

use super::record::RecordParser;
use crate::error::message;
use crate::io::line::Line;
use crate::io::source::LineSource;
use crate::table::Dates;
use crate::{Error, Result, limits};

/// The number of lines that a quoted field of a live feed can span if invalid rows are skipped. The feed
/// has no output while it waits for the closing quote.
const MAX_LIVE_CONTINUATION_LINES: usize = 100;

/// Parses the record that starts with `first_line`, which `source` has just returned, into `record`. Returns
/// whether its quotes are balanced, or `None` if a truncated file ends within it. A record with an
/// unbalanced quote consumes no other line.
pub fn read_record(
    source: &mut LineSource,
    first_line: &[u8],
    record: &mut RecordParser,
    header_width: usize,
) -> Result<Option<Result<()>>> {
    record.start_record(first_line);
    let mut later_lines = Vec::new();
    let quoting =
        read_continuation_lines(source, first_line, &mut later_lines, record, header_width)?;
    if quoting.is_err() {
        if source.is_at_truncation() {
            return Ok(None);
        }
        later_lines
            .into_iter()
            .rev()
            .for_each(|line| source.unread_line(line));
    }
    Ok(Some(quoting))
}

/// Completes `record`, whose `first_line` ends inside a quoted field, and appends the lines that it consumes
/// to `later_lines`. The outer error is a failure to read, and the inner one is an unbalanced quote.
fn read_continuation_lines(
    source: &mut LineSource,
    first_line: &[u8],
    later_lines: &mut Vec<Line>,
    record: &mut RecordParser,
    header_width: usize,
) -> Result<Result<()>> {
    let delimiter = record.delimiter;
    let reject_unclosed_quote = || Ok(Err(Error::invalid("a quote opens here and never closes")));
    let options = &source.context.options;
    let trusts_quotes = options.trust_quotes;
    let has_line_limit = source.is_live() && options.skip_bad_lines && !trusts_quotes;
    while record.has_open_quote {
        if record.byte_count() >= limits::LINE_BYTES
            || (has_line_limit && later_lines.len() >= MAX_LIVE_CONTINUATION_LINES)
        {
            return reject_unclosed_quote();
        }
        let Some(line) = source.next_line()? else {
            return reject_unclosed_quote();
        };
        let is_row = !trusts_quotes
            && look_like_rows(
                [first_line, line.as_bytes()],
                delimiter,
                header_width,
                &source.context.dates,
            );
        // Tabs are rare in text, and many programs write tab-separated files without any quoting.
        if is_row && delimiter == b'\t' && later_lines.is_empty() {
            source.unread_line(line);
            record.parse_unquoted(first_line);
            break;
        }
        let is_valid = is_valid_continuation(line.as_bytes(), delimiter);
        record.push_line(line.as_bytes());
        later_lines.push(line);
        if is_row {
            return Ok(Err(Error::Invalid(message!(
                "a quote opens here and encloses line {}, which looks like a row; remove the quote, or pass \
                 {} if the field does continue on that line",
                text(source.line_number),
                setting("trust_quotes")
            ))));
        }
        if !is_valid {
            return reject_unclosed_quote();
        }
    }
    Ok(Ok(()))
}

/// Whether `line` can continue a quoted field: a closing quote must precede a delimiter or the line's end.
fn is_valid_continuation(line: &[u8], delimiter: u8) -> bool {
    let unescaped = String::from_utf8_lossy(line).replace("\"\"", "");
    let Some((_, after_quote)) = unescaped.split_once('"') else {
        return true;
    };
    let next_byte = after_quote.trim_start_matches(' ').bytes().next();
    next_byte.is_none_or(|byte| byte == delimiter)
}

/// Whether, with quotes ignored, both lines are complete rows, and the second has numbers and dates in the
/// same columns as the first.
fn look_like_rows(lines: [&[u8]; 2], delimiter: u8, header_width: usize, dates: &Dates) -> bool {
    let [first, second] = lines.map(|line| Vec::from_iter(line.split(|&byte| byte == delimiter)));
    if first.len() < header_width || second.len() < header_width {
        return false;
    }
    // After the quote, the fields are aligned only if the quoted text contains no delimiter.
    let is_aligned = first.len() == second.len();
    let comparable_fields = first
        .iter()
        .take_while(|field| is_aligned || !field.starts_with(b"\""));
    let type_pairs = comparable_fields
        .zip(&second)
        .map(|(above, below)| [above, below].map(|field| FieldType::infer(field, dates)));
    let mut non_text_pairs = type_pairs
        .filter(|[above, _]| *above != FieldType::Text)
        .peekable();
    if non_text_pairs.peek().is_none() {
        return delimiter == b'\t' && is_aligned && header_width > 1;
    }
    non_text_pairs.all(|[above, below]| above == below)
}

#[derive(Clone, Copy, PartialEq)]
enum FieldType {
    Text,
    Number,
    UnixTime,
    Date,
}

impl FieldType {
    fn infer(field: &[u8], dates: &Dates) -> FieldType {
        match dates.parse_time_leniently(&String::from_utf8_lossy(field)) {
            None => FieldType::Text,
            Some(time) if time.is_date => FieldType::Date,
            Some(time) if time.unit().is_some() => FieldType::UnixTime,
            Some(_) => FieldType::Number,
        }
    }
}
