//! Tables of named columns, and the rules for reading them.
//!
//! Column roles and their synonyms, missing values, ids, numbers and times are interpreted here and
//! nowhere else. A CSV file, a JSON file, a [`Table`] in memory and an Arrow table from another
//! language therefore give the same result. The functions that read a [`Table`] are in
//! [`io`](crate::io), beside those that read the corresponding file.

// Columns and their roles.
mod binding;
mod names;
pub(crate) mod roles;
// Cells and their interpretation.
mod cell;
mod dates;
mod ids;
mod numbers;
mod span;
mod survey;
mod text;
mod values;
// Rows and their sources.
mod context;
mod memory;
mod options;
mod platform;
mod row;
mod row_source;

pub use cell::{Cell, ToCell};
pub use dates::Dates;
pub use memory::{Column, Table};
pub use options::{Loaded, ReadOptions, ThreadGaps};
pub use platform::{EventType, Platform};
pub use roles::find_column;
pub use values::parse_time;

pub(crate) use binding::{Binding, ColumnQuery, DuplicatePolicy, validate_unique_names};
pub(crate) use context::{Origin, ReadContext};
#[cfg(feature = "capi")]
pub(crate) use ids::normalize_user_id;
pub(crate) use ids::{format_id, is_missing_marker, strip_zero_fraction};
pub(crate) use names::{NameIndex, contains_name, names_match};
pub(crate) use numbers::{NumberParser, parse_number, validate_count};
pub(crate) use roles::Role;
pub(crate) use row::Row;
pub(crate) use row_source::{RowSource, RowVisitor, create_survey_visitor, find_surveyed_role};
pub(crate) use survey::{TimeKind, TimeSurvey};
pub(crate) use text::to_nfc;
pub(crate) use values::ValueParser;
