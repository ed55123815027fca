//! Time and peak memory at large sizes. Each case runs in a process of its own. Linux only.
//!
//! `cargo bench --bench scale` runs all; add a case's name for one.

mod cascades;
mod interactions;
mod nmf;
mod streams;

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use cascadence::cascade::ModelKind;

/// One measurement. `run` returns a short summary of its result.
struct ScaleCase {
    name: &'static str,
    run: fn() -> cascadence::Result<String>,
}

const CASES: &[ScaleCase] = &[
    ScaleCase {
        name: "ced",
        run: cascades::measure_ced_training,
    },
    ScaleCase {
        name: "forecast",
        run: cascades::measure_forecasts,
    },
    ScaleCase {
        name: "forecast-simulated",
        run: cascades::measure_simulated_forecasts,
    },
    ScaleCase {
        name: "forecast-snapshots",
        run: cascades::measure_snapshot_forecasts,
    },
    ScaleCase {
        name: "covariates",
        run: || cascades::measure_covariate_training(400),
    },
    ScaleCase {
        name: "covariates-x10",
        run: || cascades::measure_covariate_training(4000),
    },
    ScaleCase {
        name: "weibo",
        run: || cascades::measure_weibo_training(ModelKind::Live, 1),
    },
    ScaleCase {
        name: "weibo-x10",
        run: || cascades::measure_weibo_training(ModelKind::Live, 10),
    },
    ScaleCase {
        name: "weibo-stdnn",
        run: || cascades::measure_weibo_training(ModelKind::Stdnn, 1),
    },
    ScaleCase {
        name: "weibo-stdnn-x10",
        run: || cascades::measure_weibo_training(ModelKind::Stdnn, 10),
    },
    ScaleCase {
        name: "hub",
        run: cascades::measure_hub,
    },
    ScaleCase {
        name: "chain",
        run: cascades::measure_chain,
    },
    ScaleCase {
        name: "long-stream",
        run: streams::measure_long_stream,
    },
    ScaleCase {
        name: "live-clusters",
        run: streams::measure_live_clusters,
    },
    ScaleCase {
        name: "new-words",
        run: streams::measure_new_words,
    },
    ScaleCase {
        name: "live-stories",
        run: streams::measure_live_stories,
    },
    ScaleCase {
        name: "tied",
        run: streams::measure_tied_timestamps,
    },
    ScaleCase {
        name: "sparse-nmf",
        run: nmf::measure_sparse,
    },
    ScaleCase {
        name: "interrate",
        run: || interactions::measure_interrate(1),
    },
    ScaleCase {
        name: "interrate-x10",
        run: || interactions::measure_interrate(10),
    },
    ScaleCase {
        name: "block",
        run: || interactions::measure_block_model(1),
    },
    ScaleCase {
        name: "block-x10",
        run: || interactions::measure_block_model(10),
    },
    ScaleCase {
        name: "block-evaluate",
        run: interactions::measure_block_evaluation,
    },
    ScaleCase {
        name: "mixture-wide",
        run: || interactions::measure_mixture(1000, 200),
    },
    ScaleCase {
        name: "mixture-long",
        run: || interactions::measure_mixture(100_000, 2),
    },
    ScaleCase {
        name: "houston",
        run: || interactions::measure_houston(1),
    },
    ScaleCase {
        name: "houston-x10",
        run: || interactions::measure_houston(10),
    },
    ScaleCase {
        name: "houston-five-cascades",
        run: interactions::measure_houston_in_five_cascades,
    },
];

/// The peak resident memory of this process, or NaN if the system does not report it.
fn peak_megabytes() -> f64 {
    const MEGABYTES_PER_KIBIBYTE: f64 = 1.024e-3;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    // The line reads "VmHWM:    1234 kB".
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .and_then(|amount| amount.trim_end_matches("kB").trim().parse().ok())
        .unwrap_or(f64::NAN);
    kibibytes * MEGABYTES_PER_KIBIBYTE
}

fn run_in_this_process(case: &ScaleCase) -> cascadence::Result<()> {
    let start = Instant::now();
    let summary = (case.run)()?;
    let seconds = start.elapsed().as_secs_f64();
    let peak = peak_megabytes();
    let name = case.name;
    println!("{name}: {summary}; {seconds:.0} s in all, peak {peak:.0} MB");
    Ok(())
}

/// Peak memory never falls within a process, so each case needs a new one.
fn run_each_in_a_new_process() -> std::io::Result<()> {
    let this_program = std::env::current_exe()?;
    for case in CASES {
        Command::new(&this_program).arg(case.name).status()?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let case_named = |name: String| CASES.iter().find(|case| case.name == name);
    match std::env::args().find_map(case_named) {
        Some(case) => run_in_this_process(case)?,
        None => run_each_in_a_new_process()?,
    }
    Ok(())
}
