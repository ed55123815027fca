//! The options of an InterRate fit.

use smart_default::SmartDefault;

use crate::error::ensure;
use crate::significance::{DEFAULT_FALSE_DISCOVERY_RATE, validate_false_discovery_rate};
use crate::{Result, limits};

const MAX_GAP: usize = 1000;

/// The basis functions of an interaction profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// A smooth deviation from the entity's rate, adjusted for each sequence's own rate. A pair's
    /// profile is flat unless the deviation is significant.
    #[default]
    Smooth,
    /// The paper's IR-RBF: a constant plus a Gaussian radial basis function of width 1 at each lag,
    /// fitted by maximum likelihood with no adjustment.
    Bumps,
    /// The paper's IR-EXP: an exponential decay, fitted in the same way.
    Exponential,
}

/// Options of [`InterRate::fit`](super::InterRate::fit).
#[derive(Clone, Debug, SmartDefault)]
pub struct InterRateOptions {
    /// The basis functions of each profile.
    pub basis: Basis,
    /// Maximum gap between two interacting exposures, in steps. Default 19.
    #[default(19)]
    pub max_gap: usize,
    /// Exposures before this time count only as predecessors. Default 10.
    #[default(10.0)]
    pub burn_in: f64,
    /// The expected fraction of pairs without interaction among those whose [`Basis::Smooth`] profile
    /// is not flat. Default 0.05.
    #[default(DEFAULT_FALSE_DISCOVERY_RATE)]
    pub false_discovery_rate: f64,
}

impl InterRateOptions {
    pub(super) fn validate(&self) -> Result<()> {
        limits::validate_count("max_gap", self.max_gap, MAX_GAP)?;
        ensure!(
            self.burn_in.is_finite(),
            "{} must be finite, got {}",
            parameter("burn_in"),
            value(self.burn_in)
        );
        validate_false_discovery_rate(self.false_discovery_rate)
    }
}
