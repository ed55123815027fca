//! Priors of the mixture. The default is estimated by empirical Bayes: the cluster scale in each
//! column, the similarity of the cluster covariances (`ν₀`), and the separation of the means (`κ₀`).
//!
//! A fixed prior fails in two ways. One outlier makes its scale too large for any cluster, and in high
//! dimensions a weak covariance prior favours one elongated cluster over two spherical ones.

use super::gaussian::{GaussianCluster, PointGroup};
use super::partition::group_points;
use super::tuning::TUNING;
use crate::Result;
use crate::metrics::mean;
use crate::validate::validate_positive;

/// The median absolute deviation of a normal distribution, in standard deviations.
const NORMAL_MAD: f64 = 0.6745;
/// Lower bound on a scale, so that its square cannot underflow.
const MIN_SCALE: f64 = 1e-100;

/// Returns the paper's prior, as an empty cluster centred on 0. `cluster_scale` is the standard
/// deviation within a cluster, and `centre_scale` is that of the cluster means.
pub fn build_published_prior(
    column_count: usize,
    cluster_scale: f64,
    centre_scale: f64,
) -> Result<GaussianCluster> {
    validate_positive("spreads", cluster_scale)?;
    validate_positive("spreads", centre_scale)?;
    let kappa = (cluster_scale / centre_scale).powi(2);
    GaussianCluster::prior(
        vec![0.0; column_count],
        &vec![cluster_scale; column_count],
        kappa,
        *TUNING.prior.extra_degrees_of_freedom.start(),
    )
}

/// Outlier-robust location and scale statistics of one column.
#[derive(Clone, Copy)]
pub struct ColumnScale {
    pub median: f64,
    /// Standard deviation estimated from the median absolute deviation. 0 for a constant column.
    pub robust_deviation: f64,
    /// The entropy of a normal distribution with the column's variance, minus the column's entropy,
    /// up to a constant.
    pub negentropy: f64,
    /// The median range of a window of consecutive sorted values. Gaps between clusters do not
    /// increase it.
    window_width: f64,
    /// The smallest positive difference between two values.
    resolution: f64,
}

impl ColumnScale {
    pub fn from_values(column: impl Iterator<Item = f64>) -> ColumnScale {
        let mut values: Vec<f64> = column.collect();
        values.sort_by(f64::total_cmp);
        let median = values[values.len() / 2];
        let gaps = values.windows(2).map(|pair| pair[1] - pair[0]);
        let resolution = gaps.filter(|&gap| gap > 0.0).reduce(f64::min);
        // Values equal to the median are excluded, or a column that is mostly 0 would have scale 0.
        let deviations = values.iter().map(|value| (value - median).abs());
        let median_deviation = upper_median(deviations.filter(|&deviation| deviation > 0.0));
        let window_length = (TUNING.prior.window_fraction * values.len() as f64).ceil() as usize;
        let widths = values
            .windows(window_length + 1)
            .map(|window| window[window_length] - window[0]);
        ColumnScale {
            median,
            negentropy: estimate_negentropy(&values, resolution.unwrap_or(0.0)),
            window_width: upper_median(widths).unwrap_or(0.0),
            robust_deviation: median_deviation.map_or(0.0, |median_deviation| {
                (median_deviation / NORMAL_MAD).max(MIN_SCALE)
            }),
            resolution: resolution.unwrap_or(0.0),
        }
    }

    pub fn is_constant(&self) -> bool {
        self.robust_deviation == 0.0
    }

    /// Returns a scale for standardising that gives a clustered column more weight than a noise column.
    pub fn local_scale(&self) -> f64 {
        self.window_width.max(self.min_cluster_scale())
    }

    /// Returns the scale below which clusters would form around the ties of rounded values.
    fn min_cluster_scale(&self) -> f64 {
        let tuning = &TUNING.prior;
        (tuning.min_relative_scale * self.robust_deviation)
            .max(tuning.rounding_scale * self.resolution)
    }
}

/// Estimates the negentropy from the spacings of the `sorted` values over windows of √n values. Each
/// spacing is at least `resolution`.
fn estimate_negentropy(sorted: &[f64], resolution: f64) -> f64 {
    let centre = mean(sorted.iter().copied());
    let variance = mean(sorted.iter().map(|value| (value - centre).powi(2)));
    let window_length = sorted.len().isqrt();
    let windows = sorted.windows(window_length + 1);
    variance.ln() / 2.0
        - mean(windows.map(|window| (window[window_length] - window[0]).max(resolution).ln()))
}

fn upper_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut sorted: Vec<f64> = values.collect();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied()
}

/// Returns the clusters of `partition` that are large enough to estimate the prior from.
pub fn list_prior_groups<'a>(points: &[&'a [f64]], partition: &[u32]) -> Vec<PointGroup<'a>> {
    let mut groups = group_points(points, partition);
    groups.retain(|group| group.len() >= TUNING.prior.min_cluster_size);
    groups.into_iter().map(PointGroup::new).collect()
}

#[derive(Clone)]
pub struct LearnedPrior {
    scales: Vec<ColumnScale>,
    cluster_scales: Vec<f64>,
    kappa: f64,
    max_kappa: f64,
    extra_degrees_of_freedom: f64,
}

/// A candidate prior, with the posterior clusters and the marginal likelihood that it gives.
struct PriorTrial {
    prior: LearnedPrior,
    clusters: Vec<GaussianCluster>,
    log_evidence: f64,
}

impl LearnedPrior {
    /// Creates the initial prior. No column may be constant.
    pub fn new(scales: Vec<ColumnScale>) -> LearnedPrior {
        let tuning = &TUNING.prior;
        let initial_scale = |scale: &ColumnScale| {
            (tuning.initial_relative_scale * scale.robust_deviation).max(scale.min_cluster_scale())
        };
        LearnedPrior {
            cluster_scales: scales.iter().map(initial_scale).collect(),
            scales,
            kappa: tuning.max_kappa,
            max_kappa: tuning.max_kappa,
            extra_degrees_of_freedom: *tuning.extra_degrees_of_freedom.start(),
        }
    }

    /// Sets the upper bound on `κ₀`, the pseudo-count of the prior mean.
    pub fn with_max_kappa(self, max_kappa: f64) -> LearnedPrior {
        LearnedPrior { max_kappa, ..self }
    }

    pub fn scales(&self) -> &[ColumnScale] {
        &self.scales
    }

    fn centre(&self) -> Vec<f64> {
        self.scales.iter().map(|scale| scale.median).collect()
    }

    pub fn to_empty_cluster(&self) -> Result<GaussianCluster> {
        GaussianCluster::prior(
            self.centre(),
            &self.cluster_scales,
            self.kappa,
            self.extra_degrees_of_freedom,
        )
    }

    /// Extends a prior over the non-constant columns to all the columns in `scales`.
    pub fn with_constant_columns(self, scales: Vec<ColumnScale>) -> LearnedPrior {
        let mut learned = self.cluster_scales.into_iter();
        let cluster_scale = |scale: &ColumnScale| {
            let learned_scale = if scale.is_constant() {
                None
            } else {
                learned.next()
            };
            learned_scale
                .unwrap_or(TUNING.prior.constant_column_scale * scale.median.abs().max(1.0))
        };
        LearnedPrior {
            cluster_scales: scales.iter().map(cluster_scale).collect(),
            scales,
            ..self
        }
    }

    /// Takes one step towards the prior that maximises the marginal likelihood of `groups`. Returns the
    /// logarithm of that likelihood.
    pub fn update_hyperparameters(&mut self, groups: &[PointGroup]) -> Result<f64> {
        let tuning = &TUNING.prior;
        if groups.is_empty() {
            return Ok(0.0);
        }
        let mut best = self.try_degrees_of_freedom(self.extra_degrees_of_freedom, groups)?;
        for factor in [
            tuning.degrees_of_freedom_factor,
            1.0 / tuning.degrees_of_freedom_factor,
        ] {
            let degrees_of_freedom = (factor * self.extra_degrees_of_freedom).clamp(
                *tuning.extra_degrees_of_freedom.start(),
                *tuning.extra_degrees_of_freedom.end(),
            );
            if degrees_of_freedom == self.extra_degrees_of_freedom {
                continue;
            }
            let trial = self.try_degrees_of_freedom(degrees_of_freedom, groups)?;
            if trial.log_evidence > best.log_evidence {
                best = trial;
            }
        }
        *self = best.prior;
        Ok(best.log_evidence)
    }

    fn try_degrees_of_freedom(
        &self,
        extra_degrees_of_freedom: f64,
        groups: &[PointGroup],
    ) -> Result<PriorTrial> {
        let candidate = LearnedPrior {
            extra_degrees_of_freedom,
            ..self.clone()
        };
        candidate
            .evaluate_on(groups)?
            .update_prior()
            .evaluate_on(groups)
    }

    fn evaluate_on(self, groups: &[PointGroup]) -> Result<PriorTrial> {
        let empty_cluster = self.to_empty_cluster()?;
        let clusters: Vec<GaussianCluster> = groups
            .iter()
            .map(|group| empty_cluster.with_group(group))
            .collect();
        Ok(PriorTrial {
            log_evidence: clusters
                .iter()
                .map(|cluster| cluster.log_evidence(&empty_cluster))
                .sum(),
            prior: self,
            clusters,
        })
    }
}

impl PriorTrial {
    /// Fixed-point update: returns the prior whose cluster scales and `κ₀` make the marginal
    /// likelihood stationary for the current posterior clusters.
    fn update_prior(self) -> LearnedPrior {
        let PriorTrial {
            mut prior,
            clusters,
            ..
        } = self;
        let column_count = prior.cluster_scales.len() as f64;
        let nu = column_count + prior.extra_degrees_of_freedom;
        let precisions: Vec<Vec<f64>> = clusters
            .iter()
            .map(GaussianCluster::expected_precisions)
            .collect();
        for (column, (cluster_scale, scale)) in prior
            .cluster_scales
            .iter_mut()
            .zip(&prior.scales)
            .enumerate()
        {
            // The part of the posterior scatter that is due to the data and not the prior, in points.
            let mut effective_count = 0.0;
            let mut size = 0.0;
            for (cluster, precisions) in clusters.iter().zip(&precisions) {
                let posterior_nu = nu + cluster.size() as f64;
                effective_count +=
                    posterior_nu - nu * *cluster_scale * *cluster_scale * precisions[column];
                size += cluster.size() as f64;
            }
            *cluster_scale = (*cluster_scale * (effective_count / size).max(0.0).sqrt())
                .max(scale.min_cluster_scale());
        }
        let centre = prior.centre();
        let distance = mean(
            clusters
                .iter()
                .map(|cluster| cluster.expected_squared_distance(&centre)),
        );
        prior.kappa = (column_count / distance).min(prior.max_kappa);
        prior
    }
}
