//! Detection of heaping: unix times of which only some are rounded to a coarse step, as in reports
//! of "about three o'clock". The ties at each heap would otherwise look like fast excitation.

use crate::time::unix_unit;

/// The candidate steps in seconds, from the coarsest. Each is compared with the next.
const STEPS: [i64; 7] = [86_400, 3_600, 1_800, 900, 300, 60, 1];
/// Maximum number of times to inspect.
const MAX_SAMPLE_SIZE: usize = 8192;
/// The multiples of a step must be at least this many times as frequent as their neighbours.
const MIN_HEAP_RATIO: f64 = 1.5;
/// Their excess must be at least this fraction of the times, and `MIN_EXCESS_COUNT`.
const MIN_EXCESS_FRACTION: f64 = 0.02;
const MIN_EXCESS_COUNT: usize = 30;

/// The coarsest step whose multiples are far more frequent among `times` than the neighbouring
/// multiples of the next finer step. Returns `None` if there is none, or if all times are
/// multiples of it.
pub(super) fn find_heaping_step(times: &[f64]) -> Option<f64> {
    let unit = unix_unit(*times.get(times.len() / 2)?)?;
    let units_per_second = (1.0 / unit).round();
    let sample = times.iter().step_by(times.len().div_ceil(MAX_SAMPLE_SIZE));
    let min_excess = MIN_EXCESS_COUNT.max((MIN_EXCESS_FRACTION * sample.len() as f64) as usize);
    let seconds: Vec<i64> = sample
        .map(|time| time / units_per_second)
        .filter(|second| second.fract() == 0.0)
        .map(|second| second as i64)
        .collect();
    let &[step, _] = STEPS.array_windows().find(|&&[step, finer_step]| {
        let count_at = |phase: i64| seconds.iter().filter(|&&s| s % step == phase).count();
        let neighbour_count = count_at(finer_step).max(count_at(step - finer_step));
        count_at(0)
            >= ((MIN_HEAP_RATIO * neighbour_count as f64) as usize)
                .max(neighbour_count + min_excess)
    })?;
    let step = step as f64 * units_per_second;
    times.iter().any(|time| time % step != 0.0).then_some(step)
}
