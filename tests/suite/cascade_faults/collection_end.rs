//! The end of collection, with and without timestamps in the future.

use cascadence::cascade::ModelKind;
use cascadence::io::Stored;
use rand::RngExt;

use super::citations::{DURATION, format_table, simulate_times};
use super::{HEADER, parse_rows};
use crate::common::*;
use crate::forecasts::{DAY, HOUR};
use crate::shell::run_script;

const YEAR: f64 = 365.0 * DAY;
const ORIGIN: f64 = 1_000_000_000.0;

fn find_end(table: &str) -> f64 {
    let data = parse_cascades(table, &Default::default()).unwrap();
    data.find_end_time().unwrap()
}

fn format_unix_time(years: f64) -> String {
    (ORIGIN + years * YEAR).round().to_string()
}

fn find_last_time(table: &str) -> f64 {
    let times = table
        .lines()
        .skip(1)
        .map(|line| line.rsplit(',').next().unwrap().parse().unwrap());
    times.fold(f64::MIN, f64::max)
}

#[test]
fn any_number_of_future_rows_leaves_the_end_unchanged() {
    let mut rng = create_rng(1);
    for seed in 0..5 {
        let control = format_table(&simulate_times(400, seed), DURATION, format_unix_time);
        let expected = find_last_time(&control);
        assert_eq!(find_end(&control), expected);
        // The number of outliers, the number of cascades that they are in, and their range in years after the end.
        for (row_count, cascade_count, delays) in [
            (1, 400, 0.5..=0.5),
            (8, 400, 1.0..=11.0),
            (120, 400, 1.0..=11.0),
            (50, 1, 1.0..=11.0),
            (2000, 400, 50.0..=50.0),
        ] {
            let mut table = control.clone();
            for index in 0..row_count {
                let cascade = rng.random_range(0..cascade_count);
                let time = format_unix_time(DURATION + rng.random_range(delays.clone()));
                table += &format!("{cascade},late{index},u{cascade}-0,{time}\n");
            }
            assert_eq!(find_end(&table), expected, "{row_count} outliers");
        }
    }
}

#[test]
fn future_years_leave_the_last_year_unchanged() {
    let mut table = format_table(&simulate_times(400, 1), DURATION, |time| {
        (1994.0 + time).floor().to_string()
    });
    assert_eq!(find_end(&table), 2013.0);
    for (cascade, year) in [2015, 2016, 2016, 2017, 2019, 2020, 2021, 2024]
        .iter()
        .enumerate()
    {
        table += &format!("{cascade},late,u{cascade}-0,{year}\n");
    }
    assert_eq!(find_end(&table), 2013.0);
}

#[test]
fn gradual_decline_has_no_outliers() {
    for seed in 0..10 {
        let complete = format_table(&simulate_times(100, seed), f64::INFINITY, format_unix_time);
        assert_eq!(find_end(&complete), find_last_time(&complete));
    }
}

#[test]
fn rows_after_an_outage_are_not_outliers() {
    let cascades = simulate_times(400, 2);
    let skip_five_years = |time: f64| {
        format_unix_time(if time > DURATION - 0.1 {
            time + 5.0
        } else {
            time
        })
    };
    let resumed = format_table(&cascades, DURATION, skip_five_years);
    assert_eq!(find_end(&resumed), find_last_time(&resumed));

    let mut with_new_post = format_table(&cascades, DURATION, format_unix_time);
    let start = ORIGIN + (DURATION + 1.0) * YEAR;
    with_new_post += &format!("new,a,,{start}\n");
    with_new_post
        .extend((1..7).map(|index| format!("new,u{index},a,{}\n", start + f64::from(index))));
    assert_eq!(find_end(&with_new_post), start + 6.0);
}

#[test]
fn slower_polling_does_not_end_the_collection() {
    let ages = (1..100).map(|minute| 60.0 * f64::from(minute));
    let ages = Vec::from_iter(ages.chain((1..10).map(|day| DAY * f64::from(day))));
    let mut table = String::from("cascade,start,time,count\n");
    for cascade in 0..30 {
        table.extend(
            ages.iter()
                .map(|age| format!("{cascade},{ORIGIN},{},{age}\n", ORIGIN + age)),
        );
    }
    assert_eq!(find_end(&table), ORIGIN + 9.0 * DAY);
}

#[test]
fn late_reply_to_a_single_post_is_not_an_outlier() {
    let burst = (1..40).map(|second| format!("1,u{second},a,{}\n", ORIGIN + f64::from(second)));
    let rows = format!(
        "1,a,,{ORIGIN}\n{}1,z,a,{}\n",
        String::from_iter(burst),
        ORIGIN + 20.0 * HOUR
    );
    assert_eq!(
        parse_rows(&rows).unwrap().find_end_time(),
        Some(ORIGIN + 20.0 * HOUR)
    );
}

#[test]
fn command_prints_the_origin_and_accepts_the_system_clock() {
    let directory = TestDirectory::new();
    train_quick_model(ModelKind::Size)
        .save(directory.path("model"))
        .unwrap();
    directory.write_file(
        "live.csv",
        format!("{HEADER}p,a,,2020-03-01T10:00\np,b,a,2020-03-01T11:00\n"),
    );
    let command = "cascadence cascade forecast model live.csv";
    let output = run_script(&directory, &format!("{command} 2>&1"));
    assert!(
        output.contains("forecast from 2020-03-01T11:00:00"),
        "{output}"
    );
    let output = run_script(&directory, &format!("{command} --now now 2>/dev/null"));
    let age: f64 = output
        .lines()
        .nth(1)
        .unwrap()
        .split(',')
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    assert!(age > YEAR && output.ends_with(",expired\n"), "{output}");
}
