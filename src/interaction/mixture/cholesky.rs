//! Upper Cholesky factors `U` of scatter matrices `S = UᵀU`, stored row-major.

use crate::simd::dispatch_simd;

/// A pivot that falls below this fraction of its diagonal entry has lost too much precision.
pub const MIN_PIVOT_RATIO: f64 = 1e-6;

#[inline(always)]
fn subtract_scaled(values: &mut [f64], factor: f64, terms: &[f64]) {
    for (value, term) in values.iter_mut().zip(terms) {
        *value -= factor * term;
    }
}

/// Adds `v vᵀ` to the upper triangle of `matrix`.
pub fn add_outer_product(matrix: &mut [f64], vector: &[f64]) {
    dispatch_simd(
        #[inline(always)]
        || {
            for (j, row) in matrix.chunks_exact_mut(vector.len()).enumerate() {
                subtract_scaled(&mut row[j..], -vector[j], &vector[j..]);
            }
        },
    );
}

/// Overwrites the upper triangle of `matrix` with its factor. Returns false if that is unstable.
pub fn factorise(matrix: &mut [f64], dimension: usize) -> bool {
    dispatch_simd(
        #[inline(always)]
        || {
            for j in 0..dimension {
                let (earlier_rows, later_rows) = matrix.split_at_mut(j * dimension);
                let row = &mut later_rows[j..dimension];
                let diagonal = row[0];
                for earlier in earlier_rows.chunks_exact(dimension) {
                    subtract_scaled(row, earlier[j], &earlier[j..]);
                }
                if row[0].is_nan() || row[0] <= MIN_PIVOT_RATIO * diagonal {
                    return false;
                }
                let scale = row[0].sqrt().recip();
                row.iter_mut().for_each(|entry| *entry *= scale);
            }
            true
        },
    )
}

/// Overwrites `residuals` with `U⁻ᵀ r`, and returns `rᵀ S⁻¹ r`. The entries before `first_nonzero`
/// must be zero.
pub fn whiten(factor: &[f64], residuals: &mut [f64], first_nonzero: usize) -> f64 {
    dispatch_simd(
        #[inline(always)]
        || {
            let mut distance = 0.0;
            let rows = factor.chunks_exact(residuals.len());
            for (j, row) in rows.enumerate().skip(first_nonzero) {
                let whitened = residuals[j] / row[j];
                residuals[j] = whitened;
                distance += whitened * whitened;
                subtract_scaled(&mut residuals[j + 1..], whitened, &row[j + 1..]);
            }
            distance
        },
    )
}

/// Rank-one update of `factor` to that of `S + sign v vᵀ`, overwriting `vector`. Returns false if the
/// update is unstable.
pub fn update_factor(factor: &mut [f64], vector: &mut [f64], sign: f64) -> bool {
    dispatch_simd(
        #[inline(always)]
        || {
            for (j, row) in factor.chunks_exact_mut(vector.len()).enumerate() {
                let sine = vector[j] / row[j];
                let cosine_squared = 1.0 + sign * sine * sine;
                if cosine_squared < MIN_PIVOT_RATIO {
                    return false;
                }
                let cosine = cosine_squared.sqrt();
                let secant = cosine.recip();
                row[j] *= cosine;
                for (entry, value) in row[j + 1..].iter_mut().zip(&mut vector[j + 1..]) {
                    *entry = (*entry + sign * sine * *value) * secant;
                    *value = cosine * *value - sine * *entry;
                }
            }
            true
        },
    )
}
