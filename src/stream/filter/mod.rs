//! Sequential Monte Carlo over the clusterings of a stream, under any text model and prior.
//!
//! Each particle samples a document's cluster in proportion to the prior weight times the
//! likelihood of its words, and is reweighted by the marginal likelihood.

mod candidates;
mod dirty_rows;
mod lanes;
mod merging;
mod model;
mod particles;
mod posterior;

pub use candidates::CandidateSet;
pub use dirty_rows::DirtyRows;
pub use lanes::{Lanes, ParticleTable, WIDTH, exp_clamped, lanes};
pub use merging::MergeablePrior;
pub use model::{
    AssignmentBasis, Likelihoods, ParticleDraw, PriorWeights, Term, TextModel, TimePrior,
    raise_to_power, validate_power,
};
pub use particles::{ClusterRecord, Particles};

use posterior::{NEW_CLUSTER, Posterior};

use super::tuning::FilterTuning;
use crate::metrics::argmax;
use crate::random;
use crate::random::Rng;
use crate::simd::{dispatch_simd, sum_of_logs};

/// A particle filter over clusterings, with the likelihood `Text` and the prior `Prior`.
#[derive(Clone, Debug)]
pub struct Filter<Text: TextModel, Prior> {
    pub particles: Particles,
    pub text: Text,
    pub prior: Prior,
    pub rng: Rng,
    /// The estimate of the log-probability of all words so far.
    pub log_evidence: f64,
    pub tuning: FilterTuning,
    pub scratch: FilterScratch<Text>,
}

/// The cluster id that is reported for a document, and its posterior probability.
#[derive(Clone, Copy, Debug)]
pub struct FilterAssignment {
    pub id: u64,
    pub probability: f64,
}

/// Buffers that are reused for every document. They carry no state between documents.
#[derive(Clone, Debug)]
pub struct FilterScratch<Text: TextModel> {
    document: Text::Document,
    candidates: CandidateSet,
    likelihoods: Likelihoods,
    prior: PriorWeights,
    posterior: Posterior,
    choices: Vec<usize>,
    ancestors: Vec<usize>,
}

impl<Text: TextModel> Default for FilterScratch<Text> {
    fn default() -> Self {
        FilterScratch {
            document: Default::default(),
            candidates: CandidateSet::default(),
            likelihoods: Likelihoods::default(),
            prior: PriorWeights::default(),
            posterior: Posterior::default(),
            choices: Vec::new(),
            ancestors: Vec::new(),
        }
    }
}

impl<Text: TextModel> FilterScratch<Text> {
    /// Whether, in `particle`, the scored words have a higher likelihood in `slot` than in a new
    /// cluster.
    #[inline(always)]
    fn likelihood_favours(&self, slot: usize, particle: usize) -> bool {
        self.likelihoods.ratios.get(slot, particle) * self.prior.new_cluster
            > self.posterior.new_cluster(particle)
    }

    /// Computes `posterior` from `document`, `candidates` and `prior`.
    #[inline(always)]
    fn score_candidates(&mut self, text: &Text, particles: &Particles) {
        text.score_candidates(
            &mut self.document,
            &self.candidates,
            particles,
            &mut self.likelihoods,
        );
        let slots = self.candidates.slots();
        self.posterior
            .compute(&mut self.likelihoods, &self.prior, slots, particles);
    }
}

impl<Text: TextModel, Prior: TimePrior> Filter<Text, Prior> {
    pub fn new(particles: Particles, text: Text, prior: Prior, seed: u64) -> Self {
        Filter {
            particles,
            text,
            prior,
            rng: random::create_rng(seed, 0),
            log_evidence: 0.0,
            tuning: FilterTuning::default(),
            scratch: FilterScratch::default(),
        }
    }

    /// Assigns the document that the prior was advanced to, and returns its most probable cluster.
    /// `on_close` is called before closing each cluster that resampling leaves in no particle.
    pub fn assign_document(
        &mut self,
        time: f64,
        terms: &[Term],
        on_close: impl FnMut(&Self, usize),
    ) -> FilterAssignment {
        let assigned = dispatch_simd(
            #[inline(always)]
            || self.sample_assignment(time, terms),
        );
        if self
            .particles
            .has_weight_below(self.tuning.resample_threshold)
        {
            self.resample(on_close);
        }
        assigned
    }

    #[inline(always)]
    fn sample_assignment(&mut self, time: f64, terms: &[Term]) -> FilterAssignment {
        self.text
            .prepare_document(terms, &mut self.scratch.document);
        self.select_candidates();
        self.prior.compute_weights(
            &self.scratch.candidates,
            &self.particles,
            &mut self.scratch.prior,
        );
        self.scratch.score_candidates(&self.text, &self.particles);
        self.reweight();
        let opened = self.sample_choices(time);

        let choices = &self.scratch.choices;
        let slots = self.scratch.candidates.slots();
        let mode = self
            .scratch
            .posterior
            .find_mode(slots, opened, &self.particles);
        let assigned_slot = mode.map_or(choices[0], |mode| mode.slot);
        let best_particle = find_best_particle(self.particles.weights(), choices, assigned_slot);
        let slot = choices[best_particle];
        let is_due_to_words =
            opened != Some(slot) && self.scratch.likelihood_favours(slot, best_particle);
        let basis = if is_due_to_words {
            AssignmentBasis::Words
        } else {
            AssignmentBasis::Prior
        };
        FilterAssignment {
            id: self.observe_document(time, assigned_slot, best_particle, opened, basis),
            probability: mode.map_or(0.0, |mode| mode.probability.min(1.0)),
        }
    }

    /// Assigns a duplicate of a document in `slot` to that slot. Its words are not counted.
    pub fn assign_duplicate(&mut self, time: f64, slot: usize) -> FilterAssignment {
        self.force_assignment(time, &[], Some(slot), AssignmentBasis::Duplicate)
    }

    /// Assigns a document to `slot` in every particle, or to a new cluster if `slot` is `None`.
    pub fn assign_to_slot(
        &mut self,
        time: f64,
        terms: &[Term],
        slot: Option<usize>,
    ) -> FilterAssignment {
        self.force_assignment(time, terms, slot, AssignmentBasis::Words)
    }

    fn force_assignment(
        &mut self,
        time: f64,
        terms: &[Term],
        slot: Option<usize>,
        basis: AssignmentBasis,
    ) -> FilterAssignment {
        let best_particle = slot.map_or(0, |slot| self.particles.heaviest_particle(slot));
        let assigned_slot = slot.unwrap_or_else(|| self.particles.open_slot(time));
        let opened = slot.is_none().then_some(assigned_slot);
        self.scratch.choices.clear();
        self.scratch
            .choices
            .resize(self.particles.block_count() * WIDTH, assigned_slot);
        let id = dispatch_simd(
            #[inline(always)]
            || {
                self.text
                    .prepare_document(terms, &mut self.scratch.document);
                self.observe_document(time, assigned_slot, best_particle, opened, basis)
            },
        );
        FilterAssignment {
            id,
            probability: 1.0,
        }
    }

    /// Adds the document to the cluster that each particle chose. Returns the id of
    /// `assigned_slot`.
    #[inline(always)]
    fn observe_document(
        &mut self,
        time: f64,
        assigned_slot: usize,
        best_particle: usize,
        opened: Option<usize>,
        basis: AssignmentBasis,
    ) -> u64 {
        let choices = &self.scratch.choices;
        self.particles.add_document(choices);
        let draw = ParticleDraw {
            choices,
            opened,
            best_particle,
            id: self.particles.record_assignment(assigned_slot, time),
            basis,
        };
        self.text
            .observe_document(&mut self.scratch.document, &draw, &self.particles);
        self.prior.observe_document(&draw, &self.particles);
        draw.id
    }

    #[inline(always)]
    fn select_candidates(&mut self) {
        let candidates = &mut self.scratch.candidates;
        candidates.begin_selection(&self.particles);
        self.prior.select_candidates(&self.particles, candidates);
        if !candidates.is_complete() {
            self.text
                .select_candidates(&mut self.scratch.document, &self.particles, candidates);
        }
        candidates.finish_selection(&self.particles);
    }

    /// Multiplies each particle's weight by its marginal likelihood.
    #[inline(always)]
    fn reweight(&mut self) {
        let posterior = &self.scratch.posterior;
        let evidence = self
            .particles
            .weighted_mean(posterior.marginals().iter().copied());
        for (weight, marginal) in self.particles.weights.iter_mut().zip(posterior.marginals()) {
            *weight *= marginal / evidence;
        }
        let factors = &mut self.scratch.likelihoods.new_cluster_factors;
        factors.push(evidence);
        self.log_evidence += posterior.log_scale + sum_of_logs(factors);
    }

    /// Samples each particle's cluster. Particles that sample a new cluster share one new slot,
    /// which is returned.
    #[inline(always)]
    fn sample_choices(&mut self, time: f64) -> Option<usize> {
        let choices = &mut self.scratch.choices;
        let slots = self.scratch.candidates.slots();
        self.scratch.posterior.sample_choices(
            self.scratch.likelihoods.squaring_count,
            slots,
            &self.particles,
            &mut self.rng,
            choices,
        );
        if !choices.contains(&NEW_CLUSTER) {
            return None;
        }
        let slot = self.particles.open_slot(time);
        for choice in choices.iter_mut().filter(|choice| **choice == NEW_CLUSTER) {
            *choice = slot;
        }
        Some(slot)
    }

    fn resample(&mut self, mut on_close: impl FnMut(&Self, usize)) {
        let mut ancestors = std::mem::take(&mut self.scratch.ancestors);
        self.particles.draw_ancestors(&mut self.rng, &mut ancestors);
        for slot in self.particles.find_orphans(&ancestors) {
            on_close(self, slot);
            self.close_slot(slot);
        }
        dispatch_simd(
            #[inline(always)]
            || {
                self.particles.copy_from_ancestors(&ancestors);
                self.text.copy_from_ancestors(&ancestors);
                self.prior.copy_from_ancestors(&ancestors);
            },
        );
        self.scratch.ancestors = ancestors;
    }

    /// Removes the cluster in `slot` from the particles and both models.
    pub fn close_slot(&mut self, slot: usize) {
        self.text.close_slot(slot);
        self.prior.close_slot(slot);
        self.particles.close_slot(slot);
    }

    /// The id of each live cluster, with the probability that a document of `terms` would join it
    /// under `prior`.
    pub fn compute_probabilities(&self, terms: &[Term], prior: PriorWeights) -> Vec<(u64, f64)> {
        let mut scratch = FilterScratch {
            prior,
            candidates: CandidateSet::from_live_slots(&self.particles),
            ..FilterScratch::default()
        };
        self.text.prepare_document(terms, &mut scratch.document);
        scratch.score_candidates(&self.text, &self.particles);
        let probability = |(id, slot)| (id, scratch.posterior.probability(slot, &self.particles));
        self.particles
            .slots_in_id_order()
            .into_iter()
            .map(probability)
            .collect()
    }
}

/// The heaviest particle that chose `assigned_slot`, or the heaviest of all if none did.
#[inline(always)]
fn find_best_particle(weights: &[f64], choices: &[usize], assigned_slot: usize) -> usize {
    // Weights are at most 1, so adding 1 ranks the particles that chose `assigned_slot` first.
    let rank = |(&weight, &choice): (&f64, &usize)| {
        if choice == assigned_slot && weight > 0.0 {
            1.0 + weight
        } else {
            weight
        }
    };
    argmax(weights.iter().zip(choices).map(rank))
}
