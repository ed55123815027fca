//! The roles that columns have for the readers, and the column names that are recognised for each.
//!
//! docs/formats.md lists every name in this file.

use super::names::find_name;

/// The meaning of a column to a reader, with the column names that are recognised for it.
///
/// The presence of an optional column changes the model, so an optional role has only unambiguous
/// synonyms.
#[derive(Clone, Copy)]
pub struct Role<'a> {
    /// The key of this role in [`ReadOptions::columns`](super::ReadOptions::columns).
    pub key: &'a str,
    /// Column names in order of precedence. The first that the table has is bound to the role.
    pub names: &'a [&'a str],
    /// Columns that take precedence over `names` in each row where they are not empty.
    pub preferred_names: &'a [&'a str],
    pub is_required: bool,
    /// Whether the value is only copied to the output, so that any JSON type is accepted.
    pub is_passthrough: bool,
    /// Whether a small batch of JSON records can lack the column entirely, although the user has named it.
    pub is_sparse: bool,
}

/// The key of the role of a column that the user asked to keep is this prefix and the column's name.
pub const KEPT_COLUMN_PREFIX: &str = "kept ";

/// The key in [`ReadOptions::columns`](super::ReadOptions::columns) of the path to a JSON page's records.
pub const RECORDS_KEY: &str = "records";

impl<'a> Role<'a> {
    /// A required role whose key is the first of `names`.
    pub const fn required(names: &'a [&'a str]) -> Role<'a> {
        Role {
            key: names[0],
            names,
            preferred_names: &[],
            is_required: true,
            is_passthrough: false,
            is_sparse: false,
        }
    }

    /// An optional role whose key is the first of `names`.
    pub const fn optional(names: &'a [&'a str]) -> Role<'a> {
        Role::required(names).with_required(false)
    }

    /// One required role without synonyms for each of `names`.
    pub fn for_each_name(names: &'a [&'a str]) -> impl Iterator<Item = Role<'a>> {
        names.chunks(1).map(Role::required)
    }

    pub const fn with_required(self, is_required: bool) -> Role<'a> {
        Role {
            is_required,
            ..self
        }
    }

    /// Whether the user asked to copy this column to the output.
    pub fn is_kept_column(&self) -> bool {
        self.key.starts_with(KEPT_COLUMN_PREFIX)
    }
}

pub const TIME: Role = Role::required(&[
    "time",
    "timestamp",
    "datetime",
    "created_at",
    "date",
    "t",
    "created_utc",
    "ts",
    "record.createdAt",
    "commit.record.createdAt",
]);
/// The date that is combined with a [`TIME`] column that contains only the time of day.
pub const DATE: Role = Role {
    key: "the time's date",
    is_passthrough: true,
    ..Role::optional(&["date"])
};

// Cascades.
pub const CASCADE: Role = Role::required(&["cascade", "cascade_id"]);
pub const USER: Role = Role::optional(&["user", "user_id"]);
pub const PARENT: Role = Role {
    is_sparse: true,
    ..Role::optional(&["parent", "parent_id", "parent_user"])
};
pub const COUNT: Role = Role::optional(&["count", "final_size"]);
/// The publication time of a cascade.
pub const START: Role = Role::optional(&["start"]);
/// The time at which observation of a cascade ended.
pub const END: Role = Role::optional(&["end"]);

// Documents.
pub const TEXT: Role = Role {
    // These contain the complete text of a truncated tweet, or of a boost that has no text itself.
    preferred_names: &[
        "retweeted_status.extended_tweet.full_text",
        "retweeted_status.full_text",
        "retweeted_status.text",
        "extended_tweet.full_text",
        "note_tweet.text",
        "full_text",
        "reblog.content",
    ],
    ..Role::required(&[
        "text",
        "words",
        "content",
        "body",
        "message",
        "title",
        "headline",
        "record.text",
        "commit.record.text",
    ])
};
pub const DOCUMENT_ID: Role = Role {
    is_passthrough: true,
    ..Role::optional(&["id"])
};

// Events of a point process.
pub const DIMENSION: Role = Role::optional(&["dimension"]);
pub const MARK: Role = Role::optional(&["mark", "magnitude", "mag"]);
/// The number of events at a row's time.
pub const EVENT_COUNT: Role = Role::optional(&["count"]);
pub const SEQUENCE: Role = Role::optional(&["sequence"]);

// Exposures.
pub const EXPOSURE_SEQUENCE: Role = Role::required(&["sequence", "user"]);
pub const ENTITY: Role = Role::required(&["entity", "item"]);
pub const STEP: Role = Role::required(&STEP_NAMES);
/// `time`, `step` and `position`, followed by the synonyms of [`TIME`].
const STEP_NAMES: [&str; TIME.names.len() + 2] = {
    let mut names = [TIME.key; _];
    (names[1], names[2]) = ("step", "position");
    let synonyms = TIME.names.split_at(1).1;
    names.split_at_mut(3).1.copy_from_slice(synonyms);
    names
};
pub const ACTED: Role = Role::required(&["acted", "action", "clicked"]);

// Records of a block model.
pub const OUTCOME: Role = Role::required(&["outcome", "outcomes"]);

/// Columns that are not coordinates of a mixture's points. An unnamed column is a data frame's index.
pub const NON_COORDINATE_NAMES: [&str; 5] = ["", "id", "label", "class", "cluster"];

/// Returns the index in `names` of the column that has the given `role`, such as `"time"`.
///
/// The synonyms that are specific to InterRate are not recognised. Nor are columns such as `full_text`,
/// which readers prefer only in the rows where they are not empty.
pub fn find_column(role: &str, names: &[impl AsRef<str>]) -> Option<usize> {
    let roles_with_synonyms = [TIME, TEXT, CASCADE, USER, PARENT, COUNT, OUTCOME];
    let known_role = roles_with_synonyms.iter().find(|known| known.key == role);
    let key_only = [role];
    let candidates = known_role.map_or(&key_only[..], |known| known.names);
    candidates.iter().find_map(|name| find_name(names, name))
}
