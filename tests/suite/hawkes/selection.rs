//! The default fit on events that break the assumptions of one exponential kernel. The files are
//! synthetic, and each test states their true parameters.

use cascadence::hawkes::*;
use cascadence::io::{ReadOptions, read_events};
use serde_json::{Value, json};

use super::simulated_events;
use crate::common::*;
use crate::fixtures::assert_all_versions_load;
use crate::hawkes_fits::{DAY, find_estimate, ring_process};
use crate::shell::*;

fn build_path(name: &str) -> String {
    format!(
        "{}/tests/faults/hawkes/{name}.csv.gz",
        env!("CARGO_MANIFEST_DIR")
    )
}

fn read_times(name: &str) -> Vec<f64> {
    read_events(build_path(name), &ReadOptions::default())
        .unwrap()
        .data
        .times
}

/// Fits the file, and asserts that the saved process has the reported log-likelihood.
fn fit_file(name: &str, flags: &str) -> Value {
    let (directory, path) = (TestDirectory::new(), build_path(name));
    let result = run_json_script(
        &directory,
        &format!("cascadence hawkes fit '{path}' {flags} -o process --report page.html"),
    );
    let checked = run_json_script(
        &directory,
        &format!("cascadence hawkes check process '{path}' {flags}"),
    );
    assert_eq!(
        checked["log_likelihood"], result["log_likelihood"],
        "{name}"
    );
    assert!(!run_script(&directory, "cat page.html").contains("NaN"));
    result
}

fn get_ratio(result: &Value) -> f64 {
    result["branching_ratio"].as_f64().unwrap()
}

/// The mean forecast of the default fit over `horizon`.
fn forecast_file(name: &str, horizon: &str) -> f64 {
    let path = build_path(name);
    let script = format!(
        "cascadence hawkes fit '{path}' -o process > /dev/null
         cascadence hawkes forecast process '{path}' --horizon {horizon} | tail -1 | cut -d, -f2"
    );
    run_json_script(&TestDirectory::new(), &script)
        .as_f64()
        .unwrap()
}

fn fit_with_defaults(events: &Events) -> Fit {
    fit(events, &FitOptions::default(), single_thread()).unwrap()
}

#[test]
fn drift_is_not_attributed_to_excitation() {
    let poisson = fit_file("drift-poisson", "");
    assert!(get_ratio(&poisson) < 0.15);
    assert_eq!(poisson["baseline_shape"], "latent");
    assert_close(get_ratio(&fit_file("drift-hawkes", "")), 0.3, 0.2);
    let control = fit_file("drift-control", "");
    assert_close(get_ratio(&control), 0.68, 0.01);
    assert_eq!(control["baseline_shape"], "constant");
}

#[test]
fn gaps_in_observation_are_found_or_given() {
    let outages = fit_file("outages", "");
    assert!(get_ratio(&outages) < 0.15);
    assert_eq!(outages["gaps"].as_array().unwrap().len(), 13);
    assert!(get_ratio(&fit_file("backdated", "")) < 0.15);

    let times = read_times("backdated");
    let given = fit_file("backdated", &format!("--gaps {}..{}", times[0], times[1]));
    assert_eq!(given["candidates"][0]["gaps"], 0);
    assert_close(given["baseline"][0].as_f64().unwrap(), 1.03, 0.05);
    let events = Events {
        gaps: &[[times[0], times[2]]],
        ..Events::at(&times)
    };
    assert_error_contains(
        fit(&events, &FitOptions::default(), single_thread()),
        "`gaps` must not contain events",
    );
}

#[test]
fn seasonality_follows_local_time() {
    for flags in ["", "--time-zone America/Toronto"] {
        assert!(get_ratio(&fit_file("daylight-saving", flags)) < 0.1);
    }
}

#[test]
fn period_is_found_without_a_time_unit() {
    let result = fit_file("overnight-gaps", "");
    assert!(get_ratio(&result) < 0.15);
    assert_eq!(result["profiles"][0]["period"], 24.0);
}

#[test]
fn heaped_times_are_not_attributed_to_excitation() {
    let result = fit_file("heaped-times", "");
    assert!(get_ratio(&result) < 0.05);
    assert_eq!(result["resolution"], 3600.0);
}

#[test]
fn kernel_family_is_selected() {
    let power_law = fit_file("power-law", "");
    assert_close(get_ratio(&power_law), 0.8, 0.08);
    assert_eq!(power_law["candidates"][0]["kernel"], "power-law");
    assert_close(
        fit_file("pair-decays", "")["influence"][1][0]
            .as_f64()
            .unwrap(),
        0.6,
        0.12,
    );
}

#[test]
fn weights_are_shrunk_in_many_dimensions() {
    assert_close(get_ratio(&fit_file("many-dimensions", "")), 0.3, 0.1);
    let simulation = ring_process(40, 2.0).simulate(1000.0, 1).unwrap();
    let ring = fit_with_defaults(&simulated_events(&simulation, 0.0, 1000.0));
    assert_close(ring.process.branching_ratio(), 0.5, 0.1);
    assert_close(find_estimate(&ring, "weight[1,0]").value, 0.5, 0.2);

    let kernel = Kernel::Exponential { decays: vec![1.0] };
    let poisson = Hawkes::new(vec![0.05; 40], vec![0.0; 1600], kernel).unwrap();
    let simulation = poisson.simulate(1000.0, 1).unwrap();
    assert!(!fit_with_defaults(&simulated_events(&simulation, 0.0, 1000.0)).excitation_found);
}

#[test]
fn magnitude_and_count_columns_are_read() {
    assert!((216.0..=413.0).contains(&forecast_file("magnitude-column", "7")));
    assert_close(forecast_file("count-column", "7d"), 140.0, 20.0);

    let directory = TestDirectory::new();
    directory.write_file("zeros.csv", "time,count\n0,0\n1,4\n2,3\n3,5\n4,0\n");
    let result = run_json_script(&directory, "cascadence hawkes fit zeros.csv");
    assert_eq!(
        (&result["events"], &result["start"], &result["end"]),
        (&json!(12), &json!(0.0), &json!(5.0))
    );
    for count in ["-1", "2.5", "1e12"] {
        let script = format!("sed '3s/4/{count}/' zeros.csv | cascadence hawkes fit -");
        assert_script_fails(&directory, &script, "line 3");
    }
}

#[test]
fn empty_time_declares_a_sequence() {
    let result = fit_file("empty-sequences", "--start 0 --end 100");
    assert_close(result["baseline"][0].as_f64().unwrap(), 0.01, 0.002);
    let script = "printf 'sequence,time\\na,1\\na,\\nb,2\\n' | cascadence hawkes fit -";
    assert_script_fails(&TestDirectory::new(), script, "line 3");
}

#[test]
fn single_retweet_cascade_forecasts_cover() {
    const LATER_COUNTS: [u16; 40] = [
        581, 1063, 389, 330, 519, 733, 1084, 566, 582, 620, 944, 1239, 839, 415, 1060, 722, 281,
        1672, 600, 510, 357, 1131, 398, 2706, 825, 500, 567, 546, 568, 609, 450, 745, 1569, 584,
        321, 555, 266, 789, 580, 1937,
    ];
    let log = read_events(build_path("retweets"), &ReadOptions::default())
        .unwrap()
        .data;
    let options = ForecastOptions {
        runs: 200,
        ..Default::default()
    };
    let is_covered = |&(sequence, &later_count): &(usize, &u16)| {
        let is_member = |&event: &usize| log.sequences.codes[event] as usize == sequence;
        let cascade = log.select(&Vec::from_iter((0..log.times.len()).filter(is_member)));
        let history = cascade.events(f64::NEG_INFINITY, 600.0);
        let process = fit_with_defaults(&history).process;
        let forecast = process
            .forecast(&history, DAY, &options, single_thread())
            .unwrap()[0];
        (forecast.low..=forecast.high).contains(&later_count.into())
    };
    let covered_count = LATER_COUNTS.iter().enumerate().filter(is_covered).count();
    println!("retweets: {covered_count} of 40 covered");
    assert!(covered_count >= 28);
}

#[test]
fn null_data_select_the_true_model() {
    let mut error_count = 0;
    for (branching, kernel) in [(0.0, "none"), (0.5, "exponential")] {
        for seed in 0..20 {
            let simulation = Hawkes::exponential(0.5, branching, 2.0)
                .unwrap()
                .simulate(2000.0, seed)
                .unwrap();
            let result = fit_with_defaults(&simulated_events(&simulation, 0.0, 2000.0));
            let [selected, others @ ..] = &result.candidates[..] else {
                panic!("no candidates");
            };
            error_count += u32::from(
                (&*selected.kernel, &*selected.baseline, selected.gaps) != (kernel, "constant", 0),
            );
            assert!(others.len() >= 3 && others.iter().all(|other| other.score >= selected.score));
            assert_close(selected.bic, result.bic, 1e-6);
            assert_eq!(result.excitation_found, selected.kernel != "none");
            assert!(find_estimate(&result, "branching_ratio").high > 0.0);
        }
    }
    assert!(error_count <= 1, "{error_count}");
}

/// The process has a latent baseline, a time zone, a gap and posterior samples.
#[test]
fn selected_process_fixture_loads() {
    let times = &read_times("daylight-saving")[2000..4500];
    let build = || {
        let options = FitOptions {
            baseline_shape: BaselineShape::Latent,
            time_zone: Some("America/New_York".into()),
            draws: 2,
            ..Default::default()
        };
        let events = Events {
            gaps: &[[times[9], times[10]]],
            ..Events::at(times)
        };
        let process = fit(&events, &options, single_thread()).unwrap().process;
        Named {
            process,
            names: Vec::new(),
        }
    };
    assert_all_versions_load("hawkes-selected", build, |Named { process, .. }| {
        let score = |process: &Hawkes| process.log_likelihood(&Events::at(times)).unwrap();
        json!({
            "shape": process.baseline_shape(),
            "time_zone": process.profile(0).time_zone(),
            "gaps": process.gaps(),
            "log_likelihood": score(&process),
            "draws": Vec::from_iter(process.draws().iter().map(score)),
        })
    });
}
