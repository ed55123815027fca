//! The traversal of a JSON value by an adapter, and the posts that it yields.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::post::Post;
use crate::error::{ensure, message};
use crate::io::json::value::{get_nested, to_text};
use crate::io::threads::{ExpectedReplies, Provenance};
use crate::table::{EventType, Platform};
use crate::{Error, Result};

/// Each level of replies takes up to three levels of traversal.
const MAX_DEPTH: usize = 400;
/// The response to a failed request has one of these keys.
const ERROR_KEYS: [&str; 3] = ["error", "errors", "detail"];
/// The locations of the description in such a response, from the most specific.
const ERROR_DESCRIPTION_PATHS: [&str; 5] = [
    "errors.0.message",
    "errors.0.detail",
    "detail",
    "message",
    "error",
];

/// The reader of one service's JSON.
pub struct Adapter {
    pub platform: Platform,
    /// Reads one JSON object, which is a record or a page of records.
    pub read_object: for<'a> fn(&'a RawValue, &mut Collector<'a>) -> Result<()>,
    /// Lists the keys that `read_object` reads in such an object.
    pub list_field_names: fn() -> &'static [&'static str],
}

/// The result of reading one record.
pub enum Item<'a> {
    Post(Box<Post<'a>>),
    /// Replies that the service left out of its response.
    Omitted(ExpectedReplies),
    /// Replies that the service always sends as separate records.
    Referenced(ExpectedReplies),
    Invalid(&'a RawValue, Error),
}

impl Item<'_> {
    /// Prefixes the ids of posts and users with `platform`, to separate them from those of another.
    pub fn qualify_ids(&mut self, platform: Platform) {
        let ids = match self {
            Item::Post(post) => vec![
                &mut post.id,
                &mut post.root_id,
                &mut post.parent_id,
                &mut post.author,
                &mut post.parent_author,
            ],
            Item::Omitted(replies) | Item::Referenced(replies) => {
                vec![&mut replies.id, &mut replies.parent_id]
            }
            Item::Invalid(..) => Vec::new(),
        };
        for id in ids.into_iter().flatten() {
            *id = format!("{platform}:{id}");
        }
    }
}

/// Collects the items in one top-level value.
pub struct Collector<'a> {
    adapter: &'static Adapter,
    items: Vec<Item<'a>>,
    depth: usize,
    /// Whether the current record is only a copy that another record carries.
    is_embedded: bool,
}

impl<'a> Collector<'a> {
    /// Returns the items in `json`, in the order that `adapter` yields them.
    pub fn collect_items(adapter: &'static Adapter, json: &'a RawValue) -> Vec<Item<'a>> {
        let mut collector = Collector {
            adapter,
            items: Vec::new(),
            depth: 0,
            is_embedded: false,
        };
        collector.read(json);
        collector.copy_reshared_texts();
        collector.items
    }

    /// Applies the adapter to an object, or to each element of an array. An error concerns only the record
    /// that causes it.
    pub fn read(&mut self, json: impl Into<Option<&'a RawValue>>) {
        let Some(json) = json.into() else { return };
        self.depth += 1;
        if let Err(error) = self.read_value(json)
            && !self.is_embedded
        {
            self.items.push(Item::Invalid(json, error));
        }
        self.depth -= 1;
    }

    fn read_value(&mut self, json: &'a RawValue) -> Result<()> {
        ensure!(
            self.depth <= MAX_DEPTH,
            "the JSON is nested more than {MAX_DEPTH} levels deep"
        );
        match json.get().as_bytes().first() {
            Some(b'{') => {
                let outcome = (self.adapter.read_object)(json, self);
                return outcome
                    .map_err(|error| self.diagnose_error_response(json).unwrap_or(error));
            }
            Some(b'[') => self
                .parse::<Vec<&RawValue>>(json)?
                .into_iter()
                .for_each(|element| self.read(element)),
            // Hacker News responds with null for an id that has no item.
            Some(b'n') => {}
            _ => return Err(Error::invalid("a record must be a JSON object")),
        }
        Ok(())
    }

    /// Like [`read`](Self::read), for a copy of a post within another record. Returns the id of the last
    /// post that `json` yields, which is the outermost.
    pub fn read_embedded(&mut self, json: Option<&'a RawValue>) -> Option<String> {
        let first_index = self.items.len();
        let was_embedded = std::mem::replace(&mut self.is_embedded, true);
        self.read(json);
        self.is_embedded = was_embedded;
        self.posts_from(first_index).last()?.id.clone()
    }

    /// Deserialises `json` as one of the adapter's types.
    pub fn parse<T: Deserialize<'a>>(&self, json: &'a RawValue) -> Result<T> {
        serde_json::from_str(json.get()).map_err(|error| {
            // The position that serde appends is relative to the record, and not to the file.
            let description = error.to_string();
            let reason = description
                .rsplit_once(" at line ")
                .map_or(&*description, |(reason, _)| reason);
            self.create_record_error(reason)
        })
    }

    /// The error for a record that is not in the platform's format.
    pub fn create_record_error(&self, reason: &str) -> Error {
        Error::Invalid(message!(
            "not a record of {}: {reason}",
            setting_value("platform", self.adapter.platform)
        ))
    }

    /// Fails if a record has no value for its required field `name`.
    pub fn require_field(&self, name: &str, is_present: bool) -> Result<()> {
        ensure!(
            is_present,
            "not a record of {}: it has no field {}",
            setting_value("platform", self.adapter.platform),
            field(name)
        );
        Ok(())
    }

    /// The error for `json`, which the adapter has rejected, if it is the response to a failed request.
    fn diagnose_error_response(&self, json: &RawValue) -> Option<Error> {
        let find_text = |path: &&str| get_nested(json, path).map(to_text);
        ERROR_KEYS.iter().find_map(find_text)?;
        let mut descriptions = ERROR_DESCRIPTION_PATHS.iter().filter_map(find_text);
        Some(Error::Invalid(message!(
            "the response is an error of the API, and not a page of posts: {}",
            quoted_value(descriptions.find(|text| !text.is_empty())?)
        )))
    }

    pub fn push_post(&mut self, mut post: Post<'a>) {
        if self.is_embedded {
            post.provenance = post.provenance.max(Provenance::Embedded);
        }
        self.items.push(Item::Post(Box::new(post)));
    }

    pub fn push_omitted(&mut self, replies: ExpectedReplies) {
        if !self.is_embedded {
            self.items.push(Item::Omitted(replies));
        }
    }

    pub fn push_referenced(&mut self, replies: ExpectedReplies) {
        if !self.is_embedded {
            self.items.push(Item::Referenced(replies));
        }
    }

    pub fn item_count(&self) -> usize {
        self.items.len()
    }

    /// The posts among the items from `first_index` onwards.
    pub fn posts_from(&mut self, first_index: usize) -> impl Iterator<Item = &mut Post<'a>> {
        self.items[first_index..]
            .iter_mut()
            .filter_map(|item| match item {
                Item::Post(post) => Some(&mut **post),
                _ => None,
            })
    }

    /// Gives each reshare the text of its original, since its own is empty or truncated.
    fn copy_reshared_texts(&mut self) {
        let (reshares, originals): (Vec<_>, Vec<_>) = self
            .posts_from(0)
            .partition(|post| post.event_type == EventType::Reshare);
        if reshares.is_empty() {
            return;
        }
        let texts: FxHashMap<&String, &String> = originals
            .iter()
            .filter_map(|post| post.id.as_ref().zip(post.text.as_ref()))
            .collect();
        for reshare in reshares {
            if let Some(&text) = reshare.parent_id.as_ref().and_then(|id| texts.get(id)) {
                reshare.text = Some(text.clone());
            }
        }
    }
}
