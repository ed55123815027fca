//! Expected numbers of children and descendants.
//!
//! `G[target, source]` is the mean number of children of one event. A generation with counts `c`
//! has a total progeny, itself included, of `(I − G)⁻¹ c`, if the spectral radius of `G` is below
//! 1.

use faer::Mat;

use super::record::EventRecord;
use super::spectral::spectral_radius;
use super::{Events, Hawkes};
use crate::linalg::pinv_with;
use crate::metrics::mean;
use crate::validate::validate_non_negative;
use crate::{Exec, Result};

impl Hawkes {
    /// The mean productivity of `events`; 1 if they have no marks.
    pub fn mean_productivity(&self, events: &Events) -> f64 {
        if events.marks.is_empty() {
            return 1.0;
        }
        let productivity = |&mark: &f64| (self.mark_effect * self.marks.level(mark)).exp();
        mean(events.marks.iter().map(productivity))
    }

    /// The asymptotic growth factor per generation: the spectral radius of the
    /// [influence matrix](Self::influence). Below 1, the process is subcritical and every cascade
    /// ends.
    pub fn branching_ratio(&self) -> f64 {
        spectral_radius(self.influence().as_ref())
    }

    /// The matrix whose entry `(target, source)` is the mean number of children in `target` of an
    /// event in `source`, averaged over the mark distribution. If that is unknown, the reference
    /// mark is used.
    pub fn influence(&self) -> Mat<f64> {
        self.influence_within(f64::INFINITY)
    }

    /// The [influence matrix](Self::influence), counting only children at delays up to `lag`.
    pub(super) fn influence_within(&self, lag: f64) -> Mat<f64> {
        self.offspring_matrix(self.marks.mean_productivity(self.mark_effect), lag)
    }

    /// The expected number of descendants of `history` after its end, per dimension, excluding new
    /// immigrants. `productivity` is the mean `exp(a m)` of future events. Every element is
    /// infinite if the branching ratio at that productivity is at least 1.
    pub fn expected_descendants(&self, history: &Events, productivity: f64) -> Result<Vec<f64>> {
        validate_non_negative("productivity", productivity)?;
        self.expected_descendants_of(
            &self.build_history(&history.with_exact_default())?,
            productivity,
        )
    }

    pub(super) fn expected_descendants_of(
        &self,
        history: &EventRecord,
        productivity: f64,
    ) -> Result<Vec<f64>> {
        let end = history.require_single_window()?.end;
        let remaining_mass =
            |l, event_time: f64| self.kernel.mass(l, end - event_time, f64::INFINITY);
        let children = self.excitation_before(history, f64::INFINITY, remaining_mass);
        if history.times.is_empty() {
            return Ok(children);
        }
        let dimensions = self.dimensions();
        let offspring = self.offspring_matrix(productivity, f64::INFINITY);
        if spectral_radius(offspring.as_ref()) >= 1.0 {
            return Ok(vec![f64::INFINITY; dimensions]);
        }
        let system = Mat::<f64>::identity(dimensions, dimensions) - offspring;
        let resolvent = pinv_with(system.as_ref(), Some(0.0), Exec::threads(1))?.inverse;
        let mut descendants = Vec::with_capacity(dimensions);
        for row in resolvent.row_iter() {
            let terms = row.iter().zip(&children);
            descendants.push(terms.map(|(multiplier, count)| multiplier * count).sum());
        }
        Ok(descendants)
    }

    /// Computes `G` for events with `exp(a m) = productivity`, counting children at delays up to
    /// `lag`.
    fn offspring_matrix(&self, productivity: f64, lag: f64) -> Mat<f64> {
        let kernels = 0..self.kernel.count();
        let masses: Vec<f64> = kernels.map(|l| self.kernel.mass(l, 0.0, lag)).collect();
        Mat::from_fn(self.dimensions(), self.dimensions(), |target, source| {
            let mut children = 0.0;
            for (l, mass) in masses.iter().enumerate() {
                let weight = self.weight_row(target)[self.channel_index(source, l)];
                // A weight of 0 has no children, even through a kernel of infinite mass.
                if weight > 0.0 {
                    children += productivity * weight * mass;
                }
            }
            children
        })
    }
}
