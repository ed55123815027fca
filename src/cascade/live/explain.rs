//! The contribution of each feature group to a forecast.
//!
//! Contributions are Shapley values on the scale of `log2(1 + increment)`. A group is removed by
//! replacing its features with their means over the training cascades of the same age.

use super::growth::{KnotPosition, predict_log_growth};
use super::learners::age_ridge::AgeRidge;
use super::learners::fold_ensemble::FoldEnsemble;
use super::learners::rows::FeatureRows;
use crate::Result;
use crate::cascade::features::{FeatureGroup, FeatureSelection};

const GROUPS: [FeatureGroup; 5] = [
    FeatureGroup::Timing,
    FeatureGroup::Tree,
    FeatureGroup::Calendar,
    FeatureGroup::Users,
    FeatureGroup::Covariates,
];
/// A subset of [`GROUPS`] is a bit mask.
const SUBSET_COUNT: usize = 1 << GROUPS.len();

/// Contributions that sum to `log2(1 + increment)`. A contribution of 1 about doubles the increment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The forecast for an average cascade of the same age.
    pub base: f64,
    /// Contribution of the number and the times of the events.
    pub timing: f64,
    /// Contribution of the shape of the reshare tree.
    pub tree: f64,
    /// Contribution of the time of day, the day of the week and the date.
    pub calendar: f64,
    /// Contribution of the users' history in earlier cascades.
    pub users: f64,
    /// Contribution of the covariates.
    pub covariates: f64,
}

/// Explains the forecast from row `row_index` of `rows` at each of `positions`.
pub(super) fn explain_forecast(
    ensembles: &[FoldEnsemble],
    features: &FeatureSelection,
    rows: &FeatureRows,
    row_index: usize,
    positions: &[KnotPosition],
) -> Result<Vec<Explanation>> {
    let subset_rows = build_subset_rows(&ensembles[0].ridge, features, rows, row_index);
    let log_growth = predict_log_growth(ensembles, &subset_rows)?;
    let explain_position = |position: &KnotPosition| {
        let to_log_increment = |growth| position.interpolate_log_growth(growth);
        let subset_values: Vec<f64> = log_growth.iter().map(to_log_increment).collect();
        let [timing, tree, calendar, users, covariates] =
            std::array::from_fn(|group_index| compute_shapley_value(&subset_values, group_index));
        Explanation {
            base: subset_values[0],
            timing,
            tree,
            calendar,
            users,
            covariates,
        }
    };
    Ok(positions.iter().map(explain_position).collect())
}

/// One copy of row `row_index` per subset, in which the features of the other groups have their means.
fn build_subset_rows(
    ridge: &AgeRidge,
    features: &FeatureSelection,
    rows: &FeatureRows,
    row_index: usize,
) -> FeatureRows {
    let mut subset_rows = rows.select_rows(&[row_index; SUBSET_COUNT]);
    for (feature_index, feature) in features.iter().enumerate() {
        let Some(group_index) = GROUPS.iter().position(|&group| group == feature.info.group) else {
            continue;
        };
        let mean =
            ridge.interpolate_feature_mean(feature_index, rows.log_remaining_ratios[row_index]);
        for subset in (0..SUBSET_COUNT).filter(|subset| subset & (1 << group_index) == 0) {
            subset_rows.features.row_mut(subset)[feature_index] = mean;
        }
    }
    subset_rows
}

/// The marginal contribution of group `group_index`, averaged over all permutations of the groups.
fn compute_shapley_value(subset_values: &[f64], group_index: usize) -> f64 {
    let factorial = |count: usize| (1..=count).product::<usize>() as f64;
    let bit = 1 << group_index;
    let mut value = 0.0;
    for subset in (0..SUBSET_COUNT).filter(|subset| subset & bit == 0) {
        let subset_size = subset.count_ones() as usize;
        let permutation_count = factorial(subset_size) * factorial(GROUPS.len() - 1 - subset_size);
        value += permutation_count / factorial(GROUPS.len())
            * (subset_values[subset | bit] - subset_values[subset]);
    }
    value
}
