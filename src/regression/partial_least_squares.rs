//! Partial least squares regression with one output, whose cost is linear in the number of features.
//!
//! The fit with `k` components is the `k`-th iterate of conjugate gradients on the normal equations.

use super::data::FeatureMatrix;
use crate::simd::axpy;

/// The inner product, accumulated in double precision.
pub fn compute_dot_product(a: &[f32], b: &[f32]) -> f32 {
    let products = a.iter().zip(b).map(|(a, b)| f64::from(a * b));
    products.sum::<f64>() as f32
}

/// The weights of the fits with 1 to `component_count` components, to the rows at `row_indices`. The
/// features and `targets` must be centred. Once the fit is exact, its weights repeat.
pub fn fit_partial_least_squares(
    features: &FeatureMatrix,
    targets: &[f32],
    row_indices: &[usize],
    component_count: usize,
) -> Vec<Vec<f32>> {
    let rows = || row_indices.iter().map(|&index| features.row(index));
    let mut residuals: Vec<f32> = row_indices.iter().map(|&index| targets[index]).collect();
    let mut weights = vec![0.0; features.feature_count()];
    let mut direction = weights.clone();
    let mut previous_square_norm = f32::INFINITY;
    let mut path = Vec::with_capacity(component_count);
    for _ in 0..component_count {
        let mut gradient = vec![0.0; weights.len()];
        for (row, &residual) in rows().zip(&residuals) {
            axpy(&mut gradient, residual, row);
        }
        let square_norm = compute_dot_product(&gradient, &gradient);
        axpy(
            &mut gradient,
            square_norm / previous_square_norm,
            &direction,
        );
        direction = gradient;
        previous_square_norm = square_norm;

        let projections: Vec<f32> = rows()
            .map(|row| compute_dot_product(row, &direction))
            .collect();
        let step = square_norm / compute_dot_product(&projections, &projections);
        if !step.is_normal() {
            break;
        }
        axpy(&mut weights, step, &direction);
        axpy(&mut residuals, -step, &projections);
        path.push(weights.clone());
    }
    path.resize(component_count, weights);
    path
}
