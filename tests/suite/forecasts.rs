//! The live model, which forecasts a distribution from any age to any horizon.

use std::sync::LazyLock;

use cascadence::Exec;
use cascadence::cascade::*;
use cascadence::io::{CascadeFormat, Stored};
use rand::RngExt;

use crate::common::*;

pub const HOUR: f64 = 3600.0;
pub const DAY: f64 = 86_400.0;

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let options = TrainOptions {
        horizon: DAY,
        ..Default::default()
    };
    train(&simulate_dataset(500, 1), None, &options, Exec::default()).unwrap()
});

fn create_options_at_age(age: f64) -> ForecastOptions {
    ForecastOptions {
        age: Some(age),
        ..Default::default()
    }
}

fn get_growth(forecast: &Forecast) -> &Growth {
    forecast.growth.as_ref().unwrap()
}

fn get_distribution(forecast: &Forecast) -> &Distribution {
    get_growth(forecast).distribution.as_ref().unwrap()
}

/// Formats as CSV the events for which `predicate(publication time, event time)` is true.
pub fn format_events_where(data: &Dataset, predicate: impl Fn(f64, f64) -> bool) -> String {
    let mut text = String::from("cascade,user,parent,time\n");
    for cascade in &data.cascades {
        let start = cascade.published.unwrap();
        let root_event = (cascade.root_user(), None, 0.0);
        for (user, parent, age) in [root_event].into_iter().chain(cascade.reshares()) {
            if predicate(start, start + age) {
                let parent = parent.map_or(String::new(), |parent| format!("u{parent}"));
                text += &format!("{},u{user},{parent},{}\n", cascade.id, start + age);
            }
        }
    }
    text
}

fn parse_event_table(text: String) -> Dataset {
    parse_cascades(text, &Default::default()).unwrap()
}

#[test]
fn one_model_is_accurate_and_calibrated_at_every_age_and_horizon() {
    let test_data = simulate_dataset(600, 2);
    assert_eq!(MODEL.window(), HOUR);
    for age in [120.0, 600.0, HOUR, 4.0 * HOUR] {
        for horizon in [1.5 * age, 6.5 * HOUR, DAY] {
            let options = EvaluateOptions {
                age: Some(age),
                horizon: Some(horizon),
                top: None,
            };
            let scores = MODEL
                .evaluate_at(&test_data, &options, Exec::default())
                .unwrap();
            let (_, size_baseline) = scores.baselines[0];
            let distribution = scores.distribution.unwrap();
            assert!(scores.error.msle < size_baseline.msle, "{age} to {horizon}");
            if horizon == DAY {
                assert!(scores.ranking.model.correlation > scores.ranking.by_size.correlation);
            }
            assert_close(scores.bias, 0.0, 0.15);
            assert_close(distribution.mean_ratio, 1.0, 0.15);
            assert!(scores.coverage >= 0.75, "{age} to {horizon}");
            for point in distribution.calibration {
                assert_close(point.share, point.level, 0.09);
            }
        }
    }
}

#[test]
fn distribution_is_monotone_in_the_horizon() {
    let (data, mut rng) = (simulate_dataset(30, 3), create_rng(1));
    for _ in 0..8 {
        let age = DAY * 2f64.powf(rng.random_range(-11.0..-0.1));
        let horizon = |_| age * (DAY / age).powf(rng.random_range(0.001..1.0));
        let mut horizons: Vec<f64> = (0..40).map(horizon).chain([DAY]).collect();
        horizons.sort_by(f64::total_cmp);
        let options = ForecastOptions {
            horizons,
            ..create_options_at_age(age)
        };
        let forecasts = MODEL.forecast(&data, &options, single_thread()).unwrap();
        for [near, far] in forecasts.array_windows() {
            if near.cascade != far.cascade {
                continue;
            }
            let compute_statistics = |forecast: &Forecast| {
                let (growth, distribution) = (get_growth(forecast), get_distribution(forecast));
                let mut statistics = vec![
                    growth.increment,
                    growth.low,
                    growth.high,
                    distribution.mean(),
                ];
                statistics.extend([0.02, 0.5, 0.995].map(|level| distribution.quantile(level)));
                statistics
                    .extend([1.0, 7.0, 60.0].map(|count| distribution.chance_of_at_least(count)));
                statistics
            };
            for (near, far) in compute_statistics(near)
                .into_iter()
                .zip(compute_statistics(far))
            {
                assert!(0.0 <= near && near <= far + 1e-9, "{near} then {far}");
            }
        }
    }
}

#[test]
fn tail_probabilities_quantiles_and_mean_are_consistent() {
    for age in [300.0, 20.0 * HOUR] {
        for forecast in MODEL
            .forecast(
                &simulate_dataset(20, 4),
                &create_options_at_age(age),
                single_thread(),
            )
            .unwrap()
        {
            let distribution = get_distribution(&forecast);
            let thresholds = (1..=distribution.quantile(1.0) as u32).map(f64::from);
            let sum: f64 = thresholds
                .map(|count| distribution.chance_of_at_least(count))
                .sum();
            assert_close(distribution.mean(), sum, 1e-6 * (1.0 + sum));
            assert_eq!(distribution.chance_of_at_least(0.0), 1.0);
            for level in [0.1, 0.5, 0.93] {
                let count = distribution.quantile(level);
                assert!(distribution.chance_of_at_least(count) >= 1.0 - level - 1e-9);
                assert!(distribution.chance_of_at_least(count + 1.0) <= 1.0 - level + 1e-9);
            }
        }
    }
}

#[test]
fn forecast_ignores_events_after_the_requested_age_or_time() {
    let (data, mut rng) = (simulate_dataset(150, 5), create_rng(2));
    let complete = parse_event_table(format_events_where(&data, |_, _| true));
    for _ in 0..6 {
        let age = f64::from(rng.random_range(30..40_000));
        let truncated =
            parse_event_table(format_events_where(&data, |start, time| time - start < age));
        let forecast = |data| {
            MODEL
                .forecast(data, &create_options_at_age(age), single_thread())
                .unwrap()
        };
        assert_eq!(forecast(&truncated), forecast(&complete));

        let now = 1_700_000_000.0 + f64::from(rng.random_range(200_000..2_000_000));
        let truncated = parse_event_table(format_events_where(&data, |_, time| time <= now));
        let options = ForecastOptions {
            now: Some(now),
            ahead: vec![600.0],
            horizons: vec![DAY],
            top: Some(50),
            ..Default::default()
        };
        let forecast = |data| MODEL.forecast(data, &options, single_thread()).unwrap();
        assert!(forecast(&truncated).iter().any(|row| row.growth.is_some()));
        assert_eq!(forecast(&truncated), forecast(&complete));
    }
}

#[test]
fn cascade_younger_than_the_window_is_forecast_from_its_current_age() {
    let data = simulate_dataset(200, 6);
    let last = data.cascades.last().unwrap();
    let now = last.published.unwrap() + 480.0;
    let mut ongoing = parse_event_table(format_events_where(&data, |_, time| time <= now));
    ongoing.set_observed_until(now);

    let forecasts = MODEL
        .forecast(&ongoing, &Default::default(), single_thread())
        .unwrap();
    let youngest = forecasts.last().unwrap();
    assert_eq!(
        (youngest.age, youngest.observed),
        (480.0, last.reshares_before(480.5))
    );
    let predicted = *MODEL
        .predict_dataset(&ongoing, single_thread())
        .unwrap()
        .last()
        .unwrap();
    assert_eq!(predicted.increment, get_growth(youngest).increment);
    assert!(forecasts[0].age > DAY && forecasts[0].growth.is_none());

    // If it is treated as one hour old, the cascade appears to have been inactive for 52 minutes.
    ongoing.set_observed_until(f64::INFINITY);
    let predicted_at_window = *MODEL
        .predict_dataset(&ongoing, single_thread())
        .unwrap()
        .last()
        .unwrap();
    assert!(predicted.increment > 3.0 * predicted_at_window.increment);

    ongoing.set_observed_until(now);
    let window_predictions = train_quick_model(ModelKind::Size)
        .predict_dataset(&ongoing, single_thread())
        .unwrap();
    assert!(window_predictions[199].increment.is_nan() && window_predictions[198].increment >= 0.0);
}

#[test]
fn requests_outside_the_supported_range_get_no_forecast() {
    let data = simulate_dataset(3, 7);
    let options = ForecastOptions {
        horizons: vec![60.0, 2.0 * DAY, DAY],
        ..create_options_at_age(HOUR)
    };
    let check_coverage = |model: &Model, options| -> Vec<bool> {
        let forecasts = model.forecast(&data, options, single_thread()).unwrap();
        forecasts[..3]
            .iter()
            .map(|row| row.growth.is_some())
            .collect()
    };
    assert_eq!(check_coverage(&MODEL, &options), [false, false, true]);
    assert_eq!(
        check_coverage(&train_quick_model(ModelKind::Size), &options),
        [false, false, true]
    );
    assert_eq!(
        check_coverage(&MODEL, &create_options_at_age(1.0)),
        [false; 3]
    );
    let beyond_horizon = EvaluateOptions {
        horizon: Some(2.0 * DAY),
        ..Default::default()
    };
    assert_error_contains(
        MODEL.evaluate_at(&data, &beyond_horizon, single_thread()),
        "did not cover",
    );

    let relative = parse_event_table("cascade,user,parent,time\n1,a,,0\n1,b,a,5\n".into());
    assert_error_contains(
        MODEL.forecast(&relative, &Default::default(), single_thread()),
        "give `age`",
    );
}

#[test]
fn status_gives_the_reason_for_a_missing_forecast() {
    let data = simulate_dataset(1, 7);
    let get_status = |model: &Model, age: f64, horizon: f64| {
        let options = ForecastOptions {
            now: Some(data.cascades[0].published.unwrap() + age),
            horizons: vec![horizon],
            ..Default::default()
        };
        let forecast = model
            .forecast(&data, &options, single_thread())
            .unwrap()
            .remove(0);
        assert_eq!(forecast.status.has_forecast(), forecast.growth.is_some());
        forecast.status.name()
    };
    assert_eq!(get_status(&MODEL, HOUR, DAY), "ok");
    assert_eq!(get_status(&MODEL, -5.0, DAY), "not started");
    assert_eq!(get_status(&MODEL, 5.0, DAY), "too young");
    assert_eq!(get_status(&MODEL, 2.0 * HOUR, HOUR), "expired");
    assert_eq!(get_status(&MODEL, 2.0 * DAY, 3.0 * DAY), "expired");
    assert_eq!(get_status(&MODEL, HOUR, 2.0 * DAY), "unsupported horizon");
    let window_model = train_quick_model(ModelKind::Size);
    assert_eq!(get_status(&window_model, 600.0, DAY), "too young");
    assert_eq!(get_status(&window_model, 2.0 * HOUR, DAY), "too old");
    assert_eq!(
        get_status(&window_model, HOUR, 2.0 * HOUR),
        "unsupported horizon"
    );
}

#[test]
fn only_cascades_far_outside_the_training_range_are_extrapolated() {
    let count_extrapolated = |model: &Model, data: &Dataset| {
        let forecasts = model.forecast(data, &create_options_at_age(HOUR), single_thread());
        let statuses = forecasts.unwrap().into_iter().map(|row| row.status);
        statuses
            .filter(|&status| status == ForecastStatus::Extrapolated)
            .count()
    };
    let reshares = (1..20_000).map(|user| format!("1,u{user},a,{}\n", 1_700_000_000 + user / 6));
    let viral = parse_event_table(format!(
        "cascade,user,parent,time\n1,a,,1700000000\n{}",
        String::from_iter(reshares)
    ));
    assert_eq!(count_extrapolated(&MODEL, &viral), 1);
    assert_eq!(
        count_extrapolated(&train_quick_model(ModelKind::Size), &viral),
        1
    );
    assert!(count_extrapolated(&MODEL, &simulate_dataset(300, 13)) <= 3);
}

#[test]
fn count_labels_support_only_the_final_horizon_and_observed_ages() {
    let mut data = parse_event_table(format_events_where(
        &simulate_dataset(80, 8),
        |start, time| time - start < HOUR,
    ));
    for cascade in &mut data.cascades {
        cascade.final_size = Some(1 + 3 * cascade.reshares_before(HOUR) as u64);
    }
    let options = TrainOptions {
        label_from_count: true,
        ..TrainOptions::new(HOUR, DAY)
    };
    let model = train(&data, None, &options, single_thread()).unwrap();
    assert!(model.covers(600.0, DAY) && model.covers(HOUR, DAY));
    assert!(!model.covers(2.0 * HOUR, DAY) && !model.covers(600.0, 6.0 * HOUR));
    // The events end at the window, so any growth comes from the count labels.
    let scores = model.evaluate(&data, single_thread()).unwrap();
    assert!(scores.outcomes.iter().all(|(_, actual)| *actual > 0.0));
    assert_close(scores.bias, 0.0, 0.3);
}

#[test]
fn top_forecasts_are_sorted_by_descending_size() {
    let data = simulate_dataset(40, 9);
    let forecasts = MODEL
        .forecast(&data, &create_options_at_age(600.0), single_thread())
        .unwrap();
    let mut sizes: Vec<f64> = forecasts.iter().map(Forecast::expected_size).collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    let options = ForecastOptions {
        top: Some(5),
        ..create_options_at_age(600.0)
    };
    let top = MODEL.forecast(&data, &options, single_thread()).unwrap();
    assert_eq!(
        Vec::from_iter(top.iter().map(Forecast::expected_size)),
        sizes[..5]
    );
}

#[test]
fn explanation_sums_to_the_forecast() {
    let options = ForecastOptions {
        explain: true,
        horizons: vec![2.0 * HOUR, DAY],
        ..create_options_at_age(900.0)
    };
    let forecasts = MODEL
        .forecast(&simulate_dataset(20, 10), &options, single_thread())
        .unwrap();
    let (mut timing, mut calendar) = (0.0, 0.0);
    for forecast in &forecasts {
        let explanation = get_growth(forecast).explanation.unwrap();
        let sum = explanation.base
            + explanation.timing
            + explanation.tree
            + explanation.calendar
            + explanation.users;
        assert_close(sum, (1.0 + get_growth(forecast).increment).log2(), 1e-9);
        assert_eq!(explanation.covariates, 0.0);
        timing += explanation.timing.abs();
        calendar += explanation.calendar.abs();
    }
    // The simulation has no daily seasonality.
    assert!(timing > 5.0 * calendar);
}

#[test]
fn censored_cascades_improve_short_horizon_forecasts() {
    // At the end of the data, 30 cascades are older than the horizon and 300 are six hours old.
    let data = simulate_dataset(330, 11);
    let end = 1_700_000_000.0 + 40.0 * DAY;
    let mut text = String::from("cascade,time\n");
    for (cascade_index, cascade) in data.cascades.iter().enumerate() {
        let start =
            end - if cascade_index < 30 {
                2.0 * DAY
            } else {
                6.0 * HOUR
            } + cascade_index as f64;
        let times = cascade.reshares().map(|(_, _, age)| start + age);
        for time in [start].into_iter().chain(times).filter(|&time| time <= end) {
            text += &format!("{cascade_index},{time}\n");
        }
    }
    let mut train_data = parse_event_table(text);
    let test_data = simulate_dataset(400, 12);
    let train_and_evaluate = |train_data: &Dataset, horizon| {
        let model = train(
            train_data,
            None,
            &TrainOptions::new(600.0, DAY),
            Exec::default(),
        )
        .unwrap();
        let options = EvaluateOptions {
            horizon: Some(horizon),
            ..Default::default()
        };
        (
            model.summary().too_recent,
            model
                .evaluate_at(&test_data, &options, single_thread())
                .unwrap(),
        )
    };
    let (censored_count, with_all) = train_and_evaluate(&train_data, 3.0 * HOUR);
    assert_eq!(censored_count, 300);
    // Only 30 cascades are observed up to `DAY`, so the sampling error of the bias is about 0.2.
    assert_close(train_and_evaluate(&train_data, DAY).1.bias, 0.0, 0.5);
    train_data.cascades.truncate(30);
    train_data.set_observed_until(end);
    let (with_all, uncensored_only) = (
        with_all.error.msle,
        train_and_evaluate(&train_data, 3.0 * HOUR).1.error.msle,
    );
    assert!(
        with_all < uncensored_only,
        "{with_all} against {uncensored_only}"
    );
}

/// Cascades with two reshares in the first minute, whose later growth depends on a latent boolean.
/// `describe_cascade` maps it to the root's user, the root's covariate and the resharers' covariate.
fn generate_synthetic_dataset(
    cascade_count: usize,
    first_day: usize,
    describe_cascade: impl Fn(bool, &mut Rng) -> [String; 3],
    covariates: &[&str],
) -> Dataset {
    let mut rng = create_rng(first_day as u64);
    let mut text = String::from("cascade,user,parent,time,about\n");
    for cascade_index in 0..cascade_count {
        let start = 1_700_000_000 + 86_400 * (first_day + cascade_index);
        let is_large = rng.random_bool(0.5);
        let [root, root_covariate, resharer_covariate] = describe_cascade(is_large, &mut rng);
        text += &format!("{cascade_index},{root},,{start},{root_covariate}\n");
        for event in 0..if is_large { 33 } else { 3 } {
            let age = if event < 2 {
                30
            } else {
                rng.random_range(40_000..80_000)
            };
            let user = format!("u{first_day}-{cascade_index}-{event}");
            text += &format!(
                "{cascade_index},{user},{root},{},{resharer_covariate}\n",
                start + age
            );
        }
    }
    let format = CascadeFormat {
        covariates: covariates.iter().map(|&name| name.into()).collect(),
        ..Default::default()
    };
    let mut data = parse_cascades(text, &format).unwrap();
    data.set_observed_until(f64::INFINITY);
    data
}

fn sample_new_user(rng: &mut Rng) -> String {
    format!("r{}", rng.random::<u64>())
}

#[test]
fn numeric_categorical_and_text_covariates_reduce_the_error() {
    type DescribeCascade = fn(bool, &mut Rng) -> [String; 3];
    let sample_follower_count = |is_large: bool, rng: &mut Rng| {
        (rng.random_range(1..9) * if is_large { 1000 } else { 10 }).to_string()
    };
    let kinds: [DescribeCascade; 3] = [
        |is_large, rng| {
            let topic = if is_large { "Sport" } else { "tax law" };
            [sample_new_user(rng), topic.into(), String::new()]
        },
        |is_large, rng| {
            let word = if is_large { "BREAKING" } else { "whatever" };
            let text = format!("a {word} post about {}", sample_new_user(rng));
            [sample_new_user(rng), text, String::new()]
        },
        |is_large, rng| {
            [
                sample_new_user(rng),
                "NA".into(),
                (is_large as u8).to_string(),
            ]
        },
    ];
    let compute_msle = |describe_cascade: &dyn Fn(bool, &mut Rng) -> [String; 3],
                        names: &[&str]| {
        let train_data = generate_synthetic_dataset(120, 0, describe_cascade, names);
        let model = train(
            &train_data,
            None,
            &quick_train_options(ModelKind::Live),
            Exec::default(),
        )
        .unwrap();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(model.covariates(), names);
        let test_data = generate_synthetic_dataset(60, 200, describe_cascade, names);
        model
            .evaluate(&test_data, single_thread())
            .unwrap()
            .error
            .msle
    };
    let describe_with_followers = |is_large, rng: &mut Rng| {
        [
            sample_new_user(rng),
            sample_follower_count(is_large, rng),
            String::new(),
        ]
    };
    assert!(compute_msle(&describe_with_followers, &[]) > 3.0);
    assert!(compute_msle(&describe_with_followers, &["about"]) < 0.4);
    for describe_cascade in kinds {
        assert!(compute_msle(&describe_cascade, &["about"]) < 0.4);
    }
}

#[test]
fn missing_covariate_values_are_accepted_but_absent_or_malformed_ones_are_not() {
    let describe_with = |value: &'static str| {
        move |_, rng: &mut Rng| [sample_new_user(rng), value.into(), "7".into()]
    };
    let train_data = generate_synthetic_dataset(40, 0, describe_with("5"), &["about"]);
    let model = train(
        &train_data,
        None,
        &quick_train_options(ModelKind::Live),
        single_thread(),
    )
    .unwrap();
    let predict = |value, names| {
        model.predict_dataset(
            &generate_synthetic_dataset(2, 50, describe_with(value), names),
            single_thread(),
        )
    };
    assert!(predict("", &["about"]).unwrap()[0].increment.is_finite());
    assert_error_contains(
        predict("5", &[]),
        "the covariate \"about\", which was not given",
    );
    assert_error_contains(predict("5k", &["about"]), "cascade \"0\" has \"5k\"");
    let grouped = generate_synthetic_dataset(40, 0, describe_with("\"1,234\""), &["about"]);
    assert_error_contains(
        train(
            &grouped,
            None,
            &quick_train_options(ModelKind::Live),
            single_thread(),
        ),
        "has \"1,234\"",
    );
    assert_error_contains(
        train(
            &train_data,
            None,
            &quick_train_options(ModelKind::Stdnn),
            single_thread(),
        ),
        "only the live model",
    );
}

#[test]
fn user_history_is_used_only_after_it_was_observed() {
    let describe_by_author = |is_large: bool, _: &mut Rng| {
        [
            if is_large { "star" } else { "nobody" }.into(),
            String::new(),
            String::new(),
        ]
    };
    let train_data = generate_synthetic_dataset(120, 100, describe_by_author, &[]);
    let model = train(
        &train_data,
        None,
        &quick_train_options(ModelKind::Live),
        Exec::default(),
    )
    .unwrap();
    let compute_msle = |first_day| {
        let test_data = generate_synthetic_dataset(60, first_day, describe_by_author, &[]);
        model
            .evaluate(&test_data, single_thread())
            .unwrap()
            .error
            .msle
    };
    assert!(compute_msle(300) < 0.4);
    assert!(compute_msle(0) > 3.0);

    // A training cascade is excluded from its own history, so its root user does not change its forecast.
    let mut renamed = generate_synthetic_dataset(
        1,
        100,
        |_, _| ["other".into(), String::new(), String::new()],
        &[],
    );
    renamed.set_observed_until(f64::INFINITY);
    let forecast_first = |data: &Dataset| {
        model
            .forecast(data, &create_options_at_age(HOUR), single_thread())
            .unwrap()
            .remove(0)
    };
    assert_eq!(forecast_first(&train_data), forecast_first(&renamed));
}
