//! Data sets of cascades.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null;

use super::args::{
    borrow_optional_slice, borrow_optional_str, borrow_slice, borrow_str, borrow_str_array,
    require_non_null, validate_pointer, write_optional_output,
};
use super::arrow::{ArrowArray, ArrowSchema, borrow_table};
use super::columns::cascadence_column_options;
use super::options::{cascadence_bool, init_options, mirror_enum, mirror_options, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::table::{cascadence_table, create_table};
use crate::Result;
use crate::cascade::{self, Clock, Dataset, SimulateOptions};
use crate::error::message;
use crate::io::{
    CascadeFormat, InputFiles, ReadOptions, ThreadGaps, add_covariate_from_table,
    cascades_from_table, read_cascades,
};
use crate::table::{Table, ToCell};
use crate::time::Time;
use crate::validate::validate_finite;

/// `CASCADENCE_DETECT`, `CASCADENCE_RELATIVE` or `CASCADENCE_ABSOLUTE`.
pub type cascadence_clock = i64;
/// Times are absolute if at least half of the cascades start at a unix timestamp, or with a row after
/// time 0 that has no parent. Otherwise they are relative.
pub const CASCADENCE_DETECT: cascadence_clock = 0;
/// Times are relative to the start of each cascade.
pub const CASCADENCE_RELATIVE: cascadence_clock = 1;
/// All times have the same origin.
pub const CASCADENCE_ABSOLUTE: cascadence_clock = 2;

mirror_enum! {
    Clock {
        CASCADENCE_DETECT => Detect,
        CASCADENCE_RELATIVE => Relative,
        CASCADENCE_ABSOLUTE => Absolute,
    }
}

/// Options for reading cascades from a file or an Arrow table. `cascadence_dataset_from_events` uses only
/// `clock`, `virtual_root`, `observed_until` and `times_are_seconds`.
#[repr(C)]
pub struct cascadence_data_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Origin of the events' times.
    clock: cascadence_clock,
    /// Id of a placeholder user, whose children remain unconnected, or null.
    virtual_root: *const c_char,
    /// Time at which collection stopped. Infinity if all cascades are complete, or NaN for the last event.
    observed_until: f64,
    /// Unit of numeric times in seconds, to convert them to seconds, or 0 to leave them unchanged.
    time_unit: f64,
    /// Nonzero to skip and count invalid rows.
    skip_bad_lines: cascadence_bool,
    /// `column_count` consecutive pairs of a role and the name of the column that has that role.
    columns: *const *const c_char,
    /// Number of pairs in `columns`.
    column_count: usize,
    /// The strptime format of dates that are text, or null for ISO 8601.
    date_format: *const c_char,
    /// Names of `covariate_count` columns to read as covariates.
    covariates: *const *const c_char,
    /// Number of names in `covariates`.
    covariate_count: usize,
    /// Path of a file of covariates with one row for each cascade, or null.
    covariate_table: *const c_char,
    /// Time zone of dates that specify none, such as "Europe/Paris", or null for UTC.
    time_zone: *const c_char,
    /// Character encoding of the file, such as "windows-1252", or null for UTF-8.
    encoding: *const c_char,
    /// Nonzero to let a quoted field continue over lines that look like rows.
    trust_quotes: cascadence_bool,
    /// Nonzero if the times passed to `cascadence_dataset_from_events` are seconds, so that a model knows
    /// its unit.
    times_are_seconds: cascadence_bool,
    /// Nonzero to read an event table as if it had been written in seconds, provided that its unit is known
    /// from `time_unit` or from the magnitude of unix timestamps. Numeric times that are passed later,
    /// such as `observed_until`, are then in seconds too.
    normalize_times: cascadence_bool,
    /// Service that a JSON file comes from: "twitter", "bluesky", "mastodon", "reddit", "hacker-news",
    /// "slack", or "none" for plain JSON. Null to detect it from the first records.
    platform: *const c_char,
    /// Names of `event_type_count` types of a platform's events to read: "post", "reshare", "reply",
    /// "quote", "like", "follow" or "delete".
    event_types: *const *const c_char,
    /// Number of names in `event_types`, or 0 for posts, reshares and replies.
    event_type_count: usize,
    /// Meaning of a table's counts: "final-size" for events, or "cumulative", "per-period", "wide-cumulative"
    /// or "wide-per-period". Null to detect count snapshots by a `count` that changes within a cascade.
    counts: *const c_char,
}

mirror_options! {
    cascadence_data_options => CascadeFormat { clock, virtual_root, time_unit, normalize_times }
    only_in_c {
        observed_until: f64::NAN,
        skip_bad_lines: 0,
        columns: null(),
        column_count: 0,
        date_format: null(),
        covariates: null(),
        covariate_count: 0,
        covariate_table: null(),
        time_zone: null(),
        encoding: null(),
        trust_quotes: 0,
        times_are_seconds: 0,
        platform: null(),
        event_types: null(),
        event_type_count: 0,
        counts: null(),
    }
    only_in_rust { read, convert_to_seconds, counts, covariates, covariate_table }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_data_options_init(
    options: *mut cascadence_data_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

impl cascadence_data_options {
    pub(super) fn to_format(&self) -> Result<CascadeFormat> {
        let column_options = cascadence_column_options::new(
            self.columns,
            self.column_count,
            self.date_format,
            self.time_zone,
        );
        // SAFETY: `encoding` is null or a C string.
        let encoding = unsafe { borrow_optional_str("encoding", self.encoding) }?;
        // SAFETY: `covariates` is null or has `covariate_count` C strings.
        let covariates =
            unsafe { borrow_str_array("covariates", self.covariates, self.covariate_count) }?;
        // SAFETY: `covariate_table` is null or a C string.
        let covariate_table =
            unsafe { borrow_optional_str("covariate_table", self.covariate_table) }?;
        // SAFETY: `platform` is null or a C string.
        let platform = unsafe { borrow_optional_str("platform", self.platform) }?;
        // SAFETY: `event_types` is null or has `event_type_count` C strings.
        let event_types =
            unsafe { borrow_str_array("event_types", self.event_types, self.event_type_count) }?;
        // SAFETY: `counts` is null or a C string.
        let counts = unsafe { borrow_optional_str("counts", self.counts) }?;
        Ok(CascadeFormat {
            counts: counts.map(str::parse).transpose()?.unwrap_or_default(),
            read: ReadOptions {
                skip_bad_lines: self.skip_bad_lines != 0,
                encoding: encoding.map(String::from),
                trust_quotes: self.trust_quotes != 0,
                platform: platform.map(str::parse).transpose()?,
                event_types: event_types
                    .into_iter()
                    .map(str::parse)
                    .collect::<Result<_>>()?,
                ..column_options.to_read_options()?
            },
            covariates: covariates.into_iter().map(String::from).collect(),
            covariate_table: covariate_table.map(Into::into),
            ..self.to_library_options()?
        })
    }

    /// Applies `observed_until` to `dataset`, and wraps it for the caller.
    fn finish_dataset(&self, mut dataset: Dataset, gaps: ThreadGaps) -> Result<cascadence_dataset> {
        if !self.observed_until.is_nan() {
            let time = dataset.clock_time(Time::plain(self.observed_until));
            dataset.observed_until =
                Some(time.map_err(|error| error.with_parameter("observed_until"))?);
        }
        Ok(cascadence_dataset(dataset, Some(gaps)))
    }
}

/// A data set of cascades.
pub struct cascadence_dataset(pub(super) Dataset, pub(super) Option<ThreadGaps>);

/// Counts of the posts that an input refers to but does not contain.
#[repr(C)]
pub struct cascadence_thread_gaps {
    /// Number of cascades that lack their root, a parent, or replies that were not fetched.
    incomplete_thread_count: u64,
    /// Number of cascades whose root is not in the input.
    missing_root_count: u64,
    /// Number of events whose parent is not in the input, and is not the root.
    missing_parent_count: u64,
    /// Number of replies that the service reports, but that were not fetched or are blocked.
    missing_reply_count: u64,
}

/// Frees a `cascadence_dataset`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_dataset_free(_dataset: Option<Box<cascadence_dataset>>) {}

/// Reads a file of DeepHawkes lines, of events or of count snapshots, or a directory of such files. `skipped`
/// receives the number of invalid lines that were skipped, and may be null.
/// Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_dataset_read(
    path: *const c_char,
    options: *const cascadence_data_options,
    skipped: Option<&mut MaybeUninit<u64>>,
    out: Option<&mut MaybeUninit<*mut cascadence_dataset>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `path` is null or a C string.
        let path = unsafe { borrow_str("path", path) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        let loaded = read_cascades(path, &options.to_format()?)?;
        write_optional_output(skipped, loaded.skipped);
        options.finish_dataset(loaded.data, loaded.gaps)
    })
}

/// Like `cascadence_dataset_read`, for `path_count` files or directories that form one table.
/// Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_dataset_read_files(
    paths: *const *const c_char,
    path_count: usize,
    options: *const cascadence_data_options,
    skipped: Option<&mut MaybeUninit<u64>>,
    out: Option<&mut MaybeUninit<*mut cascadence_dataset>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `paths` is null or has `path_count` C strings.
        let paths = unsafe { borrow_str_array("paths", paths, path_count) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        let loaded = read_cascades(InputFiles::new(paths), &options.to_format()?)?;
        write_optional_output(skipped, loaded.skipped);
        options.finish_dataset(loaded.data, loaded.gaps)
    })
}

/// Creates a data set from an Arrow table with the columns `cascade` and `time`, the optional columns
/// `user`, `parent`, `count`, `start` and `end`, and any covariates. The result is the same as that of
/// `cascadence_dataset_read` for a file with the same contents. `skipped` receives the number of invalid
/// rows that were skipped, and may be null.
/// Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_dataset_from_arrow(
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    options: *const cascadence_data_options,
    skipped: Option<&mut MaybeUninit<u64>>,
    out: Option<&mut MaybeUninit<*mut cascadence_dataset>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        let loaded = cascades_from_table(&borrow_table(schema, array)?, &options.to_format()?)?;
        write_optional_output(skipped, loaded.skipped);
        options.finish_dataset(loaded.data, loaded.gaps)
    })
}

/// Creates a data set from `count` events in any order. Ids are read as in a file: a user or a parent is
/// missing if it is null, empty or a marker such as "NA", and "12.0" is the id "12". A missing parent
/// indicates the root's own post. `users` and `parents` may be null if they are unknown. `final_sizes` may
/// be null. Otherwise it has, for each event, the size of its cascade at the horizon, or `UINT64_MAX` if
/// that is unknown.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_dataset_from_events(
    cascades: *const *const c_char,
    users: *const *const c_char,
    parents: *const *const c_char,
    times: *const f64,
    final_sizes: *const u64,
    count: usize,
    options: *const cascadence_data_options,
    out: Option<&mut MaybeUninit<*mut cascadence_dataset>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        // SAFETY: `times` is null or has `count` elements.
        let times = unsafe { borrow_slice("times", times, count) }?;
        validate_finite("times", times)?;
        // SAFETY: `final_sizes` is null or has `count` elements.
        let final_sizes = unsafe { borrow_optional_slice("final_sizes", final_sizes, count) }?;
        let final_sizes: Vec<_> = final_sizes
            .iter()
            .map(|&size| (size != u64::MAX).then_some(size))
            .collect();
        // SAFETY: `cascades` is null or has `count` C strings.
        let cascades = unsafe { borrow_str_array("cascades", cascades, count) }?;
        // SAFETY: `users` is null or has `count` elements, each null or a C string.
        let users = unsafe { borrow_nullable_strings("users", users, count) }?;
        // SAFETY: `parents` is null or has `count` elements, each null or a C string.
        let parents = unsafe { borrow_nullable_strings("parents", parents, count) }?;

        let mut table = Table::new()
            .with_column("cascade", cascades)
            .with_column("time", times);
        table = with_optional_column(table, "user", &users);
        table = with_optional_column(table, "parent", &parents);
        table = with_optional_column(table, "count", &final_sizes);
        let CascadeFormat {
            clock,
            virtual_root,
            counts,
            ..
        } = options.to_format()?;
        let format = CascadeFormat {
            clock,
            virtual_root,
            counts,
            ..CascadeFormat::default()
        };
        let mut loaded = cascades_from_table(&table, &format)?;
        loaded.data.time_unit = (options.times_are_seconds != 0).then_some(1.0);
        options.finish_dataset(loaded.data, loaded.gaps)
    })
}

/// Borrows an array whose elements may be null. The result is empty if the array itself is null.
///
/// # Safety
/// `strings` must be null or have `count` elements, each null or a C string.
unsafe fn borrow_nullable_strings<'a>(
    name: &str,
    strings: *const *const c_char,
    count: usize,
) -> Result<Vec<Option<&'a str>>> {
    // SAFETY: `strings` is null or has `count` elements.
    let pointers = unsafe { borrow_optional_slice(name, strings, count) }?;
    let borrow_element = |(element_index, &pointer)| {
        // SAFETY: each element is null or a C string.
        let string = unsafe { borrow_optional_str(name, pointer) };
        string.map_err(|error| error.with_context(message!("at index {}", index(element_index))))
    };
    pointers.iter().enumerate().map(borrow_element).collect()
}

/// Appends the column `name` to `table`, unless `values` is empty.
fn with_optional_column<'a>(table: Table<'a>, name: &str, values: &'a [impl ToCell]) -> Table<'a> {
    if values.is_empty() {
        table
    } else {
        table.with_column(name, values)
    }
}

/// Adds the covariate `name` to a data set, from an Arrow table with the columns `cascade` and `value`.
/// Each value describes its entire cascade, unless the table has the column `time`. In that case it
/// describes the event with that time, and with that `user` if events have users.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_dataset_add_covariate_arrow(
    dataset: Option<&mut cascadence_dataset>,
    name: *const c_char,
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let dataset = &mut require_non_null("dataset", dataset)?.0;
        // SAFETY: `name` is null or a C string.
        let name = unsafe { borrow_str("name", name) }?;
        add_covariate_from_table(dataset, name, &borrow_table(schema, array)?)
    })
}

/// Adds the covariate `name` to a data set, from `count` strings: numbers, categories or text. A value is
/// missing if it is null, empty or a marker such as "NA". If `times` is null, each value describes its
/// entire cascade. Otherwise it describes the event with that time and user. `users` may be null, as in
/// `cascadence_dataset_from_events`.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_dataset_add_covariate(
    dataset: Option<&mut cascadence_dataset>,
    name: *const c_char,
    cascades: *const *const c_char,
    values: *const *const c_char,
    users: *const *const c_char,
    times: *const f64,
    count: usize,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        // SAFETY: `name` is null or a C string.
        let name = unsafe { borrow_str("name", name) }?;
        // SAFETY: `cascades` is null or has `count` C strings.
        let cascades = unsafe { borrow_str_array("cascades", cascades, count) }?;
        validate_pointer("values", values, count)?;
        // SAFETY: `values` has `count` elements, each null or a C string.
        let values = unsafe { borrow_nullable_strings("values", values, count) }?;
        // SAFETY: `users` is null or has `count` elements, each null or a C string.
        let users = unsafe { borrow_nullable_strings("users", users, count) }?;
        // SAFETY: `times` is null or has `count` elements.
        let times = unsafe { borrow_optional_slice("times", times, count) }?;

        let mut table = Table::new()
            .with_column("cascade", cascades)
            .with_column("value", values);
        table = with_optional_column(table, "user", &users);
        table = with_optional_column(table, "time", times);
        add_covariate_from_table(&mut require_non_null("dataset", dataset)?.0, name, &table)
    })
}

/// Creates a data set of `cascades` simulated cascades among `users` users. Each is observed for one day,
/// and times are in seconds.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_dataset_simulate(
    cascades: usize,
    users: usize,
    seed: u64,
    out: Option<&mut MaybeUninit<*mut cascadence_dataset>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let options = SimulateOptions {
        cascades,
        users,
        seed,
    };
    create_handle(out, error, || {
        cascade::simulate(&options).map(|dataset| cascadence_dataset(dataset, None))
    })
}

/// Returns the number of cascades, or 0 if `dataset` is null.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_dataset_count(dataset: Option<&cascadence_dataset>) -> usize {
    dataset.map_or(0, |dataset| dataset.0.cascades.len())
}

/// Writes the counts of the posts that were missing from the input of `dataset`. They are 0 for a data set
/// that was simulated, selected from another or loaded from a saved file.
/// Errors: INVALID, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_dataset_thread_gaps(
    dataset: Option<&cascadence_dataset>,
    out: Option<&mut MaybeUninit<cascadence_thread_gaps>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let gaps = require_non_null("dataset", dataset)?.1.unwrap_or_default();
        require_non_null("out", out)?.write(cascadence_thread_gaps {
            incomplete_thread_count: gaps.incomplete_thread_count,
            missing_root_count: gaps.missing_root_count,
            missing_parent_count: gaps.missing_parent_count,
            missing_reply_count: gaps.missing_reply_count,
        });
        Ok(())
    })
}

/// Creates a data set of the cascades at `count` zero-based `indices`. Its observation ends at the same
/// time as that of `dataset`, so the forecast of each cascade is unchanged.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_dataset_select(
    dataset: Option<&cascadence_dataset>,
    indices: *const usize,
    count: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_dataset>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `indices` is null or has `count` elements.
        let indices = unsafe { borrow_slice("indices", indices, count) }?;
        let dataset = &require_non_null("dataset", dataset)?.0;
        dataset
            .select(indices)
            .map(|dataset| cascadence_dataset(dataset, None))
    })
}

/// Creates a table whose text column `id` has the cascades' ids, in the order of predictions.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_dataset_ids(
    dataset: Option<&cascadence_dataset>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let cascades = &require_non_null("dataset", dataset)?.0.cascades;
        Ok(create_table().with_texts("id", cascades.iter().map(|cascade| &cascade.id)))
    })
}
