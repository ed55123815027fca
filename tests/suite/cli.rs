use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::common::*;
use crate::shell::*;

const TRAIN_COMMAND: &str = "cascadence cascade train past.csv --window 1h --horizon 1d --epochs 2";

fn create_trained_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    run_script(
        &directory,
        &format!("cascadence cascade simulate --cascades 60 > past.csv; {TRAIN_COMMAND} -o model"),
    );
    directory
}

#[test]
fn evaluate_matches_predict_output_in_any_locale() {
    let directory = create_trained_directory();
    let output = run_script(
        &directory,
        "LC_ALL=C cascadence cascade predict model past.csv",
    );
    assert_eq!(
        run_script(
            &directory,
            "LC_ALL=de_DE.UTF-8 cascadence cascade predict model past.csv"
        ),
        output
    );
    assert!(output.starts_with("id,observed,increment,low,high\n0,"));
    let model =
        <cascadence::cascade::Model as cascadence::io::Stored>::load(directory.path("model"))
            .unwrap();
    let in_seconds = cascadence::io::CascadeFormat {
        time_unit: Some(1.0),
        ..Default::default()
    };
    let data = cascadence::io::read_cascades(directory.path("past.csv"), &in_seconds)
        .unwrap()
        .data;
    let predictions = model.predict_dataset(&data, single_thread()).unwrap();
    let increments: Vec<f64> = predictions
        .iter()
        .map(|prediction| prediction.increment)
        .collect();
    assert_eq!(output.lines().count(), increments.len() + 1);
    for (line, increment) in output.lines().skip(1).zip(&increments) {
        let printed_increment: f64 = line.split(',').nth(2).unwrap().parse().unwrap();
        assert_eq!(
            printed_increment,
            format!("{increment:.5e}").parse::<f64>().unwrap()
        );
    }
    let actual: Vec<f64> = simulate_dataset(60, 0)
        .cascades
        .iter()
        .map(|c| (c.reshares_before(86_400.0) - c.reshares_before(3600.0)) as f64)
        .collect();
    let scores = run_json_script(
        &directory,
        "cascadence cascade evaluate model past.csv --json --observed-until inf",
    );
    assert_close(
        scores["msle"].as_f64().unwrap(),
        cascadence::metrics::log_error(&increments, &actual)
            .unwrap()
            .msle,
        1e-12,
    );
    assert!(
        run_script(&directory, "cascadence cascade evaluate model past.csv")
            .contains("size (baseline)")
    );
}

#[test]
fn failed_or_conflicting_save_preserves_existing_files() {
    let directory = create_trained_directory();
    let checksums = run_script(&directory, "cksum model past.csv");
    // The file size limit simulates a full disk when SIGXFSZ is ignored, and a killed process when it
    // is not.
    assert_script_fails(
        &directory,
        &format!("trap '' XFSZ; ulimit -f 8; {TRAIN_COMMAND} --seed 1 -o model"),
        "model: File too large",
    );
    assert_eq!(run_script(&directory, "ls -A"), "model\npast.csv\n");
    assert!(
        !build_shell_command(
            &directory,
            &format!("ulimit -c 0 -f 8; {TRAIN_COMMAND} --seed 1 -o model")
        )
        .output()
        .unwrap()
        .status
        .success()
    );
    assert_script_fails(
        &directory,
        &format!("{TRAIN_COMMAND} -o ./past.csv"),
        "already uses that file",
    );
    assert_script_fails(
        &directory,
        "cascadence cascade evaluate model past.csv --report model",
        "already uses that file",
    );
    assert_script_fails(
        &directory,
        &format!("{TRAIN_COMMAND} -o nowhere/model"),
        "nowhere/model",
    );
    assert_eq!(run_script(&directory, "cksum model past.csv"), checksums);
}

#[test]
fn oversized_requests_are_rejected_under_memory_limit() {
    let directory = create_trained_directory();
    directory.write_file("items.csv", "item,outcome\na b c d,1\n");
    for command in [
        &format!("{TRAIN_COMMAND} -o other --model stdnn --walk-steps 50")[..],
        &format!("{TRAIN_COMMAND} -o other --bins 99999999999"),
        &format!("{TRAIN_COMMAND} -o other --threads 100000"),
        "cascadence stream cluster past.csv --particles 999999999",
        "cascadence stream cluster /dev/zero",
        "cascadence hawkes simulate --baseline 1 --branching 0.5 --decay 1 --end 1e15",
        "cascadence block fit items.csv --type item:5000:4 -o other",
    ] {
        assert_script_fails(
            &directory,
            &format!("ulimit -v 1500000; {command}"),
            "limit",
        );
    }
    assert_script_fails(
        &directory,
        "ulimit -v 300000; cascadence hawkes simulate --baseline 1 --branching 3 --decay 1 --end 1000",
        "cannot allocate",
    );
    assert_script_fails(
        &directory,
        "ulimit -v 300000; cascadence block fit items.csv --type item:100:4 -o other",
        "cannot allocate",
    );
}

#[test]
fn error_advice_names_flags() {
    let header = "cascade,user,parent,time\n";
    for (rows, advice) in [
        (
            "1,a,,45360.41\n",
            "pass --time-unit d, or --times absolute if",
        ),
        ("1,a,,3/9/2024\n", "its format with --date-format"),
        (
            "1,a,,0\n1,b,a,5\n",
            "pass --label-from-count; if times are not in the window's unit, pass --time-unit",
        ),
        (
            "1,a,,1700000000\n1,b,a,1700005000\n",
            "after the last event, set --observed-until",
        ),
        ("1,a,,`date_format`\n", "\"`date_format`\" is not a time"),
    ] {
        let directory = TestDirectory::new();
        directory.write_file("past.csv", format!("{header}{rows}"));
        assert_script_fails(&directory, &format!("{TRAIN_COMMAND} -o model"), advice);
    }
    let directory = TestDirectory::new();
    directory.write_file("past.csv", format!("{header}1,a,,1700000000000\n"));
    assert_script_fails(
        &directory,
        &format!("{TRAIN_COMMAND} -o model --time-unit s"),
        "pass --time-unit ms",
    );
    directory.write_file("past.csv", header.replace("cascade", "post"));
    assert_script_fails(
        &directory,
        &format!("{TRAIN_COMMAND} -o model"),
        "name it with --column cascade=NAME",
    );
    let without_parents =
        "cascadence cascade simulate --cascades 30 | sed 1s/parent/from/ > past.csv";
    let diagnostics = run_script(
        &directory,
        &format!("{without_parents}; {TRAIN_COMMAND} -o model 2>&1"),
    );
    assert!(
        diagnostics.contains("see --column parent=NAME"),
        "{diagnostics}"
    );
}

#[test]
fn errors_render_parameters_as_flags_and_leave_user_text_unchanged() {
    let directory = TestDirectory::new();
    directory.write_file("posts.csv", "time,text\n1,storm\n");
    assert_script_fails(
        &directory,
        "cascadence stream cluster posts.csv --particles 0",
        "error: --particles ",
    );
    directory.write_file("`horizon`", "cascade,user,parent,time\n1,a,,`window`\n");
    let script = "cascadence cascade train '`horizon`' --horizon 1d -o model";
    for fragment in ["error: `horizon`, line 2", "\"`window`\"", "--date-format"] {
        assert_script_fails(&directory, script, fragment);
    }
    assert_script_fails(
        &directory,
        "cascadence cascade train 'no `horizon` at index 7' --horizon 1d -o model",
        "error: no `horizon` at index 7: ",
    );
}

#[test]
fn user_text_is_escaped_in_csv_and_html() {
    let directory = create_trained_directory();
    directory.write_file(
        "odd.csv",
        "cascade,user,parent,time\n=1+1,a,,0\n-5,a,,0\n@x,a,,0\n",
    );
    assert_eq!(
        run_script(
            &directory,
            "cascadence cascade predict model odd.csv | cut -d, -f1"
        ),
        "id\n'=1+1\n-5\n'@x\n"
    );
    directory.write_file(
        "odd.txt",
        "1\t=cmd()\n2\t=cmd(),<script>alert(1)</script>\n",
    );
    run_script(
        &directory,
        "cascadence stream cluster odd.txt --report s.html --clusters c.csv; cascadence cascade evaluate model past.csv --report c.html",
    );
    let (page, table) = (
        run_script(&directory, "cat s.html"),
        run_script(&directory, "cat c.csv"),
    );
    assert!(
        page.contains("&lt;script&gt;") && !page.contains("<script") && table.contains(",'=cmd()"),
        "{table}"
    );
    assert_eq!(
        run_script(&directory, "cat c.html").matches("<svg").count(),
        6 + 3
    );

    let page = run_script(
        &directory,
        &format!(
            "sed -i '2,$s/^/=<script>/' past.csv; {TRAIN_COMMAND} --model ensemble -o model --report c.html
             cascadence cascade evaluate model past.csv --outcomes o.csv > /dev/null; cat c.html"
        ),
    );
    assert!(page.contains("=&lt;script&gt;") && !page.contains("<script"));
    assert_eq!(page.matches("<svg").count(), 3 + 8);
    assert!(run_script(&directory, "cat o.csv").contains("\n'=<script>0,"));
}

#[test]
fn stream_output_is_identical_for_file_pipe_reversed_and_resumed_input() {
    let directory = TestDirectory::new();
    run_script(
        &directory,
        "cascadence stream simulate --duration 400 --temporal-overlap 0.3 --write-kernel k > s.csv",
    );
    let expected = run_script(
        &directory,
        "cascadence stream cluster s.csv --kernel k --online | tee out.csv",
    );
    assert!(
        run_json_script(
            &directory,
            "cascadence stream evaluate out.csv s.csv --json"
        )["nmi"]
            .as_f64()
            .unwrap()
            > 0.5
    );
    assert_eq!(
        run_script(&directory, "cascadence stream cluster - --kernel k < s.csv"),
        expected
    );
    let reversed = run_script(
        &directory,
        "(head -n 1 s.csv; tail -n +2 s.csv | sort -gr) > r.csv; cascadence stream cluster r.csv --kernel k --online",
    );
    assert!(
        reversed
            .lines()
            .skip(1)
            .eq(expected.lines().rev().take(expected.lines().count() - 1))
    );
    let resume_script =
        "head -n 100 s.csv > a; sed 2,100d s.csv > b; cascadence stream cluster a --kernel k --save state
        cascadence stream cluster b --resume state --save state | tail -n +2";
    assert_eq!(run_script(&directory, resume_script), expected);
    assert_script_fails(
        &directory,
        "cascadence stream cluster b --resume state -r 0",
        "-r differs",
    );
    let diagnostics = run_script(
        &directory,
        "cascadence stream cluster - < r.csv 2>&1 > /dev/null",
    );
    assert!(diagnostics.contains("late posts"), "{diagnostics}");
}

#[test]
fn stdin_is_processed_line_by_line_and_closed_pipe_exits_successfully() {
    let directory = TestDirectory::new();
    let mut child = build_shell_command(&directory, "exec cascadence stream cluster -")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output_lines) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines().skip(1),
    );
    for time in 1..3 {
        writeln!(input, "{time}\tstorm,wind").unwrap();
        assert!(
            output_lines
                .next()
                .unwrap()
                .unwrap()
                .starts_with(&format!("{time},"))
        );
    }
    drop(output_lines);
    writeln!(input, "3\tstorm").unwrap();
    drop(input);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn hawkes_fit_recovers_simulated_process() {
    let directory = TestDirectory::new();
    let fit = run_json_script(
        &directory,
        "cascadence hawkes simulate --baseline 1 --branching 0.5 --decay 2 --end 5000 > e.csv; cascadence hawkes fit e.csv -o p",
    );
    assert_close(fit["branching_ratio"].as_f64().unwrap(), 0.5, 0.04);
    assert_close(
        run_script(
            &directory,
            "cascadence hawkes forecast p e.csv --horizon 100 | tail -n 1 | cut -d, -f2",
        )
        .trim()
        .parse()
        .unwrap(),
        200.0,
        15.0,
    );
    assert_script_fails(
        &directory,
        "cascadence hawkes simulate --baseline 1 --branching 0.5 --decay -1 --end 5",
        "--decay must be positive and finite, got -1 at index 1",
    );
}

#[test]
fn manual_bash_blocks_succeed() {
    let (root, mut block_count) = (std::path::Path::new(env!("CARGO_MANIFEST_DIR")), 0);
    for page in std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
    {
        let (text, directory) = (std::fs::read_to_string(page).unwrap(), TestDirectory::new());
        for block in text.split("```bash\n").skip(1) {
            run_script(&directory, block.split("```").next().unwrap());
            block_count += 1;
        }
    }
    assert!(block_count >= 7);
}

#[test]
fn forecast_uses_time_unit_of_input_file() {
    let directory = create_trained_directory();
    directory.write_file(
        "live.csv",
        "cascade,user,parent,time\nold,x,,1000\n=a,a,,1100\n=a,b,a,1100.5\nb,c,,1101\nb,d,c,1102\n",
    );
    let forecast = "cascadence cascade forecast model live.csv --time-unit h";
    let output = run_script(
        &directory,
        &format!("{forecast} --horizon 6 --ahead 30min --reach 1 --quantile 0.5 2> note"),
    );
    let rows: Vec<Vec<&str>> = output.lines().map(|row| row.split(',').collect()).collect();
    assert_eq!(
        rows[0].join(" "),
        "id age horizon observed increment mean low high reach_1 quantile_0.5 status"
    );
    assert_eq!(
        rows[1],
        ["old", "102", "6", "0", "", "", "", "", "", "", "expired"]
    );
    assert_eq!(rows[3][..4], ["'=a", "2", "6", "1"]);
    assert_eq!(rows[6][..4], ["b", "1", "1.5", "1"]);
    assert_eq!(rows[6][8], "1");
    assert!(run_script(&directory, "cat note").starts_with("2 rows have no forecast"));
    assert_eq!(
        run_script(&directory, &format!("{forecast} --top 5 | wc -l")),
        "3\n"
    );
    assert_eq!(
        run_script(
            &directory,
            &format!("{forecast} --horizon 1.5 --top 5 | cut -d, -f1")
        ),
        "id\nb\n"
    );
    assert!(run_script(&directory, &format!("{forecast} --explain")).contains("from_timing"));
    assert_script_fails(
        &directory,
        &format!("{forecast} --quantile 90"),
        "between 0 and 1",
    );
    assert_script_fails(
        &directory,
        "cascadence cascade train past.csv --horizon 1d --model stdnn -o m",
        "needs --window",
    );
}

#[test]
fn evaluate_writes_outcomes_and_ranking_scores() {
    let directory = create_trained_directory();
    let scores = run_json_script(
        &directory,
        "cascadence cascade evaluate model past.csv --age 10min --horizon 6h --top 5 --json \
         --observed-until inf --outcomes o.csv --report r.html",
    );
    assert!(scores["crps"].as_f64().unwrap() > 0.0 && scores["top"] == 5);
    assert!(scores["rank_correlation"].as_f64() > scores["rank_correlation_by_size"].as_f64());
    let outcomes = run_script(&directory, "cat o.csv");
    assert!(
        outcomes
            .starts_with("id,age,horizon,observed,increment,mean,low,high,actual\n0,600,21600,")
    );
    assert_eq!(outcomes.lines().count(), 61);
    let report = run_script(&directory, "cat r.html");
    for section in ["Ranking", "Fan charts", "Calibration", "Largest errors"] {
        assert!(report.contains(&format!("<h2>{section}</h2>")), "{section}");
    }
}

#[test]
fn demo_ranks_cascades_finds_topics_and_overwrites_nothing() {
    let directory = TestDirectory::new();
    let output = run_script(
        &directory,
        "mkdir cascadence-demo; echo mine > cascadence-demo/past.csv; cascadence demo",
    );
    assert_eq!(output.matches("    post-").count(), 8, "{output}");
    for story in [
        "harbour", "strike", "painting", "budget", "goal", "downtown",
    ] {
        assert_eq!(output.matches(story).count(), 1, "{output}");
    }
    let page = run_script(&directory, "cat cascadence-demo-2/cascades.html");
    assert_eq!(page.matches("<figure>").count(), 6);
    assert!(run_script(&directory, "cat cascadence-demo-2/topics.html").contains("harbour"));
    assert_script_fails(&directory, "cascadence demo cascadence-demo", "exists");
    assert_eq!(
        run_script(&directory, "cat cascadence-demo/past.csv"),
        "mine\n"
    );
}

#[test]
fn bash_completes_commands_and_options() {
    let script = "source <(cascadence completions bash)
        COMP_WORDS=(cascadence cascade forecast --rep); COMP_CWORD=3
        _cascadence cascadence --rep forecast; echo ${COMPREPLY[@]}";
    assert_eq!(run_script(&TestDirectory::new(), script), "--report\n");
}
