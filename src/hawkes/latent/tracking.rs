//! The particle filter, run over the entries of one observation window.

use super::particles::ParticleFilter;
use crate::hawkes::Hawkes;
use crate::hawkes::record::{EventRecord, ObservationWindow};

/// The filter forgets its initial distribution within this many time scales of the latent baseline.
const BURN_IN_TIME_SCALES: f64 = 4.0;

/// The mean of the latent factor given earlier events, as a step function of time.
pub struct LatentTrack<'a> {
    process: &'a Hawkes,
    /// The start of each step. The last step has no end.
    starts: Vec<f64>,
    factors: Vec<f64>,
    /// For each profile, the integral of its product with the factor up to each of `starts`.
    integrals: Vec<Vec<f64>>,
    /// The factor just before each scored entry of the window.
    pub entry_factors: Vec<f64>,
    /// The filter at the end of the window.
    pub filter: ParticleFilter,
}

impl Hawkes {
    /// Filters the latent baseline over `window`. `probabilities` are those of
    /// [`Self::compute_background_probabilities`]. Returns `None` without a latent baseline.
    pub(in crate::hawkes) fn track_latent(
        &self,
        record: &EventRecord,
        window: &ObservationWindow,
        probabilities: &[f64],
    ) -> Option<LatentTrack<'_>> {
        let mut track = LatentTrack {
            process: self,
            starts: vec![window.start],
            factors: Vec::new(),
            integrals: vec![vec![0.0]; self.profiles.len().max(1)],
            entry_factors: Vec::new(),
            filter: ParticleFilter::new(self.latent?, window.start),
        };
        let mut next_entry = window.first_scored;
        while next_entry < window.entries.end {
            let bin = record.bin_entries(next_entry, window);
            track.observe_until(record.times[bin.start], &record.unobserved);
            let factor = track.filter.mean_factor();
            track.entry_factors.extend(bin.clone().map(|_| factor));
            for entry in bin.clone() {
                for _ in record.event_range(entry..entry + 1) {
                    track.filter.observe_event(probabilities[entry]);
                }
            }
            if record.is_rounded() {
                // The factor of a bin is predicted from earlier bins only.
                let end = record.times[bin.start] + record.resolution;
                track.condition_until(end, &record.unobserved);
                track.push_step(end, factor);
            }
            next_entry = bin.end;
        }
        track.observe_until(window.end, &record.unobserved);
        track.factors.push(track.filter.mean_factor());
        Some(track)
    }

    /// The filter at time `end`, given the entries of `history` up to that time. `history` must have
    /// one window. Returns `None` without a latent baseline.
    pub(in crate::hawkes) fn filter_latent_until(
        &self,
        history: &EventRecord,
        end: f64,
    ) -> Option<ParticleFilter> {
        let burn_in = BURN_IN_TIME_SCALES * self.latent?.time_scale;
        let mut window = history.windows[0].truncate(history, end);
        let times = &history.times[window.scored_entries()];
        let skipped_count = times.partition_point(|&time| time < end - burn_in);
        if let Some(&last_skipped) = times[..skipped_count].last() {
            window.first_scored += skipped_count;
            window.start = (last_skipped + history.resolution).min(window.end);
        }
        let probabilities = self.compute_background_probabilities(history);
        Some(self.track_latent(history, &window, &probabilities)?.filter)
    }
}

impl LatentTrack<'_> {
    /// The integral of the factor times the profile of `dimension`, from the start of the window
    /// to `time`.
    pub fn integrate_until(&self, dimension: usize, time: f64) -> f64 {
        let step = self.starts.partition_point(|&start| start <= time).max(1) - 1;
        let integrals = self.integrals.get(dimension).unwrap_or(&self.integrals[0]);
        let start = self.starts[step];
        let profile = self.process.profile(dimension);
        integrals[step] + self.factors[step] * profile.integral(start, time.max(start))
    }

    fn current_time(&self) -> f64 {
        self.starts[self.starts.len() - 1]
    }

    fn observe_until(&mut self, end: f64, unobserved: &[[f64; 2]]) {
        let factor = self.condition_until(end, unobserved);
        self.push_step(end, factor);
    }

    /// Conditions the filter on no immigrants up to `end`, and returns its mean factor until then.
    fn condition_until(&mut self, end: f64, unobserved: &[[f64; 2]]) -> f64 {
        let (process, start) = (self.process, self.current_time());
        let integrate_observed = |from: f64, to: f64| {
            let later = &unobserved[unobserved.partition_point(|gap| gap[1] <= from)..];
            let overlapping = later.iter().take_while(|gap| gap[0] < to);
            let unobserved_mass: f64 = overlapping
                .map(|gap| process.integrate_total_baseline(gap[0].max(from), gap[1].min(to)))
                .sum();
            process.integrate_total_baseline(from, to) - unobserved_mass
        };
        self.filter
            .observe_interval(start..end.max(start), &integrate_observed)
    }

    fn push_step(&mut self, end: f64, factor: f64) {
        let start = self.current_time();
        let end = end.max(start);
        for (profile, integrals) in self.integrals.iter_mut().enumerate() {
            let increment = factor * self.process.profile(profile).integral(start, end);
            integrals.push(integrals[integrals.len() - 1] + increment);
        }
        self.starts.push(end);
        self.factors.push(factor);
    }
}
