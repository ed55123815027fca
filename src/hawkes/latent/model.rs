//! The parameters and the dynamics of a latent baseline.

use crate::Result;
use crate::error::ensure;
use crate::random::{self, Rng};
use crate::validate::validate_positive;

/// Maximum standard deviation of the log factor. Beyond it, simulated rates overflow.
const MAX_DEVIATION: f64 = 10.0;

/// A mean-reverting random factor on the baseline, with mean 1. Its logarithm is an
/// Ornstein-Uhlenbeck process that is constant within each `step`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LatentBaseline {
    /// The stationary standard deviation `σ` of the log factor.
    pub deviation: f64,
    /// The lag `τ` at which the autocorrelation of the log factor is `1/e`.
    pub time_scale: f64,
    /// The time between changes of the factor.
    pub step: f64,
}

impl LatentBaseline {
    pub(in crate::hawkes) fn validate(&self) -> Result<()> {
        validate_positive("deviation", self.deviation)?;
        ensure!(
            self.deviation <= MAX_DEVIATION,
            "{} must be at most {MAX_DEVIATION}, got {}",
            parameter("deviation"),
            value(self.deviation)
        );
        validate_positive("time_scale", self.time_scale)?;
        validate_positive("step", self.step)
    }

    /// The stationary mean of the log factor, which gives the factor a mean of 1.
    #[inline(always)]
    pub(in crate::hawkes) fn log_mean(&self) -> f64 {
        -self.deviation.powi(2) / 2.0
    }

    pub(in crate::hawkes) fn sample_stationary(&self, rng: &mut Rng) -> f64 {
        self.log_mean() + self.deviation * random::sample_normal(rng)
    }

    /// The distribution of the log factor, given its value `lag` earlier.
    pub(in crate::hawkes) fn compute_transition(&self, lag: f64) -> LatentTransition {
        let correlation = (-lag / self.time_scale).exp();
        LatentTransition {
            correlation,
            intercept: (1.0 - correlation) * self.log_mean(),
            noise_deviation: self.deviation * (-(-2.0 * lag / self.time_scale).exp_m1()).sqrt(),
        }
    }
}

/// The autoregression `z' = intercept + correlation × z + noise`.
#[derive(Clone, Copy)]
pub struct LatentTransition {
    pub correlation: f64,
    intercept: f64,
    pub noise_deviation: f64,
}

impl LatentTransition {
    #[inline]
    pub fn sample_next(&self, log_factor: f64, rng: &mut Rng) -> f64 {
        let noise = self.noise_deviation * random::sample_normal(rng);
        self.intercept + self.correlation * log_factor + noise
    }
}
