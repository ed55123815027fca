//! The default estimator: a pair's profile is flat unless it beats the null model.
//!
//! The reciprocal of a Bayes factor is a conservative p-value, with which the Benjamini-Hochberg
//! procedure controls the false discovery rate under any dependence between the pairs.

use std::collections::BTreeMap;

use super::counts::{ActionCounts, EntityPair, IndexedSequence};
use super::levels::EntityLevel;
use super::options::InterRateOptions;
use super::profile::{InteractionProfile, ProfileUncertainty};
use super::smoothing::{EffectPosterior, GapCell, bound_log_bayes_factor, logit, sigmoid};
use super::standardisation::compute_expectations;
use crate::Result;
use crate::exec::Task;
use crate::significance::{INTERVAL_Z, compute_q_values};

/// Returns the profile of each pair in `counts`. `levels` ends with the pooled level.
pub fn fit_selected_profiles(
    sequences: &[IndexedSequence],
    counts: &BTreeMap<EntityPair, Vec<ActionCounts>>,
    levels: &[EntityLevel],
    options: &InterRateOptions,
    task: Task,
) -> Result<Vec<InteractionProfile>> {
    let expectations = compute_expectations(sequences, options, levels.len() - 1);
    let pairs: Vec<_> = counts.iter().collect();
    let list_cells = |index: usize| -> Vec<GapCell> {
        let (pair, counts_by_gap) = pairs[index];
        let expectation = &expectations[pair];
        (counts_by_gap.iter().zip(&expectation.actions_by_gap))
            .map(|(&counts, &expected)| GapCell::new(counts, expected, expectation.dispersion))
            .collect()
    };
    let pair_count = pairs.len();
    // A pair that is not a discovery at the lower bound of every p-value needs no posterior.
    let min_p_values: Vec<f64> = (0..pair_count)
        .map(|index| (-bound_log_bayes_factor(&list_cells(index))).exp())
        .collect();
    let min_q_values = compute_q_values(&min_p_values, pair_count as f64);
    let posteriors = task.map(pair_count, |index| {
        task.report_progress(index, pair_count)?;
        let is_candidate = min_q_values[index] <= options.false_discovery_rate;
        Ok(is_candidate.then(|| EffectPosterior::fit(&list_cells(index))))
    })?;
    let p_values: Vec<f64> = posteriors
        .iter()
        .map(|posterior| {
            posterior
                .as_ref()
                .map_or(1.0, |p| (-p.log_bayes_factor).exp())
        })
        .collect();
    let q_values = compute_q_values(&p_values, pair_count as f64);
    let build_profile = |(index, q_value): (usize, f64)| {
        let level = levels[pairs[index].0.entity];
        match &posteriors[index] {
            Some(posterior) if q_value <= options.false_discovery_rate => {
                build_shaped_profile(level, posterior, q_value)
            }
            _ => InteractionProfile {
                uncertainty: Some(ProfileUncertainty {
                    intervals: vec![level.compute_interval(); options.max_gap],
                    q_value,
                }),
                ..InteractionProfile::constant(level.rate, options.max_gap)
            },
        }
    };
    Ok(q_values
        .into_iter()
        .enumerate()
        .map(build_profile)
        .collect())
}

fn build_shaped_profile(
    level: EntityLevel,
    posterior: &EffectPosterior,
    q_value: f64,
) -> InteractionProfile {
    let level_variance = 1.0 / (level.effective_count * level.rate * (1.0 - level.rate));
    let estimate_gap = |(mean, variance): (&f64, &f64)| {
        let log_odds = logit(level.rate) + mean;
        let radius = INTERVAL_Z * (variance + level_variance).sqrt();
        let interval = [log_odds - radius, log_odds + radius].map(sigmoid);
        (sigmoid(log_odds), interval)
    };
    let gaps = posterior.means.iter().zip(&posterior.variances);
    let (probabilities, intervals) = gaps.map(estimate_gap).unzip();
    InteractionProfile {
        probabilities,
        level: level.rate,
        uncertainty: Some(ProfileUncertainty { intervals, q_value }),
    }
}
