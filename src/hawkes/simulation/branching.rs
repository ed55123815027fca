//! Simulation by the Poisson cluster representation, for any kernel and any history. All children
//! of an event are sampled at once.

use super::alias::AliasSampler;
use super::event::{SimulatedEvent, SimulationOutcome};
use super::immigrants::ImmigrantSampler;
use crate::hawkes::record::EventRecord;
use crate::hawkes::{Hawkes, MarkLaw};
use crate::random::{self, Rng};
use crate::{Result, limits};

/// Samples continuations of a history over `span`. Sampled times are relative to the history's end.
pub struct BranchingSampler<'a> {
    process: &'a Hawkes,
    /// The mark distribution of `process`, or a point mass at the reference mark if that is
    /// unknown.
    mark_law: MarkLaw,
    span: f64,
    immigrants: ImmigrantSampler<'a>,
    history_parents: Vec<HistoryParent>,
    /// Samples the index in `history_parents` of the parent of a child that falls in the span.
    history_parent_sampler: AliasSampler,
    /// For each channel, the sampler of a child's dimension.
    targets: Vec<AliasSampler>,
}

/// An entry of the history, paired with a kernel through which it can still have children.
struct HistoryParent {
    age: f64,
    channel: usize,
}

/// An event whose mark and children are not yet sampled.
struct PendingEvent {
    time: f64,
    dimension: usize,
}

impl<'a> BranchingSampler<'a> {
    /// Prepares the samplers. `history` must contain exactly one sequence.
    pub fn new(process: &'a Hawkes, history: &EventRecord, span: f64) -> Self {
        let kernel = &process.kernel;
        let dimensions = 0..process.dimensions();
        let target_sampler = |channel: usize| {
            let weight = |target: usize| process.weight_row(target)[channel];
            AliasSampler::new(&Vec::from_iter(dimensions.clone().map(weight)))
        };
        let targets: Vec<AliasSampler> = (0..process.channel_count()).map(target_sampler).collect();

        let origin = history.extent().end;
        let productivities = history.productivities(process.mark_effect);
        let mut history_parents = Vec::new();
        let mut mean_children = Vec::new();
        for l in 0..kernel.count() {
            let max_age = kernel.effective_support_end(l) + history.resolution;
            let first_entry = history
                .times
                .partition_point(|time| origin - time > max_age);
            for entry in first_entry..history.times.len() {
                let age = origin - history.midpoint(entry);
                let channel = process.channel_index(history.dimension(entry), l);
                let weight = productivities.value_at(entry) * targets[channel].total;
                if weight > 0.0 {
                    history_parents.push(HistoryParent { age, channel });
                    mean_children.push(weight * kernel.mass(l, age, age + span).max(0.0));
                }
            }
        }

        // An event at the end of the history is part of it.
        let filter = process.filter_latent_until(history, origin.next_up());
        BranchingSampler {
            process,
            mark_law: match &process.marks.law {
                MarkLaw::Unknown => MarkLaw::Empirical([process.marks.reference].into()),
                law => law.clone(),
            },
            span,
            immigrants: ImmigrantSampler::new(process, origin, span, filter),
            history_parents,
            history_parent_sampler: AliasSampler::new(&mean_children),
            targets,
        }
    }

    /// Samples one path of at most `max_events` events, and passes them to `on_event` in arbitrary
    /// order.
    pub fn sample_path(
        &self,
        rng: &mut Rng,
        max_events: usize,
        mut on_event: impl FnMut(SimulatedEvent) -> Result<()>,
    ) -> Result<SimulationOutcome> {
        let mut pending = PendingEvents {
            events: Vec::new(),
            remaining_capacity: max_events,
        };
        let mut status = self.sample_first_generation(rng, &mut pending);
        while status.is_ok()
            && let Some(PendingEvent { time, dimension }) = pending.events.pop()
        {
            let event = SimulatedEvent {
                time,
                dimension,
                mark: self.mark_law.sample(rng).unwrap_or_default(),
            };
            on_event(event)?;
            status = self.sample_children(event, rng, &mut pending);
        }
        Ok(match status {
            Ok(()) => SimulationOutcome::Complete,
            Err(CapacityExceeded) => SimulationOutcome::TooManyEvents,
        })
    }

    /// Samples the immigrants and the children of the history.
    fn sample_first_generation(
        &self,
        rng: &mut Rng,
        pending: &mut PendingEvents,
    ) -> Result<(), CapacityExceeded> {
        self.immigrants
            .for_each_segment(rng, |segment, mean, rng| {
                for _ in 0..pending.sample_count(rng, mean)? {
                    let (time, dimension) = self.immigrants.sample_immigrant(segment, rng);
                    pending.events.push(PendingEvent { time, dimension });
                }
                Ok(())
            })?;
        let kernel = &self.process.kernel;
        for _ in 0..pending.sample_count(rng, self.history_parent_sampler.total)? {
            let HistoryParent { age, channel } =
                self.history_parents[self.history_parent_sampler.sample(rng)];
            let lag = kernel.sample_lag(channel % kernel.count(), age, age + self.span, rng);
            let time = (lag - age).max(0.0);
            let dimension = self.targets[channel].sample(rng);
            pending.events.push(PendingEvent { time, dimension });
        }
        Ok(())
    }

    fn sample_children(
        &self,
        parent: SimulatedEvent,
        rng: &mut Rng,
        pending: &mut PendingEvents,
    ) -> Result<(), CapacityExceeded> {
        let Hawkes {
            kernel,
            marks,
            mark_effect,
            ..
        } = self.process;
        let productivity = marks.capped_productivity(parent.mark, *mark_effect);
        // In an infinite span the parent's time may be infinite too, and the difference would be
        // NaN.
        let remaining_span = if self.span.is_finite() {
            self.span - parent.time
        } else {
            self.span
        };
        for l in 0..kernel.count() {
            let targets = &self.targets[self.process.channel_index(parent.dimension, l)];
            let mean = productivity * targets.total * kernel.mass(l, 0.0, remaining_span);
            for _ in 0..pending.sample_count(rng, mean)? {
                let time = parent.time + kernel.sample_lag(l, 0.0, remaining_span, rng);
                let dimension = targets.sample(rng);
                pending.events.push(PendingEvent { time, dimension });
            }
        }
        Ok(())
    }
}

/// The stack of events whose children are not yet sampled.
struct PendingEvents {
    events: Vec<PendingEvent>,
    /// The number of further events that this sample path may contain.
    remaining_capacity: usize,
}

/// A sample path exceeds its event limit, or its memory cannot be allocated.
struct CapacityExceeded;

impl PendingEvents {
    /// Samples a Poisson count with the given `mean`, and reserves capacity for that many events.
    #[inline]
    fn sample_count(&mut self, rng: &mut Rng, mean: f64) -> Result<usize, CapacityExceeded> {
        let count = if mean > 0.0 {
            random::sample_poisson(rng, mean)
        } else {
            0
        };
        self.remaining_capacity = self
            .remaining_capacity
            .checked_sub(count)
            .ok_or(CapacityExceeded)?;
        limits::try_reserve(&mut self.events, count).map_err(|_| CapacityExceeded)?;
        Ok(count)
    }
}
