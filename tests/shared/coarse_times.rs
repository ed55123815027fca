//! Accuracy of the live model on citations whose times are calendar years.

use cascadence::Exec;
use cascadence::cascade::{EvaluateOptions, TrainOptions, train};
use cascadence::io::read_cascades;

use crate::{data, mean};

/// The MSLE of `peer_strong.py` from each whole age to 8 years, with one model for each age. It read
/// the same files.
const PEER_MSLE: [f64; 7] = [2.137, 1.457, 0.980, 0.809, 0.619, 0.476, 0.304];

#[test]
#[ignore = "needs ../shared"]
fn yearly_citations_match_the_peer_at_each_whole_age() {
    let [train_data, validation, mut test] = ["train", "val", "test"].map(|split| {
        let path = data(&format!("cascades/vis_citations/{split}.csv"));
        read_cascades(path, &Default::default()).unwrap().data
    });
    // The peer treats every cascade as complete.
    test.set_observed_until(f64::INFINITY);
    let models = [0, 1, 2].map(|seed| {
        let options = TrainOptions {
            seed,
            horizon: 8.0,
            ..Default::default()
        };
        train(&train_data, Some(&validation), &options, Exec::default()).unwrap()
    });
    for (age, peer_msle) in (1..).zip(PEER_MSLE) {
        let options = EvaluateOptions {
            age: Some(f64::from(age)),
            ..Default::default()
        };
        let runs = models
            .iter()
            .map(|model| model.evaluate_at(&test, &options, Exec::default()).unwrap());
        let msle = mean(runs.map(|run| run.error.msle));
        println!("vis_citations from age {age}: MSLE {msle:.3} (peer {peer_msle})");
        assert!(msle <= 1.03 * peer_msle, "MSLE {msle} from age {age}");
    }
}
