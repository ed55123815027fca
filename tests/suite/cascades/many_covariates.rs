//! The screening and the summary of more covariates than have features of their own.

use std::fmt::Write;

use cascadence::ErrorKind;
use cascadence::cascade::{
    CovariateValue, Dataset, Effect, ForecastOptions, Model, ModelKind, train,
};
use cascadence::io::{CascadeFormat, CountLayout, Stored};
use cascadence::limits::COVARIATES;
use rand::RngExt;

use crate::common::*;
use crate::fixtures::assert_fixture_results;
use crate::forecasts::HOUR;

const COLUMN_COUNT: usize = 100;
/// The column whose values are categories: `high` if its number is positive, and otherwise `low`.
const CATEGORY_INDEX: usize = 7;

/// Simulates count snapshots that jump late by `2^(8 + signal(row) + noise)`. Each row has [`COLUMN_COUNT`]
/// covariates, which are uniform between -1 and 1. The noise has a variance of 1/12.
fn simulate_with_covariates(cascade_count: usize, seed: u64, signal: fn(&[f64]) -> f64) -> Dataset {
    let mut rng = create_rng(seed);
    let mut text = String::from("cascade,time,count\n");
    let mut columns = vec![Vec::new(); COLUMN_COUNT];
    for index in 0..cascade_count {
        let id = format!("{seed}-{index}");
        let row: [f64; COLUMN_COUNT] = std::array::from_fn(|_| rng.random_range(-1.0..1.0));
        let jump = (8.0 + signal(&row) + rng.random_range(-0.5..0.5)).exp2();
        writeln!(text, "{id},0,1\n{id},86000,{jump:.0}").unwrap();
        for (column_index, (column, number)) in columns.iter_mut().zip(row).enumerate() {
            let value = match column_index {
                CATEGORY_INDEX => if number > 0.0 { "high" } else { "low" }.into(),
                _ => number.to_string(),
            };
            column.push(CovariateValue {
                cascade: id.clone(),
                value,
                ..Default::default()
            });
        }
    }
    let mut data = parse_cascades(text, &CascadeFormat::default()).unwrap();
    for (column_index, values) in columns.iter().enumerate() {
        data.add_covariate(&format!("x{column_index}"), values)
            .unwrap();
    }
    data
}

/// Returns a model that has been saved and loaded, and a test set.
fn train_on_signal(cascade_count: usize, signal: fn(&[f64]) -> f64) -> (Model, Dataset) {
    let data = simulate_with_covariates(cascade_count, 1, signal);
    let model = train(
        &data,
        None,
        &quick_train_options(ModelKind::Live),
        single_thread(),
    )
    .unwrap();
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(model.covariates().len(), COLUMN_COUNT);
    (model, simulate_with_covariates(300, 2, signal))
}

/// The leading covariates of each of the `top` largest forecasts.
fn list_leading_covariates(model: &Model, data: &Dataset, top: usize) -> Vec<Vec<Effect>> {
    let options = ForecastOptions {
        age: Some(HOUR),
        top: Some(top),
        explain: true,
        ..Default::default()
    };
    let forecasts = model.forecast(data, &options, single_thread()).unwrap();
    let growths = forecasts
        .into_iter()
        .map(|forecast| forecast.growth.unwrap());
    growths
        .map(|growth| growth.leading_effects.unwrap().covariates)
        .collect()
}

#[test]
fn few_informative_covariates_are_selected_and_named() {
    let (model, test) = train_on_signal(200, |row| row[CATEGORY_INDEX].signum() + 2.0 * row[60]);
    // The variance of the logarithm of the jump is 2.4.
    let msle = model.evaluate(&test, single_thread()).unwrap().error.msle;
    assert!(msle < 0.4, "{msle}");
    for effects in list_leading_covariates(&model, &test, 3) {
        let mut names = [&effects[0].name, &effects[1].name];
        names.sort();
        assert_eq!(names, ["x60", "x7"]);
        assert!(effects[1].value > 0.5, "{effects:?}");
    }
}

#[test]
fn signal_that_is_spread_over_all_covariates_is_summarised() {
    let (model, test) = train_on_signal(400, |row| 0.25 * row.iter().sum::<f64>());
    // The variance of the logarithm of the jump is 2.2, of which each covariate explains 1%.
    let msle = model.evaluate(&test, single_thread()).unwrap().error.msle;
    assert!(msle < 0.9, "{msle}");
    assert_eq!(
        list_leading_covariates(&model, &test, 1)[0][0].name,
        "covariate_summary"
    );
}

#[test]
fn independent_covariates_are_not_selected_and_add_no_error() {
    let (model, test) = train_on_signal(100, |_| 0.0);
    let scores = model.evaluate(&test, single_thread()).unwrap();
    assert_close(scores.error.msle, 1.0 / 12.0, 0.02);
    assert_close(scores.coverage, 0.8, 0.12);
    let effects = list_leading_covariates(&model, &test, 20).concat();
    assert!(
        effects
            .iter()
            .all(|effect| effect.name == "covariate_summary"),
        "{effects:?}"
    );
}

#[test]
fn too_many_covariates_are_rejected_from_the_header() {
    let directory = TestDirectory::new();
    let names = Vec::from_iter((0..=COVARIATES).map(|index| format!("x{index}")));
    let table = format!("cascade,{}\nmalformed row\n", names.join(","));
    let format = CascadeFormat {
        covariate_table: Some(directory.write_file("wide.csv", table)),
        ..Default::default()
    };
    let error = parse_cascades("cascade,time\na,1700000000\n", &format).unwrap_err();
    assert_eq!(
        (error.kind(), error.parameter()),
        (ErrorKind::Limit, Some("covariates"))
    );
}

/// The file has the properties `covariate_reduction`, `log_upper_scale` and `extrapolation_weight`.
#[test]
fn saved_model_with_a_reduction_gives_its_recorded_forecasts() {
    let compute_results = |model: Model| {
        let data = parse_cascades(
            "cascade,time,count\na,0,1\na,60,1\n",
            &CascadeFormat {
                counts: CountLayout::Cumulative,
                ..Default::default()
            },
        );
        let mut data = data.unwrap();
        for column_index in 0..COLUMN_COUNT {
            let value = match column_index {
                CATEGORY_INDEX => "high".into(),
                // This value is far outside the training range.
                60 => "1000".into(),
                _ => (column_index as f64).sin().to_string(),
            };
            let value = CovariateValue {
                cascade: "a".into(),
                value,
                ..Default::default()
            };
            data.add_covariate(&format!("x{column_index}"), &[value])
                .unwrap();
        }
        let options = ForecastOptions {
            age: Some(HOUR),
            ..Default::default()
        };
        let growth = model
            .forecast(&data, &options, single_thread())
            .unwrap()
            .remove(0)
            .growth
            .unwrap();
        serde_json::json!([growth.increment, growth.distribution.unwrap().mean()])
    };
    assert_fixture_results("model-reduced-covariates-5.bin", compute_results);
}
