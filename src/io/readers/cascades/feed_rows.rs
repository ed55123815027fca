//! Conversion of a table's rows to the rows of a monitor.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::covariates::{CovariateColumn, CovariateFile, validate_columns_exist};
use super::event_rows::{read_final_size, select_roles};
use super::format::{CascadeFormat, CountLayout};
use super::times::TimeReader;
use crate::Result;
use crate::cascade::monitor::row::{Linkage, RowFormat};
use crate::cascade::{Clock, Model, MonitorRow};
use crate::error::{ensure, quote_truncated};
use crate::io::threads::roles::{EVENT_ID, EXPECTED_REPLY_COUNT, PARENT_AUTHOR, PROVENANCE};
use crate::io::threads::{Provenance, is_platform_row};
use crate::table::roles::{CASCADE, COUNT, DOCUMENT_ID, KEPT_COLUMN_PREFIX, PARENT, START, USER};
use crate::table::{Role, Row, RowSource, TimeKind};

/// Receives each row with the input row that it was read from, or `None` after an invalid row was skipped.
pub type RowVisitor<'a> = dyn FnMut(Option<(MonitorRow, &Row)>) -> Result<()> + 'a;

/// The columns that a monitor reads.
pub struct FeedColumns {
    pub format: CascadeFormat,
    /// The roles that the model needs, other than the cascade and the time.
    required_roles: Vec<Role<'static>>,
    /// The name of each covariate of the model, or `None` if it comes from the covariate table.
    covariate_names: Vec<Option<String>>,
    /// Maps the id of a cascade to its values in the covariate table.
    table_covariates: FxHashMap<String, Arc<[String]>>,
    kept_names: Vec<String>,
}

impl FeedColumns {
    pub fn new(
        format: &CascadeFormat,
        model: &Model,
        kept_names: &[String],
    ) -> Result<FeedColumns> {
        let format = CascadeFormat {
            covariates: model.covariates(),
            ..format.clone()
        };
        format.validate()?;
        ensure!(
            format.clock != Clock::Relative,
            "{} must not be {}: a monitor needs times from one origin for all cascades",
            parameter("clock"),
            value("relative")
        );
        let (layout, name) = match model.reads_snapshots() {
            true => (CountLayout::Cumulative, "cumulative"),
            false => (CountLayout::FinalSize, "final-size"),
        };
        ensure!(
            [CountLayout::Detect, layout].contains(&format.counts),
            "{} must be detect or {name} for a monitor with this model",
            parameter("counts")
        );
        let schema = model.summary().input_schema;
        let roles = [
            (USER, schema.has_users),
            (PARENT, schema.has_parents),
            (COUNT, schema.has_snapshots),
        ];
        let file = CovariateFile::read(&format)?;
        let remaining_names = file.find_remaining_names(&format);
        let select_name = |name: &String| {
            remaining_names
                .contains(&name.as_str())
                .then(|| name.clone())
        };
        Ok(FeedColumns {
            required_roles: roles
                .into_iter()
                .filter_map(|(role, is_required)| is_required.then_some(role))
                .collect(),
            covariate_names: format.covariates.iter().map(select_name).collect(),
            table_covariates: index_by_cascade(file.columns(), &format.covariates)?,
            kept_names: kept_names.to_vec(),
            format,
        })
    }

    /// Passes each row of `rows` to `visit`, as soon as it has been read.
    pub fn visit_rows(&self, rows: &mut dyn RowSource, visit: &mut RowVisitor) -> Result<()> {
        let covariate_names: Vec<&str> = self
            .covariate_names
            .iter()
            .flatten()
            .map(String::as_str)
            .collect();
        self.validate_columns(rows, &covariate_names)?;
        // A kept column has a separate role, even if it has the name of another role.
        let kept_names: Vec<&str> = self.kept_names.iter().map(String::as_str).collect();
        let kept_keys = Vec::from_iter(
            kept_names
                .iter()
                .map(|name| format!("{KEPT_COLUMN_PREFIX}{name}")),
        );
        let kept_roles = kept_names.chunks(1).zip(&kept_keys);
        let mut reader = RowReader {
            columns: self,
            kept_roles: kept_roles
                .map(|(names, key)| Role {
                    key,
                    names,
                    ..DOCUMENT_ID
                })
                .collect(),
            covariates: self
                .covariate_names
                .iter()
                .map(|name| name.as_deref().map(CovariateColumn::new))
                .collect(),
            times: TimeReader::new(&self.format)?,
            has_ids: self.format.read.query_for(EVENT_ID).is_explicit,
        };
        let mut roles: Vec<Role> = select_roles(&self.format.read);
        roles.extend(Role::for_each_name(&covariate_names));
        roles.extend(&reader.kept_roles);
        rows.for_each_row_or_skipped(&roles, &mut |row| match row {
            None => visit(None),
            Some(row) if is_platform_row(row) && row.has_column(EXPECTED_REPLY_COUNT) => Ok(()),
            Some(row) => visit(Some((reader.read_row(row)?, row))),
        })
    }

    fn validate_columns(&self, rows: &mut dyn RowSource, covariate_names: &[&str]) -> Result<()> {
        let origin = rows.context().origin.clone();
        validate_columns_exist(covariate_names, &origin, |name| {
            rows.could_have_column(name)
        })?;
        for &role in &self.required_roles {
            let query = self.format.read.query_for(role);
            if !query
                .candidate_names()
                .any(|name| rows.could_have_column(name))
            {
                let error = query.missing_role_error(rows.column_names());
                return Err(origin.with_file_context(
                    error.with_context("the model's training input had this column"),
                ));
            }
        }
        for name in &self.kept_names {
            ensure!(
                rows.could_have_column(name),
                "{}: no column to keep is named {} among {}",
                nested(&origin.describe()),
                field(name),
                text(quote_truncated(&rows.column_names().join(", ")))
            );
        }
        Ok(())
    }
}

/// Maps the id of each cascade in `columns` to its values, in the order of `names`.
fn index_by_cascade(
    columns: &[CovariateColumn],
    names: &[String],
) -> Result<FxHashMap<String, Arc<[String]>>> {
    let mut rows = FxHashMap::<&str, Vec<String>>::default();
    for (name_index, name) in names.iter().enumerate() {
        let values = columns
            .iter()
            .filter(|column| column.name == *name)
            .flat_map(|column| &column.values);
        for cell in values.filter(|cell| !cell.value.is_empty()) {
            let row = rows
                .entry(&cell.cascade)
                .or_insert_with(|| vec![String::new(); names.len()]);
            let previous_value = std::mem::replace(&mut row[name_index], cell.value.clone());
            ensure!(
                previous_value.is_empty() || previous_value == cell.value,
                "cascade {:?} has both {previous_value:?} and {} for covariate {name:?}",
                text(&cell.cascade),
                quoted_value(&cell.value)
            );
        }
    }
    Ok(rows
        .into_iter()
        .map(|(id, values)| (id.into(), values.into()))
        .collect())
}

struct RowReader<'a> {
    columns: &'a FeedColumns,
    kept_roles: Vec<Role<'a>>,
    covariates: Vec<Option<CovariateColumn>>,
    times: TimeReader<'a>,
    /// Whether the parents are ids of events, and not users.
    has_ids: bool,
}

impl RowReader<'_> {
    fn read_row<'r>(&mut self, row: &mut Row<'r>) -> Result<MonitorRow<'r>> {
        let mut result = MonitorRow {
            time: self.times.read_time(row)?,
            user: row.read_user_id(USER)?.unwrap_or_default(),
            parent: row.read_user_id(PARENT)?,
            count: read_final_size(row)?,
            kept: self
                .kept_roles
                .iter()
                .map(|&role| row.text_or_empty(role).into())
                .collect(),
            ..MonitorRow::default()
        };
        let read_value = |column: &mut Option<CovariateColumn>| {
            column.as_mut().map(|column| column.read_value(row))
        };
        result.covariates = self
            .covariates
            .iter_mut()
            .map(read_value)
            .map(Option::unwrap_or_default)
            .collect();
        let has_dates = row.parser.time_kind() == TimeKind::Date;
        result.format = Some(RowFormat {
            time_unit: self.times.get_dataset_unit(),
            has_dates,
            has_parents: row.has_column(PARENT),
        });

        let table_covariates = &self.columns.table_covariates;
        if is_platform_row(row) || (self.has_ids && !row.has_column(CASCADE)) {
            let id = row.read_user_id(EVENT_ID)?;
            let provenance = row
                .optional_cell(PROVENANCE)
                .and_then(Provenance::from_cell);
            result.cascade = row.read_user_id(CASCADE)?.unwrap_or_default();
            result.cascade_covariates = id
                .as_ref()
                .and_then(|id| table_covariates.get(&**id))
                .cloned();
            result.linkage = Linkage::Thread {
                id,
                parent_author: row.read_user_id(PARENT_AUTHOR)?,
                copy_rank: provenance.unwrap_or(Provenance::Listed) as u8,
            };
            return Ok(result);
        }
        result.cascade = row.read_id(CASCADE)?;
        result.cascade_covariates = table_covariates.get(&*result.cascade).cloned();
        let bounds = self.times.read_bounds(row)?;
        ensure!(
            !self.times.has_dated_ages || bounds.publication_date.is_some(),
            "the times are ages, so each row needs a date in {}, and the ages need a {}",
            field(START.key),
            setting("time_unit")
        );
        let origin = bounds.publication_date.unwrap_or(0.0);
        result.time += origin;
        result.start = bounds.start.map(|start| origin + start);
        result.end = bounds.end.map(|end| origin + end);
        if self.has_ids {
            result.linkage = Linkage::EventIds(row.read_user_id(EVENT_ID)?);
        }
        Ok(result)
    }
}
