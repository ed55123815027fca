//! The conditional intensity and the compensator at one time, by direct summation over the events.

use super::record::EventRecord;
use super::validation::validate_finite_scalar;
use super::{Events, Hawkes};
use crate::Result;
use crate::error::ensure;

impl Hawkes {
    /// The conditional intensity of each dimension at `time`, given the strictly earlier `events`,
    /// which must be one sequence.
    pub fn intensity(&self, events: &Events, time: f64) -> Result<Vec<f64>> {
        validate_finite_scalar("time", time)?;
        let record = self.build_history(&events.with_exact_default())?;
        let filter = self.filter_latent_until(&record, time);
        let latent_factor = filter.map_or(1.0, |filter| filter.mean_factor());
        let density = |l, event_time: f64| self.kernel.density(l, time - event_time);
        let mut rates = self.excitation_before(&record, time, density);
        for (dimension, rate) in rates.iter_mut().enumerate() {
            *rate += latent_factor * self.baseline[dimension] * self.profile(dimension).at(time);
        }
        Ok(rates)
    }

    /// The integral of each dimension's intensity from the start of the window to `time`. `events`
    /// must be one sequence.
    pub fn compensator(&self, events: &Events, time: f64) -> Result<Vec<f64>> {
        validate_finite_scalar("time", time)?;
        let record = self.build_history(&events.with_exact_default())?;
        let start = record.windows[0].start;
        ensure!(
            time >= start,
            "{} ({}) must not be less than {} ({start})",
            parameter("time"),
            value(time),
            setting("start")
        );
        let mass = |l, event_time: f64| {
            self.kernel
                .mass(l, (start - event_time).max(0.0), time - event_time)
        };
        let mut integrals = self.excitation_before(&record, time, mass);
        let track = self.latent.and_then(|_| {
            let probabilities = self.compute_background_probabilities(&record);
            let window = record.windows[0].truncate(&record, time);
            self.track_latent(&record, &window, &probabilities)
        });
        for (dimension, integral) in integrals.iter_mut().enumerate() {
            let duration = match &track {
                Some(track) => track.integrate_until(dimension, time),
                None => self.profile(dimension).integral(start, time),
            };
            *integral += self.baseline[dimension] * duration;
        }
        Ok(integrals)
    }

    /// The excitation of each dimension by the events before `time`, with `term(l, t_i)` in place
    /// of `φ_l`.
    pub(super) fn excitation_before(
        &self,
        record: &EventRecord,
        time: f64,
        term: impl Fn(usize, f64) -> f64,
    ) -> Vec<f64> {
        let productivities = record.productivities(self.mark_effect);
        let mut sums = vec![0.0; self.channel_count()];
        for entry in (0..record.times.len()).take_while(|&entry| record.midpoint(entry) < time) {
            for l in 0..self.kernel.count() {
                let channel = self.channel_index(record.dimension(entry), l);
                sums[channel] += productivities.value_at(entry) * term(l, record.midpoint(entry));
            }
        }
        let total = |target: usize| {
            // A weight of 0 has no effect, even through a kernel of infinite mass.
            let pairs = self.weight_row(target).iter().zip(&sums);
            let non_zero = pairs.filter(|&(&weight, _)| weight > 0.0);
            non_zero.fold(0.0, |total, (weight, sum)| total + weight * sum)
        };
        (0..self.dimensions()).map(total).collect()
    }
}
