//! The process, the estimates and the posterior samples of a fit with shrinkage.

use rand::RngExt;

use super::estimator::{ShrinkageData, ShrinkageState};
use crate::Result;
use crate::hawkes::fit::layout::ParameterLayout;
use crate::hawkes::fit::setup::FitSetup;
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::fit::{Candidate, Estimate, Fit, FitOptions};
use crate::hawkes::{Hawkes, Kernel};
use crate::random::{self, Rng};

/// The fixed seed of the samples, which makes fits reproducible.
const SEED: u64 = 0;

pub struct ShrinkageResult<'a> {
    pub data: &'a ShrinkageData<'a>,
    pub setup: &'a FitSetup,
    /// The process of the pooled dimensions.
    pub pooled: &'a Hawkes,
    pub options: &'a FitOptions,
}

impl ShrinkageResult<'_> {
    /// The process with the posterior means of `state`, or without excitation.
    pub fn build_process(&self, state: Option<&ShrinkageState>) -> Hawkes {
        let counts = &self.data.event_counts;
        let Some(state) = state else {
            return Hawkes {
                baseline: counts
                    .iter()
                    .map(|count| count / self.data.duration)
                    .collect(),
                weights: vec![0.0; counts.len().pow(2)],
                kernel: Kernel::Exponential {
                    decays: vec![1.0 / self.setup.scales.mean_gap],
                },
                mark_effect: 0.0,
                ..self.pooled.clone()
            };
        };
        let channel_count = state.exposures.len();
        let mean = |index: usize| {
            let posterior = state.compute_posterior(index / channel_count, index % channel_count);
            posterior.shape / posterior.rate
        };
        // An event is always possible in a dimension that has had one.
        let floor = |(rate, count): (&f64, &f64)| {
            rate.max(count.min(TUNING.shrinkage.min_immigrants) / self.data.duration)
        };
        Hawkes {
            baseline: state
                .process
                .baseline
                .iter()
                .zip(counts)
                .map(floor)
                .collect(),
            weights: (0..state.children.len()).map(mean).collect(),
            kernel: state.process.kernel.clone(),
            ..self.pooled.clone()
        }
    }

    /// `candidates` starts with the summary of `state`.
    pub fn build_fit(
        &self,
        state: Option<&ShrinkageState>,
        converged: bool,
        candidates: Vec<Candidate>,
    ) -> Result<Fit> {
        let mut process = self.build_process(state);
        process.validate()?;
        let estimates = self.list_estimates(&process, state, candidates[0].branching_ratio);
        let mut rng = random::create_rng(SEED, 0);
        let draw_count = TUNING
            .draws
            .limit_count(self.options.draws, process.weights.len());
        let sample = |_| self.sample_process(&process, state, &mut rng);
        process.draws = (0..draw_count).map(sample).collect();
        process.is_unfinished = !converged;
        let mut fit = Fit::new(process, self.data.record, candidates[0].parameters)?;
        fit.excitation_found = state.is_some();
        fit.estimates = estimates;
        fit.candidates = candidates;
        Ok(fit)
    }

    /// The branching ratio, the baselines, the decays, and the weights with at least
    /// `min_listed_children` expected children.
    fn list_estimates(
        &self,
        process: &Hawkes,
        state: Option<&ShrinkageState>,
        ratio: f64,
    ) -> Vec<Estimate> {
        let FitOptions { names, level, .. } = self.options;
        let layout = ParameterLayout::new(process.dimensions(), &process.kernel, true, false);
        let estimate = |index: usize, value: f64, relative_error: f64| {
            Estimate::from_relative_error(
                &layout.format_name(index, names),
                value,
                relative_error,
                *level,
            )
        };
        let relative_error = state.map_or(f64::NAN, |state| state.relative_error);
        let mut estimates = vec![Estimate::from_relative_error(
            "branching_ratio",
            ratio,
            relative_error,
            *level,
        )];
        for (index, &rate) in process.baseline.iter().enumerate() {
            estimates.push(estimate(
                index,
                rate,
                self.compute_baseline_error(process, index),
            ));
        }
        let Some(state) = state else {
            return estimates;
        };
        let channel_count = state.exposures.len();
        for (index, &children) in state.children.iter().enumerate() {
            if children >= TUNING.shrinkage.min_listed_children {
                let posterior =
                    state.compute_posterior(index / channel_count, index % channel_count);
                let error = posterior.shape.recip().sqrt().hypot(relative_error);
                estimates.push(estimate(
                    layout.weights.start + index,
                    process.weights[index],
                    error,
                ));
            }
        }
        for (l, index) in layout.shape.clone().enumerate() {
            estimates.push(estimate(
                index,
                state.decays()[l],
                state.decay_information[l].recip().sqrt(),
            ));
        }
        estimates
    }

    /// The relative standard error of a baseline. The information in an event is its squared
    /// background probability, which is at least the squared mean of that probability.
    fn compute_baseline_error(&self, process: &Hawkes, dimension: usize) -> f64 {
        self.data.event_counts[dimension].sqrt()
            / (process.baseline[dimension] * self.data.duration)
    }

    fn sample_process(
        &self,
        process: &Hawkes,
        state: Option<&ShrinkageState>,
        rng: &mut Rng,
    ) -> Hawkes {
        let mut sample = process.clone();
        // A gamma variable with mean 1 and this `shape`.
        let mut sample_factor = |shape: f64| match rand_distr::Gamma::new(shape, 1.0 / shape) {
            Ok(distribution) if shape.is_normal() => rng.sample(distribution),
            _ => 1.0,
        };
        for rate in &mut sample.baseline {
            *rate *= sample_factor(*rate * self.data.duration);
        }
        if let Some(state) = state {
            let channel_count = state.exposures.len();
            for (index, weight) in sample.weights.iter_mut().enumerate() {
                *weight *= sample_factor(
                    state
                        .compute_posterior(index / channel_count, index % channel_count)
                        .shape,
                );
            }
        }
        sample
    }
}
