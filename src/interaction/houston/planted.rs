//! Simulation of posts that diffuse over synthetic networks, as in the Houston paper.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use rustc_hash::FxHashSet;

use super::{Edge, Post};
use crate::metrics::{argmax, auc, mean};
use crate::random::Rng;
use crate::stream::Document;
use crate::{Result, limits, random};

const TOPIC_COUNT: u64 = 5;
const WORDS_PER_TOPIC: u64 = 100;
const WORDS_PER_POST: usize = 5;
const LINKS_PER_USER: usize = 2;
/// In each cascade, each topic starts from this many users, and is observed for `DURATION`.
const SEED_USER_COUNT: usize = 2;
const DURATION: f64 = 3.0;
const MAX_USERS: usize = 2000;
const MAX_CASCADES: usize = 100_000;

/// A simulated stream of posts, with its true topics and networks.
#[derive(Clone, Debug)]
pub struct Planted {
    /// The posts, sorted by time.
    pub posts: Vec<Post>,
    /// The true topic of each post.
    pub topics: Vec<u64>,
    /// The true edges of all topics.
    pub edges: Vec<Edge>,
    user_count: usize,
}

impl Planted {
    /// Simulates five topics, each with 100 exclusive words and a random network of two edges per
    /// user, with rates uniform on (0, 1). In each cascade every topic starts from two users. A
    /// post has five words.
    pub fn simulate(users: usize, cascades: usize, seed: u64) -> Result<Planted> {
        limits::validate_count("users", users, MAX_USERS)?;
        limits::validate_count("cascades", cascades, MAX_CASCADES)?;
        let mut rng = random::create_rng(seed, 0);
        let mut labelled = Vec::new();
        let mut edges = Vec::new();
        for topic in 0..TOPIC_COUNT {
            let network = SyntheticNetwork::sample(topic, users, &mut rng);
            edges.extend(network.edges());
            for cascade in 0..cascades {
                let posts = network.simulate_cascade(cascade, &mut rng);
                labelled.extend(posts.into_iter().map(|post| (post, topic)));
            }
        }
        labelled.sort_by(|(a, _), (b, _)| a.document.time.total_cmp(&b.document.time));
        let (posts, topics) = labelled.into_iter().unzip();
        Ok(Planted {
            posts,
            topics,
            edges,
            user_count: users,
        })
    }

    /// The ROC AUC with which the rates of `estimated_edges` separate true edges from all other
    /// pairs of users, averaged over the true topics. Each true topic is matched with the most
    /// frequent element of `labels` among its posts.
    pub fn edge_auc(&self, labels: &[u64], estimated_edges: &[Edge]) -> Result<f64> {
        let mut areas = Vec::new();
        for topic in 0..TOPIC_COUNT {
            let true_rates = self.rate_matrix(&self.edges, Some(topic));
            let is_link: Vec<bool> = true_rates.iter().map(|&rate| rate > 0.0).collect();
            let estimated_rates =
                self.rate_matrix(estimated_edges, self.majority_label(labels, topic));
            areas.push(auc(&estimated_rates, &is_link)?);
        }
        Ok(mean(areas))
    }

    fn majority_label(&self, labels: &[u64], topic: u64) -> Option<u64> {
        let mut label_counts = BTreeMap::<u64, f64>::new();
        for (&label, &true_topic) in labels.iter().zip(&self.topics) {
            if true_topic == topic {
                *label_counts.entry(label).or_default() += 1.0;
            }
        }
        let best_index = argmax(label_counts.values().copied());
        label_counts.into_keys().nth(best_index)
    }

    /// The rates of `topic`, as a row-major matrix with one row per source.
    fn rate_matrix(&self, edges: &[Edge], topic: Option<u64>) -> Vec<f64> {
        let parse_user = |name: &str| {
            name.parse::<usize>()
                .ok()
                .filter(|&user| user < self.user_count)
        };
        let mut rates = vec![0.0; self.user_count * self.user_count];
        for edge in edges.iter().filter(|edge| Some(edge.topic) == topic) {
            if let Some(source) = parse_user(&edge.source)
                && let Some(target) = parse_user(&edge.target)
            {
                rates[source * self.user_count + target] = edge.rate;
            }
        }
        rates
    }
}

/// A scheduled infection of a user. The derived order is by time, because the bit patterns of
/// non-negative floats have the same order as their values.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    time_bits: u64,
    user: usize,
}

struct SyntheticNetwork {
    topic: u64,
    /// For each source, the rate to each of its targets.
    rates: Vec<BTreeMap<usize, f64>>,
}

impl SyntheticNetwork {
    fn sample(topic: u64, user_count: usize, rng: &mut Rng) -> SyntheticNetwork {
        let mut rates = vec![BTreeMap::new(); user_count];
        for _ in 0..LINKS_PER_USER * user_count {
            let source = rng.random_range(0..user_count);
            let target = rng.random_range(0..user_count);
            let rate: f64 = rng.random();
            if source != target {
                rates[source].insert(target, rate);
            }
        }
        SyntheticNetwork { topic, rates }
    }

    fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (source, targets) in self.rates.iter().enumerate() {
            for (target, &rate) in targets {
                edges.push(Edge {
                    topic: self.topic,
                    source: source.to_string(),
                    target: target.to_string(),
                    rate,
                    q_value: None,
                });
            }
        }
        edges
    }

    fn simulate_cascade(&self, cascade: usize, rng: &mut Rng) -> Vec<Post> {
        let seed = |_| Arrival {
            time_bits: 0,
            user: rng.random_range(0..self.rates.len()),
        };
        let mut arrivals: BTreeSet<Arrival> = (0..SEED_USER_COUNT).map(seed).collect();
        let mut infected = FxHashSet::default();
        let mut posts = Vec::new();
        while let Some(Arrival { time_bits, user }) = arrivals.pop_first() {
            let age = f64::from_bits(time_bits);
            if age >= DURATION {
                break;
            }
            if !infected.insert(user) {
                continue;
            }
            for (&target, rate) in &self.rates[user] {
                let time = age + random::sample_exponential(rng) / rate;
                arrivals.insert(Arrival {
                    time_bits: time.to_bits(),
                    user: target,
                });
            }
            posts.push(Post {
                document: Document {
                    time: cascade as f64 * DURATION + age,
                    words: self.sample_words(rng),
                },
                user: user.to_string(),
                cascade: cascade.to_string(),
            });
        }
        posts
    }

    fn sample_words(&self, rng: &mut Rng) -> Vec<String> {
        let first_word = self.topic * WORDS_PER_TOPIC;
        let word = |_| (first_word + rng.random_range(0..WORDS_PER_TOPIC)).to_string();
        (0..WORDS_PER_POST).map(word).collect()
    }
}
