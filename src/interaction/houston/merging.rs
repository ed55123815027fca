//! The merging of two topics in Houston's prior. The stream clusterer's test decides when they merge.

use super::prior::NetworkPrior;
use crate::stream::filter::{MergeablePrior, Particles};

/// The number of latest posts among which two topics count as adjacent.
const NEIGHBOUR_COUNT: usize = 32;

impl MergeablePrior for NetworkPrior {
    fn neighbour_fraction(&self, slot: usize, other: usize) -> f64 {
        let history = &self.history;
        let latest = (0..history.posts.len()).rev().take(NEIGHBOUR_COUNT);
        let slots = latest.map(|post| history.slots.get(post, 0) as usize);
        let foreign_count = slots.clone().filter(|&recent| recent != slot).count();
        slots.filter(|&recent| recent == other).count() as f64 / foreign_count.max(1) as f64
    }

    fn merge_slots(&mut self, from: usize, into: usize, particles: &Particles) {
        let history = &mut self.history;
        let [source, target] = [from, into].map(|slot| particles.record(slot));
        // A topic that absorbed an older one has posts from before its own birth.
        let mut remaining_count: f64 = particles
            .document_counts()
            .row(from)
            .take(particles.count())
            .sum();
        for (index, post) in history.posts.iter_mut().enumerate().rev() {
            if remaining_count <= 0.0 && post.time < source.birth {
                break;
            }
            if Some(post.topic) == source.id {
                post.topic = target.id.unwrap_or(post.topic);
            }
            for (particle, slot) in history.slots.row_mut(index).flatten().enumerate() {
                if *slot as usize == from {
                    *slot = into as u32;
                    remaining_count -= f64::from(particle < particles.count());
                }
            }
        }
        let merged = std::mem::take(&mut history.networks[from]);
        let network = &mut history.networks[into];
        for (pair, sums) in merged.links {
            let link = network.links.entry(pair).or_default();
            link.responsibility += sums.responsibility;
            link.response_count += sums.response_count;
            link.delay += sums.delay;
        }
        for (user, post_count) in merged.posts_by_user {
            *network.posts_by_user.entry(user).or_default() += post_count;
        }
    }
}
