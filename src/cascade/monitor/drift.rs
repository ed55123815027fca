//! Detection of drift by CUSUM tests on the probability integral transform of each outcome, which is uniform
//! while the model is calibrated.

use super::tuning::{DRIFT_ALLOWANCE, DRIFT_THRESHOLD};

/// The way in which the model's forecasts no longer fit the outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Drift {
    /// Cascades grow more than forecast.
    Underprediction,
    /// Cascades grow less than forecast.
    Overprediction,
    /// Outcomes are more dispersed than forecast.
    Overconfidence,
    /// Outcomes are less dispersed than forecast.
    Underconfidence,
}

impl Drift {
    pub(crate) const ALL: [Drift; 4] = [
        Drift::Underprediction,
        Drift::Overprediction,
        Drift::Overconfidence,
        Drift::Underconfidence,
    ];

    /// The `reason` of a drift line.
    pub fn name(self) -> &'static str {
        match self {
            Drift::Underprediction => "forecasts too low",
            Drift::Overprediction => "forecasts too high",
            Drift::Overconfidence => "intervals too narrow",
            Drift::Underconfidence => "intervals too wide",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct DriftDetector {
    /// The CUSUM statistic of each of [`Drift::ALL`].
    pub sums: [f64; 4],
    /// The drift that has been signalled. It ends when every statistic has returned to 0.
    pub active: Option<Drift>,
}

impl DriftDetector {
    /// Records the `probability` of an outcome below the actual one, and returns the drift that starts with it.
    pub fn record_outcome(&mut self, probability: f64) -> Option<Drift> {
        // Both have mean 0 and variance 1 if `probability` is uniform.
        let location = (probability - 0.5) * 12f64.sqrt();
        let dispersion = ((probability - 0.5).abs() - 0.25) * 48f64.sqrt();
        for (sum, deviation) in
            self.sums
                .iter_mut()
                .zip([location, -location, dispersion, -dispersion])
        {
            // The upper bound lets a long drift end soon after its cause.
            *sum = (*sum + deviation - DRIFT_ALLOWANCE).clamp(0.0, 2.0 * DRIFT_THRESHOLD);
        }
        if self.active.is_some() {
            self.active.take_if(|_| self.sums == [0.0; 4]);
            return None;
        }
        if self.sums.iter().all(|&sum| sum < DRIFT_THRESHOLD) {
            return None;
        }
        // A large shift also puts outcomes in the tails, so the location takes precedence.
        let index = self
            .sums
            .iter()
            .position(|&sum| sum >= DRIFT_THRESHOLD / 2.0)?;
        self.active = Some(Drift::ALL[index]);
        self.active
    }
}
