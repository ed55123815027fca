//! The tuned constants of the mixture. They affect only fitting, so a saved mixture omits them.

use std::ops::RangeInclusive;

pub struct MixtureTuning {
    pub prior: PriorTuning,
    /// The finest initial partition has this many clusters times the square root of the point count,
    /// subject to `max_initial_clusters` and `min_initial_size`.
    pub finest_cluster_factor: f64,
    pub max_initial_clusters: usize,
    /// Minimum mean cluster size in an initial partition.
    pub min_initial_size: usize,
    /// Ratio between the cluster counts of successive initial partitions.
    pub coarsening_factor: f64,
    /// Maximum fraction of the columns in a proper subset of informative columns.
    pub max_informative_fraction: f64,
    /// A proper subset adds a second prior, which can fit noise. Its log-prior is therefore reduced
    /// by this multiple of the logarithm of the point count.
    pub selection_penalty: f64,
    /// A partition whose mean cluster size is below this is tested against a single cluster.
    pub noise_cluster_size: usize,
    /// Number of k-means iterations for an initial partition, and of prior updates before its first
    /// sweep.
    pub initialisation_steps: usize,
    /// Number of sweeps after which the initial partitions are compared.
    pub trial_sweeps: usize,
    /// Number of split-merge proposals after each sweep.
    pub proposal_count: usize,
    /// Maximum number of samples in the consensus.
    pub max_samples: usize,
    /// A trial ends after this many sweeps that do not raise its best log-posterior.
    pub max_stalled_sweeps: usize,
    /// The estimation of a prior ends when its log marginal likelihood changes by less than this.
    pub evidence_tolerance: f64,
    /// Initialisation uses a random sample of at most this many points.
    pub max_initialisation_size: usize,
    /// With more columns than this, initialisation uses `projected_column_count` principal components.
    pub max_unprojected_column_count: usize,
    pub projected_column_count: usize,
    /// The range of the default number of sweeps.
    pub sweep_counts: RangeInclusive<usize>,
    /// Within that range, sweeps take about this many multiply-adds for each cluster. A point costs
    /// the square of the column count plus `point_overhead`.
    pub sweep_budget: usize,
    pub point_overhead: usize,
    /// Two modes are separate if the density at their saddle is below this fraction of the lower one.
    pub min_saddle_ratio: f64,
    /// The same fraction, if the higher mode has over `minor_size_ratio` times as many points.
    pub min_minor_saddle_ratio: f64,
    pub minor_size_ratio: usize,
    /// Up to this fraction, modes are also separate if the points have a valley of `min_valley_z`
    /// standard errors between them.
    pub max_valley_saddle_ratio: f64,
    pub min_valley_z: f64,
    /// A cluster of at most this size can be the tail of one that is `min_host_ratio` times as large.
    pub max_tail_size: usize,
    pub min_host_ratio: usize,
    /// It stays separate if its p-value under that tail is below this level.
    pub outlier_level: f64,
}

pub struct PriorTuning {
    /// Initial ratio of a cluster's standard deviation to its column's.
    pub initial_relative_scale: f64,
    /// Minimum ratio of a cluster's standard deviation to its column's.
    pub min_relative_scale: f64,
    /// A column's local scale is measured over windows of this fraction of its sorted values.
    pub window_fraction: f64,
    /// Standard deviation of a rounding error, in rounding steps: √(1/12).
    pub rounding_scale: f64,
    /// The standard deviation of a constant column, relative to the larger of its magnitude and 1.
    /// It is large enough that the column affects no assignment.
    pub constant_column_scale: f64,
    /// Range of `ν₀` minus the column count. The paper's prior uses the lower bound.
    pub extra_degrees_of_freedom: RangeInclusive<f64>,
    /// Factor by which one prior update can change `extra_degrees_of_freedom`.
    pub degrees_of_freedom_factor: f64,
    /// Upper bound on `κ₀`, the pseudo-count of the prior mean.
    pub max_kappa: f64,
    /// Smaller clusters may be outliers, and are excluded from the estimation of the prior.
    pub min_cluster_size: usize,
}

pub const TUNING: MixtureTuning = MixtureTuning {
    prior: PriorTuning {
        initial_relative_scale: 0.3,
        min_relative_scale: 0.03,
        window_fraction: 0.1,
        rounding_scale: 0.29,
        constant_column_scale: 1e6,
        extra_degrees_of_freedom: 3.0..=3000.0,
        degrees_of_freedom_factor: 3.0,
        max_kappa: 0.1,
        min_cluster_size: 3,
    },
    finest_cluster_factor: 2.0,
    max_initial_clusters: 60,
    min_initial_size: 2,
    coarsening_factor: 2.0,
    max_informative_fraction: 0.25,
    selection_penalty: 2.0,
    noise_cluster_size: 5,
    initialisation_steps: 6,
    trial_sweeps: 12,
    proposal_count: 4,
    max_samples: 50,
    max_stalled_sweeps: 4,
    evidence_tolerance: 0.1,
    max_initialisation_size: 2000,
    max_unprojected_column_count: 30,
    projected_column_count: 16,
    sweep_counts: 20..=500,
    sweep_budget: 500_000_000,
    point_overhead: 200,
    min_saddle_ratio: 0.35,
    min_minor_saddle_ratio: 0.05,
    minor_size_ratio: 5,
    max_valley_saddle_ratio: 0.9,
    min_valley_z: 2.2,
    max_tail_size: 10,
    min_host_ratio: 20,
    outlier_level: 0.01,
};
