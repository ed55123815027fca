//! The events of a point process, and their observation window.

use std::mem::MaybeUninit;
use std::ptr::null;

use crate::Result;
use crate::capi::args::{
    borrow_optional_slice, borrow_slice, clear_output_handle, require_non_null,
    write_optional_output,
};
use crate::capi::arrow::{ArrowArray, ArrowSchema, borrow_table};
use crate::capi::columns::{cascadence_column_options, read_column_options};
use crate::capi::options::{init_options, nan_to_none};
use crate::capi::status::{cascadence_error, cascadence_status, create_handle};
use crate::capi::table::{cascadence_table, create_table, write_optional_table};
use crate::hawkes::Events;
use crate::io::{Labels, events_from_table};

/// `count` events in order of time, with the observation window from `start` to `end`. Events before
/// `start` only excite later ones.
#[repr(C)]
pub struct cascadence_events {
    /// Time of each event.
    times: *const f64,
    /// Zero-based dimension of each event, or null.
    dimensions: *const u32,
    /// Mark of each event, or null.
    marks: *const f64,
    /// Number of events.
    count: usize,
    /// Start of the observation window, or -INFINITY for the first event.
    start: f64,
    /// End of the observation window, or INFINITY for the last event.
    end: f64,
}

/// Additional properties of a `cascadence_events`. A function without this argument treats the events as
/// one sequence.
#[repr(C)]
pub struct cascadence_watch_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Sequence of each event, or null. Sequences are independent realisations of one process, and times
    /// need to be in order only within each sequence.
    sequences: *const u32,
    /// The step that times were rounded to, or 0 if they are exact. If it is NaN, a fit or a check infers
    /// it from the times, and a likelihood treats the times as exact.
    resolution: f64,
    /// The start and the end of each of `gap_count` intervals in which events were not observed.
    gaps: *const f64,
    /// Number of intervals in `gaps`, which has twice as many values.
    gap_count: usize,
    /// Number of further sequences that were observed and had no events.
    empty_sequences: usize,
}

impl Default for cascadence_watch_options {
    fn default() -> Self {
        cascadence_watch_options {
            struct_size: 0,
            sequences: null(),
            resolution: f64::NAN,
            gaps: null(),
            gap_count: 0,
            empty_sequences: 0,
        }
    }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_watch_options_init(
    options: *mut cascadence_watch_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// Reads the events of an Arrow table with the column `time` and the optional columns `dimension`, `mark`
/// and `sequence`, and sorts them by time. Creates a table with those of the four columns that the input
/// has, in which dimensions and sequences are zero-based codes.
///
/// `dimension_names` receives a table whose text column `name` has the name of each dimension.
/// `time_unit` is set to 1 if the times were dates or durations, which are converted to seconds, and
/// otherwise to 0. Both may be null.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_events_from_arrow(
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    column_options: *const cascadence_column_options,
    dimension_names: Option<&mut MaybeUninit<*mut cascadence_table>>,
    time_unit: Option<&mut MaybeUninit<f64>>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    // SAFETY: the caller meets the same requirements.
    unsafe {
        cascadence_events_with_window_from_arrow(
            schema,
            array,
            column_options,
            dimension_names,
            time_unit,
            None,
            out,
            error,
        )
    }
}

/// Like `cascadence_events_from_arrow`, with the further output `window`, which may be null. It
/// receives a table with one row. `empty_sequences` is the number of sequences that a row without a
/// time declares. `start` and `end` are the first and the last time of a table with the column
/// `count`, and are otherwise infinite.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_events_with_window_from_arrow(
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    column_options: *const cascadence_column_options,
    dimension_names: Option<&mut MaybeUninit<*mut cascadence_table>>,
    time_unit: Option<&mut MaybeUninit<f64>>,
    window: Option<&mut MaybeUninit<*mut cascadence_table>>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let dimension_names = clear_output_handle(dimension_names);
    let window = clear_output_handle(window);
    create_handle(out, error, || {
        // SAFETY: `column_options` is null or was initialised by its init function.
        let column_options = unsafe { read_column_options(column_options) }?;
        let log = events_from_table(&borrow_table(schema, array)?, &column_options)?.data;
        write_optional_output(time_unit, (log.has_dates || log.has_durations).into());
        write_optional_table(dimension_names, || {
            create_table().with_texts("name", &log.dimensions.names)
        });
        write_optional_table(window, || {
            let events = log.events(f64::NEG_INFINITY, f64::INFINITY);
            create_table()
                .with_numbers("start", [events.start])
                .with_numbers("end", [events.end])
                .with_numbers("empty_sequences", [events.empty_sequences as f64])
        });
        let non_empty = |values: Vec<f64>| (!values.is_empty()).then_some(values);
        let to_numbers =
            |labels: Labels| non_empty(labels.codes.into_iter().map(f64::from).collect());
        Ok(create_table()
            .with_numbers("time", log.times)
            .with_optional_numbers("dimension", to_numbers(log.dimensions))
            .with_optional_numbers("mark", non_empty(log.marks))
            .with_optional_numbers("sequence", to_numbers(log.sequences)))
    })
}

/// Borrows `events` as one sequence.
pub(super) fn borrow_single_sequence(events: Option<&cascadence_events>) -> Result<Events<'_>> {
    borrow_events(events, &cascadence_watch_options::default())
}

/// Borrows `events`, with the sequences and the resolution in `watch`.
pub(super) fn borrow_events<'a>(
    events: Option<&'a cascadence_events>,
    watch: &cascadence_watch_options,
) -> Result<Events<'a>> {
    let events = require_non_null("events", events)?;
    // SAFETY: `watch.gaps` is null or has two values for each of `watch.gap_count` gaps.
    let gaps = unsafe { borrow_slice("gaps", watch.gaps, watch.gap_count.saturating_mul(2)) }?;
    Ok(Events {
        // SAFETY: `events.times` is null or has `events.count` values.
        times: unsafe { borrow_slice("times", events.times, events.count) }?,
        // SAFETY: `events.dimensions` is null or has `events.count` values.
        dimensions: unsafe {
            borrow_optional_slice("dimensions", events.dimensions, events.count)
        }?,
        // SAFETY: `events.marks` is null or has `events.count` values.
        marks: unsafe { borrow_optional_slice("marks", events.marks, events.count) }?,
        // SAFETY: `watch.sequences` is null or has `events.count` values.
        sequences: unsafe { borrow_optional_slice("sequences", watch.sequences, events.count) }?,
        start: events.start,
        end: events.end,
        resolution: nan_to_none(watch.resolution),
        gaps: gaps.as_chunks().0,
        empty_sequences: watch.empty_sequences,
    })
}
