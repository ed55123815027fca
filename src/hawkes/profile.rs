//! Time-varying baselines: `μ(t) = μ × daily(t) × weekly(t) × level(t)`. Each factor is a step
//! function.

use std::ops::Range;

use super::clock::LocalClock;
use super::levels::{level_at, split_by_level};
use super::validation::validate_elements;
use super::validation::validate_sorted;
use crate::Result;
use crate::error::ensure;
use crate::validate::{validate_finite, validate_length, validate_non_negative, validate_positive};

/// Days from time 0, which is a Thursday in unix time, to the first Monday.
const DAYS_TO_MONDAY: f64 = 4.0;
pub(super) const WEEKDAYS: usize = 7;

/// The multiplicative factors on a baseline's mean rate. Their product has mean 1 over the fitted
/// window.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    cycle: SeasonalCycle,
    daily: Vec<f64>,
    weekly: Vec<f64>,
    breaks: Vec<f64>,
    levels: Vec<f64>,
    /// `daily × weekly` in each cell of the cycle. Empty if there is no seasonality.
    seasonal_factors: Vec<f64>,
    /// Prefix sums of `seasonal_factors`, starting at 0 and ending with the total.
    cumulative_factors: Vec<f64>,
}

/// One constant piece of a factor of a [`Profile`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The factor that the step belongs to: `daily`, `weekly` or `levels`.
    pub part: &'static str,
    /// The start of the step: hours from local midnight, days from Monday midnight, or a time,
    /// respectively.
    pub from: f64,
    /// The value of the factor until the next step of the same `part`.
    pub factor: f64,
}

/// The period of a seasonal pattern, a day or a week from Monday, divided into equal cells.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SeasonalCycle {
    pub clock: LocalClock,
    /// The length of a day.
    pub day: f64,
    pub cells_per_day: usize,
    pub days: usize,
    /// Offset of the start of each weekday from local midnight, in cells.
    pub day_start: isize,
}

/// The position of a time on a [`SeasonalCycle`].
struct CyclePhase {
    cycle_count: f64,
    cell: usize,
    /// The elapsed fraction of the cell.
    cell_fraction: f64,
}

impl SeasonalCycle {
    /// The single-cell cycle of a baseline without seasonality.
    pub const NONE: SeasonalCycle = SeasonalCycle {
        clock: LocalClock::UTC,
        day: 1.0,
        cells_per_day: 1,
        days: 1,
        day_start: 0,
    };

    pub fn cell_count(&self) -> usize {
        self.cells_per_day * self.days
    }

    fn cell_width(&self) -> f64 {
        self.day / self.cells_per_day as f64
    }

    fn phase(&self, local_time: f64) -> CyclePhase {
        let cells = self.cell_count() as f64;
        let cells_since_monday = (local_time - DAYS_TO_MONDAY * self.day) / self.cell_width();
        let cycle_count = (cells_since_monday / cells).floor();
        let position = cells_since_monday - cycle_count * cells;
        let cell = (position as usize).min(self.cell_count() - 1);
        CyclePhase {
            cycle_count,
            cell,
            cell_fraction: position - cell as f64,
        }
    }

    pub fn cell(&self, time: f64) -> usize {
        self.phase(self.clock.to_local(time)).cell
    }

    /// The weekday of `cell`, from 0 for Monday.
    pub fn weekday(&self, cell: usize) -> usize {
        let since_start = (cell as isize - self.day_start).rem_euclid(self.cell_count() as isize);
        since_start as usize / self.cells_per_day
    }

    /// Adds to `durations` the length of the intersection of `span` with each cell.
    pub fn add_durations(&self, span: Range<f64>, durations: &mut [f64]) {
        if let [duration] = durations {
            *duration += span.end - span.start;
            return;
        }
        for local_span in self.clock.split_to_local(span) {
            self.add_local_durations(local_span, durations);
        }
    }

    fn add_local_durations(&self, span: Range<f64>, durations: &mut [f64]) {
        let from = self.phase(span.start);
        let to = self.phase(span.end);
        for (cell, duration) in durations.iter_mut().enumerate() {
            let elapsed_fraction = |phase: &CyclePhase| {
                (phase.cell as f64 + phase.cell_fraction - cell as f64).clamp(0.0, 1.0)
            };
            let visit_count =
                to.cycle_count - from.cycle_count + elapsed_fraction(&to) - elapsed_fraction(&from);
            *duration += visit_count * self.cell_width();
        }
    }
}

/// The profile of a constant baseline.
pub(super) static CONSTANT_PROFILE: Profile = Profile {
    cycle: SeasonalCycle::NONE,
    daily: Vec::new(),
    weekly: Vec::new(),
    breaks: Vec::new(),
    levels: Vec::new(),
    seasonal_factors: Vec::new(),
    cumulative_factors: Vec::new(),
};

/// The inputs of [`Profile::new`]. The accessors of [`Profile`] describe the fields.
pub(crate) struct ProfileParts {
    pub clock: LocalClock,
    pub day: f64,
    pub day_start: isize,
    pub daily: Vec<f64>,
    pub weekly: Vec<f64>,
    pub breaks: Vec<f64>,
    pub levels: Vec<f64>,
}

impl ProfileParts {
    pub fn validate(&self) -> Result<()> {
        validate_positive("day", self.day)?;
        validate_finite("breaks", &self.breaks)?;
        validate_sorted("breaks", &self.breaks)?;
        validate_length("levels", self.levels.len(), self.breaks.len() + 1)?;
        if !self.weekly.is_empty() {
            validate_length("weekly", self.weekly.len(), WEEKDAYS)?;
        }
        ensure!(
            self.day_start.unsigned_abs() <= self.daily.len(),
            "{} must have a magnitude of at most {}, the number of daily factors, got {}",
            parameter("day_start"),
            text(self.daily.len()),
            value(self.day_start)
        );
        validate_elements("daily", &self.daily, validate_non_negative)?;
        validate_elements("weekly", &self.weekly, validate_non_negative)?;
        validate_elements("levels", &self.levels, validate_non_negative)
    }
}

impl Profile {
    pub(crate) fn new(parts: ProfileParts) -> Profile {
        let cycle = SeasonalCycle {
            clock: parts.clock,
            day: parts.day,
            cells_per_day: parts.daily.len().max(1),
            days: parts.weekly.len().max(1),
            day_start: parts.day_start,
        };
        let is_seasonal = !parts.daily.is_empty() || !parts.weekly.is_empty();
        let mut seasonal_factors = Vec::new();
        let mut cumulative_factors = vec![0.0];
        for cell in 0..if is_seasonal { cycle.cell_count() } else { 0 } {
            let daily = parts.daily.get(cell % cycle.cells_per_day).unwrap_or(&1.0);
            let weekly = parts.weekly.get(cycle.weekday(cell)).unwrap_or(&1.0);
            seasonal_factors.push(daily * weekly);
            cumulative_factors.push(cumulative_factors[cell] + seasonal_factors[cell]);
        }
        Profile {
            cycle,
            daily: parts.daily,
            weekly: parts.weekly,
            breaks: parts.breaks,
            levels: parts.levels,
            seasonal_factors,
            cumulative_factors,
        }
    }

    /// The factor of each equal division of the day, from local midnight. Empty without daily
    /// seasonality.
    pub fn daily(&self) -> &[f64] {
        &self.daily
    }

    /// The factor of each weekday, from Monday to Sunday. Empty without weekly seasonality.
    pub fn weekly(&self) -> &[f64] {
        &self.weekly
    }

    /// The offset in hours from local midnight at which each weekday's factor starts. A fit chooses
    /// the time of day with the lowest rate.
    pub fn weekday_start_hours(&self) -> f64 {
        24.0 * self.cycle.day_start as f64 / self.cycle.cells_per_day as f64
    }

    /// The change points of the level, in ascending order.
    pub fn breaks(&self) -> &[f64] {
        &self.breaks
    }

    /// The factor before the first break, and after each break. The last level continues
    /// indefinitely.
    pub fn levels(&self) -> &[f64] {
        &self.levels
    }

    /// The time zone whose local time the seasonality follows, or `None` for UTC.
    pub fn time_zone(&self) -> Option<&str> {
        self.cycle.clock.time_zone()
    }

    /// The period of [`Self::daily`] in the unit of the times: a day, or the estimated period if
    /// the times have no unit.
    pub fn period(&self) -> f64 {
        self.cycle.day
    }

    pub(crate) fn cycle(&self) -> &SeasonalCycle {
        &self.cycle
    }

    /// Lists the steps of the daily, weekly and level factors, in that order.
    pub fn steps(&self) -> Vec<Step> {
        let hour = |cell: usize| 24.0 * cell as f64 / self.daily.len() as f64;
        let day = |weekday: usize| weekday as f64 + self.weekday_start_hours() / 24.0;
        let time = |level: usize| {
            level
                .checked_sub(1)
                .map_or(f64::NEG_INFINITY, |break_index| self.breaks[break_index])
        };
        let mut steps = Vec::new();
        let mut push_steps = |part: &'static str, factors: &[f64], start: &dyn Fn(usize) -> f64| {
            for (index, &factor) in factors.iter().enumerate() {
                steps.push(Step {
                    part,
                    from: start(index),
                    factor,
                });
            }
        };
        push_steps("daily", &self.daily, &hour);
        push_steps("weekly", &self.weekly, &day);
        if !self.breaks.is_empty() {
            push_steps("levels", &self.levels, &time);
        }
        steps
    }

    /// The product of the factors at `time`.
    pub fn at(&self, time: f64) -> f64 {
        self.value_in_slot(level_at(&self.breaks, time), self.cycle.cell(time))
    }

    pub(super) fn value_in_slot(&self, level: usize, cell: usize) -> f64 {
        self.levels.get(level).unwrap_or(&1.0) * self.seasonal_factors.get(cell).unwrap_or(&1.0)
    }

    /// An upper bound on the profile over `span`.
    pub(super) fn upper_bound(&self, span: Range<f64>) -> f64 {
        let level = |(level, _)| self.levels.get(level).copied().unwrap_or(1.0);
        let highest_level = split_by_level(&self.breaks, span)
            .map(level)
            .fold(0.0, f64::max);
        highest_level
            * self
                .seasonal_factors
                .iter()
                .copied()
                .reduce(f64::max)
                .unwrap_or(1.0)
    }

    /// The integral of the profile over `from..to`. `from` must not be greater than `to`.
    #[inline]
    pub fn integral(&self, from: f64, to: f64) -> f64 {
        if self.levels.is_empty() {
            return to - from;
        }
        let part = |(level, span): (usize, Range<f64>)| {
            self.levels[level] * self.integrate_seasonal_factors(span)
        };
        split_by_level(&self.breaks, from..to).map(part).sum()
    }

    fn integrate_seasonal_factors(&self, span: Range<f64>) -> f64 {
        if self.seasonal_factors.is_empty() {
            return span.end - span.start;
        }
        let local_spans = self.cycle.clock.split_to_local(span);
        local_spans
            .map(|span| self.integrate_local_span(span))
            .sum()
    }

    fn integrate_local_span(&self, span: Range<f64>) -> f64 {
        let from = self.cycle.phase(span.start);
        let to = self.cycle.phase(span.end);
        let partial_integral = |phase: &CyclePhase| {
            self.cumulative_factors[phase.cell]
                + phase.cell_fraction * self.seasonal_factors[phase.cell]
        };
        let complete_cycles = (to.cycle_count - from.cycle_count)
            * self.cumulative_factors[self.seasonal_factors.len()];
        (complete_cycles + partial_integral(&to) - partial_integral(&from)).max(0.0)
            * self.cycle.cell_width()
    }
}
