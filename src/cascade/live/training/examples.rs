//! Training examples: each cascade at several ages, with its later growth.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::folds::CensoredCascade;
use crate::cascade::data::{Cascade, TargetSpec};
use crate::cascade::features::FeatureSelection;
use crate::cascade::live::learners::rows::{FeatureRows, KnotTarget};
use crate::cascade::live::range::{KNOT_COUNT, SupportedRange};
use crate::cascade::live::tuning::TUNING;
use crate::random;
use crate::regression::FeatureMatrix;
use crate::time::TimeGrid;

#[derive(Clone, Copy)]
pub struct TrainingExample {
    /// Index in the training cascades.
    pub cascade_index: usize,
    pub age: f64,
    pub target: KnotTarget,
}

/// Samples stratified ages for each cascade, and returns the examples in random order. If a cascade has
/// more than one age, one of them is the window.
pub fn sample_examples(
    cascades: &[CensoredCascade],
    target_spec: &TargetSpec,
    range: &SupportedRange,
    seed: u64,
) -> Vec<TrainingExample> {
    let tuning = &TUNING.data;
    let ages_per_cascade = (tuning.target_row_count / cascades.len())
        .clamp(tuning.min_ages_per_cascade, tuning.max_ages_per_cascade);
    let mut rng = random::create_rng(seed, 0);
    let mut examples = Vec::new();
    for (cascade_index, censored) in cascades.iter().enumerate() {
        let max_age = range.max_age.min(censored.censoring_age);
        let mut ages = Vec::from_iter((ages_per_cascade > 1).then_some(target_spec.window));
        let stratum_count = ages_per_cascade - ages.len();
        let cascade = censored.cascade;
        let first_poll_age = cascade.snapshots.first().map(|first| first.age);
        let min_age = first_poll_age.map_or(range.min_age, |age| age.max(range.min_age));
        ages.extend(sample_ages(min_age, max_age, stratum_count, &mut rng));
        if first_poll_age.is_some() {
            let count = (tuning.poll_age_fraction * ages_per_cascade as f64).ceil() as usize;
            // The interval before the first poll must be sampled too, since only it selects that poll.
            let sampled_ages = sample_ages(min_age / 2.0, max_age, count, &mut rng);
            ages.extend(
                select_poll_ages(cascade, sampled_ages).filter(|&age| age >= range.min_age),
            );
        }
        if let Some(grid) = range.grid {
            ages = align_ages(ages, grid, max_age);
        }
        ages.retain(|&age| cascade.is_observed_before(age));
        for age in ages {
            let target = compute_target(censored, age, target_spec, range);
            if target.observed_count > 0 && age < target_spec.horizon {
                examples.push(TrainingExample {
                    cascade_index,
                    age,
                    target,
                });
            }
        }
    }
    examples.shuffle(&mut rng);
    examples
}

/// Yields `stratum_count` stratified ages, in descending order from `max_age` to `min_age`.
fn sample_ages(
    min_age: f64,
    max_age: f64,
    stratum_count: usize,
    rng: &mut impl Rng,
) -> impl Iterator<Item = f64> {
    (0..stratum_count).map(move |stratum| {
        let fraction = (stratum as f64 + rng.random::<f64>()) / stratum_count as f64;
        max_age * (min_age / max_age).powf(fraction.powf(TUNING.data.late_age_skew))
    })
}

/// Moves the sampled `ages` to the boundaries of the intervals of `grid` up to `max_age`, without duplicates. If
/// there are no more boundaries than ages, returns them all.
fn align_ages(mut ages: Vec<f64>, grid: TimeGrid, max_age: f64) -> Vec<f64> {
    let step_count = (grid.round_down(max_age) / grid.step).round() as usize;
    if step_count <= ages.len() {
        return (1..=step_count)
            .map(|count| count as f64 * grid.step)
            .collect();
    }
    for age in &mut ages {
        *age = grid.round_down(*age).max(grid.step);
    }
    ages.sort_by(f64::total_cmp);
    ages.dedup();
    ages
}

/// Yields the age directly after the next poll for each of the sorted `ages`, without duplicates. A
/// forecast is usually made at such an age. Selecting the previous poll instead would over-represent the
/// last poll of each series, after which it never grows.
fn select_poll_ages(
    cascade: &Cascade,
    ages: impl Iterator<Item = f64>,
) -> impl Iterator<Item = f64> {
    let snapshots = &cascade.snapshots;
    let mut indices: Vec<usize> = ages
        .map(|age| snapshots.partition_point(|snapshot| snapshot.age < age))
        .collect();
    indices.dedup();
    indices
        .into_iter()
        .filter_map(|index| Some(snapshots.get(index)?.age.next_up()))
}

fn compute_target(
    censored: &CensoredCascade,
    age: f64,
    target_spec: &TargetSpec,
    range: &SupportedRange,
) -> KnotTarget {
    let observed_size = censored.cascade.reshares_before(age) as f64;
    let mut target = KnotTarget {
        values: [0.0; KNOT_COUNT],
        observed_count: 0,
        weight: 1.0,
    };
    for horizon in range.compute_knots(age) {
        let Some(size) = censored.get_size_at(horizon, target_spec, range) else {
            break;
        };
        target.values[target.observed_count] =
            (1.0 + (size - observed_size).max(0.0)).log2() as f32;
        target.observed_count += 1;
    }
    target
}

/// Standardises the `raw_features` of each example.
pub fn build_rows(
    examples: &[TrainingExample],
    raw_features: &[Vec<f64>],
    selection: &FeatureSelection,
    range: &SupportedRange,
) -> FeatureRows {
    let mut features = FeatureMatrix::with_capacity(raw_features.len(), selection.len());
    for row in raw_features {
        features.push_row_with(|values| values.extend(selection.standardize(row)));
    }
    let ratios = examples
        .iter()
        .map(|example| range.compute_log_remaining_ratio(example.age));
    FeatureRows {
        features,
        log_remaining_ratios: ratios.collect(),
    }
}
