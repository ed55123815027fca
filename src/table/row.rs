//! One row of a table, accessed by role.

use std::borrow::Cow;

use super::binding::Binding;
use super::cell::Cell;
use super::context::Origin;
use super::ids::{format_id, is_missing_marker, normalize_user_id};
use super::roles::{CASCADE, DATE, Role};
use super::values::{ValueParser, join_date_and_time};
use crate::error::{message, quote_truncated};
use crate::time::Time;
use crate::{Error, Result};

/// Up to this number of bindings, each search for a role starts at the first.
const MAX_NARROW_BINDING_COUNT: usize = 8;

/// One row of a file or of an in-memory table. Its accessors apply the rules for each type of value.
pub struct Row<'a> {
    /// The one-based number of the row's first line in a file, or its zero-based index in memory.
    pub position: u64,
    pub origin: &'a Origin,
    pub bindings: &'a [Binding<'a>],
    /// The cell of each binding. Text has no leading or trailing whitespace.
    pub cells: &'a [Cell<'a>],
    /// In a delimited file, all fields of the row, including those of unbound columns. Otherwise empty.
    pub delimited_fields: &'a [&'a str],
    pub parser: &'a mut ValueParser,
    /// Creates the error for a role that this row has no column for.
    pub missing_role_error: &'a dyn Fn(Role) -> Error,
    /// The index of the binding at which the next search starts. Readers access the roles of a wide table in
    /// order, so each search takes constant time.
    pub search_start: std::cell::Cell<usize>,
}

impl<'a> Row<'a> {
    /// The index of the role's first binding whose cell is not empty, or else of its last binding.
    #[inline(always)]
    fn find_binding(&self, role_key: &str) -> Option<usize> {
        // Once this is inlined, the key is a constant, and a comparison takes a few instructions.
        let has_role = |binding: &Binding| binding.role_key == role_key;
        let mut index = if self.bindings.len() <= MAX_NARROW_BINDING_COUNT {
            self.bindings.iter().position(has_role)?
        } else {
            self.search_from_previous(role_key)?
        };
        while self.cells[index].is_empty() && self.bindings.get(index + 1).is_some_and(has_role) {
            index += 1;
        }
        Some(index)
    }

    /// The index of the first binding for `role_key`, in a search that starts at `search_start`.
    fn search_from_previous(&self, role_key: &str) -> Option<usize> {
        let start = self.search_start.get();
        let mut indices = (start..self.bindings.len()).chain(0..start);
        let index = indices.find(|&index| self.bindings[index].role_key == role_key)?;
        self.search_start.set(index);
        Some(index)
    }

    /// Whether the row has a column for `role`, even if its cell is empty.
    #[inline(always)]
    pub fn has_column(&self, role: Role) -> bool {
        self.find_binding(role.key).is_some()
    }

    /// The cell for `role`, which may be empty. Fails if the column is absent.
    #[inline(always)]
    pub fn cell(&self, role: Role) -> Result<&'a Cell<'a>> {
        match self.find_binding(role.key) {
            Some(index) => Ok(&self.cells[index]),
            None => Err((self.missing_role_error)(role)),
        }
    }

    /// The cell for `role`, unless its column is absent or it is empty.
    #[inline(always)]
    pub fn optional_cell(&self, role: Role) -> Option<&'a Cell<'a>> {
        Some(&self.cells[self.find_binding(role.key)?]).filter(|cell| !cell.is_empty())
    }

    /// The cell for `role`. Fails if its column is absent or it is empty.
    #[inline(always)]
    pub fn required_cell(&self, role: Role) -> Result<&'a Cell<'a>> {
        let cell = self.cell(role)?;
        if cell.is_empty() {
            return Err(self.with_column_context(role, Error::invalid("the value is missing")));
        }
        Ok(cell)
    }

    /// The text for `role`, which is empty if the column is absent.
    pub fn text_or_empty(&self, role: Role) -> Cow<'a, str> {
        self.optional_cell(role)
            .map(Cell::to_text)
            .unwrap_or_default()
    }

    /// Reads a required id or label.
    #[inline(always)]
    pub fn read_id(&self, role: Role) -> Result<Cow<'a, str>> {
        let id = match *self.required_cell(role)? {
            // Such rows would form one false cascade. As a label, `NA` or `None` can be meant literally.
            Cell::Text(text) if role.key == CASCADE.key && is_missing_marker(text) => Err(
                Error::Invalid(message!("the value is missing ({})", value(text))),
            ),
            ref cell => format_id(cell),
        };
        id.map_err(|error| self.with_context_of_key(role.key, error))
    }

    /// Reads the id of a user or a parent. `None` if it is absent, empty or a missing-value marker.
    #[inline(always)]
    pub fn read_user_id(&self, role: Role) -> Result<Option<Cow<'a, str>>> {
        let Some(cell) = self.optional_cell(role) else {
            return Ok(None);
        };
        normalize_user_id(cell).map_err(|error| self.with_context_of_key(role.key, error))
    }

    /// Reads the ids in a list, or in text that separates them by whitespace. `convert` is applied to each.
    pub fn read_ids(&self, role: Role, convert: fn(&str) -> String) -> Result<Vec<String>> {
        let ids = match self.cell(role) {
            Err(_) => Ok(Vec::new()),
            Ok(Cell::List(items)) => items
                .iter()
                .map(|item| Ok(convert(&format_id(item)?)))
                .collect(),
            Ok(cell) => format_id(cell).map(|text| text.split_whitespace().map(convert).collect()),
        };
        ids.map_err(|error| self.with_context_of_key(role.key, error))
    }

    /// Reads a required finite number.
    #[inline(always)]
    pub fn read_number(&mut self, role: Role) -> Result<f64> {
        let cell = self.required_cell(role)?;
        self.parser
            .read_number(cell)
            .map_err(|error| self.with_context_of_key(role.key, error))
    }

    /// Reads a required time. A time of day is combined with the column `date`.
    #[inline(always)]
    pub fn read_time(&mut self, role: Role) -> Result<Time> {
        let cell = self.required_cell(role)?;
        let time = match self.find_separate_date(cell) {
            Some(date) => self.combine_date_and_time(&date.to_text(), &cell.to_text()),
            None => self.parser.read_time(cell),
        };
        time.map_err(|error| self.with_context_of_key(role.key, error))
    }

    /// The cell of the column `date`, if `time` is incomplete without it.
    #[inline(always)]
    fn find_separate_date(&self, time: &Cell) -> Option<&'a Cell<'a>> {
        let date = self.optional_cell(DATE)?;
        (date != time && !self.parser.is_complete_time(time)).then_some(date)
    }

    /// Passes the time that [`read_time`](Self::read_time) would parse to `inspect`, if there is one.
    pub fn inspect_time<T>(&self, role: Role, inspect: impl FnOnce(Option<&Cell>) -> T) -> T {
        let time = self.optional_cell(role);
        match time.and_then(|time| Some((self.find_separate_date(time)?, time))) {
            Some((date, time)) => inspect(Some(&Cell::Text(&join_date_and_time(
                &date.to_text(),
                &time.to_text(),
            )))),
            None => inspect(time),
        }
    }

    fn combine_date_and_time(&mut self, date: &str, time_of_day: &str) -> Result<Time> {
        self.parser.combine_date_and_time(date, time_of_day).ok_or_else(|| {
            Error::Invalid(message!(
                "{} is not a time of day on {}, from the column \"date\"; specify the format of both with \
                 {}, or select one column with {} time=NAME",
                quoted_value(time_of_day),
                text(quote_truncated(date)),
                setting("date_format"),
                setting("columns")
            ))
        })
    }

    /// Prefixes `error` with the name of the column that is bound to `role`.
    #[inline(always)]
    pub fn with_column_context(&self, role: Role, error: Error) -> Error {
        self.with_context_of_key(role.key, error)
    }

    /// Takes only the key, so that callers need not copy a role to the stack.
    #[cold]
    fn with_context_of_key(&self, role_key: &str, error: Error) -> Error {
        let name = self
            .find_binding(role_key)
            .map_or(role_key, |index| self.bindings[index].column_name);
        error.with_context(message!("column {}", field(name)))
    }
}
