//! Cluster weights under the Powered Dirichlet process.

use super::gaussian::GaussianCluster;
use super::options::MixtureOptions;
use crate::Result;
use crate::metrics::argmax;
use crate::nn::softmax;
use crate::validate::{validate_non_negative, validate_positive};

/// Returns the prior probability that the next item joins each cluster, given the cluster `sizes`,
/// followed by the probability that it starts a new cluster.
///
/// A cluster of size `n` has weight `n^r`, and a new cluster has weight `alpha`.
pub fn powered_prior(sizes: &[usize], r: f64, alpha: f64) -> Result<Vec<f64>> {
    validate_non_negative("r", r)?;
    validate_positive("alpha", alpha)?;
    let mut weights: Vec<f64> = sizes.iter().map(|&size| log_size_weight(size, r)).collect();
    weights.push(alpha.ln());
    softmax(&mut weights);
    Ok(weights)
}

pub fn log_size_weight(size: usize, r: f64) -> f64 {
    if size == 0 {
        f64::NEG_INFINITY
    } else {
        r * (size as f64).ln()
    }
}

/// Returns the logarithm of a cluster's factor `α Γ(size)^r` in the prior weight of a partition.
pub fn log_cluster_prior(size: usize, options: &MixtureOptions) -> f64 {
    options.alpha.ln() + options.r * libm::lgamma(size as f64)
}

/// Returns the logarithm of the prior weight of `cluster` times its predictive density at `point`.
pub fn log_assignment_weight(
    cluster: &GaussianCluster,
    r: f64,
    point: &[f64],
    scratch: &mut [f64],
) -> f64 {
    if cluster.size() == 0 {
        return f64::NEG_INFINITY;
    }
    log_size_weight(cluster.size(), r) + cluster.log_density(point, scratch)
}

/// Returns the index of the most probable of `clusters` for `point`.
pub fn find_best_cluster(clusters: &[GaussianCluster], r: f64, point: &[f64]) -> usize {
    let mut scratch = point.to_vec();
    let score = |cluster| log_assignment_weight(cluster, r, point, &mut scratch);
    argmax(clusters.iter().map(score))
}
