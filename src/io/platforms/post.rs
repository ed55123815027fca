//! One event on a platform, in the form that every adapter yields.

use serde_json::value::RawValue;

use super::scalars::Scalar;
use crate::io::threads::Provenance;
use crate::table::roles::{DOCUMENT_ID, PARENT, TEXT, TIME, USER};
use crate::table::{Cell, EventType, names_match};

/// The name of the field with the id of a post's cascade.
pub const ROOT_ID_FIELD: &str = "root_id";

/// The time of a post, in the representation that its record has.
#[derive(Clone)]
pub enum PostTime {
    /// A date or a unix timestamp, which is parsed like a field of any file.
    Text(String),
    UnixMicroseconds(u64),
}

impl PostTime {
    pub fn from_text(text: Scalar) -> Option<PostTime> {
        text.into_option().map(PostTime::Text)
    }
}

/// The totals that the service reported when the record was fetched.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub reshares: Option<u64>,
    pub replies: Option<u64>,
    pub likes: Option<u64>,
    /// The followers of the post's author.
    pub followers: Option<u64>,
}

/// A post, a reshare, a reply or another event. Fields that the record lacks are `None`.
pub struct Post<'a> {
    /// The record, in which the user's column names are looked up.
    pub json: &'a RawValue,
    pub event_type: EventType,
    pub provenance: Provenance,
    pub id: Option<String>,
    /// The id of the root or of another ancestor.
    pub root_id: Option<String>,
    /// The id of the post that this one responds to. For a quote, it is the quoted post.
    pub parent_id: Option<String>,
    /// The author of the parent, for records that do not have the parent's id.
    pub parent_author: Option<String>,
    pub author: Option<String>,
    pub time: Option<PostTime>,
    /// `None` if the text was removed, or if the event has none.
    pub text: Option<String>,
    pub counts: Counts,
}

impl<'a> Post<'a> {
    /// An original post that is listed in the input, with no fields set.
    pub fn new(json: &'a RawValue) -> Post<'a> {
        Post {
            json,
            event_type: EventType::Post,
            provenance: Provenance::Listed,
            id: None,
            root_id: None,
            parent_id: None,
            parent_author: None,
            author: None,
            time: None,
            text: None,
            counts: Counts::default(),
        }
    }

    /// Makes this post a response of `event_type` to `parent_id`, unless that is `None` or the post is
    /// already a response. An adapter therefore calls this in order of precedence.
    pub fn with_parent(mut self, event_type: EventType, parent_id: Option<String>) -> Post<'a> {
        if parent_id.is_some() && self.event_type == EventType::Post {
            self.event_type = event_type;
            self.parent_id = parent_id;
        }
        self
    }

    /// Makes this post the root of its own cascade.
    pub fn remove_ancestors(&mut self) {
        (self.root_id, self.parent_id, self.parent_author) = (None, None, None);
    }

    /// The value for the role whose key is `name`, which a kept column has if the record lacks that field.
    pub fn find_role_cell(&self, name: &str) -> Option<Cell<'_>> {
        let cells = [
            (DOCUMENT_ID, to_text_cell(&self.id)),
            (TIME, self.time_cell()),
            (TEXT, to_text_cell(&self.text)),
            (USER, to_text_cell(&self.author)),
            (PARENT, to_text_cell(&self.parent_id)),
        ];
        cells
            .into_iter()
            .find_map(|(role, cell)| names_match(role.key, name).then_some(cell))
    }

    pub fn time_cell(&self) -> Cell<'_> {
        match &self.time {
            Some(PostTime::Text(text)) => Cell::Text(text.trim()),
            Some(PostTime::UnixMicroseconds(time)) => Cell::Timestamp(i128::from(*time) * 1000),
            None => Cell::Null,
        }
    }
}

/// A field of [`Post`] that the user can name like a column, on every platform.
#[derive(Clone, Copy)]
pub struct PostField {
    pub name: &'static str,
    pub get_cell: for<'p> fn(&'p Post) -> Cell<'p>,
}

/// docs/platforms.md lists these fields.
pub const POST_FIELDS: [PostField; 8] = [
    PostField {
        name: "post_id",
        get_cell: |post| to_text_cell(&post.id),
    },
    PostField {
        name: ROOT_ID_FIELD,
        get_cell: |post| {
            let ids = [&post.root_id, &post.parent_id, &post.id];
            ids.into_iter()
                .find(|id| id.is_some())
                .map_or(Cell::Null, to_text_cell)
        },
    },
    PostField {
        name: "author_id",
        get_cell: |post| to_text_cell(&post.author),
    },
    PostField {
        name: "event_type",
        get_cell: |post| Cell::Text(post.event_type.name()),
    },
    PostField {
        name: "reshare_count",
        get_cell: |post| to_count_cell(post.counts.reshares),
    },
    PostField {
        name: "reply_count",
        get_cell: |post| to_count_cell(post.counts.replies),
    },
    PostField {
        name: "like_count",
        get_cell: |post| to_count_cell(post.counts.likes),
    },
    PostField {
        name: "follower_count",
        get_cell: |post| to_count_cell(post.counts.followers),
    },
];

pub fn to_text_cell(text: &Option<String>) -> Cell<'_> {
    text.as_deref()
        .map_or(Cell::Null, |text| Cell::Text(text.trim()))
}

fn to_count_cell(count: Option<u64>) -> Cell<'static> {
    count.map_or(Cell::Null, |count| Cell::Integer(count.into()))
}
