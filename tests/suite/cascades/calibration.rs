//! Predictive distributions on data that differs from the training data.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use cascadence::cascade::{
    Dataset, Forecast, ForecastOptions, ForecastStatus, Model, TrainOptions, train,
};
use cascadence::io::Stored;
use rand::RngExt;

use crate::common::*;
use crate::forecasts::{DAY, HOUR};
use crate::snapshots::parse_complete;

const TRAINING_INTERVALS: Range<f64> = 900.0..2700.0;

/// A model of [`simulate_counters`] with sizes around 20,000.
static COUNTER_MODEL: LazyLock<Model> =
    LazyLock::new(|| train_on(&simulate_counters(200, 1, 2e4, TRAINING_INTERVALS)));

fn train_on(data: &Dataset) -> Model {
    let options = TrainOptions {
        epochs: 5,
        ..TrainOptions::new(6.0 * HOUR, DAY)
    };
    let model = train(data, None, &options, single_thread()).unwrap();
    Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
}

/// Simulates counters that approach a size within a factor of 4 of `scale`. The rate changes every 4 hours
/// by a random factor. The counters depend only on `seed`, and are polled at random `intervals`.
fn simulate_counters(
    cascade_count: usize,
    seed: u64,
    scale: f64,
    intervals: Range<f64>,
) -> Dataset {
    let (mut rng, mut poll_rng) = (create_rng(seed), create_rng(seed + 100));
    let mut text = String::from("cascade,time,count\n");
    for index in 0..cascade_count {
        let size = scale * rng.random_range(-2.0..2.0_f64).exp2();
        let factors = [(); 6].map(|()| rng.random_range(-1.0..1.0_f64).exp2());
        let compute_count = |age: f64| {
            let get_fraction =
                |period: usize| -(-age.min(4.0 * HOUR * period as f64) / (8.0 * HOUR)).exp_m1();
            let growths = (0..6)
                .map(|period| factors[period] * (get_fraction(period + 1) - get_fraction(period)));
            size * growths.sum::<f64>()
        };
        let mut age = 0.0;
        while age < DAY {
            age += poll_rng.random_range(intervals.clone()).round();
            writeln!(text, "{seed}-{index},{age},{:.0}", compute_count(age)).unwrap();
        }
    }
    parse_counts(&text)
}

fn parse_counts(text: &str) -> Dataset {
    parse_complete(
        &text.replace('\n', ",0\n").replacen(",0\n", ",start\n", 1),
        &[],
    )
}

#[test]
fn forecasts_stay_calibrated_under_another_polling_schedule() {
    let evaluate = |intervals| {
        let test = simulate_counters(300, 2, 2e4, intervals);
        COUNTER_MODEL.evaluate(&test, single_thread()).unwrap()
    };
    let control_msle = evaluate(TRAINING_INTERVALS).error.msle;
    for intervals in [
        TRAINING_INTERVALS,
        600.0..601.0,
        3600.0..3601.0,
        300.0..7200.0,
    ] {
        let scores = evaluate(intervals.clone());
        let (msle, coverage) = (scores.error.msle, scores.coverage);
        let mean_ratio = scores.distribution.unwrap().mean_ratio;
        // Sparser polls leave more of the growth unobserved, which adds error to any forecast.
        assert!(
            msle < 2.0 * control_msle,
            "{intervals:?}: MSLE {msle} for {control_msle}"
        );
        assert!(
            (0.7..0.95).contains(&coverage),
            "{intervals:?}: coverage {coverage}"
        );
        assert_close(mean_ratio, 1.0, 0.15);
    }
}

#[test]
fn intervals_widen_with_extrapolation() {
    let mut previous_width = 0.0;
    for factor in [1.0, 100.0, 1000.0] {
        let test = simulate_counters(100, 3, factor * 2e4, TRAINING_INTERVALS);
        let options = ForecastOptions {
            age: Some(6.0 * HOUR),
            ..Default::default()
        };
        let forecasts = COUNTER_MODEL
            .forecast(&test, &options, single_thread())
            .unwrap();
        let compute_log_width = |forecast: &Forecast| {
            let growth = forecast.growth.as_ref().unwrap();
            (growth.high / growth.low).log2()
        };
        let width = forecasts.iter().map(compute_log_width).sum::<f64>() / forecasts.len() as f64;
        let extrapolated_count = forecasts
            .iter()
            .filter(|row| row.status == ForecastStatus::Extrapolated)
            .count();
        let coverage = COUNTER_MODEL
            .evaluate(&test, single_thread())
            .unwrap()
            .coverage;
        assert!(
            width > 1.2 * previous_width,
            "{factor}: {width} after {previous_width}"
        );
        assert!(coverage > 0.7, "{factor}: coverage {coverage}");
        assert_close(
            extrapolated_count as f64,
            if factor > 1.0 { 100.0 } else { 0.0 },
            25.0,
        );
        previous_width = width;
    }
}

/// Simulates counters that jump just before the horizon. The logarithm of the jump is uniform below its
/// median, and uniform over `upper_width(index)` above it.
fn simulate_jumps(cascade_count: usize, seed: u64, upper_width: impl Fn(usize) -> f64) -> Dataset {
    let mut rng = create_rng(seed);
    let mut text = String::from("cascade,time,count\n");
    for index in 0..cascade_count {
        let deviation: f64 = rng.random_range(-1.0..1.0);
        let jump = (6.0
            + deviation
                * if deviation > 0.0 {
                    upper_width(index)
                } else {
                    1.0
                })
        .exp2();
        writeln!(
            text,
            "{seed}-{index},40000,1\n{seed}-{index},86000,{jump:.0}"
        )
        .unwrap();
    }
    parse_counts(&text)
}

#[test]
fn means_follow_a_drift_of_the_upper_tail() {
    // The mean of all training cascades is 1.6 times that of the latest 15%.
    let data = simulate_jumps(1000, 1, |index| if index < 850 { 4.0 } else { 2.5 });
    let options = TrainOptions {
        epochs: 1,
        ..TrainOptions::new(12.0 * HOUR, DAY)
    };
    let model = train(&data, None, &options, single_thread()).unwrap();
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let scores = model.evaluate(&simulate_jumps(3000, 2, |_| 2.5), single_thread());
    assert_close(scores.unwrap().distribution.unwrap().mean_ratio, 1.0, 0.2);
}
