//! Extraction of the bound fields of one JSON record.

use serde_json::value::RawValue;

use super::value::{JsonObject, as_array, get_path, is_null, is_object, to_text};
use crate::Result;
use crate::error::ensure;
use crate::table::{Binding, Cell, ColumnQuery, Role};

/// Passes the fields to bind among those `present`, which are in the order of the query's candidate names,
/// to `bind`: every preferred one, and the first synonym that is not null, or else the first synonym.
#[inline(always)]
pub fn select_fields<'q, 'v, E>(
    query: &ColumnQuery,
    present: impl Iterator<Item = (&'q str, &'v RawValue)>,
    mut bind: impl FnMut(&'q str, &'v RawValue) -> Result<(), E>,
) -> Result<(), E> {
    let mut null_synonym = None;
    for (name, value) in present {
        if query.preferred_names.contains(&name) {
            bind(name, value)?;
        } else if is_null(value) {
            null_synonym.get_or_insert((name, value));
        } else {
            return bind(name, value);
        }
    }
    null_synonym.map_or(Ok(()), |(name, value)| bind(name, value))
}

enum FieldValue {
    Text(String),
    List(Vec<String>),
}

/// The fields of one record that are bound to roles.
#[derive(Default)]
pub struct BoundFields<'a> {
    pub bindings: Vec<Binding<'a>>,
    values: Vec<FieldValue>,
}

impl<'a> BoundFields<'a> {
    /// Extracts the fields for `queries`, and passes the name of each to `record_name`.
    pub fn extract(
        object: &JsonObject,
        queries: &[ColumnQuery<'a>],
        mut record_name: impl FnMut(&'a str),
    ) -> Result<BoundFields<'a>> {
        let mut fields = BoundFields::default();
        for query in queries {
            let present = query
                .candidate_names()
                .filter_map(|name| Some((name, get_path(object, name)?)));
            select_fields(query, present, |name, value| {
                record_name(name);
                fields.push_field(query.role, name, value)
            })?;
        }
        Ok(fields)
    }

    fn push_field(&mut self, role: Role<'a>, name: &'a str, value: &RawValue) -> Result<()> {
        ensure!(
            role.is_passthrough || !is_object(value),
            "column {} contains an object; name one of its fields with {} {}={name}.NAME",
            field(name),
            setting("columns"),
            text(role.key)
        );
        self.bindings.push(Binding {
            role_key: role.key,
            column_name: name,
            column_index: self.values.len(),
        });
        self.values
            .push(match as_array(value).filter(|_| !role.is_passthrough) {
                Some(items) => FieldValue::List(items.into_iter().map(to_text).collect()),
                None => FieldValue::Text(to_text(value)),
            });
        Ok(())
    }

    /// The cell of each binding.
    pub fn cells(&self) -> Vec<Cell<'_>> {
        let cells = self.values.iter().map(|value| match value {
            FieldValue::Text(text) => Cell::Text(text.trim()),
            FieldValue::List(items) => {
                Cell::List(items.iter().map(|item| Cell::Text(item)).collect())
            }
        });
        cells.collect()
    }
}
