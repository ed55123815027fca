//! The design of a latent baseline on a record: its cells, its two variables `ln σ` and `ln τ`, and
//! the overlap of each cell with the slots of the profile.

use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::latent::{LatentBaseline, LatentCells};
use crate::hawkes::record::EventRecord;
use crate::optimize::{Interval, VariableBounds};

#[derive(Clone)]
pub struct LatentDesign {
    pub cells: LatentCells,
    overlaps: Vec<SlotOverlap>,
    slot_count: usize,
    time_scales: Interval,
}

/// The time that one cell spends in one slot.
#[derive(Clone)]
struct SlotOverlap {
    cell: u32,
    slot: u32,
    duration: f64,
}

impl LatentDesign {
    /// `add_durations` adds the time that a span spends in each of `slot_count` slots.
    pub fn new(
        record: &EventRecord,
        slot_count: usize,
        add_durations: impl Fn(std::ops::Range<f64>, &mut [f64]),
    ) -> LatentDesign {
        let tuning = &TUNING.latent;
        let event_count = record.scored_count() as f64;
        let mean_gap = record.duration() / event_count;
        let mut step = mean_gap * (tuning.events_per_cell).clamp(event_count / tuning.cell_count);
        if record.is_rounded() {
            step = (step / record.resolution).ceil() * record.resolution;
        }
        let cells = LatentCells::new(record, step);
        let mut overlaps = Vec::new();
        let mut durations = vec![0.0; slot_count];
        for (index, cell) in cells.cells.iter().enumerate() {
            add_durations(cell.span.clone(), &mut durations);
            for (slot, duration) in durations.iter_mut().enumerate() {
                if *duration > 0.0 {
                    overlaps.push(SlotOverlap {
                        cell: index as u32,
                        slot: slot as u32,
                        duration: *duration,
                    });
                }
                *duration = 0.0;
            }
        }
        let min_time_scale =
            (tuning.min_time_scale_in_gaps * mean_gap).max(tuning.min_time_scale_in_steps * step);
        LatentDesign {
            cells,
            overlaps,
            slot_count,
            time_scales: Interval {
                low: min_time_scale,
                high: record.duration().max(2.0 * min_time_scale),
            },
        }
    }

    pub fn variable_bounds(&self) -> [VariableBounds; 2] {
        [TUNING.latent.deviations, self.time_scales].map(|interval| VariableBounds {
            interval: interval.map(f64::ln),
            max_step: TUNING.latent.max_step,
        })
    }

    /// The initial variables to choose among. The first is the default.
    pub fn list_initial_variables(&self) -> impl Iterator<Item = [f64; 2]> {
        let Interval { low, high } = self.time_scales.map(f64::ln);
        let starts = TUNING.latent.starts.iter();
        starts.map(move |&(deviation, fraction)| [deviation.ln(), low + fraction * (high - low)])
    }

    pub fn build_latent(&self, variables: &[f64]) -> LatentBaseline {
        LatentBaseline {
            deviation: variables[0].exp(),
            time_scale: variables[1].exp(),
            step: self.cells.step,
        }
    }

    /// The integral of each profile over each cell. `table` has the value of the profiles in each
    /// slot, and is empty for a constant baseline.
    pub fn integrate_profiles(&self, table: &[f64]) -> Vec<Vec<f64>> {
        let integrate = |values: &[f64]| {
            let mut integrals = vec![0.0; self.cells.cells.len()];
            for overlap in &self.overlaps {
                integrals[overlap.cell as usize] +=
                    values[overlap.slot as usize] * overlap.duration;
            }
            integrals
        };
        let table = if table.is_empty() { &[1.0] } else { table };
        table.chunks(self.slot_count).map(integrate).collect()
    }

    /// The integral over each slot of the step function with the values `cell_factors`.
    pub fn integrate_over_slots(&self, cell_factors: &[f64]) -> Vec<f64> {
        let mut integrals = vec![0.0; self.slot_count];
        for overlap in &self.overlaps {
            integrals[overlap.slot as usize] +=
                cell_factors[overlap.cell as usize] * overlap.duration;
        }
        integrals
    }
}
