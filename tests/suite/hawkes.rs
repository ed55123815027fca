//! Hawkes likelihoods, gradients, simulation and branching ratios, against their definitions.

mod filter;
pub mod latent;
mod selection;

use cascadence::hawkes::{
    Events, Family, FitOptions, ForecastOptions, Hawkes, Kernel, Simulation, fit,
};

use crate::common::*;

pub fn simulated_events(simulation: &Simulation, start: f64, end: f64) -> Events<'_> {
    Events {
        dimensions: &simulation.dimensions,
        ..Events::new(&simulation.times, start, end)
    }
}

pub fn example_kernels() -> [Kernel; 4] {
    [
        Kernel::Exponential { decays: vec![1.5] },
        Kernel::Exponential {
            decays: vec![3.0, 0.4],
        },
        Kernel::Gaussian {
            means: vec![0.3, 2.0],
            sigmas: vec![0.4, 0.2],
        },
        Kernel::PowerLaw {
            offset: 1.0,
            exponent: 2.2,
        },
    ]
}

pub fn example_process(kernel: Kernel, dimensions: usize) -> Hawkes {
    let count = dimensions * dimensions * kernel.count();
    let weights = (0..count)
        .map(|k| (0.3 + 0.2 * (k % 3) as f64) * dimensions as f64 / count as f64)
        .collect();
    Hawkes::new(
        (0..dimensions).map(|d| 0.4 + 0.2 * d as f64).collect(),
        weights,
        kernel,
    )
    .unwrap()
}

#[test]
fn tied_events_do_not_excite_and_results_are_unit_invariant() {
    let log_likelihood = |baseline, branching_ratio, decay, times: [f64; 3], start, end| {
        Hawkes::exponential(baseline, branching_ratio, decay)
            .unwrap()
            .log_likelihood(&Events::new(&times, start, end))
            .unwrap()
    };
    assert_close(
        log_likelihood(0.5, 0.5, 1.0, [1.0, 1.0, 2.0], 0.0, 3.0),
        -4.208722,
        1e-6,
    );
    assert_close(
        log_likelihood(
            0.5,
            0.5,
            1.0,
            [1.0, 1.0, 2.0].map(|t| t + 1.7e9),
            1.7e9,
            1.7e9 + 3.0,
        ),
        -4.208722,
        1e-6,
    );
    assert_close(
        log_likelihood(0.5, 0.0, 1.0, [1.0, 1.0, 2.0], 0.0, 3.0),
        -3.579442,
        1e-6,
    );
    assert_close(
        log_likelihood(0.5 / 60.0, 0.5, 1.0 / 60.0, [60.0, 60.0, 120.0], 0.0, 180.0),
        -16.491756,
        1e-6,
    );
    for times in [
        vec![1.0, 1.0, 2.0],
        example_process(example_kernels()[0].clone(), 1)
            .simulate(200.0, 1)
            .unwrap()
            .times,
    ] {
        let fit_branching_ratio = |unit: f64| {
            let scaled: Vec<f64> = times.iter().map(|t| t * unit).collect();
            fit(
                &Events::new(&scaled, 0.0, (times[times.len() - 1] + 1.0) * unit),
                &FitOptions::default(),
                single_thread(),
            )
            .unwrap()
            .process
            .branching_ratio()
        };
        assert_close(fit_branching_ratio(60.0), fit_branching_ratio(1.0), 1e-6);
    }
}

#[test]
fn errors_identify_invalid_parameters_and_events() {
    for decay in [-1.0, 0.0, f64::NAN] {
        assert_error_contains(Hawkes::exponential(0.5, 0.5, decay), "decay");
    }
    let process = Hawkes::exponential(0.5, 0.5, 1.0).unwrap();
    assert_error_contains(
        process.log_likelihood(&Events::new(&[2.0, 1.0], 0.0, 3.0)),
        "index 1",
    );
    assert_error_contains(
        process.log_likelihood(&Events::new(&[1.0, f64::NAN, 2.0], 0.0, 3.0)),
        "NaN",
    );
    assert_error_contains(process.simulate(1e12, 0), "limit");
    assert_close(
        process.log_likelihood(&Events::new(&[], 0.0, 4.0)).unwrap(),
        -2.0,
        1e-12,
    );
}

#[test]
fn errors_have_typed_parameter_value_and_index() {
    let process = Hawkes::exponential(0.5, 0.5, 1.0).unwrap();
    let likelihood_error = |events: Events| process.log_likelihood(&events).unwrap_err();
    let events = Events::new(&[1.0, 2.0, 3.0], 0.0, 4.0);
    let fit_error = |options: FitOptions| fit(&events, &options, single_thread()).unwrap_err();
    let kernel = Kernel::Exponential {
        decays: vec![1.0, -2.0],
    };
    let cases = [
        (
            Hawkes::new(vec![0.5], vec![0.1; 2], kernel).unwrap_err(),
            "decays",
            "-2",
            Some(1),
        ),
        (
            Hawkes::exponential(0.5, -0.5, 1.0).unwrap_err(),
            "branching",
            "-0.5",
            None,
        ),
        (
            likelihood_error(Events {
                start: 9.0,
                ..events
            }),
            "start",
            "9",
            None,
        ),
        (
            likelihood_error(Events { end: 2.5, ..events }),
            "times",
            "3",
            Some(2),
        ),
        (
            likelihood_error(Events {
                dimensions: &[0, 4, 0],
                ..events
            }),
            "dimensions",
            "4",
            Some(1),
        ),
        // The index refers to the input, not to the events after they are grouped by sequence.
        (
            likelihood_error(Events {
                times: &[2.0, 1.0, 3.0],
                sequences: &[1, 1, 0],
                ..events
            }),
            "times",
            "1",
            Some(1),
        ),
        (
            fit_error(FitOptions {
                breaks: vec![7.0, 2.0],
                ..Default::default()
            }),
            "breaks",
            "7",
            Some(0),
        ),
        (
            fit_error(FitOptions {
                min_mark: Some(2.5),
                ..Default::default()
            }),
            "min_mark",
            "2.5",
            None,
        ),
        (
            fit_error(FitOptions {
                level: 1.5,
                ..Default::default()
            }),
            "level",
            "1.5",
            None,
        ),
        (
            fit_error(FitOptions {
                baseline: false,
                ..Default::default()
            }),
            "baseline",
            "1",
            Some(0),
        ),
    ];
    for (error, parameter, value, index) in cases {
        assert_eq!(error.parameter(), Some(parameter), "{error}");
        assert_eq!(error.value().as_deref(), Some(value), "{error}");
        assert_eq!(error.position().index, index, "{error}");
    }
}

#[test]
fn fit_finds_narrow_global_maximum() {
    let result = fit(
        &Events::new(&[0.0, 0.004, 5.0, 5.004, 9.0], 0.0, 10.0),
        &FitOptions::default(),
        single_thread(),
    )
    .unwrap();
    assert!(result.converged && result.log_likelihood >= -8.465736);
    assert_close(result.process.kernel().density(0, 0.0), 1.0 / 0.004, 0.01);
}

/// Asserts that each rescaled gap is an increment of its dimension's compensator.
fn assert_gaps_match_compensator(model: &Hawkes, events: &Events) {
    let first_scored = events.times.partition_point(|&time| time < events.start);
    let mut totals = vec![0.0; model.dimensions()];
    for (i, gap) in (first_scored..).zip(model.rescaled_gaps(events).unwrap()) {
        let dimension = events.dimensions[i] as usize;
        let compensators = model.compensator(events, events.times[i]).unwrap();
        totals[dimension] += gap;
        assert_close(totals[dimension], compensators[dimension], 1e-8);
    }
}

/// Concatenates the baseline rates, the weights, the mark effect and the kernel's shape parameters.
fn flatten_parameters(model: &Hawkes) -> Vec<f64> {
    let shape = match model.kernel() {
        Kernel::Exponential { decays } => decays.clone(),
        Kernel::PowerLaw { offset, exponent } => vec![*offset, *exponent],
        _ => vec![],
    };
    [
        model.baseline(),
        model.weights(),
        &[model.mark_effect()],
        &shape,
    ]
    .concat()
}

/// Returns `model` with `parameters`, which are in the order of [`flatten_parameters`].
fn with_parameters(model: &Hawkes, parameters: &[f64]) -> Hawkes {
    let (baseline, rest) = parameters.split_at(model.dimensions());
    let (weights, rest) = rest.split_at(model.weights().len());
    let (&mark_effect, shape) = rest.split_first().unwrap();
    let kernel = match model.kernel() {
        Kernel::Exponential { .. } => Kernel::Exponential {
            decays: shape.to_vec(),
        },
        Kernel::PowerLaw { .. } => Kernel::PowerLaw {
            offset: shape[0],
            exponent: shape[1],
        },
        fixed => fixed.clone(),
    };
    let process = Hawkes::new(baseline.to_vec(), weights.to_vec(), kernel).unwrap();
    process.with_mark_effect(mark_effect).unwrap()
}

#[test]
fn gradient_and_rescaling_match_the_definitions() {
    for kernel in example_kernels() {
        for (dimensions, has_marks) in [(1, false), (1, true), (2, true)] {
            let model = example_process(kernel.clone(), dimensions)
                .with_mark_effect(0.3)
                .unwrap();
            let end = 400.0 / dimensions.pow(2) as f64;
            let mut simulation = model.simulate(end, 2).unwrap();
            // Rounding produces tied times.
            for time in &mut simulation.times {
                *time = (*time * 10.0).floor() / 10.0;
            }
            let marks = sample_noise(
                &mut create_rng(3),
                if has_marks { simulation.times.len() } else { 0 },
            );
            let exact = Events {
                marks: &marks,
                resolution: Some(0.0),
                ..simulated_events(&simulation, 5.0, end)
            };
            assert_gaps_match_compensator(&model, &exact);
            assert_likelihood_gradient_matches(&model, &exact);
            let rounded = Events {
                resolution: Some(0.1),
                ..exact
            };
            assert_likelihood_gradient_matches(&model, &rounded);
        }
    }
}

#[track_caller]
fn assert_likelihood_gradient_matches(model: &Hawkes, events: &Events) {
    let actual = model.gradient(events).unwrap();
    let gradient = [
        actual.baseline,
        actual.weights,
        vec![actual.mark_effect],
        actual.shape,
    ];
    assert_gradient_matches(
        &flatten_parameters(model),
        &gradient.concat(),
        |parameters| {
            let perturbed = with_parameters(model, parameters);
            perturbed.log_likelihood(events).unwrap()
        },
    );
}

#[test]
fn time_rescaling_test_accepts_true_model_and_rejects_misspecified_model() {
    for kernel in example_kernels() {
        let model = example_process(kernel.clone(), 2);
        let simulation = model.simulate(1500.0, 4).unwrap();
        assert!(
            simulation == model.simulate(1500.0, 4).unwrap()
                && simulation != model.simulate(1500.0, 5).unwrap()
        );
        assert!(
            model
                .goodness_of_fit(&simulated_events(&simulation, 0.0, 1500.0))
                .unwrap()
                .p_value
                > 0.01,
            "{kernel:?}"
        );
        let misspecified = Hawkes::new(vec![0.1; 2], model.weights().to_vec(), kernel).unwrap();
        assert!(
            misspecified
                .goodness_of_fit(&simulated_events(&simulation, 0.0, 1500.0))
                .unwrap()
                .p_value
                < 1e-6
        );
    }
}

#[test]
fn fit_recovers_true_weights_and_decays() {
    let [exponential, _, gaussian, _] = example_kernels();
    for (kernel, family) in [
        (exponential, Family::Exponentials(1)),
        (gaussian.clone(), Family::Fixed(gaussian)),
    ] {
        let true_process = example_process(kernel, 2);
        let simulation = true_process.simulate(40_000.0, 6).unwrap();
        let result = fit(
            &simulated_events(&simulation, 0.0, 40_000.0),
            &FitOptions {
                family,
                ..Default::default()
            },
            single_thread(),
        )
        .unwrap();
        assert!(result.converged);
        for (&fitted, &expected) in result.process.weights().iter().zip(true_process.weights()) {
            assert_close(fitted, expected, 0.04);
        }
        assert_close(
            result.process.kernel().density(0, 0.0),
            true_process.kernel().density(0, 0.0),
            0.15,
        );
        assert_close(
            result.process.branching_ratio(),
            true_process.branching_ratio(),
            0.03,
        );
    }
}

#[test]
fn single_event_forecast_equals_expected_descendants() {
    let history = Events::new(&[7.0], 0.0, 7.0);
    let options = ForecastOptions {
        runs: 300,
        ..Default::default()
    };
    let forecast = |branching_ratio| {
        Hawkes::exponential(0.0, branching_ratio, 1.0)
            .unwrap()
            .forecast(&history, f64::INFINITY, &options, single_thread())
            .unwrap()[0]
    };
    assert_close(forecast(0.5).mean, 1.0, 1e-12);
    assert_eq!(
        (forecast(1.2).mean, forecast(1.2).low, forecast(1.2).high),
        (f64::INFINITY, 0.0, f64::INFINITY)
    );
}

#[test]
fn sample_path_mean_matches_exact_mean() {
    let history = Events::new(&[1.0, 2.5, 3.0], 0.0, 3.0);
    let options = ForecastOptions {
        runs: 20_000,
        ..Default::default()
    };
    for kernel in example_kernels() {
        let model = Hawkes::new(
            vec![0.0; 2],
            example_process(kernel.clone(), 2).weights().to_vec(),
            kernel,
        )
        .unwrap();
        let exact = model.expected_descendants(&history, 1.0).unwrap();
        let forecasts = model
            .forecast(&history, 1e9, &options, single_thread())
            .unwrap();
        for (forecast, mean) in forecasts.iter().zip(exact) {
            assert_close(forecast.mean, mean, 0.05 * mean);
        }
    }
    let poisson = Hawkes::exponential(2.0, 0.0, 1.0)
        .unwrap()
        .forecast(&history, 5.0, &options, single_thread())
        .unwrap()[0];
    assert_eq!(
        (poisson.mean.round(), poisson.low, poisson.high),
        (10.0, 6.0, 14.0)
    );
}

/// Number of dimensions of the matrices in the branching-ratio tests.
const CHAIN_LENGTH: usize = 30;
/// The weight from each dimension of a chain to the preceding dimension.
const LINK_WEIGHT: f64 = 0.5;

/// The entries of an upper bidiagonal matrix, with `offset` added to every entry.
fn chain_matrix(diagonal: f64, offset: f64) -> impl Fn(usize, usize) -> f64 {
    move |target, source| match source.checked_sub(target) {
        Some(0) => diagonal + offset,
        Some(1) => LINK_WEIGHT + offset,
        _ => offset,
    }
}

/// The spectral radius of [`chain_matrix`]. `offset` is a rank-one update, so the radius is
/// `diagonal + x` where `offset × Σ_k (CHAIN_LENGTH − k) LINK_WEIGHTᵏ / xᵏ⁺¹ = 1`.
fn chain_spectral_radius(diagonal: f64, offset: f64) -> f64 {
    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..100 {
        let x: f64 = (low + high) / 2.0;
        let terms = (0..CHAIN_LENGTH)
            .map(|k| (CHAIN_LENGTH - k) as f64 * (LINK_WEIGHT / x).powi(k as i32) / x);
        if offset * terms.sum::<f64>() > 1.0 {
            low = x;
        } else {
            high = x;
        }
    }
    diagonal + low
}

/// Asserts the branching ratio of an offspring matrix, of its transpose and of a permutation of it.
#[track_caller]
fn assert_branching_ratio(entry: impl Fn(usize, usize) -> f64, expected: f64, tolerance: f64) {
    let ratio = |entry: &dyn Fn(usize, usize) -> f64| {
        let weights = (0..CHAIN_LENGTH * CHAIN_LENGTH)
            .map(|index| entry(index / CHAIN_LENGTH, index % CHAIN_LENGTH));
        let kernel = Kernel::Exponential { decays: vec![1.0] };
        let process = Hawkes::new(vec![0.0; CHAIN_LENGTH], weights.collect(), kernel).unwrap();
        process.branching_ratio()
    };
    let permute = |dimension: usize| (7 * dimension + 11) % CHAIN_LENGTH;
    assert_close(ratio(&entry), expected, tolerance);
    assert_close(ratio(&|i, j| entry(j, i)), expected, tolerance);
    assert_close(
        ratio(&|i, j| entry(permute(i), permute(j))),
        expected,
        tolerance,
    );
}

#[test]
fn branching_ratio_of_triangular_matrix_is_its_diagonal() {
    assert_branching_ratio(|_, _| 0.0, 0.0, 0.0);
    for diagonal in [0.0, 0.3, 1.2] {
        assert_branching_ratio(chain_matrix(diagonal, 0.0), diagonal, 0.0);
    }
}

#[test]
fn branching_ratio_is_accurate_with_near_zero_weights() {
    for diagonal in [0.0, 0.3, 0.9] {
        for (offset, tolerance) in [(1e-20, 1e-11), (1e-40, 1e-11), (1e-200, 1e-4)] {
            let expected = chain_spectral_radius(diagonal, offset);
            assert_branching_ratio(chain_matrix(diagonal, offset), expected, tolerance);
        }
    }
}

#[test]
fn branching_ratio_of_cycle_is_geometric_mean_of_weights() {
    let open_chain = chain_matrix(0.0, 0.0);
    for closing_weight in [LINK_WEIGHT, 3.0, 1e-20] {
        let cycle = |i, j| {
            if i == CHAIN_LENGTH - 1 && j == 0 {
                closing_weight
            } else {
                open_chain(i, j)
            }
        };
        let expected = (LINK_WEIGHT.powi(CHAIN_LENGTH as i32 - 1) * closing_weight)
            .powf(1.0 / CHAIN_LENGTH as f64);
        assert_branching_ratio(cycle, expected, 1e-12);
    }
    // With two disjoint cycles, the ratio is the larger of their geometric means.
    let two_cycles = |i, j| match (i, j) {
        (4, 3) => 0.08,
        (21, 20) => 0.98,
        _ => open_chain(i, j),
    };
    assert_branching_ratio(two_cycles, 0.7, 1e-12);
}

#[test]
fn infinite_kernel_mass_gives_infinite_branching_ratio_unless_weights_are_zero() {
    let ratio = |weights: [f64; 4]| {
        let kernel = Kernel::PowerLaw {
            offset: 1.0,
            exponent: 0.9,
        };
        let process = Hawkes::new(vec![0.1; 2], weights.to_vec(), kernel).unwrap();
        process.branching_ratio()
    };
    assert_eq!(ratio([0.1; 4]), f64::INFINITY);
    assert_eq!(ratio([0.0, 0.1, 0.0, 0.0]), f64::INFINITY);
    assert_eq!(ratio([0.0; 4]), 0.0);
}
