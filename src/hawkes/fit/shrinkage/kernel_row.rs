//! The posterior weights of one kernel on the dimension of one event, for all sources at once.

use crate::hawkes::term::KernelTerm;
use crate::simd::{dot, ln};

/// Smaller excitations are flushed to zero, since their products could be subnormal, which is slow.
pub const FLUSH_THRESHOLD: f64 = 1e-100;

#[derive(Clone, Copy)]
pub struct GammaPrior {
    pub shape: f64,
    pub rate: f64,
}

/// Every array has one element for each source.
pub struct KernelRow {
    l: usize,
    kernel_count: usize,
    decay: f64,
    /// The priors off the diagonal and on it.
    priors: [GammaPrior; 2],
    final_exposures: Vec<f64>,
    /// The fraction of the kernel mass of each source's events that lies within their windows.
    observed_fractions: Vec<f64>,
    /// The total productivity of the events so far.
    pub started: Vec<f64>,
    /// The excitation at the event, and its derivative with respect to the decay.
    values: Vec<f64>,
    pub d_values: Vec<f64>,
    children: Vec<f64>,
    /// `1 / (b + E)`, where `E` is the exposure up to the event.
    inverse_rates: Vec<f64>,
    pub weights: Vec<f64>,
}

impl KernelRow {
    /// `exposures` is indexed by channel, and `totals` has each source's total productivity.
    pub fn new(
        l: usize,
        decay: f64,
        priors: [GammaPrior; 2],
        exposures: &[KernelTerm],
        totals: &[f64],
    ) -> KernelRow {
        let kernel_count = exposures.len() / totals.len();
        let exposures = exposures[l..].iter().step_by(kernel_count);
        let final_exposures: Vec<f64> = exposures.map(|exposure| exposure.value).collect();
        let fraction = |(exposure, total): (&f64, &f64)| exposure / total.max(FLUSH_THRESHOLD);
        let zeros = vec![0.0; totals.len()];
        KernelRow {
            l,
            kernel_count,
            decay,
            priors,
            observed_fractions: final_exposures.iter().zip(totals).map(fraction).collect(),
            final_exposures,
            started: zeros.clone(),
            values: zeros.clone(),
            d_values: zeros.clone(),
            children: zeros.clone(),
            inverse_rates: zeros.clone(),
            weights: zeros,
        }
    }

    /// Copies this kernel's elements of three arrays that are indexed by channel.
    #[inline(always)]
    pub fn load(&mut self, values: &[f64], d_values: &[f64], children: &[f64]) {
        for (copy, source) in [
            (&mut self.values, values),
            (&mut self.d_values, d_values),
            (&mut self.children, children),
        ] {
            if self.kernel_count == 1 {
                copy.copy_from_slice(source);
                continue;
            }
            for (element, channels) in copy.iter_mut().zip(source.chunks_exact(self.kernel_count)) {
                *element = channels[self.l];
            }
        }
    }

    /// Computes the weights, and returns the intensity from the prior's shape and from the earlier
    /// children, off the diagonal and then on it. `own_bin` has the productivity of the other
    /// events in the bin, each of which adds `within_rate`.
    #[inline(always)]
    pub fn compute_terms(&mut self, target: usize, own_bin: &[f64], within_rate: f64) -> [f64; 4] {
        let [other_prior, own_prior] = self.priors;
        let time_scale = 1.0 / self.decay;
        let masses = self
            .started
            .iter()
            .zip(&self.observed_fractions)
            .zip(own_bin);
        for ((value, inverse_rate), ((started, fraction), tied)) in self
            .values
            .iter_mut()
            .zip(&mut self.inverse_rates)
            .zip(masses)
        {
            let elapsed = started - *value * time_scale;
            let exposure = if elapsed > 0.0 {
                fraction * elapsed
            } else {
                0.0
            };
            *inverse_rate = 1.0 / (other_prior.rate + exposure);
            *value = tied * within_rate
                + if *value > FLUSH_THRESHOLD {
                    *value
                } else {
                    0.0
                };
        }
        let own_exposure = (1.0 / self.inverse_rates[target] - other_prior.rate).max(0.0);
        let own_inverse_rate = 1.0 / (own_prior.rate + own_exposure);
        // The diagonal is excluded from the sums over the sources, and restored afterwards.
        self.inverse_rates[target] = 0.0;
        for ((weight, count), inverse_rate) in self
            .weights
            .iter_mut()
            .zip(&self.children)
            .zip(&self.inverse_rates)
        {
            *weight = (other_prior.shape + count) * inverse_rate;
        }
        let from_prior = other_prior.shape * dot(&self.inverse_rates, &self.values);
        let from_children = (dot(&self.weights, &self.values) - from_prior).max(0.0);
        self.inverse_rates[target] = own_inverse_rate;
        self.weights[target] = (own_prior.shape + self.children[target]) * own_inverse_rate;
        let own_unit = own_inverse_rate * self.values[target];
        [
            from_prior,
            from_children,
            own_prior.shape * own_unit,
            self.children[target] * own_unit,
        ]
    }

    /// Adds `scale` times each source's intensity to `children`, which is indexed by channel.
    /// Returns the compensator that the additions cause over the remaining exposure, off the
    /// diagonal and on it.
    #[inline(always)]
    pub fn add_children(&mut self, target: usize, scale: f64, children: &mut [f64]) -> [f64; 2] {
        let [other_prior, own_prior] = self.priors;
        // From here on, `values` has the additions, and `inverse_rates` the growth of `b + E`.
        for (value, weight) in self.values.iter_mut().zip(&self.weights) {
            *value *= scale * weight;
        }
        if self.kernel_count == 1 {
            children
                .iter_mut()
                .zip(&self.values)
                .for_each(|(count, value)| *count += value);
        } else {
            for (counts, value) in children
                .chunks_exact_mut(self.kernel_count)
                .zip(&self.values)
            {
                counts[self.l] += value;
            }
        }
        let own_growth =
            (own_prior.rate + self.final_exposures[target]) * self.inverse_rates[target];
        let own_integral = std::mem::take(&mut self.values[target]) * own_growth.ln();
        for (growth, exposure) in self.inverse_rates.iter_mut().zip(&self.final_exposures) {
            *growth = ln(*growth * (other_prior.rate + exposure));
        }
        let other_integral = dot(&self.values, &self.inverse_rates);
        [other_integral, own_integral]
    }
}
