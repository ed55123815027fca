//! The Gaussian variational posterior of the log factors of a latent baseline.
//!
//! The prior is a first-order autoregression over the cells, with a tridiagonal precision `Q`. The
//! optimal Gaussian has the precision `Q + diag(W)`, where `W` is the expected curvature of each
//! cell's log-likelihood. Expected log-intensities use two-point Gauss-Hermite quadrature, at the
//! mean plus and minus one standard deviation. The expected compensator is exact.

use super::cells::LatentCells;
use super::model::LatentBaseline;
use crate::simd::exp_in_place;

const MAX_ITERATIONS: usize = 80;
/// The iteration stops when no mean changes by more than this.
const TOLERANCE: f64 = 1e-6;
/// Maximum change of a mean in one iteration.
const MAX_STEP: f64 = 1.0;
/// The step size is halved whenever the change grows, down to this value.
const MIN_STEP_SIZE: f64 = 0.25;
/// A pivot below this fraction of the stationary precision indicates an indefinite matrix.
const MIN_RELATIVE_PIVOT: f64 = 0.1;

/// The posterior over all cells. The default value makes [`Self::optimize`] start from the prior.
#[derive(Default)]
pub struct LatentPosterior {
    means: Vec<f64>,
    /// The diagonal `W`.
    curvatures: Vec<f64>,
    variances: Vec<f64>,
    /// The reciprocal pivots of the LDLᵀ factorisation of the precision.
    inverse_pivots: Vec<f64>,
    /// `−L[c + 1, c]` of that factorisation.
    gains: Vec<f64>,
}

/// The Kullback-Leibler divergence of the posterior from the prior.
pub struct Divergence {
    pub value: f64,
    /// The derivatives with respect to `ln σ` and `ln τ`.
    pub gradient: [f64; 2],
    /// The effective number of parameters of the path, `Σ W V`.
    pub effective_count: f64,
}

/// The autoregressive prior on a set of cells.
struct PathPrior<'a> {
    cells: &'a LatentCells,
    mean: f64,
    correlation: f64,
    stationary_precision: f64,
    noise_precision: f64,
}

impl<'a> PathPrior<'a> {
    fn new(latent: &LatentBaseline, cells: &'a LatentCells) -> Self {
        let transition = latent.compute_transition(cells.step);
        PathPrior {
            cells,
            mean: latent.log_mean(),
            correlation: transition.correlation,
            stationary_precision: latent.deviation.powi(-2),
            noise_precision: transition.noise_deviation.powi(-2),
        }
    }

    /// `−Q[cell, cell + 1]`.
    #[inline]
    fn coupling(&self, cell: usize) -> f64 {
        match self.cells.cells.get(cell + 1) {
            Some(next) if !next.is_first => self.correlation * self.noise_precision,
            _ => 0.0,
        }
    }

    /// `Q[cell, cell]`.
    #[inline]
    fn diagonal(&self, cell: usize) -> f64 {
        let precision = if self.cells.cells[cell].is_first {
            self.stationary_precision
        } else {
            self.noise_precision
        };
        precision + self.correlation * self.coupling(cell)
    }

    /// Element `cell` of `Q (path − mean)`.
    #[inline]
    fn compute_gradient(&self, path: &[f64], cell: usize) -> f64 {
        let centred = |index: usize| path.get(index).map_or(0.0, |value| value - self.mean);
        let previous = cell.checked_sub(1);
        self.diagonal(cell) * centred(cell)
            - self.coupling(cell) * centred(cell + 1)
            - previous.map_or(0.0, |previous| self.coupling(previous) * centred(previous))
    }
}

impl LatentPosterior {
    /// Maximises the evidence lower bound by natural-gradient steps. `masses` has the integral of
    /// the baseline over each cell at a factor of 1. `count_immigrants` maps the factor of each
    /// cell to the expected number of its events that are immigrants.
    pub fn optimize(
        &mut self,
        latent: &LatentBaseline,
        cells: &LatentCells,
        masses: &[f64],
        count_immigrants: &mut dyn FnMut(&[f64]) -> Vec<f64>,
    ) {
        let prior = PathPrior::new(latent, cells);
        if self.means.len() != masses.len() || !self.means.iter().all(|mean| mean.is_finite()) {
            self.means = vec![prior.mean; masses.len()];
            self.curvatures = masses.to_vec();
        }
        self.factorize(&prior);
        let (mut step_size, mut previous_change) = (1.0f64, f64::INFINITY);
        let mut steps = vec![0.0; masses.len()];
        for _ in 0..MAX_ITERATIONS {
            let [low, high] = [-1.0, 1.0].map(|sign| count_immigrants(&self.node_factors(sign)));
            for (cell, mean_factor) in self.mean_factors().into_iter().enumerate() {
                let expected = mean_factor * masses[cell];
                let slope = (high[cell] - low[cell]) / (2.0 * self.variances[cell].sqrt());
                self.curvatures[cell] += step_size * (expected - slope - self.curvatures[cell]);
                steps[cell] = (low[cell] + high[cell]) / 2.0
                    - expected
                    - prior.compute_gradient(&self.means, cell);
            }
            self.factorize(&prior);
            self.solve_in_place(&mut steps);
            let change = steps.iter().fold(0.0, |max, step| step.abs().max(max));
            if change > previous_change && change < MAX_STEP {
                step_size = (step_size / 2.0).max(MIN_STEP_SIZE);
            }
            previous_change = change;
            for (mean, step) in self.means.iter_mut().zip(&steps) {
                *mean += step_size * step.clamp(-MAX_STEP, MAX_STEP);
            }
            if change < TOLERANCE {
                break;
            }
        }
    }

    /// The factor of each cell at `sign` standard deviations from the mean of its logarithm.
    pub fn node_factors(&self, sign: f64) -> Vec<f64> {
        self.exponentiate(|variance| sign * variance.sqrt())
    }

    /// The posterior mean of the factor of each cell.
    pub fn mean_factors(&self) -> Vec<f64> {
        self.exponentiate(|variance| variance / 2.0)
    }

    fn exponentiate(&self, offset: impl Fn(f64) -> f64) -> Vec<f64> {
        let moments = self.means.iter().zip(&self.variances);
        let mut factors: Vec<f64> = moments
            .map(|(mean, &variance)| mean + offset(variance))
            .collect();
        exp_in_place(&mut factors);
        factors
    }

    /// Factorises the precision and computes the variances. The log-likelihood is not concave, so
    /// negative curvatures are set to 0 if they make the precision indefinite.
    fn factorize(&mut self, prior: &PathPrior) {
        let min_pivot = MIN_RELATIVE_PIVOT * prior.stationary_precision;
        if self.compute_pivots(prior) < min_pivot {
            for curvature in &mut self.curvatures {
                *curvature = curvature.max(0.0);
            }
            self.compute_pivots(prior);
        }
        self.variances.resize(self.means.len(), 0.0);
        let mut variance = 0.0;
        for cell in (0..self.means.len()).rev() {
            variance = self.inverse_pivots[cell] + self.gains[cell].powi(2) * variance;
            self.variances[cell] = variance;
        }
    }

    /// Returns the smallest pivot.
    fn compute_pivots(&mut self, prior: &PathPrior) -> f64 {
        self.inverse_pivots.clear();
        self.gains.clear();
        let (mut correction, mut min_pivot) = (0.0, f64::INFINITY);
        for (cell, curvature) in self.curvatures.iter().enumerate() {
            let pivot = prior.diagonal(cell) + curvature - correction;
            let coupling = prior.coupling(cell);
            correction = coupling * coupling / pivot;
            min_pivot = min_pivot.min(pivot);
            self.inverse_pivots.push(1.0 / pivot);
            self.gains.push(coupling / pivot);
        }
        min_pivot
    }

    /// Multiplies `vector` by the posterior covariance.
    fn solve_in_place(&self, vector: &mut [f64]) {
        let mut carry = 0.0;
        for (value, gain) in vector.iter_mut().zip(&self.gains) {
            *value += carry;
            carry = gain * *value;
        }
        let mut next = 0.0;
        for (cell, value) in vector.iter_mut().enumerate().rev() {
            next = *value * self.inverse_pivots[cell] + self.gains[cell] * next;
            *value = next;
        }
    }

    pub fn compute_divergence(&self, latent: &LatentBaseline, cells: &LatentCells) -> Divergence {
        let prior = PathPrior::new(latent, cells);
        let rho = prior.correlation;
        // The expected squares of the initial values and of the innovations, and the expected
        // product of each innovation with the preceding value.
        let (mut initial_squares, mut noise_squares, mut cross_products) = (0.0, 0.0, 0.0);
        let (mut transition_count, mut d_prior_mean, mut effective_count) = (0.0, 0.0, 0.0);
        for (index, cell) in cells.cells.iter().enumerate() {
            let (mean, variance) = (self.means[index] - prior.mean, self.variances[index]);
            d_prior_mean -= prior.compute_gradient(&self.means, index);
            effective_count += self.curvatures[index] * variance;
            if cell.is_first {
                initial_squares += mean * mean + variance;
                continue;
            }
            let previous_mean = self.means[index - 1] - prior.mean;
            let previous_variance = self.variances[index - 1];
            let covariance = self.gains[index - 1] * variance;
            let noise = mean - rho * previous_mean;
            noise_squares +=
                noise * noise + variance - 2.0 * rho * covariance + rho * rho * previous_variance;
            cross_products += noise * previous_mean + covariance - rho * previous_variance;
            transition_count += 1.0;
        }
        let cell_count = cells.cells.len() as f64;
        let log_prior_determinant = transition_count * prior.noise_precision.ln()
            + (cell_count - transition_count) * prior.stationary_precision.ln();
        let log_determinant: f64 = self.inverse_pivots.iter().map(|x| -x.ln()).sum();
        let scaled_noise = noise_squares * prior.noise_precision;
        let quadratic = initial_squares * prior.stationary_precision + scaled_noise;
        let variance_ratio = prior.noise_precision / prior.stationary_precision;
        let d_correlation = rho * variance_ratio * (scaled_noise - transition_count)
            - cross_products * prior.noise_precision;
        Divergence {
            value: (quadratic - cell_count + log_determinant - log_prior_determinant) / 2.0,
            gradient: [
                cell_count - quadratic + 2.0 * prior.mean * d_prior_mean,
                d_correlation * rho * cells.step / latent.time_scale,
            ],
            effective_count,
        }
    }
}
