//! Incremental reading of a monitor's input.

use std::rc::Rc;

use super::event_rows::{ROLES, select_header_roles};
use super::feed_rows::FeedColumns;
use super::format::CascadeFormat;
use super::remembered::apply_model_options;
use crate::cascade::{Model, Monitor, MonitorRow};
use crate::io::inputs::InputFiles;
use crate::io::layout::TableFormat;
use crate::io::source::LineSource;
use crate::table::{Loaded, Origin, Platform, Row, RowSource, Table, contains_name};
use crate::{Message, Result, limits};

/// An open feed of events or count snapshots: a table like that of [`read_cascades`](super::read_cascades),
/// or a platform's records.
pub struct CascadeFeed {
    source: LineSource,
    format: TableFormat,
    columns: FeedColumns,
}

/// An item of a [`CascadeFeed`].
#[derive(Debug)]
pub enum FeedItem<'a> {
    /// A row for [`Monitor::push`].
    Row(&'a MonitorRow<'a>),
    /// An invalid row, for [`Monitor::skip_row`]. The first has its location and the reason.
    Skipped(Option<Message>),
}

/// The settings of a [`CascadeFeed`]. They do not borrow the monitor, which other threads can therefore use while
/// [`Self::open`] blocks.
pub struct CascadeFeedBuilder {
    format: CascadeFormat,
    model: Model,
    kept_names: Vec<String>,
}

impl CascadeFeedBuilder {
    /// The kept columns are those of `monitor`. Its model completes `format`, as in
    /// [`read_cascades_for_model`](super::read_cascades_for_model).
    pub fn new(format: &CascadeFormat, monitor: &Monitor) -> Result<CascadeFeedBuilder> {
        format.read.validate_roles(&ROLES)?;
        format.validate()?;
        Ok(CascadeFeedBuilder {
            format: format.clone(),
            model: monitor.model().clone(),
            kept_names: monitor.options().keep.clone(),
        })
    }

    /// Opens `files`, and blocks until the first line arrives.
    pub fn open(self, files: impl Into<InputFiles>) -> Result<CascadeFeed> {
        let mut source = LineSource::open(files, &self.format.read)?;
        source.is_incremental = true;
        let merged_format = apply_model_options(&self.format, &self.model, &mut source)?;
        let columns = FeedColumns::new(&merged_format, &self.model, &self.kept_names)?;
        let format = TableFormat::detect(&mut source, &select_header_roles(&columns.format))?;
        Ok(CascadeFeed {
            source,
            format,
            columns,
        })
    }
}

impl CascadeFeed {
    /// The platform that the first file is read as, if any.
    pub fn platform(&self) -> Option<Platform> {
        match &self.format {
            TableFormat::Platform(records) => Some(records.platform()),
            _ => None,
        }
    }

    /// Passes each row to `visit` as soon as its line has arrived. An [`Invalid`](crate::Error::Invalid) error
    /// from `visit` makes that row an invalid row, which is visited again as skipped or ends the feed.
    pub fn for_each_row(
        mut self,
        mut visit: impl FnMut(FeedItem) -> Result<()>,
    ) -> Result<Loaded<()>> {
        let rows = &mut self.format.rows(&mut self.source);
        let mut visit_skipped = create_skip_reporter(rows);
        self.columns.visit_rows(rows, &mut |row| match row {
            Some((row, _)) => visit(FeedItem::Row(&row)),
            None => visit(visit_skipped()),
        })?;
        Ok(self.source.context.to_loaded(()))
    }

    /// Like [`Self::for_each_row`], but reads the whole input and then visits it in order of time. A row is
    /// omitted if `should_omit` returns true, which is called once for each row in the order of the input.
    pub fn for_each_row_by_time(
        mut self,
        should_omit: impl FnMut() -> bool,
        visit: impl FnMut(FeedItem) -> Result<()>,
    ) -> Result<Loaded<()>> {
        visit_by_time(
            &mut self.format.rows(&mut self.source),
            &self.columns,
            should_omit,
            visit,
        )?;
        Ok(self.source.context.to_loaded(()))
    }
}

/// Pushes the rows of an in-memory table to `monitor`, in order of time. If a cell cannot be read, no row is
/// pushed. If the monitor rejects a row, the earlier ones remain.
pub fn push_table(
    monitor: &mut Monitor,
    table: &Table,
    format: &CascadeFormat,
) -> Result<Loaded<()>> {
    let mut format = format.clone();
    let remembered = &monitor.model().summary().input_profile.source_options;
    let has_column = |names: &str| {
        names
            .split('|')
            .any(|name| contains_name(table.column_names(), name))
    };
    // The last entry for a role applies, so the caller's take precedence.
    format.read.columns.splice(
        ..0,
        remembered
            .columns
            .iter()
            .filter(|(_, names)| has_column(names))
            .cloned(),
    );
    let columns = FeedColumns::new(&format, monitor.model(), &monitor.options().keep)?;
    table.read_with(&ROLES, &format.read, |rows| {
        visit_by_time(
            rows,
            &columns,
            || false,
            |item| match item {
                FeedItem::Row(row) => monitor.push(row),
                FeedItem::Skipped(_) => {
                    monitor.skip_row();
                    Ok(())
                }
            },
        )
    })
}

/// Returns a function that creates the item for each skipped row of `rows`.
fn create_skip_reporter(rows: &mut dyn RowSource) -> impl FnMut() -> FeedItem<'static> + use<> {
    let mut unreported_reason = Some(rows.context().first_skip_reason.clone());
    move || {
        FeedItem::Skipped(
            unreported_reason
                .take()
                .and_then(|reason| reason.get().cloned()),
        )
    }
}

/// A row, and its location for error messages.
struct BufferedRow {
    row: MonitorRow<'static>,
    origin: Rc<Origin>,
    position: u64,
}

fn visit_by_time(
    rows: &mut dyn RowSource,
    columns: &FeedColumns,
    mut should_omit: impl FnMut() -> bool,
    mut visit: impl FnMut(FeedItem) -> Result<()>,
) -> Result<()> {
    let mut buffer = Vec::new();
    let mut skipped_count = 0;
    let mut origin = Rc::<Origin>::default();
    columns.visit_rows(rows, &mut |row: Option<(MonitorRow, &Row)>| {
        match row {
            _ if should_omit() => {}
            None => skipped_count += 1,
            Some((row, input)) => {
                if *origin != *input.origin {
                    origin = Rc::new(input.origin.clone());
                }
                limits::try_reserve(&mut buffer, 1)?;
                buffer.push(BufferedRow {
                    row: row.into_owned(),
                    origin: origin.clone(),
                    position: input.position,
                });
            }
        }
        Ok(())
    })?;
    buffer.sort_by(|a, b| a.row.time.total_cmp(&b.row.time));

    let mut visit_skipped = create_skip_reporter(rows);
    (0..skipped_count).try_for_each(|_| visit(visit_skipped()))?;
    for BufferedRow {
        row,
        origin,
        position,
    } in buffer
    {
        if let Err(error) = visit(FeedItem::Row(&row)) {
            rows.context().origin = Origin::clone(&origin);
            rows.context().reject_row(position, error)?;
            visit(visit_skipped())?;
        }
    }
    Ok(())
}
