//! The prior of Houston: a topic has more weight if its users have recently posted in the same
//! cascade.
//!
//! The online estimate of a link's rate is its total responsibility for infections, divided by its
//! exposure.

use rustc_hash::FxHashMap;

use super::options::HoustonOptions;
use super::tuning::{NetworkTuning, TopicAffinity};
use crate::Result;
use crate::error::ensure;
use crate::stream::filter::{
    CandidateSet, ParticleDraw, ParticleTable, Particles, PriorWeights, TimePrior, raise_to_power,
};
use crate::stream::validation::validate_index;
use crate::validate::{validate_finite, validate_length, validate_non_negative};

/// A post without its words. `user` and `cascade` are indices into the lists of names.
#[derive(Clone, Copy, Debug, Default)]
pub struct ObservedPost {
    pub time: f64,
    pub user: u32,
    pub cascade: u32,
    /// The topic id that was reported for the post, or that of the topic that it has merged into.
    pub topic: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UserPair {
    pub target: u32,
    pub source: u32,
}

/// Sums over the posts of the target that followed a post of the source.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkSums {
    /// The sum of the EM responsibilities of the source for the posts of the target.
    pub responsibility: f64,
    pub response_count: f64,
    pub delay: f64,
}

/// The learned statistics of one topic, shared by all particles.
#[derive(Clone, Debug, Default)]
pub struct TopicNetwork {
    pub links: FxHashMap<UserPair, LinkSums>,
    pub posts_by_user: FxHashMap<u32, f64>,
}

/// The delays between successive posts of a cascade.
#[derive(Clone, Copy, Debug, Default)]
pub struct DelayStatistics {
    pub log_sum: f64,
    pub count: f64,
}

impl DelayStatistics {
    /// The geometric mean of the delays, or 1 if there are none.
    pub(super) fn geometric_mean(&self) -> f64 {
        (self.log_sum / self.count.max(1.0)).exp()
    }
}

/// The observed posts, and the statistics that the prior has learned from them.
#[derive(Clone, Debug)]
pub struct PostHistory {
    /// The posts, sorted by time.
    pub posts: Vec<ObservedPost>,
    /// The slot of each post, per particle.
    pub slots: ParticleTable<u32>,
    /// The network of each slot.
    pub networks: Vec<TopicNetwork>,
    pub delays: DelayStatistics,
}

impl PostHistory {
    pub(super) fn empty(particles: &Particles) -> PostHistory {
        PostHistory {
            posts: Vec::new(),
            slots: ParticleTable::new(particles.count()),
            networks: Vec::new(),
            delays: DelayStatistics::default(),
        }
    }

    fn validate(&self, slot_count: usize) -> Result<()> {
        validate_length("networks", self.networks.len(), slot_count)?;
        validate_finite("delays", &[self.delays.log_sum, self.delays.count])?;
        let mut previous_time = f64::NEG_INFINITY;
        for (post_index, post) in self.posts.iter().enumerate() {
            ensure!(
                post.time.is_finite() && post.time >= previous_time,
                "{} must have finite, non-decreasing times, got {} at index {}",
                parameter("posts"),
                value(post.time),
                index(post_index)
            );
            previous_time = post.time;
            for slot in self.slots.row(post_index) {
                validate_index("cluster", slot as usize, slot_count)?;
            }
        }
        for network in &self.networks {
            let sums = network
                .links
                .values()
                .flat_map(|link| [link.responsibility, link.response_count]);
            for sum in sums.chain(network.posts_by_user.values().copied()) {
                validate_non_negative("networks", sum)?;
            }
        }
        Ok(())
    }
}

/// The prior over topics that the diffusion network of each topic implies.
#[derive(Clone, Debug)]
pub struct NetworkPrior {
    pub options: HoustonOptions,
    pub tuning: NetworkTuning,
    pub affinity: TopicAffinity,
    /// Whether the words of the pending post are modelled as natural language.
    pub(super) is_natural: bool,
    pub history: PostHistory,
    /// The post indices of each cascade.
    posts_by_cascade: FxHashMap<u32, Vec<usize>>,
    /// The indices of the posts whose topic may differ between particles.
    dirty_posts: Vec<usize>,
    /// The post that is being assigned.
    pending_post: ObservedPost,
    /// The indices of the earlier posts that could have caused `pending_post`, latest first.
    causes: Vec<usize>,
}

impl NetworkPrior {
    pub fn new(
        options: HoustonOptions,
        tuning: NetworkTuning,
        history: PostHistory,
        particles: &Particles,
    ) -> Result<NetworkPrior> {
        options.validate()?;
        history.validate(particles.slot_count())?;
        let mut posts_by_cascade = FxHashMap::<u32, Vec<usize>>::default();
        for (index, post) in history.posts.iter().enumerate() {
            posts_by_cascade
                .entry(post.cascade)
                .or_default()
                .push(index);
        }
        let dirty_rows = (0..history.posts.len())
            .filter(|&index| !history.slots.is_unanimous(index))
            .collect();
        Ok(NetworkPrior {
            options,
            tuning,
            affinity: TopicAffinity::default(),
            is_natural: false,
            history,
            posts_by_cascade,
            dirty_posts: dirty_rows,
            pending_post: ObservedPost::default(),
            causes: Vec::new(),
        })
    }

    fn window(&self) -> f64 {
        self.options.window.unwrap_or(f64::INFINITY)
    }

    /// Advances to a post, which becomes the pending document of [`TimePrior::compute_weights`].
    pub(super) fn advance_to(&mut self, time: f64, user: u32, cascade: u32) {
        let window = self.window();
        let could_cause = |&index: &usize| {
            let earlier = &self.history.posts[index];
            earlier.time < time && time - earlier.time < window && earlier.user != user
        };
        let in_cascade = self.posts_by_cascade.entry(cascade).or_default();
        let latest = in_cascade
            .iter()
            .rev()
            .take(self.tuning.max_causes as usize);
        self.causes.clear();
        self.causes.extend(latest.copied().filter(could_cause));
        self.pending_post = ObservedPost {
            time,
            user,
            cascade,
            topic: 0,
        };
    }

    fn compute_scales(&self) -> HazardScales {
        let mean_delay = self.history.delays.geometric_mean();
        HazardScales {
            lambda0: self
                .options
                .lambda0
                .unwrap_or(self.tuning.background_rate / mean_delay),
            censored_exposure: (self.tuning.censored_exposure * mean_delay).min(self.window()),
        }
    }

    /// The hazard from the post at index `cause` to the user of the pending post, in the topic at
    /// `slot`. Posts of the source that the target did not respond to count as censored exposure.
    fn hazard(&self, cause: usize, slot: usize, scales: &HazardScales) -> f64 {
        let network = &self.history.networks[slot];
        let pair = self.pair_with(cause);
        let Some(link) = network.links.get(&pair) else {
            return 0.0;
        };
        let source_post_count = network
            .posts_by_user
            .get(&pair.source)
            .copied()
            .unwrap_or(0.0);
        let censored_count = (source_post_count - link.response_count).max(0.0);
        link.responsibility / (link.delay + (censored_count + 1.0) * scales.censored_exposure)
    }

    fn pair_with(&self, cause: usize) -> UserPair {
        UserPair {
            target: self.pending_post.user,
            source: self.history.posts[cause].user,
        }
    }

    /// One EM step on the links into the user of the pending post, in the best particle's topic.
    fn update_responsibilities(&mut self, draw: &ParticleDraw) {
        let slot = draw.best_slot();
        let scales = self.compute_scales();
        let is_in_topic =
            |&cause: &usize| self.history.slots.get(cause, draw.best_particle) as usize == slot;
        let causes: Vec<usize> = self.causes.iter().copied().filter(is_in_topic).collect();
        let hazards: Vec<f64> = causes
            .iter()
            .map(|&cause| scales.lambda0 + self.hazard(cause, slot, &scales))
            .collect();
        let total = scales.lambda0 + hazards.iter().sum::<f64>();
        for (rank, (cause, hazard)) in causes.into_iter().zip(hazards).enumerate() {
            let pair = self.pair_with(cause);
            let links = &mut self.history.networks[slot].links;
            if rank as f64 >= self.tuning.max_new_links && !links.contains_key(&pair) {
                continue;
            }
            let link = links.entry(pair).or_default();
            link.responsibility += hazard / total;
            link.response_count += 1.0;
            link.delay = link.delay + self.pending_post.time - self.history.posts[cause].time;
        }
    }
}

/// The parameters that are scaled by the geometric mean delay.
struct HazardScales {
    lambda0: f64,
    censored_exposure: f64,
}

impl TimePrior for NetworkPrior {
    fn select_candidates(&self, particles: &Particles, out: &mut CandidateSet) {
        if particles.live_slots().len() as f64 <= self.tuning.max_exhaustive_count {
            return out.insert_all();
        }
        let latest = (0..self.history.posts.len())
            .rev()
            .take(self.tuning.recent_post_count as usize);
        for post in latest.chain(self.causes.iter().copied()) {
            for slot in self.history.slots.row(post).take(particles.count()) {
                out.insert(slot as usize, particles);
            }
        }
    }

    /// Hazards are expressed in units of λ0.
    fn compute_weights(
        &mut self,
        candidates: &CandidateSet,
        particles: &Particles,
        out: &mut PriorWeights,
    ) {
        let scales = self.compute_scales();
        let weights = &mut out.clusters;
        weights.grow_like(particles.document_counts());
        let [closed_exponent, natural_exponent] = self.affinity.size_exponents;
        let size_exponent = if self.is_natural {
            natural_exponent
        } else {
            closed_exponent
        };
        for &slot in candidates.slots() {
            let size_weight = particles
                .document_counts()
                .row_max(slot)
                .powf(size_exponent);
            for block in 0..particles.block_count() {
                let document_counts = particles.document_counts().block(block)[slot];
                weights.block_mut(block)[slot] =
                    document_counts.map(|count| count.min(1.0) * size_weight);
            }
        }
        for &cause in &self.causes {
            // Adjacent particles usually have the same slot, and then share one lookup.
            let mut last_slot = None;
            let mut hazard = 0.0;
            for (particle, slot) in self.history.slots.row(cause).enumerate() {
                if last_slot.replace(slot) != Some(slot) {
                    hazard = self.hazard(cause, slot as usize, &scales) / scales.lambda0;
                }
                *weights.get_mut(slot as usize, particle) += hazard + self.affinity.cascade_weight;
            }
        }
        for &slot in candidates.slots() {
            for weight in weights
                .row_mut(slot)
                .flatten()
                .filter(|weight| **weight > 1.0)
            {
                *weight = raise_to_power(*weight, self.options.r);
            }
        }
        out.new_cluster = self.tuning.new_topic_weight;
        // Each topic has a weight of at least 1.
        out.total_cluster_weight = if candidates.is_complete() {
            0.0
        } else {
            particles.live_slots().len() as f64
        };
    }

    fn observe_document(&mut self, draw: &ParticleDraw, particles: &Particles) {
        self.history
            .networks
            .resize_with(particles.slot_count(), TopicNetwork::default);
        self.update_responsibilities(draw);

        let post = ObservedPost {
            topic: draw.id,
            ..self.pending_post
        };
        let history = &mut self.history;
        let network = &mut history.networks[draw.best_slot()];
        *network.posts_by_user.entry(post.user).or_default() += 1.0;
        if let Some(&latest) = self.causes.first() {
            history.delays.log_sum += (post.time - history.posts[latest].time).ln();
            history.delays.count += 1.0;
        }
        let index = history.posts.len();
        let slots: Vec<u32> = draw.choices.iter().map(|&slot| slot as u32).collect();
        history.posts.push(post);
        history.slots.push_row(&slots);
        self.posts_by_cascade
            .entry(post.cascade)
            .or_default()
            .push(index);
        self.dirty_posts.push(index);
    }

    fn close_slot(&mut self, slot: usize) {
        self.history.networks[slot] = TopicNetwork::default();
    }

    fn copy_from_ancestors(&mut self, ancestors: &[usize]) {
        let slots = &mut self.history.slots;
        self.dirty_posts.retain(|&post| {
            slots.copy_from_ancestors(post, ancestors);
            !slots.is_unanimous(post)
        });
    }
}
