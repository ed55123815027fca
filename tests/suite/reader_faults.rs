//! Dates, ids, bad rows and JSON layouts as spreadsheets, data frames and live feeds produce them.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use cascadence::io::*;
use cascadence::table::Table;
use cascadence::{ErrorKind, Result};

use crate::common::*;
use crate::files::read_document_times;
use crate::json::with_columns;
use crate::shell::{assert_script_fails, build_shell_command, run_script};

pub const FAULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults/readers");
/// 2024-03-14T17:05:00Z.
const SAMPLE_TIME: f64 = 1_710_435_900.0;

fn read_fault(name: &str) -> String {
    std::fs::read_to_string(format!("{FAULTS}/{name}")).unwrap()
}

pub fn skip_bad_lines() -> ReadOptions {
    ReadOptions {
        skip_bad_lines: true,
        ..Default::default()
    }
}

fn read_times(times: &[&str], options: &ReadOptions) -> Result<Vec<f64>> {
    read_document_times(&format!("time;text\n{};a\n", times.join(";a\n")), options)
}

/// Returns the number of rows that `stream cluster` assigns from a pipe, and its standard error.
pub fn cluster_pipe(input: impl AsRef<[u8]>) -> (usize, String) {
    let directory = TestDirectory::new();
    directory.write_file("feed", input);
    let output = run_script(
        &directory,
        "cat feed | cascadence stream cluster - --skip-bad-lines 2> notes",
    );
    let is_assigned = |line: &&str| {
        line.split(',')
            .nth(1)
            .is_some_and(|field| !field.is_empty())
    };
    let notes = std::fs::read_to_string(directory.path("notes")).unwrap();
    (output.lines().skip(1).filter(is_assigned).count(), notes)
}

#[test]
fn unambiguous_date_spellings_need_no_option() {
    let spellings = read_fault("date-spellings.csv");
    let cases = spellings.lines().skip(1).map(|line| {
        let (text, expected) = line.rsplit_once(',').unwrap();
        (text.trim_matches('"'), expected.parse().unwrap())
    });
    let other_spellings = [
        "3/14/24 17:05",
        "14-03-2024 17:05",
        "2024.03.14 17:05:00",
        "14 March 2024 at 5:05\u{202f}pm",
        "Thursday, March 14, 2024 5:05:00 PM",
        "Thu Mar 14 13:05:00 EDT 2024",
        "2024-03-14 18:05:00.000 +0100 CET",
        "2024/03/14 22:35:00+05:30",
        "Thu, 14 Mar 24 17:05:00 GMT",
        "20240314T170500Z",
    ];
    for (text, expected) in cases.chain(other_spellings.map(|text| (text, SAMPLE_TIME))) {
        let times = read_times(&[text], &Default::default());
        assert_eq!(
            times.map_err(|error| error.to_string()),
            Ok(vec![expected]),
            "{text}"
        );
        assert_eq!(parse_time(text).unwrap(), expected, "{text}");
    }
    for text in [
        "14/03/24",
        "Mar 14",
        "Fri Mar 14 17:05:00 2024",
        "2024-03-14 17:05 IST",
    ] {
        assert!(read_times(&[text], &Default::default()).is_err(), "{text}");
    }
}

#[test]
fn day_order_is_decided_by_any_row_of_a_file() {
    let defaults = ReadOptions::default();
    let expected = read_times(&["2024-03-03", "2024-03-04", "2024-03-14"], &defaults).unwrap();
    let directory = TestDirectory::new();
    for dates in [
        ["3/3/2024", "3/4/2024", "3/14/2024"],
        ["03/03/2024", "04/03/2024", "14/03/2024"],
    ] {
        assert_eq!(read_times(&dates, &defaults).unwrap(), expected);
        assert_error_contains(
            read_times(&dates[..2], &defaults),
            "no value determines the order of day and month",
        );
        let table = Table::new().with_column("time", dates);
        assert_eq!(
            events_from_table(&table, &defaults).unwrap().data.times,
            expected
        );
        for contents in [
            dates.join("\n"),
            format!(
                "date,time\n{}",
                dates.map(|date| format!("{date},0:00\n")).concat()
            ),
            dates
                .map(|date| format!("{{\"time\": \"{date}\"}}\n"))
                .concat(),
        ] {
            let log = read_events(directory.write_file("events", &contents), &defaults);
            assert_eq!(log.unwrap().data.times, expected, "{contents}");
        }
    }
    assert_error_contains(
        read_times(&["3/14/2024", "15/3/2024"], &defaults),
        "line 3: column \"time\": \"15/3/2024\" has its day and month in another order",
    );
}

#[test]
fn date_above_a_header_is_a_title() {
    let path = TestDirectory::new();
    let log = read_events(
        path.write_file("events", "March 2024\ntime\n1\n2\n"),
        &Default::default(),
    );
    assert_eq!(log.unwrap().data.times, [1.0, 2.0]);
}

#[test]
fn compact_dates_are_not_read_as_numbers() {
    let defaults = ReadOptions::default();
    assert_error_contains(
        read_document_times(&read_fault("compact-dates.csv"), &defaults),
        "`date_format` = %Y%m%d%H%M",
    );
    assert_error_contains(
        read_times(&["20240304", "20240305"], &defaults),
        "`date_format` = %Y%m%d",
    );
    assert_error_contains(
        read_times(&["2024030410", "2024030411"], &defaults),
        "`date_format` = %Y%m%d%H",
    );
    assert_eq!(
        read_times(&["20240304", "20240399"], &defaults).unwrap(),
        [20_240_304.0, 20_240_399.0]
    );
}

#[test]
fn date_format_accepts_zone_abbreviations_offsets_and_months() {
    let read_time = |text: &str, format: &str, zone: &str| {
        let options = ReadOptions {
            date_format: Some(format.into()),
            time_zone: Some(zone.into()),
            ..Default::default()
        };
        read_times(&[text], &options).map(|times| times[0])
    };
    for (text, format) in [
        ("2024-03-14 17:05 UTC", "%Y-%m-%d %H:%M %Z"),
        ("2024-03-14 EDT 13:05", "%Y-%m-%d %Z %H:%M"),
        ("2024-03-14 18:05 CET", "%Y-%m-%d %H:%M %Z"),
        ("2024-03-14 19:05+02:00", "%Y-%m-%d %H:%M%z"),
        ("2024-03-14 19:05+0200", "%Y-%m-%d %H:%M%z"),
        ("2024-03-14 17:05Z", "%Y-%m-%d %H:%M%z"),
        ("1710435900", "%s"),
    ] {
        assert_eq!(
            read_time(text, format, "Europe/Paris").unwrap(),
            SAMPLE_TIME,
            "{text}"
        );
    }
    assert_eq!(
        read_time("2024-03", "%Y-%m", "UTC").unwrap(),
        1_709_251_200.0
    );
    assert_eq!(read_time("2024", "%Y", "UTC").unwrap(), 1_704_067_200.0);
    assert_error_contains(
        read_time("2024-03-14 18:05 CET", "%F %R %Z", "UTC"),
        "`time_zone`",
    );
    assert_error_contains(
        read_time("2024-03-14", "YYYY-MM-DD", "UTC"),
        "does not determine a date",
    );
}

#[test]
fn serial_dates_reject_a_horizon_with_a_unit() {
    let directory = TestDirectory::new();
    let times = (0..200).map(|index| {
        format!(
            "{}\n",
            45_000.0 + 0.25 * f64::from(index) + 0.1 * f64::from(index).sin()
        )
    });
    directory.write_file("days.csv", format!("time\n{}", times.collect::<String>()));
    run_script(
        &directory,
        "cascadence hawkes fit days.csv --kernel exponential -o model",
    );
    assert_script_fails(
        &directory,
        "cascadence hawkes forecast model days.csv --horizon 1h",
        "a spreadsheet's day numbers",
    );
    run_script(
        &directory,
        "cascadence hawkes fit days.csv --kernel exponential --time-unit d -o model\ncascadence hawkes forecast model days.csv --horizon 1h",
    );
}

#[test]
fn invalid_first_time_does_not_discard_the_other_rows() {
    let feed = read_fault("bad-first-time.csv");
    let (assigned_count, notes) = cluster_pipe(&feed);
    assert_eq!(assigned_count, 30);
    assert!(
        notes.contains("line 2: column \"time\": \"0\" mixes"),
        "{notes}"
    );
    assert_eq!(
        read_document_times(&feed, &skip_bad_lines()).unwrap().len(),
        30
    );
    assert_eq!(
        read_times(&["2024-03-14", "1", "2"], &skip_bad_lines()).unwrap(),
        [1.0, 2.0]
    );
    // A live feed does not wait to confirm a date, so it skips one row before it changes to numbers.
    assert_eq!(
        cluster_pipe("time,text\n2024-03-14,a\n1,a\n2,a\n3,a\n4,a\n").0,
        4
    );
}

#[test]
fn first_skip_is_reported_while_the_pipe_is_open() {
    let directory = TestDirectory::new();
    let mut command = build_shell_command(
        &directory,
        "timeout 60 cascadence stream cluster - --skip-bad-lines",
    );
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"time,text\nsoon,rain\n").unwrap();
    let mut note = String::new();
    let mut notes = BufReader::new(child.stderr.take().unwrap());
    notes.read_line(&mut note).unwrap();
    assert!(
        note.contains("line 2") && note.contains("--date-format"),
        "{note}"
    );
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn unclosed_quote_skips_only_its_own_line() {
    let feed = read_fault("unclosed-quote.csv");
    assert_eq!(cluster_pipe(&feed).0, 29);
    assert_eq!(
        read_document_times(&feed, &skip_bad_lines()).unwrap().len(),
        29
    );
    let rows: String = (1..=300).map(|time| format!("{time},rain\n")).collect();
    assert_eq!(cluster_pipe(format!("time,text\n\"cut off\n{rows}")).0, 300);
}

#[test]
fn incomplete_first_record_does_not_end_a_json_feed() {
    let records: String = (1..=5)
        .map(|time| format!("{{\"time\":{time},\"text\":\"rain\"}}\n"))
        .collect();
    for first_line in ["{\"tags\":[1,", "[{\"a\":1}", "{\"user\":{", "me\":3}"] {
        assert_eq!(
            cluster_pipe(format!("{first_line}\n{records}")).0,
            5,
            "{first_line}"
        );
    }
}

#[test]
fn pandas_orientations_are_read_as_records() {
    let defaults = ReadOptions::default();
    let times = read_document_times(&read_fault("columns.json"), &defaults).unwrap();
    assert!(times.len() == 30 && times.is_sorted(), "{times:?}");
    let directory = TestDirectory::new();
    for frame in [
        r#"{"time":{"a":1,"b":2},"mark":{"a":3,"b":4}}"#,
        r#"{"columns":["time","mark"],"index":[0,1],"data":[[1,3],[2,4]]}"#,
        r#"{"0":{"time":1,"mark":3},"1":{"time":2,"mark":4}}"#,
    ] {
        let path = directory.write_file("frame.json", frame);
        let log = read_events(&path, &defaults).unwrap().data;
        assert_eq!(
            (log.times, log.marks),
            (vec![1.0, 2.0], vec![3.0, 4.0]),
            "{frame}"
        );
        assert_eq!(
            read_points(&path, &[], &defaults).unwrap().data.1,
            [3.0, 1.0, 4.0, 2.0],
            "{frame}"
        );
    }
    let structured_time = directory.write_file("time.json", r#"{"time":{"seconds":1,"nanos":5}}"#);
    assert_error_contains(
        read_events(structured_time, &defaults),
        "contains an object",
    );
}

#[test]
fn records_of_any_page_can_be_named() {
    let search = r#"{"took":3,"hits":{"total":2,"hits":[{"_id":"a","_source":{"time":1,"text":"a"}},{"_id":"b","_source":{"time":2,"text":"b"}}]}}"#;
    let news = r#"{"status":"ok","articles":[{"time":1,"title":"a"},{"time":2,"title":"b"}]}"#;
    for (page, path) in [(search, "hits.hits"), (news, "articles")] {
        assert_error_contains(
            read_document_times(page, &Default::default()),
            &format!("`columns` records={path}"),
        );
        let times = read_document_times(
            &format!("{page}\n{page}\n"),
            &with_columns(&[("records", path)]),
        );
        assert_eq!(times.unwrap(), [1.0, 2.0, 1.0, 2.0]);
    }
    assert_error_contains(
        read_document_times(news, &with_columns(&[("records", "article")])),
        "no field \"article\"",
    );
}

#[test]
fn escaped_formulas_are_read_back() {
    let directory = TestDirectory::new();
    directory.write_file("events.csv", read_fault("formula-names.csv"));
    run_script(
        &directory,
        "cascadence hawkes fit events.csv -o model\ncascadence hawkes simulate model --end 200 > simulated.csv\ncascadence hawkes check model simulated.csv",
    );
    directory.write_file(
        "posts.jsonl",
        "{\"time\":1,\"text\":\"a\",\"id\":\"'=1\"}\n{\"time\":2,\"text\":\"a\",\"id\":\"=1\"}\n",
    );
    run_script(
        &directory,
        "cascadence stream cluster posts.jsonl > clusters.csv",
    );
    let log = read_events(
        directory.path("clusters.csv"),
        &with_columns(&[("dimension", "id")]),
    );
    assert_eq!(log.unwrap().data.dimensions.names, ["'=1", "=1"]);
}

#[test]
fn ids_that_have_lost_digits_are_rejected() {
    for (name, fragment) in [
        (
            "rounded-ids.csv",
            "line 2: column \"cascade\": the id 1.72456E+18 has lost digits",
        ),
        (
            "rounded-parents.csv",
            "line 3: column \"parent\": the id 1.1000554330000333e+18 has lost digits",
        ),
    ] {
        assert_error_contains(
            parse_cascades(read_fault(name), &Default::default()),
            fragment,
        );
    }
    let read_user = |id: &str| {
        parse_cascades(
            format!("cascade;user;parent;time\nc;{id};;0\n"),
            &Default::default(),
        )
    };
    for id in [
        "1,72456E+18",
        "1.23457E+11",
        "1E+18",
        "1.7e18",
        "1100055433000033280.0",
    ] {
        assert_error_contains(read_user(id), "has lost digits");
    }
    for id in [
        "1100055433000033294",
        "1e+05",
        "12e45",
        "1e45",
        "123456789012.0",
        "1700000000.000100",
    ] {
        assert!(read_user(id).is_ok(), "{id}");
    }
}

#[test]
fn reading_is_linear_in_columns() {
    let directory = TestDirectory::new();
    let write_table = |column_count: usize, row_count: usize| {
        let names = Vec::from_iter((0..column_count).map(|index| format!("x{index:04}")));
        let row = vec!["1.5"; column_count].join(",") + "\n";
        directory.write_file(
            "points.csv",
            names.join(",") + "\n" + &row.repeat(row_count),
        )
    };
    let measure_fastest = |path| {
        let durations = (0..5).map(|_| {
            let start = std::time::Instant::now();
            read_points(&path, &[], &Default::default()).unwrap();
            start.elapsed()
        });
        durations.min().unwrap()
    };
    // Both tables have 200,000 cells. A quadratic reader takes 50 times as long for the wide one.
    let narrow = measure_fastest(write_table(20, 10_000));
    let wide = measure_fastest(write_table(1000, 200));
    assert!(wide < 10 * narrow, "{wide:?} and {narrow:?}");
    let error = read_points(write_table(1001, 1), &[], &Default::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn header_without_rows_gives_a_header_without_rows() {
    let directory = TestDirectory::new();
    directory.write_file("empty.csv", "cascade,user,parent,time,text\n");
    directory.write_file("empty.json", "[]");
    run_script(
        &directory,
        "cascadence cascade simulate --cascades 60 > past.csv
        cascadence cascade train past.csv --window 1h --horizon 1d --model features-linear -o cascade.model
        cascadence hawkes simulate --baseline 1 --branching 0.5 --decay 1 --end 100 > events.csv
        cascadence hawkes fit events.csv --kernel exponential -o hawkes.model
        cascadence mixture fit events.csv --use time -o mixture.model
        printf 'user,outcome\\na,x\\nb,y\\n' | cascadence block fit - --type user:2 -o block.model",
    );
    for command in [
        "cascade forecast cascade.model",
        "cascade forecast cascade.model --now 2024-03-09 --ahead 1h --top 3",
        "cascade predict cascade.model",
        "hawkes forecast hawkes.model --horizon 5",
        "mixture predict mixture.model",
        "block predict block.model",
        "stream cluster",
        "houston cluster",
    ] {
        for file in ["empty.csv", "empty.json"] {
            let output = run_script(&directory, &format!("cascadence {command} {file}"));
            assert_eq!(output.lines().count(), 1, "{command} {file}: {output}");
        }
    }
    for command in [
        "cascade train --window 1h --horizon 1d -o new.model",
        "cascade evaluate cascade.model",
        "hawkes fit",
        "hawkes check hawkes.model",
        "mixture fit --use time",
    ] {
        assert_script_fails(
            &directory,
            &format!("cascadence {command} empty.csv"),
            "error: ",
        );
    }
}

#[test]
fn json_batch_without_replies_needs_no_parent_key() {
    let post = r#"{"cascade": "a", "user": "ann", "time": 1700000000}"#;
    let reply = r#"{"cascade": "a", "user": "bo", "time": 1700000060}"#;
    let named = CascadeFormat {
        read: with_columns(&[("parent", "reply.to")]),
        ..Default::default()
    };
    assert!(
        parse_cascades(post, &Default::default())
            .unwrap()
            .has_parents()
    );
    assert!(parse_cascades(post, &named).unwrap().has_parents());
    let thread = format!("{post}\n{reply}");
    assert!(
        !parse_cascades(&thread, &Default::default())
            .unwrap()
            .has_parents()
    );
    assert_error_contains(
        parse_cascades(&thread, &named),
        "no column is named \"reply.to\"",
    );
}

#[test]
fn placeholders_are_not_read_as_ids() {
    let read = |rows: &str| {
        parse_cascades(
            format!("cascade,user,parent,time\nc,ann,,0\n{rows}"),
            &Default::default(),
        )
    };
    assert_error_contains(
        read("NaN,bo,ann,1"),
        "line 3: column \"cascade\": the value is missing",
    );
    assert_error_contains(
        read("c,#NAME?,ann,1"),
        "line 3: column \"user\": #NAME? is a spreadsheet's error",
    );
    assert_eq!(
        read("c\0\0,#bo,ann\0,1").unwrap(),
        read("c,#bo,ann,1").unwrap()
    );
}

#[test]
fn first_row_of_points_is_never_taken_as_the_header() {
    let directory = TestDirectory::new();
    let read = |first_row: &str| {
        let path = directory.write_file("points.csv", format!("x,y\n{first_row}\n3,4\n5,6\n"));
        read_points(path, &[], &Default::default()).map(|loaded| loaded.data.1)
    };
    assert_eq!(
        read("\u{2212}1,\u{2212}2.5").unwrap(),
        [-1.0, -2.5, 3.0, 4.0, 5.0, 6.0]
    );
    assert_error_contains(read("(1),(2.5)"), "line 2: column \"x\"");
}

#[test]
fn invalid_minimum_mark_is_reported_under_its_flag() {
    let script = "cascadence hawkes simulate --baseline 1 --b-value 1 --min-mark nan 2>&1 || true";
    let output = crate::shell::run_script(&TestDirectory::new(), script);
    assert!(
        output.contains("'nan' for '--min-mark") && output.contains("finite"),
        "{output}"
    );
}
