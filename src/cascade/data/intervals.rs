//! Cascades whose timestamps are coarse, such as years or dates.
//!
//! Each such timestamp denotes an interval. A cascade is observed only at the boundaries of the intervals, so
//! its age is a whole number of steps, and is one step at the end of the interval of its publication.

use super::{Cascade, Dataset, InputSchema};
use crate::time::{DAY, TimeGrid};

/// A grid finer than a day is negligible if the horizon has more steps than this.
const MAX_STEP_COUNT: f64 = 2000.0;
/// The maximum number of ages that are inspected.
const MAX_SAMPLE_SIZE: usize = 50_000;

/// The positive differences between the timestamps of some cascades, in the unit of their ages.
struct TimeDifferences {
    /// A sample of the ages of the reshares.
    ages: Vec<f64>,
    /// The distances of the publication times from the first.
    start_offsets: Vec<f64>,
    /// The length of their unit in seconds, if it is known.
    unit: Option<f64>,
}

impl TimeDifferences {
    fn collect(cascades: &[Cascade], time_unit: Option<f64>) -> TimeDifferences {
        let event_count: usize = cascades.iter().map(|cascade| cascade.events.len()).sum();
        let events = cascades.iter().flat_map(|cascade| &cascade.events);
        let ages = events.map(|event| event.age).filter(|&age| age > 0.0);
        let first_start = cascades.iter().find_map(|cascade| cascade.published);
        let compute_offset = |cascade: &Cascade| {
            Some((cascade.published? - first_start?).abs() / cascade.age_unit())
        };
        let offsets = cascades.iter().filter_map(compute_offset);
        let schema = InputSchema::merge(cascades.iter().map(|cascade| cascade.schema));
        TimeDifferences {
            ages: ages.step_by(1 + event_count / MAX_SAMPLE_SIZE).collect(),
            start_offsets: offsets.filter(|&offset| offset > 0.0).collect(),
            unit: schema.seconds_per_age_unit(time_unit),
        }
    }

    fn lie_on(&self, grid: TimeGrid) -> bool {
        grid.fits_durations(&self.ages, self.unit)
            && grid.fits_durations(&self.start_offsets, self.unit)
    }
}

/// Returns the coarsest grid that the events of `data` lie on, unless it is negligible for `horizon`.
pub(super) fn infer_grid(data: &Dataset, horizon: f64) -> Option<TimeGrid> {
    let differences = TimeDifferences::collect(&data.cascades, data.time_unit);
    let is_coarse = |grid: &TimeGrid| {
        let has_days = differences.unit.is_some_and(|unit| grid.step * unit >= DAY);
        grid.step < horizon && (has_days || MAX_STEP_COUNT * grid.step >= horizon)
    };
    let candidates = TimeGrid::list_candidates(&differences.ages, differences.unit);
    candidates
        .into_iter()
        .filter(is_coarse)
        .find(|&grid| differences.lie_on(grid))
}

/// Whether the events of `cascades`, which were read with `time_unit`, lie on `grid`.
pub(super) fn lie_on_grid(cascades: &[Cascade], time_unit: Option<f64>, grid: TimeGrid) -> bool {
    TimeDifferences::collect(cascades, time_unit).lie_on(grid)
}

impl Cascade {
    /// Makes each timestamp denote an interval of `grid`. An `end` on the grid includes its interval.
    pub(super) fn set_grid(&mut self, grid: TimeGrid) {
        self.schema.grid = Some(grid);
        self.end_age = self.end_age.map(|age| {
            let is_on_grid =
                age == 0.0 || grid.fits_durations(&[age], self.schema.seconds_per_age_unit(None));
            grid.round_down(if is_on_grid { age + grid.step } else { age })
        });
        let covariates = self.covariates.iter_mut();
        for value in covariates.flat_map(|covariate| &mut covariate.reshare_values) {
            value.age = grid.round_to_nearest(value.age);
        }
    }

    /// The duration of a timestamp's interval on the shared clock, or 0 if timestamps are instants.
    pub(super) fn interval_length(&self) -> f64 {
        self.schema
            .grid
            .map_or(0.0, |grid| grid.step * self.age_unit())
    }
}

impl Dataset {
    /// The grid of the timestamps, if the data set has been adapted to a model that has one.
    pub(crate) fn grid(&self) -> Option<TimeGrid> {
        self.cascades.first()?.schema.grid
    }

    /// Returns the end of the interval that `time` denotes if it is on the grid, and otherwise `time`.
    pub(crate) fn find_interval_end(&self, time: f64) -> f64 {
        let Some(grid) = self.grid() else {
            return time;
        };
        // Calendar periods vary in length, so their timestamps need not be exact multiples of the step.
        let is_on_grid = |cascade: &Cascade| {
            cascade
                .published
                .is_some_and(|start| grid.is_exact_multiple((time - start) / cascade.age_unit()))
                || cascade
                    .row_ages()
                    .any(|age| cascade.time_at(age) == Some(time))
        };
        let cascade = self.cascades.iter().find(|cascade| is_on_grid(cascade));
        time + cascade.map_or(0.0, Cascade::interval_length)
    }
}
