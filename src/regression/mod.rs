//! Regression with `K` outputs: ridge regression, boosted trees and a multilayer perceptron.
//!
//! Each fitted model is a [`Regressor`], which adds its output to a base prediction. The iterative
//! learners share the signature `fit(train, validation, options, stopping_rule, seed, task)`.

mod boosted_trees;
mod data;
mod mlp;
mod partial_least_squares;
mod regressor;
mod ridge;
#[cfg(test)]
mod tests;

pub use boosted_trees::{BoostedTrees, BoostingOptions, ObliviousTree, TreeSplit};
pub use data::{FeatureMatrix, Target, TrainingSet, add_scaled, compute_mean_squared_error};
pub use mlp::{MlpOptions, MlpRegressor, RowLoss};
pub use partial_least_squares::{compute_dot_product, fit_partial_least_squares};
pub use regressor::{Regressor, validate_feature_index};
pub use ridge::{NormalEquations, Ridge, RidgeTerm, WeightedRow};
