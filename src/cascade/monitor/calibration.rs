//! Online conformal recalibration of the 80% intervals.
//!
//! The conformity score of an outcome is its position on a log scale on which the model's 10% and 90%
//! quantiles are at 0 and 1. Each end of an interval moves to the matching quantile of the recent scores.
//!
//! An outcome takes a whole horizon to mature, so there are two stages. The first uses early outcomes, which
//! are known at the model's window. The second corrects the first by its errors on mature outcomes. Neither
//! is a feedback loop, so the delay cannot make them oscillate as it does a gradient update.

use std::collections::VecDeque;

use super::tuning::{CORRECTION_PSEUDO_COUNT, ROLLING_WINDOW};
use crate::cascade::forecast::{Growth, HIGH_LEVEL, LOW_LEVEL};
use crate::cascade::live::Distribution;
use crate::metrics::quantile;

/// A value for the lower and for the upper end of an interval.
pub type ByEnd = [f64; 2];

const LEVELS: ByEnd = [LOW_LEVEL, HIGH_LEVEL];
/// The conformity scores of the model's own quantiles.
const NOMINAL_SCORES: ByEnd = [0.0, 1.0];

/// The conformity scores that the ends of an interval are moved to.
#[derive(Clone, Copy, Debug)]
pub struct Correction {
    /// The result of the first stage alone.
    pub early_scores: ByEnd,
    pub scores: ByEnd,
}

/// The origin and the unit of conformity scores, in `ln(1 + jittered count)`.
fn compute_log_scale(distribution: &Distribution) -> (f64, f64) {
    let [low, high] = LEVELS.map(|level| distribution.jittered_quantile(level).ln_1p());
    (low, (high - low).max(f64::EPSILON))
}

/// The conformity score of `jittered_count`, a count plus a uniform variable on `[0, 1)`.
pub fn compute_conformity_score(distribution: &Distribution, jittered_count: f64) -> f64 {
    let (origin, unit) = compute_log_scale(distribution);
    (jittered_count.ln_1p() - origin) / unit
}

impl Correction {
    /// The recalibrated interval of `growth`. If the model is biased, it need not contain the point forecast.
    pub fn apply(&self, growth: &Growth) -> Option<ByEnd> {
        let (origin, unit) = compute_log_scale(growth.distribution.as_ref()?);
        let [low, high] = self
            .scores
            .map(|score| (origin + score * unit).exp_m1().min(f64::MAX));
        let low = if low >= 1.0 { low.floor() } else { 0.0 };
        // A count is included if most of its jitter is, since `floor` is very conservative for small counts.
        Some([low, (high.round() - 1.0).max(low)])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Recalibration {
    /// The conformity scores of the recent early outcomes, minus [`NOMINAL_SCORES`].
    pub early_residuals: VecDeque<ByEnd>,
    /// The conformity scores of the recent mature outcomes, minus their [`Correction::early_scores`].
    pub mature_residuals: VecDeque<ByEnd>,
}

impl Recalibration {
    pub fn record_early_score(&mut self, score: f64) {
        push_rolling(
            &mut self.early_residuals,
            NOMINAL_SCORES.map(|nominal| score - nominal),
        );
    }

    /// Records the `score` of a mature outcome, whose interval was issued with `correction`.
    pub fn record_mature_score(&mut self, score: f64, correction: &Correction) {
        push_rolling(
            &mut self.mature_residuals,
            correction.early_scores.map(|early| score - early),
        );
    }

    pub fn compute_correction(&self) -> Correction {
        let early_scores = add_residual_quantiles(NOMINAL_SCORES, &self.early_residuals);
        Correction {
            early_scores,
            scores: add_residual_quantiles(early_scores, &self.mature_residuals),
        }
    }
}

/// Adds to each end of `scores` the matching quantile of `residuals`, shrunk towards 0.
fn add_residual_quantiles(scores: ByEnd, residuals: &VecDeque<ByEnd>) -> ByEnd {
    if residuals.is_empty() {
        return scores;
    }
    let count = residuals.len() as f64;
    std::array::from_fn(|end| {
        let mut sorted: Vec<f64> = residuals.iter().map(|residual| residual[end]).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        scores[end] + quantile(&sorted, LEVELS[end]) * count / (count + CORRECTION_PSEUDO_COUNT)
    })
}

/// Appends `value`, and retains the latest [`ROLLING_WINDOW`] values.
pub fn push_rolling<T>(window: &mut VecDeque<T>, value: T) {
    window.push_back(value);
    window.drain(..window.len().saturating_sub(ROLLING_WINDOW));
}
