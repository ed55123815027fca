//! The state of reading one input, and the location of errors in it.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::Binding;
use super::dates::Dates;
use super::numbers::NumberParser;
use super::options::{Loaded, ReadOptions, ThreadGaps};
use super::platform::{EventType, Platform};
use super::roles::DATE;
use super::survey::{TimeConventions, TimeSurvey};
use super::values::ValueParser;
use crate::error::{ensure, message};
use crate::time::TimeScale;
use crate::{Error, Message, Result};

/// The input that rows come from. It determines how an error reports the position of a row.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    /// A file with this name. Positions are one-based line numbers.
    File(String),
    /// An in-memory table. Positions are zero-based row indices.
    #[default]
    Memory,
}

impl Origin {
    /// The subject of an error message about the entire input.
    pub fn describe(&self) -> Message {
        match self {
            Origin::File(name) => message!("{}", file(name)),
            Origin::Memory => "the table".into(),
        }
    }

    /// Creates an error that is located at the row at `position`.
    pub fn error_at(&self, position: u64, message: impl Into<Message>) -> Error {
        let message = message.into();
        match self {
            Origin::File(name) => Error::Parse {
                file: name.clone(),
                line: position,
                message,
            },
            Origin::Memory => Error::Invalid(message!(
                "row {}: {}",
                row(position as usize),
                nested(&message)
            )),
        }
    }

    /// Prefixes an error about the entire input with the name of the file, if there is one.
    pub fn with_file_context(&self, error: Error) -> Error {
        match self {
            Origin::File(_) => error.with_context(self.describe()),
            Origin::Memory => error,
        }
    }
}

/// The options of one input, and the statistics that accumulate while it is read.
pub struct ReadContext {
    /// The table, or the file that is being read.
    pub origin: Origin,
    pub options: ReadOptions,
    pub dates: Dates,
    skipped_count: u64,
    /// See [`Loaded::first_skip_reason`]. It is shared so that a visitor of rows can report it at once.
    pub first_skip_reason: Rc<OnceCell<Message>>,
    /// See [`Loaded::truncated_files`].
    pub truncated_files: Vec<String>,
    /// The candidate column names that at least one JSON record had.
    pub observed_names: FxHashSet<String>,
    /// The keys of the roles that the first delimited file has columns for.
    bound_role_keys: Option<FxHashSet<String>>,
    time_conventions: TimeConventions,
    /// Whether rows are being inspected that will be read again.
    is_surveying: bool,
    /// See [`Loaded::unseen`].
    pub unseen_names: Vec<String>,
    /// See [`Loaded::time_scale`].
    pub time_scale: TimeScale,
    /// See [`Loaded::gaps`].
    pub gaps: ThreadGaps,
    /// In a stream of documents, maps the id of each omitted reply to the number that it adds to `gaps`.
    pub pending_replies: FxHashMap<String, u64>,
    /// See [`Loaded::platforms`].
    pub platforms: Vec<Platform>,
    pub platform_contents: PlatformContents,
}

/// What the files of platforms have contained so far. It explains an empty result.
#[derive(Default)]
pub struct PlatformContents {
    /// The distinct types of the posts, whether they were selected or not.
    pub event_types: Vec<EventType>,
    pub has_selected_post: bool,
    /// The error for the first value that is neither a post, a notice nor an empty page.
    pub first_foreign_value: Option<Error>,
}

impl ReadContext {
    pub fn new(origin: Origin, options: &ReadOptions) -> Result<ReadContext> {
        Ok(ReadContext {
            origin,
            options: options.clone(),
            dates: Dates::new(options)?,
            skipped_count: 0,
            first_skip_reason: Rc::default(),
            truncated_files: Vec::new(),
            observed_names: FxHashSet::default(),
            bound_role_keys: None,
            time_conventions: TimeConventions::default(),
            is_surveying: false,
            unseen_names: Vec::new(),
            time_scale: TimeScale::default(),
            gaps: ThreadGaps::default(),
            pending_replies: FxHashMap::default(),
            platforms: Vec::new(),
            platform_contents: PlatformContents::default(),
        })
    }

    /// Handles an error in the row at `position`. An [`Error::Invalid`] is counted if invalid rows are
    /// skipped. Any other error is returned, with the position if it concerns the row's contents.
    pub fn reject_row(&mut self, position: u64, error: Error) -> Result<()> {
        match error {
            Error::Invalid(_) if self.is_surveying => Ok(()),
            Error::Invalid(message) if self.options.skip_bad_lines => {
                self.skipped_count += 1;
                self.first_skip_reason
                    .get_or_init(|| self.origin.error_at(position, message).to_message());
                Ok(())
            }
            Error::Invalid(message) => Err(self.origin.error_at(position, message)),
            Error::Limit(message) => Err(Error::Limit(
                self.origin.error_at(position, message).to_message(),
            )),
            other => Err(other),
        }
    }

    /// Counts a line that was skipped before it could be parsed.
    pub fn record_skip(&mut self, reason: Message) {
        self.skipped_count += 1;
        self.first_skip_reason.get_or_init(|| reason);
    }

    /// Records that a compressed file ends prematurely. Its incomplete line counts as skipped.
    pub fn record_truncation(&mut self, file_name: String) {
        self.skipped_count += 1;
        self.truncated_files.push(file_name);
    }

    /// Fails unless `bindings` cover the same roles as in the first delimited file of the input.
    pub fn validate_same_roles(&mut self, bindings: &[Binding]) -> Result<()> {
        // One file can have a separate date where another has complete times.
        let keys = bindings
            .iter()
            .map(|binding| binding.role_key)
            .filter(|&key| key != DATE.key);
        let keys: FxHashSet<String> = keys.map(String::from).collect();
        let first_keys = self.bound_role_keys.get_or_insert_with(|| keys.clone());
        let differing_key = keys.symmetric_difference(first_keys).min();
        ensure!(
            differing_key.is_none(),
            "only some of the files have a column for {}",
            field(differing_key.map_or("", String::as_str))
        );
        Ok(())
    }

    /// Starts a pass over leading rows, during which invalid rows are neither counted nor reported.
    pub fn start_survey(&mut self, is_live: bool) -> TimeSurvey {
        self.is_surveying = true;
        TimeSurvey::new(self.time_conventions, is_live, self.options.skip_bad_lines)
    }

    /// Stores the result of `survey`, whose pass ended with `outcome`. Fails only if reading failed, since
    /// the main pass reports any error in the contents.
    pub fn finish_survey(&mut self, survey: &TimeSurvey, outcome: Result<()>) -> Result<()> {
        self.is_surveying = false;
        self.time_conventions = survey.conventions;
        match outcome {
            Err(error @ (Error::Io { .. } | Error::Limit(_))) => Err(error),
            _ => Ok(()),
        }
    }

    pub fn no_data_error(&self) -> Error {
        let cause = match self.first_skip_reason.get() {
            Some(reason) => message!("; the first skipped row was {}", nested(reason)),
            None if self.truncated_files.is_empty() => Message::default(),
            None => "; the compressed data is truncated".into(),
        };
        Error::Invalid(message!(
            "{} contains no data{}",
            nested(&self.origin.describe()),
            nested(&cause)
        ))
    }

    /// Fails if the options apply only to a platform's records, which this input is not read as.
    pub fn validate_no_platform(&self) -> Result<()> {
        let name = match (self.options.platform, &self.options.event_types[..]) {
            (None | Some(Platform::Generic), []) => return Ok(()),
            (None | Some(Platform::Generic), [_, ..]) => "event_types",
            (Some(_), _) => "platform",
        };
        Err(Error::Invalid(message!(
            "{} does not apply to {}: it is for JSON files of a platform's posts, read as cascades, documents or events",
            parameter(name),
            nested(&self.origin.describe())
        )))
    }

    /// Creates a parser for the numbers and times of this input.
    pub fn create_parser(&self, numbers: NumberParser) -> ValueParser {
        ValueParser::new(numbers, self.dates.clone(), self.time_conventions)
    }

    /// Retains what `parser` has inferred about the times, for the result and for the next file.
    pub fn finish_parser(&mut self, parser: &ValueParser) {
        self.time_scale = parser.time_scale();
        self.time_conventions = parser.conventions();
    }

    /// Combines `data` with the statistics of reading it.
    pub fn to_loaded<T>(&self, data: T) -> Loaded<T> {
        Loaded {
            data,
            skipped: self.skipped_count,
            first_skip_reason: self.first_skip_reason.get().cloned(),
            truncated_files: self.truncated_files.clone(),
            unseen: self.unseen_names.clone(),
            time_scale: self.time_scale,
            gaps: self.gaps,
            platforms: self.platforms.clone(),
        }
    }

    /// Fails if the result `is_empty` because rows were skipped. A header without rows is a valid table.
    pub fn validate_row_presence(&self, is_empty: bool) -> Result<()> {
        if is_empty && self.skipped_count > 0 {
            return Err(self.no_data_error());
        }
        Ok(())
    }

    /// Like [`to_loaded`](Self::to_loaded), but fails if all rows were skipped.
    pub fn to_loaded_rows<T>(&self, items: Vec<T>) -> Result<Loaded<Vec<T>>> {
        self.validate_row_presence(items.is_empty())?;
        Ok(self.to_loaded(items))
    }
}
