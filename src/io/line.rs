//! One line of a file, which shares a validated block of text with the lines around it.

use std::ops::Range;
use std::rc::Rc;

use super::decoding::decode_utf8;
use crate::Result;

/// One line, without its line ending.
#[derive(Clone)]
pub enum Line {
    /// A range of a block of valid UTF-8.
    Shared(Rc<str>, Range<usize>),
    /// Bytes that have not been validated.
    Owned(Vec<u8>),
}

impl Default for Line {
    fn default() -> Line {
        Line::Owned(Vec::new())
    }
}

impl Line {
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Line::Shared(block, range) => &block.as_bytes()[range.clone()],
            Line::Owned(bytes) => bytes,
        }
    }

    /// The text of the line. Fails if it is not UTF-8.
    #[inline]
    pub fn to_text(&self) -> Result<&str> {
        match self {
            Line::Shared(block, range) => Ok(&block[range.clone()]),
            Line::Owned(bytes) => decode_utf8(bytes),
        }
    }
}

/// Consecutive complete lines, which are validated and copied together.
#[derive(Default)]
pub struct LineBlock {
    text: Rc<str>,
    /// The offset in `text` of the next line.
    offset: usize,
}

impl LineBlock {
    /// Copies the complete lines at the start of `bytes`, up to the first that is not UTF-8.
    pub fn from_leading_lines(bytes: &[u8]) -> LineBlock {
        let take_lines = |bytes| {
            let length = memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |index| index + 1);
            simdutf8::compat::from_utf8(&bytes[..length])
        };
        let text = take_lines(bytes).or_else(|error| take_lines(&bytes[..error.valid_up_to()]));
        LineBlock {
            text: text.unwrap_or_default().into(),
            offset: 0,
        }
    }

    /// All lines of the block, with their line endings.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Replaces `line` with the next line, or returns false if there is none.
    #[inline(always)]
    pub fn load_line(&mut self, line: &mut Line) -> bool {
        let start = self.offset;
        let rest = &self.text.as_bytes()[start..];
        let Some(length) = memchr::memchr2(b'\n', b'\r', rest) else {
            return false;
        };
        self.offset += length + 1 + usize::from(rest[length..].starts_with(b"\r\n"));
        match line {
            Line::Shared(block, range) if Rc::ptr_eq(block, &self.text) => {
                *range = start..start + length
            }
            _ => *line = Line::Shared(self.text.clone(), start..start + length),
        }
        true
    }
}
