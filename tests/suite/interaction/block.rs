//! The regularised block model on null and noisy data, and its scores.

use cascadence::interaction::{BlockModel, BlockOptions, EntityType, Record};
use cascadence::metrics::auc;
use rand::RngExt;

use crate::common::*;

const DRAW_COUNT: usize = 10;

/// Simulates pairs of 60 entities, with the probability `get_rate(pair)` of the outcome `true`.
fn simulate_records(rng: &mut Rng, count: usize, get_rate: fn([u32; 2]) -> f64) -> Vec<Record> {
    let simulate_record = |_| {
        let pair = [(); 2].map(|()| rng.random_range(0..60));
        Record {
            entities: vec![pair.map(|entity| entity.to_string()).into()],
            outcomes: vec![rng.random_bool(get_rate(pair)).to_string()],
        }
    };
    (0..count).map(simulate_record).collect()
}

fn fit_model(records: &[Record], maximum_likelihood: bool) -> BlockModel {
    let types = vec![EntityType {
        name: "seen".into(),
        groups: 4,
        order: 2,
    }];
    let options = BlockOptions {
        restarts: 3,
        maximum_likelihood,
        ..BlockOptions::new(types)
    };
    BlockModel::fit(records, &options, single_thread()).unwrap()
}

fn compute_log_loss(model: &BlockModel, records: &[Record]) -> f64 {
    let loss = |record: &Record| {
        let outcome = model.outcomes().position(|name| name == record.outcomes[0]);
        -model.predict(record).unwrap()[outcome.unwrap()].ln()
    };
    records.iter().map(loss).sum::<f64>() / records.len() as f64
}

fn is_constant(model: &BlockModel) -> bool {
    let blocks = model.blocks();
    blocks.chunks(2).all(|block| block == &blocks[..2])
}

#[test]
fn null_data_gives_the_constant_model() {
    let mut rng = create_rng(0);
    for _ in 0..DRAW_COUNT {
        let records = simulate_records(&mut rng, 1000, |_| 0.3);
        let model = fit_model(&records, false);
        assert!(is_constant(&model));
        let first_count = records
            .iter()
            .filter(|r| r.outcomes == records[0].outcomes)
            .count();
        assert_close(
            model.predict(&records[1]).unwrap()[0],
            first_count as f64 / 1000.0,
            1e-9,
        );
    }
}

#[test]
fn noisy_interaction_is_found_and_predicted_better_than_by_maximum_likelihood() {
    let get_rate = |[a, b]: [u32; 2]| if (a + b) % 2 == 0 { 0.2 } else { 0.7 };
    let mut rng = create_rng(1);
    let test_records = simulate_records(&mut rng, 2000, get_rate);
    let mut losses = [0.0; 2];
    for _ in 0..DRAW_COUNT {
        let records = simulate_records(&mut rng, 1500, get_rate);
        let models =
            [false, true].map(|maximum_likelihood| fit_model(&records, maximum_likelihood));
        assert!(!is_constant(&models[0]));
        for (loss, model) in losses.iter_mut().zip(&models) {
            *loss += compute_log_loss(model, &test_records) / DRAW_COUNT as f64;
        }
    }
    println!("block model, log loss by default and by maximum likelihood: {losses:.3?}");
    assert!(losses[0] < losses[1] && losses[0] < 0.62);
}

#[test]
fn scores_match_their_definitions_with_ties_and_many_outcomes() {
    let mut rng = create_rng(2);
    let simulate_record = |_| {
        let entity: u32 = rng.random_range(0..12);
        let sample_outcome = |_| (3 * entity + rng.random_range(0..8)).to_string();
        Record {
            entities: vec![vec![entity.to_string()]],
            outcomes: (0..2).map(sample_outcome).collect(),
        }
    };
    let records: Vec<Record> = (0..400).map(simulate_record).collect();
    let options = super::two_group_options(1);
    let model = BlockModel::fit(&records[..200], &options, single_thread()).unwrap();
    let predictions: Vec<_> = records.iter().map(|r| model.predict(r).unwrap()).collect();
    let [mut weighted_area, mut total_support, mut correct_count] = [0.0; 3];
    for (outcome, name) in model.outcomes().enumerate() {
        let scores: Vec<f64> = predictions.iter().map(|row| row[outcome]).collect();
        let is_positive = |record: &Record| record.outcomes.iter().any(|other| other == name);
        let positives: Vec<bool> = records.iter().map(is_positive).collect();
        let support = positives.iter().filter(|&&positive| positive).count() as f64;
        weighted_area += support * auc(&scores, &positives).unwrap();
        total_support += support;
        for (row, positive) in predictions.iter().zip(positives) {
            let is_best = |index: &usize| row.iter().all(|other| *other <= row[*index]);
            correct_count += f64::from(positive && (0..row.len()).find(is_best) == Some(outcome));
        }
    }
    let scores = model.evaluate(&records).unwrap();
    assert_close(scores.auc, weighted_area / total_support, 1e-9);
    assert_close(scores.accuracy, correct_count / 400.0, 1e-9);
}
