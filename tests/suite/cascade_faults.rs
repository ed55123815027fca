//! Plausible inputs that could silently give a wrong forecast.

mod citations;
mod coarse_times;
mod collection_end;
mod covariate_values;
mod remembered_options;
mod roots;

use cascadence::cascade::{Dataset, ModelKind, TrainOptions, train, train_and_validate};
use cascadence::io::{CascadeFormat, Stored, read_cascades};

use crate::common::*;
use crate::forecasts::{DAY, HOUR, format_events_where};

const HEADER: &str = "cascade,user,parent,time\n";

fn parse_rows(rows: &str) -> cascadence::Result<Dataset> {
    parse_cascades(format!("{HEADER}{rows}"), &Default::default())
}

fn format_with_unit(seconds: Option<f64>) -> CascadeFormat {
    CascadeFormat {
        time_unit: seconds,
        ..Default::default()
    }
}

#[test]
fn late_root_row_does_not_change_the_publication_time() {
    let early = "1,b,a,1700000000\n1,c,a,1700000600\n1,d,a,1700007200\n";
    let with_root = parse_rows(&format!("{early}1,a,,1700050400\n")).unwrap();
    let without_root = &parse_rows(early).unwrap().cascades[0];
    assert_eq!(with_root.cascades[0].published, without_root.published);
    assert_eq!(with_root.cascades[0].root_user(), without_root.root_user());
    assert!(with_root.cascades[0].reshares().eq(without_root.reshares()));
    assert_eq!(with_root.cascades[0].reshares_before(HOUR), 2);
}

#[test]
fn duplicate_rows_count_once_unless_anonymous() {
    let once = "c,a,,1700000000\nc,b,a,1700000060\n";
    assert_eq!(
        parse_rows(&once.repeat(2)).unwrap(),
        parse_rows(once).unwrap()
    );
    let count_reshares = |text| {
        parse_cascades(text, &Default::default()).unwrap().cascades[0]
            .reshares()
            .count()
    };
    assert_eq!(
        count_reshares("cascade,user,parent,time\nc,a,,0\nc,NA,a,5\nc,NA,a,5\n"),
        2
    );
    assert_eq!(count_reshares("1\ta\t0\t3\ta:0 a/b:5 a/b:5 a/b:6\n"), 2);
    assert_eq!(
        count_reshares("cascade,time\nc,1700000000\nc,1700000060\nc,1700000060\n"),
        2
    );
}

#[test]
fn unmatched_parent_ids_are_rejected() {
    let chain = |format_id: fn(u32) -> String| {
        let rows =
            (1..6).map(|user| format!("7,{},{},{user}\n", 101 + user, format_id(100 + user)));
        parse_rows(&format!("7,101,,0\n{}", rows.collect::<String>()))
    };
    let expected = chain(|id| id.to_string()).unwrap();
    assert_eq!(chain(|id| format!("{id}.0")).unwrap(), expected);
    assert_error_contains(
        chain(|id| format!("t1_{id}")),
        "5 of 5 parents match no user",
    );
    assert_error_contains(
        chain(|id| format!("t1_{id}")),
        "\"t1_101\" in cascade \"7\"",
    );
}

#[test]
fn times_in_another_unit_than_the_model_are_converted_or_rejected() {
    let data = simulate_dataset(40, 1);
    let format_events = |time: &dyn Fn(f64, f64) -> f64| {
        let mut text = String::from(HEADER);
        for cascade in &data.cascades {
            let (id, start) = (&cascade.id, cascade.published.unwrap());
            text += &format!("{id},root,,{}\n", time(start, 0.0));
            for (user, _, age) in cascade.reshares() {
                text += &format!("{id},{user},root,{}\n", time(start, age));
            }
        }
        text
    };
    let hours = format_events(&|_, age| age / HOUR);
    let seconds = format_events(&|start, age| start + age);
    let milliseconds = format_events(&|start, age| 1000.0 * (start + age));
    let dates = format!("{HEADER}c,a,,2024-03-09T10:00\nc,b,a,2024-03-09T10:01\n");
    let fit = |text: &str, unit, window: f64| {
        let options = TrainOptions {
            model: ModelKind::Size,
            ..TrainOptions::new(window, 24.0 * window)
        };
        let training = parse_cascades(text, &format_with_unit(unit)).unwrap();
        let model = train(&training, None, &options, single_thread()).unwrap();
        move |text: &str, unit: Option<f64>| {
            let data = parse_cascades(text, &format_with_unit(unit.or(model.summary().time_unit)))?;
            Ok(model.predict_dataset(&data, single_thread())?[0].observed)
        }
    };
    let expected_count = data.cascades[0].reshares_before(HOUR);

    let in_hours = fit(&hours, None, 1.0);
    assert_eq!(in_hours(&hours, None).unwrap(), expected_count);
    assert_error_contains(
        in_hours(&hours, Some(HOUR)),
        "no stated unit, and these times were read as seconds",
    );
    assert_error_contains(
        in_hours(&dates, None),
        "no stated unit, and these times were read as seconds",
    );

    assert_error_contains(
        in_hours(&seconds, None),
        "no stated unit, and these times were read as seconds",
    );
    assert_eq!(
        fit(&format_events(&|_, age| age), None, HOUR)(&seconds, None).unwrap(),
        expected_count
    );

    let with_stated_unit = fit(&milliseconds, Some(0.001), HOUR);
    assert_eq!(
        with_stated_unit(&seconds, Some(1.0)).unwrap(),
        expected_count
    );
    assert_eq!(with_stated_unit(&dates, None).unwrap(), 1);
    assert_error_contains(
        with_stated_unit(&seconds, None),
        "look like unix seconds, and their unit is taken as milliseconds",
    );

    let in_seconds = fit(&seconds, None, HOUR);
    assert_eq!(
        in_seconds(&milliseconds, Some(0.001)).unwrap(),
        expected_count
    );
    assert_error_contains(
        in_seconds(&milliseconds, None),
        "in seconds, and these times are in milliseconds",
    );
    let in_milliseconds = fit(&milliseconds, None, 1000.0 * HOUR);
    assert_error_contains(
        in_milliseconds(&seconds, None),
        "in milliseconds, and these times are in seconds",
    );
    assert_error_contains(
        fit(&seconds, Some(1.0), HOUR)(&milliseconds, None),
        "milliseconds",
    );
}

#[test]
fn late_outlier_does_not_extend_the_collection_period() {
    let end = 1_700_000_000.0 + 15.0 * DAY;
    let truncated_rows = format_events_where(&simulate_dataset(200, 2), |_, time| time <= end);
    for kind in [ModelKind::Live, ModelKind::FeaturesLinear] {
        let fit = |outlier_row: &str| {
            let data = parse_cascades(
                format!("{truncated_rows}{outlier_row}"),
                &Default::default(),
            )
            .unwrap();
            let model = train(&data, None, &quick_train_options(kind), single_thread()).unwrap();
            assert!(model.summary().too_recent >= 6);
            model
                .predict(&simulate_dataset(5, 3).cascades, single_thread())
                .unwrap()
        };
        let late = end + 365.0 * DAY;
        assert_eq!(fit(&format!("new,x,,{late}\n")), fit(""));
        assert_eq!(fit(&format!("3,x,,{late}\n")), fit(""));
    }
}

#[test]
fn post_shortly_after_a_burst_is_not_an_outlier() {
    let burst = (0..60).map(|second| format!("1,u{second},a,{}\n", 1_700_003_000 + second));
    let rows = format!(
        "1,a,,1700000000\n{}2,b,,1700003400\n",
        burst.collect::<String>()
    );
    assert_eq!(parse_rows(&rows).unwrap().younger_than(3100.0), 1);
}

#[test]
fn validation_cascades_are_the_latest_regardless_of_input_order() {
    let mut later = simulate_dataset(60, 9);
    let earlier = Dataset {
        cascades: later.cascades.drain(..30).collect(),
        ..later.clone()
    };
    let first_validation_id = |training, validation| {
        let options = quick_train_options(ModelKind::Live);
        let (_, scores) =
            train_and_validate(training, Some(validation), &options, single_thread()).unwrap();
        scores.details[0].id.clone()
    };
    assert_eq!(first_validation_id(&earlier, &later), "30");
    assert_eq!(first_validation_id(&later, &earlier), "51");
}

#[test]
fn publication_dates_before_1973_are_unix_times() {
    for first_date in ["1893-07-01", "1960-01-01", "-315619200", "1971-01-01"] {
        let line = |id, published: &str| format!("{id}\ta\t{published}\t2\ta:0 a/b:400\n");
        let later = (0..40).map(|year| line(year, &format!("{}-01-01", 1980 + year)));
        let text = line(99, first_date) + &later.collect::<String>();
        let data = parse_cascades(text, &Default::default()).unwrap();
        let options = TrainOptions {
            model: ModelKind::Size,
            ..TrainOptions::new(365.0, 3650.0)
        };
        assert_eq!(
            train(&data, None, &options, single_thread())
                .unwrap()
                .summary()
                .too_recent,
            9
        );
    }
}

#[test]
fn two_validation_cascades_give_calibrated_intervals_or_an_error() {
    let (training, two_cascades) = (simulate_dataset(300, 4), simulate_dataset(2, 5));
    let fit = |training, kind| {
        train(
            training,
            Some(&two_cascades),
            &quick_train_options(kind),
            Default::default(),
        )
    };
    assert_error_contains(
        fit(&training, ModelKind::Ensemble),
        "needs at least 10 validation cascades",
    );
    assert_error_contains(
        fit(&two_cascades, ModelKind::Live),
        "needs at least 20 cascades observed up to `horizon`",
    );
    let model = fit(&training, ModelKind::Live).unwrap();
    assert_close(
        model
            .evaluate(&simulate_dataset(500, 6), single_thread())
            .unwrap()
            .coverage,
        0.83,
        0.07,
    );
}

#[test]
fn model_trained_without_users_ignores_them_and_model_with_users_requires_them() {
    let keep_timestamps_only = |data: &Dataset| {
        let rows = format_events_where(data, |_, _| true).replace("user,parent", "a,b");
        parse_cascades(rows, &Default::default()).unwrap()
    };
    let test_data = keep_timestamps_only(&simulate_dataset(200, 8));
    let training = keep_timestamps_only(&simulate_dataset(200, 7));
    let model = train(
        &training,
        None,
        &quick_train_options(ModelKind::Live),
        Default::default(),
    )
    .unwrap();
    let model = cascadence::cascade::Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let predict = |data: &Dataset| model.predict_dataset(data, single_thread()).unwrap();
    let with_users = parse_cascades(
        format_events_where(&simulate_dataset(200, 8), |_, _| true),
        &Default::default(),
    );
    assert_eq!(predict(&with_users.unwrap()), predict(&test_data));
    let ages = "cascade,time\n1,5\n1,9\n2,7\n";
    assert_error_contains(
        parse_cascades(ages, &Default::default()),
        "`clock` = relative",
    );
    let scores = model.evaluate(&test_data, single_thread()).unwrap();
    assert!(scores.error.msle < 0.8 * scores.baselines[0].1.msle);
    assert_error_contains(
        train_quick_model(ModelKind::Live).evaluate(&test_data, single_thread()),
        "name their users",
    );
}

#[test]
fn covariate_table_accepts_spreadsheet_exports() {
    let directory = TestDirectory::new();
    let events = directory.write_file("events.csv", format!("{HEADER}1,a,,0\n2,b,,0\n3,c,,0\n"));
    let read = |table: &str, names: &[&str]| {
        let format = CascadeFormat {
            covariates: names.iter().map(|&name| name.into()).collect(),
            covariate_table: Some(directory.write_file("table.csv", table)),
            ..Default::default()
        };
        read_cascades(&events, &format).map(|loaded| loaded.data)
    };
    let expected = read("cascade,reach,topic\n1,1.5,a b\n2,,c\n", &[]).unwrap();
    assert_eq!(expected.covariates(), ["reach", "topic"]);
    let spreadsheet_export =
        "Export\r\n\r\n;Cascade;reach;topic;count\r\n0;2;NA;c;5\r\n1;1;1,50;a b;6\r\n2;9;4;d;7\r\n";
    assert_eq!(read(spreadsheet_export, &[]).unwrap(), expected);
    assert_eq!(
        read(spreadsheet_export, &["Topic"]).unwrap().covariates(),
        ["Topic"]
    );
    assert_error_contains(read("cascade,x\n", &[]), "table.csv");
    assert_error_contains(
        read(spreadsheet_export, &["age"]),
        "no column for the covariate \"age\"",
    );
    assert_error_contains(
        read("cascade,x\n1,2\n1,3\n", &[]),
        "has both \"2\" and \"3\"",
    );
    assert_error_contains(read("cascade,x\nt3_1,2\n", &[]), "ids like \"t3_1\"");
}
