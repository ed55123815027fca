//! The paper's maximum-likelihood profile of one ordered pair of entities. The log-likelihood is concave
//! in the non-negative coefficients, and each Newton step is a non-negative least-squares problem.

use faer::Mat;

use super::counts::ActionCounts;
use super::profile::InteractionProfile;
use crate::Result;
use crate::linalg::{multiply_matrices, nnls};

struct ProfileTuning {
    /// A pair with fewer exposures per gap has too little data for a shape, and gets a constant
    /// profile.
    min_exposures_per_gap: f64,
    /// Number of pseudo-observations that shrink a constant profile towards the entity's marginal rate.
    shrinkage_count: f64,
    /// Number of pseudo-observations at the pair's mean rate that are added to every gap. They keep
    /// the probability strictly between 0 and 1 where no exposure, or only one result, was observed.
    pseudo_count: f64,
    max_steps: usize,
    max_halvings: i32,
    /// The search stops after a step that gains less log-likelihood than this.
    min_gain: f64,
    min_root_curvature: f64,
}

const TUNING: ProfileTuning = ProfileTuning {
    min_exposures_per_gap: 3.0,
    shrinkage_count: 20.0,
    pseudo_count: 1e-4,
    max_steps: 200,
    max_halvings: 40,
    min_gain: 1e-10,
    min_root_curvature: 1e-8,
};

/// The basis functions of the paper's two estimators.
#[derive(Clone, Copy)]
pub enum PublishedBasis {
    Bumps,
    Exponential,
}

impl PublishedBasis {
    /// Returns the design matrix, with a row for each gap. The first column is the intercept.
    fn build_design(self, gap_count: usize) -> Mat<f64> {
        let column_count = match self {
            PublishedBasis::Bumps => gap_count + 1,
            PublishedBasis::Exponential => 2,
        };
        Mat::from_fn(gap_count, column_count, |row, column| {
            // The paper's lag counts the exposure itself as 1.
            let lag = row as f64 + 2.0;
            match self {
                _ if column == 0 => 1.0,
                PublishedBasis::Bumps => (-0.5 * (lag - column as f64).powi(2)).exp(),
                PublishedBasis::Exponential => lag,
            }
        })
    }

    /// The link function: maps a probability to the linear predictor.
    fn link(self, probability: f64) -> f64 {
        match self {
            PublishedBasis::Bumps => probability,
            PublishedBasis::Exponential => -probability.ln(),
        }
    }

    fn inverse_link(self, predictor: f64) -> f64 {
        match self {
            PublishedBasis::Bumps => predictor,
            PublishedBasis::Exponential => (-predictor).exp(),
        }
    }

    /// Returns the derivative of one gap's log-likelihood with respect to its linear predictor.
    fn gradient(self, ActionCounts { acted, ignored }: ActionCounts, probability: f64) -> f64 {
        match self {
            PublishedBasis::Bumps => acted / probability - ignored / (1.0 - probability),
            PublishedBasis::Exponential => ignored * probability / (1.0 - probability) - acted,
        }
    }

    /// Returns the negative second derivative of one gap's log-likelihood with respect to its linear
    /// predictor.
    fn curvature(self, ActionCounts { acted, ignored }: ActionCounts, probability: f64) -> f64 {
        match self {
            PublishedBasis::Bumps => {
                acted / (probability * probability) + ignored / (1.0 - probability).powi(2)
            }
            PublishedBasis::Exponential => ignored * probability / (1.0 - probability).powi(2),
        }
    }
}

impl InteractionProfile {
    /// Fits the profile. `marginal_rate` is the entity's action rate over all predecessors.
    pub(super) fn fit_published(
        counts_by_gap: &[ActionCounts],
        basis: PublishedBasis,
        marginal_rate: f64,
    ) -> Result<InteractionProfile> {
        let overall: ActionCounts = counts_by_gap.iter().copied().sum();
        let rate = overall.rate();
        if overall.total() < TUNING.min_exposures_per_gap * counts_by_gap.len() as f64 {
            let acted = overall.acted + TUNING.shrinkage_count * marginal_rate;
            return Ok(InteractionProfile::constant(
                acted / (overall.total() + TUNING.shrinkage_count),
                counts_by_gap.len(),
            ));
        }
        if overall.acted == 0.0 || overall.ignored == 0.0 {
            return Ok(InteractionProfile::constant(rate, counts_by_gap.len()));
        }
        let optimum = ProfileProblem::new(counts_by_gap, basis, rate).maximise_likelihood(rate)?;
        let probabilities: Vec<f64> = optimum
            .predictors
            .iter()
            .map(|&predictor| basis.inverse_link(predictor))
            .collect();
        let level = match basis {
            PublishedBasis::Bumps => optimum.coefficients[(0, 0)],
            PublishedBasis::Exponential => probabilities[probabilities.len() - 1],
        };
        Ok(InteractionProfile {
            probabilities,
            level,
            uncertainty: None,
        })
    }
}

struct ProfileProblem {
    basis: PublishedBasis,
    design: Mat<f64>,
    counts_by_gap: Vec<ActionCounts>,
}

struct ProfileIterate {
    coefficients: Mat<f64>,
    /// The linear predictor at each gap.
    predictors: Vec<f64>,
    log_likelihood: f64,
}

impl ProfileProblem {
    fn new(counts_by_gap: &[ActionCounts], basis: PublishedBasis, rate: f64) -> ProfileProblem {
        let mut counts_by_gap = counts_by_gap.to_vec();
        for gap_counts in &mut counts_by_gap {
            gap_counts.acted += TUNING.pseudo_count * rate;
            gap_counts.ignored += TUNING.pseudo_count * (1.0 - rate);
        }
        ProfileProblem {
            basis,
            design: basis.build_design(counts_by_gap.len()),
            counts_by_gap,
        }
    }

    fn evaluate(&self, coefficients: Mat<f64>) -> ProfileIterate {
        let predictors = multiply_matrices(self.design.as_ref(), coefficients.as_ref())
            .col_as_slice(0)
            .to_vec();
        let terms = self
            .counts_by_gap
            .iter()
            .zip(&predictors)
            .map(|(gap_counts, &predictor)| {
                let probability = self.basis.inverse_link(predictor);
                gap_counts.acted * probability.ln() + gap_counts.ignored * (-probability).ln_1p()
            });
        ProfileIterate {
            log_likelihood: terms.sum(),
            coefficients,
            predictors,
        }
    }

    /// Runs a damped Newton method from the constant profile `rate`.
    fn maximise_likelihood(&self, rate: f64) -> Result<ProfileIterate> {
        let mut coefficients = Mat::zeros(self.design.ncols(), 1);
        coefficients[(0, 0)] = self.basis.link(rate);
        let mut iterate = self.evaluate(coefficients);
        for _ in 0..TUNING.max_steps {
            let direction = self.solve_newton_step(&iterate)? - &iterate.coefficients;
            let mut trials = (0..TUNING.max_halvings).map(|halvings| {
                self.evaluate(&iterate.coefficients + &direction * 0.5f64.powi(halvings))
            });
            let Some(accepted) = trials.find(|trial| trial.log_likelihood > iterate.log_likelihood)
            else {
                break;
            };
            let gain = accepted.log_likelihood - iterate.log_likelihood;
            iterate = accepted;
            if gain < TUNING.min_gain {
                break;
            }
        }
        Ok(iterate)
    }

    /// Returns the non-negative coefficients that maximise the quadratic approximation at `iterate`.
    fn solve_newton_step(&self, iterate: &ProfileIterate) -> Result<Mat<f64>> {
        let mut weighted_design = self.design.clone();
        let mut responses = Mat::zeros(self.counts_by_gap.len(), 1);
        for (gap, (&gap_counts, &predictor)) in self
            .counts_by_gap
            .iter()
            .zip(&iterate.predictors)
            .enumerate()
        {
            let probability = self.basis.inverse_link(predictor);
            let weight = self
                .basis
                .curvature(gap_counts, probability)
                .sqrt()
                .max(TUNING.min_root_curvature);
            for entry in weighted_design.row_mut(gap).iter_mut() {
                *entry *= weight;
            }
            responses[(gap, 0)] =
                weight * predictor + self.basis.gradient(gap_counts, probability) / weight;
        }
        nnls(weighted_design.as_ref(), responses.as_ref())
    }
}
