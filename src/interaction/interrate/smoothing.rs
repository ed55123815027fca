//! The posterior of one pair's log odds ratios against the null model.
//!
//! The prior is a first-order autoregressive process over the gaps, times a decaying envelope. It is
//! averaged over a grid of scales, correlations and envelopes. Its precision is tridiagonal, so a
//! Laplace approximation takes linear time.

use super::counts::ActionCounts;
use crate::nn::softmax;

/// The prior standard deviations of a log odds ratio.
const PRIOR_SCALES: [f64; 4] = [0.1, 0.3, 1.0, 3.0];
/// The prior correlations of adjacent gaps, from isolated peaks to a constant shift.
const PRIOR_CORRELATIONS: [f64; 4] = [0.0, 0.7, 0.95, 0.999];
/// The numbers of gaps over which the prior standard deviation falls by a factor of e.
const ENVELOPE_LENGTHS: [f64; 2] = [3.0, f64::INFINITY];
const MAX_NEWTON_STEPS: usize = 50;
/// Bounds on the largest change of a log odds ratio in a Newton step.
const MAX_STEP: f64 = 1.0;
const STEP_TOLERANCE: f64 = 1e-4;

pub fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The observations at one gap, with their action probability under the null model.
#[derive(Clone, Copy)]
pub struct GapCell {
    counts: ActionCounts,
    null_probability: f64,
}

impl GapCell {
    /// A cell whose actions the null model determines exactly has no information, and is left empty.
    pub fn new(counts: ActionCounts, expected_actions: f64, dispersion: f64) -> GapCell {
        const MAX_PROBABILITY: f64 = 1.0 - 1e-9;
        let null_probability = expected_actions / counts.total();
        if null_probability > 0.0 && null_probability < MAX_PROBABILITY {
            GapCell {
                counts: ActionCounts {
                    acted: counts.acted / dispersion,
                    ignored: counts.ignored / dispersion,
                },
                null_probability,
            }
        } else {
            GapCell {
                counts: ActionCounts::default(),
                null_probability: 0.5,
            }
        }
    }

    /// The variance of the cell's own log odds ratio under the null model. It is at most 1.
    fn compute_sampling_variance(self) -> f64 {
        let null = self.null_probability;
        1.0 / (1.0 + self.counts.total() * null * (1.0 - null))
    }

    fn compute_probability(self, log_odds_ratio: f64) -> f64 {
        let null_odds = self.null_probability / (1.0 - self.null_probability);
        1.0 / (1.0 + (-log_odds_ratio).exp() / null_odds)
    }

    /// The log-likelihood ratio of `probability` against the null model.
    fn compute_gain(self, probability: f64) -> f64 {
        let term = |count: f64, ratio: f64| if count > 0.0 { count * ratio.ln() } else { 0.0 };
        let null = self.null_probability;
        term(self.counts.acted, probability / null)
            + term(self.counts.ignored, (1.0 - probability) / (1.0 - null))
    }
}

/// Returns the gain of the saturated model, which no log Bayes factor can exceed.
pub fn bound_log_bayes_factor(cells: &[GapCell]) -> f64 {
    let gain = |cell: &GapCell| cell.compute_gain(cell.counts.rate());
    cells.iter().map(gain).sum()
}

pub struct EffectPosterior {
    /// The mean and the variance of the log odds ratio at each gap from 1.
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    /// The logarithm of the Bayes factor against the null model.
    pub log_bayes_factor: f64,
}

impl EffectPosterior {
    /// Averages the posteriors under every prior of the grid.
    pub fn fit(cells: &[GapCell]) -> EffectPosterior {
        let mut posteriors = Vec::new();
        for length in ENVELOPE_LENGTHS {
            let envelope: Vec<f64> = (0..cells.len())
                .map(|gap| (-(gap as f64) / length).exp())
                .collect();
            for scale in PRIOR_SCALES {
                posteriors.extend(
                    PRIOR_CORRELATIONS
                        .map(|correlation| fit_with_prior(cells, &envelope, scale, correlation)),
                );
            }
        }
        let mut weights: Vec<f64> = posteriors.iter().map(|p| p.log_bayes_factor).collect();
        let max_log_factor = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        softmax(&mut weights);
        let max_weight = weights.iter().copied().fold(0.0, f64::max);
        let average = |term: &dyn Fn(&EffectPosterior) -> f64| -> f64 {
            let weighted = posteriors.iter().zip(&weights);
            weighted.map(|(p, weight)| weight * term(p)).sum()
        };
        let compute_moments = |gap: usize| {
            let mean = average(&|p| p.means[gap]);
            let variance = average(&|p| p.variances[gap] + (p.means[gap] - mean).powi(2));
            // Smoothing biases a gap next to a sharp change, so its own sampling variance is a lower bound.
            (mean, variance.max(cells[gap].compute_sampling_variance()))
        };
        let (means, variances) = (0..cells.len()).map(compute_moments).unzip();
        EffectPosterior {
            means,
            variances,
            log_bayes_factor: max_log_factor - (max_weight * weights.len() as f64).ln(),
        }
    }
}

/// Runs Newton's method on the autoregressive process, whose product with `envelope` is the effect.
fn fit_with_prior(
    cells: &[GapCell],
    envelope: &[f64],
    scale: f64,
    correlation: f64,
) -> EffectPosterior {
    let gap_count = cells.len();
    let innovation_fraction = 1.0 - correlation * correlation;
    let precision = 1.0 / (scale * scale * innovation_fraction);
    let off_diagonal = -correlation * precision;
    let prior_diagonal = |gap: usize| {
        let neighbour_count = f64::from(gap > 0) + f64::from(gap + 1 < gap_count);
        precision * (1.0 + (neighbour_count - 1.0) * correlation * correlation)
    };
    let multiply_prior = |effects: &[f64], gap: usize| {
        let previous = gap.checked_sub(1).map_or(0.0, |index| effects[index]);
        let next = effects.get(gap + 1).unwrap_or(&0.0);
        prior_diagonal(gap) * effects[gap] + off_diagonal * (previous + next)
    };

    let mut means = vec![0.0; gap_count];
    let mut diagonal = vec![0.0; gap_count];
    let mut step = vec![0.0; gap_count];
    for _ in 0..MAX_NEWTON_STEPS {
        for (gap, cell) in cells.iter().enumerate() {
            let probability = cell.compute_probability(envelope[gap] * means[gap]);
            let expected = cell.counts.total() * probability;
            diagonal[gap] =
                prior_diagonal(gap) + envelope[gap].powi(2) * expected * (1.0 - probability);
            step[gap] =
                envelope[gap] * (cell.counts.acted - expected) - multiply_prior(&means, gap);
        }
        solve_tridiagonal(&diagonal, off_diagonal, &mut step);
        let max_change = step.iter().fold(0.0, |max, change| change.abs().max(max));
        for (mean, change) in means.iter_mut().zip(&step) {
            *mean += change * (MAX_STEP / max_change).min(1.0);
        }
        if max_change < STEP_TOLERANCE {
            break;
        }
    }

    let forward = compute_pivots(diagonal.iter(), off_diagonal);
    let backward = compute_pivots(diagonal.iter().rev(), off_diagonal);
    let variance = |gap: usize| {
        envelope[gap].powi(2) / (forward[gap] + backward[gap_count - 1 - gap] - diagonal[gap])
    };
    let compute_term = |(gap, cell): (usize, &GapCell)| {
        cell.compute_gain(cell.compute_probability(envelope[gap] * means[gap]))
            - (means[gap] * multiply_prior(&means, gap) + (forward[gap] / precision).ln()) / 2.0
    };
    let term_sum: f64 = cells.iter().enumerate().map(compute_term).sum();
    EffectPosterior {
        log_bayes_factor: term_sum + innovation_fraction.ln() / 2.0,
        variances: (0..gap_count).map(variance).collect(),
        means: means
            .iter()
            .zip(envelope)
            .map(|(mean, factor)| mean * factor)
            .collect(),
    }
}

/// Returns the pivots of Gaussian elimination on a symmetric tridiagonal matrix.
fn compute_pivots<'a>(diagonal: impl Iterator<Item = &'a f64>, off_diagonal: f64) -> Vec<f64> {
    let mut pivot = f64::INFINITY;
    let eliminate = |entry: &f64| {
        pivot = entry - off_diagonal * off_diagonal / pivot;
        pivot
    };
    diagonal.map(eliminate).collect()
}

/// Overwrites the right-hand side `values` with the solution.
fn solve_tridiagonal(diagonal: &[f64], off_diagonal: f64, values: &mut [f64]) {
    let pivots = compute_pivots(diagonal.iter(), off_diagonal);
    for index in 1..values.len() {
        values[index] -= off_diagonal / pivots[index - 1] * values[index - 1];
    }
    let mut next = 0.0;
    for (value, pivot) in values.iter_mut().zip(pivots).rev() {
        next = (*value - off_diagonal * next) / pivot;
        *value = next;
    }
}
