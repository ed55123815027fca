//! Covariates, from columns of an event table or from a table with one row for each cascade.

use std::path::Path;

use super::format::CascadeFormat;
use crate::cascade::{CovariateValue, Dataset};
use crate::error::ensure;
use crate::io::delimited::Header;
use crate::io::layout::FileLayout;
use crate::io::source::LineSource;
use crate::table::roles::{CASCADE, COUNT, USER};
use crate::table::{
    Loaded, Origin, ReadOptions, Role, Row, RowSource, Table, ValueParser, contains_name,
    is_missing_marker, names_match,
};
use crate::{Result, limits};

/// The values of one covariate.
pub struct CovariateColumn {
    pub name: String,
    pub values: Vec<CovariateValue>,
    /// Each column infers its decimal mark separately, because text columns can contain commas too.
    parser: Option<ValueParser>,
}

impl CovariateColumn {
    pub fn new(name: &str) -> CovariateColumn {
        CovariateColumn {
            name: name.into(),
            values: Vec::new(),
            parser: None,
        }
    }

    /// Appends this column's cell of `row`, as the value for the cascade or event that `subject` identifies.
    pub fn push_row(&mut self, row: &Row, subject: CovariateValue) {
        let value = self.read_value(row);
        self.values.push(CovariateValue { value, ..subject });
    }

    /// Returns this column's cell of `row`, which is empty if the value is missing.
    pub fn read_value(&mut self, row: &Row) -> String {
        let text = row.text_or_empty(Role::required(&[&self.name]));
        let parser = self.parser.get_or_insert_with(|| row.parser.clone());
        match parser.parse_number(&text) {
            Ok(number) => number.to_string(),
            Err(_) if is_missing_marker(&text) => String::new(),
            Err(_) => text.into_owned(),
        }
    }
}

/// Adds the covariate `name` to `dataset`, from a table with the columns `cascade` and `value`.
///
/// Each value describes its entire cascade, unless the table has the column `time`. In that case it
/// describes the event with that time, and with that `user` if events have users.
pub fn add_covariate_from_table(dataset: &mut Dataset, name: &str, table: &Table) -> Result<()> {
    const VALUE: Role = Role::required(&["value"]);
    const EVENT_TIME: Role = Role::optional(&["time"]);
    const ROLES: [Role; 4] = [CASCADE, VALUE, EVENT_TIME, USER];
    let mut column = CovariateColumn::new(VALUE.key);
    table.read_with(&ROLES, &ReadOptions::default(), |rows| {
        rows.for_each_row(&ROLES, |row| {
            let time = row
                .has_column(EVENT_TIME)
                .then(|| row.read_time(EVENT_TIME))
                .transpose()?;
            let subject = CovariateValue {
                cascade: row.read_id(CASCADE)?.into(),
                time: time.map(|time| time.value),
                user: row.read_user_id(USER)?.unwrap_or_default().into(),
                value: String::new(),
            };
            column.push_row(row, subject);
            Ok(())
        })
    })?;
    dataset.add_covariate(name, &column.values)
}

/// Fails unless `has_column` is true for each of `covariate_names`.
pub fn validate_columns_exist(
    covariate_names: &[&str],
    origin: &Origin,
    has_column: impl Fn(&str) -> bool,
) -> Result<()> {
    for name in covariate_names {
        ensure!(
            has_column(name),
            "{} has no column for the covariate {}; if another file has it by cascade, pass that file as {}",
            nested(&origin.describe()),
            field(name),
            setting("covariate_table")
        );
    }
    Ok(())
}

/// The contents of [`CascadeFormat::covariate_table`]. Empty if that option is not set.
#[derive(Default)]
pub struct CovariateFile(Loaded<Vec<CovariateColumn>>);

impl CovariateFile {
    pub fn read(format: &CascadeFormat) -> Result<CovariateFile> {
        limits::validate_covariate_count(format.covariates.len())?;
        match &format.covariate_table {
            Some(path) => read_columns(path, &format.covariates, &format.read).map(CovariateFile),
            None => Ok(CovariateFile::default()),
        }
    }

    pub fn columns(&self) -> &[CovariateColumn] {
        &self.0.data
    }

    /// The names in `format.covariates` that this file lacks, and that the event table must therefore have.
    pub fn find_remaining_names<'a>(&self, format: &'a CascadeFormat) -> Vec<&'a str> {
        let is_in_file = |name: &str| self.0.data.iter().any(|column| column.name == name);
        format
            .covariates
            .iter()
            .map(String::as_str)
            .filter(|name| !is_in_file(name))
            .collect()
    }

    /// Adds these covariates, and the number of skipped rows, to `loaded`.
    pub fn attach_to(&self, mut loaded: Loaded<Dataset>) -> Result<Loaded<Dataset>> {
        for column in &self.0.data {
            loaded.data.add_covariate(&column.name, &column.values)?;
        }
        loaded.skipped += self.0.skipped;
        Ok(loaded)
    }
}

/// Reads those of the `requested_names` that the file has, or all its columns if it has none of them.
fn read_columns(
    path: &Path,
    requested_names: &[String],
    options: &ReadOptions,
) -> Result<Loaded<Vec<CovariateColumn>>> {
    let mut source = LineSource::open(path, options)?;
    let Some(FileLayout::Table(format)) =
        FileLayout::try_detect(&mut source, &[CASCADE], |_| false)?
    else {
        return Err(Header::diagnose_missing(&mut source, &[CASCADE]));
    };
    let names = select_names(format.column_names(), requested_names, options);
    limits::validate_covariate_count(names.len())?;
    let roles: Vec<Role> = [CASCADE]
        .into_iter()
        .chain(Role::for_each_name(&names))
        .collect();

    let mut columns: Vec<_> = names.iter().copied().map(CovariateColumn::new).collect();
    let rows: &mut dyn RowSource = &mut format.rows(&mut source);
    rows.for_each_row(&roles, |row| {
        let subject = CovariateValue {
            cascade: row.read_id(CASCADE)?.into(),
            ..CovariateValue::default()
        };
        for column in &mut columns {
            column.push_row(row, subject.clone());
        }
        Ok(())
    })?;
    if columns.iter().all(|column| column.values.is_empty()) {
        return Err(source.context.no_data_error());
    }
    Ok(source.context.to_loaded(columns))
}

fn select_names<'a>(
    column_names: &'a [String],
    requested_names: &'a [String],
    options: &ReadOptions,
) -> Vec<&'a str> {
    let mut names: Vec<&str> = requested_names.iter().map(String::as_str).collect();
    names.retain(|name| contains_name(column_names, name));
    if !names.is_empty() {
        return names;
    }
    // The final size would leak the prediction target, and an unnamed column is a data frame's index.
    let id_query = options.query_for(CASCADE);
    let excluded_names: Vec<&str> = id_query
        .candidate_names()
        .chain(COUNT.names.iter().copied())
        .collect();
    let is_covariate =
        |name: &&str| !contains_name(&excluded_names, name) && !names_match(name, "");
    column_names
        .iter()
        .map(String::as_str)
        .filter(is_covariate)
        .collect()
}
