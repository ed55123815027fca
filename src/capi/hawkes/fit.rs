//! Maximum-likelihood fitting of Hawkes processes.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null;

use super::cascadence_hawkes;
use super::events::{borrow_events, cascadence_events, cascadence_watch_options};
use super::likelihood::build_goodness_table;
use super::marks::{CASCADENCE_AUTO, cascadence_mark_law};
use crate::capi::args::{borrow_optional_str, borrow_slice, borrow_str_array, clear_output_handle};
use crate::capi::exec::cascadence_exec;
use crate::capi::kernel::cascadence_kernel;
use crate::capi::options::{
    OptionField, cascadence_bool, init_options, mirror_enum, mirror_options, nan_to_none,
    read_options,
};
use crate::capi::status::{cascadence_error, cascadence_status, create_handle};
use crate::capi::table::{cascadence_table, create_table, write_optional_table};
use crate::hawkes::{
    self, BaselineShape, Candidate, Estimate, Events, Family, Fit, FitOptions, Named,
};
use crate::validate::validate_length;
use crate::{Result, limits};

/// `CASCADENCE_AUTO`, `CASCADENCE_CONSTANT`, `CASCADENCE_DAILY`, `CASCADENCE_WEEKLY`,
/// `CASCADENCE_LEVELS` or `CASCADENCE_LATENT`.
pub type cascadence_baseline_shape = i64;
/// The baseline is constant.
pub const CASCADENCE_CONSTANT: cascadence_baseline_shape = 1;
/// The baseline varies with the time of day.
pub const CASCADENCE_DAILY: cascadence_baseline_shape = 2;
/// The baseline varies with the day of the week, and with the time of day if that lowers the BIC.
pub const CASCADENCE_WEEKLY: cascadence_baseline_shape = 3;
/// The baseline is piecewise constant, with change points that the fit selects.
pub const CASCADENCE_LEVELS: cascadence_baseline_shape = 4;
/// The baseline drifts: its logarithm is a mean-reverting random process.
pub const CASCADENCE_LATENT: cascadence_baseline_shape = 5;

mirror_enum! {
    BaselineShape {
        CASCADENCE_AUTO => Auto,
        CASCADENCE_CONSTANT => Constant,
        CASCADENCE_DAILY => Daily,
        CASCADENCE_WEEKLY => Weekly,
        CASCADENCE_LEVELS => Levels,
        CASCADENCE_LATENT => Latent,
    }
}

/// Options of `cascadence_hawkes_fit`.
#[repr(C)]
pub struct cascadence_fit_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// If not null, only the weights of these kernels are fitted.
    kernel: *const cascadence_kernel,
    /// Nonzero to fit a power-law kernel instead of exponentials.
    power_law: cascadence_bool,
    /// Number of exponential kernels, whose decays are fitted. 0 selects the kernel by BIC:
    /// none, a sum of exponentials or a power law.
    exponentials: usize,
    /// Zero to fix the baseline at 0, so that there are no background events.
    baseline: cascadence_bool,
    /// Maximum number of iterations.
    max_iterations: usize,
    /// The shape of the baseline. By default it is selected by BIC.
    baseline_shape: cascadence_baseline_shape,
    /// `break_count` times at which the baseline changes its level.
    breaks: *const f64,
    /// Length of `breaks`.
    break_count: usize,
    /// Seconds per time unit. At 0, the unit is inferred if the times look like unix times.
    time_unit: f64,
    /// The distribution to fit to the marks.
    mark_law: cascadence_mark_law,
    /// The mark that weights refer to; NaN for the smallest.
    mark_reference: f64,
    /// Events with a smaller mark are excluded, in the fit and in every later use of the process.
    /// NaN excludes none.
    min_mark: f64,
    /// Cap on the productivity of simulated marks: a larger mark acts as this one. NaN selects the
    /// largest observed mark.
    mark_ceiling: f64,
    /// `bound_count` constraints such as "exponent=1.1", "decay=0.5..4" or "weight[0,1]=0".
    bounds: *const *const c_char,
    /// Length of `bounds`.
    bound_count: usize,
    /// Names of the dimensions, which label the estimates and are saved with the process.
    names: *const *const c_char,
    /// Length of `names`: the number of dimensions, or 0.
    name_count: usize,
    /// The label of the first dimension, if there are no `names`.
    first_label: usize,
    /// L1 penalty on the influence matrix, in units of log-likelihood.
    l1: f64,
    /// Confidence level of the estimates' intervals.
    level: f64,
    /// Maximum number of posterior samples to keep for forecasts. At 0, forecasts use the point
    /// estimates.
    draws: usize,
    /// The time zone whose local time seasonality follows, such as "Europe/Paris". If null, a fit
    /// that selects its kernel infers the daylight saving rule, and any other uses UTC.
    time_zone: *const c_char,
}

mirror_options! {
    cascadence_fit_options => FitOptions {
        baseline, max_iterations, baseline_shape, time_unit, mark_law, l1, level, draws
    }
    only_in_c {
        kernel: null(), power_law: 0, exponentials: 0, breaks: null(), break_count: 0,
        mark_reference: f64::NAN, min_mark: f64::NAN, mark_ceiling: f64::NAN,
        bounds: null(), bound_count: 0, names: null(), name_count: 0, first_label: 0,
        time_zone: null(),
    }
    only_in_rust { family, breaks, mark_reference, min_mark, mark_ceiling, bounds, names, time_zone }
}

impl cascadence_fit_options {
    fn to_fit_options(&self, events: &Events) -> Result<FitOptions> {
        // SAFETY: `kernel` is null or points to a kernel.
        let family = match unsafe { self.kernel.to_option("kernel") }? {
            Some(kernel) => Family::Fixed(kernel),
            None if self.power_law != 0 => Family::PowerLaw,
            None if self.exponentials == 0 => Family::Auto,
            None => Family::Exponentials(self.exponentials),
        };
        // SAFETY: `bounds` is null or has `bound_count` C strings.
        let bounds = unsafe { borrow_str_array("bounds", self.bounds, self.bound_count) }?;
        Ok(FitOptions {
            family,
            // SAFETY: `breaks` is null or has `break_count` elements.
            breaks: unsafe { borrow_slice("breaks", self.breaks, self.break_count) }?.to_vec(),
            mark_reference: nan_to_none(self.mark_reference),
            min_mark: nan_to_none(self.min_mark),
            mark_ceiling: nan_to_none(self.mark_ceiling),
            bounds: bounds.into_iter().map(str::parse).collect::<Result<_>>()?,
            names: self.build_labels(events.used_dimensions())?,
            // SAFETY: `time_zone` is null or a C string.
            time_zone: unsafe { borrow_optional_str("time_zone", self.time_zone) }?
                .map(String::from),
            ..self.to_library_options()?
        })
    }

    fn build_labels(&self, dimensions: usize) -> Result<Vec<String>> {
        limits::validate_count("dimensions", dimensions, limits::DIMENSIONS)?;
        if self.name_count == 0 {
            let format_label =
                |dimension: usize| self.first_label.saturating_add(dimension).to_string();
            return Ok((0..dimensions).map(format_label).collect());
        }
        validate_length("names", self.name_count, dimensions)?;
        // SAFETY: `names` is null or has `name_count` C strings.
        let names = unsafe { borrow_str_array("names", self.names, self.name_count) }?;
        Ok(names.into_iter().map(String::from).collect())
    }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_fit_options_init(
    options: *mut cascadence_fit_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// Fits a Hawkes process to `events` by maximum likelihood. `watch` gives the sequences and the
/// time resolution; null means one sequence. The process cannot be saved unless the fit converged.
/// The output tables `summary` and `estimates` may each be null.
///
/// `summary` has one row, with the summary columns of `cascadence_hawkes_goodness`, and
/// `converged`, `excitation_found`, `branching_ratio`, `parameters`, `aic`, `bic`,
/// `power_law_share`, `cascade_share`, `sequences`, `start`, `end`, `time_unit` (NaN if unknown)
/// and the text column `baseline_shape`.
///
/// `estimates` has a row for the branching ratio, each parameter and the tail slope of the marks,
/// with the columns `name`, `value`, `standard_error`, `low`, `high` and `standing` ("free",
/// "fixed" or "at-bound").
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_hawkes_fit(
    events: Option<&cascadence_events>,
    watch: *const cascadence_watch_options,
    options: *const cascadence_fit_options,
    exec: *const cascadence_exec,
    summary: Option<&mut MaybeUninit<*mut cascadence_table>>,
    estimates: Option<&mut MaybeUninit<*mut cascadence_table>>,
    out: Option<&mut MaybeUninit<*mut cascadence_hawkes>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    // SAFETY: the caller meets the same requirements.
    unsafe {
        cascadence_hawkes_select(
            events, watch, options, exec, summary, estimates, None, out, error,
        )
    }
}

/// Like `cascadence_hawkes_fit`, with the further output table `candidates`, which may be null. It
/// has a row for each model that was compared, starting with the selected one. Its columns are
/// `gaps`, `branching_ratio`, `log_likelihood`, `parameters`, `bic`, `score`, and the text columns
/// `kernel` and `baseline`.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_hawkes_select(
    events: Option<&cascadence_events>,
    watch: *const cascadence_watch_options,
    options: *const cascadence_fit_options,
    exec: *const cascadence_exec,
    summary: Option<&mut MaybeUninit<*mut cascadence_table>>,
    estimates: Option<&mut MaybeUninit<*mut cascadence_table>>,
    candidates: Option<&mut MaybeUninit<*mut cascadence_table>>,
    out: Option<&mut MaybeUninit<*mut cascadence_hawkes>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let summary = clear_output_handle(summary);
    let candidates = clear_output_handle(candidates);
    let estimates = clear_output_handle(estimates);
    create_handle(out, error, || {
        // SAFETY: `watch` is null or was initialised by its init function.
        let watch = unsafe { read_options(watch) }?;
        let events = borrow_events(events, &watch)?;
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let c_options = unsafe { read_options(options) }?;
        let options = c_options.to_fit_options(&events)?;
        let fit = exec.run(|exec| hawkes::fit(&events, &options, exec))?;
        write_optional_table(summary, || build_summary_table(&fit));
        write_optional_table(estimates, || build_estimate_table(&fit.estimates));
        write_optional_table(candidates, || build_candidate_table(&fit.candidates));
        Ok(cascadence_hawkes(Named {
            process: fit.process,
            names: options.names[..c_options.name_count].to_vec(),
        }))
    })
}

fn build_summary_table(fit: &Fit) -> cascadence_table {
    build_goodness_table(&fit.goodness)
        .with_numbers("converged", [fit.converged.into()])
        .with_numbers("excitation_found", [fit.excitation_found.into()])
        .with_numbers("branching_ratio", [fit.candidates[0].branching_ratio])
        .with_numbers("parameters", [fit.parameters as f64])
        .with_numbers("aic", [fit.aic])
        .with_numbers("bic", [fit.bic])
        .with_numbers("power_law_share", [fit.power_law_share])
        .with_numbers("cascade_share", [fit.cascade_share])
        .with_numbers("sequences", [fit.sequences as f64])
        .with_numbers("start", [fit.start])
        .with_numbers("end", [fit.end])
        .with_numbers("time_unit", [fit.process.time_unit().unwrap_or(f64::NAN)])
        .with_texts("baseline_shape", [fit.process.baseline_shape()])
}

fn build_estimate_table(estimates: &[Estimate]) -> cascadence_table {
    let column = |value: fn(&Estimate) -> f64| estimates.iter().map(value);
    let standings = estimates.iter().map(|estimate| estimate.standing.name());
    create_table()
        .with_texts("name", estimates.iter().map(|estimate| &estimate.name))
        .with_numbers("value", column(|estimate| estimate.value))
        .with_numbers("standard_error", column(|estimate| estimate.standard_error))
        .with_numbers("low", column(|estimate| estimate.low))
        .with_numbers("high", column(|estimate| estimate.high))
        .with_texts("standing", standings)
}

fn build_candidate_table(candidates: &[Candidate]) -> cascadence_table {
    let column = |value: fn(&Candidate) -> f64| candidates.iter().map(value);
    create_table()
        .with_texts(
            "kernel",
            candidates.iter().map(|candidate| &candidate.kernel),
        )
        .with_texts(
            "baseline",
            candidates.iter().map(|candidate| &candidate.baseline),
        )
        .with_numbers("gaps", column(|candidate| candidate.gaps as f64))
        .with_numbers(
            "branching_ratio",
            column(|candidate| candidate.branching_ratio),
        )
        .with_numbers(
            "log_likelihood",
            column(|candidate| candidate.log_likelihood),
        )
        .with_numbers(
            "parameters",
            column(|candidate| candidate.parameters as f64),
        )
        .with_numbers("bic", column(|candidate| candidate.bic))
        .with_numbers("score", column(|candidate| candidate.score))
}
