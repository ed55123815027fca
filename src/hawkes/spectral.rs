//! The spectral radius of a non-negative matrix, by Gelfand's formula `ρ(G) = lim ‖Gⁿ‖^(1/n)`.
//!
//! Products of non-negative matrices never cancel, so every entry keeps its relative accuracy. A
//! dense eigensolver rounds relative to the largest entry instead. On a chain of 30 dimensions with
//! 1e-20 in place of its zeros, as a fit leaves them, that moves the radius by up to 0.1.

use faer::{Mat, MatRef};

use crate::linalg::multiply_matrices;

/// The formula is evaluated at `n = 2^SQUARING_COUNT`.
const SQUARING_COUNT: u32 = 48;
/// From this many dimensions, squaring stops once the radius is known to `RELATIVE_TOLERANCE`.
const MIN_SIZE_FOR_EARLY_STOPPING: usize = 64;
const RELATIVE_TOLERANCE: f64 = 1e-12;

/// The spectral radius of the non-negative `matrix`. Infinite if any entry is infinite.
pub(super) fn spectral_radius(matrix: MatRef<f64>) -> f64 {
    if matrix.norm_max() == f64::INFINITY {
        return f64::INFINITY;
    }
    // The radius is the maximum over the strongly connected components. Entries between components
    // can dominate until those within them underflow, so each component is processed separately.
    let mut radius: f64 = 0.0;
    for members in strongly_connected_components(matrix) {
        let size = members.len();
        let block = Mat::from_fn(size, size, |i, j| matrix[(members[i], members[j])]);
        radius = radius.max(component_radius(&block));
    }
    radius
}

/// Gelfand's formula by repeated squaring, with each power scaled to a largest entry of 1.
fn component_radius(block: &Mat<f64>) -> f64 {
    let mut power = block.clone();
    let max_entry = power.norm_max();
    if power.nrows() == 1 || max_entry < f64::MIN_POSITIVE {
        return max_entry;
    }
    let mut log_radius = 0.0;
    for squaring_index in 0..SQUARING_COUNT {
        let norm = power.norm_max();
        if norm < f64::MIN_POSITIVE {
            // A component has cycles, so only underflow makes a power vanish. Keep the previous
            // estimate.
            break;
        }
        log_radius += norm.ln() / f64::from(squaring_index).exp2();
        power /= norm;
        power = multiply_matrices(power.as_ref(), power.as_ref());
        if block.nrows() >= MIN_SIZE_FOR_EARLY_STOPPING
            && let Some(radius) = find_converged_radius(block, &power)
        {
            return radius;
        }
    }
    log_radius.exp()
}

/// The radius of `block`, if its Collatz-Wielandt bounds agree. For any positive `v`, the radius is
/// between the smallest and the largest element of `G v / v`. Here `v` has the row sums of `power`.
fn find_converged_radius(block: &Mat<f64>, power: &Mat<f64>) -> Option<f64> {
    let ones = Mat::from_fn(block.nrows(), 1, |_, _| 1.0);
    let vector = multiply_matrices(power.as_ref(), ones.as_ref());
    let image = multiply_matrices(block.as_ref(), vector.as_ref());
    let ratio = |row: usize| image[(row, 0)] / vector[(row, 0)];
    let is_close = |row: usize| (ratio(row) / ratio(0) - 1.0).abs() < RELATIVE_TOLERANCE;
    (0..block.nrows()).all(is_close).then(|| ratio(0))
}

/// The strongly connected components of the graph whose edges are the positive entries of `matrix`.
fn strongly_connected_components(matrix: MatRef<f64>) -> Vec<Vec<usize>> {
    let mut components = Vec::new();
    let mut unassigned: Vec<usize> = (0..matrix.nrows()).collect();
    while let Some(&start) = unassigned.first() {
        let downstream = find_reachable(matrix, start, &unassigned);
        let upstream = find_reachable(matrix.transpose(), start, &unassigned);
        let is_member = |index: &mut usize| downstream[*index] && upstream[*index];
        components.push(unassigned.extract_if(.., is_member).collect());
    }
    components
}

/// For each index, whether a path of positive entries through `allowed` leads from `start` to it.
fn find_reachable(matrix: MatRef<f64>, start: usize, allowed: &[usize]) -> Vec<bool> {
    let mut visited = vec![false; matrix.nrows()];
    visited[start] = true;
    let mut frontier = vec![start];
    while let Some(source) = frontier.pop() {
        for &target in allowed {
            if !visited[target] && matrix[(target, source)] > 0.0 {
                visited[target] = true;
                frontier.push(target);
            }
        }
    }
    visited
}
