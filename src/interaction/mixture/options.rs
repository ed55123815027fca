//! The options of a mixture fit.

use smart_default::SmartDefault;

use crate::validate::{validate_non_negative, validate_positive};
use crate::{Result, limits};

/// Options of [`Mixture::fit`](super::Mixture::fit).
#[derive(Clone, Debug, SmartDefault)]
pub struct MixtureOptions {
    /// Exponent of the cluster sizes in the prior. The default, 1, is the Dirichlet process. Lower
    /// values give more clusters.
    #[default(1.0)]
    pub r: f64,
    /// Concentration parameter: the prior weight of a new cluster. Default 1.
    #[default(1.0)]
    pub alpha: f64,
    /// Selects the paper's prior, centred on 0, with the within-cluster standard deviation `s` and
    /// the standard deviation `u` of the cluster means. By default the prior is estimated from the
    /// data, so the result does not depend on the columns' units.
    pub spreads: Option<(f64, f64)>,
    /// Number of Gibbs sweeps over the points. The result is the consensus partition of the second
    /// half. The default, 0, selects 500 sweeps, or as few as 20 for large data under the default prior.
    pub sweeps: usize,
    /// Number of random initial clusters under the paper's prior. The default prior tries initial
    /// partitions of many sizes, the finest with at least this many clusters. Default 10.
    #[default(10)]
    pub initial_clusters: usize,
    /// Random seed. Equal seeds give equal clusters.
    pub seed: u64,
    /// Whether every Gaussian component is reported as a cluster, as it always is under the paper's
    /// prior. By default, components with no valley of density between them form one cluster.
    pub keep_components: bool,
}

impl MixtureOptions {
    pub(super) fn validate(&self) -> Result<()> {
        validate_non_negative("r", self.r)?;
        validate_positive("alpha", self.alpha)?;
        limits::validate_count(
            "initial_clusters",
            self.initial_clusters,
            limits::DIMENSIONS,
        )?;
        limits::validate_count("sweeps", self.sweeps.max(1), limits::EVENTS)
    }
}
