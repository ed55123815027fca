//! The live filter, against the batch computations.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use cascadence::hawkes::*;
use cascadence::io::Stored;
use serde_json::json;

use super::latent::drifting_process;
use super::{example_kernels, example_process, simulated_events};
use crate::common::*;
use crate::fixtures::assert_all_versions_load;
use crate::shell::*;

fn create_filter(process: &Hawkes) -> Filter {
    let model = Named {
        process: process.clone(),
        names: Vec::new(),
    };
    Filter::new(&model).unwrap()
}

fn list_processes() -> Vec<Hawkes> {
    let kernels = example_kernels().into_iter();
    let supported = kernels.filter(|kernel| !matches!(kernel, Kernel::Gaussian { .. }));
    let processes =
        supported.map(|kernel| example_process(kernel, 2).with_mark_effect(0.0).unwrap());
    processes.chain([drifting_process(0.4, 5.0)]).collect()
}

#[test]
fn filter_matches_residuals_and_resumes_exactly() {
    for process in list_processes() {
        let simulation = process.simulate(300.0, 1).unwrap();
        let residuals = process
            .residuals(&simulated_events(&simulation, 0.0, 300.0))
            .unwrap();
        let mut filter = create_filter(&process);
        filter.advance_to(0.0).unwrap();
        let mut resumed = filter.clone();
        for residual in residuals {
            let time = simulation.times[residual.event];
            let dimension = simulation.dimensions[residual.event] as usize;
            let step = filter.push(time, dimension, None).unwrap().unwrap();
            assert_close(step.intensity, residual.intensity, 1e-8);
            assert_close(step.baseline, residual.baseline, 1e-8);
            assert_close(step.background, residual.background, 1e-8);
            resumed = Filter::from_bytes(&resumed.to_bytes().unwrap()).unwrap();
            assert_eq!(resumed.push(time, dimension, None).unwrap(), Some(step));
        }
    }
}

#[test]
fn next_event_distribution_is_calibrated() {
    for process in list_processes() {
        let simulation = process.simulate(4000.0, 2).unwrap();
        let mut filter = create_filter(&process);
        let mut excess = [0.0; 4];
        for event in 0..1500 {
            filter
                .push(
                    simulation.times[event],
                    simulation.dimensions[event] as usize,
                    None,
                )
                .unwrap();
            let next = filter.predict_next(0.8).unwrap();
            let wait = simulation.times[event + 1] - simulation.times[event];
            excess[0] += f64::from(wait < next.low) - 0.1;
            excess[1] += f64::from(wait < next.median) - 0.5;
            excess[2] += f64::from(wait < next.high) - 0.9;
            excess[3] += f64::from(simulation.dimensions[event + 1] == 0) - next.probabilities[0];
            assert_close(
                filter.compute_event_probability(next.median).unwrap(),
                0.5,
                0.01,
            );
        }
        excess
            .iter()
            .for_each(|sum| assert_close(sum / 1500.0, 0.0, 0.04));
    }
}

#[test]
fn cascade_can_have_no_next_event() {
    let mut filter = create_filter(&Hawkes::exponential(0.0, 0.5, 1.0).unwrap());
    assert_eq!(filter.push(3.0, 0, None).unwrap().unwrap().background, 1.0);
    let next = filter.predict_next(0.8).unwrap();
    assert_close(next.probabilities[0], 1.0 - (-0.5f64).exp(), 1e-9);
    assert_eq!(next.median, f64::INFINITY);
    assert_close(next.low, -(1.0 + 2.0 * 0.9f64.ln()).ln(), 1e-4);
}

#[test]
fn invalid_event_leaves_filter_unchanged() {
    let mut filter = create_filter(&drifting_process(0.4, 5.0).with_mark_effect(1.0).unwrap());
    assert_error_contains(filter.predict_next(0.8), "no time yet");
    filter.push(5.0, 0, Some(0.0)).unwrap();
    let before = filter.clone();
    assert_error_contains(filter.push(4.0, 0, Some(0.0)), "`time` must not be less");
    assert_error_contains(filter.push(f64::NAN, 0, Some(0.0)), "`time`");
    assert_error_contains(filter.push(6.0, 1, Some(0.0)), "`dimension`");
    assert_error_contains(filter.push(6.0, 0, None), "`mark` is required");
    assert_error_contains(filter.push(6.0, 0, Some(1e4)), "overflow");
    assert_eq!(filter, before);
    assert!(
        filter
            .push(1e15, 0, Some(0.0))
            .unwrap()
            .unwrap()
            .intensity
            .is_finite()
    );
}

#[test]
fn filter_fixture_loads() {
    let build = || {
        let mut filter = create_filter(&drifting_process(0.4, 5.0));
        for time in [1.0, 1.5, 7.0, 7.1] {
            filter.push(time, 0, None).unwrap();
        }
        filter
    };
    assert_all_versions_load("hawkes-filter", build, |mut filter: Filter| {
        let step = filter.push(7.2, 0, None).unwrap().unwrap();
        json!({"intensity": step.intensity, "baseline": step.baseline, "median": filter.predict_next(0.8).unwrap().median})
    });
}

const FIT_SCRIPT: &str = "cascadence hawkes simulate --baseline 0.3,0.2 --branching 0.1,0.5,0,0.3 --decay 2 --end 500 > events.csv
    cascadence hawkes fit events.csv -o process > /dev/null";

#[test]
fn command_resumes_from_its_state() {
    let directory = TestDirectory::new();
    run_script(&directory, FIT_SCRIPT);
    let complete = run_script(&directory, "cascadence hawkes filter process events.csv");
    let script = "head -100 events.csv | cascadence hawkes filter process - --state state
        sed 2,100d events.csv | cascadence hawkes filter process - --state state | tail -n +2";
    assert_eq!(run_script(&directory, script), complete);
    assert_script_fails(
        &directory,
        "cascadence hawkes filter process events.csv --state state",
        "line 2",
    );
}

#[test]
fn command_prints_each_event_before_the_next_arrives() {
    let directory = TestDirectory::new();
    run_script(&directory, FIT_SCRIPT);
    let mut command =
        build_shell_command(&directory, "timeout 60 cascadence hawkes filter process -");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    writeln!(input, "time,dimension").unwrap();
    assert!(
        lines
            .next()
            .unwrap()
            .unwrap()
            .starts_with("time,dimension,intensity")
    );
    for event in ["1.5,0", "1.75,1"] {
        writeln!(input, "{event}").unwrap();
        assert!(lines.next().unwrap().unwrap().starts_with(event));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
