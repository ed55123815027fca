//! The ages and horizons that a live model supports.
//!
//! From any age, the model forecasts at [`KNOT_COUNT`] horizons at once, and interpolates between them.

use crate::Result;
use crate::error::ensure;
use crate::time::TimeGrid;
use crate::validate::validate_positive;

pub const KNOT_COUNT: usize = 8;

/// A value for each knot.
pub type ByKnot<T = f32> = [T; KNOT_COUNT];

/// The position of each knot between the age (0) and the horizon (1), on a log scale. Saved models
/// depend on these values.
pub const KNOT_FRACTIONS: ByKnot<f64> = [0.02, 0.07, 0.17, 0.32, 0.48, 0.64, 0.82, 1.0];

/// Relative tolerance at the limits of the supported range, which absorbs the rounding error of a unit
/// conversion.
pub const RELATIVE_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub struct SupportedRange {
    pub min_age: f64,
    pub max_age: f64,
    pub horizon: f64,
    /// Whether sizes were labelled only at `horizon`, as when labels come from counts.
    pub final_only: bool,
    /// The resolution of the training data's ages, if it is coarse. Sizes were labelled only at whole steps.
    pub grid: Option<TimeGrid>,
}

/// The ages of the knots between `age` and `horizon`.
pub fn compute_knots_between(age: f64, horizon: f64) -> ByKnot<f64> {
    let mut knots = KNOT_FRACTIONS.map(|fraction| age * (horizon / age).powf(fraction));
    knots[KNOT_COUNT - 1] = horizon;
    knots
}

impl SupportedRange {
    pub fn validate(&self) -> Result<()> {
        validate_positive("min_age", self.min_age)?;
        validate_positive("horizon", self.horizon)?;
        ensure!(
            self.min_age < self.max_age && self.max_age <= self.horizon,
            "{} ({}) must be greater than the minimum age ({}) and at most the horizon ({})",
            parameter("max_age"),
            value(self.max_age),
            text(self.min_age),
            text(self.horizon)
        );
        Ok(())
    }

    pub fn covers(&self, age: f64, horizon: f64) -> bool {
        let covers_age = self.min_age <= age && age <= self.max_age * (1.0 + RELATIVE_TOLERANCE);
        let relative_excess = horizon / self.horizon - 1.0;
        let covers_horizon = relative_excess <= RELATIVE_TOLERANCE
            && (!self.final_only || relative_excess >= -RELATIVE_TOLERANCE);
        covers_age && covers_horizon && age < horizon.min(self.horizon)
    }

    pub fn compute_knots(&self, age: f64) -> ByKnot<f64> {
        if self.final_only {
            return [self.horizon; KNOT_COUNT];
        }
        let knots = compute_knots_between(age, self.horizon);
        let Some(grid) = self.grid else {
            return knots;
        };
        // The knots are whole steps ahead, and are distinct until they reach the horizon.
        let mut previous = age;
        let mut knots = knots.map(|knot| {
            let distance = grid.round_to_nearest((knot - age).max(previous - age + grid.step));
            previous = grid.add_duration(age, distance).min(self.horizon);
            previous
        });
        knots[KNOT_COUNT - 1] = self.horizon;
        knots
    }

    /// `ln(horizon / age − 1)`. The ridge coefficients vary smoothly with this value.
    pub fn compute_log_remaining_ratio(&self, age: f64) -> f64 {
        (self.horizon / age - 1.0).max(f64::MIN_POSITIVE).ln()
    }
}
