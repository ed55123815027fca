//! Cascades from a table with one row for each event or count snapshot.

use std::borrow::Cow;

use super::counters::{CounterSample, list_candidate_names};
use super::covariates::{CovariateColumn, validate_columns_exist};
use super::format::{CascadeFormat, CountLayout};
use super::remembered::record_source;
use super::series::SeriesTable;
use super::times::{TimeReader, is_missing};
use super::wide::WideRows;
use crate::Result;
use crate::cascade::{Clock, CovariateValue, Dataset, EventTable, ParentReference};
use crate::error::ensure;
use crate::io::clocks;
use crate::io::threads::roles::EVENT_ID;
use crate::io::threads::{ParentLink, ThreadIndex, Threads, is_platform_row};
use crate::table::roles::{CASCADE, COUNT, END, PARENT, START, TIME, USER};
use crate::table::{
    ReadOptions, Role, Row, RowSource, ThreadGaps, TimeKind, contains_name, strip_zero_fraction,
    validate_count,
};
use crate::time::{TimeScale, unit_name};

/// Every role that the options may name.
pub const ROLES: [Role; 8] = [CASCADE, USER, PARENT, TIME, COUNT, START, END, EVENT_ID];

/// The roles to bind. Events have ids only if `options` name their column, since in a table with any other
/// column `id`, the parents are users. Ids suffice to find the cascades.
pub fn select_roles(options: &ReadOptions) -> Vec<Role<'static>> {
    if options.query_for(EVENT_ID).is_explicit {
        vec![
            CASCADE.with_required(false),
            USER,
            PARENT,
            TIME,
            COUNT,
            START,
            END,
            EVENT_ID,
        ]
    } else {
        vec![CASCADE, USER, PARENT, TIME, COUNT, START, END]
    }
}

/// The roles that identify the header of a file. A wide table has no column of times.
pub fn select_header_roles(format: &CascadeFormat) -> Vec<Role<'static>> {
    let mut roles = select_roles(&format.read);
    roles.retain(|role| !format.counts.is_wide() || role.key != TIME.key);
    roles
}

/// Returns the columns that may be counters, if the table has no users, parents or counts.
fn list_counter_names(rows: &dyn RowSource, roles: &[Role], format: &CascadeFormat) -> Vec<String> {
    let has_column = |role| {
        let query = format.read.query_for(role);
        query
            .candidate_names()
            .any(|name| contains_name(rows.column_names(), name))
    };
    if format.counts != CountLayout::Detect || [USER, PARENT, COUNT].into_iter().any(has_column) {
        return Vec::new();
    }
    let queries = format.read.queries_for(roles);
    let bound_names: Vec<&str> = queries
        .iter()
        .flat_map(|query| query.candidate_names())
        .collect();
    list_candidate_names(rows.column_names(), &bound_names)
}

/// Reads the cascades, with one covariate for each of the columns `covariate_names`.
pub fn read_event_rows(
    rows: &mut dyn RowSource,
    covariate_names: &[&str],
    format: &CascadeFormat,
) -> Result<Dataset> {
    let origin = rows.context().origin.clone();
    validate_columns_exist(covariate_names, &origin, |name| {
        rows.could_have_column(name)
    })?;
    let rows = if format.counts.is_wide() {
        &mut WideRows(rows)
    } else {
        rows
    };
    let mut roles: Vec<Role> = select_roles(&format.read)
        .into_iter()
        .chain(Role::for_each_name(covariate_names))
        .collect();
    let counter_names = list_counter_names(rows, &roles, format);
    let counter_names: Vec<&str> = counter_names.iter().map(String::as_str).collect();
    let counters = CounterSample::new(&counter_names);
    roles.extend(counters.list_roles());
    let covariates: Vec<_> = covariate_names
        .iter()
        .copied()
        .map(CovariateColumn::new)
        .collect();
    let mut builder = DatasetBuilder {
        format,
        events: EventTable::new(format.virtual_root.as_deref().map(strip_zero_fraction)),
        series: SeriesTable::default(),
        counters,
        has_users: false,
        has_parent_values: false,
        times: TimeReader::new(format)?,
        has_parents: false,
        has_ids: format.read.query_for(EVENT_ID).is_explicit,
        covariates,
    };
    let mut thread_index = ThreadIndex::default();
    rows.for_each_row(&roles, |row| {
        if is_platform_row(row) || (builder.has_ids && !row.has_column(CASCADE)) {
            thread_index.push_row(row, |row| {
                builder.read_event(row).map(EventFields::into_owned)
            })
        } else {
            builder.push_row(row)
        }
    })?;

    if !builder.has_parents {
        let has_only_roots = builder.events.has_only_roots();
        builder.has_parents = may_have_omitted_parents(rows, has_only_roots)?;
    }
    let (mut dataset, gaps) = builder
        .finish(thread_index.resolve())
        .map_err(|error| origin.with_file_context(error))?;
    rows.context().gaps += gaps;
    record_source(
        &mut dataset,
        format,
        &select_roles(&format.read),
        rows.column_names(),
    );
    if dataset.has_snapshots() {
        return Ok(dataset);
    }
    for covariate in builder.covariates {
        dataset.add_covariate(&covariate.name, &covariate.values)?;
    }
    // The covariates' times are ages too, so they are matched before the cascades have publication times.
    builder.series.set_publication_dates(&mut dataset.cascades);
    Ok(dataset)
}

/// The fields of an event, other than its cascade and its parent.
struct EventFields<'a> {
    time: f64,
    user: Cow<'a, str>,
    final_size: Option<u64>,
    /// The value of each covariate.
    covariate_values: Vec<String>,
}

impl EventFields<'_> {
    fn into_owned(self) -> EventFields<'static> {
        EventFields {
            time: self.time,
            user: self.user.into_owned().into(),
            final_size: self.final_size,
            covariate_values: self.covariate_values,
        }
    }
}

struct DatasetBuilder<'a> {
    format: &'a CascadeFormat,
    /// The rows as events. Rows are no longer added once they are known to be count snapshots.
    events: EventTable,
    series: SeriesTable,
    counters: CounterSample<'a>,
    /// Whether some row names a user.
    has_users: bool,
    /// Whether some row names a parent.
    has_parent_values: bool,
    times: TimeReader<'a>,
    has_parents: bool,
    /// Whether the parents are ids of events, and not users.
    has_ids: bool,
    covariates: Vec<CovariateColumn>,
}

impl DatasetBuilder<'_> {
    fn read_event<'r>(&mut self, row: &mut Row<'r>) -> Result<EventFields<'r>> {
        let time = self.times.read_time(row)?;
        let final_size = read_final_size(row)?;
        let user = row.read_user_id(USER)?.unwrap_or_default();
        self.has_parents = self.has_parents || row.has_column(PARENT);
        Ok(EventFields {
            time,
            user,
            final_size,
            covariate_values: self
                .covariates
                .iter_mut()
                .map(|covariate| covariate.read_value(row))
                .collect(),
        })
    }

    /// Adds the event in a row that names its cascade.
    fn push_row(&mut self, row: &mut Row) -> Result<()> {
        let cascade = row.read_id(CASCADE)?;
        let event = self.read_event(row)?;
        let parent = row.read_user_id(PARENT)?;
        let bounds = self.times.read_bounds(row)?;
        self.series.push_bounds(&cascade, bounds)?;
        self.counters.push_row(&cascade, event.time, row);
        self.has_users |= !event.user.is_empty();
        self.has_parent_values |= parent.is_some();
        if let Some(count) = event.final_size
            && (self.format.counts.is_series() || self.could_have_snapshots())
        {
            let row_index = self
                .covariates
                .first()
                .map_or(0, |column| column.values.len());
            self.series
                .push_count(&cascade, event.time, count, row_index)?;
        }
        if self.format.counts.is_series() || self.series.has_changing_counts {
            ensure!(
                self.format.counts.is_series() || !self.has_parent_values,
                "the rows have parents like events, but the column {} changes within a cascade; if they \
                 are count snapshots, pass {}",
                field(COUNT.key),
                setting_value("counts", "cumulative")
            );
            self.record_covariates(&cascade, &event);
            return Ok(());
        }
        if self.has_ids {
            let id = row.read_user_id(EVENT_ID)?;
            let parent = parent.as_deref().map(ParentReference::Event);
            self.events
                .push_with_id(&cascade, id.as_deref(), &event.user, parent, event.time)?;
        } else {
            self.events
                .push(&cascade, &event.user, parent.as_deref(), event.time)?;
        }
        self.record_values(&cascade, &event)
    }

    /// Whether the rows so far are consistent with count snapshots that the options do not declare.
    fn could_have_snapshots(&self) -> bool {
        self.format.counts == CountLayout::Detect && !self.has_parent_values
    }

    /// Whether the table holds count snapshots. All rows must have been read.
    fn has_snapshots(&self) -> bool {
        let series = &self.series;
        let has_snapshot_columns = series.has_starts && series.has_counts && !self.has_users;
        self.format.counts.is_series()
            || series.has_changing_counts
            || (self.could_have_snapshots() && has_snapshot_columns)
    }

    /// Adds the events whose cascades were found through their parents.
    fn push_threads(&mut self, threads: &Threads<EventFields>) -> Result<()> {
        for event in &threads.events {
            let cascade = threads.get_id(event.root_index);
            let parent = match &event.parent {
                ParentLink::None => None,
                ParentLink::Event(id_index) => {
                    Some(ParentReference::Event(threads.get_id(*id_index)))
                }
                ParentLink::User(user) => Some(ParentReference::User(user)),
            };
            let (id, fields) = (threads.get_id(event.id_index), &event.payload);
            self.events
                .push_with_id(cascade, Some(id), &fields.user, parent, fields.time)?;
            self.record_values(cascade, fields)?;
        }
        Ok(())
    }

    /// Records the final size and the covariates of an `event` that has been added to `cascade`.
    fn record_values(&mut self, cascade: &str, event: &EventFields) -> Result<()> {
        if let Some(size) = event.final_size {
            self.events.set_final_size(cascade, size)?;
        }
        self.record_covariates(cascade, event);
        Ok(())
    }

    fn record_covariates(&mut self, cascade: &str, event: &EventFields) {
        for (covariate, value) in self.covariates.iter_mut().zip(&event.covariate_values) {
            covariate.values.push(CovariateValue {
                cascade: cascade.into(),
                time: Some(event.time),
                user: event.user.to_string(),
                value: value.clone(),
            });
        }
    }

    fn finish(&mut self, threads: Threads<EventFields>) -> Result<(Dataset, ThreadGaps)> {
        self.times.validate_ages()?;
        let clock = if self.times.has_dated_ages {
            Clock::Relative
        } else {
            self.format.clock
        };
        self.counters.validate_no_counter()?;
        let unmatched_parents = self.events.validate_parents()?;
        let mut gaps = threads.gaps;
        gaps.missing_parent_count += unmatched_parents.count as u64;
        gaps.incomplete_thread_count += unmatched_parents.cascade_count as u64;
        self.push_threads(&threads)?;
        drop(threads);
        let time_kind = self.times.kind.unwrap_or_default();
        let table_clock = match time_kind {
            TimeKind::Date => Clock::Absolute,
            TimeKind::Number | TimeKind::Duration => clock,
        };
        let events = std::mem::take(&mut self.events);
        let mut dataset = if self.has_snapshots() {
            self.series
                .build_snapshots(self.format.counts, table_clock, &self.covariates)?
        } else {
            self.series.build_events(events, table_clock)
        };
        match (time_kind, self.times.unit) {
            (TimeKind::Date, _) => {
                clocks::set_time_scale(&mut dataset.cascades, TimeScale::UNIX_SECONDS)
            }
            (TimeKind::Number, Some(unit))
                if clock == Clock::Detect && !dataset.cascades.is_empty() =>
            {
                validate_time_unit(&dataset, unit)?;
            }
            _ => {}
        }
        dataset.time_unit = self.times.get_dataset_unit();
        if !self.has_parents && !dataset.has_snapshots() {
            // Stated starts leave no doubt about the origin of the times.
            dataset.mark_parents_absent(if self.series.has_starts {
                Clock::Absolute
            } else {
                clock
            })?;
        }
        Ok((dataset, gaps))
    }
}

/// Whether `rows` are JSON records that have no replies, and so no key for a parent. Fails if they have
/// replies, but no record has the column that the options name for the parents.
fn may_have_omitted_parents(rows: &mut dyn RowSource, has_only_roots: bool) -> Result<bool> {
    let context = rows.context();
    let query = context.options.query_for(PARENT);
    let is_unseen = |name: &str| context.unseen_names.iter().any(|unseen| unseen == name);
    if !has_only_roots && query.is_explicit && query.candidate_names().all(is_unseen) {
        let (origin, options) = (context.origin.clone(), context.options.clone());
        return Err(origin.with_file_context(
            options
                .query_for(PARENT)
                .missing_role_error(rows.column_names()),
        ));
    }
    Ok(has_only_roots && rows.could_have_column(PARENT.key))
}

pub fn read_final_size(row: &mut Row) -> Result<Option<u64>> {
    if is_missing(row, COUNT) {
        return Ok(None);
    }
    let count = validate_count(row.read_number(COUNT)?);
    count
        .map(Some)
        .map_err(|error| row.with_column_context(COUNT, error))
}

/// Fails if the publication times indicate that the table's times were not in `unit`.
fn validate_time_unit(dataset: &Dataset, unit: f64) -> Result<()> {
    ensure!(
        unit != 1.0 || !clocks::are_day_numbers(&dataset.cascades),
        "the times look like a spreadsheet's day numbers; pass {}, or {} if they are seconds",
        setting_value("time_unit", 86_400),
        setting_value("clock", "absolute")
    );
    ensure!(
        unit == 1.0 || !clocks::were_unix_seconds(&dataset.cascades, unit),
        "the times look like unix seconds, and their unit is taken as {}; pass {}, or {} if that unit is \
         correct",
        value(unit_name(unit)),
        setting_value("time_unit", 1),
        setting_value("clock", "absolute")
    );
    Ok(())
}
