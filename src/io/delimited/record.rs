//! Splitting delimited lines into fields.

use std::cmp::Reverse;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use smallvec::SmallVec;

use crate::Result;
use crate::io::decoding::decode_utf8;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The number of eight-byte words of a field that are searched without `memchr`.
const MAX_INLINE_WORD_COUNT: usize = 3;

/// The fields of a record. They are stored inline for a narrow table.
pub type FieldList<'a> = SmallVec<&'a str, 8>;

/// An incremental parser of one record, which can span several lines.
pub struct RecordParser {
    csv_reader: Reader,
    pub delimiter: u8,
    /// The concatenated fields. Only the first `byte_count` bytes are valid.
    bytes: Vec<u8>,
    /// The end offset of each field in `bytes`. Only the first `field_count` offsets are valid.
    field_ends: Vec<usize>,
    byte_count: usize,
    field_count: usize,
    /// The number of bytes between two fields in `bytes`: 1 if they include the delimiters, and otherwise 0.
    separator_length: usize,
    /// Whether a quoted field continues on the next line.
    pub has_open_quote: bool,
}

impl RecordParser {
    pub fn new(delimiter: u8) -> RecordParser {
        RecordParser {
            csv_reader: ReaderBuilder::new().delimiter(delimiter).build(),
            delimiter,
            bytes: Vec::new(),
            field_ends: Vec::new(),
            byte_count: 0,
            field_count: 0,
            separator_length: 0,
            has_open_quote: false,
        }
    }

    pub fn byte_count(&self) -> usize {
        self.byte_count
    }

    /// Appends a line to the current record.
    pub fn push_line(&mut self, line: &[u8]) {
        // The CSV reader interprets empty input as the end of the file.
        if !line.is_empty() {
            self.parse_bytes(line);
        }
        self.has_open_quote = self.parse_bytes(b"\n") != ReadRecordResult::Record;
    }

    fn parse_bytes(&mut self, mut input: &[u8]) -> ReadRecordResult {
        loop {
            let (state, consumed_count, new_byte_count, new_field_count) =
                self.csv_reader.read_record(
                    input,
                    &mut self.bytes[self.byte_count..],
                    &mut self.field_ends[self.field_count..],
                );
            input = &input[consumed_count..];
            self.byte_count += new_byte_count;
            self.field_count += new_field_count;
            match state {
                ReadRecordResult::OutputFull => {
                    self.bytes.resize(self.bytes.len() + input.len() + 1, 0)
                }
                ReadRecordResult::OutputEndsFull => {
                    self.field_ends.resize(2 * self.field_ends.len() + 1, 0)
                }
                _ => return state,
            }
            if input.is_empty() {
                return ReadRecordResult::InputEmpty;
            }
        }
    }

    /// Replaces the current record with the fields of `line`, treating quotes as ordinary characters.
    pub fn parse_unquoted(&mut self, line: &[u8]) {
        self.bytes.clear();
        self.field_ends.clear();
        self.bytes.extend_from_slice(line);
        self.field_ends
            .extend(memchr::memchr_iter(self.delimiter, line));
        self.field_ends.push(line.len());
        self.separator_length = 1;
        self.byte_count = self.bytes.len();
        self.field_count = self.field_ends.len();
        self.has_open_quote = false;
    }

    /// Starts a new record whose first line is `line`.
    pub fn start_record(&mut self, line: &[u8]) {
        self.csv_reader.reset();
        self.separator_length = 0;
        self.byte_count = 0;
        self.field_count = 0;
        self.push_line(line);
    }

    /// The trimmed fields of the current record. Fails if one is not UTF-8.
    pub fn fields(&self) -> Result<FieldList<'_>> {
        let mut fields = FieldList::with_capacity(self.field_count);
        let text = decode_utf8(&self.bytes[..self.byte_count])?;
        let mut start = 0;
        for &end in &self.field_ends[..self.field_count] {
            let field = match text.get(start..end) {
                Some(field) => field,
                // A delimiter was removed from the middle of a multibyte sequence.
                None => decode_utf8(&self.bytes[start..end])?,
            };
            fields.push(clean_field(field));
            start = end + self.separator_length;
        }
        Ok(fields)
    }
}

/// Appends the trimmed fields of `line` to `fields`, without copying them. Returns false if the line needs a
/// [`RecordParser`], because a quoted field contains a quote or continues on the next line.
#[inline(always)]
pub fn split_simple_line<'a>(line: &'a str, delimiter: u8, fields: &mut FieldList<'a>) -> bool {
    // Files that were concatenated have a byte-order mark before each header.
    let line = line.strip_prefix('\u{feff}').unwrap_or(line);
    let bytes = line.as_bytes();
    let mut start = 0;
    loop {
        let (field, end) = if bytes.get(start) == Some(&b'"') {
            let quote_offset = find_byte(b'"', bytes, start + 1);
            (&line[start + 1..quote_offset], quote_offset + 1)
        } else {
            let end = find_byte(delimiter, bytes, start);
            (&line[start..end], end)
        };
        fields.push(clean_field(field));
        if bytes.get(end) != Some(&delimiter) {
            return end == bytes.len();
        }
        start = end + 1;
    }
}

/// The offset of the first `needle` in `bytes` from `start`, or else their length. `needle` must not be 0.
///
/// Most fields are short, and comparing eight bytes as one integer is then faster than a call to `memchr`.
#[inline(always)]
fn find_byte(needle: u8, bytes: &[u8], mut start: usize) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Exact for the first byte that matches, which is the only one that is used.
    let find_in_word = |word: u64| {
        let difference = word ^ (ONES * u64::from(needle));
        let matches = difference.wrapping_sub(ONES) & !difference & (ONES << 7);
        (matches != 0).then(|| matches.trailing_zeros() as usize / 8)
    };
    for _ in 0..MAX_INLINE_WORD_COUNT {
        let rest = &bytes[start..];
        if let Some(word) = rest.first_chunk() {
            match find_in_word(u64::from_le_bytes(*word)) {
                Some(offset) => return start + offset,
                None => start += word.len(),
            }
        } else if let Some(last_word) = bytes.last_chunk() {
            let word = u64::from_le_bytes(*last_word).unbounded_shr(8 * (8 - rest.len() as u32));
            return find_in_word(word).map_or(bytes.len(), |offset| start + offset);
        }
    }
    memchr::memchr(needle, &bytes[start..]).map_or(bytes.len(), |offset| start + offset)
}

/// Trims `field`, and removes the `'` that prevents a spreadsheet from evaluating it as a formula.
#[inline(always)]
fn clean_field(field: &str) -> &str {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && *byte != b'\'';
    if field.as_bytes().first().is_some_and(is_plain)
        && field.as_bytes().last().is_some_and(is_plain)
    {
        return field;
    }
    trim_field(field)
}

/// The general case of [`clean_field`].
fn trim_field(field: &str) -> &str {
    // Fixed-width exports pad with NUL.
    let field = field.trim_end_matches('\0').trim();
    match field.strip_prefix('\'') {
        Some(rest) if starts_like_formula(rest) => rest.trim_start(),
        _ => field,
    }
}

/// Whether a spreadsheet could evaluate `field` as a formula, after any leading `'` and whitespace.
///
/// A writer of CSV prefixes such a field with `'`, and the readers remove that prefix.
pub fn starts_like_formula(field: &str) -> bool {
    let is_prefix = |character: char| character == '\'' || character.is_whitespace();
    field
        .trim_start_matches(is_prefix)
        .starts_with(['=', '+', '-', '@'])
}

/// The fields of one line under one candidate delimiter.
#[derive(Clone)]
pub struct SplitLine {
    pub delimiter: u8,
    pub fields: Vec<String>,
}

impl SplitLine {
    /// Splits `line` by each supported delimiter. The results are in descending order of field count.
    pub fn for_each_delimiter(line: &str) -> Vec<SplitLine> {
        let split = |&delimiter: &u8| SplitLine::new(line, delimiter);
        let mut splits: Vec<SplitLine> = DELIMITERS.iter().filter_map(split).collect();
        splits.sort_by_key(|split| Reverse(split.fields.len()));
        splits
    }

    fn new(line: &str, delimiter: u8) -> Option<SplitLine> {
        let mut record = RecordParser::new(delimiter);
        let mut fields = FieldList::new();
        if !split_simple_line(line, delimiter, &mut fields) {
            record.start_record(line.as_bytes());
            fields = record.fields().ok().filter(|_| !record.has_open_quote)?;
        }
        let fields = fields.into_iter().map(String::from).collect();
        Some(SplitLine { delimiter, fields })
    }

    /// The number of fields, excluding trailing empty ones.
    pub fn width(&self) -> usize {
        let last_index = self.fields.iter().rposition(|field| !field.is_empty());
        last_index.map_or(0, |index| index + 1)
    }
}
