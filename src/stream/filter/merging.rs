//! The interface of a prior whose clusters can merge.

use super::model::TimePrior;
use super::particles::Particles;

pub trait MergeablePrior: TimePrior {
    /// The fraction of the recent documents outside `slot` that are in `other`.
    fn neighbour_fraction(&self, slot: usize, other: usize) -> f64;

    /// Moves the documents of slot `from`, which is about to close, to slot `into`.
    fn merge_slots(&mut self, from: usize, into: usize, particles: &Particles);
}
