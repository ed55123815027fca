//! Projection of points with many columns onto their leading principal components.

use faer::{Mat, MatRef};

use super::prior::ColumnScale;
use super::tuning::TUNING;
use crate::linalg::multiply_matrices;
use crate::random::{self, Rng};
use crate::simd::{axpy, dot};

/// The number of steps of subspace iteration.
const ITERATION_COUNT: usize = 8;
/// Standardised values are clamped to this magnitude, so that their products stay finite.
const MAX_STANDARDISED_VALUE: f64 = 1e6;
/// A direction is dropped if orthogonalisation leaves less than this fraction of its norm.
const RANK_TOLERANCE: f64 = 1e-9;

/// Returns the scores of the standardised `points` on at most `projected_column_count` components.
pub fn project_points(points: &[&[f64]], scales: &[ColumnScale], rng: &mut Rng) -> Mat<f64> {
    let standardised = Mat::from_fn(points.len(), scales.len(), |row, column| {
        let scale = &scales[column];
        ((points[row][column] - scale.median) / scale.local_scale())
            .clamp(-MAX_STANDARDISED_VALUE, MAX_STANDARDISED_VALUE)
    });
    let component_count = TUNING
        .projected_column_count
        .min(points.len().div_ceil(TUNING.noise_cluster_size));
    let mut basis = Mat::from_fn(scales.len(), component_count, |_, _| {
        random::sample_normal(rng)
    });
    for _ in 0..ITERATION_COUNT {
        let scores = multiply_matrices(standardised.as_ref(), basis.as_ref());
        basis =
            orthonormalise(multiply_matrices(standardised.transpose(), scores.as_ref()).as_ref());
    }
    multiply_matrices(standardised.as_ref(), basis.as_ref())
}

/// Modified Gram-Schmidt, which drops linearly dependent columns.
fn orthonormalise(matrix: MatRef<f64>) -> Mat<f64> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for column in matrix.col_iter() {
        let mut vector: Vec<f64> = column.iter().copied().collect();
        let initial_norm = dot(&vector, &vector).sqrt();
        for earlier in &basis {
            let overlap = dot(&vector, earlier);
            axpy(&mut vector, -overlap, earlier);
        }
        let norm = dot(&vector, &vector).sqrt();
        if norm > RANK_TOLERANCE * initial_norm {
            basis.push(vector.iter().map(|entry| entry / norm).collect());
        }
    }
    Mat::from_fn(matrix.nrows(), basis.len(), |row, column| {
        basis[column][row]
    })
}
