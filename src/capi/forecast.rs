//! Forecasts of cascades from any age to any horizon, and their scores.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null;

use super::args::{borrow_optional_str, borrow_slice, clear_output_handle, require_non_null};
use super::dataset::cascadence_dataset;
use super::exec::cascadence_exec;
use super::model::cascadence_model;
use super::options::{cascadence_bool, init_options, mirror_options, nan_to_none, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::table::{cascadence_table, create_table, write_optional_table};
use crate::Result;
use crate::cascade::{
    ColumnOptions, EvaluateOptions, Evaluation, ForecastOptions, RankBy, forecast_columns,
    forecast_text_columns,
};
use crate::time::Time;

/// Options of `cascadence_model_forecast`. Ages are in the time unit of the data set, which is
/// seconds if it was read with a `time_unit` or from dates.
#[repr(C)]
pub struct cascadence_growth_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// The time to forecast from; NaN for the end of the data.
    now: f64,
    /// If not 0, every cascade is forecast from this age instead of from `now`.
    age: f64,
    /// Ages to forecast up to. If `horizons` and `ahead` are both empty, the model's horizon is
    /// used.
    horizons: *const f64,
    /// Length of `horizons`.
    horizon_count: usize,
    /// Additional horizons, as offsets from each cascade's current age.
    ahead: *const f64,
    /// Length of `ahead`.
    ahead_count: usize,
    /// Size thresholds. For each N, the column `reach_N` has the probability of at least N reshares
    /// in total.
    reach: *const f64,
    /// Length of `reach`.
    reach_count: usize,
    /// Quantile levels. For each Q, the column `quantile_Q` has that quantile of the increment.
    quantiles: *const f64,
    /// Length of `quantiles`.
    quantile_count: usize,
    /// If not 0, only the `top` cascades with the highest rank are returned, highest first.
    top: usize,
    /// Nonzero to add the columns `from_base`, `from_timing`, `from_tree`, `from_calendar`,
    /// `from_users` and `from_covariates`, which sum to log2(1 + increment), and the text columns
    /// `leading_features` and `leading_covariates`.
    explain: cascadence_bool,
    /// The order of the cascades: "size", "growth", or "reach" for the probability of the first size in
    /// `reach`. Null for the order of the data set or, with `top`, for "size".
    rank_by: *const c_char,
}

mirror_options! {
    cascadence_growth_options => ForecastOptions { age, top, explain }
    only_in_c {
        now: f64::NAN,
        horizons: null(),
        horizon_count: 0,
        ahead: null(),
        ahead_count: 0,
        reach: null(),
        reach_count: 0,
        quantiles: null(),
        quantile_count: 0,
        rank_by: null(),
    }
    only_in_rust { now, horizons, ahead, rank_by }
}

impl cascadence_growth_options {
    /// `convert_time` converts `now` to the clock of the cascades.
    pub(super) fn to_forecast_options(
        &self,
        convert_time: impl Fn(Time) -> Result<f64>,
    ) -> Result<ForecastOptions> {
        // SAFETY: `rank_by` is null or a C string.
        let rank_by = unsafe { borrow_optional_str("rank_by", self.rank_by) }?;
        let reach = self.to_column_options()?.reach;
        Ok(ForecastOptions {
            now: nan_to_none(self.now)
                .map(|now| convert_time(Time::plain(now)))
                .transpose()
                .map_err(|error| error.with_parameter("now"))?,
            // SAFETY: `horizons` is null or has `horizon_count` elements.
            horizons: unsafe { borrow_slice("horizons", self.horizons, self.horizon_count) }?
                .into(),
            // SAFETY: `ahead` is null or has `ahead_count` elements.
            ahead: unsafe { borrow_slice("ahead", self.ahead, self.ahead_count) }?.into(),
            rank_by: rank_by
                .map(|name| RankBy::from_name(name, &reach))
                .transpose()?,
            ..self.to_library_options()?
        })
    }

    pub(super) fn to_column_options(&self) -> Result<ColumnOptions> {
        Ok(ColumnOptions {
            // SAFETY: `reach` is null or has `reach_count` elements.
            reach: unsafe { borrow_slice("reach", self.reach, self.reach_count) }?.into(),
            // SAFETY: `quantiles` is null or has `quantile_count` elements.
            quantiles: unsafe { borrow_slice("quantiles", self.quantiles, self.quantile_count) }?
                .into(),
            explain: self.explain != 0,
        })
    }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_growth_options_init(
    options: *mut cascadence_growth_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// Forecasts the cascades of `dataset`. Creates a table with a row for each cascade and horizon,
/// and the columns `id` (text), `age`, `horizon`, `observed`, `increment`, `mean`, `low`, `high`,
/// those that `options` adds, and `status` (text). The status is "ok" or "extrapolated", or else the
/// reason that the forecast is NaN: "expired", "not started", "too young", "too old", "no root",
/// "no snapshot" or "unsupported horizon".
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_model_forecast(
    model: Option<&cascadence_model>,
    dataset: Option<&cascadence_dataset>,
    options: *const cascadence_growth_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        let model = &require_non_null("model", model)?.0;
        let data = &require_non_null("dataset", dataset)?.0;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        let forecast_options = options.to_forecast_options(|time| data.clock_time(time))?;
        let forecasts = exec.run(|exec| model.forecast(data, &forecast_options, exec))?;
        let ids = forecasts.iter().map(|row| &data.cascades[row.cascade].id);
        let column_options = options.to_column_options()?;
        let columns = forecast_columns(&forecasts, &column_options)?;
        let mut table = create_table().with_texts("id", ids).with_columns(columns);
        for column in forecast_text_columns(&forecasts, &column_options) {
            table = table.with_texts(column.name, column.values);
        }
        Ok(table)
    })
}

/// Creates a table whose text column `name` lists the covariates that `model` requires.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_model_covariates(
    model: Option<&cascadence_model>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        Ok(create_table().with_texts("name", require_non_null("model", model)?.0.covariates()))
    })
}

/// Options of `cascadence_model_backtest`.
#[repr(C)]
pub struct cascadence_backtest_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// The age to forecast from; 0 for the model's window.
    age: f64,
    /// The age to forecast up to; 0 for the model's horizon.
    horizon: f64,
    /// Number of largest cascades on which `top_precision` is measured; 0 for a tenth of the
    /// cascades.
    top: usize,
}

mirror_options! {
    cascadence_backtest_options => EvaluateOptions { age, horizon, top }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_backtest_options_init(
    options: *mut cascadence_backtest_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// Scores forecasts from any age to any horizon, on the cascades of `dataset` whose growth is
/// known. The output tables `scores`, `calibration` and `outcomes` may each be null.
///
/// `scores` has one row: `msle`, `median_sle`, `bias`, `coverage`, `crps`, `mean_ratio`,
/// `rank_correlation`, `rank_correlation_by_size`, `top`, `top_precision`, `top_precision_by_size`,
/// `cascades` and `too_recent`. `calibration` has each quantile's `level` and, in `share`, the
/// fraction of actual values below that quantile. `outcomes` has each cascade's forecast and its
/// `actual` increment. For a model without a predictive distribution, the scores that need one are
/// NaN and `calibration` has no rows.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_model_backtest(
    model: Option<&cascadence_model>,
    dataset: Option<&cascadence_dataset>,
    options: *const cascadence_backtest_options,
    exec: *const cascadence_exec,
    scores: Option<&mut MaybeUninit<*mut cascadence_table>>,
    calibration: Option<&mut MaybeUninit<*mut cascadence_table>>,
    outcomes: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let outputs = [scores, calibration, outcomes].map(clear_output_handle);
    run_guarded(error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        let model = &require_non_null("model", model)?.0;
        let data = &require_non_null("dataset", dataset)?.0;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_library_options()?;
        let evaluation = exec.run(|exec| model.evaluate_at(data, &options, exec))?;
        let ids = evaluation.details.iter().map(|outcome| &outcome.id);
        let tables = [
            build_score_table(&evaluation),
            build_calibration_table(&evaluation),
            create_table()
                .with_texts("id", ids)
                .with_columns(evaluation.columns()?),
        ];
        for (out, output_table) in outputs.into_iter().zip(tables) {
            write_optional_table(out, || output_table);
        }
        Ok(())
    })
}

/// Scores forecasts like `cascadence_model_backtest`, for the cascades that were published in each period of the
/// length `period`. Creates a table with the columns `start`, `cascades`, `msle`, `bias`, `coverage` and
/// `adjusted_coverage`.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_model_backtest_periods(
    model: Option<&cascadence_model>,
    dataset: Option<&cascadence_dataset>,
    period: f64,
    options: *const cascadence_backtest_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        let model = &require_non_null("model", model)?.0;
        let data = &require_non_null("dataset", dataset)?.0;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_library_options()?;
        let periods = exec
            .run(|exec| model.evaluate_at(data, &options, exec))?
            .score_by_period(data, period)?;
        let mut table =
            create_table().with_numbers("start", periods.iter().map(|period| period.start));
        let rows = Vec::from_iter(periods.iter().map(|period| period.scores.list_columns()));
        for (index, &(name, _)) in rows.first().into_iter().flatten().enumerate() {
            table = table.with_numbers(name, rows.iter().map(|row| row[index].1));
        }
        Ok(table)
    })
}

fn build_score_table(evaluation: &Evaluation) -> cascadence_table {
    let distribution = evaluation.distribution.as_ref();
    let ranking = evaluation.ranking;
    let scores = [
        ("msle", evaluation.error.msle),
        ("median_sle", evaluation.error.median_sle),
        ("bias", evaluation.bias),
        ("coverage", evaluation.coverage),
        ("crps", distribution.map_or(f64::NAN, |scores| scores.crps)),
        (
            "mean_ratio",
            distribution.map_or(f64::NAN, |scores| scores.mean_ratio),
        ),
        ("rank_correlation", ranking.model.correlation),
        ("rank_correlation_by_size", ranking.by_size.correlation),
        ("top", ranking.top as f64),
        ("top_precision", ranking.model.precision),
        ("top_precision_by_size", ranking.by_size.precision),
        ("cascades", evaluation.outcomes.len() as f64),
        ("too_recent", evaluation.too_recent as f64),
    ];
    let add_column = |row: cascadence_table, (name, value)| row.with_numbers(name, [value]);
    scores.into_iter().fold(create_table(), add_column)
}

fn build_calibration_table(evaluation: &Evaluation) -> cascadence_table {
    let points = || {
        evaluation
            .distribution
            .iter()
            .flat_map(|scores| &scores.calibration)
    };
    create_table()
        .with_numbers("level", points().map(|point| point.level))
        .with_numbers("share", points().map(|point| point.share))
}
