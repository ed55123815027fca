//! Houston: online topic clustering of posts, with one diffusion network per topic.
//!
//! A post by user `i` joins topic `c` with prior weight `(λ0 + Σ A_c[j → i])^r`, summed over the
//! users `j` with a post of `c` in the same cascade within the window, or a new topic with weight
//! `λ0^r / 10`. By default the weight also grows with the topic's size and with its posts in the
//! cascade. The text model, the particle filter and the merging of topics are those of the stream
//! clusterer. Topics do not expire. The reported networks are refitted to each topic's posts.

mod merging;
mod netrate;
mod options;
mod planted;
pub(crate) mod prior;
mod selection;
pub(crate) mod tuning;

pub use netrate::{Infection, netrate};
pub use options::HoustonOptions;
pub use planted::Planted;

use std::collections::BTreeMap;

use prior::{NetworkPrior, PostHistory};
use selection::TopicCascades;
use tuning::{NetworkTuning, TopicAffinity};

use super::names::{NameTable, intern_name};
use crate::Result;
use crate::significance::compute_q_values;
use crate::stream::Document;
use crate::stream::duplicates::DuplicateIndex;
use crate::stream::extraction::{TermExtractor, TokenizedDocument};
use crate::stream::filter::{Filter, Particles};
use crate::stream::granularity::Granularity;
use crate::stream::text::{DirichletMultinomial, LanguageModel, Likelihood, SymmetricPrior};
use crate::stream::tuning::LanguageTuning;
use crate::stream::validation::{validate_document, validate_index};
use crate::time::UnitGuard;
use crate::validate::validate_positive;

/// A document with its author and the cascade that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    /// The timestamp and the words.
    pub document: Document,
    /// The name of the author.
    pub user: String,
    /// The name of the cascade.
    pub cascade: String,
}

/// An edge in the diffusion network of one topic.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The topic id.
    pub topic: u64,
    /// The name of the infecting user.
    pub source: String,
    /// The name of the infected user.
    pub target: String,
    /// The hazard rate of infection.
    pub rate: f64,
    /// The lowest false discovery rate at which the edge is significant. `None` if it was not tested.
    pub q_value: Option<f64>,
}

/// Clusters posts as they arrive. It stores the time, user and topic of each post, but not its
/// words.
///
/// ```
/// use cascadence::interaction::{Houston, HoustonOptions, Planted};
///
/// let mut model = Houston::new(HoustonOptions::default())?;
/// for post in &Planted::simulate(20, 10, 0)?.posts {
///     model.push(post)?;
/// }
/// assert!(model.edges()?.iter().all(|edge| edge.rate > 0.0));
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Houston {
    pub(crate) filter: Filter<DirichletMultinomial, NetworkPrior>,
    pub(crate) extractor: TermExtractor,
    pub(crate) duplicates: DuplicateIndex,
    pub(crate) users: NameTable,
    pub(crate) cascades: NameTable,
    /// False for a state that was saved in format version 1 or 4.
    pub(crate) merges_topics: bool,
}

impl Houston {
    /// Creates a model with no posts. Fails if an option is out of range.
    pub fn new(options: HoustonOptions) -> Result<Houston> {
        let seed = options.seed;
        let particles = Particles::new(options.particles)?;
        let symmetric = SymmetricPrior::from_options(options.theta0, 0);
        let language = LanguageModel::new(LanguageTuning::default(), Granularity(1.0));
        let text = DirichletMultinomial::new(&particles, symmetric, language)?;
        let history = PostHistory::empty(&particles);
        let mut prior = NetworkPrior::new(options, NetworkTuning::default(), history, &particles)?;
        if prior.options.theta0.is_none() {
            prior.affinity = TopicAffinity::TUNED;
        }
        Houston::restore(
            Filter::new(particles, text, prior, seed),
            NameTable::new(),
            NameTable::new(),
        )
    }

    pub(crate) fn restore(
        filter: Filter<DirichletMultinomial, NetworkPrior>,
        users: NameTable,
        cascades: NameTable,
    ) -> Result<Houston> {
        for post in &filter.prior.history.posts {
            validate_index("user", post.user as usize, users.len())?;
            validate_index("cascade", post.cascade as usize, cascades.len())?;
        }
        Ok(Houston {
            extractor: TermExtractor::for_model(&filter.text, &[]),
            duplicates: DuplicateIndex::default(),
            filter,
            users,
            cascades,
            merges_topics: true,
        })
    }

    fn now(&self) -> Option<f64> {
        self.filter.prior.history.posts.last().map(|last| last.time)
    }

    /// Assigns `post` to a topic, and returns the topic id. Fails if its time is earlier than that
    /// of the previous post.
    pub fn push(&mut self, post: &Post) -> Result<u64> {
        let Document { time, ref words } = post.document;
        // Time must not decrease here, so one outlier timestamp would cause all later posts to be
        // rejected.
        UnitGuard::from_saved_time(self.now()).validate_time(time)?;
        validate_document(self.now(), time, words.len())?;
        self.filter.prior.history.slots.reserve_row()?;
        let user = intern_name(&mut self.users, &post.user) as u32;
        let cascade = intern_name(&mut self.cascades, &post.cascade) as u32;
        let tokenized = self.extract_terms(words);
        self.filter.prior.is_natural =
            matches!(self.filter.text.likelihood(), Likelihood::Tempered(_));
        self.filter.prior.advance_to(time, user, cascade);
        let topic = self.assign_topic(time, &tokenized);
        self.extractor.prune_vocabulary(&mut self.filter.text, &[]);
        Ok(topic)
    }

    fn extract_terms(&mut self, words: &[String]) -> TokenizedDocument {
        let vocabulary = &mut self.filter.text.vocabulary;
        let ids: Vec<u32> = words.iter().map(|word| vocabulary.intern(word)).collect();
        let mut tokenized = TokenizedDocument::default();
        self.extractor
            .extract_terms(&ids, vocabulary, &mut tokenized);
        tokenized
    }

    /// Assigns a post to a topic. A duplicate, such as a retweet, gets the topic of its original.
    fn assign_topic(&mut self, time: f64, tokenized: &TokenizedDocument) -> u64 {
        let assigned = match self
            .duplicates
            .find_slot(tokenized.fingerprint, &self.filter.particles)
        {
            Some(slot) => self.filter.assign_duplicate(time, slot),
            None => self
                .filter
                .assign_document(time, &tokenized.terms, |_, _| {}),
        };
        if let Some(fingerprint) = tokenized.fingerprint {
            self.duplicates.insert(fingerprint, assigned.id);
        }
        self.merge_if_due(assigned.id).unwrap_or(assigned.id)
    }

    /// Merges `topic` into a larger one with the same words, if any. Returns the id of that topic.
    fn merge_if_due(&mut self, topic: u64) -> Option<u64> {
        let (slot, target) = self
            .merges_topics
            .then(|| self.filter.find_due_merge(topic))??;
        let target_id = self.filter.particles.record(target).id?;
        self.filter.merge_slots(slot, target);
        self.duplicates.record_merge(topic, target_id);
        Some(target_id)
    }

    /// The current topic id of every post so far, in order of arrival. It differs from the id that
    /// [`Self::push`] returned if that topic has since merged into another.
    pub fn assignments(&self) -> impl ExactSizeIterator<Item = u64> {
        self.filter
            .prior
            .history
            .posts
            .iter()
            .map(|post| post.topic)
    }

    /// The id of each topic, with up to `count` top words.
    pub fn topics(&self, count: usize) -> Vec<(u64, Vec<(String, u32)>)> {
        let particles = &self.filter.particles;
        let describe = |(id, slot)| (id, self.filter.text.top_words(slot, count, particles));
        particles
            .slots_in_id_order()
            .into_iter()
            .map(describe)
            .collect()
    }

    /// Fits the network of every topic to the posts so far. Returns the edges that beat a background
    /// hazard at the options' `false_discovery_rate`, or with `all_edges` every edge whose rate is not
    /// negligible.
    pub fn edges(&self) -> Result<Vec<Edge>> {
        let prior = &self.filter.prior;
        let mut infections_by_topic = BTreeMap::<u64, Vec<Infection>>::new();
        for post in &prior.history.posts {
            let infection = Infection {
                cascade: post.cascade.into(),
                user: post.user,
                time: post.time,
            };
            infections_by_topic
                .entry(post.topic)
                .or_default()
                .push(infection);
        }
        let end = self.now().unwrap_or(0.0);
        let default_window = prior.tuning.report_window * prior.history.delays.geometric_mean();
        let window = prior.options.window.unwrap_or(default_window);
        let create_edge = |topic, source: u32, target: u32, rate| Edge {
            topic,
            source: self.users[source as usize].clone(),
            target: self.users[target as usize].clone(),
            rate,
            q_value: None,
        };
        let mut edges = Vec::new();
        if prior.options.all_edges {
            for (topic, infections) in infections_by_topic {
                for (source, target, rate) in netrate(&infections, end, window)? {
                    if rate * window > prior.tuning.min_reported_probability {
                        edges.push(create_edge(topic, source, target, rate));
                    }
                }
            }
            return Ok(edges);
        }

        validate_positive("window", window)?;
        let false_discovery_rate = prior.options.false_discovery_rate;
        let mut p_values = Vec::new();
        let mut pair_count = 0.0;
        for (topic, infections) in infections_by_topic {
            let cascades = TopicCascades::new(&infections, end, window);
            pair_count += cascades.pair_count();
            for tested in cascades.test_edges(false_discovery_rate)? {
                edges.push(create_edge(
                    topic,
                    tested.source,
                    tested.target,
                    tested.rate,
                ));
                p_values.push(tested.p_value);
            }
        }
        for (edge, q_value) in edges
            .iter_mut()
            .zip(compute_q_values(&p_values, pair_count))
        {
            edge.q_value = Some(q_value);
        }
        edges.retain(|edge| edge.q_value <= Some(false_discovery_rate));
        Ok(edges)
    }
}
