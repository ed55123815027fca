//! Assumed-density filtering of the weights, with learned gamma priors.
//!
//! A weight with the prior `Gamma(a, b)`, `N` expected children and the exposure `E` has the
//! posterior mean `(a + N) / (b + E)`. Each event is scored and attributed with the means given the
//! earlier events only, so the sum of the scores approximates the marginal log-likelihood.

use super::kernel_row::{FLUSH_THRESHOLD, GammaPrior, KernelRow};
use crate::Result;
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::likelihood::compute_exposures;
use crate::hawkes::record::{EventRecord, Productivities};
use crate::hawkes::scan::{ExcitationScan, ScanInput};
use crate::hawkes::term::KernelTerm;
use crate::hawkes::{Hawkes, Kernel};
use crate::optimize::lbfgs::{Cost, StoppingCriteria, minimize};
use crate::optimize::{Interval, VariableBounds};
use crate::simd::{dispatch_simd, dot};

/// An intensity has four terms per kernel: from the prior's shape and from the expected children,
/// off the diagonal and on it.
const TERMS_PER_KERNEL: usize = 4;

/// The data, with the time variation of the baseline and the mark effect held fixed.
pub struct ShrinkageData<'a> {
    pub record: &'a EventRecord<'a>,
    pub productivities: Productivities,
    /// The factor on the baseline at each entry.
    pub factors: Vec<f64>,
    /// The integral of that factor.
    pub duration: f64,
    pub event_counts: Vec<f64>,
    pub decay_limits: Interval,
}

#[derive(Clone)]
pub struct ShrinkageState {
    /// Has the baselines and the kernel. Its weights are not used.
    pub process: Hawkes,
    /// The expected number of children `N` of each weight.
    pub children: Vec<f64>,
    pub exposures: Vec<KernelTerm>,
    /// For each kernel, the priors off the diagonal and on it.
    pub priors: Vec<[GammaPrior; 2]>,
    /// The marginal log-likelihood.
    pub score: f64,
    /// The relative standard error of a common factor on all weights.
    pub relative_error: f64,
    /// The outer-product information about the logarithm of each decay.
    pub decay_information: Vec<f64>,
}

/// The sums of one pass over the events.
struct Attribution {
    immigrants: Vec<f64>,
    /// For each scored entry, its baseline and then the terms of each kernel, over its intensity.
    terms: Vec<f64>,
    multiplicities: Vec<f64>,
    /// The compensator of each term.
    integrals: Vec<f64>,
    /// The derivative of the log-likelihood with respect to each decay.
    d_decays: Vec<f64>,
}

impl ShrinkageState {
    /// A state in which the excitation is spread evenly over the `decays`.
    pub fn new(data: &ShrinkageData, decays: Vec<f64>) -> ShrinkageState {
        let tuning = &TUNING.shrinkage;
        let (dimension_count, kernel_count) = (data.event_counts.len(), decays.len());
        let mean_count = data.event_counts.iter().sum::<f64>() / dimension_count as f64;
        let prior = |pair_count: usize| GammaPrior {
            shape: tuning.initial_influence * mean_count / (pair_count * kernel_count) as f64,
            rate: mean_count,
        };
        let rate = |count: &f64| (1.0 - tuning.initial_influence) * count / data.duration;
        let children = vec![0.0; dimension_count.pow(2) * kernel_count];
        let baseline = data.event_counts.iter().map(rate).collect();
        ShrinkageState {
            process: Hawkes::new_unchecked(baseline, Vec::new(), Kernel::Exponential { decays }),
            children,
            exposures: Vec::new(),
            priors: vec![[prior(dimension_count), prior(1)]; kernel_count],
            score: f64::NEG_INFINITY,
            relative_error: 0.0,
            decay_information: vec![0.0; kernel_count],
        }
    }

    pub fn decays(&self) -> &[f64] {
        match &self.process.kernel {
            Kernel::Exponential { decays } => decays,
            _ => &[],
        }
    }

    /// The posterior of the weight of `channel` on `target`.
    #[inline]
    pub fn compute_posterior(&self, target: usize, channel: usize) -> GammaPrior {
        let (source, l) = (channel / self.priors.len(), channel % self.priors.len());
        let prior = self.priors[l][usize::from(source == target)];
        GammaPrior {
            shape: prior.shape + self.children[target * self.exposures.len() + channel],
            rate: prior.rate + self.exposures[channel].value,
        }
    }

    /// Attributes every event, and then updates the priors, the baselines and the decays.
    pub fn iterate(&mut self, data: &ShrinkageData) -> Result<()> {
        let process = self.process.clone();
        let input = ScanInput {
            process: &process,
            record: data.record,
            productivities: &data.productivities,
            with_derivatives: true,
        };
        self.exposures = compute_exposures(input);
        let mut attribution = self.attribute_events(input, data);
        self.integrate_priors(data, &mut attribution);
        self.score -= attribution.integrals.iter().sum::<f64>();
        self.relative_error = attribution.estimate_relative_error();

        let decays = update_decays(self, data, &attribution);
        self.process.kernel = Kernel::Exponential { decays };
        let factors = self.optimize_factors(data, &attribution)?;
        for (rate, immigrants) in self
            .process
            .baseline
            .iter_mut()
            .zip(&attribution.immigrants)
        {
            *rate = factors[0] * immigrants / data.duration;
        }
        for (l, factors) in factors[1..].chunks(TERMS_PER_KERNEL).enumerate() {
            let exposure = self.compute_mean_exposure(l);
            for (prior, factors) in self.priors[l].iter_mut().zip(factors.chunks(2)) {
                prior.shape *= factors[0] / factors[1];
                prior.rate = (prior.rate + exposure) / factors[1] - exposure;
            }
        }
        Ok(())
    }

    /// The mean exposure of a source at an event, which is half its final exposure.
    fn compute_mean_exposure(&self, l: usize) -> f64 {
        let exposures = self.exposures[l..].iter().step_by(self.priors.len());
        let total: f64 = exposures.map(|exposure| exposure.value).sum();
        total / self.process.dimensions() as f64 / 2.0
    }

    /// Recomputes `children`, and sets `score` to the sum of the log-intensities.
    fn attribute_events(&mut self, input: ScanInput, data: &ShrinkageData) -> Attribution {
        let record = data.record;
        let (dimension_count, kernel_count) = (self.process.dimensions(), self.priors.len());
        let channel_count = self.exposures.len();
        let mut sums = Attribution {
            immigrants: vec![0.0; dimension_count],
            terms: Vec::new(),
            multiplicities: Vec::new(),
            integrals: vec![0.0; 1 + TERMS_PER_KERNEL * kernel_count],
            d_decays: vec![0.0; kernel_count],
        };
        self.score = 0.0;
        self.children.fill(0.0);
        self.decay_information.fill(0.0);
        let mut totals = vec![0.0; dimension_count];
        for entry in 0..record.times.len() {
            totals[record.dimension(entry)] += data.productivities.value_at(entry);
        }
        let mut kernels: Vec<KernelRow> = (0..kernel_count)
            .map(|l| {
                KernelRow::new(
                    l,
                    self.decays()[l],
                    self.priors[l],
                    &self.exposures,
                    &totals,
                )
            })
            .collect();
        let mut own_bin = vec![0.0; dimension_count];
        let mut next_parent = 0;
        let scan = ExcitationScan::new(input);
        let within_bin = scan.within_bin();
        scan.for_each_block(&mut |window, entries, block| {
            for (row, entry) in entries.enumerate() {
                for parent in std::mem::replace(&mut next_parent, entry)..entry {
                    for kernel in &mut kernels {
                        kernel.started[record.dimension(parent)] +=
                            data.productivities.value_at(parent);
                    }
                }
                if record.is_rounded() {
                    own_bin.fill(0.0);
                    let is_tied = |&other: &usize| record.times[other] == record.times[entry];
                    let first = (window.first_scored..=entry)
                        .rev()
                        .take_while(is_tied)
                        .last();
                    for other in record.bin_entries(first.unwrap_or(entry), window) {
                        let fraction = 1.0 - f64::from(other == entry) / record.multiplicity(other);
                        own_bin[record.dimension(other)] =
                            fraction * data.productivities.value_at(other);
                    }
                }
                let (target, multiplicity) = (record.dimension(entry), record.multiplicity(entry));
                let baseline = self.process.baseline[target] * data.factors[entry];
                let channels = row * channel_count..(row + 1) * channel_count;
                let children = &mut self.children[target * channel_count..][..channel_count];
                let first_term = sums.terms.len();
                sums.terms.push(baseline);
                dispatch_simd(
                    #[inline(always)]
                    || {
                        for (kernel, within) in kernels.iter_mut().zip(&within_bin) {
                            kernel.load(
                                &block.values[channels.clone()],
                                &block.d_scale[channels.clone()],
                                children,
                            );
                            sums.terms
                                .extend(kernel.compute_terms(target, &own_bin, within.value));
                        }
                        let terms = &mut sums.terms[first_term..];
                        let rate = terms.iter().sum::<f64>().max(FLUSH_THRESHOLD);
                        terms.iter_mut().for_each(|term| *term /= rate);
                        for (l, kernel) in kernels.iter_mut().enumerate() {
                            let [other, own] =
                                kernel.add_children(target, multiplicity / rate, children);
                            sums.integrals[TERMS_PER_KERNEL * l + 2] += other;
                            sums.integrals[TERMS_PER_KERNEL * l + 4] += own;
                            let slope = dot(&kernel.weights, &kernel.d_values) / rate;
                            sums.d_decays[l] += multiplicity * slope;
                            self.decay_information[l] += multiplicity * slope * slope;
                        }
                        sums.immigrants[target] += multiplicity * baseline / rate;
                        self.score += multiplicity * rate.ln();
                    },
                );
                sums.multiplicities.push(multiplicity);
            }
        });
        sums
    }

    /// Adds the compensators of the baselines and of the priors' shapes to `sums`, and the
    /// derivative of the whole compensator with respect to each decay.
    fn integrate_priors(&self, data: &ShrinkageData, sums: &mut Attribution) {
        let (channel_count, kernel_count) = (self.exposures.len(), self.priors.len());
        let mut totals = vec![0.0; channel_count];
        for row in self.children.chunks_exact(channel_count) {
            totals
                .iter_mut()
                .zip(row)
                .for_each(|(total, count)| *total += count);
        }
        sums.integrals[0] = self.process.baseline.iter().sum::<f64>() * data.duration;
        let other_count = (self.process.dimensions() - 1) as f64;
        for (channel, exposure) in self.exposures.iter().enumerate() {
            let (source, l) = (channel / kernel_count, channel % kernel_count);
            let own_children = self.children[source * channel_count + channel];
            let groups = [
                (other_count, totals[channel] - own_children),
                (1.0, own_children),
            ];
            for (group, (prior, (pair_count, children))) in
                self.priors[l].iter().zip(groups).enumerate()
            {
                let shape = pair_count * prior.shape;
                sums.integrals[1 + TERMS_PER_KERNEL * l + 2 * group] +=
                    shape * (exposure.value / prior.rate).ln_1p();
                sums.d_decays[l] -=
                    (shape + children) / (prior.rate + exposure.value) * exposure.d_scale;
            }
        }
    }

    /// The factor on each term of the intensity that maximises the score, within
    /// a trust region and the limits of the priors.
    fn optimize_factors(
        &self,
        data: &ShrinkageData,
        attribution: &Attribution,
    ) -> Result<Vec<f64>> {
        let integrals = &attribution.integrals[..];
        let event_count = data.record.event_count() as f64;
        let productivities =
            (0..data.record.times.len()).map(|entry| data.productivities.value_at(entry));
        let mean_productivity = productivities.sum::<f64>() / event_count;
        let tuning = &TUNING.shrinkage;
        let trust_region = Interval {
            low: 1.0 / tuning.max_factor,
            high: tuning.max_factor,
        };
        let mut intervals = vec![trust_region];
        for (l, priors) in self.priors.iter().enumerate() {
            let exposure = self.compute_mean_exposure(l);
            for prior in priors {
                let to_factor = |relative_rate: f64| {
                    trust_region.clamp(
                        (prior.rate + exposure) / (relative_rate * mean_productivity + exposure),
                    )
                };
                intervals.push(trust_region);
                intervals.push(Interval {
                    low: to_factor(tuning.relative_rates.high),
                    high: to_factor(tuning.relative_rates.low),
                });
            }
        }
        let to_bounds = |interval: Interval| VariableBounds {
            interval,
            max_step: f64::INFINITY,
        };
        let bounds: Vec<VariableBounds> = intervals.into_iter().map(to_bounds).collect();
        let mut cost_function = |factors: &[f64]| {
            let mut cost = Cost {
                value: dot(factors, integrals),
                gradient: integrals.to_vec(),
                curvature: vec![f64::EPSILON; factors.len()],
            };
            let rows = attribution.terms.chunks_exact(factors.len());
            for (terms, multiplicity) in rows.zip(&attribution.multiplicities) {
                let rate = dot(terms, factors).max(FLUSH_THRESHOLD);
                cost.value -= multiplicity * rate.ln();
                for (index, term) in terms.iter().enumerate() {
                    cost.gradient[index] -= multiplicity * term / rate;
                    cost.curvature[index] += multiplicity * (term / rate).powi(2);
                }
            }
            Ok(cost)
        };
        let criteria = StoppingCriteria {
            max_iterations: tuning.factor_iterations,
            tolerance: TUNING.search.trial_tolerance,
        };
        Ok(minimize(
            &mut cost_function,
            vec![1.0; integrals.len()],
            &bounds,
            criteria,
        )?
        .x)
    }
}

/// One Newton step in the logarithm of each decay. Rescales the state's information to match.
fn update_decays(
    state: &mut ShrinkageState,
    data: &ShrinkageData,
    attribution: &Attribution,
) -> Vec<f64> {
    let max_step = Interval::symmetric(TUNING.shrinkage.max_factor.ln());
    let mut decays = state.decays().to_vec();
    for (l, decay) in decays.iter_mut().enumerate() {
        state.decay_information[l] *= decay.powi(2);
        let slope = *decay * attribution.d_decays[l];
        let step = max_step.clamp(slope / (state.decay_information[l] + 1.0));
        *decay = data.decay_limits.clamp(*decay * step.exp());
    }
    decays
}

impl Attribution {
    /// From the information about one factor on the baseline and one on the excitation.
    fn estimate_relative_error(&self) -> f64 {
        let term_count = self.integrals.len();
        let (mut baseline, mut cross, mut excitation) = (0.0, 0.0, 0.0);
        for (terms, multiplicity) in self
            .terms
            .chunks_exact(term_count)
            .zip(&self.multiplicities)
        {
            baseline += multiplicity * terms[0] * terms[0];
            cross += multiplicity * terms[0] * (1.0 - terms[0]);
            excitation += multiplicity * (1.0 - terms[0]).powi(2);
        }
        (baseline / (baseline * excitation - cross * cross)).sqrt()
    }
}
