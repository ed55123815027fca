//! The order of cascades in a list of forecasts.

use super::engine::Growth;
use crate::error::message;
use crate::validate::validate_non_negative;
use crate::{Error, Result};

/// The quantity that cascades are ranked by, in descending order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum RankBy {
    /// The observed size plus the forecast increment.
    #[default]
    Size,
    /// The forecast increment.
    Growth,
    /// The probability of reaching this size. Ties, such as those between the cascades that have already
    /// reached it, are ranked by growth.
    Reach(f64),
}

impl RankBy {
    /// The names that [`Self::from_name`] accepts.
    pub const NAMES: [&str; 3] = ["size", "growth", "reach"];

    /// Converts one of [`Self::NAMES`]. `reach` refers to the first of `reach_sizes`.
    pub fn from_name(name: &str, reach_sizes: &[f64]) -> Result<RankBy> {
        match (name, reach_sizes) {
            ("size", _) => Ok(RankBy::Size),
            ("growth", _) => Ok(RankBy::Growth),
            ("reach", &[size, ..]) => Ok(RankBy::Reach(size)),
            ("reach", []) => Err(Error::invalid(message!(
                "{} is {}, so a size must be given in {}",
                parameter("rank_by"),
                value(name),
                setting("reach")
            ))),
            _ => Err(Error::invalid(message!(
                "{} must be one of {}, got {}",
                parameter("rank_by"),
                text(RankBy::NAMES.join(", ")),
                quoted_value(name)
            ))),
        }
    }

    /// The inverse of [`Self::from_name`].
    pub fn name(self) -> &'static str {
        match self {
            RankBy::Size => "size",
            RankBy::Growth => "growth",
            RankBy::Reach(_) => "reach",
        }
    }

    pub(crate) fn validate(self) -> Result<()> {
        match self {
            RankBy::Reach(size) => validate_non_negative("reach", size),
            _ => Ok(()),
        }
    }

    /// The sort key of the forecast `growth` of a cascade of size `observed`, and its tie-breaker.
    pub(super) fn compute_key(self, observed: usize, growth: &Growth) -> (f64, f64) {
        match self {
            RankBy::Size => (observed as f64 + growth.increment, 0.0),
            RankBy::Growth => (growth.increment, 0.0),
            RankBy::Reach(size) => (
                growth.reach_probability(observed, size).unwrap_or(0.0),
                growth.increment,
            ),
        }
    }
}
