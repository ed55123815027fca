//! Numbered lines of text from a file or standard input.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::inputs::{InputFiles, describe_path, is_pipe};
use super::line::Line;
use super::lines::{LineOutcome, LineReader};
use crate::error::message;
use crate::table::{
    Cell, Origin, ReadContext, ReadOptions, Role, RowVisitor, TimeSurvey, create_survey_visitor,
    find_surveyed_role,
};
use crate::{Error, Message, Result, limits};

/// The number of non-blank lines at the start of a file that are searched for its first record.
const MAX_TITLE_LINES: usize = 30;

/// A line reader with lookahead, over one file at a time.
pub struct LineSource {
    /// The name of the current file in error messages.
    pub name: String,
    pub context: ReadContext,
    /// The one-based number of the line that was last returned.
    pub line_number: u64,
    /// Whether the reader passes on each row as soon as it arrives.
    pub is_incremental: bool,
    is_pipe: bool,
    reader: LineReader,
    remaining_paths: VecDeque<PathBuf>,
    /// Lines that were inspected but not yet returned, with their numbers.
    lookahead: VecDeque<(u64, Line)>,
    preview: Option<Preview>,
}

/// The lines that were returned during a survey, and that are returned again after it.
#[derive(Default)]
struct Preview {
    lines: Vec<(u64, Line)>,
    byte_count: usize,
}

/// The result of [`LineSource::find_line`].
pub struct LineMatch<T> {
    /// The number of unconsumed lines before the matching one.
    pub preceding_line_count: usize,
    pub value: T,
}

impl LineSource {
    /// Opens the first of `files` that is not blank.
    pub fn open(files: impl Into<InputFiles>, options: &ReadOptions) -> Result<LineSource> {
        let mut remaining_paths = VecDeque::from(files.into().list_files()?);
        let Some(path) = remaining_paths.pop_front() else {
            return Err(Error::Invalid(message!(
                "{} must not be empty",
                parameter("paths")
            )));
        };
        let name = describe_path(&path);
        let mut source = LineSource {
            reader: LineReader::open(&path, options)?,
            context: ReadContext::new(Origin::File(name.clone()), options)?,
            name,
            line_number: 0,
            is_incremental: false,
            is_pipe: is_pipe(&path),
            remaining_paths,
            lookahead: VecDeque::new(),
            preview: None,
        };
        if !source.remaining_paths.is_empty() && source.is_blank()? {
            source.open_next_file()?;
        }
        Ok(source)
    }

    /// Continues with the next file that is not blank. Returns false if there is none.
    pub fn open_next_file(&mut self) -> Result<bool> {
        while let Some(path) = self.remaining_paths.pop_front() {
            self.open_file(&path)?;
            if !self.is_blank()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn open_file(&mut self, path: &Path) -> Result<()> {
        self.reader = LineReader::open(path, &self.context.options)?;
        self.name = describe_path(path);
        self.context.origin = Origin::File(self.name.clone());
        self.is_pipe = is_pipe(path);
        self.line_number = 0;
        self.lookahead.clear();
        Ok(())
    }

    fn is_blank(&mut self) -> Result<bool> {
        Ok(self
            .find_line(|line| (!line.trim().is_empty()).then_some(()))?
            .is_none())
    }

    pub fn is_last_file(&self) -> bool {
        self.remaining_paths.is_empty()
    }

    /// Whether rows may arrive in real time, so that reading ahead delays the output.
    pub fn is_live(&self) -> bool {
        self.is_incremental && self.is_pipe
    }

    /// Whether some lines have been inspected, but not yet returned.
    pub fn has_unread_lines(&self) -> bool {
        !self.lookahead.is_empty()
    }

    /// Whether all complete lines of a truncated compressed file have been returned.
    pub fn is_at_truncation(&self) -> bool {
        self.lookahead.is_empty() && self.context.truncated_files.last() == Some(&self.name)
    }

    /// Reads one line and its number from the file. Returns `None` at the end.
    fn read_line(&mut self) -> Result<Option<(u64, Line)>> {
        loop {
            let (line_number, outcome) = self.reader.read_line()?;
            let locate = |reason: Message| self.error_at(line_number, reason).to_message();
            match outcome {
                LineOutcome::Complete(line) => return Ok(Some((line_number, line))),
                LineOutcome::End => return Ok(None),
                LineOutcome::Truncated => {
                    self.context.record_truncation(self.name.clone());
                    return Ok(None);
                }
                LineOutcome::TooLong => {
                    let reason = locate(message!(
                        "longer than the limit of {} bytes",
                        text(limits::LINE_BYTES)
                    ));
                    if !self.context.options.skip_bad_lines {
                        return Err(Error::Limit(reason));
                    }
                    self.context.record_skip(reason);
                }
            }
        }
    }

    /// Like [`next_line`](Self::next_line), but faster, since it updates `line` in place. Returns false at
    /// the end of the current file.
    #[inline(always)]
    pub fn load_line(&mut self, line: &mut Line) -> Result<bool> {
        if self.lookahead.is_empty()
            && self.preview.is_none()
            && let Some(line_number) = self.reader.load_buffered_line(line)
        {
            self.line_number = line_number;
            return Ok(true);
        }
        Ok(self.next_line()?.map(|next| *line = next).is_some())
    }

    /// Returns the next line, or `None` at the end of the current file.
    pub fn next_line(&mut self) -> Result<Option<Line>> {
        if self
            .preview
            .as_ref()
            .is_some_and(|preview| preview.byte_count > limits::LINE_BYTES)
        {
            return Ok(None);
        }
        let numbered_line = match self.lookahead.pop_front() {
            None => self.read_line()?,
            buffered => buffered,
        };
        let Some((line_number, line)) = numbered_line else {
            return Ok(None);
        };
        self.line_number = line_number;
        if let Some(preview) = &mut self.preview {
            preview.lines.push((line_number, line.clone()));
            preview.byte_count += line.as_bytes().len() + size_of::<(u64, Line)>();
        }
        Ok(Some(line))
    }

    pub fn skip_lines(&mut self, line_count: usize) -> Result<()> {
        (0..line_count).try_for_each(|_| self.next_line().map(drop))
    }

    /// Undoes the last call to [`next_line`](Self::next_line), which returned `line`.
    pub fn unread_line(&mut self, line: Line) {
        if let Some(preview) = &mut self.preview {
            preview.lines.pop();
        }
        self.lookahead.push_front((self.line_number, line));
        self.line_number -= 1;
    }

    /// Lets `scan` pass leading times to a survey, and stores its result in the context. Consumes no lines.
    fn survey_times(
        &mut self,
        scan: impl FnOnce(&mut LineSource, &mut TimeSurvey) -> Result<()>,
    ) -> Result<()> {
        let line_number = self.line_number;
        let mut survey = self.context.start_survey(self.is_live());
        self.preview = Some(Preview::default());
        let outcome = scan(self, &mut survey);
        let preview = self.preview.take().unwrap_or_default();
        for line in preview.lines.into_iter().rev() {
            self.lookahead.push_front(line);
        }
        self.line_number = line_number;
        self.context.finish_survey(&survey, outcome)
    }

    /// Runs `scan` with `visit`, after a first run that surveys the leading times, if `roles` include a time.
    pub fn scan_after_survey(
        &mut self,
        roles: &[Role],
        visit: &mut RowVisitor,
        scan: impl Fn(&mut LineSource, &mut RowVisitor) -> Result<()>,
    ) -> Result<()> {
        if let Some(role) = find_surveyed_role(roles, &self.context) {
            self.survey_times(|source, survey| {
                scan(source, &mut create_survey_visitor(role, survey))
            })?;
        }
        scan(self, visit)
    }

    /// Like [`survey_times`](Self::survey_times), for lines from which `find_time` extracts a time.
    pub fn survey_line_times(&mut self, find_time: impl Fn(&str) -> Option<&str>) -> Result<()> {
        if self.context.options.date_format.is_some() {
            return Ok(());
        }
        self.survey_times(|source, survey| {
            while let Some(line) = source.next_line()? {
                let text = String::from_utf8_lossy(line.as_bytes());
                if is_data_line(&text) && !survey.observe(find_time(&text).map(Cell::Text).as_ref())
                {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Finds the first line for which `recognise` returns a value. Consumes no lines.
    pub fn find_line<T>(
        &mut self,
        mut recognise: impl FnMut(&str) -> Option<T>,
    ) -> Result<Option<LineMatch<T>>> {
        let mut preceding_line_count = 0;
        let mut title_count = 0;
        while title_count < MAX_TITLE_LINES {
            if preceding_line_count == self.lookahead.len() {
                let Some(numbered_line) = self.read_line()? else {
                    break;
                };
                self.lookahead.push_back(numbered_line);
            }
            let line = String::from_utf8_lossy(self.lookahead[preceding_line_count].1.as_bytes());
            if let Some(value) = recognise(&line) {
                return Ok(Some(LineMatch {
                    preceding_line_count,
                    value,
                }));
            }
            title_count += usize::from(!line.trim().is_empty());
            preceding_line_count += 1;
        }
        Ok(None)
    }

    /// Passes the number and the text of each line of all files to `visit`, except for blank lines and `#` comments.
    pub fn for_each_line(&mut self, mut visit: impl FnMut(u64, &str) -> Result<()>) -> Result<()> {
        self.for_each_line_or_skipped(|line_number, line| {
            line.map_or(Ok(()), |line| visit(line_number, line))
        })
    }

    /// Like [`for_each_line`](Self::for_each_line), but also passes `None` after each invalid line that is
    /// skipped.
    pub fn for_each_line_or_skipped(
        &mut self,
        mut visit: impl FnMut(u64, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        loop {
            self.for_each_line_of_file(&mut visit)?;
            if !self.open_next_file()? {
                return Ok(());
            }
        }
    }

    /// Like [`for_each_line_or_skipped`](Self::for_each_line_or_skipped), for the current file only.
    pub fn for_each_line_of_file(
        &mut self,
        mut visit: impl FnMut(u64, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        let mut line = Line::default();
        while self.load_line(&mut line)? {
            let outcome = line.to_text().and_then(|line| {
                if is_data_line(line) {
                    visit(self.line_number, Some(line))
                } else {
                    Ok(())
                }
            });
            if let Err(error) = outcome {
                self.context.reject_row(self.line_number, error)?;
                visit(self.line_number, None)?;
            }
        }
        Ok(())
    }

    /// Creates an [`Error::Parse`] at `line_number`.
    pub fn error_at(&self, line_number: u64, message: impl Into<Message>) -> Error {
        self.context.origin.error_at(line_number, message)
    }

    /// Converts `error` to an [`Error::Parse`] at the line that was last returned.
    pub fn locate_error(&self, error: Error) -> Error {
        self.error_at(self.line_number, error.to_message())
    }

    /// Prefixes `error` with the name of the file.
    pub fn with_file_context(&self, error: Error) -> Error {
        error.with_context(message!("{}", file(&self.name)))
    }
}

/// Whether `line` is neither blank nor a comment.
pub fn is_data_line(line: &str) -> bool {
    let is_comment = line.starts_with('#') && !line.contains('\t');
    !is_comment && !line.trim().is_empty()
}

/// Splits `line` at tabs, and removes the quotes that a spreadsheet may have put around each field.
pub fn split_tab_fields(line: &str) -> Vec<&str> {
    let fields = line.trim_end().split('\t');
    fields.map(|field| field.trim().trim_matches('"')).collect()
}
