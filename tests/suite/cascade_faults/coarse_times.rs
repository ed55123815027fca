//! Timestamps on a grid, each of which denotes an interval.

use cascadence::cascade::*;
use cascadence::io::{Dates, ReadOptions, Stored, Time};

use super::citations::{DURATION, format_table, simulate_times};
use crate::common::*;
use crate::forecasts::DAY;

const YEAR: f64 = 365.0 * DAY;

fn parse_table(text: &str) -> Dataset {
    parse_cascades(text, &Default::default()).unwrap()
}

fn format_year(time: f64) -> String {
    (1994.0 + time).floor().to_string()
}

fn format_day(time: f64) -> String {
    format!("2021-03-{:02}", 1.0 + time.floor())
}

fn format_month(time: f64) -> String {
    let month = time as u32;
    format!("{}-{:02}-01", 2019 + month / 12, 1 + month % 12)
}

fn format_new_year(time: f64) -> String {
    format!("{}-01-01", format_year(time))
}

fn train_on(data: &Dataset, model: ModelKind, step: f64) -> Model {
    let options = TrainOptions {
        model,
        epochs: 5,
        ..TrainOptions::new(step, 10.0 * step)
    };
    let model = train(data, None, &options, single_thread()).unwrap();
    Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
}

#[test]
fn forecast_of_the_next_interval_sums_to_its_events() {
    let cascades = simulate_times(400, 3);
    for (format_time, step) in [
        (format_year as fn(f64) -> String, 1.0),
        (format_day, DAY),
        (format_month, YEAR / 12.0),
    ] {
        let data = parse_table(&format_table(&cascades, DURATION, format_time));
        let options = ForecastOptions {
            ahead: vec![step],
            ..Default::default()
        };
        let forecasts =
            train_on(&data, ModelKind::Live, step).forecast(&data, &options, single_thread());
        let (mut mean_sum, mut actual_sum) = (0.0, 0);
        for (forecast, times) in forecasts.unwrap().iter().zip(&cascades) {
            let step_count = DURATION - times[0].floor();
            assert_close(forecast.age / step, step_count, 0.02);
            assert_eq!(forecast.status.has_forecast(), step_count < 10.0);
            assert_eq!(
                forecast.observed + 1,
                times.iter().filter(|&&time| time < DURATION).count()
            );
            if let Some(growth) = &forecast.growth {
                mean_sum += growth.distribution.as_ref().unwrap().mean();
                actual_sum += times.iter().filter(|time| time.floor() == DURATION).count();
            }
        }
        assert_close(mean_sum / actual_sum as f64, 1.0, 0.15);
    }
}

#[test]
fn every_spelling_of_a_grid_gives_the_same_labels() {
    let cascades = simulate_times(80, 4);
    let list_outcomes = |format_time: fn(f64) -> String, step: f64| {
        let data = parse_table(&format_table(&cascades, DURATION, format_time));
        let model = train_on(&data, ModelKind::Size, step);
        assert_close(model.time_step().unwrap() / step, 1.0, 1e-3);
        let outcomes = model.evaluate(&data, single_thread()).unwrap().outcomes;
        Vec::from_iter(
            outcomes
                .iter()
                .map(|(prediction, actual)| (prediction.observed, *actual)),
        )
    };
    // A cascade of the tenth interval before the end has reached the horizon.
    let complete = cascades.iter().filter(|times| times[0] < DURATION - 9.0);
    let expected = Vec::from_iter(complete.map(|times| {
        let count_before = |age: f64| {
            times
                .iter()
                .filter(|&&time| time < times[0].floor() + age)
                .count()
        };
        (
            count_before(1.0) - 1,
            (count_before(10.0) - count_before(1.0)) as f64,
        )
    }));
    assert_eq!(list_outcomes(format_year, 1.0), expected);
    assert_eq!(list_outcomes(format_new_year, YEAR), expected);
    assert_eq!(list_outcomes(format_month, YEAR / 12.0), expected);
    assert_eq!(list_outcomes(format_day, DAY), expected);
    assert_eq!(
        list_outcomes(|time| format!("{:.1}", 5.0 + time.floor() / 10.0), 0.1),
        expected
    );
}

#[test]
fn origin_includes_its_interval_only_if_it_is_on_the_grid() {
    let cascades = simulate_times(80, 5);
    let data = parse_table(&format_table(&cascades, DURATION, format_month));
    let model = train_on(&data, ModelKind::Size, YEAR / 12.0);
    let count_observed = |now: &str| {
        let time: Time = Dates::new(&ReadOptions::default())
            .unwrap()
            .parse_time(now)
            .unwrap();
        let options = ForecastOptions {
            now: Some(time.value),
            ..Default::default()
        };
        let forecasts = model.forecast(&data, &options, single_thread()).unwrap();
        forecasts
            .iter()
            .map(|forecast| forecast.observed)
            .sum::<usize>()
    };
    let reshare_times = || cascades.iter().flat_map(|times| &times[1..]);
    let count_before = |end: f64| reshare_times().filter(|&&time| time < end).count();
    assert_eq!(count_observed("2019-12-01"), count_before(12.0));
    assert_eq!(count_observed("2019-12-31"), count_before(12.0));
    assert_eq!(count_observed("2019-12-15"), count_before(11.0));
}

#[test]
fn fine_timestamps_have_no_grid() {
    let cascades = simulate_times(80, 6);
    let to_seconds = |time: f64| (1e9 + time * DAY).round().to_string();
    let data = parse_table(&format_table(&cascades, DURATION, to_seconds));
    assert_eq!(train_on(&data, ModelKind::Size, DAY).time_step(), None);
    let data = parse_table(&format_table(&cascades, DURATION, |time| {
        (1.0 + time).to_string()
    }));
    assert_eq!(train_on(&data, ModelKind::Size, 1.0).time_step(), None);
}
