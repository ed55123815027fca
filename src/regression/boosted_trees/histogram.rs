//! The gradient sums that score candidate splits. Computing them is the inner loop of boosting.
//!
//! One pass over the rows scores [`SPLITS_PER_PASS`] candidates. It sums the gradients in each cell of
//! their joint partition, and the sums of each candidate are a marginal of that histogram.

use pulp::{Simd, WithSimd};

use crate::simd::{Vector, for_vectors, lane_count};

/// Number of levels of a new tree.
pub const DEPTH: usize = 5;
pub const LEAF_COUNT: usize = 1 << DEPTH;
/// With more, the histogram of the last level would not fit the L1 cache.
pub const SPLITS_PER_PASS: usize = 4;
const MAX_CELL_COUNT: usize = (LEAF_COUNT / 2) << SPLITS_PER_PASS;

/// `[weighted residuals, weights]` of one row, or their sums over a cell. An unobserved output has weight 0.
pub type GradientSums<const K: usize> = [[f32; K]; 2];

/// The [`GradientSums`] of each cell, aligned so that no vector load crosses a cache line.
#[repr(align(64))]
pub struct Histogram<const K: usize>(pub [GradientSums<K>; MAX_CELL_COUNT]);

impl<const K: usize> Histogram<K> {
    /// Sums `gradients` by `cell_indices`. Both have one element per row.
    pub fn from_rows(gradients: &[GradientSums<K>], cell_indices: &[u32]) -> Histogram<K> {
        crate::simd::detect_arch().dispatch(HistogramRows {
            gradients,
            cell_indices,
        })
    }

    /// The sums of the two children of leaf `leaf_index` under one of the `split_count` splits that were
    /// applied to the leaf indices, in order, to give the cell indices.
    #[inline(always)]
    pub fn sum_children(
        &self,
        leaf_index: usize,
        split_index: usize,
        split_count: usize,
    ) -> [GradientSums<K>; 2] {
        let cells = &self.0[leaf_index << split_count..][..1 << split_count];
        let mut children = [[[0.0; K]; 2]; 2];
        for (outcomes, cell) in cells.iter().enumerate() {
            let child = &mut children[(outcomes >> (split_count - 1 - split_index)) & 1];
            for (sum, addend) in child.as_flattened_mut().iter_mut().zip(cell.as_flattened()) {
                *sum += addend;
            }
        }
        children
    }
}

struct HistogramRows<'a, const K: usize> {
    gradients: &'a [GradientSums<K>],
    cell_indices: &'a [u32],
}

impl<const K: usize> WithSimd for HistogramRows<'_, K> {
    type Output = Histogram<K>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Histogram<K> {
        let mut histogram = Histogram([[[0.0; K]; 2]; MAX_CELL_COUNT]);
        for (gradient, &cell_index) in self.gradients.iter().zip(self.cell_indices) {
            // `cell_index` is in range, and the remainder only removes the bounds check.
            let sums = &mut histogram.0[cell_index as usize % MAX_CELL_COUNT];
            add_sums(simd, gradient, sums);
        }
        histogram
    }
}

#[inline(always)]
fn add_sums<S: Simd, const K: usize>(simd: S, addend: &GradientSums<K>, sum: &mut GradientSums<K>) {
    let (addend, sum) = (addend.as_flattened(), sum.as_flattened_mut());
    if 2 * K < lane_count::<f32, S>() {
        // Scalar additions are faster than the masked loads and stores of a partial vector.
        for (sum, addend) in sum.iter_mut().zip(addend) {
            *sum += addend;
        }
    } else {
        for_vectors!(start, count in 2 * K, lane_count::<f32, S>() => {
            Vector::load(simd, addend, start, count).add_to(sum, start, count);
        })
    }
}
