//! A varying-coefficient ridge regression, whose coefficients depend on the age.
//!
//! Anchors are evenly spaced in the log remaining ratio, `ln(horizon / age − 1)`. Each has a [`Ridge`]
//! that is fitted with kernel weights, and a prediction interpolates between two anchors.

use super::rows::{FeatureRows, KnotTarget};
use crate::Result;
use crate::cascade::live::range::{ByKnot, KNOT_COUNT, SupportedRange};
use crate::cascade::live::tuning::TUNING;
use crate::error::ensure;
use crate::regression::{NormalEquations, Regressor, Ridge, WeightedRow, add_scaled};
use crate::validate::{validate_finite, validate_length, validate_positive};

/// Rows are binned by their log remaining ratio, into this many bins per step between anchors.
const BINS_PER_STEP: usize = 2;

/// The log remaining ratios of the anchors.
#[derive(Clone, Copy, Debug)]
pub struct AnchorGrid {
    pub first: f64,
    pub step: f64,
    pub anchor_count: usize,
}

impl AnchorGrid {
    /// The grid that covers the ages of `range`.
    pub fn from_range(range: &SupportedRange) -> AnchorGrid {
        let step = TUNING.ridge.anchor_step;
        let first = range
            .compute_log_remaining_ratio(range.max_age)
            .max(TUNING.ridge.min_log_remaining_ratio);
        let step_count = ((range.compute_log_remaining_ratio(range.min_age) - first) / step).ceil();
        AnchorGrid {
            first,
            step,
            anchor_count: step_count.max(1.0) as usize + 1,
        }
    }

    /// The distance from the first anchor in steps, clamped to the grid.
    fn compute_position(&self, log_remaining_ratio: f64) -> f64 {
        ((log_remaining_ratio - self.first) / self.step).clamp(0.0, (self.anchor_count - 1) as f64)
    }

    /// The index and the interpolation weight of the two anchors around `log_remaining_ratio`.
    fn find_neighbours(&self, log_remaining_ratio: f64) -> [(usize, f32); 2] {
        let position = self.compute_position(log_remaining_ratio);
        let lower_index = (position as usize).min(self.anchor_count - 2);
        let fraction = (position - lower_index as f64) as f32;
        [(lower_index, 1.0 - fraction), (lower_index + 1, fraction)]
    }
}

#[derive(Clone, Debug)]
pub struct Anchor {
    /// A regression with one term for each feature, in order.
    pub ridge: Ridge<f32, KNOT_COUNT>,
    /// The kernel-weighted mean of each feature.
    pub feature_means: Vec<f32>,
}

#[derive(Clone, Debug)]
pub struct AgeRidge {
    pub grid: AnchorGrid,
    pub anchors: Vec<Anchor>,
}

impl AgeRidge {
    pub fn validate(&self, feature_count: usize) -> Result<()> {
        validate_finite("first", &[self.grid.first])?;
        validate_positive("step", self.grid.step)?;
        ensure!(
            self.anchors.len() >= 2,
            "{} must have length at least 2, got {}",
            parameter("anchors"),
            value(self.anchors.len())
        );
        for anchor in &self.anchors {
            validate_length("weights", anchor.ridge.terms.len(), feature_count)?;
            anchor.ridge.validate(feature_count)?;
            validate_length("feature_means", anchor.feature_means.len(), feature_count)?;
            validate_finite("feature_means", &anchor.feature_means)?;
        }
        Ok(())
    }

    pub fn predict(&self, rows: &FeatureRows) -> Vec<ByKnot> {
        let predict_row = |(features, &log_remaining_ratio)| {
            let mut prediction = [0.0; KNOT_COUNT];
            for (anchor_index, weight) in self.grid.find_neighbours(log_remaining_ratio) {
                let anchor_prediction = self.anchors[anchor_index].ridge.predict_row(features);
                add_scaled(&mut prediction, &anchor_prediction, weight);
            }
            prediction
        };
        rows.features
            .rows()
            .zip(&rows.log_remaining_ratios)
            .map(predict_row)
            .collect()
    }

    /// The coefficients of a feature at `log_remaining_ratio`.
    pub fn interpolate_weights(&self, feature_index: usize, log_remaining_ratio: f64) -> ByKnot {
        let mut weights = [0.0; KNOT_COUNT];
        for (anchor_index, weight) in self.grid.find_neighbours(log_remaining_ratio) {
            add_scaled(
                &mut weights,
                &self.anchors[anchor_index].ridge.terms[feature_index].weights,
                weight,
            );
        }
        weights
    }

    /// The mean of a feature over the training rows near `log_remaining_ratio`.
    pub fn interpolate_feature_mean(&self, feature_index: usize, log_remaining_ratio: f64) -> f32 {
        let neighbours = self.grid.find_neighbours(log_remaining_ratio).into_iter();
        neighbours
            .map(|(index, weight)| weight * self.anchors[index].feature_means[feature_index])
            .sum()
    }
}

/// The normal equations of the rows that have the same bin and the same number of observed knots.
struct RowGroup {
    bin_index: usize,
    observed_count: usize,
    equations: NormalEquations<KNOT_COUNT>,
}

/// The normal equations of every anchor, which can be solved at any penalty.
pub struct AgeRidgeEquations {
    grid: AnchorGrid,
    feature_count: usize,
    groups: Vec<RowGroup>,
}

impl AgeRidgeEquations {
    pub fn new(grid: AnchorGrid, rows: &FeatureRows, targets: &[KnotTarget]) -> Self {
        let feature_count = rows.features.feature_count();
        let get_group_key = |&row_index: &usize| {
            let bin =
                grid.compute_position(rows.log_remaining_ratios[row_index]) * BINS_PER_STEP as f64;
            (bin.round() as usize, targets[row_index].observed_count)
        };
        let get_row = |&row_index: &usize| WeightedRow {
            features: rows.features.row(row_index),
            responses: targets[row_index].values.map(f64::from),
            weight: targets[row_index].weight.into(),
        };
        let build_group = |row_indices: &[usize]| {
            let (bin_index, observed_count) = get_group_key(&row_indices[0]);
            RowGroup {
                bin_index,
                observed_count,
                equations: NormalEquations::from_rows(
                    0..feature_count,
                    row_indices.iter().map(get_row),
                ),
            }
        };
        let mut row_indices: Vec<usize> = (0..rows.len()).collect();
        row_indices.sort_by_cached_key(get_group_key);
        let groups = row_indices.chunk_by(|a, b| get_group_key(a) == get_group_key(b));
        AgeRidgeEquations {
            grid,
            feature_count,
            groups: groups.map(build_group).collect(),
        }
    }

    pub fn solve(&self, penalty: f64) -> Result<AgeRidge> {
        let anchors = (0..self.grid.anchor_count).map(|index| self.solve_anchor(index, penalty));
        Ok(AgeRidge {
            grid: self.grid,
            anchors: anchors.collect::<Result<_>>()?,
        })
    }

    /// Solves from the last knot to the first. A row that is observed at a knot is also observed at all
    /// earlier knots, so the equations accumulate.
    fn solve_anchor(&self, anchor_index: usize, penalty: f64) -> Result<Anchor> {
        let mut equations = NormalEquations::from_rows(0..self.feature_count, []);
        let mut ridge = Ridge::from_dense(
            [0.0; KNOT_COUNT],
            vec![[0.0; KNOT_COUNT]; self.feature_count],
        );
        for knot_count in (1..=KNOT_COUNT).rev() {
            let mut has_new_rows = false;
            for group in self
                .groups
                .iter()
                .filter(|group| group.observed_count == knot_count)
            {
                let weight = self.compute_kernel_weight(anchor_index, group.bin_index);
                equations.add_scaled(&group.equations, weight);
                has_new_rows = true;
            }
            if !has_new_rows {
                continue;
            }
            let solution = equations.solve(penalty)?;
            for knot in 0..knot_count {
                ridge.intercepts[knot] = solution.intercepts[knot] as f32;
                for (term, solved_term) in ridge.terms.iter_mut().zip(&solution.terms) {
                    term.weights[knot] = solved_term.weights[knot] as f32;
                }
            }
        }
        let feature_means = equations
            .compute_feature_means()
            .map(|mean| mean as f32)
            .collect();
        Ok(Anchor {
            ridge,
            feature_means,
        })
    }

    fn compute_kernel_weight(&self, anchor_index: usize, bin_index: usize) -> f64 {
        let steps = bin_index as f64 / BINS_PER_STEP as f64 - anchor_index as f64;
        let distance = steps * self.grid.step / TUNING.ridge.bandwidth;
        (-0.5 * distance * distance).exp() + TUNING.ridge.weight_floor
    }
}
