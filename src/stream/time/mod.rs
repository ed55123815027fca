//! The Hawkes prior: weight `λ_c(t)^r` for cluster `c`, and `λ0` for a new one.
//!
//! The [`TimeRegime`] determines the unit of time and the kernel weights.

mod adaptive;
mod clock;
mod eviction;
mod excitation;
mod influence;
mod regime;
mod shared;
mod step_clock;
mod weights;

use std::collections::VecDeque;

pub use adaptive::AdaptiveState;
pub use clock::TimestampClock;
pub use excitation::{Excitation, ExcitationSums, RecentDocuments};
pub use influence::{IncomingLinks, Influences, KernelTerm, Link, StartingWeights};
pub use regime::TimeRegime;
pub use shared::SharedWeights;
pub use step_clock::{GapWindow, StepClock};

use influence::ParticleView;

use super::StreamOptions;
use super::filter::{
    AssignmentBasis, CandidateSet, ParticleDraw, Particles, PriorWeights, TimePrior,
};
use super::tuning::{AdaptivePriorTuning, KERNEL_TUNING, TimeTuning};
use crate::Result;
use crate::hawkes::Kernel;
use crate::simd::dispatch_simd;
use crate::stream::links::AssignmentHistory;
use crate::stream::validation::validate_index;
use crate::validate::validate_non_negative;

/// The clusters of this many of the latest documents are always candidates.
const RECENT_DOCUMENT_COUNT: usize = 32;
/// Up to this many live clusters, all are candidates: in the adaptive regime, and in the regimes
/// with per-cluster weights.
const MAX_EXHAUSTIVE_ADAPTIVE: usize = 16;
const MAX_EXHAUSTIVE_PER_CLUSTER: usize = 256;

/// Running totals of the Hawkes prior.
#[derive(Clone, Copy, Debug, Default)]
pub struct PriorCounters {
    pub document_count: u64,
    /// The number of clusters that the best particle has opened.
    pub birth_count: f64,
    /// The time since the last eviction sweep, in the prior's unit, with each gap counted as at
    /// least 1.
    pub time_since_sweep: f64,
    /// The total prior weight of all clusters at the last sweep.
    pub total_weight_at_sweep: f64,
}

/// The powered Hawkes prior over clusters.
#[derive(Clone, Debug)]
pub struct HawkesPrior {
    pub options: StreamOptions,
    pub tuning: TimeTuning,
    pub clock: TimestampClock,
    pub counters: PriorCounters,
    pub excitation: Excitation,
    pub influences: Influences,
    pub regime: TimeRegime,
    /// The slots of the latest documents, oldest first.
    pub recent_slots: VecDeque<usize>,
    /// The input of the test of links. It does not affect assignments.
    pub history: AssignmentHistory,
}

impl HawkesPrior {
    pub fn new(
        options: StreamOptions,
        tuning: AdaptivePriorTuning,
        particles: &Particles,
    ) -> Result<HawkesPrior> {
        let (regime, kernel, starting_weights) = match &options.kernel {
            Some(kernel) => {
                let starting_weights = StartingWeights {
                    weights: vec![1.0 / kernel.count() as f64; kernel.count()],
                    strength: KERNEL_TUNING.explicit_kernel_strength,
                };
                (TimeRegime::ExplicitKernel, kernel.clone(), starting_weights)
            }
            None => {
                let decays = KERNEL_TUNING.scales.map(f64::recip).to_vec();
                let starting_weights = StartingWeights {
                    weights: KERNEL_TUNING.weights.into(),
                    strength: KERNEL_TUNING.strength,
                };
                let regime = TimeRegime::Adaptive(AdaptiveState::new(&decays, tuning));
                (regime, Kernel::Exponential { decays }, starting_weights)
            }
        };
        let prior = HawkesPrior {
            tuning: TimeTuning::default(),
            clock: TimestampClock::default(),
            history: AssignmentHistory::default(),
            counters: PriorCounters::default(),
            excitation: Excitation::new(kernel, particles)?,
            influences: Influences {
                incoming: Vec::new(),
                starting_weights,
                multivariate: options.multivariate,
                previous_slot: None,
            },
            regime,
            recent_slots: VecDeque::new(),
            options,
        };
        prior.into_validated(particles)
    }

    /// Returns `self` if its fields are in range and consistent with each other and with
    /// `particles`.
    pub fn into_validated(self, particles: &Particles) -> Result<HawkesPrior> {
        self.options.validate()?;
        self.clock.validate()?;
        validate_non_negative("birth_count", self.counters.birth_count)?;
        validate_non_negative("total_weight_at_sweep", self.counters.total_weight_at_sweep)?;
        let slot_count = particles.slot_count();
        self.influences
            .validate(self.excitation.kernel().count(), slot_count)?;
        if let TimeRegime::Adaptive(adaptive) = &self.regime {
            adaptive.validate()?;
        }
        for &slot in &self.recent_slots {
            validate_index("recent_slots", slot, slot_count)?;
        }
        Ok(self)
    }

    /// The length of the prior's unit of time, in the unit of the timestamps.
    pub fn time_unit(&self) -> f64 {
        match &self.regime {
            TimeRegime::Adaptive(adaptive) => adaptive.step_clock.time_unit(&adaptive.tuning),
            TimeRegime::ExplicitKernel => 1.0,
            TimeRegime::MeanGap => self.clock.geometric_mean_gap(),
        }
    }

    /// The largest gap that is never treated as an outlier: the support of the explicit kernels, or
    /// 0.
    pub fn max_trusted_gap(&self) -> f64 {
        let max_support = |kernel: &Kernel| {
            (0..kernel.count())
                .map(|index| kernel.effective_support_end(index))
                .fold(0.0, f64::max)
        };
        self.options.kernel.as_ref().map_or(0.0, max_support)
    }

    /// Advances to a document at `time`, which becomes the pending document of
    /// [`TimePrior::compute_weights`].
    pub fn advance_to(&mut self, time: f64, particles: &Particles) {
        let gap = self.clock.now.map(|now| time - now);
        self.clock.advance(time, &self.tuning);
        dispatch_simd(
            #[inline(always)]
            || {
                let elapsed = match &mut self.regime {
                    TimeRegime::Adaptive(adaptive) => adaptive.advance(gap),
                    TimeRegime::ExplicitKernel | TimeRegime::MeanGap => {
                        gap.unwrap_or(0.0) / self.time_unit()
                    }
                };
                self.counters.time_since_sweep += elapsed.max(1.0);
                self.excitation.advance(elapsed, particles);
            },
        );
    }

    /// Among the latest documents that are not in `slot`, the fraction that is in `other`.
    pub fn neighbour_fraction(&self, slot: usize, other: usize) -> f64 {
        let count_in = |target: usize| {
            self.recent_slots
                .iter()
                .filter(|&&recent_slot| recent_slot == target)
                .count()
        };
        count_in(other) as f64 / (self.recent_slots.len() - count_in(slot)).max(1) as f64
    }

    /// Moves the documents of slot `from`, which is about to close, to slot `into`.
    pub fn merge_slots(&mut self, from: usize, into: usize, particles: &Particles) {
        if let [Some(source), Some(target)] = [from, into].map(|slot| particles.record(slot).id) {
            self.history.record_merge(source, target);
        }
        self.excitation.refresh(from);
        self.excitation.refresh(into);
        let heaviest_particle = particles.heaviest_particle(from);
        let document_count = particles.document_counts().get(from, heaviest_particle);
        let integrated_mass = |kernel| {
            document_count
                - self
                    .excitation
                    .remaining_mass(from, kernel, heaviest_particle)
        };
        self.influences.merge_slots(from, into, integrated_mass);
        self.excitation.merge_slots(from, into);
        for recent_slot in self
            .recent_slots
            .iter_mut()
            .filter(|recent_slot| **recent_slot == from)
        {
            *recent_slot = into;
        }
    }

    /// Updates the kernel weights from the best particle's assignment.
    #[inline(always)]
    fn learn_weights(&mut self, draw: &ParticleDraw, particles: &Particles) {
        if let Some(previous) = self.influences.previous_slot {
            self.excitation.refresh(previous);
        }
        let best_particle = ParticleView {
            particle: draw.best_particle,
            slot: draw.best_slot(),
            particles,
            excitation: &self.excitation,
        };
        self.influences
            .learn_weights(&best_particle, self.excitation.now(), &self.tuning);
        // An assignment that the prior determined is no evidence for the prior's weights.
        if let TimeRegime::Adaptive(adaptive) = &mut self.regime
            && draw.basis == AssignmentBasis::Words
        {
            let sum_of = |kernel| {
                self.excitation
                    .sum(best_particle.slot, kernel, best_particle.particle)
            };
            adaptive
                .shared
                .update_responsibilities(sum_of, &adaptive.tuning);
        }
    }
}

impl TimePrior for HawkesPrior {
    #[inline(always)]
    fn select_candidates(&self, particles: &Particles, out: &mut CandidateSet) {
        let max_exhaustive_count = match self.regime {
            TimeRegime::Adaptive(_) => MAX_EXHAUSTIVE_ADAPTIVE,
            TimeRegime::ExplicitKernel | TimeRegime::MeanGap => MAX_EXHAUSTIVE_PER_CLUSTER,
        };
        if particles.live_slots().len() <= max_exhaustive_count {
            return out.insert_all();
        }
        for &slot in &self.recent_slots {
            out.insert(slot, particles);
        }
    }

    #[inline(always)]
    fn compute_weights(
        &mut self,
        candidates: &CandidateSet,
        particles: &Particles,
        out: &mut PriorWeights,
    ) {
        self.compute_slot_weights(candidates.slots(), particles, out);
        out.total_cluster_weight = if candidates.is_complete() {
            0.0
        } else {
            self.estimate_total_weight()
        };
    }

    #[inline(always)]
    fn observe_document(&mut self, draw: &ParticleDraw, particles: &Particles) {
        if let Some(now) = self.clock.now {
            self.history.record_document(now, draw.id);
        }
        if let Some(slot) = draw.opened {
            self.influences
                .open_slot(slot, self.excitation.now(), &self.tuning);
            self.excitation.open_slot(slot);
        }
        // A forced assignment skips `compute_weights`, so the sums may be stale.
        self.refresh(draw.best_slot());
        if self.options.learn_weights {
            self.learn_weights(draw, particles);
        }
        let is_birth = draw.opened == Some(draw.best_slot());
        if let TimeRegime::Adaptive(adaptive) = &mut self.regime {
            if draw.basis != AssignmentBasis::Duplicate {
                adaptive.count_birth(is_birth, self.counters.document_count);
            }
            adaptive.shared.add_document();
        }
        self.excitation.add_document(draw);
        self.counters.birth_count += f64::from(is_birth);
        self.counters.document_count += 1;
        if self.recent_slots.len() >= RECENT_DOCUMENT_COUNT {
            self.recent_slots.pop_front();
        }
        self.recent_slots.push_back(draw.best_slot());
    }

    fn close_slot(&mut self, slot: usize) {
        self.influences.close_slot(slot);
        self.excitation.close_slot(slot);
        self.recent_slots.retain(|&recent_slot| recent_slot != slot);
    }

    #[inline(always)]
    fn copy_from_ancestors(&mut self, ancestors: &[usize]) {
        self.excitation.copy_from_ancestors(ancestors);
    }
}
