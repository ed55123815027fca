//! The accumulators of the log-likelihood and its derivatives.

use crate::hawkes::scan::{KernelTerms, ScanInput};
use crate::hawkes::term::KernelTerm;
use crate::hawkes::{Hawkes, Kernel};
use crate::simd::dot;

/// The log-likelihood and its derivatives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gradient {
    /// The log-likelihood.
    pub value: f64,
    /// The derivative with respect to each baseline rate.
    pub baseline: Vec<f64>,
    /// The derivative with respect to each weight.
    pub weights: Vec<f64>,
    /// The derivative with respect to each decay, or to a power law's offset and exponent. Empty
    /// for Gaussian kernels.
    pub shape: Vec<f64>,
    /// The derivative with respect to the mark effect.
    pub mark_effect: f64,
}

/// The log-likelihood with its gradient and the diagonal of its negative Hessian.
pub struct LikelihoodEvaluation {
    pub gradient: Gradient,
    /// The negative second derivative with respect to each baseline rate. Approximate for rounded
    /// times.
    pub baseline_curvature: Vec<f64>,
    /// The negative second derivative with respect to each weight. Approximate for rounded times.
    pub weight_curvature: Vec<f64>,
}

impl LikelihoodEvaluation {
    /// Replaces every value by its mean with that of `other`.
    pub fn average_with(&mut self, other: &LikelihoodEvaluation) {
        let (gradient, other_gradient) = (&mut self.gradient, &other.gradient);
        gradient.value = gradient.value.midpoint(other_gradient.value);
        gradient.mark_effect = gradient.mark_effect.midpoint(other_gradient.mark_effect);
        for (values, other_values) in [
            (&mut gradient.baseline, &other_gradient.baseline),
            (&mut gradient.weights, &other_gradient.weights),
            (&mut gradient.shape, &other_gradient.shape),
            (&mut self.baseline_curvature, &other.baseline_curvature),
            (&mut self.weight_curvature, &other.weight_curvature),
        ] {
            for (value, &other_value) in values.iter_mut().zip(other_values) {
                *value = value.midpoint(other_value);
            }
        }
    }
}

/// Running sums of the log-likelihood and its derivatives.
pub struct LikelihoodSums {
    pub value: f64,
    pub d_baseline: Vec<f64>,
    pub d_weight: Vec<f64>,
    /// Each channel's contribution to the derivatives with respect to the shape and the mark
    /// effect.
    pub channel_derivatives: KernelTerms,
    pub baseline_curvature: Vec<f64>,
    pub weight_curvature: Vec<f64>,
}

impl LikelihoodSums {
    pub fn new(input: &ScanInput) -> LikelihoodSums {
        let process = input.process;
        LikelihoodSums {
            value: 0.0,
            d_baseline: vec![0.0; process.dimensions()],
            d_weight: vec![0.0; process.weights.len()],
            channel_derivatives: input.allocate_terms(process.channel_count()),
            baseline_curvature: vec![0.0; process.dimensions()],
            weight_curvature: vec![0.0; process.weights.len()],
        }
    }

    /// Subtracts `Σ_d ∫ λ_d`, given the integral of each profile (`durations`) and of each channel
    /// (`exposures`).
    pub fn subtract_compensator(
        &mut self,
        process: &Hawkes,
        durations: &[f64],
        exposures: &[KernelTerm],
    ) {
        self.value -= dot(&process.baseline, durations);
        for (d_baseline, duration) in self.d_baseline.iter_mut().zip(durations) {
            *d_baseline -= duration;
        }
        let mut total_weights = vec![0.0; exposures.len()];
        let rows = self.d_weight.chunks_exact_mut(exposures.len());
        for (target, d_row) in rows.enumerate() {
            for (channel, weight) in process.weight_row(target).iter().enumerate() {
                d_row[channel] -= exposures[channel].value;
                total_weights[channel] += weight;
            }
        }
        for (channel, (exposure, weight)) in exposures.iter().zip(total_weights).enumerate() {
            self.value -= weight * exposure.value;
            self.channel_derivatives.add(channel, -weight, exposure);
        }
    }

    pub fn into_evaluation(self, kernel: &Kernel) -> LikelihoodEvaluation {
        // All sources share the kernels, so the derivatives of their channels are summed.
        let d_scale = |l: usize| {
            let channels = self.channel_derivatives.d_scale.iter().skip(l);
            channels.step_by(kernel.count()).sum()
        };
        let shape = match kernel {
            Kernel::Exponential { decays } => (0..decays.len()).map(d_scale).collect(),
            Kernel::Gaussian { .. } => Vec::new(),
            Kernel::PowerLaw { .. } => {
                vec![d_scale(0), self.channel_derivatives.d_exponent.iter().sum()]
            }
        };
        LikelihoodEvaluation {
            gradient: Gradient {
                value: self.value,
                baseline: self.d_baseline,
                weights: self.d_weight,
                shape,
                mark_effect: self
                    .channel_derivatives
                    .d_mark_effect
                    .iter()
                    .fold(0.0, |sum, x| sum + x),
            },
            baseline_curvature: self.baseline_curvature,
            weight_curvature: self.weight_curvature,
        }
    }
}
