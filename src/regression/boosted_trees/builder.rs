//! Fitting one tree after another to the residuals of the earlier trees.

use std::ops::Range;

use rand::RngExt;

use super::columns::FeatureColumns;
use super::histogram::{DEPTH, GradientSums, Histogram, LEAF_COUNT, SPLITS_PER_PASS};
use super::tree::{ObliviousTree, TreeSplit};
use crate::random::Rng;
use crate::regression::data::TrainingSet;
use crate::simd::{AlignedBuffer, dispatch_simd};
use crate::{Result, random};

#[derive(Clone, Copy, Debug)]
pub struct BoostingOptions {
    /// Number of random splits evaluated at each level.
    pub candidate_count: usize,
    /// The splits of a tree are searched on this fraction of the rows, and on at most
    /// `max_search_rows`. Leaf values are fitted to all rows.
    pub search_fraction: f64,
    pub max_search_rows: usize,
    pub learning_rate: f32,
    /// L2 penalty on leaf values, equivalent to this many rows with a residual of 0.
    pub leaf_penalty: f32,
}

pub struct TreeBuilder<const K: usize> {
    options: BoostingOptions,
    columns: FeatureColumns,
    /// The [`GradientSums`] of each row.
    gradients: AlignedBuffer<f32>,
    /// The leaf of each row in the tree under construction.
    leaf_indices: Vec<u32>,
    rng: Rng,
}

impl<const K: usize> TreeBuilder<K> {
    pub fn new(train: TrainingSet<K>, options: &BoostingOptions, seed: u64) -> Result<Self> {
        let row_count = train.features.row_count();
        let mut gradients = AlignedBuffer::default();
        let rows = as_rows_mut::<K>(gradients.reshape(row_count, 2 * K)?);
        for (row_index, target) in train.targets.iter().enumerate() {
            let residuals = target.compute_residuals(&train.base_predictions[row_index]);
            rows[row_index] = [
                residuals.map(|residual| target.weight * residual),
                std::array::from_fn(|output| {
                    target.weight * f32::from(output < target.observed_count)
                }),
            ];
        }
        Ok(TreeBuilder {
            options: *options,
            columns: FeatureColumns::from_matrix(train.features),
            gradients,
            leaf_indices: vec![0; row_count],
            rng: random::create_rng(seed, 0),
        })
    }

    /// Fits a tree to the residuals, and subtracts its predictions from them.
    pub fn build_tree(&mut self) -> ObliviousTree<K> {
        dispatch_simd(
            #[inline(always)]
            || {
                let splits = self.select_splits();
                let leaves = self.fit_leaves();
                ObliviousTree { splits, leaves }
            },
        )
    }

    /// Selects the split of each level, and moves every row to its leaf.
    #[inline(always)]
    fn select_splits(&mut self) -> Vec<TreeSplit> {
        self.leaf_indices.fill(0);
        let search_rows = self.sample_search_rows();
        let mut splits = Vec::with_capacity(DEPTH);
        for level in 0..DEPTH {
            let candidates = self.sample_candidates();
            let split = self.find_best_split(&candidates, 1 << level, search_rows.clone());
            split.apply(&self.columns, 0, &mut self.leaf_indices);
            splits.push(split);
        }
        splits
    }

    /// Fits the value of each leaf to all its rows, and subtracts it from their residuals.
    #[inline(always)]
    fn fit_leaves(&mut self) -> Vec<[f32; K]> {
        let histogram = Histogram::from_rows(as_rows::<K>(&self.gradients), &self.leaf_indices);
        let learning_rate = self.options.learning_rate;
        let leaves: [[f32; K]; LEAF_COUNT] = std::array::from_fn(|leaf_index| {
            self.compute_leaf_values(&histogram.0[leaf_index])
                .map(|value| value * learning_rate)
        });
        let rows = as_rows_mut::<K>(&mut self.gradients);
        for ([residuals, weights], &leaf_index) in rows.iter_mut().zip(&self.leaf_indices) {
            let leaf = leaves[leaf_index as usize];
            for output in 0..K {
                residuals[output] -= weights[output] * leaf[output];
            }
        }
        leaves.into()
    }

    fn sample_search_rows(&mut self) -> Range<usize> {
        let row_count = self.leaf_indices.len();
        let search_count = (row_count as f64 * self.options.search_fraction).ceil() as usize;
        let search_count = search_count.min(self.options.max_search_rows);
        let start = self.rng.random_range(0..=row_count - search_count);
        start..start + search_count
    }

    /// Samples splits whose threshold is the value of a random feature in a random row.
    fn sample_candidates(&mut self) -> Vec<TreeSplit> {
        let sample_split = |_| {
            let feature_index = self.rng.random_range(0..self.columns.feature_count());
            let row_index = self.rng.random_range(0..self.leaf_indices.len());
            TreeSplit {
                feature_index,
                threshold: self.columns.column(feature_index)[row_index],
            }
        };
        (0..self.options.candidate_count)
            .map(sample_split)
            .collect()
    }

    /// The candidate with the highest gain on `search_rows`, which are in `leaf_count` leaves.
    #[inline(always)]
    fn find_best_split(
        &self,
        candidates: &[TreeSplit],
        leaf_count: usize,
        search_rows: Range<usize>,
    ) -> TreeSplit {
        let gradients = &as_rows::<K>(&self.gradients)[search_rows.clone()];
        let mut best_split = TreeSplit::default();
        let mut best_gain = f32::NEG_INFINITY;
        for splits in candidates.chunks(SPLITS_PER_PASS) {
            let mut cell_indices = self.leaf_indices[search_rows.clone()].to_vec();
            for split in splits {
                split.apply(&self.columns, search_rows.start, &mut cell_indices);
            }
            let histogram = Histogram::from_rows(gradients, &cell_indices);
            for (split_index, &split) in splits.iter().enumerate() {
                let mut gain = 0.0;
                for leaf_index in 0..leaf_count {
                    for child in &histogram.sum_children(leaf_index, split_index, splits.len()) {
                        gain += self.compute_gain(child);
                    }
                }
                if gain > best_gain {
                    best_split = split;
                    best_gain = gain;
                }
            }
        }
        best_split
    }

    /// The values of a leaf that minimise the penalised loss.
    #[inline(always)]
    fn compute_leaf_values(&self, [residuals, weights]: &GradientSums<K>) -> [f32; K] {
        let penalty = self.options.leaf_penalty;
        std::array::from_fn(|output| residuals[output] / (weights[output] + penalty))
    }

    /// The decrease of the penalised loss at the optimal values of a leaf.
    #[inline(always)]
    fn compute_gain(&self, sums @ [residuals, _]: &GradientSums<K>) -> f32 {
        let values = self.compute_leaf_values(sums);
        (0..K)
            .map(|output| values[output] * residuals[output])
            .sum()
    }
}

fn as_rows<const K: usize>(gradients: &[f32]) -> &[GradientSums<K>] {
    gradients.as_chunks::<K>().0.as_chunks().0
}

fn as_rows_mut<const K: usize>(gradients: &mut [f32]) -> &mut [GradientSums<K>] {
    gradients.as_chunks_mut::<K>().0.as_chunks_mut().0
}
