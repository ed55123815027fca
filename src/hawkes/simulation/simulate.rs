//! The public simulation interface, which selects a simulator and collects its events.

use super::branching::BranchingSampler;
use super::event::{SimulatedEvent, SimulationOutcome};
use super::gillespie;
use crate::error::ensure;
use crate::hawkes::validation::validate_finite_scalar;
use crate::hawkes::{Events, Hawkes, Kernel, MarkLaw};
use crate::validate::validate_non_negative;
use crate::{Result, limits, random};

/// Minimum number of events by which the capacity of a [`Simulation`] grows.
const MIN_GROWTH: usize = 1024;
/// Memory for sorting one event: its index in the permutation, and a copy of its fields.
const SORT_BYTES_PER_EVENT: usize = 28;

/// Simulated events in time order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Simulation {
    /// The time of each event.
    pub times: Vec<f64>,
    /// The zero-based dimension of each event.
    pub dimensions: Vec<u32>,
    /// The mark of each event. Empty if the process has no mark distribution.
    pub marks: Vec<f64>,
}

impl Hawkes {
    /// Simulates events from time 0 until `end`, with no history.
    pub fn simulate(&self, end: f64, seed: u64) -> Result<Simulation> {
        validate_non_negative("end", end)?;
        self.simulate_from(0.0, end, seed)
    }

    /// Simulates events from `start` until `start + span`, with no history. If the process has no
    /// mark distribution, every event has the productivity of the reference mark.
    pub fn simulate_from(&self, start: f64, span: f64, seed: u64) -> Result<Simulation> {
        validate_non_negative("span", span)?;
        validate_finite_scalar("start", start)?;
        ensure!(
            (start + span).is_finite(),
            "{} ({}) overflows when it is added to {} ({start:e})",
            parameter("span"),
            value(format!("{span:e}")),
            setting("start")
        );
        let mut rng = random::create_rng(seed, 0);
        let has_marks = self.marks.law != MarkLaw::Unknown;
        let mut simulation = Simulation::default();
        let on_event = |event: SimulatedEvent| simulation.push(start, event, has_marks);

        let outcome = match &self.kernel {
            Kernel::Exponential { decays }
                if self.profiles.is_empty() && self.latent.is_none() && !has_marks =>
            {
                gillespie::simulate(self, decays, span, &mut rng, on_event)?
            }
            _ => {
                let empty_history = self.build_history(&Events::new(&[], start, start))?;
                BranchingSampler::new(self, &empty_history, span).sample_path(
                    &mut rng,
                    limits::EVENTS,
                    on_event,
                )?
            }
        };
        ensure!(
            outcome == SimulationOutcome::Complete,
            Limit: "the simulation exceeds the limit of {} events within {} ({})",
            text(limits::EVENTS),
            parameter("span"),
            value(span)
        );
        simulation.into_sorted()
    }
}

impl Simulation {
    #[inline(always)]
    fn push(&mut self, start: f64, event: SimulatedEvent, has_marks: bool) -> Result<()> {
        if self.times.len() == self.times.capacity() {
            limits::try_reserve(&mut self.times, MIN_GROWTH)?;
            limits::try_reserve(&mut self.dimensions, MIN_GROWTH)?;
        }
        self.times.push(start + event.time);
        self.dimensions.push(event.dimension as u32);
        if has_marks {
            limits::try_reserve(&mut self.marks, 1)?;
            self.marks.push(event.mark);
        }
        Ok(())
    }

    /// Sorts the events by time.
    fn into_sorted(self) -> Result<Simulation> {
        if self.times.is_sorted() {
            return Ok(self);
        }
        limits::check_allocation(self.times.len() * SORT_BYTES_PER_EVENT)?;
        let mut order: Vec<usize> = (0..self.times.len()).collect();
        order.sort_unstable_by(|&a, &b| self.times[a].total_cmp(&self.times[b]));
        Ok(Simulation {
            times: order.iter().map(|&index| self.times[index]).collect(),
            dimensions: order.iter().map(|&index| self.dimensions[index]).collect(),
            marks: order
                .iter()
                .filter_map(|&index| self.marks.get(index).copied())
                .collect(),
        })
    }
}
