//! Saved states of a monitor.

use cascadence::io::{Platform, ReadOptions};
use serde_json::{Value, json};

use super::*;
use crate::fixtures::assert_all_versions_load;
use crate::snapshots::{Process, simulate_polls};

#[test]
fn resumed_monitor_continues_identically() {
    let events = simulate_events(250, 900.0, 12, |_| 3.0);
    let options = MonitorOptions {
        reach: vec![30.0],
        keep: vec!["title".into()],
        ..Default::default()
    };
    let mut monitor = create_monitor(5.0 * HOUR, options);
    let expected = feed_events(&mut monitor.clone(), &events);
    assert!(expected.iter().any(|refresh| refresh.drift.is_some()));
    let mut actual = Vec::new();
    for part in [&events[..2]]
        .into_iter()
        .chain(events[2..].chunks(events.len() / 5))
    {
        actual.extend(feed_events(&mut monitor, part));
        monitor = Monitor::from_bytes(&monitor.to_bytes().unwrap()).unwrap();
    }
    assert!(actual == expected);
}

/// Runs the monitor until all its cascades have matured.
fn record_results(mut monitor: Monitor) -> Value {
    let counts = [
        monitor.row_count(),
        monitor.expired_row_count(),
        monitor.live_count() as u64,
    ];
    let time = monitor.time().unwrap();
    monitor.advance_to(time + 2.0 * DAY).unwrap();
    // Adding 1 gives values near 0 an absolute tolerance.
    let record_refresh = |refresh: Refresh| {
        let rows = refresh.forecasts.iter().map(|row| {
            json!([
                row.id,
                row.kept,
                row.forecast.observed,
                row.forecast.expected_size() + 1.0
            ])
        });
        let scores = refresh
            .scores
            .map(|scores| json!([scores.model.cascade_count, scores.model.msle + 1.0]));
        let alerts = refresh.alerts.iter().map(|alert| &alert.cascade.id);
        json!([
            refresh.time,
            Vec::from_iter(rows),
            Vec::from_iter(alerts),
            scores
        ])
    };
    json!({"counts": counts, "time": time, "refreshes": Vec::from_iter(poll_all(&mut monitor).into_iter().map(record_refresh))})
}

fn create_fixture_options(keep: &str) -> MonitorOptions {
    MonitorOptions {
        every: Some(6.0 * HOUR),
        top: Some(3),
        reach: vec![100.0],
        keep: vec![keep.into()],
        ..Default::default()
    }
}

#[test]
fn monitor_of_snapshots_loads() {
    let build = || {
        let mut monitor =
            Monitor::new(load_snapshot_model(), create_fixture_options("signal")).unwrap();
        let text = simulate_polls(Process::Saturating { scale: 100.0 }, 140, 1);
        let mut lines = Vec::from_iter(text.split_inclusive('\n'));
        // The times have equal lengths, so they sort as text.
        lines[1..].sort_by_key(|line| line.split(',').nth(2));
        feed_text(
            &mut monitor,
            &lines[..lines.len() * 9 / 10].concat(),
            &CascadeFormat::default(),
        );
        monitor
    };
    assert_all_versions_load("monitor-snapshots", build, record_results);
}

#[test]
fn monitor_of_threads_loads() {
    let build = || {
        // Every cascade grows only just before the horizon, so that the model is small.
        let mut events = simulate_events(24, HOUR, 1, |_| 0.0);
        for cascade in 0..24 {
            let time = START + HOUR * cascade as f64 + DAY - 1e-3;
            events.extend((100..120 + cascade % 2).map(|index| Event {
                cascade,
                index,
                parent_index: Some(0),
                time,
            }));
        }
        events.retain(|event| event.index == 0 || event.index >= 100);
        let options = quick_train_options(cascadence::cascade::ModelKind::Live);
        let model = train(
            &parse_complete_events(&events),
            None,
            &options,
            single_thread(),
        )
        .unwrap();
        let mut monitor = Monitor::new(model, create_fixture_options("body")).unwrap();
        let format_line = |event: &Event| {
            let name = |index| {
                format!(
                    "t{}_{}",
                    if index == 0 { 3 } else { 1 },
                    event.format_id(index)
                )
            };
            let mut record = json!({"id": event.format_id(event.index), "name": name(event.index), "author": format!("u{}", event.index), "created_utc": event.time, "title": "Title"});
            if let Some(index) = event.parent_index {
                (record["link_id"], record["parent_id"], record["body"]) =
                    (json!(name(0)), json!(name(index)), json!(name(event.index)));
            }
            format!("{record}\n")
        };
        let text = String::from_iter(
            simulate_events(20, 2.0 * HOUR, 2, |_| 1.0)[..160]
                .iter()
                .map(format_line),
        );
        let read = ReadOptions {
            platform: Some(Platform::Reddit),
            ..Default::default()
        };
        feed_text(
            &mut monitor,
            &text,
            &CascadeFormat {
                read,
                ..Default::default()
            },
        );
        monitor
    };
    assert_all_versions_load("monitor-threads", build, record_results);
}
