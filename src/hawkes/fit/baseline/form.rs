//! The parametric forms of a baseline profile.

use std::f64::consts::TAU;

use crate::hawkes::LocalClock;
use crate::hawkes::profile::{SeasonalCycle, WEEKDAYS};

/// The basis of the log rate as a function of the time of day.
#[derive(Clone, Copy, PartialEq)]
pub enum DailyBasis {
    /// A Fourier series with this many harmonics. With 0, there is no daily seasonality.
    Harmonics(usize),
    /// A step function with this many equal steps.
    Steps(usize),
}

/// The length and the subdivision of a day.
#[derive(Clone, Copy, PartialEq)]
pub struct DayGrid {
    /// The length of a day, in the unit of the times.
    pub length: f64,
    /// The number of cells per day, limited by the resolution of the times. It is 0 if the length
    /// of a day is unknown.
    pub cell_count: usize,
    /// Whether `length` is an estimated period, which counts as a parameter.
    pub is_estimated: bool,
}

impl DayGrid {
    pub fn to_cycle(self, clock: &LocalClock) -> SeasonalCycle {
        SeasonalCycle {
            clock: clock.clone(),
            day: self.length,
            cells_per_day: self.cell_count,
            ..SeasonalCycle::NONE
        }
    }
}

/// The structure of a profile. Its coefficients are the daily ones, then the weekly ones, then the
/// levels.
#[derive(Clone, PartialEq)]
pub struct BaselineForm {
    pub clock: LocalClock,
    pub days: DayGrid,
    pub daily: DailyBasis,
    /// For each cell of the day, whether it lies outside opening hours. Empty if no cell does.
    pub closed: Vec<bool>,
    pub weekly: bool,
    /// See [`SeasonalCycle::day_start`].
    pub day_start: isize,
    pub breaks: Vec<f64>,
    /// Whether the breaks were estimated, in which case each location counts as a parameter.
    pub are_breaks_estimated: bool,
    /// Whether each dimension has its own coefficients.
    pub per_dimension: bool,
    /// Whether a latent baseline multiplies the profile.
    pub is_latent: bool,
}

impl DailyBasis {
    pub const NONE: DailyBasis = DailyBasis::Harmonics(0);

    /// For each coefficient, the value of its basis function in each of `cells` cells of the day.
    fn basis(self, cells: usize) -> Vec<Vec<f64>> {
        let sample_function = |function: &dyn Fn(f64) -> f64| {
            let phases = (0..cells).map(|cell| (cell as f64 + 0.5) / cells as f64);
            phases.map(function).collect()
        };
        let mut basis = Vec::new();
        match self {
            DailyBasis::Harmonics(count) => {
                for frequency in (1..=count).map(|k| TAU * k as f64) {
                    basis.push(sample_function(&|phase| (frequency * phase).cos()));
                    basis.push(sample_function(&|phase| (frequency * phase).sin()));
                }
            }
            DailyBasis::Steps(count) => {
                for step in 0..count {
                    basis.push(sample_function(&|phase| {
                        f64::from((phase * count as f64) as usize == step)
                    }));
                }
            }
        }
        basis
    }

    /// The number of free parameters. Steps have one fewer than their count, as the mean rate is
    /// separate.
    pub fn parameter_count(self) -> usize {
        match self {
            DailyBasis::Harmonics(count) => 2 * count,
            DailyBasis::Steps(count) => count - 1,
        }
    }
}

impl BaselineForm {
    pub fn has_daily(&self) -> bool {
        self.daily != DailyBasis::NONE || !self.closed.is_empty()
    }

    /// For each daily coefficient, the value of its basis function in each cell of the day.
    pub fn daily_basis(&self) -> Vec<Vec<f64>> {
        let mut basis = self.daily.basis(self.days.cell_count);
        if !self.closed.is_empty() {
            basis.push(
                self.closed
                    .iter()
                    .map(|&is_closed| f64::from(is_closed))
                    .collect(),
            );
        }
        basis
    }

    /// The number of transitions between open and closed in a day.
    fn transition_count(&self) -> usize {
        let next = self.closed.iter().cycle().skip(1);
        self.closed
            .iter()
            .zip(next)
            .filter(|(now, next)| now != next)
            .count()
    }

    pub fn is_seasonal(&self) -> bool {
        self.has_daily() || self.weekly
    }

    /// Whether the profile is constant.
    pub fn is_constant(&self) -> bool {
        !self.is_seasonal() && self.breaks.is_empty()
    }

    pub fn without_seasonality(&self) -> BaselineForm {
        BaselineForm {
            daily: DailyBasis::NONE,
            closed: Vec::new(),
            weekly: false,
            day_start: 0,
            ..self.clone()
        }
    }

    /// Whether the two forms differ at most in their latent baselines.
    pub fn has_same_profile(&self, other: &BaselineForm) -> bool {
        let is_latent = other.is_latent;
        BaselineForm {
            is_latent,
            ..self.clone()
        } == *other
    }

    pub fn cycle(&self) -> SeasonalCycle {
        SeasonalCycle {
            clock: if self.is_seasonal() {
                self.clock.clone()
            } else {
                LocalClock::UTC
            },
            day: self.days.length,
            cells_per_day: if self.has_daily() {
                self.days.cell_count
            } else {
                1
            },
            days: if self.weekly { WEEKDAYS } else { 1 },
            day_start: self.day_start,
        }
    }

    /// The number of profiles of a process with `dimension_count` dimensions.
    pub fn profile_count(&self, dimension_count: usize) -> usize {
        match (self.is_constant(), self.per_dimension) {
            (true, _) => 0,
            (false, false) => 1,
            (false, true) => dimension_count,
        }
    }

    /// The number of free parameters of all profiles and the latent baseline, for information criteria.
    pub fn parameter_count(&self, dimension_count: usize) -> usize {
        let weekly_count = if self.weekly { WEEKDAYS - 1 } else { 0 };
        let closure_count = usize::from(!self.closed.is_empty());
        let count_per_profile =
            self.daily.parameter_count() + closure_count + weekly_count + self.breaks.len();
        let location_count = if self.are_breaks_estimated {
            self.breaks.len()
        } else {
            0
        };
        count_per_profile * self.profile_count(dimension_count)
            + location_count
            + self.transition_count()
            + usize::from(self.days.is_estimated && self.is_seasonal())
            + 2 * usize::from(self.is_latent)
    }
}
