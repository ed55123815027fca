//! A Gaussian cluster under a normal-inverse-Wishart prior, with its Student-t predictive.
//!
//! The scatter matrix `S` is stored as its Cholesky factor, which is updated in O(d²) per point.

use std::f64::consts::PI;

use libm::lgamma;

use super::cholesky::{MIN_PIVOT_RATIO, add_outer_product, factorise, update_factor, whiten};
use crate::Result;
use crate::validate::{validate_finite, validate_length, validate_positive};

/// A group of points with its sufficient statistics, from which a posterior takes O(d³) time under
/// any prior.
pub struct PointGroup<'a> {
    points: Vec<&'a [f64]>,
    mean: Vec<f64>,
    /// The upper triangle of the scatter matrix about `mean`, row-major.
    scatter: Vec<f64>,
}

impl<'a> PointGroup<'a> {
    /// `points` must not be empty.
    pub fn new(points: Vec<&'a [f64]>) -> PointGroup<'a> {
        let dimension = points[0].len();
        let mut mean = vec![0.0; dimension];
        let mut scatter = vec![0.0; dimension * dimension];
        let mut deviations = vec![0.0; dimension];
        for (index, point) in points.iter().enumerate() {
            let fraction = 1.0 / (index + 1) as f64;
            let weight = (1.0 - fraction).sqrt();
            for ((deviation, mean), value) in deviations.iter_mut().zip(&mut mean).zip(*point) {
                *deviation = (value - *mean) * weight;
                *mean += (value - *mean) * fraction;
            }
            add_outer_product(&mut scatter, &deviations);
        }
        PointGroup {
            points,
            mean,
            scatter,
        }
    }

    pub fn size(&self) -> usize {
        self.points.len()
    }
}

/// The parameters of a normal-inverse-Wishart posterior.
#[derive(Clone, Debug)]
pub struct NiwPosterior {
    pub size: usize,
    /// Pseudo-count `κ` of the mean.
    pub kappa: f64,
    /// The predictive's degrees of freedom, `ν − dimension + 1`.
    pub degrees_of_freedom: f64,
    pub mean: Vec<f64>,
    /// The upper triangle `U` with `S = UᵀU`, row-major.
    pub factor: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct GaussianCluster {
    posterior: NiwPosterior,
    /// The logarithm of the predictive density at the mean.
    log_mode_density: f64,
    half_log_determinant: f64,
}

impl GaussianCluster {
    pub fn new(posterior: NiwPosterior) -> Result<GaussianCluster> {
        let dimension = posterior.mean.len();
        validate_positive("kappa", posterior.kappa)?;
        validate_positive("degrees_of_freedom", posterior.degrees_of_freedom)?;
        validate_length("factor", posterior.factor.len(), dimension * dimension)?;
        validate_finite("mean", &posterior.mean)?;
        validate_finite("factor", &posterior.factor)?;
        for &diagonal in posterior.factor.iter().step_by(dimension + 1) {
            validate_positive("factor_diagonal", diagonal)?;
        }
        Ok(GaussianCluster::from_posterior(posterior))
    }

    fn from_posterior(posterior: NiwPosterior) -> GaussianCluster {
        let mut cluster = GaussianCluster {
            posterior,
            log_mode_density: 0.0,
            half_log_determinant: 0.0,
        };
        cluster.update_constants();
        cluster
    }

    fn update_constants(&mut self) {
        self.half_log_determinant = self.posterior.half_log_determinant();
        let posterior = &self.posterior;
        self.log_mode_density = posterior.log_predictive_constant(0.0) - self.half_log_determinant;
    }

    /// Creates an empty cluster with `S₀ = ν₀ diag(cluster_scales²)`, where `ν₀` is the column count
    /// plus `extra_degrees_of_freedom`.
    pub(super) fn prior(
        mean: Vec<f64>,
        cluster_scales: &[f64],
        kappa: f64,
        extra_degrees_of_freedom: f64,
    ) -> Result<GaussianCluster> {
        let dimension = mean.len();
        let nu = dimension as f64 + extra_degrees_of_freedom;
        let mut factor = vec![0.0; dimension * dimension];
        for (diagonal, scale) in factor.iter_mut().step_by(dimension + 1).zip(cluster_scales) {
            *diagonal = scale * nu.sqrt();
        }
        let degrees_of_freedom = extra_degrees_of_freedom + 1.0;
        GaussianCluster::new(NiwPosterior {
            size: 0,
            kappa,
            degrees_of_freedom,
            mean,
            factor,
        })
    }

    pub fn posterior(&self) -> &NiwPosterior {
        &self.posterior
    }

    pub fn size(&self) -> usize {
        self.posterior.size
    }

    /// Returns a copy of the cluster with `points` added.
    pub(super) fn with_points<'a>(
        &self,
        points: impl IntoIterator<Item = &'a [f64]>,
    ) -> GaussianCluster {
        let mut cluster = self.clone();
        let mut scratch = vec![0.0; self.posterior.mean.len()];
        for point in points {
            cluster.add_point(point, &mut scratch);
        }
        cluster
    }

    /// Returns the posterior of `group`. `self` must be an empty cluster from [`Self::prior`].
    pub(super) fn with_group(&self, group: &PointGroup) -> GaussianCluster {
        let prior = &self.posterior;
        let dimension = prior.mean.len();
        let mut factor = group.scatter.clone();
        for (entry, root) in factor.iter_mut().zip(&prior.factor).step_by(dimension + 1) {
            *entry += root * root;
        }
        if !factorise(&mut factor, dimension) {
            return self.with_points(group.points.iter().copied());
        }
        let size = group.size() as f64;
        let kappa = prior.kappa + size;
        let offsets = || group.mean.iter().zip(&prior.mean).map(|(a, b)| a - b);
        let weight = (prior.kappa * size / kappa).sqrt();
        let mut deviations: Vec<f64> = offsets().map(|offset| offset * weight).collect();
        update_factor(&mut factor, &mut deviations, 1.0);
        let shift = |(mean, offset): (&f64, f64)| mean + offset * size / kappa;
        GaussianCluster::from_posterior(NiwPosterior {
            size: group.size(),
            kappa,
            degrees_of_freedom: prior.degrees_of_freedom + size,
            mean: prior.mean.iter().zip(offsets()).map(shift).collect(),
            factor,
        })
    }

    /// Returns the log marginal likelihood of the cluster's points under `prior`.
    pub(super) fn log_evidence(&self, prior: &GaussianCluster) -> f64 {
        let value_count = self.size() * self.posterior.mean.len();
        self.posterior.log_normaliser()
            - prior.posterior.log_normaliser()
            - value_count as f64 / 2.0 * PI.ln()
    }

    /// Returns the expected precision of each column: the diagonal of `ν S⁻¹`.
    pub(super) fn expected_precisions(&self) -> Vec<f64> {
        let dimension = self.posterior.mean.len();
        let mut unit_vector = vec![0.0; dimension];
        let column_precision = |column: usize| {
            unit_vector.fill(0.0);
            unit_vector[column] = 1.0;
            self.posterior.nu() * whiten(&self.posterior.factor, &mut unit_vector, column)
        };
        (0..dimension).map(column_precision).collect()
    }

    /// Returns the expected squared Mahalanobis distance between the cluster's mean and `point`.
    pub(super) fn expected_squared_distance(&self, point: &[f64]) -> f64 {
        let posterior = &self.posterior;
        let distance = posterior.squared_distance(point, &mut point.to_vec());
        point.len() as f64 / posterior.kappa + posterior.nu() * distance
    }

    /// Returns the offset of `point` from the mean, in coordinates in which the scatter is the identity.
    pub(super) fn whiten_point(&self, point: &[f64]) -> Vec<f64> {
        let mut whitened = point.to_vec();
        self.posterior.squared_distance(point, &mut whitened);
        whitened
    }

    pub(super) fn add_point(&mut self, point: &[f64], scratch: &mut [f64]) {
        self.posterior.size += 1;
        self.update_posterior(point, 1.0, scratch);
    }

    /// Removes `point`. Returns false if the Cholesky downdate is numerically unstable, in which case
    /// the cluster must be rebuilt.
    pub(super) fn remove_point(&mut self, point: &[f64], scratch: &mut [f64]) -> bool {
        self.posterior.size -= 1;
        self.update_posterior(point, -1.0, scratch)
    }

    /// Adds `point` if `sign` is 1, and removes it if `sign` is −1. Returns whether that was stable.
    fn update_posterior(&mut self, point: &[f64], sign: f64, deviations: &mut [f64]) -> bool {
        let posterior = &mut self.posterior;
        let kappa = posterior.kappa + sign;
        let weight = (posterior.kappa / kappa).sqrt();
        for ((deviation, mean), value) in deviations.iter_mut().zip(&mut posterior.mean).zip(point)
        {
            *deviation = (value - *mean) * weight;
            *mean += sign * (value - *mean) / kappa;
        }
        posterior.kappa = kappa;
        posterior.degrees_of_freedom += sign;
        let is_stable = update_factor(&mut posterior.factor, deviations, sign);
        self.update_constants();
        is_stable
    }

    pub(super) fn log_density(&self, point: &[f64], scratch: &mut [f64]) -> f64 {
        self.log_density_at(self.posterior.squared_distance(point, scratch))
    }

    /// The predictive log-density at a point whose whitened offset has the norm `√squared_distance`.
    pub(super) fn log_density_at(&self, squared_distance: f64) -> f64 {
        let posterior = &self.posterior;
        let scaled = squared_distance * posterior.kappa / (posterior.kappa + 1.0);
        self.log_mode_density - (posterior.nu() + 1.0) / 2.0 * scaled.ln_1p()
    }

    /// The log-density of the member `point` given the other members, without a downdate. Returns
    /// `None` if that is numerically unstable.
    pub(super) fn log_density_without(&self, point: &[f64], scratch: &mut [f64]) -> Option<f64> {
        let posterior = &self.posterior;
        let distance = posterior.squared_distance(point, scratch);
        let determinant_ratio = 1.0 - distance * posterior.kappa / (posterior.kappa - 1.0);
        (determinant_ratio >= MIN_PIVOT_RATIO).then(|| {
            posterior.log_predictive_constant(1.0) - self.half_log_determinant
                + (posterior.nu() - 1.0) / 2.0 * determinant_ratio.ln()
        })
    }
}

impl NiwPosterior {
    fn nu(&self) -> f64 {
        self.degrees_of_freedom + self.mean.len() as f64 - 1.0
    }

    /// Computes `rᵀ S⁻¹ r` for the offset `r` of `point`, and writes the whitened offset to `whitened`.
    fn squared_distance(&self, point: &[f64], whitened: &mut [f64]) -> f64 {
        for ((residual, value), mean) in whitened.iter_mut().zip(point).zip(&self.mean) {
            *residual = value - mean;
        }
        whiten(&self.factor, whitened, 0)
    }

    fn half_log_determinant(&self) -> f64 {
        let diagonal = self.factor.iter().step_by(self.mean.len() + 1);
        diagonal.map(|entry| entry.ln()).sum()
    }

    /// Returns the log normalising constant, up to terms that do not depend on the points.
    fn log_normaliser(&self) -> f64 {
        let dimension = self.mean.len();
        let log_gammas: f64 = (0..dimension)
            .map(|j| lgamma((self.nu() - j as f64) / 2.0))
            .sum();
        log_gammas
            - self.nu() * self.half_log_determinant()
            - dimension as f64 / 2.0 * self.kappa.ln()
    }

    /// The logarithm of the predictive's normalising constant after `removed_count` points are
    /// removed, without the determinant.
    fn log_predictive_constant(&self, removed_count: f64) -> f64 {
        let dimension = self.mean.len() as f64;
        let kappa = self.kappa - removed_count;
        let degrees_of_freedom = self.degrees_of_freedom - removed_count;
        lgamma((degrees_of_freedom + dimension) / 2.0)
            - lgamma(degrees_of_freedom / 2.0)
            - dimension / 2.0 * (PI * (kappa + 1.0) / kappa).ln()
    }
}
