//! Scores of a block model, in memory that does not grow with the number of outcomes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::BlockModel;
use super::cells::{Context, encode_entities, enumerate_contexts};
use super::chain::{ContractionChain, common_prefix_length};
use super::record::Record;
use crate::Result;
use crate::error::ensure;
use crate::simd::dispatch_simd;

/// The number of outcomes whose probabilities are held at once.
const OUTCOME_BATCH_SIZE: usize = 16;

/// Classification scores over the contexts of a set of records.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlockScores {
    /// Fraction of contexts in which the most probable outcome is an observed one.
    pub accuracy: f64,
    /// Support-weighted mean of the one-against-rest ROC AUC of each outcome. NaN if no outcome has
    /// both positive and negative contexts.
    pub auc: f64,
}

#[derive(Default)]
struct ContextCounts {
    occurrence_count: f64,
    /// The index of each known outcome that was observed in the context, once per observation.
    outcomes: Vec<u32>,
}

impl BlockModel {
    /// Scores each context of each record against the record's outcomes.
    pub fn evaluate(&self, records: &[Record]) -> Result<BlockScores> {
        let (contexts, counts): (Vec<_>, Vec<_>) =
            self.count_contexts(records)?.into_iter().unzip();
        let occurrence_counts: Vec<f64> = counts.iter().map(|c| c.occurrence_count).collect();
        let total_count: f64 = occurrence_counts.iter().sum();
        let outcome_count = self.shape.outcomes.len();
        let mut positives_by_outcome = vec![Vec::new(); outcome_count];
        for (context_index, context_counts) in counts.iter().enumerate() {
            for &outcome in &context_counts.outcomes {
                positives_by_outcome[outcome as usize].push(context_index);
            }
        }

        let mut best_predictions = vec![(0, f64::NEG_INFINITY); contexts.len()];
        let mut weighted_area = 0.0;
        let mut total_support = 0.0;
        for start in (0..outcome_count).step_by(OUTCOME_BATCH_SIZE) {
            let batch = start..outcome_count.min(start + OUTCOME_BATCH_SIZE);
            let sums = self.sum_probabilities(&contexts, batch.clone());
            for (best, row) in best_predictions.iter_mut().zip(sums.chunks(batch.len())) {
                for (outcome, &sum) in batch.clone().zip(row) {
                    if sum > best.1 {
                        *best = (outcome as u32, sum);
                    }
                }
            }
            for (offset, positives) in positives_by_outcome[batch.clone()].iter().enumerate() {
                let support = positives.len() as f64;
                if support > 0.0 && support < total_count {
                    let get_score = |context_index| sums[context_index * batch.len() + offset];
                    weighted_area +=
                        count_concordant_pairs(positives, &occurrence_counts, get_score)
                            / (total_count - support);
                    total_support += support;
                }
            }
        }
        let count_correct = |(counts, &(predicted, _)): (&ContextCounts, &(u32, f64))| {
            counts.outcomes.iter().filter(|&&o| o == predicted).count()
        };
        let correct_count: usize = counts
            .iter()
            .zip(&best_predictions)
            .map(count_correct)
            .sum();
        Ok(BlockScores {
            accuracy: correct_count as f64 / total_count,
            auc: weighted_area / total_support,
        })
    }

    fn count_contexts(&self, records: &[Record]) -> Result<BTreeMap<Context, ContextCounts>> {
        let mut counts = BTreeMap::<Context, ContextCounts>::new();
        for record in records.iter().filter(|record| !record.outcomes.is_empty()) {
            let find_index = |name| Some(self.shape.outcomes.get_index_of(name)? as u32);
            let mut outcomes: Vec<u32> = record.outcomes.iter().filter_map(find_index).collect();
            outcomes.sort_unstable();
            outcomes.dedup();
            for context in enumerate_contexts(&encode_entities(record, &self.shape)?, &self.shape)?
            {
                let context_counts = counts.entry(context).or_default();
                context_counts.occurrence_count += 1.0;
                context_counts.outcomes.extend(&outcomes);
            }
        }
        ensure!(
            !counts.is_empty(),
            "no record has an outcome to score ({} has length {})",
            parameter("records"),
            value(records.len())
        );
        Ok(counts)
    }

    /// Returns the probabilities of `outcomes` summed over the runs, with a row for each of the sorted
    /// `contexts`.
    fn sum_probabilities(&self, contexts: &[Context], outcomes: Range<usize>) -> Vec<f64> {
        let mut chain = ContractionChain::new(&self.shape, outcomes.len());
        let mut sums = vec![0.0; contexts.len() * outcomes.len()];
        for run in &self.runs {
            let blocks = run.select_outcomes(outcomes.clone(), self.shape.outcomes.len());
            dispatch_simd(
                #[inline(always)]
                || {
                    let mut previous: &[u32] = &[];
                    for (context, row) in contexts.iter().zip(sums.chunks_mut(outcomes.len())) {
                        let prefix_length = common_prefix_length(previous, context);
                        let probabilities =
                            chain.contract(&run.memberships, &blocks, context, prefix_length);
                        for (sum, probability) in row.iter_mut().zip(probabilities) {
                            *sum += probability;
                        }
                        previous = context;
                    }
                },
            );
        }
        sums
    }
}

/// Counts the pairs of a positive and a negative occurrence in which the positive has the higher
/// score, with ties as one half. `positives` has the context index of each positive occurrence.
fn count_concordant_pairs(
    positives: &[usize],
    occurrence_counts: &[f64],
    get_score: impl Fn(usize) -> f64,
) -> f64 {
    let mut positive_scores: Vec<f64> = positives.iter().map(|&index| get_score(index)).collect();
    positive_scores.sort_unstable_by(f64::total_cmp);
    let support = positives.len() as f64;
    let count_higher = |(context_index, occurrence_count): (usize, &f64)| {
        let score = get_score(context_index);
        let lower_count = positive_scores.partition_point(|&other| other < score);
        let tie_count = match positive_scores.get(lower_count) {
            Some(&other) if other == score => {
                positive_scores[lower_count..].partition_point(|&other| other == score)
            }
            _ => 0,
        };
        occurrence_count * (support - lower_count as f64 - tie_count as f64 / 2.0)
    };
    let all_pairs: f64 = occurrence_counts.iter().enumerate().map(count_higher).sum();
    // Each pair of two positives contributes one half on average.
    all_pairs - support * support / 2.0
}
