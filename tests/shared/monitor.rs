//! The monitor's recalibration under a real distribution shift.

use cascadence::Exec;
use cascadence::cascade::{Monitor, MonitorOptions, TrainOptions, train};
use cascadence::io::{CascadeFeedBuilder, CascadeFormat, FeedItem, read_cascades};

use crate::data;

#[test]
#[ignore = "needs ../shared/data"]
fn rolling_coverage_stays_nominal_in_a_later_news_event() {
    let format = CascadeFormat::default();
    let [train_data, validation] = ["train", "val"].map(|split| {
        read_cascades(data(&format!("cascades/pheme/{split}.csv")), &format)
            .unwrap()
            .data
    });
    let options = TrainOptions {
        horizon: 86_400.0,
        ..Default::default()
    };
    let model = train(&train_data, Some(&validation), &options, Exec::default()).unwrap();
    let mut monitor = Monitor::new(
        model,
        MonitorOptions {
            every: Some(600.0),
            ..Default::default()
        },
    )
    .unwrap();

    let feed = CascadeFeedBuilder::new(&format, &monitor)
        .unwrap()
        .open(data("cascades/pheme/test.csv"));
    let mut scores = Vec::new();
    let push_item = |item: FeedItem| {
        let FeedItem::Row(row) = item else {
            panic!("unexpected {item:?}")
        };
        monitor.push(row)?;
        while let Some(refresh) = monitor.poll(Exec::default())? {
            scores.extend(refresh.scores);
        }
        Ok(())
    };
    feed.unwrap()
        .for_each_row_by_time(|| false, push_item)
        .unwrap();

    let find_range = |coverages: Vec<f64>| {
        (
            coverages.iter().copied().fold(1.0, f64::min),
            coverages.into_iter().fold(0.0, f64::max),
        )
    };
    let (min, max) = find_range(
        scores
            .iter()
            .map(|scores| scores.calibrated.adjusted_coverage)
            .collect(),
    );
    let model_range = find_range(
        scores
            .iter()
            .map(|scores| scores.model.adjusted_coverage)
            .collect(),
    );
    println!(
        "{} scores: adjusted coverage {min:.3} to {max:.3}; the model's {model_range:.3?}",
        scores.len()
    );
    assert!(scores.len() > 50 && min >= 0.75 && max <= 0.85);
}
