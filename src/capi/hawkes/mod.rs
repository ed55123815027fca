//! Construction of Hawkes processes, and access to their parameters.

mod events;
pub(super) mod filter;
mod fit;
mod forecast;
mod likelihood;
mod marks;

use std::mem::MaybeUninit;

use super::args::{
    borrow_slice, clear_output_handle, require_non_null, write_array, write_optional_output,
};
use super::kernel::cascadence_kernel;
use super::options::cascadence_bool;
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::table::{cascadence_table, create_table, write_optional_table};
use crate::error::ensure;
use crate::hawkes::{Hawkes, Named};
use crate::{Result, limits};

/// The parameters of a process with D dimensions and L kernels.
#[repr(C)]
pub struct cascadence_hawkes_parameters {
    /// Number of dimensions, D.
    dimensions: usize,
    /// The D mean baseline rates.
    baseline: *const f64,
    /// The weight of kernel l from a source to a target is at (target * D + source) * L + l.
    weights: *const f64,
    /// The L kernels.
    kernel: cascadence_kernel,
    /// An event's influence is scaled by exp(mark_effect * mark). A fitted process measures marks
    /// relative to a reference, optionally on a power scale: see `cascadence_hawkes_marks`.
    mark_effect: f64,
}

/// A Hawkes process.
pub struct cascadence_hawkes(pub(super) Named);

/// Frees a `cascadence_hawkes`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_free(_hawkes: Option<Box<cascadence_hawkes>>) {}

fn borrow_process(handle: Option<&cascadence_hawkes>) -> Result<&Hawkes> {
    require_non_null("hawkes", handle).map(|handle| &handle.0.process)
}

/// Creates a process from a copy of `parameters`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_new(
    parameters: Option<&cascadence_hawkes_parameters>,
    out: Option<&mut MaybeUninit<*mut cascadence_hawkes>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let parameters = require_non_null("parameters", parameters)?;
        let dimensions = parameters.dimensions;
        limits::validate_count("dimensions", dimensions, limits::DIMENSIONS)?;
        let kernel = parameters.kernel.to_kernel()?;
        let weight_count = dimensions * dimensions * kernel.count();
        // SAFETY: `parameters.weights` is null or has `weight_count` elements.
        let weights = unsafe { borrow_slice("weights", parameters.weights, weight_count) }?;
        // SAFETY: `parameters.baseline` is null or has `dimensions` elements.
        let baseline = unsafe { borrow_slice("baseline", parameters.baseline, dimensions) }?;
        let process = Hawkes::new(baseline.to_vec(), weights.to_vec(), kernel)?;
        Ok(cascadence_hawkes(Named {
            process: process.with_mark_effect(parameters.mark_effect)?,
            names: Vec::new(),
        }))
    })
}

/// Writes the `parameters`, whose pointers are valid as long as `hawkes` is, and the
/// `branching_ratio`, which is the spectral radius of the influence matrix. Either output may be
/// null.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_describe(
    hawkes: Option<&cascadence_hawkes>,
    parameters: Option<&mut MaybeUninit<cascadence_hawkes_parameters>>,
    branching_ratio: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let process = borrow_process(hawkes)?;
        let description = cascadence_hawkes_parameters {
            dimensions: process.dimensions(),
            baseline: process.baseline().as_ptr(),
            weights: process.weights().as_ptr(),
            kernel: cascadence_kernel::from_kernel(process.kernel()),
            mark_effect: process.mark_effect(),
        };
        write_optional_output(parameters, description);
        if branching_ratio.is_some() {
            write_optional_output(branching_ratio, process.branching_ratio());
        }
        Ok(())
    })
}

/// Writes the D * D influence matrix to the `count` elements of `influence`. The element at
/// `target * D + source` is the mean number of direct offspring in the target of one event in the
/// source.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_hawkes_influence(
    hawkes: Option<&cascadence_hawkes>,
    influence: *mut f64,
    count: usize,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let matrix = borrow_process(hawkes)?.influence();
        let row_major: Vec<f64> = matrix
            .row_iter()
            .flat_map(|row| row.iter())
            .copied()
            .collect();
        // SAFETY: `influence` is null or is writable for `count` elements.
        unsafe { write_array("influence", influence, count, &row_major) }
    })
}

/// Creates a table of the multiplicative factors of the baseline of the zero-based `dimension`. It
/// has no rows if the baseline is constant. The baseline at a time is its mean rate times the
/// factor in effect for each part. The text column `part` is "daily", "weekly" or "levels". `from`
/// is the start of each `factor`: in hours from local midnight, in days from Monday midnight, or as a
/// time.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_profile(
    hawkes: Option<&cascadence_hawkes>,
    dimension: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let process = borrow_process(hawkes)?;
        let dimension_count = process.dimensions();
        ensure!(
            dimension < dimension_count,
            "{} is {}, but the process has only {dimension_count} dimensions",
            parameter("dimension"),
            index_value(dimension)
        );
        let steps = process.profile(dimension).steps();
        Ok(create_table()
            .with_texts("part", steps.iter().map(|step| step.part))
            .with_numbers("from", steps.iter().map(|step| step.from))
            .with_numbers("factor", steps.iter().map(|step| step.factor)))
    })
}

/// Creates a table with one row that describes the baseline: the `period` of the "daily" factors,
/// the text column `time_zone`, and the `latent_deviation` and `latent_time_scale` of the log
/// baseline, which are NaN unless it drifts. `gaps`, which may be null, receives a table with the
/// `start` and the `end` of each gap in the observation of the fitted events.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_baseline(
    hawkes: Option<&cascadence_hawkes>,
    gaps: Option<&mut MaybeUninit<*mut cascadence_table>>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let gaps = clear_output_handle(gaps);
    create_handle(out, error, || {
        let process = borrow_process(hawkes)?;
        write_optional_table(gaps, || {
            create_table()
                .with_numbers("start", process.gaps().iter().map(|gap| gap[0]))
                .with_numbers("end", process.gaps().iter().map(|gap| gap[1]))
        });
        let (profile, latent) = (process.profile(0), process.latent());
        Ok(create_table()
            .with_numbers("period", [profile.period()])
            .with_texts("time_zone", [profile.time_zone().unwrap_or("UTC")])
            .with_numbers(
                "latent_deviation",
                [latent.map_or(f64::NAN, |latent| latent.deviation)],
            )
            .with_numbers(
                "latent_time_scale",
                [latent.map_or(f64::NAN, |latent| latent.time_scale)],
            ))
    })
}

/// Returns nonzero if `hawkes` comes from a fit that did not converge, and so cannot be saved.
/// Returns 0 if `hawkes` is null.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_is_unfinished(
    hawkes: Option<&cascadence_hawkes>,
) -> cascadence_bool {
    borrow_process(hawkes)
        .is_ok_and(Hawkes::is_unfinished)
        .into()
}

/// Creates a copy of `hawkes` with the flag of `cascadence_hawkes_is_unfinished` set to
/// `is_unfinished`, so that a host can preserve the flag across serialisation.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_with_unfinished(
    hawkes: Option<&cascadence_hawkes>,
    is_unfinished: cascadence_bool,
    out: Option<&mut MaybeUninit<*mut cascadence_hawkes>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let Named { process, names } = require_non_null("hawkes", hawkes)?.0.clone();
        let process = process.with_unfinished(is_unfinished != 0);
        Ok(cascadence_hawkes(Named { process, names }))
    })
}

/// Creates a table whose text column `name` lists the dimensions. It has no rows if they are
/// unnamed.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_hawkes_names(
    hawkes: Option<&cascadence_hawkes>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        Ok(create_table().with_texts("name", &require_non_null("hawkes", hawkes)?.0.names))
    })
}
