//! The alternative reading of a record as cascades: sequences without a baseline, each conditional
//! on its first event.

use super::single_model::validate_record;
use super::{BaselineShape, FitOptions};
use crate::hawkes::record::{EventRecord, ObservationWindow, RecordSpec};
use crate::hawkes::{Events, Marks};
use crate::{Error, Result};

/// Whether a fit with a baseline may try cascades instead. That requires one dimension, windows
/// that open on an event, and no option that constrains the baseline.
pub fn allows_cascade(record: &EventRecord, dimension_count: usize, options: &FitOptions) -> bool {
    let starts_with_event = |window: &ObservationWindow| {
        !window.entries.is_empty() && record.times[window.entries.start] <= window.start
    };
    let mut bounded_names = options.bounds.iter().map(|bound| &bound.parameter);
    let is_baseline_requested = bounded_names.any(|name| name.starts_with("baseline"))
        || options.baseline_shape != BaselineShape::Auto
        || !options.breaks.is_empty();
    options.baseline
        && dimension_count == 1
        && record.unobserved.is_empty()
        && record.windows.iter().all(starts_with_event)
        && !is_baseline_requested
}

/// The record of `events` as cascades. `record` is their record with a baseline.
pub fn build_cascade_record<'a>(
    events: &Events<'a>,
    record: &EventRecord,
    marks: &Marks,
) -> Result<EventRecord<'a>> {
    let has_history = |window: &ObservationWindow| window.first_scored > window.entries.start;
    let mut after_first = *events;
    if !record.windows.iter().all(has_history) {
        after_first.start = f64::NEG_INFINITY;
    }
    let spec = RecordSpec {
        dimension_count: 1,
        marks,
        has_baseline: false,
    };
    let cascades = EventRecord::new(&after_first, spec)?;
    validate_record(&cascades)?;
    Ok(cascades)
}

/// Converts the failure of an optional fit to `None`. A cancellation remains an error.
pub fn ignore_failure<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        outcome => Ok(outcome.ok()),
    }
}
