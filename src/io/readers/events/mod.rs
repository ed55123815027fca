//! The events of a point process.

mod checks;
mod counts;
mod labels;
mod live;
mod log;
mod threads;

pub use labels::{LabelEncoder, Labels};
pub use log::EventLog;

use counts::RowCounts;
use threads::{EventSelection, PlatformEvents};

use crate::Result;
use crate::error::ensure;
use crate::io::inputs::InputFiles;
use crate::io::layout::FileLayout;
use crate::io::source::LineSource;
use crate::io::threads::is_platform_row;
use crate::table::roles::{DIMENSION, EVENT_COUNT, MARK, SEQUENCE, TIME};
use crate::table::{
    Loaded, NumberParser, Origin, ReadOptions, Role, Row, RowSource, Table, TimeKind, parse_number,
};
use crate::time::Time;

const ROLES: [Role; 5] = [TIME, DIMENSION, MARK, SEQUENCE, EVENT_COUNT];

/// Reads a file with the column `time` and the optional columns `dimension`, `mark`, `sequence` and `count`,
/// or a file with one time on each line.
pub fn read_events(
    files: impl Into<InputFiles>,
    options: &ReadOptions,
) -> Result<Loaded<EventLog>> {
    let mut source = LineSource::open(files, options)?;
    let mut builder = EventLogBuilder::default();
    builder.log.file = source.name.clone();
    builder.has_several_files = !source.is_last_file();
    match detect_layout(&mut source)? {
        FileLayout::Table(format) => builder.push_rows(&mut format.rows(&mut source))?,
        FileLayout::NativeLines => loop {
            source.survey_line_times(|line| Some(line.trim()))?;
            let origin = source.context.origin.clone();
            let mut parser = source.context.create_parser(NumberParser::default());
            source.for_each_line_of_file(|line_number, line| {
                let Some(line) = line else { return Ok(()) };
                builder.push_time(parser.parse_time(line.trim())?, &origin, line_number);
                Ok(())
            })?;
            source.context.finish_parser(&parser);
            if !source.open_next_file()? {
                break;
            }
        },
    }
    source
        .context
        .validate_row_presence(builder.log.times.is_empty())?;
    Ok(source.context.to_loaded(builder.finish()?))
}

/// A line that is only a date can be a title, so it starts the data only if no header follows.
fn detect_layout(source: &mut LineSource) -> Result<FileLayout> {
    source.context.options.validate_roles(&ROLES)?;
    if let Some(layout) = FileLayout::try_detect(source, &ROLES, |line| parse_number(line).is_ok())?
    {
        return Ok(layout);
    }
    let dates = source.context.dates.clone();
    FileLayout::detect(source, &ROLES, |line| {
        dates.parse_time_leniently(line).is_some()
    })
}

/// Like [`read_events`], for an in-memory table.
///
/// ```
/// use cascadence::io::{ReadOptions, events_from_table};
/// use cascadence::table::Table;
///
/// let table = Table::new()
///     .with_column("timestamp", [7.5, 2.0, 4.0])
///     .with_column("dimension", ["sell", "buy", "sell"]);
/// let log = events_from_table(&table, &ReadOptions::default())?.data;
/// assert_eq!(log.times, [2.0, 4.0, 7.5]);
/// assert_eq!(log.dimensions.codes, [0, 1, 1]);
/// # Ok::<(), cascadence::Error>(())
/// ```
pub fn events_from_table(table: &Table, options: &ReadOptions) -> Result<Loaded<EventLog>> {
    table.read_with(&ROLES, options, |rows| {
        let mut builder = EventLogBuilder::default();
        builder.push_rows(rows)?;
        builder.finish()
    })
}

#[derive(Default)]
struct EventLogBuilder {
    /// The events in input order, without their dimensions and sequences.
    log: EventLog,
    dimensions: LabelEncoder,
    sequences: LabelEncoder,
    has_several_files: bool,
    /// Set if the input is from a platform.
    selection: Option<EventSelection>,
    counts: RowCounts,
}

impl EventLogBuilder {
    #[inline(always)]
    fn push_time(&mut self, time: Time, origin: &Origin, position: u64) {
        let files = &mut self.log.files;
        if self.has_several_files
            && let Origin::File(name) = origin
            && *name != self.log.file
        {
            if files.names.is_empty() {
                files.names.push(self.log.file.clone());
                files.codes.resize(self.log.times.len(), 0);
            }
            if files.names.last() != Some(name) {
                files.names.push(name.clone());
            }
            files.codes.push(files.names.len() as u32 - 1);
        }
        self.log.times.push(time.value);
        self.log.has_dates = time.is_date;
        self.log.lines.push(position);
    }

    fn push_rows(&mut self, rows: &mut dyn RowSource) -> Result<()> {
        let mut platform_events = PlatformEvents::default();
        rows.for_each_row(&ROLES, |row| {
            if !is_platform_row(row) {
                return (0..self.counts.read_count(row)?).try_for_each(|_| self.push_row(row));
            }
            platform_events.push_row(row, self.log.times.len(), |row| self.push_row(row))
        })?;
        self.selection = platform_events.select_events(&self.log.times, rows.context());
        Ok(())
    }

    /// Appends one event. An invalid row leaves the builder unchanged.
    fn push_row(&mut self, row: &mut Row) -> Result<()> {
        let time = row.read_time(TIME)?;
        let (mut mark, mut dimension, mut sequence) = (None, None, None);
        if row.has_column(MARK) {
            mark = Some(row.read_number(MARK)?);
        }
        if row.has_column(DIMENSION) {
            dimension = Some(row.read_id(DIMENSION)?);
        }
        if row.has_column(SEQUENCE) {
            sequence = Some(row.read_id(SEQUENCE)?);
        }
        self.validate_presence(MARK, mark.is_some(), !self.log.marks.is_empty())?;
        self.validate_presence(DIMENSION, dimension.is_some(), !self.dimensions.is_empty())?;
        self.validate_presence(SEQUENCE, sequence.is_some(), !self.sequences.is_empty())?;
        self.push_time(time, row.origin, row.position);
        self.log.has_durations = row.parser.time_kind() == TimeKind::Duration;
        if let Some(mark) = mark {
            self.log.marks.push(mark);
        }
        if let Some(name) = &dimension {
            self.dimensions.push(name);
        }
        if let Some(name) = &sequence {
            self.sequences.push(name);
        }
        Ok(())
    }

    /// Fails unless a row has the same columns as the earlier rows, which JSON records need not.
    #[inline(always)]
    fn validate_presence(&self, role: Role, is_present: bool, was_present: bool) -> Result<()> {
        ensure!(
            self.log.times.is_empty() || is_present == was_present,
            "only some records have a {}",
            text(role.key)
        );
        Ok(())
    }

    /// Sorts the events by time, and validates them.
    fn finish(self) -> Result<EventLog> {
        let mut log = EventLog {
            dimensions: self.dimensions.finish(),
            sequences: self.sequences.finish(),
            ..self.log
        };
        if let Some(selection) = self.selection {
            log = selection.apply(log);
        }
        if !log.times.is_sorted() {
            let mut order: Vec<usize> = (0..log.times.len()).collect();
            order.sort_by(|&a, &b| log.times[a].total_cmp(&log.times[b]));
            log = log.select(&order);
        }
        self.counts.apply(&mut log)?;
        checks::reject_misspelled_dimensions(&log)?;
        Ok(log)
    }
}
