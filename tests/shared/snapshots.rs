//! Accuracy of the live model on real count snapshots.

use cascadence::Exec;
use cascadence::cascade::{EvaluateOptions, TrainOptions, train};
use cascadence::io::{CascadeFormat, read_cascades};

use crate::{data, mean};

const HOUR: f64 = 3600.0;

/// The mean calibration scores of the runs on one data set.
struct Calibration {
    coverage: f64,
    mean_ratio: f64,
}

impl Calibration {
    fn assert_within_targets(&self) {
        let Calibration {
            coverage,
            mean_ratio,
        } = self;
        assert!((0.75..=0.9).contains(coverage), "coverage {coverage}");
        assert!(
            (0.85..=1.15).contains(mean_ratio),
            "mean ratio {mean_ratio}"
        );
    }
}

/// Checks the MSLE of one model for each of three seeds on the test split of `name`, from each of `hours` to 24 hours.
/// `peer_msle` is the score of `peer_snapshots.py`, which treats every cascade as complete.
fn assert_matches_peer(
    name: &str,
    covariates: &[&str],
    hours: [f64; 3],
    peer_msle: f64,
) -> Calibration {
    let format = CascadeFormat {
        covariates: covariates.iter().map(|&name| name.into()).collect(),
        ..Default::default()
    };
    let [train_data, validation, mut test] = ["train", "val", "test"].map(|split| {
        read_cascades(data(&format!("cascades/{name}/{split}.csv")), &format)
            .unwrap()
            .data
    });
    test.set_observed_until(f64::INFINITY);
    let mut runs = Vec::new();
    for seed in 0..3 {
        let options = TrainOptions {
            seed,
            horizon: 24.0 * HOUR,
            ..Default::default()
        };
        let model = train(&train_data, Some(&validation), &options, Exec::default()).unwrap();
        runs.extend(hours.map(|hours| {
            let options = EvaluateOptions {
                age: Some(hours * HOUR),
                ..Default::default()
            };
            model.evaluate_at(&test, &options, Exec::default()).unwrap()
        }));
    }
    let msle = mean(runs.iter().map(|run| run.error.msle));
    let coverage = mean(runs.iter().map(|run| run.coverage));
    let mean_ratio = mean(
        runs.iter()
            .map(|run| run.distribution.as_ref().unwrap().mean_ratio),
    );
    println!(
        "{name} {covariates:?}: MSLE {msle:.3} (peer {peer_msle}), coverage {coverage:.3}, mean ratio {mean_ratio:.3}"
    );
    assert!(msle <= peer_msle, "MSLE {msle}");
    Calibration {
        coverage,
        mean_ratio,
    }
}

#[test]
#[ignore = "needs ../shared"]
fn hacker_news_points_match_the_peer() {
    assert_matches_peer("hn_points", &[], [1.0, 3.0, 6.0], 3.025).assert_within_targets();
}

#[test]
#[ignore = "needs ../shared"]
fn hacker_news_points_with_covariates_match_the_peer() {
    assert_matches_peer("hn_points", &["rank", "comments"], [1.0, 3.0, 6.0], 2.458)
        .assert_within_targets();
}

#[test]
#[ignore = "needs ../shared"]
fn facebook_shares_match_the_peer() {
    assert_matches_peer("facebook_news", &[], [3.0, 6.0, 12.0], 1.933).assert_within_targets();
}
