//! Detection of a file's format, and the [`RowSource`] over a file.

use super::delimited::Header;
use super::inputs::InputFiles;
use super::json::JsonRecords;
use super::json::framing::{JsonFraming, JsonValues};
use super::platforms::{
    PlatformRecords, accepts_platform, detect_platform, is_detecting, is_event_stream_line,
    is_late_platform_line,
};
use super::source::LineSource;
use crate::Result;
use crate::table::{Loaded, ReadContext, ReadOptions, Role, RowSource, RowVisitor, contains_name};

/// The format of a file that has named columns.
pub enum TableFormat {
    Delimited(Header),
    Json(JsonRecords),
    Platform(PlatformRecords),
}

/// The format of a file, for readers that also have a line format of their own.
pub enum FileLayout {
    Table(TableFormat),
    /// The reader's own format, which has no header.
    NativeLines,
}

/// The type of the first recognised line of a file.
enum LineType {
    Json(JsonFraming),
    EventStream,
    Header(Header),
    Native,
}

impl FileLayout {
    /// Detects the layout from the first line that is JSON, is a header with the columns for `roles`, or
    /// satisfies `is_native_line`. Returns `None` if there is no such line.
    pub fn try_detect(
        source: &mut LineSource,
        roles: &[Role],
        is_native_line: impl Fn(&str) -> bool,
    ) -> Result<Option<FileLayout>> {
        let options = source.context.options.clone();
        let first_match = source.find_line(|line| {
            let json = JsonFraming::detect(line).map(LineType::Json);
            let is_event_stream = accepts_platform(roles) && is_event_stream_line(line);
            json.or(is_event_stream.then_some(LineType::EventStream))
                .or_else(|| Header::recognise(line, roles, &options).map(LineType::Header))
                .or_else(|| is_native_line(line).then_some(LineType::Native))
        })?;
        let Some(first_match) = first_match else {
            return Ok(None);
        };
        if accepts_platform(roles)
            && matches!(first_match.value, LineType::Header(_) | LineType::Native)
        {
            source.context.validate_no_platform()?;
        }
        Ok(Some(match first_match.value {
            LineType::Json(framing) => {
                let values = JsonValues::open(source, framing)?;
                FileLayout::Table(match detect_platform(source, &values, roles)? {
                    Some(adapter) => {
                        TableFormat::Platform(PlatformRecords::from_json(source, adapter, values)?)
                    }
                    None => TableFormat::Json(JsonRecords::open(
                        source,
                        values,
                        roles,
                        is_detecting(roles, &options),
                    )?),
                })
            }
            LineType::EventStream => FileLayout::Table(TableFormat::Platform(
                PlatformRecords::from_event_stream(source)?,
            )),
            LineType::Header(header) => {
                source.skip_lines(first_match.preceding_line_count + 1)?;
                FileLayout::Table(TableFormat::Delimited(header))
            }
            LineType::Native => FileLayout::NativeLines,
        }))
    }

    /// Like [`try_detect`](Self::try_detect), but fails if no layout is detected or if the options name a
    /// role that is not among `roles`.
    pub fn detect(
        source: &mut LineSource,
        roles: &[Role],
        is_native_line: impl Fn(&str) -> bool,
    ) -> Result<FileLayout> {
        source.context.options.validate_roles(roles)?;
        let layout = FileLayout::try_detect(source, roles, is_native_line)?;
        if !accepts_platform(roles) {
            source.context.validate_no_platform()?;
        }
        layout.ok_or_else(|| Header::diagnose_missing(source, roles))
    }
}

impl TableFormat {
    /// Like [`FileLayout::detect`], for a reader without a line format of its own.
    pub fn detect(source: &mut LineSource, roles: &[Role]) -> Result<TableFormat> {
        match FileLayout::detect(source, roles, |_| false)? {
            FileLayout::Table(format) => Ok(format),
            FileLayout::NativeLines => unreachable!("no line is recognised as native"),
        }
    }

    /// The remaining rows of `source`, from which this format was detected.
    pub fn rows<'a>(&'a self, source: &'a mut LineSource) -> FileRows<'a> {
        FileRows {
            format: self,
            source,
        }
    }

    /// Visits the rows of the current file of `source`.
    fn visit_rows(
        &self,
        source: &mut LineSource,
        roles: &[Role],
        visit: &mut RowVisitor,
    ) -> Result<()> {
        match self {
            TableFormat::Delimited(header) => header.visit_rows(source, roles, visit),
            TableFormat::Json(records) => {
                records.visit_rows(source, roles, visit, is_late_platform_line)
            }
            TableFormat::Platform(records) => records.visit_rows(source, roles, visit),
        }
    }

    /// The names in the header, or the keys of the first JSON record.
    pub fn column_names(&self) -> &[String] {
        match self {
            TableFormat::Delimited(header) => header.names(),
            TableFormat::Json(records) => &records.first_keys,
            TableFormat::Platform(records) => &records.first_keys,
        }
    }

    /// Whether a row can have a column named `name`. Each JSON record has its own keys, so any can.
    pub fn could_have_column(&self, name: &str) -> bool {
        matches!(self, TableFormat::Json(_) | TableFormat::Platform(_))
            || contains_name(self.column_names(), name)
    }
}

/// The rows of delimited or JSON files. `format` is that of the first, and each later file has its own.
pub struct FileRows<'a> {
    format: &'a TableFormat,
    source: &'a mut LineSource,
}

impl RowSource for FileRows<'_> {
    fn context(&mut self) -> &mut ReadContext {
        &mut self.source.context
    }

    fn column_names(&self) -> &[String] {
        self.format.column_names()
    }

    fn could_have_column(&self, name: &str) -> bool {
        self.format.could_have_column(name)
    }

    fn visit_rows(&mut self, roles: &[Role], visit: &mut RowVisitor) -> Result<()> {
        self.format.visit_rows(self.source, roles, visit)?;
        // A live feed of JSON can continue with the records of a platform.
        while self.source.has_unread_lines() || self.source.open_next_file()? {
            let Some(FileLayout::Table(format)) =
                FileLayout::try_detect(self.source, roles, |_| false)?
            else {
                return Err(Header::diagnose_missing(self.source, roles));
            };
            format.visit_rows(self.source, roles, visit)?;
        }
        Ok(())
    }
}

/// Applies `read` to the rows of a file that has the columns for `roles`. Fails if all rows are skipped.
pub fn read_table_file<T>(
    files: InputFiles,
    roles: &[Role],
    options: &ReadOptions,
    read: impl FnOnce(&mut dyn RowSource) -> Result<Vec<T>>,
) -> Result<Loaded<Vec<T>>> {
    let mut source = LineSource::open(files, options)?;
    let format = TableFormat::detect(&mut source, roles)?;
    let items = read(&mut format.rows(&mut source))?;
    source.context.to_loaded_rows(items)
}
