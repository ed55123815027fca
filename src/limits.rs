//! Size limits. A call that exceeds one returns [`Error::Limit`] before it does any work.

use crate::error::{ensure, message};
use crate::{Error, Result};

/// Steps in an anonymous walk.
pub const WALK_STEPS: usize = 10;
/// Walks sampled from each node.
pub const WALKS_PER_NODE: usize = 10_000;
/// Width of a network layer, and number of structural topics.
pub const WIDTH: usize = 8192;
/// Entries of one dense matrix or table.
pub const ENTRIES: usize = 1 << 31;
/// Worker threads.
pub const THREADS: usize = 1024;
/// Particles of a sequential Monte Carlo filter.
pub const PARTICLES: usize = 4096;
/// Kernels in a bank.
pub const KERNELS: usize = 64;
/// Dimensions of a Hawkes process, and columns of a mixture's points.
pub const DIMENSIONS: usize = 1000;
/// Covariates of a cascade model.
pub const COVARIATES: usize = 4096;
/// Events, documents or cascades' nodes in one simulation.
pub const EVENTS: usize = 100_000_000;
/// Words in one document.
pub const DOCUMENT_WORDS: usize = 1_000_000;
/// Bytes in one line or record of an input file.
pub const LINE_BYTES: usize = 256 << 20;
/// Bytes in the window of a Zstandard frame. Reddit's dumps use this size.
pub const ZSTD_WINDOW_BYTES: u64 = 1 << 31;

/// Fails unless `1 <= count <= max_count`. `name` is the parameter to report.
pub(crate) fn validate_count(name: &str, count: usize, max_count: usize) -> Result<()> {
    ensure!(
        count >= 1,
        "{} must be at least 1, got {}",
        parameter(name),
        value(count)
    );
    ensure!(
        count <= max_count,
        Limit: "{} is {}, which exceeds the limit of {max_count}", parameter(name), value(count)
    );
    Ok(())
}

/// Fails if `count` exceeds [`COVARIATES`].
pub(crate) fn validate_covariate_count(count: usize) -> Result<()> {
    ensure!(
        count <= COVARIATES,
        Limit: "{} has {} columns, which exceeds the limit of {COVARIATES}", parameter("covariates"), value(count)
    );
    Ok(())
}

/// Returns the number of entries in an array of `shape`. Fails if it exceeds [`ENTRIES`].
pub(crate) fn count_entries(name: &str, shape: &[usize]) -> Result<usize> {
    let count = shape.iter().copied().try_fold(1, usize::checked_mul);
    match count {
        Some(count) if count <= ENTRIES => Ok(count),
        _ => Err(Error::Limit(message!(
            "{} of shape {} exceeds the limit of {ENTRIES} entries",
            parameter(name),
            value(format!("{shape:?}"))
        ))),
    }
}

/// Reserves capacity for `additional` elements. Returns an error where `Vec::reserve` would abort.
pub(crate) fn try_reserve<T>(values: &mut Vec<T>, additional: usize) -> Result<()> {
    values.try_reserve(additional).map_err(|_| {
        let megabytes = additional.saturating_mul(size_of::<T>()) / 1_000_000;
        Error::Limit(message!("cannot allocate {} MB", value(megabytes)))
    })
}

/// Allocates an array of `shape` filled with `value`. Returns an error where `vec!` would abort.
pub(crate) fn allocate_filled<T: Clone>(name: &str, shape: &[usize], value: T) -> Result<Vec<T>> {
    let entry_count = count_entries(name, shape)?;
    let mut array = Vec::new();
    try_reserve(&mut array, entry_count)?;
    array.resize(entry_count, value);
    Ok(array)
}

/// Fails unless `byte_count` bytes can be allocated now. Guards code that has no fallible allocation.
pub(crate) fn check_allocation(byte_count: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    try_reserve(&mut probe, byte_count)?;
    // The compiler may remove an allocation that nothing reads.
    std::hint::black_box(&probe);
    Ok(())
}
