//! A stepwise search over the kernels and the baselines of one record.
//!
//! It selects the seasonality with one exponential, and then the kernel. A drifting baseline is
//! then tried in place of the slowest exponentials, since either explains slow changes of the rate.

use super::kernels::{list_components, propose_extensions, start_from_components, start_power_law};
use super::model::{CandidateModel, ExcitationStart, SelectionContext};
use crate::Result;
use crate::hawkes::fit::baseline::{self, BaselineDesign, BaselineForm};
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::fit::{BaselineShape, Family};

pub struct ModelSearch<'a> {
    context: SelectionContext<'a>,
    best: CandidateModel,
    candidates: Vec<CandidateModel>,
}

pub struct SearchResult {
    pub best: CandidateModel,
    /// Every model that was fitted.
    pub candidates: Vec<CandidateModel>,
}

/// Fits one exponential, with the seasonality that it selects.
pub fn fit_initial_model(context: &SelectionContext) -> Result<CandidateModel> {
    let setup = context.build_setup(Family::Exponentials(1))?;
    let fit = baseline::select_seasonality(&setup, context.record, context.options, context.task)?;
    Ok(context.build_model(setup, fit))
}

/// Searches from `initial`, which is the result of [`fit_initial_model`].
pub fn search_models(context: SelectionContext, initial: CandidateModel) -> Result<SearchResult> {
    let mut search = ModelSearch {
        context,
        best: initial.clone(),
        candidates: vec![initial.clone()],
    };
    let options = context.options;
    let exponentials = search.add_exponentials(initial)?;
    let power_law = search.fit(
        &exponentials,
        start_power_law(&list_components(&exponentials)),
    )?;
    let power_law = search.is_competitive(&power_law).then_some(power_law);
    if options.baseline {
        search.fit(&exponentials, start_from_components(&[]))?;
        let is_free = options.baseline_shape == BaselineShape::Auto && options.breaks.is_empty();
        if options.baseline_shape == BaselineShape::Latent {
            search.best.summary.score = f64::INFINITY;
            search.candidates.clear();
            search.try_latent(&exponentials, power_law.as_ref())?;
        } else if is_free {
            let latent = search.try_latent(&exponentials, power_law.as_ref())?;
            if search.is_competitive(&latent) {
                search.try_levels(&latent)?;
            }
        }
        if is_free {
            search.revise_seasonality()?;
        }
    }
    Ok(SearchResult {
        best: search.best,
        candidates: search.candidates,
    })
}

impl ModelSearch<'_> {
    fn is_competitive(&self, model: &CandidateModel) -> bool {
        model.summary.score < self.best.summary.score + TUNING.selection.competitive_margin
    }

    fn record_candidate(&mut self, model: &CandidateModel) {
        self.candidates.push(model.clone());
        if model.is_eligible() && model.summary.score < self.best.summary.score {
            self.best = model.clone();
        }
    }

    /// Fits `excitation` with the baseline of `parent`.
    fn fit(
        &mut self,
        parent: &CandidateModel,
        excitation: ExcitationStart,
    ) -> Result<CandidateModel> {
        self.fit_with_design(parent, excitation, &parent.design)
    }

    fn fit_with_design(
        &mut self,
        parent: &CandidateModel,
        excitation: ExcitationStart,
        design: &BaselineDesign,
    ) -> Result<CandidateModel> {
        let target_bic = parent.summary.score.max(self.best.summary.score);
        let model = self
            .context
            .fit_from(parent, &excitation, design, target_bic)?;
        self.record_candidate(&model);
        Ok(model)
    }

    fn build_design(&self, form: BaselineForm) -> BaselineDesign {
        BaselineDesign::new(form, self.context.record, self.context.dimension_count)
    }

    /// Adds exponentials to `model` while that lowers the criterion, and returns the best.
    fn add_exponentials(&mut self, mut model: CandidateModel) -> Result<CandidateModel> {
        'growth: while list_components(&model).len() < TUNING.selection.max_exponentials {
            for start in propose_extensions(&self.context, &model)? {
                let extended = self.fit(&model, start)?;
                if extended.summary.score < model.summary.score {
                    model = extended;
                    continue 'growth;
                }
            }
            break;
        }
        Ok(model)
    }

    /// Searches the kernels under a latent baseline, and returns the best such model.
    fn try_latent(
        &mut self,
        exponentials: &CandidateModel,
        power_law: Option<&CandidateModel>,
    ) -> Result<CandidateModel> {
        let design = self.build_design(BaselineForm {
            is_latent: true,
            ..exponentials.design.form.clone()
        });
        // With its slowest exponential, a model has already explained any drift, and the latent
        // baseline would start at a local maximum.
        let components = list_components(exponentials);
        let faster = start_from_components(&components[..components.len() - 1]);
        let mut model = self.fit_with_design(exponentials, faster, &design)?;
        let mut is_reduced = false;
        while let [faster @ .., _] = &list_components(&model)[..] {
            let reduced = self.fit(&model, start_from_components(faster))?;
            if reduced.summary.score >= model.summary.score {
                break;
            }
            (model, is_reduced) = (reduced, true);
        }
        if !is_reduced {
            let complete = self.fit(&model, start_from_components(&components))?;
            if complete.summary.score < model.summary.score {
                model = complete;
            }
        }
        if model.summary.score <= self.best.summary.score {
            model = self.add_exponentials(model)?;
        }
        if let (Some(power_law), true) = (power_law, model.has_excitation()) {
            let alternative = self.fit(&model, power_law.to_excitation_start())?;
            if alternative.is_eligible() && alternative.summary.score < model.summary.score {
                model = alternative;
            }
        }
        Ok(model)
    }

    /// Tries piecewise constant levels in place of the drift of `latent`.
    fn try_levels(&mut self, latent: &CandidateModel) -> Result<()> {
        let SelectionContext { record, task, .. } = self.context;
        let fit = baseline::select_levels(&latent.setup, record, latent.to_baseline_fit(), task)?;
        if fit.design.latent.is_none() {
            let model = self.context.build_model(latent.setup.clone(), fit);
            self.record_candidate(&model);
        }
        Ok(())
    }

    /// The seasonality was selected with one exponential and no drift. Tries the best model without
    /// it and, if its baseline drifts, with more.
    fn revise_seasonality(&mut self) -> Result<()> {
        let best = self.best.clone();
        let form = &best.design.form;
        if form.is_latent || !form.breaks.is_empty() {
            let SelectionContext { record, task, .. } = self.context;
            let fit =
                baseline::extend_seasonality(&best.setup, record, best.to_baseline_fit(), task)?;
            let model = self.context.build_model(best.setup.clone(), fit);
            self.record_candidate(&model);
        }
        if form.is_seasonal() {
            let design = self.build_design(form.without_seasonality());
            self.fit_with_design(&best, best.to_excitation_start(), &design)?;
        }
        Ok(())
    }
}
