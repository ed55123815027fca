//! Features and targets.

use crate::simd::dispatch_simd;

/// A row-major matrix with one row per example.
#[derive(Clone)]
pub struct FeatureMatrix {
    row_count: usize,
    feature_count: usize,
    values: Vec<f32>,
}

impl FeatureMatrix {
    /// An empty matrix with memory reserved for `row_capacity` rows.
    pub fn with_capacity(row_capacity: usize, feature_count: usize) -> FeatureMatrix {
        FeatureMatrix {
            row_count: 0,
            feature_count,
            values: Vec::with_capacity(row_capacity * feature_count),
        }
    }

    /// Copies `rows`, each of length `feature_count`.
    pub fn from_rows<'a>(feature_count: usize, rows: impl Iterator<Item = &'a [f32]>) -> Self {
        let mut matrix = FeatureMatrix::with_capacity(rows.size_hint().0, feature_count);
        for row in rows {
            matrix.push_row_with(|values| values.extend(row));
        }
        matrix
    }

    /// Appends a row. `append_values` must push exactly `feature_count` values.
    pub fn push_row_with(&mut self, append_values: impl FnOnce(&mut Vec<f32>)) {
        append_values(&mut self.values);
        self.row_count += 1;
        assert_eq!(self.values.len(), self.row_count * self.feature_count);
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    pub fn feature_count(&self) -> usize {
        self.feature_count
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn row(&self, row_index: usize) -> &[f32] {
        &self.values[row_index * self.feature_count..][..self.feature_count]
    }

    pub fn row_mut(&mut self, row_index: usize) -> &mut [f32] {
        &mut self.values[row_index * self.feature_count..][..self.feature_count]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.row_count).map(|row_index| self.row(row_index))
    }
}

/// The `K` non-negative target values of one row, which may be right-censored.
#[derive(Clone, Copy, Debug)]
pub struct Target<const K: usize> {
    pub values: [f32; K],
    /// Only the first `observed_count` values are observed. The loss ignores the others.
    pub observed_count: usize,
    /// Weight of the row in the training loss.
    pub weight: f32,
}

impl<const K: usize> Target<K> {
    /// `values − predictions`, with 0 for each unobserved value.
    #[inline(always)]
    pub fn compute_residuals(&self, predictions: &[f32; K]) -> [f32; K] {
        // A selection instead of a loop of variable length, so that it is vectorised.
        std::array::from_fn(|output| {
            let residual = self.values[output] - predictions[output];
            let is_observed = (output as u32) < self.observed_count as u32;
            if is_observed { residual } else { 0.0 }
        })
    }
}

/// Features with their targets, under squared loss.
#[derive(Clone, Copy)]
pub struct TrainingSet<'a, const K: usize> {
    pub features: &'a FeatureMatrix,
    pub targets: &'a [Target<K>],
    /// For each row, the prediction that the learner's output is added to.
    pub base_predictions: &'a [[f32; K]],
}

/// The unweighted mean squared error over the observed target values. Negative predictions are
/// clipped to 0.
pub fn compute_mean_squared_error<const K: usize>(
    predictions: &[[f32; K]],
    targets: &[Target<K>],
) -> f64 {
    dispatch_simd(
        #[inline(always)]
        || {
            let mut sums = [0.0; K];
            let mut observed_count = 0;
            for (prediction, target) in predictions.iter().zip(targets) {
                let mut clipped = *prediction;
                for value in &mut clipped {
                    // Unlike `max`, the comparison propagates a NaN.
                    *value = if *value < 0.0 { 0.0 } else { *value };
                }
                for (sum, residual) in sums.iter_mut().zip(&target.compute_residuals(&clipped)) {
                    *sum += f64::from(residual * residual);
                }
                observed_count += target.observed_count;
            }
            sums.iter().sum::<f64>() / observed_count.max(1) as f64
        },
    )
}

/// Adds `scale × addend` to `sum`.
pub fn add_scaled<const K: usize>(sum: &mut [f32; K], addend: &[f32; K], scale: f32) {
    for (sum, addend) in sum.iter_mut().zip(addend) {
        *sum += scale * addend;
    }
}
