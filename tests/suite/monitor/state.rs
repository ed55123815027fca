//! The monitor's clock, eviction, alerts and validation.

use std::collections::BTreeSet;

use cascadence::cascade::{ForecastOptions, ForecastStatus, ModelKind};

use super::*;

#[test]
fn each_live_cascade_is_forecast_at_each_interval_until_its_horizon() {
    let events = simulate_events(60, 2.0 * HOUR + 1.0, 2, |_| 1.0);
    let mut monitor = create_monitor(
        3.0 * HOUR,
        MonitorOptions {
            keep: vec!["title".into()],
            ..Default::default()
        },
    );
    let refreshes = feed_events(&mut monitor, &events);
    assert!(refreshes.len() > 40 && monitor.live_count() < 5);
    for (index, refresh) in refreshes.iter().enumerate() {
        assert_eq!(refresh.time, START + 3.0 * HOUR * index as f64);
        let is_live_root =
            |event: &&Event| event.index == 0 && (0.0..DAY).contains(&(refresh.time - event.time));
        let expected = events.iter().filter(is_live_root).map(|root| {
            (
                format!("c{}", root.cascade),
                format!("<b>Post {}", root.format_id(0)),
            )
        });
        let actual = refresh
            .forecasts
            .iter()
            .map(|row| (row.id.clone(), row.kept.concat()));
        assert_eq!(BTreeSet::from_iter(actual), BTreeSet::from_iter(expected));
    }
}

#[test]
fn late_row_does_not_restart_an_evicted_cascade() {
    let mut monitor = create_monitor(HOUR, MonitorOptions::default());
    push_post(&mut monitor, "old", START);
    monitor.advance_to(START + 2.0 * DAY).unwrap();
    // The refreshes stop when no cascade is live.
    assert_eq!(poll_all(&mut monitor).len(), 25);
    push_post(&mut monitor, "old", START + 2.0 * DAY);
    assert_eq!(
        (
            monitor.live_count(),
            monitor.row_count(),
            monitor.expired_row_count()
        ),
        (0, 2, 1)
    );
}

#[test]
fn rows_dated_in_the_future_change_no_refresh() {
    let events = simulate_events(40, HOUR, 3, |_| 1.0);
    let collect_forecasts = |events: &[Event]| {
        let refreshes = feed_events(
            &mut create_monitor(2.0 * HOUR, MonitorOptions::default()),
            events,
        );
        let rows = refreshes.into_iter().flat_map(|refresh| refresh.forecasts);
        Vec::from_iter(rows.map(|row| (row.id, row.forecast.age, row.forecast.growth)))
    };
    let expected = collect_forecasts(&events);
    for (position, count, offset) in [
        (0, 1, 365.0 * DAY),
        (300, 1, 9.0 * HOUR),
        (300, 8, 365.0 * DAY),
        (events.len(), 6, 30.0 * DAY),
    ] {
        let time = events[position.min(events.len() - 1)].time + offset;
        let outliers = (0..count).map(|index| Event {
            cascade: 900 + index,
            index: 0,
            parent_index: None,
            time,
        });
        let mut corrupted = events.clone();
        corrupted.splice(position..position, outliers);
        let mut actual = collect_forecasts(&corrupted);
        actual.retain(|(id, ..)| id != "c900");
        assert!(actual == expected, "{count} rows at {position}");
    }
}

#[test]
fn clock_recovers_from_a_confirmed_false_jump() {
    let mut monitor = create_monitor(HOUR, MonitorOptions::default());
    push_post(&mut monitor, "first", START);
    monitor.advance_to(START + 100.0 * DAY).unwrap();
    poll_all(&mut monitor);
    for index in 0..1100 {
        push_post(
            &mut monitor,
            &format!("c{}", index / 100),
            START + 10.0 * f64::from(index),
        );
    }
    assert_eq!(monitor.time(), Some(START + 10_990.0));
    assert_eq!(poll_all(&mut monitor)[0].forecasts.len(), 11);
}

#[test]
fn repeated_rows_do_not_grow_the_state() {
    let events = simulate_events(5, 60.0, 1, |_| 0.0);
    let mut monitor = create_monitor(DAY, MonitorOptions::default());
    let empty_size = monitor.to_bytes().unwrap().len();
    let mut measure_after = |count: usize| {
        feed_events(&mut monitor, &vec![events.clone(); count].concat());
        monitor.to_bytes().unwrap().len() - empty_size
    };
    let (size, later_size) = (measure_after(1), measure_after(200));
    assert!(later_size < 2 * size, "{size}, {later_size}");
}

#[test]
fn alert_is_raised_once_at_the_first_refresh_that_reaches_the_probability() {
    let options = MonitorOptions {
        reach: vec![30.0, 15.0],
        alert_probability: 0.6,
        ..Default::default()
    };
    let events = simulate_events(60, HOUR, 5, |_| 1.0);
    let refreshes = feed_events(&mut create_monitor(HOUR, options.clone()), &events);
    let mut alerted = BTreeSet::new();
    for refresh in &refreshes {
        let mut expected = BTreeSet::new();
        for (row, size) in refresh
            .forecasts
            .iter()
            .flat_map(|row| [(row, 15), (row, 30)])
        {
            if row.forecast.reach_probability(size.into()) >= Some(0.6)
                && alerted.insert((&row.id, size))
            {
                expected.insert((&row.id, size));
            }
        }
        let mut actual = Vec::from_iter(
            refresh
                .alerts
                .iter()
                .map(|alert| (&alert.cascade.id, alert.reach as u32)),
        );
        actual.sort();
        assert_eq!(actual, Vec::from_iter(expected));
    }
    assert!((10..100).contains(&alerted.len()), "{}", alerted.len());

    let top_refreshes = feed_events(
        &mut create_monitor(
            HOUR,
            MonitorOptions {
                top: Some(1),
                ..options
            },
        ),
        &events,
    );
    assert!(
        top_refreshes
            .iter()
            .map(|refresh| &refresh.alerts)
            .eq(refreshes.iter().map(|refresh| &refresh.alerts))
    );
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let mut monitor = create_monitor(1000.0 * DAY, MonitorOptions::default());
    feed_events(&mut monitor, &simulate_events(600, 10.0, 6, |_| 0.0));
    let forecast = |count| {
        monitor
            .forecast(
                &ForecastOptions::default(),
                cascadence::Exec::threads(count),
            )
            .unwrap()
    };
    assert_eq!(forecast(1).len(), 600);
    assert!(forecast(1) == forecast(3));
}

#[test]
fn responses_without_a_root_have_no_forecast_until_it_arrives() {
    let mut monitor = create_monitor(HOUR, MonitorOptions::default());
    let get_status = |monitor: &Monitor| {
        monitor
            .forecast_cascade("a", &ForecastOptions::default())
            .unwrap()[0]
            .forecast
            .status
    };
    monitor
        .push(&MonitorRow::event("a", "bob", Some("ann"), START + 60.0))
        .unwrap();
    monitor
        .push(&MonitorRow::event("a", "eve", Some("bob"), START + 900.0))
        .unwrap();
    assert_eq!(get_status(&monitor), ForecastStatus::NoRoot);
    push_post(&mut monitor, "a", START);
    assert!(get_status(&monitor).has_forecast());
}

#[test]
fn invalid_rows_are_rejected_and_not_stored() {
    let mut monitor = Monitor::new(load_snapshot_model(), MonitorOptions::default()).unwrap();
    let valid = MonitorRow::snapshot("a", Some(START), START + HOUR, 5);
    monitor.push(&valid).unwrap();
    let expected = monitor.to_bytes().unwrap();
    let with_covariates = |values: &[&str]| {
        let mut row = valid.clone();
        row.covariates = values.iter().map(|&value| value.into()).collect();
        row
    };
    for (row, fragment) in [
        (
            MonitorRow::snapshot("a", Some(START), f64::NAN, 5),
            "`time` must be finite",
        ),
        (
            MonitorRow::snapshot("a", Some(START + 1.0), START + HOUR, 5),
            "has both",
        ),
        (
            MonitorRow::snapshot("", None, START, 5),
            "must not be empty",
        ),
        (
            MonitorRow::event("b", "ann", None, START),
            "count snapshots",
        ),
        (with_covariates(&["high"]), "\"signal\" is numeric"),
        (with_covariates(&["1", "2"]), "have 1 values"),
    ] {
        assert_error_contains(monitor.push(&row), fragment);
    }
    assert!(monitor.to_bytes().unwrap() == expected);
}

#[test]
fn invalid_options_and_models_are_rejected() {
    let defaults = MonitorOptions::default;
    for (options, name) in [
        (
            MonitorOptions {
                every: Some(0.0),
                ..defaults()
            },
            "every",
        ),
        (
            MonitorOptions {
                every: Some(1e-3),
                ..defaults()
            },
            "every",
        ),
        (
            MonitorOptions {
                top: Some(0),
                ..defaults()
            },
            "top",
        ),
        (
            MonitorOptions {
                reach: vec![0.0],
                ..defaults()
            },
            "reach",
        ),
        (
            MonitorOptions {
                alert_probability: 50.0,
                ..defaults()
            },
            "alert_probability",
        ),
    ] {
        assert_eq!(
            Monitor::new(load_snapshot_model(), options)
                .unwrap_err()
                .parameter(),
            Some(name)
        );
    }
    assert_error_contains(
        Monitor::new(train_quick_model(ModelKind::Size), defaults()),
        "must be a live model",
    );
    assert_error_contains(
        create_monitor(HOUR, defaults()).replace_model(load_snapshot_model()),
        "must be trained on events",
    );
}
