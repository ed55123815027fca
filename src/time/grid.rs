//! Coarse timestamps, such as years or dates, each of which denotes an interval.

use super::unit::DAY;
use super::unix::GREGORIAN_YEAR;

/// A duration within this fraction of a step from a whole number of steps counts as that number. It
/// absorbs the varying lengths of months, and of days under daylight saving.
const STEP_TOLERANCE: f64 = 0.125;
/// The rounding error of an exact multiple of the step, as a fraction of a step.
const ROUNDING_TOLERANCE: f64 = 1e-6;
/// The relative difference between a named unit and its mean calendar length is less than this.
const CALENDAR_TOLERANCE: f64 = 1e-3;
/// A grid must fit this fraction of the durations.
const MIN_FITTING_FRACTION: f64 = 0.95;
/// A grid is inferred from at least this many distinct durations.
const MIN_DISTINCT_COUNT: usize = 3;
const HOUR: f64 = 3600.0;
/// The mean lengths in seconds of the calendar's periods, in descending order.
const CALENDAR_STEPS: [f64; 5] = [
    GREGORIAN_YEAR,
    GREGORIAN_YEAR / 4.0,
    GREGORIAN_YEAR / 12.0,
    7.0 * DAY,
    DAY,
];

/// The resolution of timestamps. A timestamp denotes the interval of one step that starts at it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimeGrid {
    pub step: f64,
}

impl TimeGrid {
    /// Returns the grids that the positive `durations` may lie on, coarsest first. `unit` is the length of their
    /// unit in seconds, if it is known.
    pub fn list_candidates(durations: &[f64], unit: Option<f64>) -> Vec<TimeGrid> {
        let mut sorted = [&[0.0], durations].concat();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup_by(|later, earlier| *later - *earlier <= 1e-9 * *later);
        let pairs = sorted.array_windows();
        let mut gaps: Vec<f64> = pairs.map(|[earlier, later]| later - earlier).collect();
        if gaps.len() < MIN_DISTINCT_COUNT {
            return Vec::new();
        }
        gaps.sort_unstable_by(f64::total_cmp);
        // Differences of decimal fractions have rounding errors.
        let round_digits = |gap: f64| format!("{gap:.8e}").parse().unwrap_or(gap);
        let mut steps = Vec::from([gaps[(gaps.len() - 1) / 2], gaps[0]].map(round_digits));
        let calendar_steps = unit
            .into_iter()
            .flat_map(|unit| CALENDAR_STEPS.map(|step| step / unit));
        // A year of exactly 365 days takes precedence over the calendar's year.
        let exact_grid = TimeGrid { step: steps[0] };
        let exact_step = exact_grid
            .fits_durations(durations, None)
            .then_some(exact_grid.step);
        let is_distinct = |step: &f64| {
            exact_step.is_none_or(|exact| (step / exact - 1.0).abs() > CALENDAR_TOLERANCE)
        };
        steps.extend(calendar_steps.filter(is_distinct));
        steps.sort_by(|a, b| b.total_cmp(a));
        steps.into_iter().map(|step| TimeGrid { step }).collect()
    }

    /// Whether nearly all of the positive `durations` are whole numbers of steps.
    pub fn fits_durations(self, durations: &[f64], unit: Option<f64>) -> bool {
        let is_whole = |duration: &&f64| {
            let nearest = self.round_to_nearest(**duration);
            let is_calendar_multiple = unit.is_some_and(|unit| {
                let has_months = self.step * unit > 28.0 * DAY;
                let max_deviation = if has_months { 3.5 * DAY } else { HOUR };
                self.step * unit >= DAY
                    && (**duration * unit) % HOUR == 0.0
                    && (**duration - nearest).abs() * unit <= max_deviation
            });
            nearest > 0.0 && (self.is_exact_multiple(**duration) || is_calendar_multiple)
        };
        let fitting_count = durations.iter().filter(is_whole).count();
        fitting_count as f64 >= MIN_FITTING_FRACTION * durations.len() as f64
    }

    pub fn is_exact_multiple(self, duration: f64) -> bool {
        (duration - self.round_to_nearest(duration)).abs() <= ROUNDING_TOLERANCE * self.step
    }

    pub fn round_to_nearest(self, duration: f64) -> f64 {
        (duration / self.step).round() * self.step
    }

    /// The length of the intervals that start before the positive `duration`.
    pub fn round_up(self, duration: f64) -> f64 {
        (duration / self.step - STEP_TOLERANCE).ceil().max(1.0) * self.step
    }

    /// The length of the intervals that end by `duration`.
    pub fn round_down(self, duration: f64) -> f64 {
        (duration / self.step + STEP_TOLERANCE).floor() * self.step
    }

    /// Rounds `duration` if it is a whole number of steps in named units, as `2y` is on a grid of calendar years.
    pub fn snap_duration(self, duration: f64) -> f64 {
        let nearest = self.round_to_nearest(duration);
        let is_near = (duration - nearest).abs() <= CALENDAR_TOLERANCE * duration.abs();
        if is_near { nearest } else { duration }
    }

    /// The threshold between the timestamps of the intervals that start before `age` and those of the others.
    pub fn compute_cutoff(self, age: f64) -> f64 {
        ((age / self.step - STEP_TOLERANCE).ceil() - 0.5) * self.step
    }

    /// Adds `duration` to `age`. A sum that is a whole number of steps has no rounding error.
    pub fn add_duration(self, age: f64, duration: f64) -> f64 {
        let sum = age + duration;
        if self.is_exact_multiple(sum) {
            self.round_to_nearest(sum)
        } else {
            sum
        }
    }
}
