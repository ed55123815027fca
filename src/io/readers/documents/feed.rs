//! Incremental reading of a stream's input: delimited text, JSON or the PDHP authors' format.

use std::cell::OnceCell;
use std::rc::Rc;

use super::document::{Content, RawDocument, read_document_row};
use super::pdhp;
use crate::error::{ensure, quote_truncated};
use crate::io::inputs::InputFiles;
use crate::io::layout::{FileLayout, TableFormat};
use crate::io::source::LineSource;
use crate::table::roles::{DOCUMENT_ID, KEPT_COLUMN_PREFIX, TEXT, TIME};
use crate::table::{Loaded, NumberParser, Platform, ReadOptions, Role, RowSource, contains_name};
use crate::time::Time;
use crate::{Error, Message, Result};

const ROLES: [Role; 3] = [TIME, TEXT, DOCUMENT_ID];

/// An open stream of documents.
pub struct Feed {
    source: LineSource,
    layout: FileLayout,
    /// The names of the columns that are copied to the output. If `has_id` is true, `id` is the first.
    passthrough_names: Vec<String>,
    has_id: bool,
}

/// A row of a [`Feed`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FeedRow<'a> {
    /// The document, or `None` for an invalid line that was skipped.
    pub document: Option<RawDocument<'a>>,
    /// The value of each column in [`Feed::passed`]. It is empty if the row has no readable value.
    pub passed: Vec<String>,
    /// The unit of the row's time in seconds, if that time is a date or looks like a unix timestamp.
    pub seconds_in_a_unit: Option<f64>,
    /// For the first skipped row only, its location and the reason that it is invalid.
    pub skip_reason: Option<Message>,
}

impl FeedRow<'_> {
    /// Converts this row to one that does not borrow from its line.
    pub fn into_owned(self) -> FeedRow<'static> {
        FeedRow {
            document: self.document.map(RawDocument::into_owned),
            passed: self.passed,
            seconds_in_a_unit: self.seconds_in_a_unit,
            skip_reason: self.skip_reason,
        }
    }
}

impl Feed {
    /// Opens a file, and blocks until its first line arrives. The column `id` and the columns named in
    /// `keep` are copied to each [`FeedRow`].
    pub fn open(
        files: impl Into<InputFiles>,
        options: &ReadOptions,
        keep: &[String],
    ) -> Result<Feed> {
        let mut source = LineSource::open(files, options)?;
        source.is_incremental = true;
        let dates = source.context.dates.clone();
        let layout =
            match FileLayout::detect(&mut source, &ROLES, |line| pdhp::is_line(line, &dates))? {
                FileLayout::Table(TableFormat::Delimited(header)) if pdhp::is_header(&header) => {
                    FileLayout::NativeLines
                }
                layout => layout,
            };
        let format = match &layout {
            FileLayout::Table(format) => Some(format),
            FileLayout::NativeLines => None,
        };
        let column_names = format.map_or(&[][..], TableFormat::column_names);
        let has_id = contains_name(column_names, DOCUMENT_ID.key)
            || (format.is_some() && options.query_for(DOCUMENT_ID).is_explicit);
        let mut passthrough_names = Vec::from_iter(has_id.then(|| DOCUMENT_ID.key.to_string()));
        for name in keep {
            ensure!(
                format.is_some_and(|format| format.could_have_column(name)),
                "{}: no column to keep is named {} among {}",
                file(&source.name),
                field(name),
                text(quote_truncated(&column_names.join(", ")))
            );
            if !contains_name(&passthrough_names, name) {
                passthrough_names.push(name.clone());
            }
        }
        Ok(Feed {
            source,
            layout,
            passthrough_names,
            has_id,
        })
    }

    /// The names of the columns that are copied to each [`FeedRow`].
    pub fn passed(&self) -> &[String] {
        &self.passthrough_names
    }

    /// The platform that the first file is read as, if any.
    pub fn platform(&self) -> Option<Platform> {
        match &self.layout {
            FileLayout::Table(TableFormat::Platform(records)) => Some(records.platform()),
            _ => None,
        }
    }

    /// Passes each row to `visit` as soon as its line has arrived, and returns whether the times were
    /// dates. An [`Invalid`](crate::Error::Invalid) error from `visit` makes that line an invalid line.
    pub fn each_row(self, visit: impl FnMut(FeedRow) -> Result<()>) -> Result<Loaded<bool>> {
        let Feed {
            mut source,
            layout,
            passthrough_names,
            has_id,
        } = self;
        let mut emitter = RowEmitter {
            visit,
            passthrough_count: passthrough_names.len(),
            pending_values: Vec::new(),
            has_dates: false,
            skips_invalid_rows: source.context.options.skip_bad_lines,
            unreported_reason: Some(source.context.first_skip_reason.clone()),
        };
        match layout {
            FileLayout::Table(format) => emitter.emit_table_rows(
                &mut format.rows(&mut source),
                &passthrough_names,
                has_id,
            )?,
            FileLayout::NativeLines => emitter.emit_pdhp_lines(&mut source)?,
        }
        Ok(source.context.to_loaded(emitter.has_dates))
    }
}

/// Builds a [`FeedRow`] for each valid or skipped row, and passes it to `visit`.
struct RowEmitter<Visit> {
    visit: Visit,
    passthrough_count: usize,
    /// The passthrough values of the current row, retained in case the row is rejected and skipped.
    pending_values: Vec<String>,
    has_dates: bool,
    skips_invalid_rows: bool,
    /// The reason for the first skip, until a row has carried it.
    unreported_reason: Option<Rc<OnceCell<Message>>>,
}

impl<Visit: FnMut(FeedRow) -> Result<()>> RowEmitter<Visit> {
    fn emit_table_rows(
        &mut self,
        rows: &mut dyn RowSource,
        passthrough_names: &[String],
        has_id: bool,
    ) -> Result<()> {
        // A kept column has a separate role, even if it has the name of another role.
        let kept_names: Vec<&str> = passthrough_names
            .iter()
            .skip(has_id.into())
            .map(String::as_str)
            .collect();
        let kept_keys: Vec<String> = kept_names
            .iter()
            .map(|name| format!("{KEPT_COLUMN_PREFIX}{name}"))
            .collect();
        let kept_roles = kept_names
            .chunks(1)
            .zip(&kept_keys)
            .map(|(names, key)| Role {
                key,
                names,
                ..DOCUMENT_ID
            });
        let passthrough_roles: Vec<Role> = has_id
            .then_some(DOCUMENT_ID)
            .into_iter()
            .chain(kept_roles)
            .collect();
        let roles = [&[TIME, TEXT], &passthrough_roles[..]].concat();
        rows.for_each_row_or_skipped(&roles, &mut |row| {
            let Some(row) = row else {
                return self.emit_skipped();
            };
            let values = passthrough_roles
                .iter()
                .map(|&role| row.text_or_empty(role).into());
            self.emit_document(values.collect(), read_document_row(row))
        })
    }

    fn emit_pdhp_lines(&mut self, source: &mut LineSource) -> Result<()> {
        let label_position = pdhp::LabelPosition::detect(source)?;
        source.survey_line_times(|line| label_position.find_time(line))?;
        let mut parser = source.context.create_parser(NumberParser::default());
        source.for_each_line_or_skipped(|_, line| match line {
            Some(line) => self.emit_document(
                Vec::new(),
                pdhp::parse_line(line, label_position, &mut parser),
            ),
            None => self.emit_skipped(),
        })
    }

    fn emit_document(
        &mut self,
        passed: Vec<String>,
        document: Result<(Time, Content)>,
    ) -> Result<()> {
        self.pending_values.clone_from(&passed);
        let (time, content) = document?;
        self.has_dates = time.is_date;
        (self.visit)(FeedRow {
            document: Some(RawDocument {
                time: time.value,
                content,
            }),
            passed,
            seconds_in_a_unit: time.unit(),
            skip_reason: None,
        })
        .map_err(|error| match error {
            // A document that exceeds a limit is one invalid row.
            Error::Limit(message) if self.skips_invalid_rows => Error::Invalid(message),
            error => error,
        })?;
        self.pending_values.clear();
        Ok(())
    }

    fn emit_skipped(&mut self) -> Result<()> {
        let mut passed = std::mem::take(&mut self.pending_values);
        passed.resize(self.passthrough_count, String::new());
        (self.visit)(FeedRow {
            document: None,
            passed,
            seconds_in_a_unit: None,
            skip_reason: self
                .unreported_reason
                .take()
                .and_then(|reason| reason.get().cloned()),
        })
    }
}
