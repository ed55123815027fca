//! Construction of a data set from the stored rows, with the builders that the batch readers use.

use std::sync::Arc;

use super::live_cascade::{LiveCascade, StoredEvent};
use super::state::Monitor;
use super::threads::resolve_thread;
use crate::Result;
use crate::cascade::data::{
    Cascade, Dataset, EventRow, EventTable, Poll, PolledCovariate, Provenance, ReshareValue,
    SourceTable,
};
use crate::time::{Time, TimeScale};

/// Some live cascades, as a data set.
pub struct Block {
    pub data: Dataset,
    /// The index in the store of each cascade in `data`.
    pub indices: Vec<usize>,
    /// The threads that have only copies of posts, and therefore no events yet.
    pub empty_indices: Vec<usize>,
}

impl Monitor {
    /// The length in seconds of the unit of [`Self::time`], if the times can be written as dates.
    pub fn calendar_unit(&self) -> Option<f64> {
        // Years that were converted to seconds have the magnitude of unix times, but another origin.
        let is_coarse = self.time_unit().is_some_and(|unit| unit > crate::time::DAY);
        self.infer_time_scale(self.latest_time()?)
            .calendar_unit()
            .filter(|_| !is_coarse)
    }

    /// Converts `time` to the monitor's clock. A unix clock accepts a date or a unix timestamp in any unit, and
    /// any other number is in the unit of the model's ages.
    pub fn clock_time(&self, time: Time) -> Result<f64> {
        self.infer_time_scale(self.latest_time().unwrap_or(0.0))
            .convert(time)
    }

    /// The scale of the feed's times, of which `sample` is one.
    fn infer_time_scale(&self, sample: f64) -> TimeScale {
        if self.format.is_some_and(|format| format.has_dates) {
            return TimeScale::UNIX_SECONDS;
        }
        let scale = TimeScale::of(Time::plain(sample), None);
        let is_detected = [TimeScale::UNIX_SECONDS, TimeScale::UNIX_MILLISECONDS].contains(&scale);
        if is_detected {
            scale
        } else {
            TimeScale::default()
        }
    }

    /// Builds the cascades at `indices` in the store.
    pub(super) fn build_block(&self, indices: &[usize]) -> Result<Block> {
        let mut block = Block {
            data: Dataset {
                time_unit: self.time_unit(),
                ..Dataset::default()
            },
            indices: Vec::with_capacity(indices.len()),
            empty_indices: Vec::new(),
        };
        let names = self.model.covariates();
        let source = Arc::new(SourceTable {
            options: self.model.summary().input_profile.source_options.clone(),
            unbound_names: Vec::new(),
            is_partial: true,
        });
        for &index in indices {
            let stored = &self.store.cascades[index];
            let cascade = match self.model.reads_snapshots() {
                true => Some(build_snapshots(stored, &names)),
                false => self.build_events(index, &names),
            };
            let Some(mut cascade) = cascade else {
                block.empty_indices.push(index);
                continue;
            };
            let published = cascade.published.unwrap_or(stored.first_time);
            cascade.end_age = stored.end.map(|end| (end - published).max(0.0));
            cascade.schema.time_scale = self.infer_time_scale(self.time().unwrap_or(published));
            let table_values = stored.covariates.iter().flat_map(|values| values.iter());
            for (covariate, value) in cascade.covariates.iter_mut().zip(table_values) {
                if !value.is_empty() {
                    covariate.root_value = Some(value.as_str().into());
                }
            }
            cascade.provenance = Provenance(Some(source.clone()));
            block.data.cascades.push(cascade);
            block.indices.push(index);
        }
        Ok(block)
    }

    /// Returns `None` for a thread without events.
    fn build_events(&self, index: usize, covariate_names: &[String]) -> Option<Cascade> {
        let (&key, stored) = self.store.cascades.get_index(index)?;
        let thread = stored
            .is_thread
            .then(|| resolve_thread(key, &stored.events));
        let events = thread.as_ref().unwrap_or(&stored.events);
        let to_row = |event: &StoredEvent| EventRow {
            time: event.time,
            parent: event.get_parent(),
            user: event.user,
            key: event.key,
        };
        let rows = events.iter().map(to_row).collect();
        let mut cascade = EventTable::build_cascade(
            &stored.id,
            rows,
            stored.start,
            self.options.resolve_virtual_root(&self.model),
        )?;
        cascade.final_size = stored.final_size;

        // The root's row alone does not show whether the feed has users or parents.
        let expected = self.model.summary().input_schema;
        let is_only_root = cascade.reshares().next().is_none();
        let has_parent_field = self.format.is_some_and(|format| format.has_parents);
        let has_users = self.has_users || (is_only_root && expected.has_users);
        cascade.schema.has_users = has_users;
        cascade.schema.has_parents =
            has_users && (has_parent_field || (is_only_root && expected.has_parents));

        for (column_index, name) in covariate_names.iter().enumerate() {
            let published = cascade.published.unwrap_or(0.0);
            let to_value = |event: &StoredEvent| {
                let value = event.details.as_ref()?.covariates.get(column_index)?;
                let age = (event.time - published).max(0.0);
                (!value.is_empty()).then(|| ReshareValue {
                    age,
                    user: event.user,
                    value: value.as_str().into(),
                })
            };
            let values = events.iter().filter_map(to_value).collect();
            cascade
                .covariates
                .push(cascade.create_covariate(name.as_str().into(), None, values));
        }
        Some(cascade)
    }
}

fn build_snapshots(stored: &LiveCascade, covariate_names: &[String]) -> Cascade {
    let published = stored.start.unwrap_or(stored.first_time);
    let polls = stored.polls.iter().enumerate();
    let polls = polls.map(|(row_index, poll)| Poll {
        age: poll.time - published,
        count: poll.count,
        row_index,
    });
    let build_column = |(column_index, name): (usize, &String)| {
        let values = stored
            .polls
            .iter()
            .map(|poll| poll.covariates.get(column_index).map_or("", String::as_str));
        PolledCovariate {
            name: name.as_str().into(),
            values: values.collect(),
        }
    };
    let covariates: Vec<PolledCovariate> = covariate_names
        .iter()
        .enumerate()
        .map(build_column)
        .collect();
    Cascade::from_polls(&stored.id, Some(published), polls.collect(), &covariates)
}
