//! Point forecasts of `log2(1 + increment)` at the knots, and interpolation between the knots.

use super::distribution::{Distribution, interpolate};
use super::learners::fold_ensemble::FoldEnsemble;
use super::learners::rows::FeatureRows;
use super::range::{ByKnot, KNOT_COUNT};
use crate::regression::add_scaled;
use crate::validate::validate_finite;
use crate::{Error, Result};

/// Upper bound on the base-2 logarithm of a forecast count.
pub const MAX_LOG_COUNT: f32 = 60.0;

/// The position of a horizon among the knots.
#[derive(Clone, Copy)]
pub struct KnotPosition {
    /// Index of the first knot at or after the horizon.
    pub knot_index: usize,
    /// Fraction of the interval that ends at that knot and starts at the previous knot, or at the age.
    pub fraction: f64,
}

impl KnotPosition {
    pub fn interpolate_increment(&self, log_growth: &ByKnot) -> f64 {
        let to_count = |knot: usize| f64::from(log_growth[knot]).exp2() - 1.0;
        let previous = self.knot_index.checked_sub(1).map_or(0.0, to_count);
        interpolate(previous, to_count(self.knot_index), self.fraction)
    }

    /// `log2(1 + increment)`.
    pub fn interpolate_log_growth(&self, log_growth: &ByKnot) -> f64 {
        self.interpolate_increment(log_growth).ln_1p() / 2f64.ln()
    }

    pub fn interpolate_distribution(&self, distributions: &ByKnot<Distribution>) -> Distribution {
        let next = &distributions[self.knot_index];
        match self.knot_index.checked_sub(1) {
            Some(previous_index) => distributions[previous_index].interpolate(next, self.fraction),
            None => Distribution::zero().interpolate(next, self.fraction),
        }
    }
}

/// The running maximum of `log_growth`, clamped to the range from 0 to [`MAX_LOG_COUNT`].
pub fn cumulative_max(mut log_growth: ByKnot) -> ByKnot {
    let mut maximum = 0.0;
    for value in &mut log_growth {
        *value = value.clamp(maximum, MAX_LOG_COUNT);
        maximum = value.max(maximum);
    }
    log_growth
}

/// The [`cumulative_max`] of the mean of several predictions for the same rows.
pub fn average_predictions(predictions: &[Vec<ByKnot>]) -> Vec<ByKnot> {
    let mut means = vec![[0.0; KNOT_COUNT]; predictions[0].len()];
    for rows in predictions {
        for (mean, row) in means.iter_mut().zip(rows) {
            add_scaled(mean, row, 1.0 / predictions.len() as f32);
        }
    }
    means.into_iter().map(cumulative_max).collect()
}

/// The mean prediction of `ensembles` for each row.
pub fn predict_log_growth(ensembles: &[FoldEnsemble], rows: &FeatureRows) -> Result<Vec<ByKnot>> {
    let predictions = ensembles.iter().map(|ensemble| ensemble.predict(rows));
    let means = average_predictions(&predictions.collect::<Result<Vec<_>>>()?);
    validate_forecast(means.as_flattened())?;
    Ok(means)
}

/// Fails with a numerical error if any of `values` is NaN or infinite.
pub fn validate_forecast(values: &[f32]) -> Result<()> {
    validate_finite("forecast", values).map_err(|error| Error::numerical(error.to_message()))
}
