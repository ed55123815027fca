//! The monitor's record of its own accuracy.

use std::collections::VecDeque;

use super::calibration::{
    ByEnd, Correction, Recalibration, compute_conformity_score, push_rolling,
};
use super::drift::{Drift, DriftDetector};
use super::tuning::MIN_OUTCOME_COUNT;
use crate::cascade::forecast::{Growth, ScoredForecast, Scores};
use crate::cascade::live::Distribution;

/// The scores of the latest mature cascades, for forecasts from the model's window to its horizon.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RollingScores {
    /// The scores of the model's forecasts, as an evaluation computes them.
    pub model: Scores,
    /// The scores with the recalibrated interval that each cascade had at the window.
    pub calibrated: Scores,
}

impl RollingScores {
    /// The name and the value of each column of a score line.
    pub fn list_columns(&self) -> Vec<(&'static str, f64)> {
        let mut columns = self.model.list_columns().to_vec();
        columns.push(("calibrated_coverage", self.calibrated.coverage));
        columns.push((
            "calibrated_adjusted_coverage",
            self.calibrated.adjusted_coverage,
        ));
        columns
    }
}

/// A forecast and its outcome.
pub struct Observation {
    pub growth: Growth,
    pub actual: f64,
    /// A uniform variable on `[0, 1)` that breaks the tie between the outcome and the quantiles.
    pub jitter: f64,
}

impl Observation {
    fn get_distribution(&self) -> &Distribution {
        self.growth
            .distribution
            .as_ref()
            .expect("a monitor's model is live")
    }

    fn compute_score(&self) -> f64 {
        compute_conformity_score(self.get_distribution(), self.actual + self.jitter)
    }

    /// The randomised probability integral transform.
    fn compute_probability_below(&self) -> f64 {
        let compute_cdf = |count: f64| 1.0 - self.get_distribution().chance_of_at_least(count);
        let below = compute_cdf(self.actual);
        below + self.jitter * (compute_cdf(self.actual + 1.0) - below)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MatureOutcome {
    pub forecast: ScoredForecast,
    pub calibrated_interval: ByEnd,
}

#[derive(Clone, Debug, Default)]
pub struct Scorer {
    /// The event time at which the model came into use. Forecasts from earlier times are not scored.
    pub start_time: Option<f64>,
    pub outcomes: VecDeque<MatureOutcome>,
    pub recalibration: Recalibration,
    pub drift: DriftDetector,
}

impl Scorer {
    pub fn record_early(&mut self, observation: &Observation) {
        self.recalibration
            .record_early_score(observation.compute_score());
    }

    /// Records an outcome whose interval was issued with `correction`. Returns the drift that starts with it.
    pub fn record_mature(
        &mut self,
        observation: &Observation,
        correction: &Correction,
    ) -> Option<Drift> {
        let outcome = MatureOutcome {
            forecast: ScoredForecast::new(&observation.growth, observation.actual),
            calibrated_interval: correction.apply(&observation.growth)?,
        };
        push_rolling(&mut self.outcomes, outcome);
        self.recalibration
            .record_mature_score(observation.compute_score(), correction);
        self.drift
            .record_outcome(observation.compute_probability_below())
    }

    /// Returns `None` if too few outcomes are known, unless they already show drift.
    pub fn compute_scores(&self) -> Option<RollingScores> {
        let with_calibrated_interval = |outcome: &MatureOutcome| {
            let [low, high] = outcome.calibrated_interval;
            ScoredForecast {
                low,
                high,
                ..outcome.forecast
            }
        };
        (self.outcomes.len() >= MIN_OUTCOME_COUNT || self.drift.active.is_some()).then(|| {
            RollingScores {
                model: Scores::new(self.outcomes.iter().map(|outcome| outcome.forecast)),
                calibrated: Scores::new(self.outcomes.iter().map(with_calibrated_interval)),
            }
        })
    }
}
