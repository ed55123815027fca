//! Gradient-boosted oblivious trees under squared loss, with `K` values in each leaf.
//!
//! All nodes of a level have the same split, and each candidate split has a random threshold. Both
//! reduce the variance, which dominates the error on a few thousand noisy rows.

mod builder;
mod columns;
mod histogram;
mod tree;

pub use builder::BoostingOptions;
pub use tree::{ObliviousTree, TreeSplit};

use builder::TreeBuilder;
use columns::FeatureColumns;

use super::data::{FeatureMatrix, Target, TrainingSet, compute_mean_squared_error};
use super::regressor::Regressor;
use crate::exec::Task;
use crate::optimize::training::{IterativeLearner, StoppingRule, run_training};
use crate::simd::dispatch_simd;
use crate::{Real, Result};

/// Number of rows that pass through all trees together. Each tree is read from memory once per block, and
/// the block's features stay in the cache. A power of 2 would map all columns to the same cache sets.
const BLOCK_ROW_COUNT: usize = 480;

/// A sum of oblivious trees.
#[derive(Clone, Debug)]
pub struct BoostedTrees<const K: usize> {
    pub trees: Vec<ObliviousTree<K>>,
}

impl<const K: usize> BoostedTrees<K> {
    /// Adds one tree per round. `train` must have a row and a feature, and its rows must be in random
    /// order, because splits are searched on a contiguous range of them.
    pub fn fit(
        train: TrainingSet<K>,
        validation: Option<TrainingSet<K>>,
        options: &BoostingOptions,
        stopping_rule: StoppingRule,
        seed: u64,
        task: Task,
    ) -> Result<Self> {
        let mut booster = Booster {
            builder: TreeBuilder::new(train, options, seed)?,
            trees: Vec::new(),
            validation: validation.map(|set| ValidationState {
                columns: FeatureColumns::from_matrix(set.features),
                targets: set.targets,
                predictions: set.base_predictions.to_vec(),
            }),
        };
        let tree_count = run_training(&mut booster, stopping_rule, task)?.checkpoint;
        booster.trees.truncate(tree_count);
        Ok(BoostedTrees {
            trees: booster.trees,
        })
    }
}

impl<const K: usize> Regressor<K> for BoostedTrees<K> {
    fn validate(&self, feature_count: usize) -> Result<()> {
        self.trees
            .iter()
            .try_for_each(|tree| tree.validate(feature_count))
    }

    fn add_predictions<T: Real>(
        &self,
        features: &FeatureMatrix,
        predictions: &mut [[T; K]],
    ) -> Result<()> {
        for (block_index, block) in predictions.chunks_mut(BLOCK_ROW_COUNT).enumerate() {
            let first_row = block_index * BLOCK_ROW_COUNT;
            let columns =
                FeatureColumns::from_row_range(features, first_row..first_row + block.len());
            add_tree_predictions(&self.trees, &columns, block);
        }
        Ok(())
    }
}

/// Adds the output of each of `trees`, in order, for each row of `columns` to `predictions`.
fn add_tree_predictions<T: Real, const K: usize>(
    trees: &[ObliviousTree<K>],
    columns: &FeatureColumns,
    predictions: &mut [[T; K]],
) {
    let mut leaf_indices = vec![0; predictions.len()];
    dispatch_simd(
        #[inline(always)]
        || {
            for tree in trees {
                tree.add_predictions(columns, &mut leaf_indices, predictions);
            }
        },
    )
}

/// The state of [`BoostedTrees::fit`].
struct Booster<'a, const K: usize> {
    builder: TreeBuilder<K>,
    trees: Vec<ObliviousTree<K>>,
    validation: Option<ValidationState<'a, K>>,
}

/// The validation rows, and their predictions by the trees so far.
struct ValidationState<'a, const K: usize> {
    columns: FeatureColumns,
    targets: &'a [Target<K>],
    predictions: Vec<[f32; K]>,
}

impl<const K: usize> IterativeLearner for Booster<'_, K> {
    /// The number of trees.
    type Checkpoint = usize;

    fn run_round(&mut self, _task: Task) -> Result<()> {
        let tree = self.builder.build_tree();
        if let Some(state) = &mut self.validation {
            add_tree_predictions(
                std::slice::from_ref(&tree),
                &state.columns,
                &mut state.predictions,
            );
        }
        self.trees.push(tree);
        Ok(())
    }

    fn compute_validation_loss(&mut self, _task: Task) -> Result<Option<f64>> {
        let state = self.validation.as_ref();
        Ok(state.map(|state| compute_mean_squared_error(&state.predictions, state.targets)))
    }

    fn create_checkpoint(&self) -> usize {
        self.trees.len()
    }
}
