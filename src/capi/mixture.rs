//! Powered Dirichlet process mixtures.

use std::mem::MaybeUninit;

use faer::MatRef;

use super::args::{require_non_null, write_array};
use super::arrow::{ArrowArray, ArrowSchema, borrow_table};
use super::exec::cascadence_exec;
use super::matrix::{borrow_matrix, cascadence_matrix};
use super::options::{cascadence_bool, init_options, mirror_options, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use crate::Result;
use crate::interaction::{Mixture, MixtureOptions};
use crate::io::{ReadOptions, points_from_table};

/// Options of `cascadence_mixture_fit`.
#[repr(C)]
pub struct cascadence_mixture_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Exponent applied to the cluster sizes.
    r: f64,
    /// Concentration: the prior weight of a new cluster.
    alpha: f64,
    /// Scale of the points around a cluster's centre, in the paper's prior. If `centre_spread` is
    /// also 0, the prior is estimated from the data.
    cluster_spread: f64,
    /// Scale of the cluster centres around 0, in the paper's prior.
    centre_spread: f64,
    /// Number of sweeps over the points; 0 for 500, or as few as 20 for large data.
    sweeps: usize,
    /// Number of random initial clusters, with the paper's prior.
    initial_clusters: usize,
    /// Random seed. The same seed gives the same clusters.
    seed: u64,
    /// Nonzero to report every Gaussian component as a cluster, even with no valley of density between them.
    keep_components: cascadence_bool,
}

mirror_options! {
    cascadence_mixture_options => MixtureOptions {
        r,
        alpha,
        sweeps,
        initial_clusters,
        seed,
        keep_components,
    }
    only_in_c { cluster_spread: 0.0, centre_spread: 0.0 }
    only_in_rust { spreads }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_mixture_options_init(
    options: *mut cascadence_mixture_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// A fitted Gaussian mixture.
pub struct cascadence_mixture(pub(super) Mixture);

/// Frees a `cascadence_mixture`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_mixture_free(_mixture: Option<Box<cascadence_mixture>>) {}

/// Fits a mixture to `points`, and writes their clusters to `labels`.
///
/// # Safety
/// `options` and `exec` must be null or initialised by their init functions. `labels` must be null or
/// writable for one element per point.
unsafe fn fit_mixture(
    points: MatRef<f64>,
    options: *const cascadence_mixture_options,
    exec: *const cascadence_exec,
    labels: *mut u64,
) -> Result<cascadence_mixture> {
    // SAFETY: `exec` is null or was initialised by its init function.
    let exec = unsafe { read_options(exec) }?;
    // SAFETY: `options` is null or was initialised by its init function.
    let c_options = unsafe { read_options(options) }?;
    let mut options = c_options.to_library_options()?;
    if c_options.cluster_spread != 0.0 || c_options.centre_spread != 0.0 {
        options.spreads = Some((c_options.cluster_spread, c_options.centre_spread));
    }
    let mixture = exec.run(|exec| Mixture::fit(points, &options, exec))?;
    if !labels.is_null() {
        // SAFETY: `labels` is writable for `points.nrows()` elements.
        unsafe { write_array("labels", labels, points.nrows(), mixture.labels()) }?;
    }
    Ok(cascadence_mixture(mixture))
}

/// Reads the coordinates in an Arrow table, and passes them to `use_points` as a matrix.
fn with_table_points<T>(
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    use_points: impl FnOnce(MatRef<f64>) -> Result<T>,
) -> Result<T> {
    let table = borrow_table(schema, array)?;
    let (names, values) = points_from_table(&table, &[], &ReadOptions::default())?.data;
    use_points(MatRef::from_row_major_slice(
        &values,
        table.row_count(),
        names.len(),
    ))
}

/// Clusters the rows of `points` (N x d, of doubles). `labels` has N elements or is null.
/// Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_mixture_fit(
    points: Option<&cascadence_matrix>,
    options: *const cascadence_mixture_options,
    exec: *const cascadence_exec,
    labels: *mut u64,
    out: Option<&mut MaybeUninit<*mut cascadence_mixture>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let points = borrow_matrix("points", points)?;
        // SAFETY: `options`, `exec` and `labels` are null or valid.
        unsafe { fit_mixture(points, options, exec, labels) }
    })
}

/// Like `cascadence_mixture_fit`, for an Arrow table with one row per point. The coordinates are all
/// columns, in order, except `id`, `label`, `class`, `cluster` and unnamed ones.
/// Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_mixture_fit_arrow(
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    options: *const cascadence_mixture_options,
    exec: *const cascadence_exec,
    labels: *mut u64,
    out: Option<&mut MaybeUninit<*mut cascadence_mixture>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        with_table_points(schema, array, |points| {
            // SAFETY: `options`, `exec` and `labels` are null or valid.
            unsafe { fit_mixture(points, options, exec, labels) }
        })
    })
}

/// Writes the most probable cluster of each row of `points` (N x d, of doubles) to the N elements
/// of `labels`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_mixture_predict(
    mixture: Option<&cascadence_mixture>,
    points: Option<&cascadence_matrix>,
    labels: *mut u64,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let mixture = &require_non_null("mixture", mixture)?.0;
        let predictions = mixture.predict(borrow_matrix("points", points)?)?;
        // SAFETY: `labels` is null or is writable for `predictions.len()` elements.
        unsafe { write_array("labels", labels, predictions.len(), &predictions) }
    })
}

/// Like `cascadence_mixture_predict`, for an Arrow table with the columns that
/// `cascadence_mixture_fit_arrow` takes.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_mixture_predict_arrow(
    mixture: Option<&cascadence_mixture>,
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    labels: *mut u64,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let mixture = &require_non_null("mixture", mixture)?.0;
        let predictions = with_table_points(schema, array, |points| mixture.predict(points))?;
        // SAFETY: `labels` is null or is writable for `predictions.len()` elements.
        unsafe { write_array("labels", labels, predictions.len(), &predictions) }
    })
}
