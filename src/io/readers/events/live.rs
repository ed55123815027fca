//! Reading of events one at a time, for input that is still being written.

use super::counts::RowCounts;
use super::log::EventLog;
use super::{ROLES, detect_layout};
use crate::Result;
use crate::io::inputs::InputFiles;
use crate::io::layout::FileLayout;
use crate::io::source::LineSource;
use crate::table::roles::{DIMENSION, MARK, TIME};
use crate::table::{Loaded, NumberParser, ReadOptions, Row, RowSource, to_nfc};
use crate::time::Time;

impl EventLog {
    /// Calls `visit` with the time, the dimension and the mark of each event as soon as it is read,
    /// in input order. The formats are those of [`read_events`](crate::io::read_events).
    pub fn for_each_event(
        files: impl Into<InputFiles>,
        options: &ReadOptions,
        mut visit: impl FnMut(Time, Option<&str>, Option<f64>) -> Result<()>,
    ) -> Result<Loaded<()>> {
        let mut source = LineSource::open(files, options)?;
        match detect_layout(&mut source)? {
            FileLayout::Table(format) => {
                let rows: &mut dyn RowSource = &mut format.rows(&mut source);
                rows.for_each_row(&ROLES, |row: &mut Row| {
                    for _ in 0..RowCounts::default().read_count(row)? {
                        let mark = row.has_column(MARK).then(|| row.read_number(MARK));
                        let name = row.has_column(DIMENSION).then(|| row.read_id(DIMENSION));
                        let name = name.transpose()?.map(|name| to_nfc(&name));
                        visit(row.read_time(TIME)?, name.as_deref(), mark.transpose()?)?;
                    }
                    Ok(())
                })?;
            }
            FileLayout::NativeLines => loop {
                let mut parser = source.context.create_parser(NumberParser::default());
                source.for_each_line_of_file(|_, line| match line {
                    Some(line) => visit(parser.parse_time(line.trim())?, None, None),
                    None => Ok(()),
                })?;
                source.context.finish_parser(&parser);
                if !source.open_next_file()? {
                    break;
                }
            },
        }
        Ok(source.context.to_loaded(()))
    }
}
