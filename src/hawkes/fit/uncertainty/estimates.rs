//! Point estimates of the parameters, with standard errors and confidence intervals.
//!
//! Intervals are Wald intervals. They are computed on the log scale for time scales, for exponents,
//! and for weights whose unit depends on the shared variables.

use std::f64::consts::{LN_10, SQRT_2};

use super::covariance::{Covariance, GradientEntry};
use crate::hawkes::fit::layout::shape_parameters;
use crate::hawkes::fit::problem::{ExcitationModel, FitProblem};
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::spectral::spectral_radius;
use crate::hawkes::{Kernel, MarkLaw};
use crate::optimize::lbfgs::Iterate;
use crate::optimize::{Interval, VariableBounds};

/// Upper bound on the normal quantile of any confidence level.
const MAX_NORMAL_QUANTILE: f64 = 10.0;
const BISECTION_COUNT: usize = 60;

/// Whether a parameter was estimated freely, fixed, or estimated at a bound.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Standing {
    /// Estimated from the data, strictly inside its bounds.
    Free,
    /// Fixed by the options, or because the events show no excitation that would identify it.
    Fixed,
    /// Estimated at a bound, such as a weight of 0.
    AtBound,
}

impl Standing {
    /// The name of the variant in command-line output.
    pub fn name(self) -> &'static str {
        match self {
            Standing::Free => "free",
            Standing::Fixed => "fixed",
            Standing::AtBound => "at-bound",
        }
    }
}

/// The estimate of one parameter or derived quantity.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The name of the quantity, such as `baseline`, `weight[target,source]`, `decay`,
    /// `branching_ratio` or `b_value`.
    pub name: String,
    /// The maximum-likelihood estimate.
    pub value: f64,
    /// The standard error. NaN unless the estimate is free and finite.
    pub standard_error: f64,
    /// Lower end of the confidence interval. NaN if there is no interval.
    pub low: f64,
    /// Upper end of the confidence interval. NaN if there is no interval.
    pub high: f64,
    /// Whether the estimate is free, fixed or at a bound.
    pub standing: Standing,
}

pub struct Estimator<'a> {
    problem: FitProblem<'a>,
    point: &'a Iterate,
    bounds: &'a [VariableBounds],
    covariance: &'a Covariance<'a>,
    excitation: ExcitationModel,
    /// The half-width of an interval, in standard errors.
    critical_value: f64,
}

impl Estimate {
    fn without_error(name: &str, value: f64, standing: Standing) -> Estimate {
        Estimate {
            name: name.into(),
            value,
            standard_error: f64::NAN,
            low: f64::NAN,
            high: f64::NAN,
            standing,
        }
    }

    /// An estimate with a Wald interval on the log scale, at the confidence `level`. A `value` of 0
    /// is at its bound.
    pub(in crate::hawkes::fit) fn from_relative_error(
        name: &str,
        value: f64,
        relative_error: f64,
        level: f64,
    ) -> Estimate {
        if value == 0.0 {
            return Estimate::without_error(name, value, Standing::AtBound);
        }
        let log_interval = Interval::symmetric(central_normal_quantile(level) * relative_error);
        let interval = log_interval.map(|offset| value * offset.exp());
        Estimate::free(name, value, value * relative_error, interval)
    }

    fn free(name: &str, value: f64, standard_error: f64, interval: Interval) -> Estimate {
        Estimate {
            standard_error,
            low: interval.low,
            high: interval.high,
            ..Estimate::without_error(name, value, Standing::Free)
        }
    }
}

impl<'a> Estimator<'a> {
    pub fn new(
        problem: FitProblem<'a>,
        point: &'a Iterate,
        bounds: &'a [VariableBounds],
        covariance: &'a Covariance<'a>,
        level: f64,
    ) -> Self {
        Estimator {
            excitation: problem.build_excitation(&point.x),
            critical_value: central_normal_quantile(level),
            problem,
            point,
            bounds,
            covariance,
        }
    }

    /// Estimates the branching ratio, then the parameters in layout order, then the tail of the
    /// marks.
    pub fn estimate_all(&self) -> Vec<Estimate> {
        let setup = self.problem.setup;
        let process = &self.excitation.build_process;
        let mut estimates = vec![self.estimate_branching_ratio("branching_ratio", f64::INFINITY)];
        if let Kernel::PowerLaw { .. } = process.kernel {
            estimates.push(
                self.estimate_branching_ratio("branching_in_window", setup.scales.longest_lag),
            );
        }
        let mut values = [&process.baseline[..], &process.weights[..]].concat();
        values.extend(
            setup
                .layout
                .mark_effect
                .clone()
                .map(|_| process.mark_effect),
        );
        values.extend(
            shape_parameters(&mut process.kernel.clone())
                .into_iter()
                .map(|value| *value),
        );
        estimates.extend(
            (0..setup.layout.len()).map(|index| self.estimate_parameter(index, values[index])),
        );
        let latent_names = ["latent_deviation", "latent_time_scale"];
        for (index, name) in self.problem.latent_indices().zip(latent_names) {
            let value = self.point.x[index].exp();
            let error = value * self.covariance.variable_standard_error(index);
            estimates.push(if self.covariance.is_interior(index) {
                Estimate::free(name, value, error, self.log_wald_interval(value, error))
            } else {
                Estimate::without_error(name, value, Standing::AtBound)
            });
        }
        estimates.extend(self.estimate_mark_tail());
        estimates
    }

    fn wald_interval(&self, value: f64, error: f64) -> Interval {
        Interval::symmetric(self.critical_value * error).map(|offset| value + offset)
    }

    fn log_wald_interval(&self, value: f64, error: f64) -> Interval {
        Interval::symmetric(self.critical_value * error / value).map(|offset| value * offset.exp())
    }

    fn estimate_parameter(&self, index: usize, value: f64) -> Estimate {
        let setup = self.problem.setup;
        let name = &setup.layout.format_name(index, &setup.dimension_names);
        let is_weight = setup.layout.weights.contains(&index);
        let unit = if is_weight {
            self.excitation.unit.value
        } else {
            1.0
        };
        if self.bounds[index].interval.is_singleton() {
            return Estimate::without_error(name, value, Standing::Fixed);
        }
        if !self.covariance.is_interior(index) {
            let mut estimate = Estimate::without_error(name, value, Standing::AtBound);
            if value == 0.0 && index < setup.layout.weights.end {
                estimate.low = 0.0;
                estimate.high = unit * self.upper_limit_from_zero(index);
            }
            return estimate;
        }
        let variable_error = self.covariance.variable_standard_error(index);
        // A latent baseline multiplies the rates, which makes their errors relative.
        let is_scaled_rate =
            self.problem.design.latent.is_some() && setup.layout.baseline.contains(&index);
        if is_scaled_rate {
            return Estimate::free(
                name,
                value,
                variable_error,
                self.log_wald_interval(value, variable_error),
            );
        }
        if setup.layout.shape.contains(&index) {
            let error = value * variable_error;
            return Estimate::free(name, value, error, self.log_wald_interval(value, error));
        }
        let unit_derivatives = setup
            .layout
            .shared_indices()
            .zip(&self.excitation.unit.log_gradient);
        let mut derivatives: Vec<GradientEntry> = unit_derivatives
            .filter(|&(_, &slope)| is_weight && slope != 0.0)
            .map(|(variable, slope)| GradientEntry {
                variable,
                value: value * slope,
            })
            .collect();
        let is_significant = self.point.x[index] > self.critical_value * variable_error;
        let is_logarithmic = !derivatives.is_empty() && is_significant;
        derivatives.push(GradientEntry {
            variable: index,
            value: unit,
        });
        let error = self.covariance.standard_error(&derivatives);
        let interval = if is_logarithmic {
            self.log_wald_interval(value, error)
        } else {
            self.wald_interval(value, error)
        };
        let is_signed = setup.layout.mark_effect.contains(&index);
        Estimate::free(
            name,
            value,
            error,
            interval.map(|end| if is_signed { end } else { end.max(0.0) }),
        )
    }

    /// The upper confidence limit of the variable at `index`, whose estimate is 0: the value at
    /// which the quadratic model of the cost has risen by `critical_value² / 2`.
    fn upper_limit_from_zero(&self, index: usize) -> f64 {
        let slope = self.point.cost.gradient[index].max(0.0);
        let curvature = self.point.cost.curvature[index];
        let squared_critical_value = self.critical_value.powi(2);
        squared_critical_value
            / (slope + (slope * slope + curvature * squared_critical_value).sqrt())
    }

    fn estimate_branching_ratio(&self, name: &str, lag: f64) -> Estimate {
        let process = &self.excitation.build_process;
        let value = spectral_radius(process.influence_within(lag).as_ref());
        if value.is_infinite() {
            return Estimate::without_error(name, value, Standing::Free);
        }
        if value == 0.0 {
            return self.estimate_zero_branching_ratio(name, lag);
        }
        let gradient = self
            .problem
            .compute_branching_ratio(&self.point.x, lag)
            .gradient;
        let slope = |(variable, &value): (usize, &f64)| GradientEntry { variable, value };
        let derivatives: Vec<GradientEntry> = gradient.iter().enumerate().map(slope).collect();
        let error = self
            .covariance
            .standard_error(&derivatives)
            .hypot(value * self.productivity_error());
        if error == 0.0 {
            return Estimate::without_error(name, value, Standing::Fixed);
        }
        let mut interval = self.wald_interval(value, error).map(|end| end.max(0.0));
        if let (Some(exponent), f64::INFINITY) = (self.problem.setup.layout.exponent_index(), lag) {
            // The kernel mass beyond the window grows as 1 / (p − 1).
            interval = self.log_wald_interval(value, error);
            if self
                .estimate_parameter(exponent, self.point.x[exponent].exp())
                .low
                <= 1.0
            {
                interval.high = f64::INFINITY;
            }
        }
        if let Some(thresholded_ratio) = self.thresholded_branching_ratio(lag) {
            interval.low = interval
                .low
                .min(self.wald_interval(thresholded_ratio, error).low)
                .max(0.0);
        }
        Estimate::free(name, value, error, interval)
    }

    /// Noise can raise a weight from 0 but not lower it, so many small weights bias the ratio
    /// upwards. Returns the ratio with the insignificant weights set to 0, or `None` if no more
    /// weights are at 0 than there are dimensions.
    fn thresholded_branching_ratio(&self, lag: f64) -> Option<f64> {
        let layout = &self.problem.setup.layout;
        let mut x = self.point.x.clone();
        let is_free = |&index: &usize| !self.bounds[index].interval.is_singleton();
        let free: Vec<usize> = layout.weights.clone().filter(is_free).collect();
        if free.iter().filter(|&&index| x[index] == 0.0).count() <= layout.dimension_count() {
            return None;
        }
        // The universal threshold: about the maximum of that many standard normal values.
        let noise_threshold = (2.0 * (free.len() as f64).ln()).sqrt();
        for index in free {
            if x[index] < noise_threshold * self.covariance.variable_standard_error(index) {
                x[index] = 0.0;
            }
        }
        let influence = self
            .problem
            .build_excitation(&x)
            .build_process
            .influence_within(lag);
        Some(spectral_radius(influence.as_ref()))
    }

    /// The estimate of a branching ratio of 0. Its upper limit is the ratio with each weight at its
    /// own.
    fn estimate_zero_branching_ratio(&self, name: &str, lag: f64) -> Estimate {
        let mut x = self.point.x.clone();
        for index in self.problem.setup.layout.weights.clone() {
            if x[index] == 0.0 {
                x[index] = self.bounds[index]
                    .interval
                    .clamp(self.upper_limit_from_zero(index));
            }
        }
        let upper_influence = self
            .problem
            .build_excitation(&x)
            .build_process
            .influence_within(lag);
        Estimate {
            low: 0.0,
            high: spectral_radius(upper_influence.as_ref()),
            ..Estimate::without_error(name, 0.0, Standing::AtBound)
        }
    }

    /// The relative standard error of the mean productivity, due to the finite sample of marks.
    fn productivity_error(&self) -> f64 {
        let process = &self.excitation.build_process;
        let event_count = self.problem.setup.scales.event_count;
        let moment = |power: f64| process.marks.mean_productivity(power * process.mark_effect);
        let Some(error) = tail_relative_error(&process.marks.law, event_count) else {
            return ((moment(2.0) / moment(1.0).powi(2) - 1.0).max(0.0) / event_count).sqrt();
        };
        let step = TUNING.uncertainty.branching_step;
        let mut marks = process.marks.clone();
        marks.law = with_steeper_tail(&marks.law, step);
        let log_slope = (marks.mean_productivity(process.mark_effect) / moment(1.0)).ln() / step;
        log_slope.abs() * error
    }

    fn estimate_mark_tail(&self) -> Option<Estimate> {
        let law = &self.excitation.build_process.marks.law;
        let (name, value) = match *law {
            MarkLaw::GutenbergRichter { b_value, .. } => ("b_value", b_value),
            MarkLaw::Pareto { index, .. } => ("tail_index", index),
            _ => return None,
        };
        let error = value * tail_relative_error(law, self.problem.setup.scales.event_count)?;
        Some(Estimate::free(
            name,
            value,
            error,
            self.log_wald_interval(value, error),
        ))
    }
}

/// The relative standard error of a b-value or a tail index that was fitted to `mark_count` marks.
pub fn tail_relative_error(law: &MarkLaw, mark_count: f64) -> Option<f64> {
    match *law {
        MarkLaw::GutenbergRichter { b_value, step, .. } if step > 0.0 => {
            let half_step_decay = b_value * LN_10 * step / 2.0;
            Some(half_step_decay.sinh() / half_step_decay / mark_count.sqrt())
        }
        MarkLaw::GutenbergRichter { .. } | MarkLaw::Pareto { .. } => {
            Some(mark_count.sqrt().recip())
        }
        _ => None,
    }
}

/// Returns `law` with its b-value or tail index multiplied by `exp(log_factor)`.
pub fn with_steeper_tail(law: &MarkLaw, log_factor: f64) -> MarkLaw {
    law.with_tail_slope(law.tail_slope().unwrap_or(0.0) * log_factor.exp())
}

/// The `z` for which a standard normal value lies within `±z` with probability `level`.
fn central_normal_quantile(level: f64) -> f64 {
    let mut range = Interval {
        low: 0.0,
        high: MAX_NORMAL_QUANTILE,
    };
    for _ in 0..BISECTION_COUNT {
        let middle = (range.low + range.high) / 2.0;
        if libm::erf(middle / SQRT_2) < level {
            range.low = middle;
        } else {
            range.high = middle;
        }
    }
    range.low
}
