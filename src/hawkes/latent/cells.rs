//! The partition of a record into the cells in which a latent baseline is constant.

use std::ops::Range;

use crate::hawkes::record::EventRecord;

/// The step is widened if the record would have more than this many cells per entry, plus
/// [`CELL_COUNT_MARGIN`].
const MAX_CELLS_PER_ENTRY: usize = 4;
const CELL_COUNT_MARGIN: usize = 4096;

#[derive(Clone)]
pub struct LatentCell {
    pub span: Range<f64>,
    /// The scored entries within `span`.
    pub entries: Range<usize>,
    /// Whether the cell is the first of its window, and so independent of the previous cell.
    pub is_first: bool,
}

#[derive(Clone)]
pub struct LatentCells {
    /// The length of every cell except the last of each window.
    pub step: f64,
    pub cells: Vec<LatentCell>,
}

impl LatentCells {
    pub fn new(record: &EventRecord, step: f64) -> LatentCells {
        let max_cell_count = MAX_CELLS_PER_ENTRY * record.times.len() + CELL_COUNT_MARGIN;
        let step = step.max(record.duration() / max_cell_count as f64);
        let mut cells = Vec::new();
        for window in &record.windows {
            let cell_count = ((window.duration() / step).ceil() as usize).max(1);
            let edge = |index: usize| (window.start + index as f64 * step).min(window.end);
            let mut next_entry = window.first_scored;
            for index in 0..cell_count {
                let first_entry = next_entry;
                let is_last = index + 1 == cell_count;
                while next_entry < window.entries.end
                    && (is_last || record.midpoint(next_entry) < edge(index + 1))
                {
                    next_entry += 1;
                }
                cells.push(LatentCell {
                    span: edge(index)..edge(index + 1),
                    entries: first_entry..next_entry,
                    is_first: index == 0,
                });
            }
        }
        LatentCells { step, cells }
    }

    /// Multiplies the profile's value at each scored entry by the factor of its cell. Empty
    /// `profile_factors` mean a constant profile.
    pub fn scale_entry_factors(
        &self,
        cell_factors: &[f64],
        profile_factors: &[f64],
        entry_count: usize,
    ) -> Vec<f64> {
        let mut factors = profile_factors.to_vec();
        factors.resize(entry_count, 1.0);
        for (cell, cell_factor) in self.cells.iter().zip(cell_factors) {
            for factor in &mut factors[cell.entries.clone()] {
                *factor *= cell_factor;
            }
        }
        factors
    }
}
