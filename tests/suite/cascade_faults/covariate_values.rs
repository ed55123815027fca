//! Covariate values that are spelled otherwise than in training, or that training lacked.

use cascadence::Result;
use cascadence::cascade::*;
use cascadence::io::{CascadeFormat, Stored};

use crate::common::*;

/// Cascades that alternately grow by 40 and by 3, and have the alternating `values` of the covariate `flag`.
fn build_dataset(cascade_count: usize, values: [&str; 2]) -> Dataset {
    let mut text = String::from("cascade,time,flag\n");
    for index in 0..cascade_count {
        let start = 1_700_000_000 + 86_400 * index;
        text += &format!("{index},{start},{}\n", values[index % 2]);
        text.extend(
            (0..[40, 3][index % 2])
                .map(|event| format!("{index},{},\n", start + 40_000 + 997 * event + index)),
        );
    }
    let format = CascadeFormat {
        covariates: vec!["flag".into()],
        ..Default::default()
    };
    let mut data = parse_cascades(text, &format).unwrap();
    data.set_observed_until(f64::INFINITY);
    data
}

/// Trains on `values`, and returns a function from other values to the increments of four cascades.
fn train_on(values: [&str; 2]) -> impl Fn([&str; 2]) -> Result<Vec<f64>> + use<> {
    let model = train(
        &build_dataset(60, values),
        None,
        &quick_train_options(ModelKind::Live),
        single_thread(),
    );
    let model = Model::from_bytes(&model.unwrap().to_bytes().unwrap()).unwrap();
    move |values| {
        let predictions = model.predict_dataset(&build_dataset(4, values), single_thread())?;
        Ok(predictions
            .iter()
            .map(|prediction| prediction.increment)
            .collect())
    }
}

#[test]
fn truth_values_have_one_meaning_in_every_spelling() {
    for training_values in [["True", "False"], ["1", "0"]] {
        let predict = train_on(training_values);
        let expected = predict(training_values).unwrap();
        assert!(expected[0] > 25.0 && expected[1] < 6.0, "{expected:?}");
        for values in [
            ["1", "0"],
            ["1.0", "0.0"],
            ["TRUE", "FALSE"],
            ["yes", "no"],
            ["t", "f"],
        ] {
            assert_eq!(predict(values).unwrap(), expected, "{values:?}");
        }
        assert_error_contains(predict(["gold", "silver"]), "\"flag\"");
    }
}

#[test]
fn levels_that_are_all_new_are_rejected() {
    let predict = train_on(["sport", "tax"]);
    assert_error_contains(
        predict(["gold", "silver"]),
        "no value of the covariate \"flag\" occurred in training",
    );
    assert!(predict(["Sport", "weather"]).is_ok() && predict(["", ""]).is_ok());
}

#[test]
fn placeholder_numbers_are_missing_values() {
    let predict = train_on(["50", "1000"]);
    let missing = predict(["", ""]).unwrap();
    assert_eq!(predict(["-999", "-1"]).unwrap(), missing);
    assert_eq!(predict(["999999", "-9999"]).unwrap(), missing);
    let present = predict(["0", "999"]).unwrap();
    assert!(present[0] > missing[0] && present[1] < missing[1]);
}
