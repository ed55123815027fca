//! The distribution of the time and the dimension of the next event.

use super::state::{FilterState, KernelModes};
use crate::hawkes::Hawkes;

/// A step's compensator is at most `BASE_INCREMENT` plus `RELATIVE_INCREMENT` times the total so
/// far, since later steps have less probability.
const BASE_INCREMENT: f64 = 0.05;
const RELATIVE_INCREMENT: f64 = 0.2;
/// The integration ends at this compensator, at which the survival probability is negligible.
const MAX_COMPENSATOR: f64 = 14.0;
/// Maximum number of steps. Only a process that can become extinct reaches it.
const MAX_STEP_COUNT: usize = 200;
/// Number of bisections of the step that contains a quantile, before a linear interpolation.
const BISECTION_COUNT: usize = 6;

/// The predictive distribution of the next event. A wait is infinite if, at its probability, no
/// further event occurs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NextEvent {
    /// The median wait from the filter's time until the next event.
    pub median: f64,
    /// Lower end of the prediction interval of that wait.
    pub low: f64,
    /// Upper end of the prediction interval of that wait.
    pub high: f64,
    /// The probability that the next event is in each dimension. The sum is below 1 if there may be
    /// no further event.
    pub probabilities: Vec<f64>,
}

/// Integrates the intensity from `state` in adaptive steps. `initial_step` is the first to try, and
/// `level` is the coverage of the prediction interval.
pub fn predict_next_event(
    process: &Hawkes,
    modes: &KernelModes,
    mut state: FilterState,
    initial_step: f64,
    level: f64,
) -> NextEvent {
    let origin = state.time;
    let targets = [0.5, (1.0 + level) / 2.0, (1.0 - level) / 2.0].map(|survival| -survival.ln());
    let mut waits = [f64::INFINITY; 3];
    let mut probabilities = vec![0.0; process.dimensions()];
    let (mut compensator, mut step) = (0.0, initial_step);
    for _ in 0..MAX_STEP_COUNT {
        let end = (state.time + step).max(state.time.next_up());
        if !end.is_finite() || compensator > MAX_COMPENSATOR.max(targets[2]) {
            break;
        }
        let mut next = state.clone();
        let increments = next.integrate_to(process, modes, end);
        let increment: f64 = increments.iter().sum();
        if increment > BASE_INCREMENT + RELATIVE_INCREMENT * compensator
            && end > state.time.next_up()
        {
            step /= 4.0;
            continue;
        }
        for (wait, target) in waits.iter_mut().zip(targets) {
            if (compensator..compensator + increment).contains(&target) {
                *wait = invert_compensator(
                    process,
                    modes,
                    &state,
                    (end, increment),
                    target - compensator,
                ) - origin;
            }
        }
        if increment > 0.0 {
            let probability = (-compensator).exp() * -(-increment).exp_m1();
            for (sum, part) in probabilities.iter_mut().zip(increments) {
                *sum += probability * part / increment;
            }
        }
        (state, compensator, step) = (next, compensator + increment, 1.5 * step);
    }
    let [median, low, high] = waits;
    NextEvent {
        median,
        low,
        high,
        probabilities,
    }
}

/// The time at which the compensator from `state` reaches `target`. `upper` is a later time with
/// its compensator.
fn invert_compensator(
    process: &Hawkes,
    modes: &KernelModes,
    state: &FilterState,
    mut upper: (f64, f64),
    target: f64,
) -> f64 {
    let mut lower = (state.time, 0.0);
    for _ in 0..BISECTION_COUNT {
        let time = lower.0.midpoint(upper.0);
        let compensator: f64 = state
            .clone()
            .integrate_to(process, modes, time)
            .iter()
            .sum();
        *(if compensator <= target {
            &mut lower
        } else {
            &mut upper
        }) = (time, compensator);
    }
    lower.0 + (upper.0 - lower.0) * (target - lower.1) / (upper.1 - lower.1)
}
