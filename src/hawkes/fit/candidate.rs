//! The scores of the models that a fit compared.

use super::setup::DataScales;
use super::tuning::TUNING;
use crate::hawkes::{Hawkes, Kernel};

/// One model that a fit compared. The optimisation of a model that cannot be selected stops early,
/// so its log-likelihood is a lower bound.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// `none`, `exponential`, `2 exponentials` and so on, `power-law` or `gaussian`.
    pub kernel: String,
    /// `none`, or the [shape](Hawkes::baseline_shape) of the baseline.
    pub baseline: String,
    /// The number of estimated gaps in observation.
    pub gaps: usize,
    /// The estimate of the branching ratio.
    pub branching_ratio: f64,
    /// The log-likelihood.
    pub log_likelihood: f64,
    /// The number of free parameters.
    pub parameters: usize,
    /// The Bayesian information criterion.
    pub bic: f64,
    /// The selection criterion: `bic` plus penalties on estimated breaks, on excitation that is slow
    /// enough for a drifting baseline to mimic it, and on exponentials in a single small cascade.
    /// Lower is better.
    pub score: f64,
}

impl Candidate {
    pub(super) fn new(
        process: &Hawkes,
        has_excitation: bool,
        log_likelihood: f64,
        parameters: usize,
        scales: &DataScales,
    ) -> Candidate {
        let tuning = &TUNING.selection;
        let bic = parameters as f64 * scales.event_count.ln() - 2.0 * log_likelihood;
        let branching_ratio = process.branching_ratio();
        let fast_influence = process.influence_within(tuning.slow_lag_in_gaps * scales.mean_gap);
        let fast_fraction = fast_influence.sum() / process.influence().sum();
        let slow_ratio = if process.has_baseline() && branching_ratio > 0.0 {
            (branching_ratio * (1.0 - fast_fraction)).min(1.0)
        } else {
            0.0
        };
        let kernel = match &process.kernel {
            _ if !has_excitation => "none".into(),
            Kernel::Exponential { decays } if decays.len() == 1 => "exponential".into(),
            Kernel::Exponential { decays } => format!("{} exponentials", decays.len()),
            Kernel::Gaussian { .. } => "gaussian".into(),
            Kernel::PowerLaw { .. } => "power-law".into(),
        };
        Candidate {
            kernel,
            baseline: if process.has_baseline() {
                process.baseline_shape()
            } else {
                "none".into()
            },
            gaps: 0,
            branching_ratio,
            log_likelihood,
            parameters,
            bic,
            score: bic + tuning.slow_excitation_penalty * slow_ratio,
        }
    }

    /// The candidate with `gaps` estimated gaps, which have `parameter_count` parameters.
    pub(super) fn with_gaps(
        self,
        gaps: usize,
        parameter_count: usize,
        event_count: f64,
    ) -> Candidate {
        let penalty = parameter_count as f64 * event_count.ln();
        Candidate {
            gaps,
            parameters: self.parameters + parameter_count,
            bic: self.bic + penalty,
            score: self.score + penalty,
            ..self
        }
    }

    /// The candidate with `increment` added to its log-likelihood.
    pub(super) fn with_increment(self, increment: f64) -> Candidate {
        Candidate {
            log_likelihood: self.log_likelihood + increment,
            bic: self.bic - 2.0 * increment,
            score: self.score - 2.0 * increment,
            ..self
        }
    }

    /// Lists `selected`, then the best fit of each other model in `candidates` by ascending score.
    pub(super) fn rank(selected: Candidate, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        candidates.retain(|candidate| candidate.bic.is_finite());
        candidates.sort_by(|a, b| a.score.total_cmp(&b.score));
        let mut ranked = vec![selected];
        for candidate in candidates {
            let is_same_model = |other: &Candidate| {
                (&other.kernel, &other.baseline, other.gaps)
                    == (&candidate.kernel, &candidate.baseline, candidate.gaps)
            };
            if !ranked.iter().any(is_same_model) {
                ranked.push(candidate);
            }
        }
        ranked
    }
}
