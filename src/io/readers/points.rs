//! Tables of numeric measurements, the input of a mixture.

use crate::error::ensure;
use crate::io::delimited::SplitLine;
use crate::io::inputs::InputFiles;
use crate::io::json::JsonRecords;
use crate::io::json::framing::{JsonFraming, JsonValues};
use crate::io::layout::TableFormat;
use crate::io::source::LineSource;
use crate::table::roles::NON_COORDINATE_NAMES;
use crate::table::{
    Loaded, NumberParser, Origin, ReadOptions, Role, RowSource, Table, contains_name,
};
use crate::{Result, limits};

/// The names of a table's numeric columns, and their values in row-major order.
pub type Points = (Vec<String>, Vec<f64>);

/// Reads the columns `names` of a file as points. If `names` is empty, it reads all columns except `id`,
/// `label`, `class`, `cluster` and unnamed ones, and the header is the first line that has as many fields
/// as the next.
pub fn read_points(
    files: impl Into<InputFiles>,
    names: &[String],
    options: &ReadOptions,
) -> Result<Loaded<Points>> {
    let mut source = LineSource::open(files, options)?;
    let first_line =
        source.find_line(|line| (!line.trim().is_empty()).then(|| JsonFraming::detect(line)))?;
    let framing = first_line.and_then(|line| line.value);
    let json = framing
        .map(|framing| {
            let values = JsonValues::open(&mut source, framing)?;
            JsonRecords::open(&mut source, values, &[], false)
        })
        .transpose()?;
    let names = if names.is_empty() {
        let header = match &json {
            Some(json) => json.first_keys.clone(),
            None => find_numeric_table_header(&mut source)?,
        };
        validate_header(&header, &source.name)?;
        select_coordinate_names(&header, &source.context.origin)?
    } else {
        names.to_vec()
    };
    validate_column_count(&names, &source.context.origin)?;
    let keys: Vec<&str> = names.iter().map(String::as_str).collect();
    let roles: Vec<Role> = Role::for_each_name(&keys).collect();
    let format = match json {
        Some(json) => TableFormat::Json(json),
        None => TableFormat::detect(&mut source, &roles)?,
    };
    let values = read_point_rows(&mut format.rows(&mut source), &roles)?;
    source.context.validate_row_presence(values.is_empty())?;
    Ok(source.context.to_loaded((names, values)))
}

/// Like [`read_points`], for an in-memory table.
pub fn points_from_table(
    table: &Table,
    names: &[String],
    options: &ReadOptions,
) -> Result<Loaded<Points>> {
    let names = match names {
        [] => select_coordinate_names(table.column_names(), &Origin::Memory)?,
        _ => names.to_vec(),
    };
    validate_column_count(&names, &Origin::Memory)?;
    let keys: Vec<&str> = names.iter().map(String::as_str).collect();
    let roles: Vec<Role> = Role::for_each_name(&keys).collect();
    table.read_with(&roles, options, |rows| {
        Ok((names.clone(), read_point_rows(rows, &roles)?))
    })
}

fn validate_column_count(names: &[String], origin: &Origin) -> Result<()> {
    ensure!(
        names.len() <= limits::DIMENSIONS,
        Limit: "{} has {} columns of points, which exceeds the limit of {}",
        nested(&origin.describe()),
        value(names.len()),
        text(limits::DIMENSIONS)
    );
    Ok(())
}

fn read_point_rows(rows: &mut dyn RowSource, roles: &[Role]) -> Result<Vec<f64>> {
    let mut values = Vec::new();
    rows.for_each_row(roles, |row| {
        let point = roles.iter().map(|&role| row.read_number(role));
        values.extend(point.collect::<Result<Vec<f64>>>()?);
        Ok(())
    })?;
    Ok(values)
}

fn try_parse_number(field: &str) -> Option<f64> {
    NumberParser::new(true).parse(field).ok()
}

/// Also true for a malformed number such as `(0.5)`, so that its row is rejected and not taken as a header.
fn resembles_number(field: &str) -> bool {
    try_parse_number(field).is_some()
        || (field.contains(char::is_numeric)
            && !field.contains([':', '/'])
            && field.matches('-').count() <= 1
            && !field.contains(char::is_alphabetic))
}

/// Fails if `header` is a row of data. Data frames name their columns 0, 1, 2 and so on, so only other
/// numbers indicate data.
fn validate_header(header: &[String], file_name: &str) -> Result<()> {
    let mut names = header.iter().filter(|name| !name.is_empty()).enumerate();
    let is_data = names
        .any(|(index, name)| try_parse_number(name).is_some_and(|number| number != index as f64));
    ensure!(
        !is_data,
        "{} needs a header line that names its columns",
        file(file_name)
    );
    Ok(())
}

fn select_coordinate_names(column_names: &[String], origin: &Origin) -> Result<Vec<String>> {
    let mut names = column_names.to_vec();
    names.retain(|name| !contains_name(&NON_COORDINATE_NAMES, name));
    ensure!(
        !names.is_empty(),
        "{} has no columns of numbers under a header",
        nested(&origin.describe())
    );
    Ok(names)
}

/// Returns the fields of the first line that precedes an equally wide row with at least one number.
fn find_numeric_table_header(source: &mut LineSource) -> Result<Vec<String>> {
    let mut previous_splits: Vec<SplitLine> = Vec::new();
    let first_match = source.find_line(|line| {
        let splits = SplitLine::for_each_delimiter(line);
        let is_header_of_line = |header: &&SplitLine| {
            splits.iter().any(|row| {
                let has_same_shape =
                    row.delimiter == header.delimiter && row.width() == header.width();
                has_same_shape && row.fields.iter().any(|field| resembles_number(field))
            })
        };
        let header = previous_splits.iter().find(is_header_of_line).cloned();
        if splits.first().is_some_and(|widest| widest.width() > 0) {
            previous_splits = splits;
        }
        header
    })?;
    Ok(first_match
        .map(|line| line.value.fields)
        .unwrap_or_default())
}
