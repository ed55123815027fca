//! A bootstrap particle filter for the factor of a latent baseline.

use std::ops::Range;

use rand::RngExt;

use super::model::LatentBaseline;
use crate::Result;
use crate::error::ensure;
use crate::random::{self, Rng};
use crate::simd::{dispatch_simd, dot, exp, exp_in_place, lanewise_sum};
use crate::validate::{validate_finite, validate_length, validate_non_negative};

const PARTICLE_COUNT: usize = 256;
/// Particles are resampled if their effective fraction is below this.
const MIN_EFFECTIVE_FRACTION: f64 = 0.5;
/// An interval without events is crossed in at most about this many steps, which bounds the time
/// per event.
const MAX_STEPS_PER_INTERVAL: f64 = 64.0;
/// Floor on the weight of a particle, which prevents subnormal numbers and a total of 0.
const MIN_WEIGHT: f64 = 1e-100;
/// The fixed seed of the particles, which makes filters reproducible.
const SEED: u64 = 0;

/// The part of a [`ParticleFilter`] that is saved.
#[derive(Clone, Debug, PartialEq)]
pub struct ParticleState {
    pub log_factors: Vec<f64>,
    /// The weights, which sum to 1.
    pub weights: Vec<f64>,
    /// The time at which the factors next change.
    pub step_end: f64,
    /// The number of changes so far, which selects the random stream of the next.
    pub step_count: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParticleFilter {
    latent: LatentBaseline,
    state: ParticleState,
    /// The exponential of each of `state.log_factors`.
    factors: Vec<f64>,
}

impl ParticleFilter {
    /// Creates a filter with the stationary distribution at time `start`.
    pub fn new(latent: LatentBaseline, start: f64) -> ParticleFilter {
        let mut rng = random::create_rng(SEED, 0);
        let sample = |_| latent.sample_stationary(&mut rng);
        let state = ParticleState {
            log_factors: (0..PARTICLE_COUNT).map(sample).collect(),
            weights: vec![1.0 / PARTICLE_COUNT as f64; PARTICLE_COUNT],
            step_end: start + latent.step,
            step_count: 0,
        };
        ParticleFilter::with_state(latent, state)
    }

    fn with_state(latent: LatentBaseline, state: ParticleState) -> ParticleFilter {
        let mut factors = state.log_factors.clone();
        exp_in_place(&mut factors);
        ParticleFilter {
            latent,
            state,
            factors,
        }
    }

    /// Restores a saved filter.
    pub fn from_state(latent: LatentBaseline, state: ParticleState) -> Result<ParticleFilter> {
        validate_length("weights", state.weights.len(), state.log_factors.len())?;
        validate_finite("log_factors", &state.log_factors)?;
        validate_finite("step_end", &[state.step_end])?;
        for &weight in &state.weights {
            validate_non_negative("weights", weight)?;
        }
        let total: f64 = state.weights.iter().sum();
        ensure!(
            total > 0.0,
            "{} must have a positive sum, got {}",
            parameter("weights"),
            value(total)
        );
        Ok(ParticleFilter::with_state(latent, state))
    }

    pub fn state(&self) -> &ParticleState {
        &self.state
    }

    /// The posterior mean of the current factor.
    pub fn mean_factor(&self) -> f64 {
        dispatch_simd(
            #[inline(always)]
            || dot(&self.state.weights, &self.factors),
        )
    }

    pub fn sample_log_factor(&self, rng: &mut Rng) -> f64 {
        self.state.log_factors[random::sample_categorical(rng, &self.state.weights)]
    }

    /// Conditions on the absence of immigrants during `span`. `integrate_baseline` gives the
    /// integral of the total baseline over a range, at a factor of 1. Returns the mean factor over
    /// `span`, weighted by that baseline, which scales its integral to the compensator.
    pub fn observe_interval(
        &mut self,
        span: Range<f64>,
        integrate_baseline: &dyn Fn(f64, f64) -> f64,
    ) -> f64 {
        let step = (self.latent.step).max((span.end - span.start) / MAX_STEPS_PER_INTERVAL);
        let (mut total_mass, mut compensator, mut time) = (0.0, 0.0, span.start);
        loop {
            let end = self.state.step_end.clamp(time, span.end);
            let mass = integrate_baseline(time, end);
            if mass > 0.0 {
                total_mass += mass;
                compensator += self.observe_survival(mass);
            }
            // The second condition holds if the step is below the precision of the times.
            if self.state.step_end > span.end || end + self.latent.step == end {
                break;
            }
            time = end;
            let is_last_step = span.end - time <= step;
            let lag = if is_last_step {
                self.latent.step.max(span.end - time)
            } else {
                step
            };
            self.propagate(lag);
            self.state.step_end = if is_last_step {
                span.end.max(time + lag)
            } else {
                time + lag
            };
        }
        if total_mass > 0.0 {
            compensator / total_mass
        } else {
            self.mean_factor()
        }
    }

    /// Conditions on an event that is an immigrant with `background_probability` at a factor of 1.
    pub fn observe_event(&mut self, background_probability: f64) {
        let triggered_probability = (1.0 - background_probability).max(0.0);
        self.reweight(
            #[inline(always)]
            |factor| background_probability * factor + triggered_probability,
        );
    }

    /// Conditions on no immigrants within the baseline `mass`, and returns the compensator.
    fn observe_survival(&mut self, mass: f64) -> f64 {
        let min_factor =
            self.factors.iter().fold(
                f64::INFINITY,
                |min, &factor| {
                    if factor < min { factor } else { min }
                },
            );
        let survival = self.reweight(
            #[inline(always)]
            |factor| exp(mass * (min_factor - factor)),
        );
        (mass * min_factor - survival.ln()).max(0.0)
    }

    /// Multiplies each weight by the `likelihood` of its factor, and returns the mean likelihood.
    #[inline(always)]
    fn reweight(&mut self, likelihood: impl Fn(f64) -> f64) -> f64 {
        let (weights, factors) = (&mut self.state.weights[..], &self.factors[..]);
        dispatch_simd(
            #[inline(always)]
            || {
                for (weight, &factor) in weights.iter_mut().zip(factors) {
                    let product = *weight * likelihood(factor);
                    *weight = if product > MIN_WEIGHT {
                        product
                    } else {
                        MIN_WEIGHT
                    };
                }
                let total = lanewise_sum(weights, factors, |weight, _| weight);
                let scale = 1.0 / total;
                weights.iter_mut().for_each(|weight| *weight *= scale);
                total
            },
        )
    }

    fn propagate(&mut self, lag: f64) {
        self.state.step_count = self.state.step_count.wrapping_add(1);
        let mut rng = random::create_rng(SEED, self.state.step_count);
        let weights = &self.state.weights;
        if MIN_EFFECTIVE_FRACTION * weights.len() as f64 * dot(weights, weights) > 1.0 {
            self.resample(&mut rng);
        }
        let transition = self.latent.compute_transition(lag);
        for log_factor in &mut self.state.log_factors {
            *log_factor = transition.sample_next(*log_factor, &mut rng);
        }
        self.factors.copy_from_slice(&self.state.log_factors);
        exp_in_place(&mut self.factors);
    }

    /// Systematic resampling. Overwrites `factors`, which the caller recomputes.
    fn resample(&mut self, rng: &mut Rng) {
        let ParticleState {
            log_factors,
            weights,
            ..
        } = &mut self.state;
        let spacing = 1.0 / weights.len() as f64;
        let mut source = 0;
        let mut remaining = weights[0] - rng.random::<f64>() * spacing;
        for resampled in &mut self.factors {
            while remaining < 0.0 && source + 1 < weights.len() {
                source += 1;
                remaining += weights[source];
            }
            *resampled = log_factors[source];
            remaining -= spacing;
        }
        log_factors.copy_from_slice(&self.factors);
        weights.fill(spacing);
    }
}
