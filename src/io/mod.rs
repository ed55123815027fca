//! Readers, writers and saved models. No other module of the library accesses a file.
//!
//! A `read_*` function takes a path, `-` for standard input, or several [`InputFiles`], and accepts gzip,
//! Zstandard, byte-order marks and any line ending.
//! A `*_from_table` function takes an in-memory [`Table`](crate::table::Table). Both find
//! their columns by name, and apply the rules in [`table`](crate::table).

// From bytes to rows.
mod decoding;
mod delimited;
mod inputs;
mod json;
mod layout;
mod line;
mod lines;
mod platforms;
mod source;
mod zstd;
// From rows to the inputs of models.
mod clocks;
mod readers;
mod threads;
// Output.
mod output;
mod saved;

pub use delimited::starts_like_formula;
pub use inputs::InputFiles;
pub use output::{check_outputs, is_stream, open_to_append, write_atomically};
pub use readers::cascades::{CascadeFeed, CascadeFeedBuilder, FeedItem, push_table};
pub use readers::cascades::{
    CascadeFormat, CountLayout, add_covariate_from_table, cascades_from_table, read_cascades,
    read_cascades_for_model, write_cascades, write_cascades_with,
};
pub use readers::documents::{
    Content, Feed, FeedRow, RawDocument, documents_from_table, posts_from_table, read_documents,
    read_posts, read_raw_documents,
};
#[cfg(feature = "capi")]
pub(crate) use readers::events::LabelEncoder;
pub use readers::events::{EventLog, Labels, events_from_table, read_events};
pub use readers::exposures::{exposures_from_table, read_exposures};
pub use readers::kernel::{read_kernel, write_kernel};
pub use readers::labels::read_labels;
pub use readers::points::{Points, points_from_table, read_points};
pub use readers::records::{read_records, records_from_table};
pub use readers::word_list::{read_word_list, read_word_list_with};
pub use saved::Stored;

pub use crate::table::{
    Dates, EventType, Loaded, Platform, ReadOptions, ThreadGaps, find_column, parse_time,
};
pub use crate::time::{Span, Time, TimeScale, unix_unit};
