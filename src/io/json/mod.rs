//! JSON as a source of rows: JSON Lines, or a document that spans several lines.

pub mod fields;
mod frames;
pub mod framing;
mod pages;
mod shapes;
pub mod value;

use serde_json::value::RawValue;
use smallvec::SmallVec;

use fields::BoundFields;
use framing::{JsonValues, LineCounter};
use shapes::{ScalarFields, ShapeCache};
use value::{JsonObject, Members, append_members};

use super::line::Line;
use super::source::LineSource;
use crate::error::message;
use crate::table::roles::RECORDS_KEY;
use crate::table::{
    Binding, Cell, ColumnQuery, NumberParser, Origin, ReadOptions, Role, Row, RowVisitor,
    ValueParser,
};
use crate::{Error, Result};

/// The number of levels of a page that are searched for records to recommend.
const MAX_HINT_DEPTH: usize = 3;

/// An open JSON file.
pub struct JsonRecords {
    /// The keys of the first record that has all required columns.
    pub first_keys: Vec<String>,
    values: JsonValues,
    /// Whether the records could be those of a platform that was not detected.
    could_be_platform: bool,
}

impl JsonRecords {
    pub fn open(
        source: &mut LineSource,
        values: JsonValues,
        roles: &[Role],
        could_be_platform: bool,
    ) -> Result<JsonRecords> {
        let options = source.context.options.clone();
        let queries = options.queries_for(roles);
        let records_path = get_records_path(&options, roles);
        let first_keys = values.find_map(source, |value| {
            find_first_keys(value, records_path, &queries)
        })?;
        Ok(JsonRecords {
            first_keys: first_keys.unwrap_or_default(),
            values,
            could_be_platform,
        })
    }

    /// Implements [`RowSource::visit_rows`](crate::table::RowSource::visit_rows). On a live source, it stops
    /// before a line that satisfies `is_platform_line`.
    pub fn visit_rows(
        &self,
        source: &mut LineSource,
        roles: &[Role],
        visit: &mut RowVisitor,
        is_platform_line: fn(&LineSource, &str) -> bool,
    ) -> Result<()> {
        source.scan_after_survey(roles, visit, |source, visit| {
            self.scan_rows(source, roles, visit, is_platform_line)
        })?;
        if source.is_last_file() && !source.has_unread_lines() {
            self.validate_observed_names(source, roles)?;
        }
        Ok(())
    }

    fn scan_rows(
        &self,
        source: &mut LineSource,
        roles: &[Role],
        visit: &mut RowVisitor,
        is_platform_line: fn(&LineSource, &str) -> bool,
    ) -> Result<()> {
        let options = source.context.options.clone();
        let queries = options.queries_for(roles);
        let mut reader = RecordReader {
            queries: &queries,
            records_path: get_records_path(&options, roles),
            shapes: ShapeCache::new(&queries),
            could_be_platform: self.could_be_platform,
            previous_names: Vec::new(),
            origin: source.context.origin.clone(),
            parser: source.context.create_parser(NumberParser::default()),
            visit,
        };
        if self.values.is_document() {
            self.values
                .for_each(source, &mut |source, line_number, value| {
                    reader.read_value(source, line_number, value)
                })?;
        } else {
            let may_become_platform = self.could_be_platform && source.is_live();
            let mut line = Line::default();
            while source.load_line(&mut line)? {
                if may_become_platform
                    && line
                        .to_text()
                        .is_ok_and(|text| is_platform_line(source, text))
                {
                    source.unread_line(line);
                    break;
                }
                if framing::is_value_line(&line) {
                    reader.read_line(source, line.to_text())?;
                }
            }
        }
        source.context.finish_parser(&reader.parser);
        Ok(())
    }

    fn validate_observed_names(&self, source: &mut LineSource, roles: &[Role]) -> Result<()> {
        let options = source.context.options.clone();
        let observed_names = std::mem::take(&mut source.context.observed_names);
        for query in &options.queries_for(roles) {
            let is_observed = |name: &str| observed_names.contains(name);
            // If no record has any column for a role, the name is probably misspelled. An alternative name
            // can legitimately never occur, so it is only reported.
            if (query.is_explicit || query.role.is_required)
                && !query.role.is_sparse
                && !self.first_keys.is_empty()
                && !query.candidate_names().any(is_observed)
            {
                return Err(source.with_file_context(query.missing_role_error(&self.first_keys)));
            }
            if query.is_explicit || query.role.is_kept_column() {
                let unseen_names = query.candidate_names().filter(|name| !is_observed(name));
                source
                    .context
                    .unseen_names
                    .extend(unseen_names.map(String::from));
            }
        }
        Ok(())
    }
}

/// The path that `options` give for the records of a page, unless a column has a role of that name.
pub fn get_records_path<'a>(options: &'a ReadOptions, roles: &[Role]) -> Option<&'a str> {
    let (_, path) = options
        .columns
        .iter()
        .rfind(|(key, _)| key == RECORDS_KEY)?;
    roles
        .iter()
        .all(|role| role.key != RECORDS_KEY)
        .then_some(path)
}

/// Whether `value` contains a record with all columns that `roles` require.
pub fn has_complete_record(value: &RawValue, roles: &[Role], options: &ReadOptions) -> bool {
    find_first_keys(
        value,
        get_records_path(options, roles),
        &options.queries_for(roles),
    )
    .is_some()
}

/// Returns the keys of the first record in `value` that has all required columns.
fn find_first_keys(
    value: &RawValue,
    records_path: Option<&str>,
    queries: &[ColumnQuery],
) -> Option<Vec<String>> {
    let mut keys = None;
    let traversal = pages::for_each_record(value, records_path, queries, &mut |_, record| {
        if keys.is_none()
            && let Ok(object) = record
            && pages::is_complete_record(object, queries)
        {
            keys = Some(object.keys().cloned().collect());
        }
        Ok(())
    });
    traversal.ok().and(keys)
}

/// Converts JSON records to rows.
struct RecordReader<'a, 'v> {
    queries: &'a [ColumnQuery<'a>],
    records_path: Option<&'a str>,
    shapes: ShapeCache<'a>,
    could_be_platform: bool,
    /// The names that the previous record was bound to, which are already recorded as observed.
    previous_names: Vec<&'a str>,
    origin: Origin,
    parser: ValueParser,
    visit: &'a mut RowVisitor<'v>,
}

impl<'a> RecordReader<'a, '_> {
    fn read_line(&mut self, source: &mut LineSource, line: Result<&str>) -> Result<()> {
        let line_number = source.line_number;
        let mut members = Members::new();
        let mut fields = ScalarFields::default();
        if let Ok(text) = line
            && self.records_path.is_none()
            && append_members(text, &mut members)
            && self.shapes.extract_scalars(&members, &mut fields)
        {
            let mut cells = SmallVec::<Cell, 8>::new();
            for text in &fields.texts {
                cells.push(Cell::Text(text.trim()));
            }
            let parse_object = || serde_json::from_str(text).unwrap_or_default();
            let outcome =
                self.visit_fields(source, line_number, &fields.bindings, &cells, &parse_object);
            return self.handle_outcome(source, line_number, outcome);
        }
        self.read_value(source, line_number, line.and_then(framing::parse_value))
    }

    fn read_value(
        &mut self,
        source: &mut LineSource,
        line_number: u64,
        value: Result<&RawValue>,
    ) -> Result<()> {
        let value = match value {
            Ok(value) => value,
            Err(error) => return self.handle_outcome(source, line_number, Err(error)),
        };
        let mut lines = LineCounter::new(value.get(), line_number);
        pages::for_each_record(
            value,
            self.records_path,
            self.queries,
            &mut |json, record| {
                let line_number = lines.find_line_number(json);
                let outcome = record.and_then(|object| {
                    let fields = BoundFields::extract(object, self.queries, |_| {})?;
                    self.visit_fields(
                        source,
                        line_number,
                        &fields.bindings,
                        &fields.cells(),
                        &|| object.clone(),
                    )
                });
                self.handle_outcome(source, line_number, outcome)
            },
        )
    }

    /// Rejects the record at `line_number` if its `outcome` is an error.
    fn handle_outcome(
        &mut self,
        source: &mut LineSource,
        line_number: u64,
        outcome: Result<()>,
    ) -> Result<()> {
        if let Err(error) = outcome {
            source.context.reject_row(line_number, error)?;
            (self.visit)(None)?;
        }
        Ok(())
    }

    /// Visits one record as a row. `get_object` returns the entire record for an error message.
    fn visit_fields<'j>(
        &mut self,
        source: &mut LineSource,
        line_number: u64,
        bindings: &[Binding<'a>],
        cells: &[Cell],
        get_object: &dyn Fn() -> JsonObject<'j>,
    ) -> Result<()> {
        let names = || bindings.iter().map(|binding| binding.column_name);
        // The names are those of the queries, so their addresses identify them.
        let previous_addresses = self.previous_names.iter().copied().map(std::ptr::from_ref);
        if !names().map(std::ptr::from_ref).eq(previous_addresses) {
            self.previous_names = names().collect();
            source
                .context
                .observed_names
                .extend(names().map(String::from));
        }
        let (queries, could_be_platform) = (self.queries, self.could_be_platform);
        (self.visit)(Some(&mut Row {
            position: line_number,
            origin: &self.origin,
            bindings,
            cells,
            delimited_fields: &[],
            parser: &mut self.parser,
            missing_role_error: &|role| {
                create_missing_role_error(&get_object(), role, queries, could_be_platform)
            },
            search_start: Default::default(),
        }))
    }
}

fn create_missing_role_error(
    object: &JsonObject,
    role: Role,
    queries: &[ColumnQuery],
    could_be_platform: bool,
) -> Error {
    let query = queries.iter().find(|query| query.role.key == role.key);
    let query = query.expect("readers access only the roles that they requested");
    let error = query.missing_role_error(&Vec::from_iter(object.keys()));
    let error = match pages::find_records_path(object, MAX_HINT_DEPTH) {
        Some(path) => Error::Invalid(message!(
            "{}, or name the records of a page with {} {RECORDS_KEY}={path}",
            nested(&error.to_message()),
            setting("columns")
        )),
        None => error,
    };
    if !could_be_platform || query.is_explicit {
        return error;
    }
    Error::Invalid(message!(
        "{}; if the records are from a social network, name it with {}",
        nested(&error.to_message()),
        setting("platform")
    ))
}
