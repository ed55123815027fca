//! Posterior samples for forecasts, from a normal approximation of the posterior.
//!
//! The prior keeps the branching ratio `n` below a limit, with density `1 − n / limit`. If that
//! constraint is active, the samples are centred on the posterior mode rather than on the
//! maximum-likelihood estimate.

use super::branching::PerronVectors;
use super::covariance::{Covariance, GradientEntry, Hessian};
use super::estimates::{tail_relative_error, with_steeper_tail};
use crate::Result;
use crate::exec::Task;
use crate::hawkes::Hawkes;
use crate::hawkes::fit::problem::FitProblem;
use crate::hawkes::fit::tuning::TUNING;
use crate::optimize::VariableBounds;
use crate::optimize::lbfgs::{Cost, Iterate, minimize};
use crate::random::{self, Rng};

/// The fixed seed of the samples, which makes fits reproducible.
const SEED: u64 = 0;

/// Requires the branching ratio, counting children at delays up to `lag`, to be below `limit`.
#[derive(Clone, Copy)]
struct StabilityConstraint {
    lag: f64,
    limit: f64,
}

pub struct PosteriorSampler<'a> {
    pub problem: FitProblem<'a>,
    pub bounds: &'a [VariableBounds],
    pub task: Task<'a>,
}

impl PosteriorSampler<'_> {
    /// Returns at most `requested_count` samples. `point` is the estimate, and `hessian` is the
    /// Hessian there.
    pub fn sample_processes(
        &self,
        point: &Iterate,
        hessian: &Hessian,
        requested_count: usize,
    ) -> Result<Vec<Hawkes>> {
        let count = TUNING.draws.limit_count(requested_count, point.x.len());
        let covariance = self.regularised_covariance(hessian)?;
        let Some(stability) = self.select_constraint(point, &covariance) else {
            return self.sample_around(point, &covariance, None, count);
        };
        let Some(mode) = self.find_stable_mode(point, stability)? else {
            return self.sample_around(point, &covariance, None, count);
        };
        let groups = self.problem.group_variables(&mode, self.bounds);
        // The prior couples all dimensions, which a block-arrow Hessian cannot represent.
        let hessian_constraint = groups.blocks.is_empty().then_some(stability);
        let cost_function = |x: &[f64]| self.evaluate_cost(x, hessian_constraint);
        let mode = Iterate {
            cost: cost_function(&mode.x),
            x: mode.x,
        };
        let hessian =
            Hessian::from_differences(&mode, self.bounds, groups, &cost_function, self.task)?;
        self.sample_around(
            &mode,
            &self.regularised_covariance(&hessian)?,
            Some(stability),
            count,
        )
    }

    /// Inverts `hessian` with a weak prior, which keeps an unidentified shape parameter near its
    /// estimate.
    fn regularised_covariance<'h>(&self, hessian: &'h Hessian) -> Result<Covariance<'h>> {
        hessian.invert(&|variable| self.bounds[variable].max_step.powi(-2))
    }

    /// The constraint to apply. For a process with a baseline, `None` if the estimate is far from
    /// the limit on either side.
    fn select_constraint(
        &self,
        point: &Iterate,
        covariance: &Covariance,
    ) -> Option<StabilityConstraint> {
        let tuning = &TUNING.draws;
        let setup = self.problem.setup;
        let standard_errors_to_limit = |stability: StabilityConstraint| {
            let branching = self
                .problem
                .compute_branching_ratio(&point.x, stability.lag);
            let slope = |(variable, &value): (usize, &f64)| GradientEntry { variable, value };
            let derivatives: Vec<GradientEntry> =
                branching.gradient.iter().enumerate().map(slope).collect();
            (stability.limit - branching.value) / covariance.standard_error(&derivatives)
        };
        if !setup.has_baseline() {
            return Some(StabilityConstraint {
                lag: f64::INFINITY,
                limit: tuning.cascade_limit,
            });
        }
        let lag = tuning.stability_horizon * setup.scales.longest_lag;
        let stability = StabilityConstraint { lag, limit: 1.0 };
        (tuning
            .active_range
            .contains_strictly(standard_errors_to_limit(stability)))
        .then_some(stability)
    }

    fn evaluate_cost(&self, x: &[f64], stability: Option<StabilityConstraint>) -> Cost {
        let mut cost = self.problem.evaluate_cost(x);
        let Some(StabilityConstraint { lag, limit }) = stability else {
            return cost;
        };
        let branching = self.problem.compute_branching_ratio(x, lag);
        let slack = limit - branching.value;
        if slack <= 0.0 {
            cost.value = f64::INFINITY;
            return cost;
        }
        cost.value -= slack.ln();
        for (variable, slope) in branching.gradient.iter().enumerate() {
            cost.gradient[variable] += slope / slack;
            cost.curvature[variable] += (slope / slack).powi(2);
        }
        cost
    }

    /// Finds the posterior mode under `stability`. Returns `None` if the user's bounds allow no
    /// stable process.
    fn find_stable_mode(
        &self,
        point: &Iterate,
        stability: StabilityConstraint,
    ) -> Result<Option<Iterate>> {
        let layout = &self.problem.setup.layout;
        let mut start = point.x.clone();
        if let Some(exponent) = layout.exponent_index() {
            let log_exponent = start[exponent].max(TUNING.start.power_law_exponent.ln());
            start[exponent] = self.bounds[exponent].interval.clamp(log_exponent);
        }
        let ratio = self
            .problem
            .compute_branching_ratio(&start, stability.lag)
            .value;
        for weight in &mut start[layout.weights.clone()] {
            *weight *= (TUNING.draws.max_initial_branching / ratio).min(1.0);
        }
        let mut cost_function = |x: &[f64]| {
            self.task.check_cancelled()?;
            Ok(self.evaluate_cost(x, Some(stability)))
        };
        let mode = minimize(
            &mut cost_function,
            start,
            self.bounds,
            self.problem.final_criteria(),
        )?;
        Ok(mode.cost.value.is_finite().then_some(mode))
    }

    /// Draws `count` samples in antithetic pairs, which reduces the variance of their mean.
    fn sample_around(
        &self,
        mean: &Iterate,
        covariance: &Covariance,
        stability: Option<StabilityConstraint>,
        count: usize,
    ) -> Result<Vec<Hawkes>> {
        let errors: Vec<f64> = (0..mean.x.len())
            .map(|i| covariance.variable_standard_error(i))
            .collect();
        let mut rng = random::create_rng(SEED, 0);
        let mut draws = Vec::with_capacity(count);
        for _ in 0..TUNING.draws.max_attempts * count {
            self.task.check_cancelled()?;
            let deviations = covariance.sample_deviation(&mut rng);
            for sign in [1.0, -1.0] {
                let coordinate =
                    |i: usize| self.perturb_variable(i, mean.x[i], sign * deviations[i], errors[i]);
                let x: Vec<f64> = (0..deviations.len()).map(coordinate).collect();
                let process = self.with_sampled_tail(self.problem.build_process(&x), &mut rng);
                if process.validate().is_ok()
                    && stability.is_none_or(|stability| stability.is_satisfied_by(&process))
                {
                    draws.push(process);
                }
                if draws.len() == count {
                    return Ok(draws);
                }
            }
        }
        draws.push(self.problem.build_process(&mean.x));
        Ok(draws)
    }

    /// Applies `deviation` to `value`. A rate or a weight is made log-normal with the same mean and
    /// variance, so that it stays positive.
    fn perturb_variable(&self, variable: usize, value: f64, deviation: f64, error: f64) -> f64 {
        let is_positive = variable < self.problem.setup.layout.weights.end;
        let perturbed = if is_positive && error > 0.0 {
            let relative_error = (error / value).min(TUNING.draws.max_relative_error);
            let log_variance = relative_error.powi(2).ln_1p();
            value * (log_variance.sqrt() * deviation / error - log_variance / 2.0).exp()
        } else {
            value + deviation
        };
        self.bounds[variable].interval.clamp(perturbed)
    }

    fn with_sampled_tail(&self, mut process: Hawkes, rng: &mut Rng) -> Hawkes {
        if let Some(error) =
            tail_relative_error(&process.marks.law, self.problem.setup.scales.event_count)
        {
            process.marks.law =
                with_steeper_tail(&process.marks.law, error * random::sample_normal(rng));
        }
        process
    }
}

impl StabilityConstraint {
    fn is_satisfied_by(self, process: &Hawkes) -> bool {
        let influence = process.influence_within(self.lag);
        PerronVectors::from_matrix(influence.as_ref()).ratio(&influence) < self.limit
    }
}
