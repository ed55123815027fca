//! Cascades whose root has no row, or is not the earliest row.

use cascadence::cascade::*;
use cascadence::io::{Stored, write_cascades};

use super::parse_rows;
use crate::common::*;
use crate::forecasts::{HOUR, format_events_where};

const START: f64 = 1_700_000_000.0;

/// Eight reshares of the user `a` at intervals of 450 seconds, each followed by `suffix`.
fn format_reshares(suffix: &str) -> String {
    let format_row = |index: u32| {
        format!(
            "p,u{index},a,{}{suffix}\n",
            START + 450.0 * f64::from(index)
        )
    };
    (1..=8).map(format_row).collect()
}

fn forecast_one(model: &Model, data: &Dataset) -> Forecast {
    model
        .forecast(data, &Default::default(), single_thread())
        .unwrap()
        .remove(0)
}

#[test]
fn rows_long_before_the_root_do_not_move_the_start() {
    let control = format!("p,a,,{START}\n{}", format_reshares(""));
    for early_rows in [
        "p,z,a,1400000000\n",
        "p,z,u3,1699999000\n",
        "p,z,gone,1400000000\n",
        "p,x,a,0\np,y,a,0\np,z,u1,1400000000\n",
    ] {
        let cascade = &parse_rows(&format!("{control}{early_rows}"))
            .unwrap()
            .cascades[0];
        assert_eq!(cascade.published, Some(START), "{early_rows}");
        assert_eq!(cascade.reshares().count(), 8 + early_rows.lines().count());
    }
}

#[test]
fn root_after_many_of_its_children_does_not_move_the_start() {
    for child_count in 3..=8 {
        let root_time = START + 450.0 * f64::from(child_count) + 1.0;
        let data = parse_rows(&format!("{}p,a,,{root_time}\n", format_reshares(""))).unwrap();
        assert_eq!(data.cascades[0].published, Some(START + 450.0));
        assert_eq!(data.count_missing_roots(), 0);
    }
}

#[test]
fn missing_root_needs_a_start_if_training_had_roots() {
    let model = Model::from_bytes(&train_quick_model(ModelKind::Live).to_bytes().unwrap()).unwrap();
    let control = forecast_one(
        &model,
        &parse_rows(&format!("p,a,,{START}\n{}", format_reshares(""))).unwrap(),
    );
    assert_eq!((control.age, control.growth.is_some()), (HOUR, true));
    let parse_with_start = |start: &str| {
        let table = format!(
            "cascade,user,parent,time,start\n{}",
            format_reshares(&format!(",{start}"))
        );
        parse_cascades(table, &Default::default()).unwrap()
    };
    assert_eq!(
        forecast_one(&model, &parse_with_start("1700000000")),
        control
    );

    let rootless = parse_with_start("");
    let mut written = Vec::new();
    write_cascades(&rootless, &mut written).unwrap();
    for data in [
        Dataset::from_bytes(&rootless.to_bytes().unwrap()).unwrap(),
        parse_cascades(written, &Default::default()).unwrap(),
    ] {
        let forecast = forecast_one(&model, &data);
        assert_eq!((forecast.status.name(), forecast.growth), ("no root", None));
    }
    assert_error_contains(
        model.evaluate(&rootless, single_thread()),
        "rows for their roots",
    );
}

#[test]
fn training_excludes_a_minority_without_roots_and_accepts_a_majority() {
    let data = simulate_dataset(60, 1);
    let mut rootless = parse_rows(&format_reshares("")).unwrap();
    rootless.set_observed_until(f64::INFINITY);
    let train_without_roots = |rootless_count: usize| {
        let first_rooted_start = data.cascades[rootless_count].published.unwrap();
        let table = format_events_where(&data, |start, time| {
            time > start || start >= first_rooted_start
        });
        let mut data = parse_cascades(table, &Default::default()).unwrap();
        data.set_observed_until(f64::INFINITY);
        let model = train(
            &data,
            None,
            &quick_train_options(ModelKind::Size),
            single_thread(),
        )
        .unwrap();
        let excluded_count =
            data.cascades.len() - model.summary().train - model.summary().validation;
        let forecast = model.predict_dataset(&rootless, single_thread()).unwrap()[0];
        (
            excluded_count,
            data.count_missing_roots(),
            forecast.status.has_forecast(),
        )
    };
    let (excluded_count, rootless_count, has_forecast) = train_without_roots(10);
    assert!(excluded_count == rootless_count && rootless_count > 0 && !has_forecast);
    let (excluded_count, _, has_forecast) = train_without_roots(59);
    assert!(excluded_count == 0 && has_forecast);
}
