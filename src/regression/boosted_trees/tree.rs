//! One oblivious tree.

use super::columns::FeatureColumns;
use crate::error::ensure;
use crate::regression::regressor::validate_feature_index;
use crate::validate::validate_finite;
use crate::{Real, Result};

/// The test `features[feature_index] > threshold`.
#[derive(Clone, Copy, Debug, Default)]
pub struct TreeSplit {
    pub feature_index: usize,
    pub threshold: f32,
}

impl TreeSplit {
    /// Appends the outcome of the test to each of `leaf_indices`, as its least significant bit. They belong
    /// to the rows of `columns` from `first_row` on.
    #[inline(always)]
    pub(super) fn apply(
        self,
        columns: &FeatureColumns,
        first_row: usize,
        leaf_indices: &mut [u32],
    ) {
        let values = &columns.column(self.feature_index)[first_row..];
        for (leaf_index, &value) in leaf_indices.iter_mut().zip(values) {
            *leaf_index = 2 * *leaf_index + u32::from(value > self.threshold);
        }
    }
}

/// A tree in which all nodes of a level have the same split.
///
/// The leaf index of a row has one bit per split, the first split's being the most significant. A
/// bit is set if the feature exceeds the threshold.
#[derive(Clone, Debug)]
pub struct ObliviousTree<const K: usize> {
    pub splits: Vec<TreeSplit>,
    pub leaves: Vec<[f32; K]>,
}

impl<const K: usize> ObliviousTree<K> {
    pub(super) fn validate(&self, feature_count: usize) -> Result<()> {
        let depth = self.splits.len();
        ensure!(
            1usize.checked_shl(depth as u32) == Some(self.leaves.len()),
            "{} of a tree of depth {depth} must have length 2^{depth}, got {}",
            parameter("leaves"),
            value(self.leaves.len())
        );
        for split in &self.splits {
            validate_feature_index(split.feature_index, feature_count)?;
        }
        validate_finite("leaves", self.leaves.as_flattened())
    }

    /// Adds the output for each row of `columns` to `predictions`. `leaf_indices` is scratch space of the
    /// same length.
    #[inline(always)]
    pub(super) fn add_predictions<T: Real>(
        &self,
        columns: &FeatureColumns,
        leaf_indices: &mut [u32],
        predictions: &mut [[T; K]],
    ) {
        leaf_indices.fill(0);
        for split in &self.splits {
            split.apply(columns, 0, leaf_indices);
        }
        let leaves = self.leaves.as_slice();
        for (prediction, &leaf_index) in predictions.iter_mut().zip(&*leaf_indices) {
            // The copy shows that the leaf does not alias `prediction`, so the loop is one vector addition.
            let leaf = leaves[leaf_index as usize];
            for output in 0..K {
                prediction[output] += T::from_f64(leaf[output].into());
            }
        }
    }
}
