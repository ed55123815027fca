//! Monitoring of a feed of live cascades.

use std::borrow::Cow;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null;

use super::args::{
    borrow_optional_str, borrow_slice, borrow_str, borrow_str_array, clear_output_handle,
    require_non_null, write_optional_output, write_output,
};
use super::arrow::{ArrowArray, ArrowSchema, borrow_table};
use super::dataset::cascadence_data_options;
use super::exec::cascadence_exec;
use super::forecast::cascadence_growth_options;
use super::model::cascadence_model;
use super::options::{cascadence_bool, init_options, mirror_options, nan_to_none, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::table::{cascadence_table, create_table, write_optional_table};
use crate::Result;
use crate::cascade::{
    ColumnOptions, Drift, Monitor, MonitorForecast, MonitorOptions, MonitorRow, RankBy, Refresh,
};
use crate::io::push_table;
use crate::table::{Cell, format_id, normalize_user_id};

/// A monitor of live cascades. It has its own copy of its model.
pub struct cascadence_monitor(pub(super) Monitor);

/// Options of a monitor.
#[repr(C)]
pub struct cascadence_monitor_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// The interval between refreshes, in the unit of the model's ages; 0 for 1/288 of its horizon.
    every: f64,
    /// If not 0, a refresh has only the `top` highest-ranked forecasts. Alerts cover every cascade.
    top: usize,
    /// The order of the forecasts: "size", "growth", or "reach" for the probability of the first size in
    /// `reach`. Null for "growth".
    rank_by: *const c_char,
    /// The sizes to raise alerts for. For each N, the column `reach_N` has the probability of reaching it.
    reach: *const f64,
    /// Length of `reach`.
    reach_count: usize,
    /// An alert is raised when the probability of reaching a size is at least this.
    alert_probability: f64,
    /// Quantile levels. For each Q, the column `quantile_Q` has that quantile of the increment.
    quantiles: *const f64,
    /// Length of `quantiles`.
    quantile_count: usize,
    /// Nonzero to add the contribution of each feature group to a refresh's forecasts.
    explain: cascadence_bool,
    /// Names of the columns that `cascadence_monitor_push_arrow` copies to the cascades' forecasts.
    keep: *const *const c_char,
    /// Number of names in `keep`.
    keep_count: usize,
    /// Id of a placeholder user, whose children remain unconnected, or null.
    virtual_root: *const c_char,
}

mirror_options! {
    cascadence_monitor_options => MonitorOptions { every, top, alert_probability, explain, virtual_root }
    only_in_c {
        rank_by: null(),
        reach: null(),
        reach_count: 0,
        quantiles: null(),
        quantile_count: 0,
        keep: null(),
        keep_count: 0,
    }
    only_in_rust { rank_by, reach, quantiles, keep }
}

impl cascadence_monitor_options {
    fn to_monitor_options(&self) -> Result<MonitorOptions> {
        let defaults = self.to_library_options()?;
        // SAFETY: `rank_by` is null or a C string.
        let rank_by = unsafe { borrow_optional_str("rank_by", self.rank_by) }?;
        // SAFETY: `reach` is null or has `reach_count` elements.
        let reach = unsafe { borrow_slice("reach", self.reach, self.reach_count) }?;
        // SAFETY: `quantiles` is null or has `quantile_count` elements.
        let quantiles = unsafe { borrow_slice("quantiles", self.quantiles, self.quantile_count) }?;
        // SAFETY: `keep` is null or has `keep_count` C strings.
        let keep = unsafe { borrow_str_array("keep", self.keep, self.keep_count) }?;
        Ok(MonitorOptions {
            rank_by: rank_by.map_or(Ok(defaults.rank_by), |name| RankBy::from_name(name, reach))?,
            reach: reach.into(),
            quantiles: quantiles.into(),
            keep: keep.into_iter().map(String::from).collect(),
            ..defaults
        })
    }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_monitor_options_init(
    options: *mut cascadence_monitor_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// Creates a monitor without cascades. `model` must be of the default kind, and is copied.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_monitor_new(
    model: Option<&cascadence_model>,
    options: *const cascadence_monitor_options,
    out: Option<&mut MaybeUninit<*mut cascadence_monitor>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_monitor_options()?;
        Monitor::new(require_non_null("model", model)?.0.clone(), options).map(cascadence_monitor)
    })
}

/// Frees a `cascadence_monitor`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_monitor_free(_monitor: Option<Box<cascadence_monitor>>) {}

/// Replaces the model with a copy of `model`. The live cascades and their alerts are retained, and the scores
/// start again.
/// Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_monitor_replace_model(
    monitor: Option<&mut cascadence_monitor>,
    model: Option<&cascadence_model>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let model = require_non_null("model", model)?.0.clone();
        require_non_null("monitor", monitor)?.0.replace_model(model)
    })
}

/// Adds an event, in any order. `time` is in the unit of the model's ages. Ids are read as in a file, and
/// `user` and `parent` may be null. A missing parent indicates the root's own post.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_monitor_push_event(
    monitor: Option<&mut cascadence_monitor>,
    cascade: *const c_char,
    user: *const c_char,
    parent: *const c_char,
    time: f64,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        // SAFETY: `cascade` is null or a C string.
        let cascade = read_cascade_id(unsafe { borrow_str("cascade", cascade) }?)?;
        // SAFETY: `user` is null or a C string.
        let user = read_user_id(unsafe { borrow_optional_str("user", user) }?)?;
        // SAFETY: `parent` is null or a C string.
        let parent = read_user_id(unsafe { borrow_optional_str("parent", parent) }?)?;
        let row = MonitorRow::event(
            &cascade,
            user.as_deref().unwrap_or_default(),
            parent.as_deref(),
            time,
        );
        require_non_null("monitor", monitor)?.0.push(&row)
    })
}

/// Adds a snapshot of a cascade's cumulative `count`, in any order. `start` is its publication time, or NaN for
/// the time of its first snapshot. Times are in the unit of the model's ages.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_monitor_push_snapshot(
    monitor: Option<&mut cascadence_monitor>,
    cascade: *const c_char,
    start: f64,
    time: f64,
    count: u64,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        // SAFETY: `cascade` is null or a C string.
        let cascade = read_cascade_id(unsafe { borrow_str("cascade", cascade) }?)?;
        let row = MonitorRow::snapshot(&cascade, nan_to_none(start), time, count);
        require_non_null("monitor", monitor)?.0.push(&row)
    })
}

fn read_cascade_id(id: &str) -> Result<Cow<'_, str>> {
    format_id(&Cell::Text(id.trim()))
}

fn read_user_id(id: Option<&str>) -> Result<Option<Cow<'_, str>>> {
    id.map_or(Ok(None), |id| normalize_user_id(&Cell::Text(id.trim())))
}

/// Adds the rows of an Arrow table in order of time. It is read as by `cascadence_dataset_from_arrow`, with the
/// model's covariates and the kept columns. `skipped` receives the number of invalid rows, and may be null.
/// Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_monitor_push_arrow(
    monitor: Option<&mut cascadence_monitor>,
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    options: *const cascadence_data_options,
    skipped: Option<&mut MaybeUninit<u64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let format = unsafe { read_options(options) }?.to_format()?;
        let monitor = &mut require_non_null("monitor", monitor)?.0;
        write_optional_output(
            skipped,
            push_table(monitor, &borrow_table(schema, array)?, &format)?.skipped,
        );
        Ok(())
    })
}

/// Counts an input row that is not pushed. `monitor` may be null.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_monitor_skip_row(monitor: Option<&mut cascadence_monitor>) {
    if let Some(monitor) = monitor {
        monitor.0.skip_row();
    }
}

/// Advances the event time, to state that the feed has been silent up to `time`.
/// Errors: INVALID, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_monitor_advance(
    monitor: Option<&mut cascadence_monitor>,
    time: f64,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        require_non_null("monitor", monitor)?.0.advance_to(time)
    })
}

/// Returns nonzero if `cascadence_monitor_poll` has a refresh to perform, or 0 if `monitor` is null.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_monitor_is_refresh_due(
    monitor: Option<&cascadence_monitor>,
) -> cascadence_bool {
    monitor
        .is_some_and(|monitor| monitor.0.is_refresh_due())
        .into()
}

/// Performs the earliest refresh that is due, and writes its `time`. If none is due, `time` is NaN and the tables
/// are null. Call it after each row or batch until then. Any output may be null, and the caller frees the tables.
///
/// `forecasts` has the columns of `cascadence_monitor_forecast`, in the order of the ranks. `alerts` has those
/// columns, the size `reach` and its `probability`. `scores` is null unless a cascade was scored, and otherwise has
/// one row: `cascades`, `msle`, `bias`, `coverage`, `adjusted_coverage`, `calibrated_coverage`,
/// `calibrated_adjusted_coverage`, and the text `drift`, which is empty unless this refresh detected drift.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_monitor_poll(
    monitor: Option<&mut cascadence_monitor>,
    exec: *const cascadence_exec,
    time: Option<&mut MaybeUninit<f64>>,
    forecasts: Option<&mut MaybeUninit<*mut cascadence_table>>,
    alerts: Option<&mut MaybeUninit<*mut cascadence_table>>,
    scores: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let [forecasts, alerts, scores] = [forecasts, alerts, scores].map(clear_output_handle);
    run_guarded(error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        let monitor = &mut require_non_null("monitor", monitor)?.0;
        let refresh = exec.run(|exec| monitor.poll(exec))?;
        write_optional_output(
            time,
            refresh.as_ref().map_or(f64::NAN, |refresh| refresh.time),
        );
        let Some(refresh) = refresh else {
            return Ok(());
        };
        let forecast_table = build_forecast_table(
            monitor,
            &refresh.forecasts,
            &monitor.options().to_column_options(),
        )?;
        let alert_table = build_alert_table(monitor, &refresh)?;
        write_optional_table(forecasts, || forecast_table);
        write_optional_table(alerts, || alert_table);
        if let Some(rolling_scores) = refresh.scores {
            let table = append_row(create_table(), rolling_scores.list_columns());
            write_optional_table(scores, || {
                table.with_texts("drift", [refresh.drift.map_or("", Drift::name)])
            });
        }
        Ok(())
    })
}

/// Forecasts the live cascade `id`, or all of them if it is null. The monitor is unchanged. `now` in `options` is
/// in the unit of the model's ages, and defaults to the time of the latest row. Creates a table with the columns of
/// `cascadence_model_forecast`, the recalibrated interval `calibrated_low` and `calibrated_high`, and the kept
/// columns as text.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_monitor_forecast(
    monitor: Option<&cascadence_monitor>,
    id: *const c_char,
    options: *const cascadence_growth_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        let monitor = &require_non_null("monitor", monitor)?.0;
        let forecast_options = options.to_forecast_options(|time| monitor.clock_time(time))?;
        // SAFETY: `id` is null or a C string.
        let rows = match unsafe { borrow_optional_str("id", id) }? {
            Some(id) => monitor.forecast_cascade(&read_cascade_id(id)?, &forecast_options)?,
            None => exec.run(|exec| monitor.forecast(&forecast_options, exec))?,
        };
        build_forecast_table(monitor, &rows, &options.to_column_options()?)
    })
}

/// Creates a table with one row: the number of input `rows` and of live `cascades`, the event `time`, which is NaN
/// before the third row, and the text `drift`, which is empty unless the model is drifting. To resume, replay the
/// input after `rows` rows.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_monitor_describe(
    monitor: Option<&cascadence_monitor>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let monitor = &require_non_null("monitor", monitor)?.0;
        let numbers = [
            ("rows", monitor.row_count() as f64),
            ("cascades", monitor.live_count() as f64),
            ("time", monitor.time().unwrap_or(f64::NAN)),
        ];
        Ok(append_row(create_table(), numbers)
            .with_texts("drift", [monitor.drift().map_or("", Drift::name)]))
    })
}

/// Writes the length in seconds of the unit of the ages of `model`, or 0 if it is unknown.
/// Errors: INVALID, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_model_age_unit(
    model: Option<&cascadence_model>,
    unit: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        write_output(
            "unit",
            unit,
            require_non_null("model", model)?
                .0
                .seconds_per_age_unit()
                .unwrap_or(0.0),
        )
    })
}

/// Like `cascadence_model_age_unit`, for the model of `monitor`.
/// Errors: INVALID, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_monitor_age_unit(
    monitor: Option<&cascadence_monitor>,
    unit: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let model = require_non_null("monitor", monitor)?.0.model();
        write_output("unit", unit, model.seconds_per_age_unit().unwrap_or(0.0))
    })
}

/// Appends a column with one value for each of `numbers`.
fn append_row(
    table: cascadence_table,
    numbers: impl IntoIterator<Item = (&'static str, f64)>,
) -> cascadence_table {
    numbers.into_iter().fold(table, |table, (name, value)| {
        table.with_numbers(name, [value])
    })
}

fn build_forecast_table(
    monitor: &Monitor,
    rows: &[MonitorForecast],
    options: &ColumnOptions,
) -> Result<cascadence_table> {
    let (columns, text_columns) = MonitorForecast::to_columns(rows, options)?;
    let mut table = create_table()
        .with_texts("id", rows.iter().map(|row| &row.id))
        .with_columns(columns);
    for column in text_columns {
        table = table.with_texts(column.name, column.values);
    }
    for (index, name) in monitor.options().keep.iter().enumerate() {
        table = table.with_texts(name, rows.iter().map(|row| &row.kept[index]));
    }
    Ok(table)
}

fn build_alert_table(monitor: &Monitor, refresh: &Refresh) -> Result<cascadence_table> {
    let alerts = || refresh.alerts.iter();
    let rows = Vec::from_iter(alerts().map(|alert| alert.cascade.clone()));
    Ok(
        build_forecast_table(monitor, &rows, &monitor.options().to_column_options())?
            .with_numbers("reach", alerts().map(|alert| alert.reach))
            .with_numbers("probability", alerts().map(|alert| alert.probability)),
    )
}
