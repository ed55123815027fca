//! Rolling scores, recalibration and drift.

use cascadence::cascade::{Drift, RollingScores};

use super::*;

/// Returns the refreshes of a feed with 144 cascades a day, until its last cascade has matured.
fn run_to_completion(monitor: &mut Monitor, events: &[Event]) -> Vec<Refresh> {
    let mut refreshes = feed_events(monitor, events);
    monitor
        .advance_to(events.last().unwrap().time + 2.0 * DAY)
        .unwrap();
    refreshes.extend(poll_all(monitor));
    refreshes
}

fn create_quiet_monitor() -> Monitor {
    create_monitor(
        12.0 * HOUR,
        MonitorOptions {
            top: Some(1),
            ..Default::default()
        },
    )
}

fn list_drifts(refreshes: &[Refresh]) -> Vec<(f64, Drift)> {
    refreshes
        .iter()
        .filter_map(|refresh| Some((refresh.time, refresh.drift?)))
        .collect()
}

#[test]
fn rolling_scores_equal_those_of_an_evaluation() {
    let events = simulate_events(288, 600.0, 7, |_| 1.0);
    let refreshes = run_to_completion(&mut create_quiet_monitor(), &events);
    let scores: Vec<RollingScores> = refreshes
        .iter()
        .filter_map(|refresh| refresh.scores)
        .collect();
    let data = parse_complete_events(&events);
    let evaluation = EVENT_MODEL.evaluate(&data, single_thread()).unwrap();
    let actual = scores.last().unwrap().model;
    assert_eq!(actual.cascade_count, 288);
    assert_close(actual.msle, evaluation.error.msle, 1e-12);
    assert_close(actual.bias, evaluation.bias, 1e-12);
    assert_close(actual.coverage, evaluation.coverage, 1e-12);

    let periods = evaluation.score_by_period(&data, DAY).unwrap();
    assert_eq!(
        Vec::from_iter(
            periods
                .iter()
                .map(|period| (period.start, period.scores.cascade_count))
        ),
        [(START, 144), (START + DAY, 144)]
    );
    assert_close(
        periods[0].scores.msle.midpoint(periods[1].scores.msle),
        actual.msle,
        1e-12,
    );
    assert_close(
        periods[0]
            .scores
            .adjusted_coverage
            .midpoint(periods[1].scores.adjusted_coverage),
        actual.adjusted_coverage,
        1e-12,
    );
    assert_error_contains(evaluation.score_by_period(&data, 0.0), "period");
}

#[test]
fn stationary_feed_has_no_drift_and_nominal_coverage() {
    let refreshes = run_to_completion(
        &mut create_quiet_monitor(),
        &simulate_events(4600, 600.0, 8, |_| 1.0),
    );
    assert_eq!(list_drifts(&refreshes), []);
    let scores = refreshes
        .iter()
        .filter_map(|refresh| refresh.scores)
        .skip(10);
    let coverages = Vec::from_iter(scores.map(|scores| scores.calibrated.adjusted_coverage));
    assert!(coverages.len() > 50);
    assert_close(
        coverages.iter().sum::<f64>() / coverages.len() as f64,
        0.8,
        0.03,
    );
}

#[test]
fn shifted_growth_raises_one_drift_and_intervals_recover() {
    for (scale, expected) in [(4.0, Drift::Underprediction), (0.4, Drift::Overprediction)] {
        let events = simulate_events(
            1600,
            600.0,
            9,
            |cascade| if cascade < 288 { 1.0 } else { scale },
        );
        let mut monitor = create_quiet_monitor();
        let refreshes = run_to_completion(&mut monitor, &events);
        let [(time, drift)] = list_drifts(&refreshes)[..] else {
            panic!("{:?}", list_drifts(&refreshes))
        };
        assert_eq!((drift, monitor.drift()), (expected, Some(expected)));
        // The first shifted cascade starts after two days, and matures after three.
        assert!(
            (3.0..=4.0).contains(&((time - START) / DAY)),
            "{}",
            (time - START) / DAY
        );
        let scores = monitor.scores().unwrap();
        assert!(scores.model.adjusted_coverage < 0.75, "{scores:?}");
        assert_close(scores.calibrated.adjusted_coverage, 0.8, 0.05);
    }
}

#[test]
fn more_dispersed_growth_raises_drift() {
    let events = simulate_events(400, 600.0, 10, |cascade| [0.2, 5.0][cascade % 2]);
    let drifts = list_drifts(&run_to_completion(&mut create_quiet_monitor(), &events));
    assert!(
        matches!(drifts[..], [(_, Drift::Overconfidence)]),
        "{drifts:?}"
    );
}

#[test]
fn replacing_the_model_retains_cascades_and_alerts_and_restarts_the_scores() {
    let events = simulate_events(600, 600.0, 11, |_| 4.0);
    let (earlier, later) = events.split_at(events.len() / 2);
    let options = MonitorOptions {
        reach: vec![30.0],
        ..Default::default()
    };
    let mut monitor = create_monitor(6.0 * HOUR, options);
    feed_events(&mut monitor, earlier);
    assert!(monitor.drift().is_some());
    let mut unchanged = monitor.clone();
    monitor.replace_model(EVENT_MODEL.clone()).unwrap();
    assert_eq!(
        (monitor.drift(), monitor.scores(), monitor.live_count()),
        (None, None, unchanged.live_count())
    );
    let switch_time = monitor.time().unwrap();

    let list_alerts = |monitor: &mut Monitor| {
        let alerts = run_to_completion(monitor, later)
            .into_iter()
            .flat_map(|refresh| refresh.alerts);
        Vec::from_iter(alerts.map(|alert| alert.cascade.id))
    };
    assert_eq!(list_alerts(&mut monitor), list_alerts(&mut unchanged));
    let is_scored = |event: &&Event| event.index == 0 && event.time + HOUR >= switch_time;
    assert_eq!(
        monitor.scores().unwrap().model.cascade_count,
        events.iter().filter(is_scored).count()
    );
}
