//! The null model of the default estimator, in which nothing interacts.
//!
//! The probability of an action is the product of an effect of the entity and an effect of the
//! sequence. Comparing a cell's actions with the count that this model expects is indirect
//! standardisation: differences between subjects then do not appear as interactions.

use rustc_hash::FxHashMap;

use super::counts::{EntityPair, IndexedSequence};
use super::options::InterRateOptions;

/// The number of iterations of proportional fitting.
const FITTING_ITERATIONS: usize = 30;

/// The scored exposures of the subjects that share one effect.
struct Stratum {
    /// The entity of each exposure.
    entities: Vec<usize>,
    action_count: f64,
}

/// The expected actions of one pair of entities under the null model.
pub struct PairExpectation {
    /// The expected number of actions at each gap from 1.
    pub actions_by_gap: Vec<f64>,
    /// The variance of the pair's total action count, relative to that of independent exposures. It
    /// exceeds 1 if the same exposures are counted at many gaps.
    pub dispersion: f64,
}

pub fn compute_expectations(
    sequences: &[IndexedSequence],
    options: &InterRateOptions,
    entity_count: usize,
) -> FxHashMap<EntityPair, PairExpectation> {
    let (entity_effects, sequence_effects) = fit_effects(sequences, options, entity_count);
    let mut expectations = FxHashMap::<EntityPair, PairExpectation>::default();
    let mut entity_totals = vec![0.0; entity_count];
    let mut multiplicities = vec![0.0; entity_count];
    for (sequence, sequence_effect) in sequences.iter().zip(sequence_effects) {
        for exposure in sequence.iter_scored(options) {
            let expected = sequence_effect * entity_effects[exposure.entity];
            entity_totals[exposure.entity] += expected;
            for (pair, gap) in sequence.iter_predecessors(exposure, options) {
                let expectation = expectations.entry(pair).or_insert_with(|| PairExpectation {
                    actions_by_gap: vec![0.0; options.max_gap],
                    dispersion: 0.0,
                });
                expectation.actions_by_gap[gap - 1] += expected;
                // These increments add up to the square of the multiplicity.
                expectation.dispersion += expected * (2.0 * multiplicities[pair.earlier] + 1.0);
                multiplicities[pair.earlier] += 1.0;
            }
            for (pair, _) in sequence.iter_predecessors(exposure, options) {
                multiplicities[pair.earlier] = 0.0;
            }
        }
    }
    for (pair, expectation) in &mut expectations {
        let total: f64 = expectation.actions_by_gap.iter().sum();
        let mean_multiplicity = total / entity_totals[pair.entity];
        expectation.dispersion = (expectation.dispersion / total - mean_multiplicity).max(1.0);
    }
    expectations
}

/// Returns the effect of each entity and of each sequence. A single scored exposure cannot be
/// compared with the rest of its sequence, so all sequences that have only one share an effect.
fn fit_effects(
    sequences: &[IndexedSequence],
    options: &InterRateOptions,
    entity_count: usize,
) -> (Vec<f64>, Vec<f64>) {
    let create_stratum = || Stratum {
        entities: Vec::new(),
        action_count: 0.0,
    };
    let mut strata = vec![create_stratum()];
    let mut stratum_indices = Vec::with_capacity(sequences.len());
    let mut entity_actions = vec![0.0; entity_count];
    for sequence in sequences {
        let mut stratum_index = 0;
        if sequence.iter_scored(options).nth(1).is_some() {
            stratum_index = strata.len();
            strata.push(create_stratum());
        }
        stratum_indices.push(stratum_index);
        for exposure in sequence.iter_scored(options) {
            strata[stratum_index].entities.push(exposure.entity);
            strata[stratum_index].action_count += f64::from(exposure.acted);
            entity_actions[exposure.entity] += f64::from(exposure.acted);
        }
    }

    let divide = |actions: f64, total: f64| if actions > 0.0 { actions / total } else { 0.0 };
    let mut entity_effects = vec![1.0; entity_count];
    let mut stratum_effects = vec![0.0; strata.len()];
    for _ in 0..FITTING_ITERATIONS {
        let mut entity_totals = vec![0.0; entity_count];
        for (stratum, effect) in strata.iter().zip(&mut stratum_effects) {
            let total = stratum.entities.iter().map(|&i| entity_effects[i]).sum();
            *effect = divide(stratum.action_count, total);
            for &entity in &stratum.entities {
                entity_totals[entity] += *effect;
            }
        }
        for (entity, effect) in entity_effects.iter_mut().enumerate() {
            *effect = divide(entity_actions[entity], entity_totals[entity]);
        }
    }
    let sequence_effects = stratum_indices.iter().map(|&i| stratum_effects[i]);
    (entity_effects, sequence_effects.collect())
}
