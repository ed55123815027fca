//! Houston: joint inference of topics and their diffusion networks.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::args::{borrow_str, require_non_null, write_optional_output};
use super::options::{cascadence_bool, init_options, mirror_options, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::table::{cascadence_table, create_table};
use crate::interaction::{Houston, HoustonOptions, Post};
use crate::stream::{Document, join_words, tokenize};
use crate::table::to_nfc;

/// Options of `cascadence_houston_new`.
#[repr(C)]
pub struct cascadence_houston_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Exponent applied to the hazards.
    r: f64,
    /// Background hazard of posting; 0 to adapt it to the stream's delays.
    lambda0: f64,
    /// Per-word concentration of a symmetric Dirichlet prior; 0 to learn the prior.
    theta0: f64,
    /// Duration for which a post can trigger others; 0 to adapt it to the stream's delays.
    window: f64,
    /// Number of particles.
    particles: usize,
    /// Random seed. The same seed gives the same topics.
    seed: u64,
    /// Expected fraction of false edges among those that are reported.
    false_discovery_rate: f64,
    /// Nonzero to report every edge of NetRate, with no background hazard and no test.
    all_edges: cascadence_bool,
}

mirror_options! {
    cascadence_houston_options => HoustonOptions {
        r,
        lambda0,
        theta0,
        window,
        particles,
        seed,
        false_discovery_rate,
        all_edges,
    }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_houston_options_init(
    options: *mut cascadence_houston_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// A clusterer of posts into topics, each with a network between users.
pub struct cascadence_houston(pub(super) Houston);

/// Frees a `cascadence_houston`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_houston_free(_houston: Option<Box<cascadence_houston>>) {}

/// Creates an empty Houston model.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_houston_new(
    options: *const cascadence_houston_options,
    out: Option<&mut MaybeUninit<*mut cascadence_houston>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_library_options()?;
        Houston::new(options).map(cascadence_houston)
    })
}

/// Assigns a raw-text post to a topic, and writes the topic id to `cluster`, which may be null.
/// `time` must not decrease between calls.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_houston_push(
    houston: Option<&mut cascadence_houston>,
    time: f64,
    document: *const c_char,
    user: *const c_char,
    cascade: *const c_char,
    cluster: Option<&mut MaybeUninit<u64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        // SAFETY: `document` is null or a C string.
        let words = tokenize(unsafe { borrow_str("document", document) }?);
        let post = Post {
            document: Document { time, words },
            // SAFETY: `user` is null or a C string.
            user: to_nfc(unsafe { borrow_str("user", user) }?),
            // SAFETY: `cascade` is null or a C string.
            cascade: to_nfc(unsafe { borrow_str("cascade", cascade) }?),
        };
        let topic = require_non_null("houston", houston)?.0.push(&post)?;
        write_optional_output(cluster, topic);
        Ok(())
    })
}

/// Creates a table with the column `cluster`: the topic of every post so far, after all merges.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_houston_assignments(
    houston: Option<&cascadence_houston>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let topics = require_non_null("houston", houston)?.0.assignments();
        Ok(create_table().with_numbers("cluster", topics.map(|topic| topic as f64)))
    })
}

/// Creates a table with the columns `cluster` and `words` (text), which has the top `word_count`
/// words of each topic.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_houston_topics(
    houston: Option<&cascadence_houston>,
    word_count: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let topics = require_non_null("houston", houston)?.0.topics(word_count);
        Ok(create_table()
            .with_numbers("cluster", topics.iter().map(|&(id, _)| id as f64))
            .with_texts("words", topics.iter().map(|(_, words)| join_words(words))))
    })
}

/// Creates a table of the significant edges of every topic's network, with the columns `cluster`,
/// `source` (text), `target` (text), `rate` and `q_value`, which is NaN with `all_edges`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_houston_edges(
    houston: Option<&cascadence_houston>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let edges = require_non_null("houston", houston)?.0.edges()?;
        Ok(create_table()
            .with_numbers("cluster", edges.iter().map(|edge| edge.topic as f64))
            .with_texts("source", edges.iter().map(|edge| &edge.source))
            .with_texts("target", edges.iter().map(|edge| &edge.target))
            .with_numbers("rate", edges.iter().map(|edge| edge.rate))
            .with_numbers(
                "q_value",
                edges.iter().map(|edge| edge.q_value.unwrap_or(f64::NAN)),
            ))
    })
}
