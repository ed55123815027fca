//! The stream clusterer.

mod links;

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::args::{
    borrow_slice, borrow_str, borrow_str_array, clear_output_handle, require_non_null,
    validate_pointer, write_array, write_optional_output,
};
use super::arrow::{ArrowArray, ArrowSchema, borrow_table};
use super::columns::{cascadence_column_options, read_column_options};
use super::kernel::cascadence_kernel;
use super::options::{cascadence_bool, init_options, mirror_options, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, into_handle, run_guarded};
use super::table::{cascadence_table, create_table, write_optional_table};
use crate::Result;
use crate::io::documents_from_table;
use crate::stream::{
    self, Assignment, Batch, Cluster, Clusterer, SimulateOptions, StreamOptions, join_words,
};

/// Options of a stream clusterer.
#[repr(C)]
pub struct cascadence_stream_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Exponential or Gaussian kernels; null to adapt them to the stream's time scale.
    kernel: *const cascadence_kernel,
    /// Exponent applied to the cluster intensities.
    r: f64,
    /// Per-word concentration of a symmetric Dirichlet prior; 0 to learn the prior.
    theta0: f64,
    /// Vocabulary size for the `theta0` prior; 0 if unknown.
    vocabulary: usize,
    /// The rate of new clusters; 0 to learn it.
    lambda0: f64,
    /// Number of particles.
    particles: usize,
    /// Nonzero to let clusters excite each other.
    multivariate: cascadence_bool,
    /// Zero to keep the kernel weights at their initial values.
    learn_weights: cascadence_bool,
    /// Maximum number of live clusters. Beyond it, those with the lowest intensity are retired.
    max_clusters: usize,
    /// Random seed. The same seed gives the same clusters.
    seed: u64,
    /// Topic granularity, from 0.1 for broad themes to 10 for single stories.
    granularity: f64,
    /// Whitespace-separated words to ignore in addition to function words, or null.
    stop_words: *const c_char,
}

mirror_options! {
    cascadence_stream_options => StreamOptions {
        kernel,
        r,
        theta0,
        vocabulary,
        lambda0,
        particles,
        multivariate,
        learn_weights,
        max_clusters,
        seed,
        granularity,
        stop_words,
    }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_options_init(
    options: *mut cascadence_stream_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// A clusterer of a document stream.
pub struct cascadence_stream(pub(super) Clusterer);

/// Frees a `cascadence_stream`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_stream_free(_stream: Option<Box<cascadence_stream>>) {}

/// Creates an empty clusterer.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_new(
    options: *const cascadence_stream_options,
    out: Option<&mut MaybeUninit<*mut cascadence_stream>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?.to_library_options()?;
        Clusterer::new(options).map(cascadence_stream)
    })
}

pub(super) fn build_cluster_table(clusters: &[Cluster]) -> cascadence_table {
    let column = |value: fn(&Cluster) -> f64| clusters.iter().map(value);
    let words = clusters.iter().map(|cluster| join_words(&cluster.words));
    create_table()
        .with_numbers("cluster", column(|cluster| cluster.id as f64))
        .with_numbers("documents", column(|cluster| cluster.documents as f64))
        .with_numbers("birth", column(|cluster| cluster.birth))
        .with_numbers("last", column(|cluster| cluster.last))
        .with_numbers("intensity", column(|cluster| cluster.intensity))
        .with_numbers("trend", column(|cluster| cluster.trend))
        .with_texts("words", words)
        .with_texts("typical", clusters.iter().map(|cluster| &cluster.typical))
        .with_numbers(
            "merged_into",
            column(|cluster| cluster.merged_into.map_or(f64::NAN, |id| id as f64)),
        )
        .with_numbers("surge", column(|cluster| cluster.surge))
}

/// Runs `assign` on `stream`, and writes the optional outputs `cluster` and `retired`.
fn push_document(
    stream: Option<&mut cascadence_stream>,
    cluster: Option<&mut MaybeUninit<u64>>,
    retired: Option<&mut *mut cascadence_table>,
    assign: impl FnOnce(&mut Clusterer) -> Result<Assignment>,
) -> Result<()> {
    let assignment = assign(&mut require_non_null("stream", stream)?.0)?;
    write_optional_output(cluster, assignment.cluster);
    if !assignment.retired.is_empty() {
        write_optional_table(retired, || build_cluster_table(&assignment.retired));
    }
    Ok(())
}

/// Assigns a document of `count` words to a cluster, and writes the cluster id to `cluster`. A late
/// document is assigned at the stream's current time, and a rejected one leaves the state
/// unchanged. `retired` receives null, or a table of the clusters that decayed or merged, with the
/// columns of `cascadence_stream_clusters`; the caller frees it. Either output may be null.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_push(
    stream: Option<&mut cascadence_stream>,
    time: f64,
    words: *const *const c_char,
    count: usize,
    cluster: Option<&mut MaybeUninit<u64>>,
    retired: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let retired = clear_output_handle(retired);
    run_guarded(error, || {
        // SAFETY: `words` is null or has `count` C strings.
        let words = unsafe { borrow_str_array("words", words, count) }?;
        push_document(stream, cluster, retired, |stream| stream.push(time, &words))
    })
}

/// Tokenises the raw text `document`, assigns it to a cluster, and writes the cluster id to
/// `cluster`. `cascadence_stream_push` describes late documents and `retired`. Either output may be
/// null.
/// Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_push_text(
    stream: Option<&mut cascadence_stream>,
    time: f64,
    document: *const c_char,
    cluster: Option<&mut MaybeUninit<u64>>,
    retired: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let retired = clear_output_handle(retired);
    run_guarded(error, || {
        // SAFETY: `document` is null or a C string.
        let document = unsafe { borrow_str("document", document) }?;
        push_document(stream, cluster, retired, |stream| {
            stream.push_text(time, document)
        })
    })
}

/// Clusters `count` raw-text `documents` as a batch, in any time order, and writes their cluster
/// ids to `clusters`. This is more accurate than online assignment. Unless `out` is null, it
/// receives a clusterer that holds these clusters, for queries or further documents.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_refine(
    options: *const cascadence_stream_options,
    times: *const f64,
    documents: *const *const c_char,
    count: usize,
    clusters: *mut u64,
    out: Option<&mut MaybeUninit<*mut cascadence_stream>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let out = clear_output_handle(out);
    run_guarded(error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        // SAFETY: `times` is null or has `count` elements.
        let times = unsafe { borrow_slice("times", times, count) }?;
        validate_pointer("clusters", clusters, count)?;
        let mut batch = Batch::new(options.to_library_options()?)?;
        // SAFETY: `documents` is null or has `count` C strings.
        let documents = unsafe { borrow_str_array("documents", documents, count) }?;
        for (&time, document) in times.iter().zip(documents) {
            batch.add_text(time, document)?;
        }
        // SAFETY: `clusters` is null or is writable for `count` elements.
        unsafe { refine_batch(batch, count, clusters, out) }
    })
}

/// Like `cascadence_stream_refine`, for an Arrow table with the columns `time` and `text`. The text can
/// also be a list of words. `clusters` has one element per row.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_refine_arrow(
    options: *const cascadence_stream_options,
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    column_options: *const cascadence_column_options,
    clusters: *mut u64,
    out: Option<&mut MaybeUninit<*mut cascadence_stream>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let out = clear_output_handle(out);
    run_guarded(error, || {
        // SAFETY: `options` is null or was initialised by its init function.
        let options = unsafe { read_options(options) }?;
        // SAFETY: `column_options` is null or was initialised by its init function.
        let column_options = unsafe { read_column_options(column_options) }?;
        let table = borrow_table(schema, array)?;
        validate_pointer("clusters", clusters, table.row_count())?;
        let mut batch = Batch::new(options.to_library_options()?)?;
        documents_from_table(&table, &column_options, |document| {
            document.add_to(&mut batch)
        })?;
        // SAFETY: `clusters` is null or is writable for one element per row.
        unsafe { refine_batch(batch, table.row_count(), clusters, out) }
    })
}

/// Clusters `batch`, and writes the outputs of `cascadence_stream_refine`.
///
/// # Safety
/// `clusters` must be null or writable for `document_count` elements.
unsafe fn refine_batch(
    batch: Batch,
    document_count: usize,
    clusters: *mut u64,
    out: Option<&mut *mut cascadence_stream>,
) -> Result<()> {
    let refined = batch.refine();
    // SAFETY: the caller guarantees the same condition.
    unsafe { write_array("clusters", clusters, document_count, refined.clusters()) }?;
    if let Some(out) = out {
        *out = into_handle(cascadence_stream(refined.clusterer()));
    }
    Ok(())
}

/// Creates a table of the live clusters, with the columns `cluster`, `documents`, `birth`, `last`,
/// `intensity` and `trend`; the text columns `words` (the top `word_count` words) and `typical` (an
/// exemplar document); `merged_into`, which is NaN unless the cluster ended by merging; and
/// `surge`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_stream_clusters(
    stream: Option<&cascadence_stream>,
    word_count: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let stream = &require_non_null("stream", stream)?.0;
        Ok(build_cluster_table(&stream.clusters(word_count)))
    })
}

/// Creates a table of up to `count` rising clusters, ordered by `surge`, with `word_count` top
/// words each. It has the columns of `cascadence_stream_clusters`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_stream_trending(
    stream: Option<&cascadence_stream>,
    count: usize,
    word_count: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let stream = &require_non_null("stream", stream)?.0;
        Ok(build_cluster_table(&stream.trending(count, word_count)))
    })
}

/// Creates a table of the live clusters at `time`, which must not precede the stream's current
/// time. Its columns are `cluster`, `intensity`, and the `probability` that a document of the
/// `count` given `words` would join the cluster.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_stream_query(
    stream: Option<&cascadence_stream>,
    time: f64,
    words: *const *const c_char,
    count: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `words` is null or has `count` C strings.
        let words = unsafe { borrow_str_array("words", words, count) }?;
        let stream = &require_non_null("stream", stream)?.0;
        let rates = stream.intensities(time)?;
        let probabilities = stream.probabilities(time, &words)?;
        Ok(create_table()
            .with_numbers("cluster", rates.iter().map(|&(id, _)| id as f64))
            .with_numbers("intensity", rates.iter().map(|&(_, rate)| rate))
            .with_numbers(
                "probability",
                probabilities.iter().map(|&(_, probability)| probability),
            ))
    })
}

/// Simulates the two-cluster stream of the PDHP paper. Creates a table with the columns `time`,
/// `text` (text), `label` and `text_label`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_stream_simulate(
    vocabulary_overlap: f64,
    temporal_overlap: f64,
    decorrelated: f64,
    seed: u64,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    let options = SimulateOptions {
        vocabulary_overlap,
        temporal_overlap,
        decorrelated,
        seed,
        ..Default::default()
    };
    create_handle(out, error, || {
        let simulation = stream::simulate(&options)?;
        let documents = || simulation.documents.iter();
        Ok(create_table()
            .with_numbers("time", documents().map(|document| document.time))
            .with_texts("text", documents().map(|document| document.words.join(" ")))
            .with_numbers(
                "label",
                simulation.time_labels.iter().map(|&label| label as f64),
            )
            .with_numbers(
                "text_label",
                simulation.text_labels.iter().map(|&label| label as f64),
            ))
    })
}
