//! A distribution over counts.
//!
//! The distribution is stored as quantiles of the jittered count: the count plus a uniform variable on
//! `[0, 1)`. The count is the floor of that continuous variable, so each integer, including 0, keeps its mass.

/// The levels of the stored quantiles, which are interpolated linearly. Saved models depend on these values.
pub(crate) const LEVELS: [f64; 24] = [
    0.0, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93,
    0.95, 0.97, 0.985, 0.993, 0.997, 0.999, 1.0,
];

/// The probability distribution of the number of further reshares.
///
/// ```
/// # use cascadence::Exec;
/// # use cascadence::cascade::{ForecastOptions, SimulateOptions, TrainOptions, simulate, train};
/// # let data = simulate(&SimulateOptions { cascades: 40, ..Default::default() })?;
/// # let options = TrainOptions { epochs: 1, ..TrainOptions::new(3600.0, 86_400.0) };
/// # let model = train(&data, None, &options, Exec::default())?;
/// let options = ForecastOptions { age: Some(600.0), ..Default::default() };
/// let forecasts = model.forecast(&data, &options, Exec::default())?;
/// let growth = forecasts[0].growth.as_ref().expect("the age is supported");
/// let distribution = growth.distribution.as_ref().expect("the model is `live`");
///
/// let median = distribution.quantile(0.5);
/// assert!(distribution.chance_of_at_least(median) >= 0.5 - 1e-9);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    /// The quantile at each of `LEVELS`. Non-negative and non-decreasing.
    jittered_quantiles: [f64; LEVELS.len()],
}

impl Distribution {
    /// The point mass at 0.
    pub(crate) fn zero() -> Distribution {
        let mut jittered_quantiles = LEVELS;
        jittered_quantiles[LEVELS.len() - 1] = 1f64.next_down();
        Distribution { jittered_quantiles }
    }

    /// Builds a distribution from sorted quantiles, each raised to at least that of `lower_bound`.
    pub(crate) fn from_quantiles(
        mut jittered_quantiles: [f64; LEVELS.len()],
        lower_bound: &Distribution,
    ) -> Self {
        for (value, minimum) in jittered_quantiles
            .iter_mut()
            .zip(lower_bound.jittered_quantiles)
        {
            *value = value.max(minimum);
        }
        Distribution { jittered_quantiles }
    }

    /// Interpolates each quantile linearly, from `self` at a `fraction` of 0 to `other` at 1.
    pub(crate) fn interpolate(&self, other: &Distribution, fraction: f64) -> Distribution {
        let interpolate_level = |index: usize| {
            interpolate(
                self.jittered_quantiles[index],
                other.jittered_quantiles[index],
                fraction,
            )
        };
        Distribution {
            jittered_quantiles: std::array::from_fn(interpolate_level),
        }
    }

    /// The smallest count whose cumulative probability is at least `level`, which is clamped to `[0, 1]`.
    pub fn quantile(&self, level: f64) -> f64 {
        self.jittered_quantile(level).floor()
    }

    /// The quantile of the count plus a uniform variable on `[0, 1)`.
    pub(crate) fn jittered_quantile(&self, level: f64) -> f64 {
        let level = level.clamp(0.0, 1.0);
        let upper_index = LEVELS
            .partition_point(|&grid_level| grid_level < level)
            .max(1);
        let lower_index = upper_index - 1;
        let fraction = (level - LEVELS[lower_index]) / (LEVELS[upper_index] - LEVELS[lower_index]);
        interpolate(
            self.jittered_quantiles[lower_index],
            self.jittered_quantiles[upper_index],
            fraction,
        )
    }

    /// The probability of `count` or more further reshares. A probability below about 0.001 may be returned as 0.
    pub fn chance_of_at_least(&self, count: f64) -> f64 {
        let count = count.ceil();
        let upper_index = self
            .jittered_quantiles
            .partition_point(|&value| value < count);
        if upper_index == 0 {
            return 1.0;
        }
        if upper_index == LEVELS.len() {
            return 0.0;
        }
        let lower_index = upper_index - 1;
        let fraction = (count - self.jittered_quantiles[lower_index])
            / (self.jittered_quantiles[upper_index] - self.jittered_quantiles[lower_index]);
        1.0 - interpolate(LEVELS[lower_index], LEVELS[upper_index], fraction)
    }

    /// The mean count.
    pub fn mean(&self) -> f64 {
        let mut mean = 0.0;
        for upper_index in 1..LEVELS.len() {
            let mass = LEVELS[upper_index] - LEVELS[upper_index - 1];
            mean += mass
                * compute_mean_floor(
                    self.jittered_quantiles[upper_index - 1],
                    self.jittered_quantiles[upper_index],
                );
        }
        mean
    }
}

/// Linear interpolation that never exceeds `end` and is non-decreasing in `fraction`, despite rounding.
pub(crate) fn interpolate(start: f64, end: f64, fraction: f64) -> f64 {
    (start + fraction * (end - start)).min(end)
}

/// The mean of `floor(x)` for `x` uniform between `start` and `end`.
fn compute_mean_floor(start: f64, end: f64) -> f64 {
    let first = start.floor();
    let last = end.floor();
    if first == last {
        return first;
    }
    // Integrate `floor(x) − first` over the complete unit steps, then over the remainder.
    let step_count = last - first;
    let integral = step_count * (step_count - 1.0) / 2.0 + step_count * (end - last);
    first + integral / (end - start)
}
