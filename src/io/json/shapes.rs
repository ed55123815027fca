//! Fast extraction of fields from JSON Lines. Column names are resolved once for each sequence of keys.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;
use smallvec::SmallVec;

use super::fields::select_fields;
use super::value::{Members, get_nested, to_borrowed_text};
use crate::table::{Binding, ColumnQuery, NameIndex};

/// A container under one of these keys can make an object with all required columns a page or a thread.
const CONTAINER_KEYS: [&str; 3] = ["data", "meta", "replies"];
/// The cache is cleared at this size, since the keys of some files are data.
const MAX_SHAPES: usize = 1024;

/// The location of a column in a record: the index of a member, and a path within its value.
type Location<'q> = (usize, Option<&'q str>);

/// The locations of the columns in the records that have one sequence of keys.
struct Shape<'q> {
    keys: Vec<String>,
    /// For each query, the location of each candidate name that has one.
    locations: Vec<Vec<(&'q str, Location<'q>)>>,
    container_indices: Vec<usize>,
    /// Whether a candidate name matches several keys.
    is_ambiguous: bool,
}

impl<'q> Shape<'q> {
    fn new(members: &Members, queries: &[ColumnQuery<'q>]) -> Shape<'q> {
        let keys = || members.iter().map(|(key, _)| &**key);
        let name_index = NameIndex::new(keys());
        let mut is_ambiguous = false;
        let mut locate = |name: &'q str| {
            let nested = name.split_once('.').map(|(key, path)| (key, Some(path)));
            std::iter::once((name, None))
                .chain(nested)
                .find_map(|(key, path)| {
                    is_ambiguous |= name_index.count_matching(key) > 1;
                    Some((name, (name_index.find(key)?, path)))
                })
        };
        let locations = queries
            .iter()
            .map(|query| query.candidate_names().filter_map(&mut locate).collect())
            .collect();
        Shape {
            keys: keys().map(String::from).collect(),
            locations,
            container_indices: CONTAINER_KEYS
                .iter()
                .filter_map(|key| name_index.find(key))
                .collect(),
            is_ambiguous,
        }
    }

    fn has_keys_of(&self, members: &Members) -> bool {
        self.keys.len() == members.len()
            && self
                .keys
                .iter()
                .zip(members)
                .all(|(key, (other, _))| key == other)
    }
}

/// The fields of a record whose bound values are all scalars.
#[derive(Default)]
pub struct ScalarFields<'q, 'a> {
    pub bindings: SmallVec<Binding<'q>, 8>,
    pub texts: SmallVec<Cow<'a, str>, 8>,
}

pub struct ShapeCache<'q> {
    queries: &'q [ColumnQuery<'q>],
    shapes: FxHashMap<u64, Rc<Shape<'q>>>,
    last_shape: Rc<Shape<'q>>,
}

impl<'q> ShapeCache<'q> {
    pub fn new(queries: &'q [ColumnQuery<'q>]) -> ShapeCache<'q> {
        ShapeCache {
            queries,
            shapes: FxHashMap::default(),
            last_shape: Rc::new(Shape::new(&Members::new(), queries)),
        }
    }

    /// Appends the same fields as in [`BoundFields`](super::fields::BoundFields) to `fields`. Returns false if
    /// the object could be anything but one complete record of scalars, which needs the general traversal.
    pub fn extract_scalars<'a>(
        &mut self,
        members: &Members<'a>,
        fields: &mut ScalarFields<'q, 'a>,
    ) -> bool {
        self.select_shape(members);
        let shape = &*self.last_shape;
        let is_container = |value: &RawValue| matches!(value.get().as_bytes(), [b'{' | b'[', ..]);
        if shape.is_ambiguous
            || shape
                .container_indices
                .iter()
                .any(|&index| is_container(members[index].1))
        {
            return false;
        }
        for (query, locations) in self.queries.iter().zip(&shape.locations) {
            let present = locations
                .iter()
                .filter_map(|&(name, (index, path))| match path {
                    Some(path) => Some((name, get_nested(members[index].1, path)?)),
                    None => Some((name, members[index].1)),
                });
            let previous_count = fields.texts.len();
            let outcome = select_fields(query, present, |column_name, value| {
                if is_container(value) {
                    return Err(());
                }
                fields.bindings.push(Binding {
                    role_key: query.role.key,
                    column_name,
                    column_index: fields.texts.len(),
                });
                fields.texts.push(to_borrowed_text(value));
                Ok(())
            });
            if outcome.is_err() || (query.role.is_required && fields.texts.len() == previous_count)
            {
                return false;
            }
        }
        !fields.texts.is_empty()
    }

    fn select_shape(&mut self, members: &Members) {
        if self.last_shape.has_keys_of(members) {
            return;
        }
        let hash_key = |hash, (key, _): &(Cow<str>, _)| {
            xxhash_rust::xxh3::xxh3_64_with_seed(key.as_bytes(), hash)
        };
        let hash = members.iter().fold(0, hash_key);
        if let Some(shape) = self
            .shapes
            .get(&hash)
            .filter(|shape| shape.has_keys_of(members))
        {
            self.last_shape = shape.clone();
            return;
        }
        if self.shapes.len() >= MAX_SHAPES {
            self.shapes.clear();
        }
        self.last_shape = Rc::new(Shape::new(members, self.queries));
        self.shapes.insert(hash, self.last_shape.clone());
    }
}
