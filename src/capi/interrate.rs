//! InterRate: temporal interaction profiles between entities.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use indexmap::IndexMap;

use super::args::{
    borrow_slice, borrow_str, require_non_null, write_optional_output, write_output,
};
use super::arrow::{ArrowArray, ArrowSchema, borrow_table};
use super::columns::{cascadence_column_options, read_column_options};
use super::exec::cascadence_exec;
use super::options::{cascadence_bool, init_options, mirror_options, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::table::{cascadence_table, create_table};
use crate::Result;
use crate::interaction::{Basis, Exposure, InterRate, InterRateOptions};
use crate::io::exposures_from_table;
use crate::table::to_nfc;

/// One exposure of a user to an entity.
#[repr(C)]
pub struct cascadence_exposure {
    /// Id of the sequence, typically the user, that contains the exposure.
    sequence: u64,
    /// Name of the entity.
    entity: *const c_char,
    /// Time in steps, such as the position in a feed.
    time: f64,
    /// Nonzero if the user acted on the exposure.
    acted: cascadence_bool,
}

unsafe fn read_sequences(
    exposures: *const cascadence_exposure,
    count: usize,
) -> Result<Vec<Vec<Exposure>>> {
    // SAFETY: `exposures` is null or has `count` elements.
    let exposures = unsafe { borrow_slice("exposures", exposures, count) }?;
    let mut sequences = IndexMap::<u64, Vec<Exposure>>::new();
    for c_exposure in exposures {
        let exposure = Exposure {
            // SAFETY: `c_exposure.entity` is null or a C string.
            entity: to_nfc(unsafe { borrow_str("exposures.entity", c_exposure.entity) }?),
            time: c_exposure.time,
            acted: c_exposure.acted != 0,
        };
        sequences
            .entry(c_exposure.sequence)
            .or_default()
            .push(exposure);
    }
    Ok(sequences.into_values().collect())
}

/// Options of `cascadence_interrate_fit`.
#[repr(C)]
pub struct cascadence_interrate_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Nonzero for the paper's unadjusted estimator with an exponential decay.
    exponential: cascadence_bool,
    /// Maximum gap, in steps.
    max_gap: usize,
    /// Exposures before this time serve only as predecessors.
    burn_in: f64,
    /// Nonzero for the paper's unadjusted estimator with a radial basis function at each gap. Ignored if
    /// `exponential` is set.
    bumps: cascadence_bool,
    /// Expected fraction of pairs without interaction among those whose profile is not flat.
    false_discovery_rate: f64,
}

mirror_options! {
    cascadence_interrate_options => InterRateOptions { max_gap, burn_in, false_discovery_rate }
    only_in_c { exponential: 0, bumps: 0 }
    only_in_rust { basis }
}

impl cascadence_interrate_options {
    fn to_fit_options(&self) -> Result<InterRateOptions> {
        let mut options = self.to_library_options()?;
        if self.exponential != 0 {
            options.basis = Basis::Exponential;
        } else if self.bumps != 0 {
            options.basis = Basis::Bumps;
        }
        Ok(options)
    }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_interrate_options_init(
    options: *mut cascadence_interrate_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// Fitted interaction profiles.
pub struct cascadence_interrate(pub(super) InterRate);

/// Frees a `cascadence_interrate`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_interrate_free(_interrate: Option<Box<cascadence_interrate>>) {}

/// Fits a profile to every ordered pair of entities among `count` exposures.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_interrate_fit(
    exposures: *const cascadence_exposure,
    count: usize,
    options: *const cascadence_interrate_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_interrate>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_fit_options()?;
        // SAFETY: `exposures` is null or has `count` elements.
        let sequences = unsafe { read_sequences(exposures, count) }?;
        exec.run(|exec| InterRate::fit(&sequences, &options, exec))
            .map(cascadence_interrate)
    })
}

/// Like `cascadence_interrate_fit`, for an Arrow table with the columns `sequence`, `entity`, `time` and
/// `acted`.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_interrate_fit_arrow(
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    column_options: *const cascadence_column_options,
    options: *const cascadence_interrate_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_interrate>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_fit_options()?;
        // SAFETY: `column_options` is null or was initialised by its init function.
        let column_options = unsafe { read_column_options(column_options) }?;
        let sequences = exposures_from_table(&borrow_table(schema, array)?, &column_options)?.data;
        exec.run(|exec| InterRate::fit(&sequences, &options, exec))
            .map(cascadence_interrate)
    })
}

/// Writes the probability of acting on `entity` given an exposure to `earlier`, `gap` steps before.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_interrate_probability(
    interrate: Option<&cascadence_interrate>,
    entity: *const c_char,
    earlier: *const c_char,
    gap: usize,
    probability: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        // SAFETY: `entity` is null or a C string.
        let entity = unsafe { borrow_str("entity", entity) }?;
        // SAFETY: `earlier` is null or a C string.
        let earlier = unsafe { borrow_str("earlier", earlier) }?;
        let model = &require_non_null("interrate", interrate)?.0;
        let estimate = model.probability(&to_nfc(entity), &to_nfc(earlier), gap)?;
        write_output("probability", probability, estimate)
    })
}

/// Creates a table of the profiles, with the columns `entity` (text), `earlier` (text), `gap`,
/// `probability`, `level` (the probability without interaction), `low` and `high` (the 95% interval of
/// `probability`) and the pair's `q_value`. The last three are NaN for the paper's estimators.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_interrate_profiles(
    interrate: Option<&cascadence_interrate>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let rows: Vec<_> = require_non_null("interrate", interrate)?
            .0
            .estimates()
            .collect();
        Ok(create_table()
            .with_texts("entity", rows.iter().map(|row| row.entity))
            .with_texts("earlier", rows.iter().map(|row| row.earlier))
            .with_numbers("gap", rows.iter().map(|row| row.gap as f64))
            .with_numbers("probability", rows.iter().map(|row| row.probability))
            .with_numbers("level", rows.iter().map(|row| row.level))
            .with_numbers("low", rows.iter().map(|row| row.interval[0]))
            .with_numbers("high", rows.iter().map(|row| row.interval[1]))
            .with_numbers("q_value", rows.iter().map(|row| row.q_value)))
    })
}

/// Writes the residual sum of squares on `count` held-out exposures to `rss`, and that of each
/// entity's overall rate to `baseline_rss`. Either output may be null.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_interrate_evaluate(
    interrate: Option<&cascadence_interrate>,
    exposures: *const cascadence_exposure,
    count: usize,
    rss: Option<&mut MaybeUninit<f64>>,
    baseline_rss: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let model = &require_non_null("interrate", interrate)?.0;
        // SAFETY: `exposures` is null or has `count` elements.
        let sequences = unsafe { read_sequences(exposures, count) }?;
        let scores = model.evaluate(&sequences)?;
        write_optional_output(rss, scores.rss);
        write_optional_output(baseline_rss, scores.baseline_rss);
        Ok(())
    })
}

/// Like `cascadence_interrate_evaluate`, for an Arrow table with the columns that
/// `cascadence_interrate_fit_arrow` takes.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_interrate_evaluate_arrow(
    interrate: Option<&cascadence_interrate>,
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    column_options: *const cascadence_column_options,
    rss: Option<&mut MaybeUninit<f64>>,
    baseline_rss: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let model = &require_non_null("interrate", interrate)?.0;
        // SAFETY: `column_options` is null or was initialised by its init function.
        let column_options = unsafe { read_column_options(column_options) }?;
        let sequences = exposures_from_table(&borrow_table(schema, array)?, &column_options)?.data;
        let scores = model.evaluate(&sequences)?;
        write_optional_output(rss, scores.rss);
        write_optional_output(baseline_rss, scores.baseline_rss);
        Ok(())
    })
}
