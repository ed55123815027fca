//! InterRate: the probability `H_xy(gap)` of acting on `x` when `y` was shown `gap` steps earlier.
//!
//! Each exposure is counted once for each predecessor, so there is no rule for combining predecessors.

mod counts;
mod exposure;
mod levels;
mod options;
mod profile;
mod published;
mod selection;
mod smoothing;
mod standardisation;

pub(crate) use counts::EntityPair;
pub use exposure::Exposure;
pub use options::{Basis, InterRateOptions};
pub(crate) use profile::{InteractionProfile, ProfileUncertainty};

use std::collections::BTreeMap;

use counts::{ActionCounts, count_exposures, index_sequences};
use published::PublishedBasis;

use super::names::NameTable;
use crate::error::ensure;
use crate::validate::{validate_finite, validate_length};
use crate::{Exec, Result};

/// Minimum number of entity pairs per worker thread.
const PAIRS_PER_THREAD: usize = 8;
/// Lower bound on a probability in the log-likelihood of an evaluation.
const MIN_PROBABILITY: f64 = 1e-12;

/// Scores over the (entity, earlier entity, gap) cells of a set of sequences.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RateScores {
    /// Residual sum of squares between the observed and the predicted action rates.
    pub rss: f64,
    /// Residual sum of squares when each entity's marginal training rate is the prediction.
    pub baseline_rss: f64,
    /// F1 score of the predicted action counts against the observed ones.
    pub f1: f64,
    /// The pseudo-log-likelihood.
    pub log_likelihood: f64,
}

/// The probability of acting on an entity at one gap after an earlier entity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GapEstimate<'a> {
    /// The entity that is acted on.
    pub entity: &'a str,
    /// The entity that was shown `gap` steps earlier.
    pub earlier: &'a str,
    /// The gap in steps, from 1.
    pub gap: usize,
    /// The probability of acting.
    pub probability: f64,
    /// The 95% interval of `probability`. For a flat profile it is that of `level`. NaN for the
    /// paper's estimators.
    pub interval: [f64; 2],
    /// The baseline probability without interaction.
    pub level: f64,
    /// An upper bound of the lowest false discovery rate at which the pair's profile is not flat. NaN
    /// for the paper's estimators.
    pub q_value: f64,
}

/// Fitted interaction profiles, one for each ordered pair of entities.
///
/// ```
/// use cascadence::Exec;
/// use cascadence::interaction::{Exposure, InterRate, InterRateOptions};
///
/// // Subjects act on "shoe" one step after "ad", but not five steps after it.
/// let make_sequence = |gap: f64| {
///     let ad = Exposure { entity: "ad".into(), time: 10.0, acted: false };
///     vec![ad, Exposure { entity: "shoe".into(), time: 10.0 + gap, acted: gap == 1.0 }]
/// };
/// let sequences: Vec<_> = [1.0, 5.0].repeat(30).into_iter().map(make_sequence).collect();
/// let model = InterRate::fit(&sequences, &InterRateOptions::default(), Exec::threads(1))?;
///
/// assert!(model.probability("shoe", "ad", 1)? > model.probability("shoe", "ad", 5)?);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InterRate {
    pub(crate) options: InterRateOptions,
    pub(crate) entities: NameTable,
    /// The marginal action rate of each entity, followed by the pooled rate of all entities.
    pub(crate) rates: Vec<f64>,
    pub(crate) profiles: BTreeMap<EntityPair, InteractionProfile>,
}

impl InterRate {
    pub(crate) fn new(
        options: InterRateOptions,
        entities: NameTable,
        rates: Vec<f64>,
        profiles: BTreeMap<EntityPair, InteractionProfile>,
    ) -> Result<InterRate> {
        options.validate()?;
        validate_length("rates", rates.len(), entities.len() + 1)?;
        validate_finite("rates", &rates)?;
        for (pair, profile) in &profiles {
            let max_index = pair.entity.max(pair.earlier);
            ensure!(
                max_index < entities.len(),
                "{} refers to entity {}, but there are {} entities",
                parameter("profiles"),
                index_value(max_index),
                text(entities.len())
            );
            validate_length(
                "probabilities",
                profile.probabilities.len(),
                options.max_gap,
            )?;
            validate_finite("probabilities", &profile.probabilities)?;
            validate_finite("level", &[profile.level])?;
            if let Some(uncertainty) = &profile.uncertainty {
                validate_length("intervals", uncertainty.intervals.len(), options.max_gap)?;
            }
        }
        Ok(InterRate {
            options,
            entities,
            rates,
            profiles,
        })
    }

    /// Fits a profile to every ordered pair of entities in `sequences`. Each sequence contains the
    /// exposures of one subject.
    pub fn fit(
        sequences: &[Vec<Exposure>],
        options: &InterRateOptions,
        exec: Exec,
    ) -> Result<InterRate> {
        options.validate()?;
        let mut entities = NameTable::new();
        let sequences = index_sequences(sequences, &mut entities)?;
        let counts = count_exposures(&sequences, options)?;
        let (rates, profiles) = exec.run_task(counts.len() / PAIRS_PER_THREAD, |task| {
            let basis = match options.basis {
                Basis::Bumps => PublishedBasis::Bumps,
                Basis::Exponential => PublishedBasis::Exponential,
                Basis::Smooth => {
                    let levels = levels::estimate_levels(&sequences, options, entities.len());
                    let profiles = selection::fit_selected_profiles(
                        &sequences, &counts, &levels, options, task,
                    )?;
                    return Ok((levels.iter().map(|level| level.rate).collect(), profiles));
                }
            };
            let rates = compute_marginal_rates(&counts, entities.len());
            let pair_counts: Vec<(&EntityPair, &Vec<ActionCounts>)> = counts.iter().collect();
            let profiles = task.map(pair_counts.len(), |index| {
                task.report_progress(index, pair_counts.len())?;
                let (pair, counts_by_gap) = pair_counts[index];
                InteractionProfile::fit_published(counts_by_gap, basis, rates[pair.entity])
            })?;
            Ok((rates, profiles))
        })?;
        let profiles = counts.keys().copied().zip(profiles).collect();
        InterRate::new(options.clone(), entities, rates, profiles)
    }

    /// The maximum gap of the profiles, in steps.
    pub fn max_gap(&self) -> usize {
        self.options.max_gap
    }

    fn get_marginal_rate(&self, entity: usize) -> f64 {
        self.rates[entity.min(self.entities.len())]
    }

    fn predict_probability(&self, pair: EntityPair, gap: usize) -> f64 {
        match self.profiles.get(&pair) {
            Some(profile) => profile.probabilities[gap - 1],
            None => self.get_marginal_rate(pair.entity),
        }
    }

    /// Returns the probability of acting on `entity` when `earlier` was shown `gap` steps before. A
    /// pair that did not occur in training gets the marginal rate of `entity`.
    pub fn probability(&self, entity: &str, earlier: &str, gap: usize) -> Result<f64> {
        let max_gap = self.max_gap();
        ensure!(
            (1..=max_gap).contains(&gap),
            "{} must be from 1 to {max_gap}, got {}",
            parameter("gap"),
            value(gap)
        );
        let find_index = |name| {
            self.entities
                .get_index_of(name)
                .unwrap_or(self.entities.len())
        };
        Ok(self.predict_probability(
            EntityPair {
                entity: find_index(entity),
                earlier: find_index(earlier),
            },
            gap,
        ))
    }

    /// Iterates over the pairs that occurred in training. Each item is the entity, the earlier
    /// entity, the probability at each gap from 1, and the baseline probability without interaction.
    pub fn profiles(&self) -> impl Iterator<Item = (&str, &str, &[f64], f64)> {
        self.profiles.iter().map(|(pair, profile)| {
            let entity = self.entities[pair.entity].as_str();
            let earlier = self.entities[pair.earlier].as_str();
            (entity, earlier, &profile.probabilities[..], profile.level)
        })
    }

    /// Iterates over every gap of every pair of [`Self::profiles`], with its uncertainty.
    pub fn estimates(&self) -> impl Iterator<Item = GapEstimate<'_>> {
        self.profiles.iter().flat_map(move |(pair, profile)| {
            let uncertainty = profile.uncertainty.as_ref();
            (0..self.max_gap()).map(move |index| GapEstimate {
                entity: &self.entities[pair.entity],
                earlier: &self.entities[pair.earlier],
                gap: index + 1,
                probability: profile.probabilities[index],
                interval: uncertainty.map_or([f64::NAN; 2], |known| known.intervals[index]),
                level: profile.level,
                q_value: uncertainty.map_or(f64::NAN, |known| known.q_value),
            })
        })
    }

    /// Scores the profiles on `sequences`.
    pub fn evaluate(&self, sequences: &[Vec<Exposure>]) -> Result<RateScores> {
        let mut scores = RateScores {
            rss: 0.0,
            baseline_rss: 0.0,
            f1: 1.0,
            log_likelihood: 0.0,
        };
        let mut matched_actions = 0.0;
        let mut total_actions = 0.0;
        let sequences = index_sequences(sequences, &mut self.entities.clone())?;
        for (pair, counts_by_gap) in count_exposures(&sequences, &self.options)? {
            for (gap, gap_counts) in (1..)
                .zip(counts_by_gap)
                .filter(|(_, gap_counts)| gap_counts.total() > 0.0)
            {
                let probability = self.predict_probability(pair, gap);
                let predicted_actions = gap_counts.total() * probability;
                scores.rss += (gap_counts.rate() - probability).powi(2);
                scores.baseline_rss +=
                    (gap_counts.rate() - self.get_marginal_rate(pair.entity)).powi(2);
                scores.log_likelihood += gap_counts.acted * probability.max(MIN_PROBABILITY).ln()
                    + gap_counts.ignored * (1.0 - probability).max(MIN_PROBABILITY).ln();
                matched_actions += 2.0 * gap_counts.acted.min(predicted_actions);
                total_actions += gap_counts.acted + predicted_actions;
            }
        }
        if total_actions > 0.0 {
            scores.f1 = matched_actions / total_actions;
        }
        Ok(scores)
    }
}

/// Returns the action rate of each entity, followed by the pooled rate. An entity that occurs only
/// as a predecessor gets the pooled rate.
fn compute_marginal_rates(
    counts: &BTreeMap<EntityPair, Vec<ActionCounts>>,
    entity_count: usize,
) -> Vec<f64> {
    let mut counts_by_entity = vec![ActionCounts::default(); entity_count];
    let mut pooled = ActionCounts::default();
    for (pair, counts_by_gap) in counts {
        for &gap_counts in counts_by_gap {
            counts_by_entity[pair.entity] += gap_counts;
            pooled += gap_counts;
        }
    }
    let rate = |gap_counts: &ActionCounts| {
        if gap_counts.total() > 0.0 {
            gap_counts.rate()
        } else {
            pooled.rate()
        }
    };
    counts_by_entity.iter().chain([&pooled]).map(rate).collect()
}
