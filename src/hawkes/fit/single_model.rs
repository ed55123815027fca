//! The maximum-likelihood fit of one model to one record.

use super::baseline::{self, BaselineFit};
use super::problem::FitProblem;
use super::setup::FitSetup;
use super::{Candidate, Fit, FitOptions, Standing};
use crate::error::{ensure, message};
use crate::exec::Task;
use crate::hawkes::Marks;
use crate::hawkes::record::EventRecord;
use crate::optimize::lbfgs::Iterate;
use crate::optimize::{Interval, VariableBounds};
use crate::{Error, Result};

/// The fraction of a fit's reported progress that the search takes. Uncertainty estimation takes
/// the rest.
const SEARCH_PROGRESS_FRACTION: f64 = 0.8;

/// The minimum that a fit reports, with the bounds under which it was found.
pub struct Solution {
    pub point: Iterate,
    pub bounds: Vec<VariableBounds>,
    pub excitation_found: bool,
}

/// Fails unless `record` has enough scored events and observed time for a fit.
pub fn validate_record(record: &EventRecord) -> Result<()> {
    ensure!(
        record.windows.len() == 1
            || record.windows.len() < record.event_count()
            || record.scored_count() > 0,
        "{} has {} distinct ids, one per event; an id must identify a complete realisation of the process",
        parameter("sequences"),
        value(record.windows.len())
    );
    ensure!(
        record.scored_count() > 0 && record.duration() > 0.0,
        "the window from {} to {} must contain {} and have a positive length, but it has {} events \
         in a length of {}",
        setting("start"),
        setting("end"),
        parameter("events"),
        value(record.scored_count()),
        text(record.duration())
    );
    Ok(())
}

/// Fits the kernel family of `options` to `record`, and selects the form of the baseline by BIC.
pub fn fit_record(
    record: &EventRecord,
    dimension_count: usize,
    marks: Marks,
    options: &FitOptions,
    task: Task,
) -> Result<Fit> {
    let setup = FitSetup::new(record, dimension_count, marks, options)?;
    let search_task = task.subtask(0.0, SEARCH_PROGRESS_FRACTION);
    let BaselineFit { design, point } =
        baseline::select_baseline(&setup, record, options, search_task)?;
    let problem = FitProblem {
        setup: &setup,
        record,
        design: &design,
    };
    let mut solution = problem.fix_kernel_if_unidentified(point, search_task)?;
    let problem = FitProblem {
        setup: &setup.without_penalty(),
        ..problem
    };
    if setup.l1 > 0.0 {
        solution = problem.refit_non_zero_weights(solution, search_task)?;
    }
    problem.build_fit(
        solution,
        options,
        task.subtask(SEARCH_PROGRESS_FRACTION, 1.0),
    )
}

impl FitProblem<'_> {
    /// Refits with the kernel's time scale fixed at the mean gap if `point` shows no significant
    /// excitation. The best time scale would then fit noise, which at a long scale can resemble a
    /// large branching ratio.
    fn fix_kernel_if_unidentified(&self, point: Iterate, task: Task) -> Result<Solution> {
        let excitation_found =
            !self.setup.has_baseline() || self.has_significant_excitation(&point, task)?;
        let (Some(kernel), false) = (&self.setup.null_kernel, excitation_found) else {
            return Ok(Solution {
                point,
                bounds: self.variable_bounds(),
                excitation_found,
            });
        };
        let start = self.initial_point(kernel);
        let bounds = self.bounds_with_shared_fixed(&start);
        let point = self.minimize_from(start, &bounds, self.final_criteria(), task)?;
        Ok(Solution {
            point,
            bounds,
            excitation_found,
        })
    }

    /// Refits the non-zero weights of `pruned`, since an L1 penalty strong enough to prune also
    /// shrinks them.
    fn refit_non_zero_weights(&self, pruned: Solution, task: Task) -> Result<Solution> {
        let mut bounds = pruned.bounds;
        for index in self.setup.layout.weights.clone() {
            if pruned.point.x[index] == 0.0 {
                bounds[index].interval = Interval::singleton(0.0);
            }
        }
        let point = self.minimize_from(pruned.point.x, &bounds, self.final_criteria(), task)?;
        Ok(Solution {
            point,
            bounds,
            ..pruned
        })
    }

    pub fn build_fit(&self, solution: Solution, options: &FitOptions, task: Task) -> Result<Fit> {
        let Solution {
            point,
            bounds,
            excitation_found,
        } = solution;
        let converged = self.has_converged(&point, &bounds);
        let mut process = self.build_process(&point.x);
        process.validate().map_err(|_| {
            Error::Numerical(message!(
                "the weights overflow at {} ({}); set it within the range of the marks",
                parameter("mark_reference"),
                value(process.marks.reference)
            ))
        })?;
        let uncertainty = self.estimate_uncertainty(&point, &bounds, options, task)?;
        process.time_scale = self.setup.time_scale;
        process.gaps = self.record.unobserved.clone();
        process.draws = uncertainty.draws;
        process.is_unfinished = !converged;

        let mut fit = Fit::new(process, self.record, self.count_parameters(&bounds))?;
        fit.excitation_found = excitation_found;
        fit.estimates = uncertainty.estimates;
        fit.candidates = vec![Candidate::new(
            &fit.process,
            self.setup.has_excitation(),
            fit.log_likelihood,
            fit.parameters,
            &self.setup.scales,
        )];
        Ok(fit)
    }

    /// Gives the branching ratio and the weights of `fit`, which has no excitation, the upper
    /// confidence limits of this problem at the kernel of `fit`.
    pub fn add_upper_limits(&self, fit: &mut Fit, options: &FitOptions, task: Task) -> Result<()> {
        let start = self.initial_point(&fit.process.kernel);
        let bounds = self.bounds_with_shared_fixed(&start);
        let point = self.minimize_from(start, &bounds, self.final_criteria(), task)?;
        let options = FitOptions {
            draws: 0,
            ..options.clone()
        };
        let free_estimates = self
            .estimate_uncertainty(&point, &bounds, &options, task)?
            .estimates;
        for (estimate, free) in fit.estimates.iter_mut().zip(free_estimates) {
            if estimate.name == "branching_ratio" || estimate.name.starts_with("weight") {
                (estimate.low, estimate.high) = (0.0, free.high);
                estimate.standing = Standing::AtBound;
            }
        }
        Ok(())
    }

    pub fn count_parameters(&self, bounds: &[VariableBounds]) -> usize {
        let layout = &self.setup.layout;
        let free_variables = bounds[..layout.len()]
            .iter()
            .filter(|variable| !variable.interval.is_singleton());
        free_variables.count() + self.design.form.parameter_count(layout.dimension_count())
    }
}
