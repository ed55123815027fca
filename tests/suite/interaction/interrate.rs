//! InterRate's default estimator on null data, on confounded data and on true interactions.

use cascadence::interaction::{Basis, Exposure, InterRate, InterRateOptions};
use rand::RngExt;

use crate::common::*;

const DRAW_COUNT: u64 = 20;

/// Simulates one subject. `get_probability` receives the entities shown so far, the current one last.
fn simulate_sequence(
    rng: &mut Rng,
    length: usize,
    mut sample_entity: impl FnMut(&mut Rng) -> u32,
    get_probability: impl Fn(&[u32]) -> f64,
) -> Vec<Exposure> {
    let entities: Vec<u32> = (0..length).map(|_| sample_entity(rng)).collect();
    let create_exposure = |step: usize| Exposure {
        entity: entities[step].to_string(),
        time: step as f64,
        acted: rng.random_bool(get_probability(&entities[..=step])),
    };
    (0..length).map(create_exposure).collect()
}

fn fit_default(sequences: &[Vec<Exposure>]) -> InterRate {
    InterRate::fit(sequences, &Default::default(), single_thread()).unwrap()
}

fn list_shaped_pairs(model: &InterRate) -> Vec<(&str, &str)> {
    let shaped = model
        .profiles()
        .filter(|(_, _, probabilities, level)| probabilities.iter().any(|p| p != level));
    shaped
        .map(|(entity, earlier, ..)| (entity, earlier))
        .collect()
}

#[test]
fn null_profiles_are_flat_and_no_worse_than_the_baseline() {
    let mut rng = create_rng(0);
    let mut simulate = || -> Vec<_> {
        let sample_entity = |rng: &mut Rng| rng.random_range(0..20);
        let simulate_one = |_| simulate_sequence(&mut rng, 100, sample_entity, |_| 0.1);
        (0..50).map(simulate_one).collect()
    };
    for _ in 0..DRAW_COUNT {
        let model = fit_default(&simulate());
        assert_eq!(list_shaped_pairs(&model), []);
        assert!(
            model
                .estimates()
                .all(|row| (0.05..0.17).contains(&row.probability))
        );
        let scores = model.evaluate(&simulate()).unwrap();
        assert!(scores.rss <= scores.baseline_rss);
    }
}

/// Subjects with short sequences act four times as often, and mostly see entity 0 in long runs.
fn simulate_confounded(rng: &mut Rng) -> Vec<Vec<Exposure>> {
    let simulate_one = |subject| {
        let (length, rate, preference) = if subject % 4 == 0 {
            (60, 0.05, 0.0)
        } else {
            (16, 0.2, 0.5)
        };
        let mut entity = 0;
        let sample_entity = |rng: &mut Rng| {
            if rng.random_bool(0.4) {
                entity = rng.random_range(0..3) * u32::from(!rng.random_bool(preference));
            }
            entity
        };
        simulate_sequence(rng, length, sample_entity, |_| rate)
    };
    (0..2000).map(simulate_one).collect()
}

#[test]
fn differences_between_subjects_are_not_interactions() {
    let mut rng = create_rng(1);
    let count_shaped = |_| list_shaped_pairs(&fit_default(&simulate_confounded(&mut rng))).len();
    let false_count: usize = (0..DRAW_COUNT).map(count_shaped).sum();
    println!("InterRate, confounded, {DRAW_COUNT} draws: {false_count} false pairs");
    assert!(false_count <= 1);

    let options = InterRateOptions {
        basis: Basis::Bumps,
        ..Default::default()
    };
    let published =
        InterRate::fit(&simulate_confounded(&mut rng), &options, single_thread()).unwrap();
    let [first, last] = [1, 19].map(|gap| published.probability("0", "0", gap).unwrap());
    assert!(first > 1.5 * last);
}

#[test]
fn true_interaction_is_selected_with_calibrated_intervals() {
    // Entity 1 doubles the probability of acting on entity 0 for the next two steps.
    let get_factor = |shown: &[u32]| match shown {
        [.., 1, _, 0] | [.., 1, 0] => 2.0,
        _ => 1.0,
    };
    let mut rng = create_rng(2);
    let [mut recovered_count, mut false_count, mut covered_count] = [0; 3];
    for _ in 0..DRAW_COUNT {
        let simulate_one = |subject: u32| {
            let rate = 0.05 + 0.1 * f64::from(subject % 2);
            let sample_entity = |rng: &mut Rng| rng.random_range(0..10);
            simulate_sequence(&mut rng, 60, sample_entity, |shown| {
                rate * get_factor(shown)
            })
        };
        let model = fit_default(&Vec::from_iter((0..1000).map(simulate_one)));
        for pair in list_shaped_pairs(&model) {
            recovered_count += usize::from(pair == ("0", "1"));
            false_count += usize::from(pair != ("0", "1"));
        }
        for row in model
            .estimates()
            .filter(|row| (row.entity, row.earlier) == ("0", "1"))
        {
            let true_probability = if row.gap <= 2 { 0.2 } else { 0.119 };
            covered_count +=
                usize::from((row.interval[0]..row.interval[1]).contains(&true_probability));
        }
    }
    println!(
        "InterRate, {DRAW_COUNT} draws: {recovered_count} recovered, {false_count} false, \
         {covered_count} of 380 covered"
    );
    assert!(recovered_count >= 16 && false_count <= 2 && covered_count >= 340);
}

#[test]
fn constant_actions_give_constant_profiles() {
    for rate in [0.0, 1.0] {
        let sequence = simulate_sequence(
            &mut create_rng(3),
            50,
            |rng| rng.random_range(0..2),
            |_| rate,
        );
        for row in fit_default(&[sequence]).estimates() {
            assert!(row.probability == rate && row.interval[0] < row.interval[1]);
        }
    }
}
