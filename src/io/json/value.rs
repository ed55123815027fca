//! JSON values that are parsed only as deeply as a path requires. Numbers remain text, so that a long id
//! retains all of its digits.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use smallvec::SmallVec;

use crate::table::names_match;

pub type JsonObject<'a> = BTreeMap<String, &'a RawValue>;
/// The members of an object, in the order of the text.
pub type Members<'a> = SmallVec<(Cow<'a, str>, &'a RawValue), 16>;

/// Parses the members of an object. `None` if `json` is invalid or another type of value.
pub fn parse_members(json: &str) -> Option<Members<'_>> {
    let mut members = Members::new();
    append_members(json, &mut members).then_some(members)
}

/// Like [`parse_members`], without moving the list. Returns whether `json` is a valid object.
pub fn append_members<'a>(json: &'a str, members: &mut Members<'a>) -> bool {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.deserialize_map(MemberVisitor(members)).is_ok() && deserializer.end().is_ok()
}

struct MemberVisitor<'m, 'a>(&'m mut Members<'a>);

impl<'a> Visitor<'a> for MemberVisitor<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
        while let Some((Key(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(())
    }
}

pub fn as_object(value: &RawValue) -> Option<JsonObject<'_>> {
    is_object(value).then(|| serde_json::from_str(value.get()).ok())?
}

pub fn as_array(value: &RawValue) -> Option<Vec<&RawValue>> {
    value
        .get()
        .starts_with('[')
        .then(|| serde_json::from_str(value.get()).ok())?
}

pub fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

pub fn is_null(value: &RawValue) -> bool {
    value.get() == "null"
}

/// Returns the value at a dotted `path`. A numeric segment is a zero-based index into an array.
pub fn get_path<'a>(object: &JsonObject<'a>, path: &str) -> Option<&'a RawValue> {
    if let Some(value) = get_member(object, path) {
        return Some(value);
    }
    let (first_segment, remaining_path) = path.split_once('.')?;
    get_nested(get_member(object, first_segment)?, remaining_path)
}

/// Like [`get_path`], within an unparsed `value`.
pub fn get_nested<'a>(value: &'a RawValue, path: &str) -> Option<&'a RawValue> {
    path.split('.').try_fold(value, |value, segment| {
        if let Some(items) = as_array(value) {
            return items.get(segment.parse::<usize>().ok()?).copied();
        }
        let members = is_object(value).then(|| parse_members(value.get()))??;
        let find_matching = || members.iter().find(|(key, _)| names_match(key, segment));
        members
            .iter()
            .rfind(|(key, _)| key == segment)
            .or_else(find_matching)
            .map(|&(_, value)| value)
    })
}

/// Returns the member whose key equals `name`, or else the first whose key matches it.
fn get_member<'a>(object: &JsonObject<'a>, name: &str) -> Option<&'a RawValue> {
    let find_matching = || {
        object
            .iter()
            .find_map(|(key, value)| names_match(key, name).then_some(value))
    };
    object.get(name).or_else(find_matching).copied()
}

/// Returns the contents of a string, empty text for null, and the JSON source of any other value.
pub fn to_text(value: &RawValue) -> String {
    to_borrowed_text(value).into_owned()
}

/// Like [`to_text`], but copies only a string that has escape sequences.
#[inline(always)]
pub fn to_borrowed_text(value: &RawValue) -> Cow<'_, str> {
    let json = value.get();
    if is_null(value) {
        return "".into();
    }
    if !json.starts_with('"') {
        return json.into();
    }
    if memchr::memchr(b'\\', json.as_bytes()).is_none() {
        return json[1..json.len() - 1].into();
    }
    unescape_string(json).into()
}

fn unescape_string(json: &str) -> String {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer
        .deserialize_bytes(LossyStringVisitor)
        .unwrap_or_default()
}

/// Reads a string as bytes and drops unpaired surrogates, which remain when a post is truncated inside an
/// emoji.
struct LossyStringVisitor;

impl Visitor<'_> for LossyStringVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(bytes.utf8_chunks().map(|chunk| chunk.valid()).collect())
    }
}
