//! Each entity's action rate, shrunk towards the pooled rate by empirical Bayes.

use rustc_hash::FxHashMap;

use super::counts::{ActionCounts, IndexedSequence};
use super::options::InterRateOptions;
use crate::significance::INTERVAL_Z;

#[derive(Clone, Copy)]
pub struct EntityLevel {
    pub rate: f64,
    /// The number of independent exposures that would determine the rate as precisely.
    pub effective_count: f64,
}

impl EntityLevel {
    /// The 95% Wilson interval of the rate.
    pub fn compute_interval(self) -> [f64; 2] {
        let pseudo_fraction = INTERVAL_Z.powi(2) / self.effective_count;
        let centre = self.rate + pseudo_fraction / 2.0;
        let radius =
            f64::sqrt(pseudo_fraction * (self.rate * (1.0 - self.rate) + pseudo_fraction / 4.0));
        let [low, high] = [centre - radius, centre + radius].map(|x| x / (1.0 + pseudo_fraction));
        [low.clamp(0.0, self.rate), high.clamp(self.rate, 1.0)]
    }
}

/// Returns the level of each entity, followed by the pooled level. An entity that occurs only as a
/// predecessor gets the pooled rate.
pub fn estimate_levels(
    sequences: &[IndexedSequence],
    options: &InterRateOptions,
    entity_count: usize,
) -> Vec<EntityLevel> {
    let mut levels = measure_levels(sequences, options, entity_count);
    let pooled_rate = levels[entity_count].rate;
    let variance_fraction = estimate_variance_fraction(&levels[..entity_count]);
    for level in &mut levels[..entity_count] {
        let signal = level.effective_count * variance_fraction;
        level.rate = if signal > 0.0 {
            (signal * level.rate + pooled_rate) / (signal + 1.0)
        } else {
            pooled_rate
        };
    }
    levels
}

/// Returns the observed rates. Their effective counts allow for correlation within a sequence.
fn measure_levels(
    sequences: &[IndexedSequence],
    options: &InterRateOptions,
    entity_count: usize,
) -> Vec<EntityLevel> {
    let mut counts_by_entity = vec![Vec::new(); entity_count + 1];
    for sequence in sequences {
        let mut counts = FxHashMap::<usize, ActionCounts>::default();
        for exposure in sequence.iter_scored(options) {
            for entity in [exposure.entity, entity_count] {
                *counts.entry(entity).or_default() += exposure.to_counts();
            }
        }
        for (entity, sequence_counts) in counts {
            counts_by_entity[entity].push(sequence_counts);
        }
    }
    let measure_level = |counts_by_sequence: &Vec<ActionCounts>| {
        let overall: ActionCounts = counts_by_sequence.iter().copied().sum();
        let rate = overall.rate();
        let residual = |counts: &ActionCounts| (counts.acted - rate * counts.total()).powi(2);
        let variance: f64 = counts_by_sequence.iter().map(residual).sum();
        let design_effect = (variance / (overall.acted * (1.0 - rate))).max(1.0);
        EntityLevel {
            rate,
            effective_count: overall.total() / design_effect,
        }
    };
    counts_by_entity.iter().map(measure_level).collect()
}

/// Estimates the variance of the true rates as a fraction of the Bernoulli variance, by the method
/// of DerSimonian and Laird.
fn estimate_variance_fraction(levels: &[EntityLevel]) -> f64 {
    let observed = || levels.iter().filter(|level| level.effective_count > 0.0);
    let weighted_sum = |term: &dyn Fn(&EntityLevel) -> f64| -> f64 {
        observed()
            .map(|level| level.effective_count * term(level))
            .sum()
    };
    let total_weight = weighted_sum(&|_| 1.0);
    let mean = weighted_sum(&|level| level.rate) / total_weight;
    let statistic = weighted_sum(&|level| (level.rate - mean).powi(2)) / (mean * (1.0 - mean));
    let excess = statistic - (observed().count() as f64 - 1.0);
    if observed().count() < 2 || excess.is_nan() {
        return 0.0;
    }
    (excess / (total_weight - weighted_sum(&|level| level.effective_count) / total_weight)).max(0.0)
}
