//! Recognition of the header of delimited text, and iteration over the rows below it.

use smallvec::SmallVec;

use super::quotes::read_record;
use super::record::{FieldList, RecordParser, SplitLine, split_simple_line};
use crate::error::{ensure, message};
use crate::io::line::Line;
use crate::io::source::LineSource;
use crate::table::{
    Cell, DuplicatePolicy, NumberParser, ReadOptions, Role, Row, RowVisitor, validate_unique_names,
};
use crate::{Error, Result};

/// A line of at least this many bytes is never recognised as a header.
const MAX_HEADER_BYTES: usize = 1 << 20;

pub struct Header {
    line: SplitLine,
}

impl Header {
    /// Returns `line` as a header if, under some delimiter, it has the columns that `roles` require.
    pub fn recognise(line: &str, roles: &[Role], options: &ReadOptions) -> Option<Header> {
        if line.len() >= MAX_HEADER_BYTES {
            return None;
        }
        let mut candidates = SplitLine::for_each_delimiter(line).into_iter();
        let line = candidates.find(|line| options.bind_columns(roles, &line.fields).is_ok())?;
        Some(Header { line })
    }

    /// Creates the error for a file without a header for `roles`. It refers to the line with the most
    /// fields, which is the most likely to be the intended header.
    pub fn diagnose_missing(source: &mut LineSource, roles: &[Role]) -> Error {
        let mut line_number = 0;
        let mut widest_line_number = 0;
        let mut widest_fields = Vec::new();
        let scan = source.find_line(|line| -> Option<()> {
            line_number += 1;
            let split = SplitLine::for_each_delimiter(line).into_iter().next()?;
            if split.fields.len() > widest_fields.len() {
                widest_line_number = line_number;
                widest_fields = split.fields;
            }
            None
        });
        match scan.and_then(|_| source.context.options.bind_columns(roles, &widest_fields)) {
            Err(error) if widest_line_number > 0 => {
                source.error_at(widest_line_number, error.to_message())
            }
            _ => source.context.no_data_error(),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.line.fields
    }

    pub fn delimiter(&self) -> u8 {
        self.line.delimiter
    }

    /// Implements [`RowSource::visit_rows`](crate::table::RowSource::visit_rows). The header must be the
    /// last line that `source` returned.
    pub fn visit_rows(
        &self,
        source: &mut LineSource,
        roles: &[Role],
        visit: &mut RowVisitor,
    ) -> Result<()> {
        source.scan_after_survey(roles, visit, |source, visit| {
            self.scan_rows(source, roles, visit)
        })
    }

    fn scan_rows(
        &self,
        source: &mut LineSource,
        roles: &[Role],
        visit: &mut RowVisitor,
    ) -> Result<()> {
        let options = source.context.options.clone();
        let names = self.names();
        let bindings = options.bind_columns(roles, names).and_then(|bindings| {
            validate_unique_names(&bindings, names, DuplicatePolicy::Matching)?;
            Ok(bindings)
        });
        let bindings = bindings.map_err(|error| source.locate_error(error))?;
        source
            .context
            .validate_same_roles(&bindings)
            .map_err(|error| source.locate_error(error))?;
        let origin = source.context.origin.clone();
        let missing_role_error = |role: Role| options.query_for(role).missing_role_error(names);

        let header_width = self.line.width();
        let mut record = RecordParser::new(self.delimiter());
        let mut parser = source
            .context
            .create_parser(NumberParser::new(self.delimiter() == b';'));
        let mut line = Line::default();
        while source.load_line(&mut line)? {
            let line_number = source.line_number;
            let mut fields = FieldList::new();
            let mut outcome = Ok(());
            if !line
                .to_text()
                .is_ok_and(|text| split_simple_line(text, self.delimiter(), &mut fields))
            {
                let Some(quoting) =
                    read_record(source, line.as_bytes(), &mut record, header_width)?
                else {
                    break;
                };
                outcome = quoting
                    .and_then(|()| record.fields())
                    .map(|parsed| fields = parsed);
            }
            let fields = fields.as_slice();
            let outcome = outcome.and_then(|()| {
                let is_blank = fields.iter().all(|field| field.is_empty());
                if is_blank || fields == names {
                    return Ok(());
                }
                if fields.len() != header_width {
                    self.validate_field_count(fields, header_width)?;
                }
                let mut cells = SmallVec::<Cell, 8>::with_capacity(bindings.len());
                for binding in &bindings {
                    cells.push(Cell::Text(
                        fields
                            .get(binding.column_index)
                            .copied()
                            .unwrap_or_default(),
                    ));
                }
                visit(Some(&mut Row {
                    position: line_number,
                    origin: &origin,
                    search_start: Default::default(),
                    bindings: &bindings,
                    cells: &cells,
                    delimited_fields: fields,
                    parser: &mut parser,
                    missing_role_error: &missing_role_error,
                }))
            });
            if let Err(error) = outcome {
                source.context.reject_row(line_number, error)?;
                visit(None)?;
            }
        }
        source.context.finish_parser(&parser);
        Ok(())
    }

    /// Fails if a row has fewer than `header_width` fields, or a non-empty field beyond the header.
    fn validate_field_count(&self, fields: &[&str], header_width: usize) -> Result<()> {
        let names = self.names();
        let has_extra_field = fields
            .iter()
            .skip(names.len())
            .any(|field| !field.is_empty());
        let describe_missing = |name| message!("; {} is missing", field(name));
        ensure!(
            fields.len() >= header_width && !has_extra_field,
            "{} fields where the header has {header_width}{}",
            value(fields.len()),
            nested(
                &names
                    .get(fields.len())
                    .map(describe_missing)
                    .unwrap_or_default()
            )
        );
        Ok(())
    }
}
