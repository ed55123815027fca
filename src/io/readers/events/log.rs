//! The events that were read from one input.

use super::labels::{Labels, gather_values};
use crate::error::{message, quote_truncated};
use crate::hawkes::Events;
use crate::table::{Origin, to_nfc};
use crate::time::{Time, TimeScale};
use crate::{Error, Message, Result};

/// The events of a file or a table, in order of time. A column that the input lacks is empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EventLog {
    /// The name of the first file in error messages. Empty for an in-memory table.
    pub file: String,
    /// The time of each event. Dates are in unix seconds, and durations in seconds.
    pub times: Vec<f64>,
    /// Whether the times were dates.
    pub has_dates: bool,
    /// Whether the times had a duration type, which only an in-memory table can have.
    pub has_durations: bool,
    /// The dimension of each event.
    pub dimensions: Labels,
    /// The mark of each event.
    pub marks: Vec<f64>,
    /// The sequence of each event.
    pub sequences: Labels,
    /// The line number of each event in the file, or its zero-based row in an in-memory table.
    pub lines: Vec<u64>,
    /// The file of each event. Empty if all are in `file`.
    pub files: Labels,
    /// The names of the sequences that have rows but no events.
    pub empty_sequences: Vec<String>,
    /// The earliest and the latest time of a single sequence with the column `count`. Counts of 0
    /// make it longer than the span of the events.
    pub counted_span: Option<[f64; 2]>,
}

impl EventLog {
    /// The scale of the times. `stated_unit` is the unit of numeric times, in seconds.
    pub fn time_scale(&self, stated_unit: Option<f64>) -> TimeScale {
        // The median is used because the first and the last time can be outliers.
        let median = Time {
            value: self.times.get(self.times.len() / 2).copied().unwrap_or(0.0),
            is_date: self.has_dates,
        };
        TimeScale::of(median, self.has_durations.then_some(1.0).or(stated_unit))
    }

    /// The events, with the observation window from `start` to `end`. An infinite bound is
    /// replaced by that of [`Self::counted_span`].
    pub fn events(&self, mut start: f64, mut end: f64) -> Events<'_> {
        if let Some([first, last]) = self.counted_span {
            if start == f64::NEG_INFINITY {
                start = first.min(end);
            }
            if end == f64::INFINITY {
                end = last.max(start);
            }
        }
        Events {
            empty_sequences: self.empty_sequences.len(),
            dimensions: &self.dimensions.codes,
            marks: &self.marks,
            sequences: &self.sequences.codes,
            ..Events::new(&self.times, start, end)
        }
    }

    /// Returns a log of only the events at `event_indices`.
    pub fn select(&self, event_indices: &[usize]) -> EventLog {
        EventLog {
            file: self.file.clone(),
            times: gather_values(&self.times, event_indices),
            has_dates: self.has_dates,
            has_durations: self.has_durations,
            dimensions: self.dimensions.select(event_indices),
            marks: gather_values(&self.marks, event_indices),
            sequences: self.sequences.select(event_indices),
            files: self.files.select(event_indices),
            lines: gather_values(&self.lines, event_indices),
            empty_sequences: Vec::new(),
            counted_span: self.counted_span,
        }
    }

    /// Removes all events except those at `event_indices`. A sequence that loses all its events
    /// is dropped, and the empty sequences are preserved.
    pub fn retain_events(&mut self, event_indices: &[usize]) {
        *self = EventLog {
            empty_sequences: std::mem::take(&mut self.empty_sequences),
            ..self.select(event_indices)
        };
    }

    /// Renumbers the dimensions to match a process whose dimensions have these `names`.
    pub fn number_dimensions_as(&mut self, names: &[String]) -> Result<()> {
        let process_names: Vec<String> = names.iter().map(|name| to_nfc(name)).collect();
        let find_code = |name: &String| process_names.iter().position(|other| other == name);
        let new_codes: Vec<Option<usize>> = self.dimensions.names.iter().map(find_code).collect();
        for event_index in 0..self.dimensions.codes.len() {
            let old_code = self.dimensions.codes[event_index] as usize;
            let Some(new_code) = new_codes[old_code] else {
                let name = quote_truncated(&self.dimensions.names[old_code]);
                let message = message!("the process has no dimension named {}", value(name));
                return Err(self.error_at(event_index, message));
            };
            self.dimensions.codes[event_index] = new_code as u32;
        }
        self.dimensions.names = process_names;
        Ok(())
    }

    /// Creates an error that is located at the line or row of the event at `event_index`.
    pub fn error_at(&self, event_index: usize, message: impl Into<Message>) -> Error {
        let code = self.files.codes.get(event_index);
        let origin = match code
            .map_or(&self.file, |&code| &self.files.names[code as usize])
            .as_str()
        {
            "" => Origin::Memory,
            name => Origin::File(name.into()),
        };
        origin.error_at(self.lines[event_index], message)
    }
}
