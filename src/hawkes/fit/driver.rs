//! The entry point: validates the input, and selects a model or fits the requested one.

use super::model_averaging::average_with_cascade;
use super::selection::SelectedModel;
use super::shrinkage::{fit_with_shrinkage, needs_shrinkage};
use super::single_model::{fit_record, validate_record};
use super::tuning::TUNING;
use super::{Fit, FitOptions, marks};
use crate::hawkes::Events;
use crate::hawkes::record::{EventRecord, RecordSpec};
use crate::{Exec, Result, limits};

/// The fraction of the reported progress that model selection takes.
const SELECTION_PROGRESS_FRACTION: f64 = 0.8;

/// Fits a Hawkes process to `events` by maximum likelihood. By default the kernel, the baseline and
/// the gaps in observation are selected by BIC, and [`Fit::candidates`] lists the alternatives.
///
/// The process has as many dimensions as `events` use, and a mark effect if they have marks.
///
/// ```
/// use cascadence::Exec;
/// use cascadence::hawkes::{Events, FitOptions, Hawkes, fit};
///
/// let simulation = Hawkes::exponential(0.5, 0.6, 2.0)?.simulate(2000.0, 1)?;
/// let events = Events::new(&simulation.times, 0.0, 2000.0);
/// let result = fit(&events, &FitOptions::default(), Exec::default())?;
/// assert!(result.converged);
/// assert!((result.process.branching_ratio() - 0.6).abs() < 0.1);
/// # Ok::<(), cascadence::Error>(())
/// ```
pub fn fit(events: &Events, options: &FitOptions, exec: Exec) -> Result<Fit> {
    options.validate()?;
    let dimension_count = events.used_dimensions();
    limits::validate_count("dimensions", dimension_count, limits::DIMENSIONS)?;
    events.validate(dimension_count)?;
    let mut marks = marks::select_mark_scale(events, options)?;
    let spec = RecordSpec {
        dimension_count,
        marks: &marks,
        has_baseline: options.baseline,
    };
    let mut record = EventRecord::new(events, spec)?;
    record.split_at_gaps();
    events.reject_outliers()?;
    validate_record(&record)?;
    marks.law = marks::fit_mark_distribution(events, &record, &marks, options.mark_law)?;
    exec.run_task(TUNING.start.time_scale_count.max(dimension_count), |task| {
        if !options.selects_kernel() {
            let mut fit = fit_record(&record, dimension_count, marks, options, task)?;
            average_with_cascade(&mut fit, events, &record, options, task)?;
            return Ok(fit);
        }
        if needs_shrinkage(&record, dimension_count, options) {
            return fit_with_shrinkage(events, record, marks, options, task);
        }
        let selection_task = task.subtask(0.0, SELECTION_PROGRESS_FRACTION);
        SelectedModel::select(events, &record, &marks, options, selection_task)?
            .into_fit(options, task.subtask(SELECTION_PROGRESS_FRACTION, 1.0))
    })
}
