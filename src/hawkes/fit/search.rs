//! Multi-start optimisation, since the likelihood has local maxima at different time scales.

use super::baseline::BaselineDesign;
use super::layout::WeightIndices;
use super::problem::FitProblem;
use super::tuning::TUNING;
use crate::error::message;
use crate::exec::Task;
use crate::hawkes::latent::LatentPosterior;
use crate::optimize::lbfgs::{Iterate, StoppingCriteria, minimize};
use crate::optimize::{Interval, VariableBounds};
use crate::{Error, Result};

impl FitProblem<'_> {
    /// Runs a few iterations from each starting point, and optimises the best one to convergence.
    pub fn find_optimum(&self, task: Task) -> Result<Iterate> {
        let start = match self.find_start_on_subsample(task.subtask(0.0, 0.5))? {
            Some(start) => start,
            None => self.run_trials(task.subtask(0.0, 0.5))?.x,
        };
        let point =
            self.minimize_from(start, &self.variable_bounds(), self.final_criteria(), task)?;
        if !point.cost.value.is_finite() {
            return Err(self.zero_intensity_error(&point.x));
        }
        Ok(point)
    }

    /// The error for a non-finite cost at `x`. It identifies the first event with zero intensity,
    /// if any.
    fn zero_intensity_error(&self, x: &[f64]) -> Error {
        let record = self.record;
        let entry = self.build_process(x).find_zero_intensity_entry(record);
        let subject = entry.map_or("an event".into(), |entry| {
            message!(
                "the event at time {} (index {})",
                value(record.times[entry]),
                index(record.input_index(record.event_range(entry..entry + 1).start))
            )
        });
        Error::Invalid(message!(
            "{} has zero intensity, because neither an earlier event nor a baseline can cause it; \
             allow a {}, or set {} after the first event",
            nested(&subject),
            parameter("baseline"),
            setting("start")
        ))
    }

    pub fn final_criteria(&self) -> StoppingCriteria {
        let tuning = &TUNING.search;
        let variable_count = self.latent_indices().end as f64;
        let per_variable = tuning.tolerance_per_event * self.setup.scales.event_count
            + tuning.tolerance_per_variable * variable_count;
        StoppingCriteria {
            max_iterations: self.setup.max_iterations,
            tolerance: (per_variable * variable_count)
                .min(tuning.convergence_fraction * self.convergence_threshold()),
        }
    }

    fn convergence_threshold(&self) -> f64 {
        TUNING.search.convergence_threshold * (self.latent_indices().end as f64).sqrt()
    }

    pub fn has_converged(&self, point: &Iterate, bounds: &[VariableBounds]) -> bool {
        point.predicted_decrease(bounds) < self.convergence_threshold()
    }

    pub fn minimize_from(
        &self,
        start: Vec<f64>,
        bounds: &[VariableBounds],
        criteria: StoppingCriteria,
        task: Task,
    ) -> Result<Iterate> {
        let mut posterior = LatentPosterior::default();
        let mut cost_function = |x: &[f64]| {
            task.check_cancelled()?;
            Ok(self.evaluate_cost_from(x, &mut posterior))
        };
        minimize(&mut cost_function, start, bounds, criteria)
    }

    /// Returns the best trial after successive halving: each round discards the trials of higher
    /// cost.
    fn run_trials(&self, task: Task) -> Result<Iterate> {
        let bounds = self.variable_bounds();
        let mut starts: Vec<Vec<f64>> = self
            .setup
            .starts
            .iter()
            .map(|kernel| self.initial_point(kernel))
            .collect();
        // Clamping to the bounds can make starting points equal.
        starts.dedup();
        let mut trials = Vec::new();
        for (round_index, round) in TUNING.search.rounds.iter().enumerate() {
            task.report_progress(round_index, TUNING.search.rounds.len())?;
            starts.truncate(round.trial_count);
            let iterations = if starts.len() > 1 {
                round.iteration_count
            } else {
                0
            };
            let criteria = StoppingCriteria {
                max_iterations: iterations.min(self.setup.max_iterations),
                tolerance: TUNING.search.trial_tolerance,
            };
            trials = task.map(starts.len(), |index| {
                self.minimize_from(starts[index].clone(), &bounds, criteria, task)
            })?;
            trials.sort_by(|a, b| a.sort_key().total_cmp(&b.sort_key()));
            starts = self.distinct_starts(&trials);
        }
        Ok(trials.swap_remove(0))
    }

    /// The position of each of `trials`, omitting those whose kernel shape duplicates an earlier
    /// trial's.
    fn distinct_starts(&self, trials: &[Iterate]) -> Vec<Vec<f64>> {
        let mut starts: Vec<Vec<f64>> = Vec::new();
        for Iterate { x, .. } in trials {
            let is_close = |other: &Vec<f64>| {
                let mut shape = self.setup.layout.shape.clone();
                shape.all(|index| {
                    (x[index] - other[index]).abs() < TUNING.search.duplicate_shape_tolerance
                })
            };
            if !starts.iter().any(is_close) {
                starts.push(x.clone());
            }
        }
        starts
    }

    /// The best trial on a subsample of a long record. `None` if the record is short, or if the
    /// subsample shows no significant excitation.
    fn find_start_on_subsample(&self, task: Task) -> Result<Option<Vec<f64>>> {
        let tuning = &TUNING.search;
        let layout = &self.setup.layout;
        let subsample_size = tuning
            .subsample_entries
            .max(tuning.subsample_entries_per_parameter * layout.len());
        if self.record.times.len() < tuning.min_subsample_ratio * subsample_size
            || !self.setup.has_baseline()
        {
            return Ok(None);
        }
        let record = self
            .record
            .subsample(tuning.segment_count, subsample_size / tuning.segment_count);
        if record.scored_count() == 0 || record.duration() == 0.0 {
            return Ok(None);
        }
        let design =
            BaselineDesign::new(self.design.form.clone(), &record, layout.dimension_count());
        let subsample = FitProblem {
            record: &record,
            design: &design,
            setup: self.setup,
        };
        let mut trial = subsample.run_trials(task)?;
        let gain = design.poisson_cost() - trial.cost.value;

        // The subsample may omit a rare dimension, whose events still need a positive baseline.
        let default_start = self.initial_point(&self.setup.starts[0]);
        for index in layout.baseline.clone() {
            trial.x[index] =
                trial.x[index].max(tuning.min_baseline_fraction * default_start[index]);
        }
        trial.x[self.coefficient_indices()]
            .copy_from_slice(&default_start[self.coefficient_indices()]);
        Ok((gain > tuning.min_subsample_gain + layout.len() as f64).then_some(trial.x))
    }

    /// Whether `point` improves on a Poisson process by the BIC penalty of a weight and a time
    /// scale.
    pub fn has_significant_excitation(&self, point: &Iterate, task: Task) -> Result<bool> {
        let mut null_cost = self.design.poisson_cost();
        if self.design.latent.is_some() {
            let null = FitProblem {
                setup: &self.setup.clone().without_excitation(),
                ..*self
            };
            let (bounds, criteria) = (null.variable_bounds(), self.final_criteria());
            null_cost = null
                .minimize_from(point.x.clone(), &bounds, criteria, task)?
                .cost
                .value;
        }
        Ok(null_cost - point.cost.value > self.setup.scales.event_count.ln())
    }

    /// Sets each baseline in `x` to the rate of the events that the excitation leaves unexplained.
    pub fn balance_baselines(&self, x: &mut [f64]) {
        let layout = &self.setup.layout;
        let counts = self.design.counts_by_dimension();
        let mut immigrants = counts.to_vec();
        for index in layout.weights.clone() {
            let WeightIndices { target, source, .. } = layout.weight_indices(index);
            immigrants[target] -= x[index] * counts[source];
        }
        for (dimension, count) in counts.iter().enumerate() {
            let floor = TUNING.search.min_baseline_fraction * count;
            let rate = immigrants[dimension].max(floor) / self.record.duration();
            x[dimension] = self.setup.limits[dimension].clamp(rate);
        }
    }

    /// Copies to `x` the profile and latent variables of `parent_x`, if `parent` has the same ones.
    /// A new latent baseline starts from the best of its initial values.
    pub fn inherit_baseline_variables(&self, x: &mut [f64], parent: &FitProblem, parent_x: &[f64]) {
        if self.design.form.has_same_profile(&parent.design.form) {
            x[self.coefficient_indices()].copy_from_slice(&parent_x[parent.coefficient_indices()]);
        }
        let Some(latent) = &self.design.latent else {
            return;
        };
        if parent.design.latent.is_some() {
            x[self.latent_indices()].copy_from_slice(&parent_x[parent.latent_indices()]);
            return;
        }
        let mut best = (f64::INFINITY, x[self.latent_indices()].to_vec());
        for variables in latent.list_initial_variables() {
            x[self.latent_indices()].copy_from_slice(&variables);
            let cost = self.evaluate_cost(x).value;
            if cost < best.0 {
                best = (cost, variables.to_vec());
            }
        }
        x[self.latent_indices()].copy_from_slice(&best.1);
    }

    /// The variable bounds, with the kernel shape and the mark effect fixed at their values in `x`.
    pub fn bounds_with_shared_fixed(&self, x: &[f64]) -> Vec<VariableBounds> {
        let mut bounds = self.variable_bounds();
        for index in self.setup.layout.shared_indices() {
            bounds[index].interval = Interval::singleton(x[index]);
        }
        bounds
    }
}
