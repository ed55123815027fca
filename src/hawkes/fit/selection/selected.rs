//! The selection among the ways to read a record: as given, with gaps, or as cascades.

use std::borrow::Cow;

use super::cascade::{resembles_cascade, score_first_marks};
use super::gaps::{confirm_gaps, propose_gaps};
use super::model::{CandidateModel, SelectionContext};
use super::search::{SearchResult, fit_initial_model, search_models};
use crate::Result;
use crate::exec::Task;
use crate::hawkes::fit::baseline::BaselineDesign;
use crate::hawkes::fit::cascade::{allows_cascade, build_cascade_record, ignore_failure};
use crate::hawkes::fit::single_model::Solution;
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::fit::{BaselineShape, Candidate, Estimate, Family, Fit, FitOptions};
use crate::hawkes::profile::CONSTANT_PROFILE;
use crate::hawkes::record::EventRecord;
use crate::hawkes::{Events, Hawkes, Kernel, Marks};

/// The parameters of an estimated gap: its start and its end.
const PARAMETERS_PER_GAP: usize = 2;

/// The best model, with the record that it was fitted to.
pub struct SelectedModel<'a> {
    pub record: Cow<'a, EventRecord<'a>>,
    model: CandidateModel,
    /// The entry of `model` in `candidates`, whose criterion is comparable with theirs.
    summary: Candidate,
    candidates: Vec<Candidate>,
    /// The models that were fitted to `record`.
    alternatives: Vec<CandidateModel>,
}

impl<'a> SelectedModel<'a> {
    pub fn select(
        events: &Events<'a>,
        record: &'a EventRecord<'a>,
        marks: &Marks,
        options: &FitOptions,
        task: Task,
    ) -> Result<SelectedModel<'a>> {
        let context = SelectionContext {
            record,
            dimension_count: events.used_dimensions(),
            marks,
            options,
            task,
        };
        let SearchResult { best, candidates } =
            search_models(context, fit_initial_model(&context)?)?;
        let mut selected = SelectedModel {
            record: Cow::Borrowed(record),
            summary: best.summary.clone(),
            model: best,
            candidates: Vec::from_iter(candidates.iter().map(|model| model.summary.clone())),
            alternatives: candidates,
        };
        if options.baseline && options.baseline_shape != BaselineShape::Constant {
            ignore_failure(selected.try_gaps(context))?;
        }
        if allows_cascade(record, context.dimension_count, options) && resembles_cascade(record) {
            ignore_failure(selected.try_cascade(events, context))?;
        }
        Ok(selected)
    }

    /// The selected process, without posterior samples.
    pub fn build_process(&self) -> Hawkes {
        Hawkes {
            gaps: self.record.unobserved.clone(),
            time_scale: self.model.setup.time_scale,
            ..self.model.process.clone()
        }
    }

    /// The number of parameters of the baseline's variation, the gaps and the mark effect.
    pub fn count_shared_parameters(&self) -> usize {
        let model = &self.model;
        model
            .design
            .form
            .parameter_count(model.process.dimensions())
            + PARAMETERS_PER_GAP * self.summary.gaps
            + usize::from(model.process.mark_effect != 0.0)
    }

    /// Lists the candidates of `result` after `adjust`, and selects its best if that is better.
    fn merge(
        &mut self,
        record: EventRecord<'a>,
        result: SearchResult,
        adjust: impl Fn(Candidate) -> Candidate,
    ) {
        let summary = adjust(result.best.summary.clone());
        let summaries = result.candidates.iter().map(|model| model.summary.clone());
        self.candidates.extend(summaries.map(adjust));
        if summary.score < self.summary.score {
            self.alternatives = result.candidates;
            (self.record, self.model, self.summary) = (Cow::Owned(record), result.best, summary);
        }
    }

    fn try_gaps(&mut self, context: SelectionContext) -> Result<()> {
        let design = &self.model.design;
        let profiles = design.build_profiles(design.poisson_coefficients());
        let mut gaps = propose_gaps(
            context.record,
            profiles.first().unwrap_or(&CONSTANT_PROFILE),
        );
        let event_count = context.record.scored_count() as f64;
        // Removing a false gap lowers the baseline, which can disconfirm another.
        while !gaps.is_empty() {
            let mut record = self.record.clone().into_owned();
            record.set_unobserved(&gaps, false)?;
            record.split_at_gaps();
            let context = SelectionContext {
                record: &record,
                ..context
            };
            let add_gaps = |candidate: Candidate| {
                candidate.with_gaps(gaps.len(), PARAMETERS_PER_GAP * gaps.len(), event_count)
            };
            let initial = fit_initial_model(&context)?;
            let mut confirmed = confirm_gaps(&record, &initial.process, &gaps);
            if confirmed.len() == gaps.len() {
                let refitted = self.refit_on(&context)?;
                let bic = |model: &CandidateModel| add_gaps(model.summary.clone()).score;
                if bic(&initial).min(bic(&refitted))
                    > self.summary.score + TUNING.selection.competitive_margin
                {
                    break;
                }
                let result = search_models(context, initial)?;
                confirmed = confirm_gaps(&record, &result.best.process, &gaps);
                if confirmed.len() == gaps.len() {
                    self.merge(record, result, add_gaps);
                    break;
                }
            }
            gaps = confirmed;
        }
        Ok(())
    }

    /// Refits the selected model to the record of `context`.
    fn refit_on(&self, context: &SelectionContext) -> Result<CandidateModel> {
        let form = self.model.design.form.clone();
        let design = BaselineDesign::new(form, context.record, context.dimension_count);
        let excitation = self.model.to_excitation_start();
        context.fit_from(&self.model, &excitation, &design, self.summary.score)
    }

    fn try_cascade(&mut self, events: &Events<'a>, context: SelectionContext) -> Result<()> {
        let record = build_cascade_record(events, context.record, context.marks)?;
        let options = FitOptions {
            baseline: false,
            ..context.options.clone()
        };
        let cascade_context = SelectionContext {
            record: &record,
            options: &options,
            ..context
        };
        let result = search_models(cascade_context, fit_initial_model(&cascade_context)?)?;

        // A cascade conditions on its first event. The term of that event is added to its score.
        let process = &self.model.process;
        let mut offset = -score_first_marks(process, events, context.record);
        if record.windows.len() == 1 {
            let score = |record: &EventRecord| process.evaluate_likelihood(record, false).value;
            offset += score(context.record) - score(&record);
        }
        // It also explains each early end, for which a model with a baseline needs a parameter.
        let log_count = (context.record.scored_count() as f64).ln();
        offset += context.record.count_early_ends() as f64 * log_count / 2.0;
        self.merge(record, result, |candidate| candidate.with_increment(offset));
        Ok(())
    }

    /// Extends the interval of the branching ratio over that of each alternative that the events
    /// support about as well, and whose estimate lies outside it.
    fn widen_branching_interval(
        &self,
        ratio: &mut Estimate,
        context: &SelectionContext,
    ) -> Result<()> {
        let max_bic = self.model.summary.bic + TUNING.selection.plausible_margin;
        let options = FitOptions {
            draws: 0,
            ..context.options.clone()
        };
        for model in &self.alternatives {
            let value = model.summary.branching_ratio;
            if !(model.is_eligible()
                && model.summary.bic < max_bic
                && (value < ratio.low || value > ratio.high))
            {
                continue;
            }
            let problem = context.build_problem(&model.setup, &model.design);
            let bounds = problem.variable_bounds();
            let uncertainty =
                problem.estimate_uncertainty(&model.point, &bounds, &options, context.task)?;
            let alternative = &uncertainty.estimates[0];
            ratio.low = ratio.low.min(alternative.low).min(value);
            ratio.high = ratio.high.max(alternative.high).max(value);
        }
        Ok(())
    }

    /// Optimises the selected model to convergence, and estimates its uncertainty.
    pub fn into_fit(self, options: &FitOptions, task: Task) -> Result<Fit> {
        let CandidateModel {
            setup,
            design,
            point,
            process,
            ..
        } = &self.model;
        let context = SelectionContext {
            record: &self.record,
            dimension_count: process.dimensions(),
            marks: &process.marks,
            options,
            task,
        };
        let problem = context.build_problem(setup, design);
        let bounds = problem.variable_bounds();
        let solution = Solution {
            point: problem.minimize_from(
                point.x.clone(),
                &bounds,
                problem.final_criteria(),
                task,
            )?,
            bounds,
            excitation_found: setup.has_excitation(),
        };
        let mut fit = problem.build_fit(solution, options, task)?;
        if !setup.has_excitation() {
            let free_setup = context.build_setup(Family::Exponentials(1))?;
            context
                .build_problem(&free_setup, design)
                .add_upper_limits(&mut fit, options, task)?;
        }
        self.widen_branching_interval(&mut fit.estimates[0], &context)?;
        fit.set_parameter_count(self.summary.parameters);
        fit.power_law_share = f64::from(matches!(process.kernel, Kernel::PowerLaw { .. }));
        fit.cascade_share = f64::from(options.baseline && !setup.has_baseline());

        // The final optimisation improves the selected candidate slightly.
        let improvement = fit.log_likelihood - self.model.summary.log_likelihood;
        let selected = Candidate {
            branching_ratio: fit.candidates[0].branching_ratio,
            ..self.summary.with_increment(improvement)
        };
        fit.candidates = Candidate::rank(selected, self.candidates);
        Ok(fit)
    }
}
