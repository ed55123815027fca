//! Posterior samples of a small cascade, by Metropolis-within-Gibbs sampling.
//!
//! The first minutes of a cascade say little about its time scale, and its final size depends on
//! the distance of the branching ratio from 1. The posterior is then far from normal. The prior is
//! uniform in the branching ratio and the mark effect, and log-uniform in the kernel's shape.

use rand::RngExt;

use crate::Result;
use crate::exec::Task;
use crate::hawkes::Hawkes;
use crate::hawkes::fit::problem::FitProblem;
use crate::hawkes::fit::tuning::TUNING;
use crate::random;

/// The fixed seed of the chain, which makes fits reproducible.
const SEED: u64 = 0;

impl FitProblem<'_> {
    /// Whether the model is one univariate cascade, with few enough events for this sampler.
    pub fn is_single_small_cascade(&self) -> bool {
        !self.setup.has_baseline()
            && self.setup.layout.dimension_count() == 1
            && self.record.windows.len() == 1
            && self.record.times.len() <= TUNING.metropolis.max_entries
    }

    /// Returns `count` samples from a chain that starts near `estimate`.
    pub(super) fn sample_cascades(
        &self,
        estimate: &[f64],
        count: usize,
        task: Task,
    ) -> Result<Vec<Hawkes>> {
        let tuning = &TUNING.metropolis;
        let setup = &self
            .setup
            .with_time_scales_extended(tuning.time_scale_extension);
        let problem = FitProblem { setup, ..*self };
        let bounds = problem.variable_bounds();
        let weight = setup.layout.weights.start;
        let variables = weight..setup.layout.len();
        // The chain moves in the logarithm of the weight's variable, in which a uniform branching
        // ratio has a density proportional to that ratio.
        let evaluate_posterior = |x: &[f64]| {
            let process = problem.build_process(x);
            let ratio = process.branching_ratio();
            let is_supported = ratio < TUNING.draws.cascade_limit
                && variables
                    .clone()
                    .all(|i| bounds[i].interval.clamp(x[i]) == x[i]);
            if !is_supported {
                return f64::NEG_INFINITY;
            }
            process.evaluate_likelihood(self.record, false).value + ratio.ln()
        };

        let mut x = estimate.to_vec();
        let ratio = problem.build_process(&x).branching_ratio();
        x[weight] *= (TUNING.draws.max_initial_branching / ratio).min(1.0);
        let mut log_density = evaluate_posterior(&x);
        let mut step_sizes = vec![tuning.initial_step; x.len()];
        let mut rng = random::create_rng(SEED, 0);
        let thinning = tuning.sweep_count.div_ceil(count);
        let mut samples = Vec::with_capacity(count);
        for sweep in 0..tuning.burn_in_sweeps + thinning * count {
            task.check_cancelled()?;
            for index in variables.clone() {
                let step = step_sizes[index] * random::sample_normal(&mut rng);
                let mut proposal = x.clone();
                proposal[index] += if index == weight {
                    x[index] * step.exp_m1()
                } else {
                    step
                };
                let proposed_density = evaluate_posterior(&proposal);
                let is_accepted = rng.random::<f64>().ln() < proposed_density - log_density;
                if is_accepted {
                    (x, log_density) = (proposal, proposed_density);
                }
                if sweep < tuning.burn_in_sweeps {
                    let excess = f64::from(is_accepted) - tuning.target_acceptance;
                    step_sizes[index] *= (tuning.adaptation_rate * excess).exp();
                }
            }
            if sweep >= tuning.burn_in_sweeps
                && (sweep - tuning.burn_in_sweeps).is_multiple_of(thinning)
            {
                samples.push(problem.build_process(&x));
            }
        }
        Ok(samples)
    }
}
