//! A monitor's forecasts equal the batch forecasts for the same rows, whatever the order of their arrival.

use std::collections::BTreeMap;

use cascadence::cascade::{Forecast, ForecastOptions, MonitorForecast, RankBy};
use cascadence::io::{Platform, ReadOptions, push_table};
use cascadence::table::Table;
use serde_json::json;

use super::*;
use crate::snapshots::{Process, simulate_polls};

/// Delays a third of the `lines` by up to two hours, roots included, and repeats a tenth.
fn disorder_lines(lines: impl Iterator<Item = (f64, String)>, rng: &mut Rng) -> Vec<String> {
    let mut arrivals = Vec::new();
    for (time, line) in lines {
        let delay = if rng.random_bool(0.33) {
            rng.random_range(0.0..2.0 * HOUR)
        } else {
            0.0
        };
        if rng.random_bool(0.1) {
            arrivals.push((time + rng.random_range(0.0..3.0 * HOUR), line.clone()));
        }
        arrivals.push((time + delay, line));
    }
    arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
    arrivals.into_iter().map(|(_, line)| line).collect()
}

/// Maps the id and the horizon of each row that has a forecast to that row.
fn index_forecasts<'a>(
    rows: impl Iterator<Item = (&'a str, &'a Forecast)>,
) -> BTreeMap<(String, u64), Forecast> {
    let to_entry = |(id, row): (&str, &Forecast)| {
        let mut row = row.clone();
        row.cascade = 0;
        ((id.to_string(), row.horizon.to_bits()), row)
    };
    rows.filter(|(_, row)| row.growth.is_some())
        .map(to_entry)
        .collect()
}

fn index_monitor_forecasts(rows: &[MonitorForecast]) -> BTreeMap<(String, u64), Forecast> {
    index_forecasts(rows.iter().map(|row| (row.id.as_str(), &row.forecast)))
}

/// Feeds `lines` in parts, with refreshes and evictions, and compares the forecasts after each part.
fn assert_equals_batch(
    model: &Model,
    header: &str,
    lines: &[String],
    format: &CascadeFormat,
    rng: &mut Rng,
) {
    let options = MonitorOptions {
        every: Some(6.0 * HOUR),
        ..Default::default()
    };
    let mut monitor = Monitor::new(model.clone(), options).unwrap();
    let format = CascadeFormat {
        covariates: model.covariates(),
        ..format.clone()
    };
    let mut text = header.to_string();
    let mut compared_count = 0;
    for part in lines.chunks(lines.len().div_ceil(4)) {
        feed_text(
            &mut monitor,
            &(header.to_string() + &part.concat()),
            &format,
        );
        text += &part.concat();
        let options = ForecastOptions {
            now: Some(monitor.time().unwrap() + [0.0, 1.0, 600.0][rng.random_range(0..3)]),
            horizons: vec![DAY],
            ahead: vec![HOUR],
            ..Default::default()
        };
        let data = parse_cascades(&text, &format).unwrap();
        let batch = model.forecast(&data, &options, single_thread()).unwrap();
        let expected = index_forecasts(
            batch
                .iter()
                .map(|row| (data.cascades[row.cascade].id.as_str(), row)),
        );
        let actual = index_monitor_forecasts(&monitor.forecast(&options, single_thread()).unwrap());
        assert_eq!(
            Vec::from_iter(actual.keys()),
            Vec::from_iter(expected.keys())
        );
        for (key, row) in &actual {
            assert_eq!(row, &expected[key], "{key:?}");
        }
        compared_count += actual.len();
        monitor = Monitor::from_bytes(&monitor.to_bytes().unwrap()).unwrap();
    }
    assert!(compared_count >= 20, "{compared_count}");
}

fn assert_events_equal_batch(
    model: &Model,
    header: &str,
    format: &CascadeFormat,
    format_line: impl Fn(&Event, &[Event]) -> String,
) {
    for seed in 0..3 {
        let mut rng = create_rng(seed);
        let events = simulate_events(30, 1.5 * HOUR, seed, |_| 1.0);
        let lines = events
            .iter()
            .map(|event| (event.time, format_line(event, &events)));
        assert_equals_batch(
            model,
            header,
            &disorder_lines(lines, &mut rng),
            format,
            &mut rng,
        );
    }
}

fn map_columns(columns: &[(&str, &str)]) -> CascadeFormat {
    let columns = columns
        .iter()
        .map(|&(role, name)| (role.into(), name.into()))
        .collect();
    CascadeFormat {
        read: ReadOptions {
            columns,
            ..Default::default()
        },
        ..Default::default()
    }
}

fn select_platform(platform: Platform) -> CascadeFormat {
    CascadeFormat {
        read: ReadOptions {
            platform: Some(platform),
            ..Default::default()
        },
        ..Default::default()
    }
}

#[test]
fn event_table_equals_batch() {
    assert_events_equal_batch(
        &EVENT_MODEL,
        HEADER,
        &CascadeFormat::default(),
        |event, _| event.format_line(),
    );
}

#[test]
fn event_table_with_starts_equals_batch() {
    let format_line = |event: &Event, _: &[Event]| {
        format!(
            "{},{}",
            START + 1.5 * HOUR * event.cascade as f64,
            event.format_line()
        )
    };
    assert_events_equal_batch(
        &EVENT_MODEL,
        &format!("start,{HEADER}"),
        &CascadeFormat::default(),
        format_line,
    );
}

#[test]
fn event_table_with_covariates_equals_batch() {
    let model = Model::load(fixture_path("model-live-4.bin")).unwrap();
    let format_line = |event: &Event, _: &[Event]| {
        let number = ["", "3", "10.5"][(event.cascade + event.index) % 3];
        format!(
            "{number},{},news at {},{}",
            ["odd", "even"][event.index % 2],
            event.cascade,
            event.format_line()
        )
    };
    assert_events_equal_batch(
        &model,
        &format!("number,category,text,{HEADER}"),
        &CascadeFormat::default(),
        format_line,
    );
}

#[test]
fn covariate_table_equals_batch() {
    let model = Model::load(fixture_path("model-live-4.bin")).unwrap();
    let directory = TestDirectory::new();
    let rows = String::from_iter((0..25).map(|index| format!("c{index},{index},odd\n")));
    let covariate_table =
        Some(directory.write_file("posts.csv", format!("cascade,number,category\n{rows}")));
    let format = CascadeFormat {
        covariate_table,
        ..Default::default()
    };
    assert_events_equal_batch(&model, &format!("text,{HEADER}"), &format, |event, _| {
        format!("a b c,{}", event.format_line())
    });
}

#[test]
fn events_with_ids_equal_batch() {
    let format = map_columns(&[("id", "id"), ("parent", "parent_event")]);
    assert_events_equal_batch(&EVENT_MODEL, HEADER, &format, |event, _| {
        event.format_line()
    });
}

#[test]
fn threads_that_name_only_parents_equal_batch() {
    let format_line = |event: &Event, _: &[Event]| {
        let id = |index| event.format_id(index).parse::<u64>().unwrap();
        let kind = if event.index == 0 { "story" } else { "comment" };
        let user = format!("u{}", event.index % 7);
        let record = json!({"id": id(event.index), "type": kind, "by": user, "time": event.time as u64, "parent": event.parent_index.map(id)});
        format!("{record}\n")
    };
    assert_events_equal_batch(
        &EVENT_MODEL,
        "",
        &select_platform(Platform::HackerNews),
        format_line,
    );
}

#[test]
fn threads_that_name_their_roots_equal_batch() {
    let format_line = |event: &Event, _: &[Event]| {
        let name = |index| {
            format!(
                "t{}_{}",
                if index == 0 { 3 } else { 1 },
                event.format_id(index)
            )
        };
        let mut record = json!({"id": event.format_id(event.index), "name": name(event.index), "author": format!("u{}", event.index), "created_utc": event.time});
        match event.parent_index {
            None => record["title"] = json!("Title"),
            Some(index) => {
                (record["link_id"], record["parent_id"], record["body"]) =
                    (json!(name(0)), json!(name(index)), json!("Text"));
            }
        }
        format!("{record}\n")
    };
    assert_events_equal_batch(
        &EVENT_MODEL,
        "",
        &select_platform(Platform::Reddit),
        format_line,
    );
}

#[test]
fn threads_with_embedded_roots_equal_batch() {
    let to_status = |event: &Event| {
        let time = cascadence::io::Dates::new(&ReadOptions::default())
            .unwrap()
            .write(event.time);
        json!({"id": event.format_id(event.index), "created_at": time, "content": "Text", "account": {"id": format!("u{}", event.index)}})
    };
    let format_line = |event: &Event, events: &[Event]| {
        let mut status = to_status(event);
        if event.index > 0 {
            let is_root = |other: &&Event| other.cascade == event.cascade && other.index == 0;
            status["reblog"] = to_status(events.iter().find(is_root).unwrap());
        }
        format!("{status}\n")
    };
    assert_events_equal_batch(
        &EVENT_MODEL,
        "",
        &select_platform(Platform::Mastodon),
        format_line,
    );
}

#[test]
fn snapshots_equal_batch() {
    for seed in 0..3 {
        let mut rng = create_rng(seed);
        let text = simulate_polls(Process::Saturating { scale: 100.0 }, 40, seed);
        let lines = text.split_inclusive('\n').skip(1);
        let lines = lines.map(|line| {
            (
                line.split(',').nth(2).unwrap().parse().unwrap(),
                line.to_string(),
            )
        });
        let lines = disorder_lines(lines, &mut rng);
        assert_equals_batch(
            &load_snapshot_model(),
            "cascade,start,time,count,signal\n",
            &lines,
            &CascadeFormat::default(),
            &mut rng,
        );
    }
}

#[test]
fn refreshes_equal_ranked_and_explained_batch_forecasts() {
    // More cascades than one block are live, so that the ranking merges blocks.
    let events = simulate_events(520, 60.0, 4, |_| 1.0);
    let data = parse_complete_events(&events);
    for rank_by in [RankBy::Size, RankBy::Growth, RankBy::Reach(20.0)] {
        let options = MonitorOptions {
            top: Some(7),
            rank_by,
            explain: true,
            ..Default::default()
        };
        let refresh = &feed_events(&mut create_monitor(12.0 * HOUR, options), &events)[1];
        let options = ForecastOptions {
            now: Some(refresh.time),
            top: Some(7),
            rank_by: Some(rank_by),
            explain: true,
            ..Default::default()
        };
        let expected = EVENT_MODEL
            .forecast(&data, &options, single_thread())
            .unwrap();
        assert_eq!((refresh.forecasts.len(), expected.len()), (7, 7));
        for (actual, expected) in refresh.forecasts.iter().zip(&expected) {
            assert_eq!(actual.id, data.cascades[expected.cascade].id);
            assert_eq!(actual.forecast.growth, expected.growth);
        }
        let compute_key = |row: &Forecast| match rank_by {
            RankBy::Size => row.expected_size(),
            RankBy::Growth => row.growth.as_ref().unwrap().increment,
            _ => row.reach_probability(20.0).unwrap(),
        };
        let all_rows = EVENT_MODEL.forecast(
            &data,
            &ForecastOptions {
                now: options.now,
                ..Default::default()
            },
            single_thread(),
        );
        let mut keys = Vec::from_iter(all_rows.unwrap().iter().map(compute_key));
        keys.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(Vec::from_iter(expected.iter().map(compute_key)), keys[..7]);
    }
}

#[test]
fn table_equals_rows_pushed_one_at_a_time() {
    let rows = [
        ("bob", Some("ann"), 60.0),
        ("ann", None, 0.0),
        ("eve", Some("bob"), 900.0),
        ("bob", Some("ann"), 60.0),
    ];
    let [mut by_row, mut by_table] =
        [(); 2].map(|()| create_monitor(HOUR, MonitorOptions::default()));
    by_row
        .push(&MonitorRow::event("a", "ann", Some(""), START))
        .unwrap();
    for (user, parent, age) in rows {
        by_row
            .push(&MonitorRow::event("a", user, parent, START + age))
            .unwrap();
    }
    let table = Table::new()
        .with_column("cascade", ["a"; 4])
        .with_column("user", rows.map(|row| row.0))
        .with_column("parent", rows.map(|row| row.1))
        .with_column("time", rows.map(|row| START + row.2));
    push_table(&mut by_table, &table, &CascadeFormat::default()).unwrap();
    let expected = by_row
        .forecast_cascade("a", &ForecastOptions::default())
        .unwrap();
    assert_eq!(
        (expected[0].forecast.age, expected[0].forecast.observed),
        (900.0, 2)
    );
    assert_eq!(
        by_table
            .forecast(&ForecastOptions::default(), single_thread())
            .unwrap(),
        expected
    );
    assert_error_contains(
        by_row.forecast_cascade("b", &ForecastOptions::default()),
        "live cascade",
    );
}
