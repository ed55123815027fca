//! Hawkes forecasts of real earthquakes, retweets, order flow and thefts.

use cascadence::Exec;
use cascadence::hawkes::*;
use cascadence::io::{EventLog, ReadOptions, read_events};

use crate::reference::{map_rows, read_numeric_rows};

const DAY: f64 = 86_400.0;
/// The accepted coverage of an 80% prediction interval.
const NOMINAL_COVERAGE: std::ops::Range<f64> = 0.75..0.88;

struct Catalogue {
    times: Vec<f64>,
    marks: Vec<f64>,
}

impl Catalogue {
    fn read(name: &str) -> Catalogue {
        let rows = read_numeric_rows(&format!("hawkes/{name}.csv"));
        Catalogue {
            times: map_rows(&rows, |row| row[0]),
            marks: map_rows(&rows, |row| row[1]),
        }
    }

    fn count_until(&self, end: f64) -> usize {
        self.times.partition_point(|&time| time <= end)
    }

    fn events_until(&self, end: f64, has_marks: bool) -> Events<'_> {
        let count = self.count_until(end);
        Events {
            marks: if has_marks { &self.marks[..count] } else { &[] },
            ..Events::new(&self.times[..count], f64::NEG_INFINITY, end)
        }
    }
}

fn fit_process(history: &Events, options: &FitOptions) -> Hawkes {
    let result = fit(history, options, Exec::default()).unwrap();
    assert!(result.converged);
    result.process
}

fn run_forecast(process: &Hawkes, history: &Events, span: f64, runs: usize) -> Forecast {
    let options = ForecastOptions {
        runs,
        ..Default::default()
    };
    process
        .forecast(history, span, &options, Exec::default())
        .unwrap()[0]
}

/// Each posterior sample of a latent baseline runs a particle filter, so the backtests use few.
fn backtest_options(family: Family) -> FitOptions {
    FitOptions {
        draws: if matches!(family, Family::Auto) {
            10
        } else {
            200
        },
        ..options_for_family(family)
    }
}

fn options_for_family(family: Family) -> FitOptions {
    FitOptions {
        family,
        ..Default::default()
    }
}

#[test]
#[ignore = "needs ../shared"]
fn early_retweet_cascade_forecasts_are_finite() {
    for name in ["retweet_cascade_219", "seismic_tweet"] {
        let cascade = Catalogue::read(name);
        for (age, has_marks) in [
            (600.0, false),
            (600.0, true),
            (3600.0, false),
            (3600.0, true),
        ] {
            for family in [Family::Auto, Family::PowerLaw] {
                let options = FitOptions {
                    baseline: false,
                    ..options_for_family(family.clone())
                };
                let history = cascade.events_until(age, has_marks);
                let forecast = run_forecast(
                    &fit_process(&history, &options),
                    &history,
                    f64::INFINITY,
                    400,
                );
                let actual_count = cascade.times.len() - history.times.len();
                println!(
                    "{name} at {age} s, {family:?}, marks {has_marks}: {} to {}, median {}; actual {actual_count}",
                    forecast.low, forecast.high, forecast.median
                );
                assert!(forecast.mean.is_finite() && forecast.high.is_finite());
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn miyagi_forecast_interval_covers_second_week() {
    let quakes = Catalogue::read("miyagi_2003");
    let history = quakes.events_until(5.0, true);
    let later_marks = &quakes.marks[quakes.count_until(5.0)..quakes.count_until(12.0)];
    assert_eq!(later_marks.iter().filter(|&&mark| mark >= 2.5).count(), 79);
    for family in [Family::Auto, Family::PowerLaw] {
        let options = FitOptions {
            min_mark: Some(2.5),
            ..options_for_family(family.clone())
        };
        let forecast = run_forecast(&fit_process(&history, &options), &history, 7.0, 2000);
        println!("Miyagi, {family:?}: {forecast:?}");
        assert!((forecast.low..=forecast.high).contains(&79.0));
    }
}

/// From the start of 2017, each of 156 weeks is forecast from the preceding events. The process is refitted
/// every 13 weeks.
#[test]
#[ignore = "needs ../shared"]
fn japan_weekly_forecast_backtest_has_expected_coverage() {
    let quakes = Catalogue::read("japan_quakes");
    let week_start = |week: u32| 1_483_228_800.0 + 7.0 * DAY * f64::from(week);
    for (family, expected_coverage) in [
        (Family::Auto, 0.7..0.9),
        (Family::Exponentials(1), 0.6..0.9),
    ] {
        let (mut below_count, mut above_count, mut mean_width, mut mean_error) = (0, 0, 0.0, 0.0);
        for quarter in (0..156).step_by(13) {
            let process = fit_process(
                &quakes.events_until(week_start(quarter), true),
                &backtest_options(family.clone()),
            );
            for week in quarter..quarter + 13 {
                let history = quakes.events_until(week_start(week), true);
                let forecast = run_forecast(&process, &history, 7.0 * DAY, 1000);
                let actual_count =
                    (quakes.count_until(week_start(week + 1)) - history.times.len()) as f64;
                below_count += u32::from(actual_count < forecast.low);
                above_count += u32::from(actual_count > forecast.high);
                mean_width += (forecast.high - forecast.low) / 156.0;
                mean_error += (actual_count - forecast.median).abs() / 156.0;
            }
        }
        let coverage = 1.0 - f64::from(below_count + above_count) / 156.0;
        println!(
            "Japan, {family:?}: covers {coverage:.3}, {below_count} below, {above_count} above, width {mean_width:.1}, error {mean_error:.2}"
        );
        assert!(expected_coverage.contains(&coverage));
    }
}

fn read_log(name: &str) -> EventLog {
    let path = crate::data(&format!("hawkes/{name}.csv"));
    read_events(path, &ReadOptions::default()).unwrap().data
}

fn score_per_event(process: &Hawkes, events: &Events) -> f64 {
    let goodness = process.goodness_of_fit(events).unwrap();
    goodness.log_likelihood / goodness.events as f64
}

/// For each of `origins` and each dimension, whether the 80% interval from the earlier `events`
/// covers the count within `horizon`.
fn backtest(
    process: &Hawkes,
    events: &Events,
    origins: impl Iterator<Item = f64>,
    horizon: f64,
) -> Vec<bool> {
    let count_until = |end: f64| events.times.partition_point(|&time| time <= end);
    let options = ForecastOptions {
        runs: 400,
        ..Default::default()
    };
    let mut outcomes = Vec::new();
    for origin in origins {
        let later = count_until(origin)..count_until(origin + horizon);
        let history = Events {
            dimensions: events.dimensions.get(..later.start).unwrap_or_default(),
            ..Events::new(&events.times[..later.start], f64::NEG_INFINITY, origin)
        };
        let forecasts = process.forecast(&history, horizon, &options, Exec::default());
        for (dimension, forecast) in (0..).zip(forecasts.unwrap()) {
            let is_member =
                |&event: &usize| *events.dimensions.get(event).unwrap_or(&0) == dimension;
            let count = later.clone().filter(is_member).count() as f64;
            outcomes.push((forecast.low..=forecast.high).contains(&count));
        }
    }
    outcomes
}

fn assert_nominal_coverage(name: &str, outcomes: &[bool]) {
    let coverage = crate::mean(outcomes.iter().map(|&is_covered| f64::from(is_covered)));
    println!("{name}: covers {coverage:.3} of {}", outcomes.len());
    assert!(NOMINAL_COVERAGE.contains(&coverage));
}

#[test]
#[ignore = "needs ../shared"]
fn california_default_fit_beats_published_etas() {
    let process = fit_process(
        &read_log("scedc_30/train").events(5479.0, 16_071.0),
        &FitOptions::default(),
    );
    let score = score_per_event(
        &process,
        &read_log("scedc_30/test").events(16_071.0, 18_262.0),
    );
    println!(
        "scedc_30: {score:.4} per event, branching ratio {:.3}",
        process.branching_ratio()
    );
    assert!(score >= 1.92 && process.branching_ratio() < 1.0);
}

/// Each test day has a forecast of one minute every half hour.
#[test]
#[ignore = "needs ../shared"]
fn order_flow_default_fit_scores_and_covers() {
    let options = backtest_options(Family::Auto);
    let process = fit_process(
        &read_log("bund/train").events(f64::NEG_INFINITY, f64::INFINITY),
        &options,
    );
    let test = read_log("bund/test");
    let score = score_per_event(&process, &test.events(f64::NEG_INFINITY, f64::INFINITY));
    println!("bund: {score:.4} per event");
    assert!(score >= 1.03);
    let mut outcomes = Vec::new();
    for day in 0..2 {
        let is_member = |&event: &usize| test.sequences.codes[event] == day;
        let log = test.select(&Vec::from_iter((0..test.times.len()).filter(is_member)));
        let origins = (1..28).map(|index| 1800.0 * f64::from(index) - 700.0);
        outcomes.extend(backtest(
            &process,
            &log.events(f64::NEG_INFINITY, f64::INFINITY),
            origins,
            60.0,
        ));
    }
    assert_nominal_coverage("bund", &outcomes);
}

/// Each week of 2017 is forecast from the preceding events, by a process fitted to 2014 to 2016.
#[test]
#[ignore = "needs ../shared"]
fn theft_weekly_forecasts_cover() {
    let train = read_log("nyc_vehicle_thefts/train").times;
    let process = fit_process(&Events::at(&train), &backtest_options(Family::Auto));
    let times = [train, read_log("nyc_vehicle_thefts/test").times].concat();
    let origins = (0..52).map(|week| 1_483_228_799.0 + 7.0 * DAY * f64::from(week));
    assert_nominal_coverage(
        "NYC thefts",
        &backtest(&process, &Events::at(&times), origins, 7.0 * DAY),
    );
}
