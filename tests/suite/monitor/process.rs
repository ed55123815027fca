//! `cascade monitor` as a long-running process.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::*;
use crate::shell::*;

const COMMAND: &str = "cascadence cascade monitor model";
const FLAGS: &str = "--every 2h --top 5 --reach 30 --keep title";

/// Creates a directory with `model` and `feed.csv`, in which growth is far higher than in training.
fn create_directory() -> (TestDirectory, Vec<Event>) {
    let directory = TestDirectory::new();
    EVENT_MODEL.save(directory.path("model")).unwrap();
    let events = simulate_events(150, 0.5 * HOUR, 13, |_| 4.0);
    directory.write_file("feed.csv", format_table(&events));
    (directory, events)
}

/// Spawns `command` and writes `text` to its standard input, which then stays open.
fn spawn_with_input(
    directory: &TestDirectory,
    command: &str,
    text: String,
) -> (Child, BufReader<ChildStdout>) {
    let mut command =
        build_shell_command(directory, &format!("exec env --default-signal {command}"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    std::thread::spawn(move || {
        let _ = input.write_all(text.as_bytes());
        std::mem::forget(input);
    });
    let output = BufReader::new(child.stdout.take().unwrap());
    (child, output)
}

fn read_lines(output: &mut impl BufRead, count: usize) -> String {
    let mut text = String::new();
    for _ in 0..count {
        assert!(output.read_line(&mut text).unwrap() > 0);
    }
    text
}

fn parse_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn read_row_count(directory: &TestDirectory) -> usize {
    run_json_script(directory, "cascadence cascade status state")["rows"]
        .as_u64()
        .unwrap() as usize
}

#[test]
fn lines_have_the_columns_of_forecast_and_the_report_escapes_titles() {
    let (directory, _) = create_directory();
    let lines = parse_lines(&run_script(
        &directory,
        &format!("{COMMAND} - {FLAGS} --report r.html < feed.csv"),
    ));
    let select = |event: &str| Vec::from_iter(lines.iter().filter(|line| line["event"] == event));
    assert!(
        select("alert").len() > 20 && select("score").last().unwrap()["bias"].as_f64() < Some(-1.0)
    );
    assert_eq!(
        Vec::from_iter(select("drift").iter().map(|line| &line["reason"])),
        ["forecasts too low"]
    );

    let time = START + 2.0 * DAY;
    let table = run_script(
        &directory,
        &format!(
            "cascadence cascade forecast model feed.csv --now {time} --top 5 --rank-by growth --reach 30"
        ),
    );
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    let forecasts = Vec::from_iter(
        select("forecast")
            .into_iter()
            .filter(|line| line["time"] == time),
    );
    assert_eq!((forecasts.len(), rows.len()), (5, 6));
    for (line, row) in forecasts.iter().zip(&rows[1..]) {
        for (&name, &cell) in rows[0].iter().zip(row) {
            assert_eq!(
                line[name],
                serde_json::from_str(cell).unwrap_or(Value::from(cell)),
                "{name}"
            );
        }
        assert!(line["title"].as_str().unwrap().starts_with("<b>Post"));
    }
    let report = std::fs::read_to_string(directory.path("r.html")).unwrap();
    for fragment in [
        "As of <b>2023-11-",
        "&lt;b&gt;Post",
        "Reach 30",
        "<polygon",
        "average cascade",
        "Recalibrated",
        "Drift: ",
    ] {
        assert!(report.contains(fragment), "{fragment}");
    }
    assert!(!report.contains("<b>Post") && !report.to_lowercase().contains("reshare"));
}

#[test]
fn termination_signal_loses_and_repeats_no_line() {
    let (directory, events) = create_directory();
    let expected = run_script(&directory, &format!("{COMMAND} - {FLAGS} < feed.csv"));
    let mut rng = create_rng(1);
    for signal in ["INT", "TERM", "HUP"].repeat(2) {
        run_script(&directory, "rm -f state r.html");
        let command = format!("{COMMAND} - {FLAGS} --save state --report r.html");
        let (mut child, mut output) = spawn_with_input(&directory, &command, format_table(&events));
        let mut text = read_lines(
            &mut output,
            rng.random_range(1..expected.lines().count() / 2),
        );
        run_script(&directory, &format!("kill -{signal} {}", child.id()));
        output.read_to_string(&mut text).unwrap();
        assert!(child.wait().unwrap().success() && directory.path("r.html").exists());
        // The state has the options, and the feed either restarts or continues.
        directory.write_file(
            "rest.csv",
            format_table(&events[read_row_count(&directory)..]),
        );
        let input = if rng.random_bool(0.5) {
            "--replay < feed.csv"
        } else {
            "< rest.csv"
        };
        text += &run_script(
            &directory,
            &format!("{COMMAND} - --resume state --save state {input}"),
        );
        assert!(text == expected, "{signal} {input}");
    }
}

#[test]
fn killed_run_resumes_from_its_checkpoint_and_excludes_a_second_run() {
    let (directory, events) = create_directory();
    let expected = run_script(&directory, &format!("{COMMAND} - {FLAGS} < feed.csv"));
    let command = format!("{COMMAND} - {FLAGS} --save state --checkpoint 0.05s");
    let row_count = events.len() / 3;
    let (mut child, mut output) =
        spawn_with_input(&directory, &command, format_table(&events[..row_count]));
    let mut text = read_lines(&mut output, 1);
    while read_row_count(&directory) < row_count {
        std::thread::sleep(Duration::from_millis(50));
    }
    assert_script_fails(
        &directory,
        &format!("{COMMAND} feed.csv --save state"),
        "another run is saving",
    );
    child.kill().unwrap();
    child.wait().unwrap();
    output.read_to_string(&mut text).unwrap();
    text += &run_script(
        &directory,
        &format!("{COMMAND} feed.csv --resume state --save state --replay"),
    );
    assert!(text == expected);

    run_script(
        &directory,
        &format!("cp state copy; head -n 5 feed.csv | {COMMAND} - --save state; cmp copy state.1"),
    );
    assert_script_fails(
        &directory,
        &format!("head -n 5 feed.csv | {COMMAND} - --resume copy --replay"),
        "fewer than",
    );
}

#[test]
fn unsorted_file_is_processed_in_order_of_time() {
    let (directory, mut events) = create_directory();
    events.sort_by_key(|event| event.cascade);
    directory.write_file("grouped.csv", format_table(&events));
    let run = |file: &str| run_script(&directory, &format!("{COMMAND} {file} {FLAGS}"));
    assert!(run("grouped.csv") == run("feed.csv"));
}

#[test]
fn retrained_model_replaces_the_saved_one_on_resume() {
    let (directory, events) = create_directory();
    let options = TrainOptions {
        epochs: 1,
        ..TrainOptions::new(HOUR, DAY)
    };
    let data = parse_complete_events(&simulate_events(30, HOUR, 14, |_| 4.0));
    train(&data, None, &options, single_thread())
        .unwrap()
        .save(directory.path("retrained"))
        .unwrap();
    directory.write_file("first.csv", format_table(&events[..events.len() / 2]));
    run_script(
        &directory,
        &format!("{COMMAND} first.csv {FLAGS} --save state"),
    );
    let run = |flags: &str| {
        let lines = parse_lines(&run_script(
            &directory,
            &format!("cascadence cascade monitor retrained feed.csv {flags}"),
        ));
        let forecasts = lines.into_iter().filter(|line| line["event"] == "forecast");
        Vec::from_iter(
            forecasts.map(|line| ["time", "id", "increment", "title"].map(|key| line[key].clone())),
        )
    };
    let resumed = run("--resume state --replay");
    assert!(resumed.len() > 50 && run(FLAGS).ends_with(&resumed));
}

#[test]
fn bad_input_names_its_cause_and_earlier_rows_are_saved() {
    let (directory, _) = create_directory();
    run_script(
        &directory,
        "sed '100s/,1700[0-9]*,/,soon,/' feed.csv > bad.csv; cut -d, -f1,4 feed.csv > times.csv",
    );
    assert_script_fails(
        &directory,
        &format!("{COMMAND} bad.csv {FLAGS} --save state"),
        "bad.csv, line 100",
    );
    assert_eq!(read_row_count(&directory), 98);
    let resume = format!("{COMMAND} bad.csv --resume state --save state --replay --skip-bad-lines");
    assert!(run_script(&directory, &format!("{resume} 2>&1")).contains("bad lines skipped: 1"));
    for (arguments, fragment) in [
        ("times.csv", "--column user=NAME"),
        (
            "feed.csv --keep link",
            "no column to keep is named \"link\"",
        ),
        ("feed.csv --keep id", "cannot keep"),
        ("feed.csv --rank-by reach", "--reach"),
        ("feed.csv --times relative", "one origin"),
        ("feed.csv --save model", "model"),
        ("feed.csv --resume model", "not a monitor's state"),
    ] {
        assert_script_fails(&directory, &format!("{COMMAND} {arguments}"), fragment);
    }
    assert_script_fails(
        &directory,
        &format!("{COMMAND} feed.csv --save closed | true"),
        "standard output was closed",
    );
}

#[test]
fn pause_in_a_real_time_feed_triggers_the_next_refresh() {
    let (directory, _) = create_directory();
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs();
    let text = format!(
        "cascade,user,parent,time\na,ann,,{}\na,bob,ann,{}.5\n",
        now - 30,
        now - 1
    );
    let (mut child, mut output) = spawn_with_input(
        &directory,
        &format!("timeout 60 {COMMAND} - --every 1s"),
        text,
    );
    let lines = parse_lines(&read_lines(&mut output, 31));
    // `timeout` forwards this signal.
    run_script(&directory, &format!("kill -TERM {}", child.id()));
    child.wait().unwrap();
    assert_eq!([&lines[30]["time"], &lines[30]["observed"]], [now, 1]);
}

#[test]
fn evaluate_prints_scores_by_period() {
    let (directory, _) = create_directory();
    let script = "cascadence cascade evaluate model feed.csv --observed-until inf --period 1d";
    let periods = run_json_script(&directory, &format!("{script} --json"))["periods"].clone();
    assert_eq!(
        Vec::from_iter(
            periods
                .as_array()
                .unwrap()
                .iter()
                .map(|period| &period["cascades"])
        ),
        [48, 48, 48, 6]
    );
    assert!(run_script(&directory, script).contains(periods[1]["start"].as_str().unwrap()));
}
