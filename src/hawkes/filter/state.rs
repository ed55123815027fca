//! The fixed-size state of a live filter, and its evolution between events.

use crate::error::message;
use crate::hawkes::latent::ParticleFilter;
use crate::hawkes::scan::PowerLawModes;
use crate::hawkes::{Hawkes, Kernel};
use crate::simd::{dispatch_simd, exp};
use crate::{Error, Result};

/// A power law is approximated at lags up to this multiple of its offset.
const MAX_RELATIVE_LAG: f64 = 1e12;
/// Smaller excitations are flushed to zero before they become subnormal, which is slow.
const FLUSH_THRESHOLD: f64 = 1e-250;

/// The kernels as a sum of exponential modes.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelModes {
    pub rates: Vec<f64>,
    amplitudes: Vec<f64>,
}

impl KernelModes {
    pub fn new(kernel: &Kernel) -> Result<KernelModes> {
        let modes = match kernel {
            Kernel::Exponential { decays } => Some((decays.clone(), decays.clone())),
            Kernel::PowerLaw { offset, .. } => {
                PowerLawModes::from_power_law(kernel, MAX_RELATIVE_LAG * offset)
                    .map(|modes| (modes.rates, modes.amplitudes))
            }
            Kernel::Gaussian { .. } => None,
        };
        let (rates, amplitudes) = modes.ok_or_else(|| {
            Error::Invalid(message!(
                "{} must be exponential or a power law for a filter of constant size, got {}",
                parameter("kernel"),
                value(format!("{kernel:?}"))
            ))
        })?;
        Ok(KernelModes { rates, amplitudes })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FilterState {
    /// The current time.
    pub time: f64,
    /// The intensity due to events before `time`, indexed by target and then mode.
    pub excitations: Vec<f64>,
    /// The jumps of the events at `time`, which do not excite each other. Indexed likewise.
    pub jumps: Vec<f64>,
    pub particles: Option<ParticleFilter>,
}

impl FilterState {
    pub fn new(process: &Hawkes, modes: &KernelModes, time: f64) -> FilterState {
        let zeros = vec![0.0; process.dimensions() * modes.rates.len()];
        FilterState {
            time,
            excitations: zeros.clone(),
            jumps: zeros,
            particles: process
                .latent
                .map(|latent| ParticleFilter::new(latent, time)),
        }
    }

    /// Advances to `time` without an event. Returns the mean latent factor until then.
    pub fn advance_to(&mut self, process: &Hawkes, modes: &KernelModes, time: f64) -> f64 {
        let start = std::mem::replace(&mut self.time, time);
        if time == start {
            return 1.0;
        }
        let mode_count = modes.rates.len();
        dispatch_simd(
            #[inline(always)]
            || {
                let mut factors = [0.0; 8];
                for (block, rates) in modes.rates.chunks(factors.len()).enumerate() {
                    for (factor, rate) in factors.iter_mut().zip(rates) {
                        *factor = exp(rate * (start - time));
                    }
                    for row in 0..process.dimensions() {
                        let first = row * mode_count + block * factors.len();
                        let sums = &mut self.excitations[first..first + rates.len()];
                        for ((sum, jump), factor) in
                            sums.iter_mut().zip(&mut self.jumps[first..]).zip(factors)
                        {
                            let decayed = (*sum + std::mem::take(jump)) * factor;
                            *sum = if decayed > FLUSH_THRESHOLD {
                                decayed
                            } else {
                                0.0
                            };
                        }
                    }
                }
            },
        );
        let integrate = |from: f64, to: f64| process.integrate_total_baseline(from, to);
        (self.particles.as_mut()).map_or(1.0, |particles| {
            particles.observe_interval(start..time, &integrate)
        })
    }

    /// Advances to `time` without an event, and returns each dimension's compensator until then.
    pub fn integrate_to(&mut self, process: &Hawkes, modes: &KernelModes, time: f64) -> Vec<f64> {
        let (start, gap) = (self.time, time - self.time);
        // The slowest modes of a power law can have a rate of 0.
        let duration = |&rate: &f64| {
            if rate * gap > 0.0 {
                -(-rate * gap).exp_m1() / rate
            } else {
                gap
            }
        };
        let durations: Vec<f64> = modes.rates.iter().map(duration).collect();
        let mut integrals = vec![0.0; process.dimensions()];
        for (index, (excitation, jump)) in self.excitations.iter().zip(&self.jumps).enumerate() {
            integrals[index / durations.len()] +=
                (excitation + jump) * durations[index % durations.len()];
        }
        let latent_factor = self.advance_to(process, modes, time);
        for (dimension, integral) in integrals.iter_mut().enumerate() {
            let duration = process.profile(dimension).integral(start, time);
            *integral += latent_factor * process.baseline[dimension] * duration;
        }
        integrals
    }

    /// Adds the jumps of an event of `source` at the current time.
    pub fn add_event(
        &mut self,
        process: &Hawkes,
        modes: &KernelModes,
        source: usize,
        productivity: f64,
    ) {
        let kernel_count = process.kernel.count();
        for (target, jumps) in self.jumps.chunks_exact_mut(modes.rates.len()).enumerate() {
            let weights = &process.weight_row(target)[source * kernel_count..][..kernel_count];
            // Each exponential is one mode. All modes of a power law have its single weight.
            for ((jump, amplitude), weight) in jumps
                .iter_mut()
                .zip(&modes.amplitudes)
                .zip(weights.iter().cycle())
            {
                *jump += productivity * weight * amplitude;
            }
        }
    }
}
