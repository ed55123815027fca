//! The events that a process is fitted to, scored on or continued from.

use super::validation::validate_gaps;
use crate::error::{ensure, message};
use crate::validate::{validate_finite, validate_length, validate_non_negative};
use crate::{Error, Result, limits};

/// Events observed in the window from `start` to `end`, in time order within each sequence. Events
/// before `start` are history: they excite later events, but are not scored by the likelihood.
#[derive(Clone, Copy, Debug)]
pub struct Events<'a> {
    /// The time of each event.
    pub times: &'a [f64],
    /// The zero-based dimension of each event. May be empty if there is one dimension.
    pub dimensions: &'a [u32],
    /// The mark of each event, such as a magnitude or a follower count. Empty for unmarked events.
    pub marks: &'a [f64],
    /// The sequence id of each event, or empty for one sequence. Sequences are independent
    /// realisations.
    pub sequences: &'a [u32],
    /// The start of the observation window. If `−∞`, each sequence starts at its first event.
    pub start: f64,
    /// The end of the observation window. If `∞`, the window ends at the last event.
    pub end: f64,
    /// The step to which the times were rounded, or 0 for exact times. If `None`, fits,
    /// goodness-of-fit tests and forecasts infer it from the times, and likelihoods treat the times
    /// as exact.
    pub resolution: Option<f64>,
    /// The start and the end of each interval in which no sequence was observed.
    pub gaps: &'a [[f64; 2]],
    /// The number of further sequences that were observed and had no events.
    pub empty_sequences: usize,
}

impl<'a> Events<'a> {
    /// One sequence of unmarked events in one dimension.
    pub fn new(times: &'a [f64], start: f64, end: f64) -> Self {
        Events {
            times,
            dimensions: &[],
            marks: &[],
            sequences: &[],
            start,
            end,
            resolution: None,
            gaps: &[],
            empty_sequences: 0,
        }
    }

    /// One sequence of unmarked events in one dimension, observed from the first event to the last.
    pub fn at(times: &'a [f64]) -> Self {
        Events::new(times, f64::NEG_INFINITY, f64::INFINITY)
    }

    /// The same events, with exact times unless they specify a resolution.
    pub(super) fn with_exact_default(&self) -> Events<'a> {
        Events {
            resolution: self.resolution.or(Some(0.0)),
            ..*self
        }
    }

    /// One more than the largest dimension index of any event.
    pub(crate) fn used_dimensions(&self) -> usize {
        self.dimensions.iter().max().map_or(1, |&d| d as usize + 1)
    }

    /// Validates the events for a process with `dimension_count` dimensions. The times are
    /// validated later, once they are grouped by sequence.
    pub(super) fn validate(&self, dimension_count: usize) -> Result<()> {
        let Events { start, end, .. } = *self;
        ensure!(
            start < f64::INFINITY,
            "{} must be finite or -inf, got {}",
            parameter("start"),
            value(start)
        );
        ensure!(
            end > f64::NEG_INFINITY,
            "{} must be finite or inf, got {}",
            parameter("end"),
            value(end)
        );
        ensure!(
            start <= end,
            "{} ({}) must not be greater than {} ({end})",
            parameter("start"),
            value(start),
            setting("end")
        );
        let columns = [
            ("dimensions", self.dimensions.len()),
            ("marks", self.marks.len()),
            ("sequences", self.sequences.len()),
        ];
        for (name, length) in columns {
            if length > 0 {
                validate_length(name, length, self.times.len())?;
            }
        }
        let is_out_of_range = |&dimension: &u32| dimension as usize >= dimension_count;
        if let Some(event_index) = self.dimensions.iter().position(is_out_of_range) {
            return Err(Error::Invalid(message!(
                "{} has the value {} at index {}, but the process has {dimension_count} dimension(s)",
                parameter("dimensions"),
                index_value(self.dimensions[event_index] as usize),
                index(event_index)
            )));
        }
        validate_gaps(self.gaps)?;
        limits::validate_count(
            "empty_sequences",
            self.empty_sequences.max(1),
            limits::EVENTS,
        )?;
        validate_non_negative("resolution", self.resolution.unwrap_or(0.0))?;
        validate_finite("marks", self.marks)
    }
}
