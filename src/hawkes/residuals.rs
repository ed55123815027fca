//! Per-event diagnostics: the conditional intensity, the background probability, and the
//! time-rescaled residual.
//!
//! For rounded times, an event's position within its bin's increment of the compensator is unknown.
//! It is sampled from the model, so that the residuals are still unit exponentials.

use std::ops::Range;

use rand::RngExt;

use super::latent::LatentTrack;
use super::likelihood::evaluate;
use super::record::{EventRecord, ObservationWindow};
use super::scan::{ExcitationScan, MassScan, ScanInput};
use super::{Events, Hawkes};
use crate::Result;
use crate::random::{self, Rng};
use crate::simd::dot;

/// The fixed seed of the positions within bins, which makes residuals reproducible.
const SEED: u64 = 0;

/// The diagnostics of one scored event under a process.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Residual {
    /// The event's index in the input.
    pub event: usize,
    /// The conditional intensity of the event's dimension just before the event. For rounded times,
    /// its mean over the event's bin, with excitation from earlier bins only.
    pub intensity: f64,
    /// The contribution of the baseline to `intensity`. A latent baseline contributes its mean given
    /// the earlier events.
    pub baseline: f64,
    /// The probability that the event is an immigrant, rather than the child of another event.
    pub background: f64,
    /// The increment of the compensator since the previous event in the same dimension. Under the
    /// true model it has the unit exponential distribution.
    pub gap: f64,
}

impl Hawkes {
    /// Computes the residual of each scored event, ordered by sequence and then by time.
    pub fn residuals(&self, events: &Events) -> Result<Vec<Residual>> {
        let record = self.build_record(events)?;
        let rescaled = self.rescale_times(&record);
        let mut gaps = rescaled.gaps.into_iter();
        let mut residuals = Vec::with_capacity(gaps.len());
        let mut background = self.baseline_factors(&record);
        background.factors.resize(record.times.len(), 1.0);
        for (entry, latent_factor) in record.scored_entries().zip(rescaled.latent_factors) {
            background.factors[entry] *= latent_factor;
        }
        let input = ScanInput {
            process: self,
            record: &record,
            productivities: &record.productivities(self.mark_effect),
            with_derivatives: false,
        };
        evaluate(input, &background, &mut |block| {
            for (row, entry) in block.entries.enumerate() {
                let baseline = self.baseline[record.dimension(entry)] * background.factors[entry];
                for (event, gap) in record.event_range(entry..entry + 1).zip(&mut gaps) {
                    residuals.push(Residual {
                        event: record.input_index(event),
                        intensity: block.rates[row],
                        baseline,
                        background: baseline * block.sensitivities[row]
                            / record.multiplicity(entry),
                        gap,
                    });
                }
            }
        });
        Ok(residuals)
    }

    /// The `gap` of each of the [residuals](Self::residuals).
    pub fn rescaled_gaps(&self, events: &Events) -> Result<Vec<f64>> {
        Ok(self.rescale_times(&self.build_record(events)?).gaps)
    }

    pub(super) fn rescale_times(&self, record: &EventRecord) -> RescaledTimes {
        let input = ScanInput {
            process: self,
            record,
            productivities: &record.productivities(self.mark_effect),
            with_derivatives: false,
        };
        let mut rescaler = TimeRescaler::new(input);
        let probabilities = (self.latent.iter())
            .flat_map(|_| self.compute_background_probabilities(record))
            .collect::<Vec<f64>>();
        let mut latent_factors = Vec::new();
        for window in &record.windows {
            rescaler.track = self.track_latent(record, window, &probabilities);
            latent_factors.extend(rescaler.track.iter().flat_map(|track| &track.entry_factors));
            rescaler.add_sequence(window);
        }
        RescaledTimes {
            gaps: rescaler.gaps,
            latent_factors,
        }
    }
}

pub(super) struct RescaledTimes {
    /// The [`Residual::gap`] of each scored event.
    pub gaps: Vec<f64>,
    /// The filtered latent factor at each scored entry. Empty without a latent baseline.
    latent_factors: Vec<f64>,
}

/// Applies the time change of each dimension's compensator, concatenating the sequences.
struct TimeRescaler<'a> {
    input: ScanInput<'a>,
    scan: MassScan<'a>,
    /// The latent baseline in the current window.
    track: Option<LatentTrack<'a>>,
    /// For each kernel, the mass that an event of productivity 1 puts in its own bin.
    within_bin: Vec<f64>,
    /// The compensator of each dimension at its most recent event.
    last_compensators: Vec<f64>,
    gaps: Vec<f64>,
    rng: Rng,
}

impl<'a> TimeRescaler<'a> {
    fn new(input: ScanInput<'a>) -> Self {
        let step = input.record.resolution;
        let within_bin = ExcitationScan::new(input).within_bin();
        TimeRescaler {
            input,
            scan: MassScan::new(input),
            track: None,
            within_bin: within_bin.iter().map(|rate| rate.value * step).collect(),
            last_compensators: vec![0.0; input.process.dimensions()],
            gaps: Vec::with_capacity(input.record.scored_count()),
            rng: random::create_rng(SEED, 0),
        }
    }

    /// The compensator of `dimension` at `time`, up to a constant. The scan must be at `time`.
    fn compensator(&self, dimension: usize, window: &ObservationWindow, time: f64) -> f64 {
        let process = self.input.process;
        let duration = match &self.track {
            Some(track) => track.integrate_until(dimension, time),
            None => process.profile(dimension).integral(window.start, time),
        };
        process.baseline[dimension] * duration
            + dot(process.weight_row(dimension), self.scan.masses())
    }

    fn add_sequence(&mut self, window: &ObservationWindow) {
        let record = self.input.record;
        let mut next_entry = window.entries.start;
        let first_time = record
            .times
            .get(next_entry)
            .map_or(window.start, |&time| time);
        self.scan.restart(next_entry, first_time.min(window.start));
        while next_entry < window.first_scored {
            let bin = record.bin_entries(next_entry, window);
            self.scan.advance_to(record.times[next_entry]);
            next_entry = bin.end;
            self.scan.add_bin(bin);
        }
        self.shift_origin(window, window.start, 1.0);
        while next_entry < window.entries.end {
            let bin = record.bin_entries(next_entry, window);
            self.scan.advance_to(record.times[next_entry]);
            next_entry = bin.end;
            if record.is_rounded() {
                self.add_bin(bin, window);
            } else {
                self.add_tied_entries(bin, window);
            }
        }
        // The censored interval after the last event is added to the first gap of the next
        // sequence.
        self.shift_origin(window, window.end, -1.0);
    }

    /// Adds `sign` times the compensators at `time` to `last_compensators`.
    fn shift_origin(&mut self, window: &ObservationWindow, time: f64, sign: f64) {
        self.scan.advance_to(time);
        for dimension in 0..self.last_compensators.len() {
            self.last_compensators[dimension] += sign * self.compensator(dimension, window, time);
        }
    }

    fn push_gap(&mut self, dimension: usize, compensator: f64) {
        self.gaps
            .push((compensator - self.last_compensators[dimension]).max(0.0));
        self.last_compensators[dimension] = compensator;
    }

    fn add_tied_entries(&mut self, ties: Range<usize>, window: &ObservationWindow) {
        let record = self.input.record;
        for entry in ties.clone() {
            let dimension = record.dimension(entry);
            self.push_gap(
                dimension,
                self.compensator(dimension, window, record.times[entry]),
            );
        }
        self.scan.add_bin(ties);
    }

    fn add_bin(&mut self, bin: Range<usize>, window: &ObservationWindow) {
        let record = self.input.record;
        let timestamp = record.times[bin.start];
        let compensator_at_start =
            |entry: usize| self.compensator(record.dimension(entry), window, timestamp);
        let starts: Vec<f64> = bin.clone().map(compensator_at_start).collect();
        self.scan.add_bin(bin.clone());
        for (entry, start) in bin.zip(starts) {
            let dimension = record.dimension(entry);
            let end = self.compensator(dimension, window, timestamp + record.resolution);
            let children = self.children_within_bin(entry);
            for position in sample_bin_positions(end - start, &children, &mut self.rng) {
                self.push_gap(dimension, start + position);
            }
        }
    }

    /// For each event of `entry`, the mean number of its children in the same entry.
    fn children_within_bin(&self, entry: usize) -> Vec<f64> {
        let ScanInput {
            process, record, ..
        } = self.input;
        let dimension = record.dimension(entry);
        let self_weights = &process.weight_row(dimension)[process.channel_index(dimension, 0)..];
        let children = dot(&self_weights[..self.within_bin.len()], &self.within_bin);
        let level = |event: usize| record.mark_levels.get(event).copied().unwrap_or(0.0);
        let events = record.event_range(entry..entry + 1);
        events
            .map(|event| children * (process.mark_effect * level(event)).exp())
            .collect()
    }
}

/// An event's `position` along a bin's compensator, which it extends by `children`, its mean child
/// count.
struct Arrival {
    position: f64,
    children: f64,
}

/// Samples the sorted positions of a bin's events along its compensator increment `length`.
///
/// The positions are uniform, conditional on each lying within the compensator that the earlier
/// events have generated. By the cycle lemma, that holds if uniform positions on a circle are cut
/// at an idle time of the queue in which each event has the service time `children`.
fn sample_bin_positions(length: f64, children: &[f64], rng: &mut Rng) -> Vec<f64> {
    let sample_arrival = |&children: &f64| Arrival {
        position: rng.random::<f64>() * length,
        children,
    };
    let mut arrivals: Vec<Arrival> = children.iter().map(sample_arrival).collect();
    arrivals.sort_unstable_by(|a, b| a.position.total_cmp(&b.position));

    // A first pass around the circle gives the workload that wraps around.
    let departure = |busy_until: f64, next: &Arrival| busy_until.max(next.position) + next.children;
    let mut busy_until = arrivals.iter().fold(0.0, departure) - length;
    let mut idle_times = Vec::with_capacity(arrivals.len());
    for arrival in &arrivals {
        idle_times.push((arrival.position - busy_until).max(0.0));
        busy_until = departure(busy_until, arrival);
    }

    let first = random::sample_categorical(rng, &idle_times);
    let cut = arrivals[first].position - rng.random::<f64>() * idle_times[first];
    let after_cut = arrivals[first..]
        .iter()
        .map(|arrival| arrival.position - cut);
    let before_cut = arrivals[..first]
        .iter()
        .map(|arrival| arrival.position + length - cut);
    after_cut.chain(before_cut).collect()
}
