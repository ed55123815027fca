//! Explanations of the largest forecasts.

use cascadence::cascade::{
    ColumnOptions, ForecastOptions, ModelKind, forecast_text_columns, largest,
};

use crate::common::*;
use crate::forecasts::{DAY, HOUR};

#[test]
fn top_cascades_have_the_same_explanations_as_without_a_limit() {
    let (model, data) = (train_quick_model(ModelKind::Live), simulate_dataset(30, 2));
    let forecast = |top, explain| {
        let options = ForecastOptions {
            age: Some(HOUR),
            horizons: vec![DAY / 2.0, DAY],
            top,
            explain,
            ..Default::default()
        };
        (
            model.forecast(&data, &options, single_thread()).unwrap(),
            options,
        )
    };
    let expected = largest(&forecast(None, true).0, 3).unwrap();
    assert_eq!(forecast(Some(3), true).0, expected);
    let (unexplained, options) = forecast(Some(3), false);
    assert_eq!(
        model
            .explain(&data, &unexplained, &options, single_thread())
            .unwrap(),
        expected
    );
    assert_error_contains(
        model.explain(
            &simulate_dataset(1, 2),
            &unexplained,
            &options,
            single_thread(),
        ),
        "out of range for 1 cascades",
    );

    let column_options = ColumnOptions {
        explain: true,
        ..Default::default()
    };
    let columns = forecast_text_columns(&expected, &column_options);
    let names = Vec::from_iter(columns.iter().map(|column| column.name));
    assert_eq!(names, ["leading_features", "leading_covariates", "status"]);
    assert!(
        columns[0].values[0].contains("recent_rate +"),
        "{columns:?}"
    );
    assert_eq!(columns[1].values[0], "");
}
