//! The negative log-likelihood as a function of the variables `x`, which are in the order of a
//! [`ParameterLayout`](super::layout::ParameterLayout).
//!
//! Baseline rates and the mark effect equal their variables, and each shape parameter is `exp(x)`.
//! A weight is `x` times a *unit* that makes `x` its influence: the mean number of children, within
//! the longest lag, of an event of mean productivity. The data identify the influence much better
//! than the weight, for any shape and mark effect.

use std::ops::Range;

use super::baseline::{BaselineDesign, LatentDesign};
use super::layout::shape_parameters;
use super::setup::FitSetup;
use super::tuning::TUNING;
use crate::hawkes::latent::LatentPosterior;
use crate::hawkes::likelihood::{
    BaselineFactors, LatentFactors, LikelihoodEvaluation, evaluate, evaluate_latent,
};
use crate::hawkes::record::{EventRecord, Productivities};
use crate::hawkes::scan::ScanInput;
use crate::hawkes::{Hawkes, Kernel};
use crate::optimize::lbfgs::Cost;
use crate::optimize::{Interval, VariableBounds};
use crate::simd::dot;

/// The optimisation problem for one record and one form of baseline.
#[derive(Clone, Copy)]
pub struct FitProblem<'a> {
    pub setup: &'a FitSetup,
    pub record: &'a EventRecord<'a>,
    pub design: &'a BaselineDesign,
}

/// A scale factor between the weight variables and the weights or influences.
pub struct WeightUnit {
    pub value: f64,
    /// The derivative of `ln(value)` with respect to each shared variable.
    pub log_gradient: Vec<f64>,
}

/// The model that a vector `x` represents, excluding the baseline profiles.
pub struct ExcitationModel {
    pub build_process: Hawkes,
    /// The weight that corresponds to a variable of 1.
    pub unit: WeightUnit,
    /// The influence that corresponds to a variable of 1. It is 1 if the weights are rescaled.
    influence: WeightUnit,
    pub productivities: Productivities,
}

impl FitProblem<'_> {
    /// The indices in `x` of the coefficients of the baseline profiles.
    pub fn coefficient_indices(&self) -> Range<usize> {
        let first = self.setup.layout.len();
        first..first + self.design.len()
    }

    /// The indices in `x` of `ln σ` and `ln τ`, which are last. Empty without a latent baseline.
    pub fn latent_indices(&self) -> Range<usize> {
        let first = self.coefficient_indices().end;
        first..first + self.design.latent.as_ref().map_or(0, |_| 2)
    }

    pub fn variable_bounds(&self) -> Vec<VariableBounds> {
        let FitSetup {
            layout,
            limits,
            scales,
            ..
        } = self.setup;
        let parameter_bounds = |(index, &limits): (usize, &Interval)| {
            if layout.shape.contains(&index) {
                VariableBounds {
                    interval: limits.map(f64::ln),
                    max_step: TUNING.lbfgs.max_step,
                }
            } else if layout.mark_effect.contains(&index) {
                VariableBounds {
                    interval: limits,
                    max_step: TUNING.lbfgs.max_step / scales.mark_deviation,
                }
            } else {
                VariableBounds {
                    interval: limits,
                    max_step: f64::INFINITY,
                }
            }
        };
        let bounds = limits.iter().enumerate().map(parameter_bounds);
        let latent_bounds = self
            .design
            .latent
            .iter()
            .flat_map(LatentDesign::variable_bounds);
        bounds
            .chain(self.design.variable_bounds())
            .chain(latent_bounds)
            .collect()
    }

    /// The initial `x` for `kernel`, which divides each dimension's events between baseline and
    /// excitation.
    pub fn initial_point(&self, kernel: &Kernel) -> Vec<f64> {
        let FitSetup { layout, limits, .. } = self.setup;
        let counts = self.design.counts_by_dimension();
        let total: f64 = counts.iter().sum();
        let mut x = vec![0.0; layout.len()];
        x.extend(self.design.poisson_coefficients());
        if let Some(latent) = &self.design.latent {
            x.extend(latent.list_initial_variables().take(1).flatten());
        }
        for (index, parameter) in layout
            .shape
            .clone()
            .zip(shape_parameters(&mut kernel.clone()))
        {
            x[index] = limits[index].clamp(*parameter).ln();
        }
        for index in layout.mark_effect.clone() {
            x[index] = limits[index].clamp(0.0);
        }
        for (rate, count) in x.iter_mut().zip(counts) {
            *rate = (1.0 - TUNING.start.branching) * count / self.record.duration();
        }
        let branching = TUNING.start.branching / self.build_excitation(&x).influence.value;
        for index in layout.weights.clone() {
            let fraction = counts[layout.weight_indices(index).target] / total.max(1.0);
            x[index] = branching * fraction / layout.kernel_count as f64;
        }
        x
    }

    /// The process that `x` represents.
    pub fn build_process(&self, x: &[f64]) -> Hawkes {
        Hawkes {
            profiles: self.design.build_profiles(&x[self.coefficient_indices()]),
            latent: (self.design.latent.as_ref())
                .map(|latent| latent.build_latent(&x[self.latent_indices()])),
            ..self.build_excitation(x).build_process
        }
    }

    pub fn build_excitation(&self, x: &[f64]) -> ExcitationModel {
        let FitSetup {
            layout,
            limits,
            starts,
            marks,
            ..
        } = self.setup;
        let mut kernel = starts[0].clone();
        for (index, parameter) in layout.shape.clone().zip(shape_parameters(&mut kernel)) {
            *parameter = limits[index].clamp(x[index].exp());
        }
        let mark_effect = x[layout.mark_effect.clone()]
            .first()
            .copied()
            .unwrap_or(0.0);
        let productivities = self.record.productivities(mark_effect);
        let identity = WeightUnit {
            value: 1.0,
            log_gradient: vec![0.0; layout.shared_indices().len()],
        };
        let natural = self.natural_unit(&kernel, &productivities);
        let (unit, influence) = if self.setup.rescales_weights {
            (natural, identity)
        } else {
            (identity, natural.reciprocal())
        };
        let weights = x[layout.weights.clone()]
            .iter()
            .map(|x| x * unit.value)
            .collect();
        let process = Hawkes {
            mark_effect,
            marks: marks.clone(),
            ..Hawkes::new_unchecked(x[layout.baseline.clone()].to_vec(), weights, kernel)
        };
        ExcitationModel {
            build_process: process,
            unit,
            influence,
            productivities,
        }
    }

    /// The weight that has an influence of 1.
    fn natural_unit(&self, kernel: &Kernel, productivities: &Productivities) -> WeightUnit {
        let FitSetup { layout, scales, .. } = self.setup;
        let mut value = 1.0;
        let mut log_gradient = Vec::new();
        if !layout.mark_effect.is_empty() {
            let total: f64 = productivities.values.iter().sum();
            value *= self.record.event_count() as f64 / total;
            log_gradient.push(-productivities.d_mark_effect.iter().sum::<f64>() / total);
        }
        if let Kernel::PowerLaw { offset, exponent } = kernel {
            let mass = kernel.mass_term(0, 0.0, scales.longest_lag);
            value /= mass.value;
            log_gradient.push(-offset * mass.d_scale / mass.value);
            log_gradient.push(-exponent * mass.d_exponent / mass.value);
        }
        log_gradient.resize(layout.shared_indices().len(), 0.0);
        WeightUnit {
            value,
            log_gradient,
        }
    }

    /// The negative log-likelihood, plus the penalties.
    pub fn evaluate_cost(&self, x: &[f64]) -> Cost {
        self.evaluate_cost_from(x, &mut LatentPosterior::default())
    }

    /// [`Self::evaluate_cost`], with the posterior of any latent baseline optimised from
    /// `posterior`.
    pub fn evaluate_cost_from(&self, x: &[f64], posterior: &mut LatentPosterior) -> Cost {
        let excitation = self.build_excitation(x);
        let coefficients = &x[self.coefficient_indices()];
        let table = self.design.tabulate_profiles(coefficients);
        let factors = self.design.entry_factors(&table);
        let input = ScanInput {
            process: &excitation.build_process,
            record: self.record,
            productivities: &excitation.productivities,
            with_derivatives: true,
        };
        let mut background_counts = vec![0.0; table.len()];
        let mut latent_cost = (Vec::new(), Vec::new());
        let evaluation = if let Some(design) = &self.design.latent {
            let baseline = LatentFactors {
                latent: design.build_latent(&x[self.latent_indices()]),
                cells: &design.cells,
                profile_factors: &factors,
                cell_durations: &design.integrate_profiles(&table),
            };
            let result = evaluate_latent(input, &baseline, posterior, &mut |entry, count| {
                if !table.is_empty() {
                    background_counts[self.design.slot(entry)] += count;
                }
            });
            let durations = design.integrate_over_slots(&posterior.mean_factors());
            let rates = &excitation.build_process.baseline;
            self.design
                .remove_latent_effect(&mut background_counts, &table, rates, &durations);
            let curvature = |scale: f64| scale * result.effective_count.max(1.0);
            latent_cost = (
                result.latent_gradient.map(|slope| -slope).to_vec(),
                TUNING.latent.relative_curvatures.map(curvature).to_vec(),
            );
            result.evaluation
        } else {
            let background = BaselineFactors {
                factors,
                durations: vec![self.record.duration(); self.setup.layout.dimension_count()],
            };
            evaluate(input, &background, &mut |block| {
                let Some(factors) = background.factors.get(block.entries.clone()) else {
                    return;
                };
                for ((entry, factor), sensitivity) in
                    block.entries.zip(factors).zip(block.sensitivities)
                {
                    let rate = x[self.record.dimension(entry)] * factor;
                    background_counts[self.design.slot(entry)] += rate * sensitivity;
                }
            })
        };

        let mut cost = self.parameter_cost(x, &excitation, evaluation);
        let profile_cost = self
            .design
            .evaluate_cost(coefficients, &table, &background_counts);
        cost.value += profile_cost.value;
        cost.gradient
            .extend(profile_cost.gradient.into_iter().chain(latent_cost.0));
        cost.curvature
            .extend(profile_cost.curvature.into_iter().chain(latent_cost.1));
        cost
    }

    /// Applies the chain rule from the process's parameters to `x`, and adds the L1 penalty.
    fn parameter_cost(
        &self,
        x: &[f64],
        excitation: &ExcitationModel,
        evaluation: LikelihoodEvaluation,
    ) -> Cost {
        let FitSetup {
            layout, scales, l1, ..
        } = self.setup;
        let ExcitationModel {
            build_process: process,
            unit,
            influence,
            ..
        } = excitation;
        let likelihood = evaluation.gradient;
        let penalty_slope = l1 * influence.value;
        let penalty = penalty_slope * x[layout.weights.clone()].iter().sum::<f64>();

        let mut gradient: Vec<f64> = likelihood.baseline.iter().map(|d_rate| -d_rate).collect();
        gradient.extend(
            likelihood
                .weights
                .iter()
                .map(|d_weight| penalty_slope - d_weight * unit.value),
        );
        gradient.extend(layout.mark_effect.clone().map(|_| -likelihood.mark_effect));
        let shape_derivatives = layout.shape.clone().zip(&likelihood.shape);
        gradient
            .extend(shape_derivatives.map(|(index, d_parameter)| -d_parameter * x[index].exp()));
        // The shared variables also affect every weight, through the weight unit.
        let d_log_unit = -dot(&likelihood.weights, &process.weights);
        for (k, sum) in gradient[layout.shared_indices()].iter_mut().enumerate() {
            *sum += d_log_unit * unit.log_gradient[k] + penalty * influence.log_gradient[k];
        }

        // A variable that affects no event's intensity has zero curvature. The floor sends it to
        // its bound.
        let floor = TUNING.lbfgs.min_diagonal;
        let baseline_floor = floor * self.record.duration() * scales.mean_gap;
        let weight_floor = floor * influence.value.powi(2);
        let weight_curvature =
            |d_weight: &f64| (d_weight * unit.value * unit.value).max(weight_floor);
        let mut curvature = evaluation.baseline_curvature;
        for entry in &mut curvature {
            *entry = entry.max(baseline_floor);
        }
        curvature.extend(evaluation.weight_curvature.iter().map(weight_curvature));
        let weights = layout.weights.clone();
        let child_count: f64 = weights
            .map(|index| curvature[index] * x[index] * x[index])
            .sum();
        let shape_curvature = (TUNING.lbfgs.shape_curvature * child_count).max(floor);
        curvature.extend(
            layout
                .mark_effect
                .clone()
                .map(|_| child_count.max(floor) * scales.mark_deviation.powi(2)),
        );
        curvature.extend(layout.shape.clone().map(|_| shape_curvature));

        Cost {
            value: penalty - likelihood.value,
            gradient,
            curvature,
        }
    }
}

impl WeightUnit {
    fn reciprocal(self) -> WeightUnit {
        WeightUnit {
            value: 1.0 / self.value,
            log_gradient: self.log_gradient.iter().map(|entry| -entry).collect(),
        }
    }
}
