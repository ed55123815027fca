//! Features in column-major order, in which one split is applied to many rows at once.

use std::ops::Range;

use crate::regression::data::FeatureMatrix;

/// A column-major copy of consecutive rows of a [`FeatureMatrix`].
pub struct FeatureColumns {
    row_count: usize,
    feature_count: usize,
    values: Vec<f32>,
}

impl FeatureColumns {
    /// Copies the range `rows` of `features`.
    pub fn from_row_range(features: &FeatureMatrix, rows: Range<usize>) -> FeatureColumns {
        let (row_count, feature_count) = (rows.len(), features.feature_count());
        let mut values = vec![0.0; row_count * feature_count];
        for (offset, row_index) in rows.enumerate() {
            let columns = values.chunks_exact_mut(row_count);
            for (column, &value) in columns.zip(features.row(row_index)) {
                column[offset] = value;
            }
        }
        FeatureColumns {
            row_count,
            feature_count,
            values,
        }
    }

    pub fn from_matrix(features: &FeatureMatrix) -> FeatureColumns {
        FeatureColumns::from_row_range(features, 0..features.row_count())
    }

    pub fn feature_count(&self) -> usize {
        self.feature_count
    }

    #[inline(always)]
    pub fn column(&self, feature_index: usize) -> &[f32] {
        &self.values[feature_index * self.row_count..][..self.row_count]
    }
}
