//! The live filter of a Hawkes process.

use std::mem::MaybeUninit;

use super::cascadence_hawkes;
use crate::capi::args::{require_non_null, write_optional_output};
use crate::capi::options::nan_to_none;
use crate::capi::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use crate::capi::table::{cascadence_table, create_table};
use crate::hawkes::Filter;

/// The conditional intensity of a Hawkes process, updated by one event at a time.
pub struct cascadence_filter(pub(in crate::capi) Filter);

/// A filter's view of one event, just before it occurred. Every field is NaN if the event's mark is
/// below the process's threshold.
#[repr(C)]
pub struct cascadence_filter_step {
    /// The conditional intensity of the event's dimension.
    intensity: f64,
    /// The contribution of the baseline to `intensity`.
    baseline: f64,
    /// The probability that the event is a background event.
    background: f64,
}

/// Frees a `cascadence_filter`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_filter_free(_filter: Option<Box<cascadence_filter>>) {}

/// Creates a filter with a copy of the point estimates of `hawkes`, and no history.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_filter_new(
    hawkes: Option<&cascadence_hawkes>,
    out: Option<&mut MaybeUninit<*mut cascadence_filter>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        Filter::new(&require_non_null("hawkes", hawkes)?.0).map(cascadence_filter)
    })
}

/// Creates a copy of the process of `filter`, without posterior samples.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_filter_process(
    filter: Option<&cascadence_filter>,
    out: Option<&mut MaybeUninit<*mut cascadence_hawkes>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        Ok(cascadence_hawkes(
            require_non_null("filter", filter)?.0.model().clone(),
        ))
    })
}

/// Adds an event in the zero-based `dimension`, in constant time. `time` must not be before the
/// filter's time. `mark` is NaN for an unmarked event. `step` may be null. After an error the filter
/// is unchanged.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_filter_push(
    filter: Option<&mut cascadence_filter>,
    time: f64,
    dimension: usize,
    mark: f64,
    step: Option<&mut MaybeUninit<cascadence_filter_step>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let result =
            (require_non_null("filter", filter)?.0).push(time, dimension, nan_to_none(mark))?;
        let c_step = cascadence_filter_step {
            intensity: result.map_or(f64::NAN, |step| step.intensity),
            baseline: result.map_or(f64::NAN, |step| step.baseline),
            background: result.map_or(f64::NAN, |step| step.background),
        };
        write_optional_output(step, c_step);
        Ok(())
    })
}

/// Records that no event has occurred up to `time`.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_filter_advance(
    filter: Option<&mut cascadence_filter>,
    time: f64,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        require_non_null("filter", filter)?.0.advance_to(time)
    })
}

/// Creates a table with a row for each dimension: its `intensity` and `baseline` just after the
/// filter's time, and the `probability` that the next event is in it. The columns `time`,
/// `wait_median`, `wait_low` and `wait_high` are equal in all rows: the filter's time, and the wait
/// until the next event in any dimension, with a prediction interval of the coverage `level`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_filter_predict(
    filter: Option<&cascadence_filter>,
    level: f64,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let filter = &require_non_null("filter", filter)?.0;
        let next = filter.predict_next(level)?;
        let row_count = next.probabilities.len();
        let repeat = |value: f64| std::iter::repeat_n(value, row_count);
        Ok(create_table()
            .with_numbers("intensity", filter.intensities()?)
            .with_numbers("baseline", filter.baselines()?)
            .with_numbers("probability", next.probabilities)
            .with_numbers("time", repeat(filter.time().unwrap_or(f64::NAN)))
            .with_numbers("wait_median", repeat(next.median))
            .with_numbers("wait_low", repeat(next.low))
            .with_numbers("wait_high", repeat(next.high)))
    })
}

/// Writes the `probability` of at least one event within `horizon` after the filter's time.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_filter_event_probability(
    filter: Option<&cascadence_filter>,
    horizon: f64,
    probability: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let filter = &require_non_null("filter", filter)?.0;
        require_non_null("probability", probability)?
            .write(filter.compute_event_probability(horizon)?);
        Ok(())
    })
}
