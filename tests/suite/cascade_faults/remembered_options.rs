//! The reading options that a model remembers from training.

use cascadence::cascade::Model;
use cascadence::io::{Stored, read_cascades};

use crate::common::*;
use crate::forecasts::format_events_where;
use crate::shell::run_script;

#[test]
fn model_remembers_its_columns() {
    let directory = TestDirectory::new();
    let standard = format_events_where(&simulate_dataset(60, 1), |_, _| true);
    directory.write_file("standard.csv", &standard);
    // The column `user` is a decoy, which has the same value in every row.
    let rows = standard.lines().skip(1).map(|row| format!("{row},bot\n"));
    directory.write_file(
        "renamed.csv",
        format!("cascade,x,parent,created,user\n{}", String::from_iter(rows)),
    );
    let columns = "--column user=x --column time=created";
    run_script(
        &directory,
        &format!(
            "cascadence cascade train renamed.csv {columns} --model features-linear --window 1h --horizon 1d -o model"
        ),
    );
    let evaluate = |input: &str| {
        run_script(
            &directory,
            &format!("cascadence cascade evaluate model {input} --json"),
        )
    };
    let expected = evaluate(&format!("renamed.csv {columns}"));
    assert_eq!(evaluate("renamed.csv"), expected);
    assert_eq!(evaluate("standard.csv"), expected);

    // A host reads its table without the model, so it gets an error.
    let rows = standard.lines().skip(1).map(|row| format!("{row},other\n"));
    let path = directory.write_file(
        "both.csv",
        format!("cascade,user,parent,time,x\n{}", String::from_iter(rows)),
    );
    let data = read_cascades(path, &Default::default()).unwrap().data;
    let model = Model::load(directory.path("model")).unwrap();
    assert_error_contains(model.evaluate(&data, single_thread()), "`columns` user=x");
}

#[test]
fn model_remembers_that_counts_are_per_period() {
    let directory = TestDirectory::new();
    let rows = (0..160).map(|index| {
        format!(
            "{},{},{}\n",
            index / 4,
            1 + index % 4,
            1 + index / 4 + index % 4
        )
    });
    directory.write_file(
        "views.csv",
        format!("cascade,time,count\n{}", String::from_iter(rows)),
    );
    run_script(
        &directory,
        "cascadence cascade train views.csv --counts per-period --horizon 4 --epochs 1 -o model",
    );
    let output = run_script(
        &directory,
        "cascadence cascade forecast model views.csv --age 3",
    );
    assert!(output.contains("\n0,3,4,6,"), "{output}");
}
