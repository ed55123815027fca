//! The latent baseline: its likelihood, its particle filter, and its forecasts.

use cascadence::hawkes::*;

use super::simulated_events;
use crate::common::*;
use crate::hawkes_data::round_times;

const LATENT: LatentBaseline = LatentBaseline {
    deviation: 0.5,
    time_scale: 60.0,
    step: 2.0,
};

/// A process whose baseline has the mean 1, and drifts by a factor of about 3.
pub fn drifting_process(branching: f64, decay: f64) -> Hawkes {
    let process = Hawkes::exponential(1.0, branching, decay).unwrap();
    process.with_latent(Some(LATENT)).unwrap()
}

#[test]
fn variational_bound_matches_particle_filter_likelihood() {
    let process = drifting_process(0.4, 5.0);
    let simulation = process.simulate(1000.0, 1).unwrap();
    let events = simulated_events(&simulation, 0.0, 1000.0);
    let residuals = process.residuals(&events).unwrap();
    let log_intensities: f64 = residuals
        .iter()
        .map(|residual| residual.intensity.ln())
        .sum();
    let filtered = log_intensities - process.compensator(&events, 1000.0).unwrap()[0];
    let bound = process.log_likelihood(&events).unwrap();
    assert_close(bound, filtered, 4.0);
    let constant = process.with_latent(None).unwrap();
    let gain = bound - constant.log_likelihood(&events).unwrap();
    assert!(gain > 0.0, "{gain}");
}

#[test]
fn latent_gradient_matches_finite_differences() {
    let build = |[baseline, branching, decay]: [f64; 3]| {
        let process = Hawkes::exponential(baseline, branching, decay).unwrap();
        process.with_latent(Some(LATENT)).unwrap()
    };
    let parameters = [0.9, 0.3, 2.0];
    for step in [1e-9, 0.5] {
        let simulation = round_times(drifting_process(0.4, 3.0).simulate(300.0, 2).unwrap(), step);
        let events = Events {
            resolution: Some(if step < 0.5 { 0.0 } else { step }),
            ..simulated_events(&simulation, 0.0, 300.0)
        };
        let gradient = build(parameters).gradient(&events).unwrap();
        for (index, slope) in [gradient.baseline[0], gradient.weights[0], gradient.shape[0]]
            .into_iter()
            .enumerate()
        {
            let [low, high] = [-1e-4, 1e-4].map(|offset| {
                let mut shifted = parameters;
                shifted[index] += offset;
                build(shifted).log_likelihood(&events).unwrap()
            });
            assert_close(slope, (high - low) / 2e-4, 1e-2);
        }
    }
}

#[test]
fn residuals_pass_the_test_only_with_the_latent_baseline() {
    let process = drifting_process(0.0, 1.0);
    let exact = process.simulate(10_000.0, 3).unwrap();
    for simulation in [round_times(exact.clone(), 0.25), exact] {
        let events = Events::at(&simulation.times);
        assert!(process.goodness_of_fit(&events).unwrap().p_value > 0.01);
        let constant = process.clone().with_latent(None).unwrap();
        assert!(constant.goodness_of_fit(&events).unwrap().p_value < 1e-6);
    }
}

#[test]
fn forecasts_follow_the_latent_baseline_and_cover() {
    let process = drifting_process(0.3, 5.0);
    let times = process.simulate(12_000.0, 4).unwrap().times;
    let count_until = |end: f64| times.partition_point(|&time| time <= end);
    let options = ForecastOptions {
        runs: 300,
        ..Default::default()
    };
    let (mut covered_count, mut error, mut constant_error) = (0, 0.0, 0.0);
    for origin in (1..=300).map(|index| 39.0 * f64::from(index)) {
        let history = Events::new(&times[..count_until(origin)], 0.0, origin);
        let forecast = process
            .forecast(&history, 20.0, &options, single_thread())
            .unwrap()[0];
        let actual = (count_until(origin + 20.0) - history.times.len()) as f64;
        covered_count += u32::from((forecast.low..=forecast.high).contains(&actual));
        error += (actual - forecast.mean).powi(2);
        constant_error += (actual - 20.0 / 0.7).powi(2);
    }
    assert_close(f64::from(covered_count) / 300.0, 0.82, 0.07);
    assert!(error < 0.8 * constant_error);
}

#[test]
fn default_fit_recovers_drift_and_excitation() {
    let simulation = drifting_process(0.4, 5.0).simulate(4000.0, 5).unwrap();
    let events = simulated_events(&simulation, 0.0, 4000.0);
    for (family, baseline_shape) in [
        (Family::Auto, BaselineShape::Auto),
        (Family::Exponentials(1), BaselineShape::Latent),
    ] {
        let options = FitOptions {
            family,
            baseline_shape,
            ..Default::default()
        };
        let result = fit(&events, &options, single_thread()).unwrap();
        assert!(result.converged);
        assert_close(result.process.branching_ratio(), 0.4, 0.05);
        let latent = result.process.latent().unwrap();
        assert_close(latent.deviation, LATENT.deviation, 0.15);
        assert_close((latent.time_scale / LATENT.time_scale).ln(), 0.0, 0.7);
        assert!(
            result
                .process
                .draws()
                .iter()
                .all(|draw| draw.latent().is_some())
        );
    }
}
