//! A fitted candidate model, and the fitting of one candidate from another.

use crate::Result;
use crate::exec::Task;
use crate::hawkes::fit::baseline::{BaselineDesign, BaselineFit};
use crate::hawkes::fit::problem::FitProblem;
use crate::hawkes::fit::setup::FitSetup;
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::fit::{Candidate, Family, FitOptions};
use crate::hawkes::record::EventRecord;
use crate::hawkes::{Hawkes, Kernel, Marks};
use crate::optimize::lbfgs::{Iterate, StoppingCriteria};

#[derive(Clone)]
pub struct CandidateModel {
    pub setup: FitSetup,
    pub design: BaselineDesign,
    pub point: Iterate,
    pub process: Hawkes,
    pub summary: Candidate,
}

/// The data and the options that all candidates share.
#[derive(Clone, Copy)]
pub struct SelectionContext<'a> {
    pub record: &'a EventRecord<'a>,
    pub dimension_count: usize,
    pub marks: &'a Marks,
    pub options: &'a FitOptions,
    pub task: Task<'a>,
}

/// The initial values of the variables that describe the excitation.
pub struct ExcitationStart {
    pub kernel: Kernel,
    /// Laid out as the weights. Empty for a model without excitation.
    pub influences: Vec<f64>,
}

impl CandidateModel {
    pub fn has_excitation(&self) -> bool {
        self.setup.has_excitation()
    }

    /// Whether the model can be selected. A supercritical power law with a baseline cannot, since its
    /// branching ratio is mostly an extrapolation to lags that were not observed.
    pub fn is_eligible(&self) -> bool {
        let is_power_law = matches!(self.process.kernel, Kernel::PowerLaw { .. });
        self.summary.bic.is_finite()
            && (!is_power_law || !self.setup.has_baseline() || self.summary.branching_ratio < 1.0)
    }

    pub fn to_excitation_start(&self) -> ExcitationStart {
        let influences = &self.point.x[self.setup.layout.weights.clone()];
        ExcitationStart {
            kernel: self.process.kernel.clone(),
            influences: Vec::from_iter(
                influences.iter().copied().filter(|_| self.has_excitation()),
            ),
        }
    }

    pub fn to_baseline_fit(&self) -> BaselineFit {
        BaselineFit {
            design: self.design.clone(),
            point: self.point.clone(),
        }
    }
}

impl SelectionContext<'_> {
    pub fn build_setup(&self, family: Family) -> Result<FitSetup> {
        let options = FitOptions {
            family,
            ..self.options.clone()
        };
        FitSetup::new(
            self.record,
            self.dimension_count,
            self.marks.clone(),
            &options,
        )
    }

    pub fn build_problem<'b>(
        &'b self,
        setup: &'b FitSetup,
        design: &'b BaselineDesign,
    ) -> FitProblem<'b> {
        FitProblem {
            setup,
            record: self.record,
            design,
        }
    }

    pub fn build_model(&self, setup: FitSetup, fit: BaselineFit) -> CandidateModel {
        let BaselineFit { design, point } = fit;
        let problem = self.build_problem(&setup, &design);
        let process = problem.build_process(&point.x);
        let prior_cost = design.compute_prior_cost(&point.x[problem.coefficient_indices()]);
        let mut summary = Candidate::new(
            &process,
            setup.has_excitation(),
            prior_cost - point.cost.value,
            problem.count_parameters(&problem.variable_bounds()),
            &setup.scales,
        );
        if design.form.are_breaks_estimated {
            summary.score += TUNING.selection.break_penalty * design.form.breaks.len() as f64;
        }
        if problem.is_single_small_cascade() && setup.layout.exponent_index().is_none() {
            summary.score += TUNING.selection.light_tail_penalty;
        }
        CandidateModel {
            setup,
            design,
            point,
            process,
            summary,
        }
    }

    /// The setup and the initial point of the model with `excitation` and `design`. The variables
    /// that it has in common with `parent` start from their values there.
    pub fn build_start(
        &self,
        parent: &CandidateModel,
        excitation: &ExcitationStart,
        design: &BaselineDesign,
    ) -> Result<(FitSetup, Vec<f64>)> {
        let mut setup = self.build_setup(match &excitation.kernel {
            Kernel::PowerLaw { .. } => Family::PowerLaw,
            kernel => Family::Exponentials(kernel.count()),
        })?;
        if let (Some(exponent), false) = (setup.layout.exponent_index(), setup.has_baseline()) {
            setup.limits[exponent].low = TUNING.selection.min_cascade_exponent;
        }
        if excitation.influences.is_empty() {
            setup = setup.without_excitation();
        }
        let problem = self.build_problem(&setup, design);
        let mut x = problem.initial_point(&excitation.kernel);
        let influences = excitation.influences.iter().chain(std::iter::repeat(&0.0));
        for (index, &influence) in setup.layout.weights.clone().zip(influences) {
            x[index] = influence;
        }
        for index in setup.layout.mark_effect.clone() {
            x[index] = setup.limits[index].clamp(parent.process.mark_effect);
        }
        problem.balance_baselines(&mut x);
        let parent_problem = self.build_problem(&parent.setup, &parent.design);
        problem.inherit_baseline_variables(&mut x, &parent_problem, &parent.point.x);
        Ok((setup, x))
    }

    /// Fits the model with `excitation` and `design`, from [`Self::build_start`]. The optimisation
    /// is abandoned once it is unlikely to reach a BIC of `target_bic`.
    pub fn fit_from(
        &self,
        parent: &CandidateModel,
        excitation: &ExcitationStart,
        design: &BaselineDesign,
        target_bic: f64,
    ) -> Result<CandidateModel> {
        let tuning = &TUNING.selection;
        let (setup, start) = self.build_start(parent, excitation, design)?;
        let problem = self.build_problem(&setup, design);
        let bounds = problem.variable_bounds();
        let penalty = problem.count_parameters(&bounds) as f64 * setup.scales.event_count.ln();
        let target_cost = (target_bic - penalty) / 2.0;
        let run = |start: Vec<f64>, iteration_count: usize| {
            let criteria = StoppingCriteria {
                max_iterations: iteration_count.min(setup.max_iterations),
                tolerance: tuning.tolerance,
            };
            problem.minimize_from(start, &bounds, criteria, self.task)
        };
        let mut point = run(start, tuning.first_round_iterations)?;
        for _ in 0..tuning.max_rounds {
            if point.predicted_decrease(&bounds) < tuning.tolerance {
                break;
            }
            let previous_cost = point.cost.value;
            let is_leading = previous_cost < target_cost;
            let iteration_count = if is_leading {
                tuning.final_round_iterations
            } else {
                tuning.round_iterations
            };
            point = run(point.x, iteration_count)?;
            let projected_decrease = tuning.extrapolation * (previous_cost - point.cost.value);
            if is_leading || point.cost.value - projected_decrease > target_cost {
                break;
            }
        }
        let design = design.clone();
        Ok(self.build_model(setup, BaselineFit { design, point }))
    }
}
