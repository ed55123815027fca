//! Splitting one file into lines, or into the elements of a large JSON array.

use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use super::decoding::{find_encoding, open_decoded};
use super::inputs::describe_path;
use super::line::{Line, LineBlock};
use crate::table::ReadOptions;
use crate::{Error, Result, limits};

/// A first line of at least this many bytes that starts an array of objects is split into its elements.
const MIN_SPLIT_ARRAY_BYTES: usize = 1 << 16;

pub enum LineOutcome {
    Complete(Line),
    /// The line exceeds [`limits::LINE_BYTES`]. The next call skips the rest of it.
    TooLong,
    /// The compressed data ends before or within the line.
    Truncated,
    End,
}

/// A reader of lines with any line ending. It returns each element of a large JSON array as a line, so that
/// the array is read like JSON Lines, in bounded memory.
pub struct LineReader {
    name: String,
    reader: Box<dyn BufRead>,
    /// Lines that have been taken from `reader`, and are returned first.
    block: LineBlock,
    /// The number of line endings that have been consumed.
    line_count: u64,
    /// Whether the last line ended in a carriage return, so that a following line feed must be skipped.
    is_after_carriage_return: bool,
    is_in_long_line: bool,
    is_finished: bool,
    array_scanner: Option<ArrayScanner>,
}

impl LineReader {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<LineReader> {
        let name = describe_path(path);
        let encoding = options.encoding.as_deref().map(find_encoding).transpose()?;
        let reader = open_decoded(path, encoding).map_err(|source| Error::Io {
            path: name.clone(),
            source,
        })?;
        Ok(LineReader {
            name,
            reader,
            block: LineBlock::default(),
            line_count: 0,
            is_after_carriage_return: false,
            is_in_long_line: false,
            is_finished: false,
            array_scanner: None,
        })
    }

    /// Replaces `line` with the next line and returns its one-based number, if that needs no reading.
    #[inline(always)]
    pub fn load_buffered_line(&mut self, line: &mut Line) -> Option<u64> {
        self.block.load_line(line).then(|| {
            self.line_count += 1;
            self.line_count
        })
    }

    /// Reads one line, and returns its one-based number. Returns as soon as the line is complete, so that a
    /// pipe is processed line by line.
    pub fn read_line(&mut self) -> Result<(u64, LineOutcome)> {
        let mut buffered_line = Line::default();
        if let Some(line_number) = self.load_buffered_line(&mut buffered_line) {
            return Ok((line_number, LineOutcome::Complete(buffered_line)));
        }
        let mut line_number = self.line_count + 1;
        let mut line = Vec::new();
        while !self.is_finished {
            let buffer = match self.reader.fill_buf() {
                Ok([]) => break,
                Ok(buffer) => buffer,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.is_finished = true;
                    return Ok((line_number, LineOutcome::Truncated));
                }
                Err(source) => {
                    return Err(Error::Io {
                        path: self.name.clone(),
                        source,
                    });
                }
            };
            if std::mem::take(&mut self.is_after_carriage_return) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            if line.is_empty() && !self.is_in_long_line && self.array_scanner.is_none() {
                self.block = LineBlock::from_leading_lines(buffer);
                if let text @ [.., last_byte] = self.block.text().as_bytes() {
                    self.is_after_carriage_return = *last_byte == b'\r';
                    self.reader.consume(text.len());
                    return self.read_line();
                }
            }
            let (contents, consumed_count, is_complete) =
                if let Some(scanner) = &mut self.array_scanner {
                    let (start, end) = scanner.find_element(buffer);
                    let consumed = &buffer[..end.unwrap_or(buffer.len())];
                    let count_lines = |bytes| memchr::memchr_iter(b'\n', bytes).count() as u64;
                    line_number += count_lines(&consumed[..start]);
                    self.line_count += count_lines(consumed);
                    (&consumed[start..], consumed.len(), end.is_some())
                } else if let Some(end) = memchr::memchr2(b'\n', b'\r', buffer) {
                    self.is_after_carriage_return = buffer[end] == b'\r';
                    self.line_count += 1;
                    (&buffer[..end], end + 1, true)
                } else {
                    (buffer, buffer.len(), false)
                };
            let is_too_long = line.len() + contents.len() > limits::LINE_BYTES;
            let was_in_long_line = self.is_in_long_line;
            if !is_too_long && !was_in_long_line {
                limits::try_reserve(&mut line, contents.len())?;
                line.extend_from_slice(contents);
            }
            self.reader.consume(consumed_count);
            self.is_in_long_line = (is_too_long || was_in_long_line) && !is_complete;
            if is_too_long {
                return Ok((line_number, LineOutcome::TooLong));
            } else if was_in_long_line {
                line_number = self.line_count + 1;
            } else if is_complete {
                return Ok((line_number, LineOutcome::Complete(Line::Owned(line))));
            } else if self.line_count == 0
                && self.array_scanner.is_none()
                && starts_large_array(&line)
            {
                let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
                self.reader = Box::new(Cursor::new(std::mem::take(&mut line)).chain(rest));
                self.array_scanner = Some(ArrayScanner::default());
            }
        }
        self.is_finished = true;
        // An array that ends between two elements must still be reported as incomplete JSON.
        if self
            .array_scanner
            .take()
            .is_some_and(|scanner| scanner.is_in_array)
            && line.is_empty()
        {
            line.push(b'[');
        }
        Ok((
            line_number,
            if line.is_empty() {
                LineOutcome::End
            } else {
                LineOutcome::Complete(Line::Owned(line))
            },
        ))
    }
}

fn starts_large_array(line: &[u8]) -> bool {
    let elements = line.trim_ascii_start().strip_prefix(b"[");
    line.len() >= MIN_SPLIT_ARRAY_BYTES
        && elements.is_some_and(|elements| elements.trim_ascii_start().starts_with(b"{"))
}

/// Finds the boundaries of the elements of top-level JSON arrays. Their syntax is validated later.
#[derive(Default)]
struct ArrayScanner {
    is_in_array: bool,
    is_in_element: bool,
    /// The number of open brackets and braces in the current element.
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl ArrayScanner {
    /// Returns the offset in `buffer` at which the current element starts or continues, and the offset at
    /// which it ends, if it does.
    fn find_element(&mut self, buffer: &[u8]) -> (usize, Option<usize>) {
        let start = buffer
            .iter()
            .position(|&byte| !self.consume_separator(byte))
            .unwrap_or(buffer.len());
        for (offset, &byte) in buffer.iter().enumerate().skip(start) {
            let end = match byte {
                _ if std::mem::take(&mut self.is_escaped) => continue,
                // A string cannot contain a line feed, so the element is invalid and the next line starts anew.
                b'\n' if self.is_in_string => {
                    *self = ArrayScanner::default();
                    offset
                }
                b'"' | b'\\' => {
                    self.is_in_string ^= byte == b'"';
                    self.is_escaped = byte == b'\\';
                    continue;
                }
                _ if self.is_in_string => continue,
                b'{' | b'[' => {
                    self.depth += 1;
                    continue;
                }
                b'}' | b']' if self.depth > 0 => {
                    self.depth -= 1;
                    if self.depth > 0 {
                        continue;
                    }
                    offset + 1
                }
                b',' | b']' | b'\n' if self.depth == 0 => offset,
                _ => continue,
            };
            self.is_in_element = false;
            return (start, Some(end));
        }
        (start, None)
    }

    /// Returns whether `byte` lies between elements. Any other byte starts or continues an element.
    fn consume_separator(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_in_element => {}
            b'[' if !self.is_in_array => self.is_in_array = true,
            b']' => self.is_in_array = false,
            b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => self.is_in_element = true,
        }
        !self.is_in_element
    }
}
