//! Lists of words, such as stop words.

use std::path::Path;

use crate::Result;
use crate::io::source::LineSource;
use crate::table::{ReadOptions, to_nfc};

/// Reads words that are separated by line breaks, spaces, commas or semicolons. A line that starts with
/// `#` and a space is a comment, so `#tag` is a word.
pub fn read_word_list(path: impl AsRef<Path>) -> Result<Vec<String>> {
    read_word_list_with(path, &ReadOptions::default())
}

/// Like [`read_word_list`], for a file in `options.encoding`.
pub fn read_word_list_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Vec<String>> {
    let mut source = LineSource::open(path.as_ref(), options)?;
    let is_separator = |character: char| character.is_whitespace() || ",;".contains(character);
    let mut words = Vec::new();
    while let Some(line) = source.next_line()? {
        let text = line.to_text().map_err(|error| source.locate_error(error))?;
        if !text.starts_with("# ") {
            let line_words = text.split(is_separator).filter(|word| !word.is_empty());
            words.extend(line_words.map(to_nfc));
        }
    }
    Ok(words)
}
