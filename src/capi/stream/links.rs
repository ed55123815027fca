//! Significant links between topics.

use std::mem::MaybeUninit;

use super::cascadence_stream;
use crate::Exec;
use crate::capi::args::{borrow_slice, require_non_null};
use crate::capi::exec::cascadence_exec;
use crate::capi::options::{init_options, mirror_options, read_options};
use crate::capi::status::{cascadence_error, cascadence_status, create_handle};
use crate::capi::table::{cascadence_table, create_table};
use crate::stream::{LinkOptions, TopicLink, find_links};

/// Options of `cascadence_find_links` and `cascadence_stream_links`.
#[repr(C)]
pub struct cascadence_link_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Expected fraction of false links among those that are listed.
    false_discovery_rate: f64,
    /// Unit of the times in seconds, for the topics' daily profiles; 0 to infer it.
    time_unit: f64,
}

mirror_options! {
    cascadence_link_options => LinkOptions { false_discovery_rate, time_unit }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_link_options_init(
    options: *mut cascadence_link_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

fn create_link_table(links: Vec<TopicLink>) -> cascadence_table {
    let column = |get_value: fn(&TopicLink) -> f64| links.iter().map(get_value);
    create_table()
        .with_numbers("source", column(|link| link.source as f64))
        .with_numbers("target", column(|link| link.target as f64))
        .with_numbers("strength", column(|link| link.strength))
        .with_numbers("lag", column(|link| link.lag))
        .with_numbers("strength_low", column(|link| link.strength_interval[0]))
        .with_numbers("strength_high", column(|link| link.strength_interval[1]))
        .with_numbers("lag_low", column(|link| link.lag_interval[0]))
        .with_numbers("lag_high", column(|link| link.lag_interval[1]))
        .with_numbers("documents", column(|link| link.documents.round()))
        .with_numbers("q_value", column(|link| link.q_value))
}

/// Creates a table of the significant links among `count` documents with the given `times` and
/// `topics`. Its columns are `source`, `target`, `strength`, `lag`, the 95% intervals `strength_low`,
/// `strength_high`, `lag_low` and `lag_high`, the number of `documents` that the link accounts for, and
/// `q_value`.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_find_links(
    times: *const f64,
    topics: *const u64,
    count: usize,
    options: *const cascadence_link_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_library_options()?;
        // SAFETY: `times` is null or has `count` elements.
        let times = unsafe { borrow_slice("times", times, count) }?;
        // SAFETY: `topics` is null or has `count` elements.
        let topics = unsafe { borrow_slice("topics", topics, count) }?;
        exec.run(|exec| find_links(times, topics, &options, exec))
            .map(create_link_table)
    })
}

/// Like `cascadence_find_links`, for the stream's latest 100,000 documents. A merged cluster's
/// documents count for its target.
/// Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_links(
    stream: Option<&cascadence_stream>,
    options: *const cascadence_link_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let stream = &require_non_null("stream", stream)?.0;
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_library_options()?;
        exec.run(|exec| stream.links(&options, exec))
            .map(create_link_table)
    })
}

/// Like `cascadence_stream_links`, with the default options and on the calling thread.
/// Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_stream_influences(
    stream: Option<&cascadence_stream>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let stream = &require_non_null("stream", stream)?.0;
        stream
            .links(&LinkOptions::default(), Exec::threads(1))
            .map(create_link_table)
    })
}
