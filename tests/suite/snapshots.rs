//! Count snapshots: reading them, and training and forecasting on them.

use std::fmt::Write;

use cascadence::Result;
use cascadence::cascade::{
    CompareOptions, Dataset, EvaluateOptions, ForecastOptions, Model, ModelKind, TrainOptions,
    compare, train,
};
use cascadence::io::{CascadeFormat, CountLayout, Stored, write_cascades};
use rand::RngExt;

use crate::common::*;
use crate::forecasts::{DAY, HOUR};
use crate::shell::{assert_script_fails, run_json_script, run_script};

const FIRST_START: f64 = 1_700_000_000.0;

/// The process that generates the counts.
#[derive(Clone, Copy)]
pub enum Process {
    /// Each count approaches its own limit, which is within a factor of 8 of `scale`.
    Saturating {
        scale: f64,
    },
    /// Each count is constant up to an age of 12 hours, and then jumps by an independent amount.
    Independent,
    /// Like `Independent`, but the column `signal` reveals the jump from an age of 1 hour on.
    Signalled,
    Constant,
}

/// Simulates a table of irregular polls, with the columns `cascade`, `start`, `time`, `count` and `signal`.
pub fn simulate_polls(process: Process, cascade_count: usize, seed: u64) -> String {
    let mut rng = create_rng(seed);
    let mut text = String::from("cascade,start,time,count,signal\n");
    for index in 0..cascade_count {
        let start = FIRST_START + HOUR * index as f64;
        let level = rng.random_range(-3.0..3.0_f64).exp2();
        let jump = rng.random_range(2.0..8.0_f64).exp2();
        let mut age = 0.0;
        while age < DAY {
            age += rng.random_range(600.0..3400.0_f64).round();
            let count = match process {
                Process::Saturating { scale } => {
                    scale * level * (1.0 - (-age / (6.0 * HOUR)).exp())
                }
                Process::Independent | Process::Signalled if age > 12.0 * HOUR => {
                    50.0 * level + jump
                }
                _ => 50.0 * level,
            };
            let signal = match process {
                Process::Signalled if age > HOUR => jump,
                _ => rng.random_range(2.0..8.0_f64).exp2(),
            };
            writeln!(
                text,
                "{seed}-{index},{start},{},{count:.0},{signal:.2}",
                start + age
            )
            .unwrap();
        }
    }
    text
}

/// Reads `text` with the `covariates`, and declares every cascade complete.
pub fn parse_complete(text: &str, covariates: &[&str]) -> Dataset {
    let format = CascadeFormat {
        covariates: covariates.iter().map(|&name| name.into()).collect(),
        ..Default::default()
    };
    let mut data = parse_cascades(text, &format).unwrap();
    data.set_observed_until(f64::INFINITY);
    data
}

fn parse_layout(text: &str, counts: CountLayout) -> Result<Dataset> {
    parse_cascades(
        text,
        &CascadeFormat {
            counts,
            ..Default::default()
        },
    )
}

fn parse_table(text: &str) -> Dataset {
    parse_layout(text, CountLayout::Detect).unwrap()
}

fn train_on(data: &Dataset) -> Model {
    let options = TrainOptions {
        epochs: 10,
        ..TrainOptions::new(3.0 * HOUR, DAY)
    };
    train(data, None, &options, single_thread()).unwrap()
}

/// Returns a model of `process`, and a test set of the same process.
fn train_on_process(process: Process, covariates: &[&str]) -> (Model, Dataset) {
    let simulate = |count, seed| parse_complete(&simulate_polls(process, count, seed), covariates);
    (train_on(&simulate(120, 1)), simulate(200, 2))
}

/// A small model of count snapshots with the covariate `signal`.
fn load_snapshot_model() -> Model {
    Model::load(crate::fixtures::fixture_path("model-snapshots-5.bin")).unwrap()
}

#[test]
fn unordered_repeated_and_decreasing_polls_give_the_running_maximum() {
    let rows = [
        "a,1700000000,1700000600,5",
        "a,1700000000,1700001200,4",
        "a,1700000000,1700001800,7000000000",
        "a,1700000000,1700001800,6",
        "a,1700000000,1700002400,NA",
    ];
    let parse_rows =
        |rows: Vec<&str>| parse_table(&format!("cascade,start,time,count\n{}\n", rows.join("\n")));
    let data = parse_rows(rows.to_vec());
    assert_eq!(data, parse_rows(rows.into_iter().rev().collect()));
    let cascade = &data.cascades[0];
    assert_eq!(cascade.published, Some(FIRST_START));
    assert_eq!(
        Vec::from_iter(cascade.snapshots()),
        [(600.0, 5), (1200.0, 5), (1800.0, 7_000_000_000)]
    );
    assert_eq!(cascade.reshares().count(), 0);
    assert_eq!(cascade.reshares_before(1800.0), 5);
    assert!(!cascade.is_observed_before(600.0) && cascade.is_observed_before(601.0));
    assert_eq!(
        Dataset::from_bytes(&data.to_bytes().unwrap()).unwrap(),
        data
    );

    let mut written = Vec::new();
    write_cascades(&data, &mut written).unwrap();
    let reread = parse_cascades(written, &Default::default()).unwrap();
    assert!(reread.cascades[0].snapshots().eq(cascade.snapshots()));
}

#[test]
fn constant_counts_are_final_sizes_unless_the_table_has_starts_and_no_users() {
    let final_sizes = "cascade,time,count\na,1700000000,9\na,1700000060,9\n";
    assert_eq!(parse_table(final_sizes).cascades[0].final_size, Some(9));
    assert!(!parse_table(final_sizes).has_snapshots());
    assert!(
        parse_layout(final_sizes, CountLayout::Cumulative)
            .unwrap()
            .has_snapshots()
    );
    assert!(parse_table("cascade,start,time,count\na,0,60,9\n").has_snapshots());
    assert!(!parse_table("cascade,user,start,time,count\na,ann,0,60,9\n").has_snapshots());

    let changing = "cascade,time,count\na,1700000000,9\na,1700000060,10\n";
    assert_eq!(
        parse_table(changing).cascades[0].published,
        Some(FIRST_START)
    );
    assert_error_contains(
        parse_layout(changing, CountLayout::FinalSize),
        "conflicting final sizes",
    );
    let with_parents = "cascade,user,parent,time,count\na,ann,,0,9\na,bob,ann,60,10\n";
    assert_error_contains(
        parse_layout(with_parents, CountLayout::Detect),
        "conflicting final sizes",
    );
}

#[test]
fn inconsistent_tables_are_rejected() {
    for (text, fragment) in [
        (
            "cascade,start,time,count\na,0,5,1\na,1,6,2\n",
            "has both 0 and 1",
        ),
        (
            "cascade,start,end,time,count\na,9,3,10,1\n",
            "before its start",
        ),
        (
            "cascade,start,time,count\na,0,5,-1\n",
            "not a non-negative integer",
        ),
        (
            "cascade,start,time,count\na,1700000000,60,1\n",
            "if they are ages",
        ),
        (
            "cascade,time,count\na,2001,1\na,2002,2\n",
            "or from one origin",
        ),
    ] {
        assert_error_contains(parse_layout(text, CountLayout::Detect), fragment);
    }
    let events = "cascade,time\na,0\n";
    assert_error_contains(
        parse_layout(events, CountLayout::Cumulative),
        "no row has a count",
    );
    assert_error_contains(
        parse_layout(events, CountLayout::WidePerPeriod),
        "no column is named after a period",
    );
    assert_error_contains("daily".parse::<CountLayout>(), "wide-per-period");
}

#[test]
fn per_period_and_wide_tables_give_cumulative_counts() {
    let long = "cascade,time,count\na,2001,2\na,2003,5\na,2002,0\nb,2002,1\nb,2003,4\n";
    let data = parse_layout(long, CountLayout::PerPeriod).unwrap();
    assert_eq!(data.cascades[1].published, Some(2002.0));
    assert_eq!(
        [1.0, 2.0, 3.0].map(|age| data.cascades[0].reshares_before(age)),
        [2, 2, 7]
    );
    let wide = "cascade,title,2001,2002,2003\na,x,2,0,5\nb,y,,1,4\n";
    assert_eq!(
        parse_layout(wide, CountLayout::WidePerPeriod).unwrap(),
        data
    );

    let numbered = "cascade,day_1,day_2,day_3\na,2,2,7\n";
    let by_period = &parse_layout(numbered, CountLayout::WidePerPeriod)
        .unwrap()
        .cascades[0];
    assert_eq!(
        (by_period.published, by_period.reshares_before(2.0)),
        (None, 4)
    );
    let cumulative = &parse_layout(numbered, CountLayout::WideCumulative)
        .unwrap()
        .cascades[0];
    assert_eq!(
        Vec::from_iter(cumulative.snapshots()),
        [(1.0, 2), (2.0, 2), (3.0, 7)]
    );

    let months = "cascade,start,2021-01-01,2021-02-01,2021-03-01\na,2021-02-10,0,3,4\n";
    let by_month = &parse_layout(months, CountLayout::WidePerPeriod)
        .unwrap()
        .cascades[0];
    assert_eq!(by_month.snapshots().count(), 2);
    assert_eq!(by_month.reshares_before(19.0 * DAY), 3);
}

#[test]
fn omitted_periods_have_no_growth() {
    let header = "cascade,start,time,count\n";
    let nonzero_rows =
        "a,2001,2002,2\na,2001,2005,5\nb,2003,2003,1\nb,2003,2004,4\nb,2003,2006,1\n";
    let zero_rows = "a,2001,2001,0\na,2001,2003,0\na,2001,2004,0\na,2001,2006,0\nb,2003,2005,0\n";
    let parse_rows =
        |rows: &str| parse_layout(&format!("{header}{rows}"), CountLayout::PerPeriod).unwrap();
    assert_eq!(
        parse_rows(nonzero_rows),
        parse_rows(&format!("{nonzero_rows}{zero_rows}"))
    );

    // A long run of omitted periods needs little memory.
    let sparse = parse_rows("a,1,1,2\na,1,2,1\na,1,3,1\na,1,1000000,1\n");
    assert!(sparse.cascades[0].snapshots().count() < 200);
    assert_eq!(sparse.cascades[0].reshares_before(999_999.0), 4);
}

#[test]
fn start_can_be_a_date_beside_ages_or_unix_times() {
    let parse_in_unit = |rows: &str, time_unit| {
        let format = CascadeFormat {
            time_unit,
            ..Default::default()
        };
        parse_cascades(format!("cascade,start,end,time,count\n{rows}"), &format)
    };
    let expected =
        parse_table("cascade,start,end,time,count\na,1709251200,1709337600,1709254800,5\n")
            .cascades;
    let in_hours = "a,2024-03-01,2024-03-02,1,5\n";
    assert_eq!(
        parse_in_unit(in_hours, Some(HOUR)).unwrap().cascades,
        expected
    );
    assert_eq!(
        parse_in_unit("a,2024-03-01,2024-03-02,1709254800,5\n", None)
            .unwrap()
            .cascades,
        expected
    );

    let unitless = &parse_in_unit("a,2024-03-01,,1,5\n", None).unwrap().cascades[0];
    assert_eq!(
        (unitless.published, unitless.reshares_before(2.0)),
        (None, 5)
    );
    assert_error_contains(parse_in_unit(in_hours, None), "`time_unit`");
    assert_error_contains(
        parse_in_unit("a,2024-03-01,,2025,5\n", None),
        "look like years",
    );
}

#[test]
fn written_cascades_retain_their_ends() {
    for table in [
        "cascade,start,time,count,end\n0,1700000000,1700000060,3,1700007200\n1,1700000000,1700000090,4,\n",
        "cascade,user,parent,time,end\n0,,,1700000000,1700007200\n0,,,1700000060,1700007200\n",
    ] {
        let mut written = Vec::new();
        write_cascades(&parse_table(table), &mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), table);
    }
}

#[test]
fn start_column_sets_the_publication_time_of_events() {
    let control = parse_table(
        "cascade,user,parent,time\np,a,,1700000000\np,b,a,1700000060\np,c,b,1700000090\n",
    );
    let without_root =
        "cascade,user,parent,time,start\np,b,a,1700000060,1700000000\np,c,b,1700000090,\n";
    assert_eq!(parse_table(without_root), control);
    let anonymous = parse_table("cascade,time,start\np,1700000060,1700000000\n");
    assert_eq!(anonymous.cascades[0].reshares_before(61.0), 1);
}

#[test]
fn end_column_censors_events_and_snapshots() {
    let mut events = String::from("cascade,user,parent,time,end\n");
    for (id, end) in [("complete", DAY), ("censored", 2.0 * HOUR)] {
        let rows = [("a", "", 0.0), ("b", "a", 60.0), ("c", "a", 5000.0)];
        for (user, parent, age) in rows {
            writeln!(
                events,
                "{id},{user},{parent},{},{}",
                FIRST_START + age,
                FIRST_START + end
            )
            .unwrap();
        }
    }
    let data = parse_table(&events);
    assert_eq!(
        Dataset::from_bytes(&data.to_bytes().unwrap()).unwrap(),
        data
    );
    let scores = train_quick_model(ModelKind::Size)
        .evaluate(&data, single_thread())
        .unwrap();
    assert_eq!(
        (scores.details[0].id.as_str(), scores.too_recent),
        ("complete", 1)
    );

    let polls = "cascade,start,end,time,count,signal\na,0,7200,600,3,1\na,0,7200,4000,5,1\na,0,7200,9000,8,1\n";
    let forecasts = load_snapshot_model().forecast(
        &parse_complete(polls, &["signal"]),
        &Default::default(),
        single_thread(),
    );
    let forecast = &forecasts.unwrap()[0];
    assert_eq!((forecast.age, forecast.observed), (7200.0, 5));
}

#[test]
fn forecasts_are_accurate_and_calibrated_at_any_scale() {
    for scale in [1e3, 1e9] {
        let (model, test) = train_on_process(Process::Saturating { scale }, &[]);
        // The delay since the last poll is uniform, so it would add error if it were read as no growth.
        let scores = model.evaluate(&test, single_thread()).unwrap();
        assert!(scores.error.msle < 0.03, "{scale}: {}", scores.error.msle);
        assert!(scores.coverage > 0.7, "{scale}: {}", scores.coverage);
        assert_close(scores.distribution.unwrap().mean_ratio, 1.0, 0.15);
    }
}

#[test]
fn independent_growth_gets_the_marginal_distribution() {
    let (model, test) = train_on_process(Process::Independent, &["signal"]);
    let scores = model.evaluate(&test, single_thread()).unwrap();
    // The logarithm of the jump is uniform on a range of 6, so its variance is 3.
    assert_close(scores.error.msle, 3.0, 0.7);
    assert_close(scores.coverage, 0.8, 0.12);
}

#[test]
fn latest_covariate_value_predicts_growth() {
    let (model, test) = train_on_process(Process::Signalled, &["signal"]);
    let scores = model.evaluate(&test, single_thread()).unwrap();
    assert!(scores.error.msle < 0.5, "{}", scores.error.msle);
}

#[test]
fn constant_counts_get_no_growth() {
    let (model, test) = train_on_process(Process::Constant, &[]);
    for prediction in model.predict_dataset(&test, single_thread()).unwrap() {
        assert!(
            prediction.increment < 0.01 && prediction.low == 0.0,
            "{prediction:?}"
        );
    }
}

#[test]
fn forecasts_use_only_earlier_snapshots() {
    let model = load_snapshot_model();
    let early = "cascade,start,time,count,signal\na,0,600,3,9\na,0,2000,8,20\n";
    let forecast_at = |text: &str, age| {
        let options = ForecastOptions {
            age: Some(age),
            explain: true,
            ..Default::default()
        };
        model
            .forecast(
                &parse_complete(text, &["signal"]),
                &options,
                single_thread(),
            )
            .unwrap()
            .remove(0)
    };
    let forecast = forecast_at(early, HOUR);
    assert_eq!(
        forecast_at(&format!("{early}a,0,3600,900,1\n"), HOUR),
        forecast
    );
    assert_eq!(forecast.observed, 8);
    let growth = forecast.growth.unwrap();
    let parts = growth.explanation.unwrap();
    let sum = parts.base + parts.timing + parts.calendar + parts.covariates;
    assert_close(sum, (1.0 + growth.increment).log2(), 1e-6);
    assert_eq!(forecast_at(early, 600.0).growth, None);

    let polled_late = parse_complete(&format!("{early}b,0,20000,5,1\n"), &["signal"]);
    let scores = model.evaluate(&polled_late, single_thread()).unwrap();
    assert_eq!((scores.details.len(), scores.unobserved_count), (1, 1));
    let options = EvaluateOptions {
        age: Some(300.0),
        ..Default::default()
    };
    assert_error_contains(
        model.evaluate_at(&polled_late, &options, single_thread()),
        "has a snapshot before",
    );
}

#[test]
fn models_reject_the_other_kind_of_input() {
    let [snapshots, validation, test] =
        [1, 2, 3].map(|seed| parse_complete(&simulate_polls(Process::Independent, 30, seed), &[]));
    let event_model = train_quick_model(ModelKind::Size);
    assert_error_contains(
        event_model.predict_dataset(&snapshots, single_thread()),
        "trained on events",
    );
    let events = simulate_dataset(5, 1);
    assert_error_contains(
        load_snapshot_model().predict_dataset(&events, single_thread()),
        "trained on count snapshots",
    );

    let options = quick_train_options(ModelKind::Stdnn);
    assert_error_contains(
        train(&snapshots, None, &options, single_thread()),
        "only the live model",
    );
    let compare_options = CompareOptions {
        training: options,
        ..Default::default()
    };
    let comparison = compare(
        &snapshots,
        &validation,
        &test,
        &compare_options,
        single_thread(),
    );
    assert_error_contains(comparison, "only the live model reads the count snapshots");
    let options = TrainOptions {
        label_from_count: true,
        ..quick_train_options(ModelKind::Live)
    };
    assert_error_contains(
        train(&snapshots, None, &options, single_thread()),
        "applies only to events",
    );
}

#[test]
fn counter_with_another_name_is_an_error() {
    let directory = TestDirectory::new();
    let polls = simulate_polls(Process::Saturating { scale: 1e3 }, 30, 1);
    directory.write_file("polls.csv", polls.replacen("count", "upvotes", 1));
    let command = "cascadence cascade train polls.csv --horizon 1d -o polls.model";
    assert_script_fails(&directory, command, "--column count=upvotes");

    // Neither a row number nor a value that fluctuates is a counter.
    let mut events = String::from("cascade,time,reply_number,likes\n");
    for index in 0..100 {
        writeln!(
            events,
            "a,{},{index},{}",
            FIRST_START + f64::from(60 * index),
            index * 7 % 5
        )
        .unwrap();
    }
    assert_eq!(parse_table(&events).cascades[0].reshares().count(), 99);
}

#[test]
fn command_line_trains_forecasts_and_reports_on_a_wide_table() {
    let directory = TestDirectory::new();
    let mut table = String::from("cascade,day_1,day_2,day_3,day_4\n");
    for size in 1..=60 {
        let size = size * 37 % 61;
        writeln!(
            table,
            "{size},{},{},{},{}",
            80 * size,
            40 * size,
            20 * size,
            10 * size
        )
        .unwrap();
    }
    directory.write_file("views.csv", table);
    let input = "views.csv --counts wide-per-period";
    run_script(
        &directory,
        &format!(
            "cascadence cascade train {input} --horizon 4 --epochs 5 -o views.model --report train.html"
        ),
    );
    let scores = run_json_script(
        &directory,
        &format!("cascadence cascade evaluate views.model {input} --json --report test.html"),
    );
    assert!(scores["msle"].as_f64().unwrap() < 0.1, "{scores}");
    let options = "--age 2 --reach 9000 --quantile 0.9 --explain --top 1 --report live.html";
    let output = run_script(
        &directory,
        &format!("cascadence cascade forecast views.model {input} {options}"),
    );
    assert!(
        output.contains("reach_9000,quantile_0.9,from_base"),
        "{output}"
    );
    let output = run_script(
        &directory,
        &format!("cascadence cascade predict views.model {input}"),
    );
    assert!(output.contains("\n37,2960,"), "{output}");
}
