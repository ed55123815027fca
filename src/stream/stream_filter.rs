//! The particle filter with its concrete text model, and the merging of its clusters.

use super::filter::{Filter, MergeablePrior, Particles};
use super::text::DirichletMultinomial;
use super::time::HawkesPrior;

pub(crate) type StreamFilter = Filter<DirichletMultinomial, HawkesPrior>;

impl MergeablePrior for HawkesPrior {
    fn neighbour_fraction(&self, slot: usize, other: usize) -> f64 {
        HawkesPrior::neighbour_fraction(self, slot, other)
    }

    fn merge_slots(&mut self, from: usize, into: usize, particles: &Particles) {
        HawkesPrior::merge_slots(self, from, into, particles);
    }
}

impl<Prior: MergeablePrior> Filter<DirichletMultinomial, Prior> {
    /// If a merge check is due for `cluster` and a larger cluster has the same topic, returns the
    /// slots of both.
    pub(crate) fn find_due_merge(&self, cluster: u64) -> Option<(usize, usize)> {
        let is_due = |&slot: &usize| is_merge_due(self.particles.record(slot).document_count);
        let slot = self.particles.find_slot(cluster).filter(is_due)?;
        let neighbour_fraction = |other| self.prior.neighbour_fraction(slot, other);
        let target = self
            .text
            .find_merge_target(slot, &self.particles, neighbour_fraction)?;
        Some((slot, target))
    }

    /// Merges the cluster in slot `from` into slot `into` in every particle, and closes `from`.
    pub(crate) fn merge_slots(&mut self, from: usize, into: usize) {
        self.prior.merge_slots(from, into, &self.particles);
        self.text.merge_slots(from, into);
        self.particles.merge_slots(from, into);
        self.close_slot(from);
    }
}

/// True at 4, 6, 8, 12, 16, 24, ... documents, so that the amortized cost per document is constant.
fn is_merge_due(document_count: u64) -> bool {
    document_count >= 4 && document_count >> document_count.trailing_zeros() <= 3
}
