//! Model selection and options of Hawkes fits, and forecasts from fitted processes.

use std::f64::consts::TAU;

use cascadence::hawkes::*;
use cascadence::io::Stored;
use rand::RngExt;

use crate::common::*;
use crate::hawkes::simulated_events;

pub const DAY: f64 = 86_400.0;
/// Midnight in UTC on Monday 4 March 2024.
pub const MONDAY: f64 = 1_709_510_400.0;

/// Simulates event times over `days` days from [`MONDAY`]. Immigrants arrive at `rate(day)` per day, which must
/// be at most 400. Each event has Poisson(`branching`) children, at exponential delays of mean 600 s.
pub fn simulate_calendar_times(
    days: f64,
    branching: f64,
    seed: u64,
    rate: impl Fn(f64) -> f64,
) -> Vec<f64> {
    let mut rng = create_rng(seed);
    let sample_exponential = |rng: &mut Rng| -(1.0 - rng.random::<f64>()).ln();
    let (mut times, mut day) = (Vec::new(), sample_exponential(&mut rng) / 400.0);
    while day < days {
        if rng.random::<f64>() * 400.0 < rate(day) {
            times.push(day * DAY);
        }
        day += sample_exponential(&mut rng) / 400.0;
    }
    let mut parent = 0;
    while parent < times.len() {
        let mut cumulative_mass = sample_exponential(&mut rng);
        while cumulative_mass < branching {
            times.push(times[parent] + 600.0 * sample_exponential(&mut rng));
            cumulative_mass += sample_exponential(&mut rng);
        }
        parent += 1;
    }
    times.retain(|&time| time < days * DAY);
    times.sort_by(f64::total_cmp);
    times.iter().map(|time| MONDAY + time).collect()
}

pub fn daily_rate(day: f64) -> f64 {
    100.0 * (0.8 * (TAU * day).cos()).exp()
}

pub fn find_estimate<'a>(result: &'a Fit, name: &str) -> &'a Estimate {
    let mut estimates = result.estimates.iter();
    estimates
        .find(|estimate| estimate.name == name)
        .expect(name)
}

/// A temporal ETAS model with `b = 1` from magnitude 3.
pub fn etas_process(kernel: Kernel, weight: f64) -> Hawkes {
    let marks = Marks {
        law: MarkLaw::GutenbergRichter {
            min: 3.0,
            b_value: 1.0,
            step: 0.1,
        },
        reference: 3.0,
        ..Marks::default()
    };
    let process = Hawkes::new(vec![0.5], vec![weight], kernel).unwrap();
    process
        .with_marks(marks)
        .unwrap()
        .with_mark_effect(1.0)
        .unwrap()
}

pub fn marked_events(simulation: &Simulation, end: f64) -> Events<'_> {
    Events {
        marks: &simulation.marks,
        ..simulated_events(simulation, 0.0, end)
    }
}

fn fit_with_defaults(simulated_events: &Events) -> Fit {
    fit(simulated_events, &FitOptions::default(), single_thread()).unwrap()
}

fn fit_exponential(events: &Events) -> Fit {
    let options = FitOptions {
        family: Family::Exponentials(1),
        ..FitOptions::default()
    };
    fit(events, &options, single_thread()).unwrap()
}

fn options_with_bounds(bounds: &[&str]) -> FitOptions {
    FitOptions {
        bounds: bounds.iter().map(|bound| bound.parse().unwrap()).collect(),
        ..FitOptions::default()
    }
}

#[test]
fn default_fit_selects_baseline_shape_and_recovers_branching_ratio() {
    let weekend = |day: f64| if day % 7.0 >= 5.0 { 0.4 } else { 1.0 };
    let step = |day: f64| if day > 17.3 { 1.7 } else { 0.6 };
    let shapes: [(&str, &dyn Fn(f64) -> f64); 6] = [
        ("constant", &|_| 100.0),
        ("daily", &daily_rate),
        ("weekly", &|day| 100.0 * weekend(day)),
        ("daily+weekly", &|day| daily_rate(day + 0.5) * weekend(day)),
        ("levels", &|day| 100.0 * step(day)),
        ("daily+levels", &|day| daily_rate(day) * step(day)),
    ];
    for (shape, rate) in shapes {
        let times = simulate_calendar_times(42.0, 0.4, 1, rate);
        let result = fit_with_defaults(&Events::at(&times));
        assert_eq!(result.process.baseline_shape(), shape);
        assert_close(result.process.branching_ratio(), 0.4, 0.05);
        for day in [1.5, 5.5, 30.0] {
            let fitted =
                result.process.baseline()[0] * result.process.profile(0).at(MONDAY + day * DAY);
            assert_close(fitted * DAY / rate(day), 1.0, 0.25);
        }
    }
}

#[test]
fn explicit_breaks_are_used_and_last_level_is_extrapolated() {
    let times = simulate_calendar_times(20.0, 0.3, 2, |day| if day > 10.0 { 300.0 } else { 100.0 });
    let options = FitOptions {
        breaks: vec![MONDAY + 10.0 * DAY],
        ..FitOptions::default()
    };
    let process = fit(&Events::at(&times), &options, single_thread())
        .unwrap()
        .process;
    let steps = process.profile(0).steps();
    assert_eq!(
        (steps.len(), steps[1].part, steps[1].from),
        (2, "levels", options.breaks[0])
    );
    assert_close(steps[1].factor / steps[0].factor, 3.0, 0.3);
    let forecasts = process.forecast(
        &Events::at(&times),
        DAY,
        &Default::default(),
        single_thread(),
    );
    assert_close(forecasts.unwrap()[0].mean, 300.0 / 0.7, 25.0);
}

#[test]
fn seasonality_is_fitted_per_dimension() {
    let mut rows: Vec<(f64, u32)> = Vec::new();
    for (dimension, shift) in [(0, 0.0), (1, 0.5)] {
        let times =
            simulate_calendar_times(20.0, 0.0, dimension.into(), |day| daily_rate(day + shift));
        rows.extend(times.into_iter().map(|time| (time, dimension)));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (times, dimensions): (Vec<f64>, Vec<u32>) = rows.into_iter().unzip();
    let process = fit_with_defaults(&Events {
        dimensions: &dimensions,
        ..Events::at(&times)
    })
    .process;
    assert!(process.branching_ratio() < 0.15);
    assert!(process.profile(0).at(MONDAY) > 1.5 && process.profile(1).at(MONDAY) < 0.5);
}

#[test]
fn parameters_can_be_fixed_or_bounded() {
    let simulation = Hawkes::exponential(0.5, 0.5, 2.0)
        .unwrap()
        .simulate(2000.0, 1)
        .unwrap();
    let history = simulated_events(&simulation, 0.0, 2000.0);
    let unconstrained = fit_with_defaults(&history);
    assert_eq!(unconstrained.parameters, 3);
    assert_close(
        unconstrained.aic,
        6.0 - 2.0 * unconstrained.log_likelihood,
        1e-9,
    );
    assert_close(
        unconstrained.bic - unconstrained.aic,
        3.0 * (simulation.times.len() as f64).ln() - 6.0,
        1e-9,
    );

    let constrained = fit(
        &history,
        &options_with_bounds(&["decay=1", "weight=..0.3"]),
        single_thread(),
    )
    .unwrap();
    for (name, value, standing) in [
        ("decay", 1.0, Standing::Fixed),
        ("weight", 0.3, Standing::AtBound),
    ] {
        assert_close(find_estimate(&constrained, name).value, value, 1e-12);
        assert_eq!(find_estimate(&constrained, name).standing, standing);
    }
    assert!(
        constrained.converged
            && constrained.parameters == 2
            && constrained.log_likelihood < unconstrained.log_likelihood
    );
    assert_error_contains(
        fit(
            &history,
            &options_with_bounds(&["decoy=1"]),
            single_thread(),
        ),
        "decoy",
    );
    assert_error_contains(
        fit(
            &history,
            &options_with_bounds(&["decay=3..2"]),
            single_thread(),
        ),
        "decay",
    );
}

#[test]
fn l1_penalty_recovers_sparse_influence_matrix() {
    let is_link = |index: usize| index / 8 == (index % 8 + 1) % 8;
    let weights = (0..64).map(|index| if is_link(index) { 0.5 } else { 0.0 });
    let kernel = Kernel::Exponential { decays: vec![2.0] };
    let true_process = Hawkes::new(vec![0.2; 8], weights.collect(), kernel).unwrap();
    let simulation = true_process.simulate(1500.0, 1).unwrap();
    let options = FitOptions {
        l1: 200.0,
        ..FitOptions::default()
    };
    let result = fit(
        &simulated_events(&simulation, 0.0, 1500.0),
        &options,
        single_thread(),
    )
    .unwrap();
    for (index, &weight) in result.process.weights().iter().enumerate() {
        assert_eq!(weight > 0.0, is_link(index), "{index}");
    }
    assert_close(result.process.branching_ratio(), 0.5, 0.04);
}

#[test]
fn etas_fit_is_accurate_and_invariant_to_mark_shift() {
    let true_process = etas_process(
        Kernel::PowerLaw {
            offset: 0.05,
            exponent: 1.6,
        },
        0.035,
    );
    let mut simulation = true_process.simulate(4000.0, 1).unwrap();
    let options = FitOptions {
        family: Family::PowerLaw,
        ..FitOptions::default()
    };
    let result = fit(
        &marked_events(&simulation, 4000.0),
        &options,
        single_thread(),
    )
    .unwrap();
    assert_eq!(result.process.marks().law.name(), "gutenberg-richter");
    let true_values = [
        ("b_value", 1.0),
        ("mark_effect", 1.0),
        ("exponent", 1.6),
        ("branching_ratio", true_process.branching_ratio()),
    ];
    for (name, true_value) in true_values {
        let estimate = find_estimate(&result, name);
        assert_close(estimate.value, true_value, 3.0 * estimate.standard_error);
        assert!(estimate.standard_error < 0.1);
    }

    simulation.marks.iter_mut().for_each(|mark| *mark += 1000.0);
    let shifted = fit(
        &marked_events(&simulation, 4000.0),
        &options,
        single_thread(),
    )
    .unwrap();
    assert_close(
        shifted.process.weights()[0],
        result.process.weights()[0],
        1e-5,
    );
    assert_close(
        shifted.process.branching_ratio(),
        result.process.branching_ratio(),
        1e-4,
    );
}

#[test]
fn heavy_tailed_marks_use_power_scale() {
    let marks = Marks {
        law: MarkLaw::Pareto {
            min: 10.0,
            index: 1.1,
        },
        reference: 10.0,
        power_floor: Some(10.0),
        ..Marks::default()
    };
    let true_process = Hawkes::exponential(0.5, 0.3, 2.0)
        .unwrap()
        .with_marks(marks)
        .unwrap();
    let simulation = true_process
        .with_mark_effect(0.4)
        .unwrap()
        .simulate(5000.0, 1)
        .unwrap();
    let result = fit_with_defaults(&marked_events(&simulation, 5000.0));
    assert_close(find_estimate(&result, "tail_index").value, 1.1, 0.06);
    assert_close(result.process.mark_effect(), 0.4, 0.05);
    assert_close(result.process.branching_ratio(), 0.3 * 1.1 / 0.7, 0.05);
}

#[test]
fn power_law_fit_to_exponential_data_has_bounded_weights() {
    let simulation = Hawkes::exponential(0.5, 0.5, 2.0)
        .unwrap()
        .simulate(1000.0, 1)
        .unwrap();
    let options = FitOptions {
        family: Family::PowerLaw,
        ..FitOptions::default()
    };
    let result = fit(
        &simulated_events(&simulation, 0.0, 1000.0),
        &options,
        single_thread(),
    )
    .unwrap();
    assert!(result.converged && result.process.weights()[0] < 1e4);
    assert_close(result.process.branching_ratio(), 0.5, 0.08);
}

#[test]
fn poisson_forecast_probabilities_match_closed_form() {
    let process = etas_process(Kernel::Exponential { decays: vec![1.0] }, 0.0);
    let options = ForecastOptions {
        runs: 20_000,
        at_least: Some(2),
        mark_above: Some(6.95),
        ..ForecastOptions::default()
    };
    let forecast = process
        .forecast(&Events::new(&[], 0.0, 0.0), 6.0, &options, single_thread())
        .unwrap()[0];
    assert_eq!(
        (forecast.low, forecast.median, forecast.high),
        (1.0, 3.0, 5.0)
    );
    assert_close(
        forecast.chance_at_least.unwrap(),
        1.0 - 4.0 * (-3f64).exp(),
        0.01,
    );
    assert_close(forecast.chance_mark_above.unwrap(), 3e-4, 1e-5);
}

#[test]
fn posterior_samples_restore_forecast_coverage_on_short_history() {
    let true_process = Hawkes::exponential(0.5, 0.5, 2.0).unwrap();
    let coverage = |draws: usize| {
        let is_covered = |&seed: &u64| {
            let times = true_process.simulate(500.0, seed).unwrap().times;
            let observed_count = times.partition_point(|&time| time <= 100.0);
            let history = Events::new(&times[..observed_count], 0.0, 100.0);
            let options = FitOptions {
                draws,
                ..FitOptions::default()
            };
            let process = fit(&history, &options, single_thread()).unwrap().process;
            let runs = ForecastOptions {
                runs: 200,
                ..ForecastOptions::default()
            };
            let forecast = process
                .forecast(&history, 400.0, &runs, single_thread())
                .unwrap()[0];
            (forecast.low..=forecast.high).contains(&((times.len() - observed_count) as f64))
        };
        (0..300).filter(is_covered).count() as f64 / 300.0
    };
    assert_close(coverage(200), 0.8, 0.07);
    assert!(coverage(0) < 0.55);
}

#[test]
fn supercritical_fit_round_trips_and_has_finite_forecast() {
    let times: Vec<f64> = (1..80).map(|rank| f64::from(rank).ln()).collect();
    let options = FitOptions {
        baseline: false,
        ..FitOptions::default()
    };
    let process = fit(&Events::at(&times), &options, single_thread())
        .unwrap()
        .process;
    assert!(process.branching_ratio() > 1.0);
    let saved = Named {
        process,
        names: Vec::new(),
    };
    assert_eq!(
        Named::from_bytes(&saved.to_bytes().unwrap()).unwrap(),
        saved
    );
    let runs = ForecastOptions {
        runs: 200,
        ..ForecastOptions::default()
    };
    let forecast = saved
        .process
        .forecast(&Events::at(&times), f64::INFINITY, &runs, single_thread())
        .unwrap()[0];
    assert!(forecast.low > 0.0 && forecast.high.is_finite() && forecast.mean.is_finite());
}

/// A process whose influence graph is one cycle. With large `dimensions`, its fit uses a block Hessian.
pub fn ring_process(dimensions: usize, decay: f64) -> Hawkes {
    let weight = |index: usize| {
        if index / dimensions == (index + 1) % dimensions {
            0.5
        } else {
            0.0
        }
    };
    let weights = (0..dimensions * dimensions).map(weight).collect();
    Hawkes::new(
        vec![0.05; dimensions],
        weights,
        Kernel::Exponential {
            decays: vec![decay],
        },
    )
    .unwrap()
}

#[test]
fn high_dimensional_fit_finds_maximum_at_any_time_scale() {
    for decay in [0.2, 5.0, 1000.0] {
        let simulation = ring_process(50, decay).simulate(2000.0, 1).unwrap();
        let result = fit_exponential(&simulated_events(&simulation, 0.0, 2000.0));
        let fixed_decay = fit(
            &simulated_events(&simulation, 0.0, 2000.0),
            &options_with_bounds(&[&format!("decay={decay}")]),
            single_thread(),
        );
        assert!(
            result.converged && result.log_likelihood > fixed_decay.unwrap().log_likelihood - 0.05
        );
    }
}

/// The Hessian's blocks come from finite differences for rounded times, and in closed form for exact times.
#[test]
fn analytic_and_finite_difference_hessians_give_equal_standard_errors() {
    let simulation =
        crate::hawkes_data::round_times(ring_process(20, 2.0).simulate(2000.0, 1).unwrap(), 1e-7);
    let [exact, binned] = [0.0, 1e-7].map(|step| {
        fit_exponential(&Events {
            resolution: Some(step),
            ..simulated_events(&simulation, 0.0, 2000.0)
        })
    });
    assert!(
        exact
            .estimates
            .iter()
            .filter(|estimate| estimate.standing == Standing::Free)
            .count()
            > 100
    );
    for name in [
        "branching_ratio",
        "baseline[3]",
        "weight[1,0]",
        "weight[7,6]",
        "decay",
    ] {
        assert_close(
            find_estimate(&exact, name).standard_error
                / find_estimate(&binned, name).standard_error,
            1.0,
            0.01,
        );
    }
}

#[test]
fn opening_hours_are_not_attributed_to_excitation() {
    let is_open = |day: f64| (14.5..21.0).contains(&(24.0 * day.fract()));
    for seed in 0..4 {
        let times =
            simulate_calendar_times(5.0, 0.0, seed, |day| if is_open(day) { 400.0 } else { 0.0 });
        let result = fit_with_defaults(&Events::at(&times));
        assert!(!result.excitation_found && result.parameters < 7);
        assert!(result.process.profile(0).at(MONDAY + 14.4 / 24.0 * DAY) < 0.01);
    }
}

/// Returns the times and sequence ids of one session per day.
fn simulate_daily_sessions(days: f64) -> (Vec<f64>, Vec<u32>) {
    let rate = |day: f64| if day.fract() < 0.3 { 400.0 } else { 0.0 };
    let times = simulate_calendar_times(days, 0.3, 1, rate);
    let day_index = |time: &f64| ((time - MONDAY) / DAY) as u32;
    let sequences = times.iter().map(day_index).collect();
    (times, sequences)
}

#[test]
fn enclosing_window_does_not_extend_session_windows() {
    let (times, sequences) = simulate_daily_sessions(5.0);
    let inferred_window = Events {
        sequences: &sequences,
        ..Events::at(&times)
    };
    let explicit_window = Events {
        start: MONDAY,
        end: MONDAY + 5.0 * DAY,
        ..inferred_window
    };
    assert_eq!(
        fit_with_defaults(&explicit_window).log_likelihood,
        fit_with_defaults(&inferred_window).log_likelihood
    );
}

#[test]
fn short_cascades_are_distinguished_from_sessions_with_baseline() {
    let mut rng = create_rng(1);
    let mut sample_exponential = || -(1.0 - rng.random::<f64>()).ln();
    let (mut times, mut sequences) = (Vec::new(), Vec::new());
    for cascade in 0..1000 {
        let (mut members, mut parent) = (vec![0.0], 0);
        while parent < members.len() {
            let mut cumulative_mass = sample_exponential();
            while cumulative_mass < 0.7 {
                members.push(members[parent] + sample_exponential());
                cumulative_mass += sample_exponential();
            }
            parent += 1;
        }
        members.sort_by(f64::total_cmp);
        sequences.extend(vec![cascade; members.len()]);
        times.extend(members);
    }
    let result = fit_with_defaults(&Events {
        sequences: &sequences,
        ..Events::at(&times)
    });
    assert_eq!(
        (result.cascade_share, result.process.baseline()[0]),
        (1.0, 0.0)
    );
    assert_close(result.process.branching_ratio(), 0.7, 0.04);

    let (times, sequences) = simulate_daily_sessions(8.0);
    assert!(
        fit_with_defaults(&Events {
            sequences: &sequences,
            ..Events::at(&times)
        })
        .cascade_share
            < 0.01
    );
}

#[test]
fn sentinel_and_incomplete_marks_are_rejected() {
    let simulation = etas_process(Kernel::Exponential { decays: vec![1.0] }, 0.2)
        .simulate(2000.0, 1)
        .unwrap();
    for sentinel in [-999.0, 9.99, 99.0] {
        let mut corrupted = simulation.clone();
        corrupted.marks[7] = sentinel;
        assert_error_contains(
            fit(
                &marked_events(&corrupted, 2000.0),
                &FitOptions::default(),
                single_thread(),
            ),
            &format!("`marks` has the value {sentinel} at index 7, which looks like a sentinel"),
        );
    }
    let mut incomplete = simulation.clone();
    incomplete.marks[7] = 1.5;
    let forced = FitOptions {
        mark_law: MarkFamily::GutenbergRichter,
        ..FitOptions::default()
    };
    assert_error_contains(
        fit(
            &marked_events(&incomplete, 2000.0),
            &forced,
            single_thread(),
        ),
        "it does with `min_mark` = 3",
    );
}

#[test]
fn fitted_process_requires_its_mark_and_dimension_columns() {
    let quakes = etas_process(Kernel::Exponential { decays: vec![1.0] }, 0.2)
        .simulate(200.0, 1)
        .unwrap();
    assert_error_contains(
        fit_with_defaults(&marked_events(&quakes, 200.0))
            .process
            .log_likelihood(&Events::at(&quakes.times)),
        "`marks` must have length",
    );
    let pair = ring_process(2, 1.0).simulate(500.0, 1).unwrap();
    assert_error_contains(
        fit_with_defaults(&simulated_events(&pair, 0.0, 500.0))
            .process
            .intensity(&Events::at(&pair.times), 500.0),
        "`dimensions` must have length",
    );
}
