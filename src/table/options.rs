//! The options and the result type that all readers share.

use super::platform::{EventType, Platform};
use crate::Message;
use crate::time::TimeScale;

/// Options that every reader accepts. `encoding`, `trust_quotes` and `platform` apply only to files.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Pairs of a role, such as `time`, and the name of the column that has that role. In JSON the name
    /// is a dotted path. The name `a|b` reads column `a` where it is not empty, and column `b` elsewhere.
    /// The role `records` names the path of the records in each JSON page, such as `hits.hits`.
    pub columns: Vec<(String, String)>,
    /// Whether to skip and count invalid rows, instead of failing at the first.
    pub skip_bad_lines: bool,
    /// The `strptime` format of the dates, such as `%m/%d/%Y %H:%M`, if it is not a built-in format.
    pub date_format: Option<String>,
    /// The time zone of dates that specify none, such as `Europe/Paris` or `+01:00`. Default: UTC.
    pub time_zone: Option<String>,
    /// A label of the WHATWG Encoding Standard, such as `windows-1252`. Default: UTF-8. A byte-order mark
    /// takes precedence.
    pub encoding: Option<String>,
    /// Whether a quoted field may continue over lines that look like rows.
    pub trust_quotes: bool,
    /// The service that a JSON file of cascades, documents or events comes from. Default: the service
    /// whose fields the first records have, if any.
    pub platform: Option<Platform>,
    /// The types of a platform's events to read. Default: [`EventType::DEFAULT`].
    pub event_types: Vec<EventType>,
}

/// The result of a reader.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loaded<T> {
    /// The contents of the file or table.
    pub data: T,
    /// The number of invalid rows that were skipped under [`ReadOptions::skip_bad_lines`].
    pub skipped: u64,
    /// The location of the first skipped row, and the reason that it is invalid.
    pub first_skip_reason: Option<Message>,
    /// The compressed files that end prematurely. Their complete rows were read, and each adds 1 to
    /// `skipped` regardless of the options.
    pub truncated_files: Vec<String>,
    /// Column names that were requested as alternatives or as kept columns, and that no JSON record had.
    pub unseen: Vec<String>,
    /// The time scale that is inferred from the first time in the table.
    pub time_scale: TimeScale,
    /// The posts that the input refers to but does not contain.
    pub gaps: ThreadGaps,
    /// The platforms whose records were read, in the order of the files.
    pub platforms: Vec<Platform>,
}

/// Counts of the posts that an input refers to but does not contain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadGaps {
    /// The number of cascades that lack their root, a parent, or replies that were not fetched.
    pub incomplete_thread_count: u64,
    /// The number of cascades whose root is not in the input.
    pub missing_root_count: u64,
    /// The number of events whose parent is not in the input, and is not the root.
    pub missing_parent_count: u64,
    /// The number of replies that the service reports, but that were not fetched or are blocked.
    pub missing_reply_count: u64,
}

impl std::ops::AddAssign for ThreadGaps {
    fn add_assign(&mut self, other: ThreadGaps) {
        self.incomplete_thread_count += other.incomplete_thread_count;
        self.missing_root_count += other.missing_root_count;
        self.missing_parent_count += other.missing_parent_count;
        self.missing_reply_count = self
            .missing_reply_count
            .saturating_add(other.missing_reply_count);
    }
}
