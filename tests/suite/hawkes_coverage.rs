//! Coverage of the 95% confidence intervals of a fit. Each case fits 2,000 simulations.
//! `cargo test --test suite coverage -- --include-ignored --nocapture` prints the figures in the manual.

use cascadence::hawkes::*;
use rayon::prelude::*;

use crate::common::*;
use crate::hawkes::simulated_events;
use crate::hawkes_data::round_times;
use crate::hawkes_fits::*;

const SIMULATION_COUNT: u64 = 2000;

fn fit_without_draws(events: &Events, family: Family) -> Fit {
    let options = FitOptions {
        family,
        draws: 0,
        ..FitOptions::default()
    };
    fit(events, &options, single_thread()).unwrap()
}

fn assert_coverage(
    case: &str,
    true_values: &[(&str, f64)],
    fit_with_seed: impl Fn(u64) -> Fit + Sync + Send,
) {
    let fits: Vec<Fit> = (0..SIMULATION_COUNT)
        .into_par_iter()
        .map(fit_with_seed)
        .collect();
    let coverage = |&(name, true_value): &(&str, f64)| {
        // A selected model that lacks the parameter does not cover it.
        let covers = |result: &&Fit| {
            let mut estimates = result.estimates.iter();
            estimates.any(|estimate| {
                estimate.name == name && (estimate.low..=estimate.high).contains(&true_value)
            })
        };
        100.0 * fits.iter().filter(covers).count() as f64 / SIMULATION_COUNT as f64
    };
    let coverages: Vec<f64> = true_values.iter().map(coverage).collect();
    let names = true_values.iter().map(|true_value| true_value.0);
    println!(
        "{case}, {} events: {:?}",
        fits[0].goodness.events,
        Vec::from_iter(names.zip(&coverages))
    );
    assert!(
        coverages
            .iter()
            .all(|coverage| (93.0..=97.0).contains(coverage))
    );
}

const EXPONENTIAL_PARAMETERS: [(&str, f64); 3] =
    [("baseline", 0.5), ("branching_ratio", 0.6), ("decay", 2.0)];

fn simulate_exponential(end: f64, seed: u64) -> Simulation {
    Hawkes::exponential(0.5, 0.6, 2.0)
        .unwrap()
        .simulate(end, seed)
        .unwrap()
}

#[test]
fn intervals_cover_with_exact_times() {
    assert_coverage("exact times", &EXPONENTIAL_PARAMETERS, |seed| {
        fit_without_draws(
            &simulated_events(&simulate_exponential(400.0, seed), 0.0, 400.0),
            Family::Exponentials(1),
        )
    });
}

#[test]
#[ignore = "slow"]
fn intervals_cover_after_model_selection() {
    assert_coverage("model selection", &EXPONENTIAL_PARAMETERS, |seed| {
        fit_without_draws(
            &simulated_events(&simulate_exponential(400.0, seed), 0.0, 400.0),
            Family::Auto,
        )
    });
}

#[test]
#[ignore = "slow"]
fn intervals_cover_with_rounded_times() {
    assert_coverage("whole seconds", &EXPONENTIAL_PARAMETERS, |seed| {
        let simulation = round_times(simulate_exponential(1600.0, seed), 1.0);
        fit_without_draws(
            &simulated_events(&simulation, 0.0, 1599.0),
            Family::Exponentials(1),
        )
    });
}

#[test]
#[ignore = "slow"]
fn intervals_cover_with_multiple_sequences() {
    assert_coverage("20 sequences", &EXPONENTIAL_PARAMETERS, |seed| {
        let runs = (0..20).map(|run| {
            (
                run,
                simulate_exponential(50.0, 20 * seed + u64::from(run)).times,
            )
        });
        let rows = runs.flat_map(|(run, times)| times.into_iter().map(move |time| (time, run)));
        let (times, sequences): (Vec<f64>, Vec<u32>) = rows.unzip();
        let events = Events {
            sequences: &sequences,
            ..Events::new(&times, 0.0, 50.0)
        };
        fit_without_draws(&events, Family::Exponentials(1))
    });
}

#[test]
#[ignore = "slow"]
fn intervals_cover_with_daily_seasonality() {
    let mean_rate = (0..1000)
        .map(|step| daily_rate(f64::from(step) / 1000.0))
        .sum::<f64>()
        / 1000.0;
    let true_values = [
        ("baseline", mean_rate / DAY),
        ("branching_ratio", 0.4),
        ("decay", 1.0 / 600.0),
    ];
    assert_coverage("daily seasonality", &true_values, |seed| {
        let times = simulate_calendar_times(10.0, 0.4, seed, daily_rate);
        fit_without_draws(
            &Events::new(&times, MONDAY, MONDAY + 10.0 * DAY),
            Family::Exponentials(1),
        )
    });
}

#[test]
#[ignore = "slow"]
fn intervals_cover_in_two_dimensions() {
    let kernel = Kernel::Exponential { decays: vec![2.0] };
    let true_process = Hawkes::new(vec![0.3, 0.2], vec![0.1, 0.5, 0.2, 0.3], kernel).unwrap();
    let true_values = [
        ("baseline[0]", 0.3),
        ("baseline[1]", 0.2),
        ("weight[0,0]", 0.1),
        ("weight[0,1]", 0.5),
        ("weight[1,0]", 0.2),
        ("weight[1,1]", 0.3),
        ("decay", 2.0),
        ("branching_ratio", true_process.branching_ratio()),
    ];
    assert_coverage("two dimensions", &true_values, |seed| {
        let simulation = true_process.simulate(2000.0, seed).unwrap();
        fit_without_draws(
            &simulated_events(&simulation, 0.0, 2000.0),
            Family::Exponentials(1),
        )
    });
}

#[test]
#[ignore = "slow"]
fn intervals_cover_for_etas_model() {
    let true_process = etas_process(
        Kernel::PowerLaw {
            offset: 0.05,
            exponent: 1.6,
        },
        0.035,
    );
    let true_values = [
        ("baseline", 0.5),
        ("weight", 0.035),
        ("offset", 0.05),
        ("exponent", 1.6),
        ("mark_effect", 1.0),
        ("b_value", 1.0),
        ("branching_ratio", true_process.branching_ratio()),
    ];
    assert_coverage("ETAS", &true_values, |seed| {
        fit_without_draws(
            &marked_events(&true_process.simulate(1600.0, seed).unwrap(), 1600.0),
            Family::PowerLaw,
        )
    });
}
