//! Summary scores of a group of forecasts, and of each period of an evaluation.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::engine::{Growth, LOW_LEVEL};
use super::evaluate::Evaluation;
use crate::Result;
use crate::cascade::data::Dataset;
use crate::error::ensure;
use crate::metrics::{mean, squared_log_error};
use crate::validate::validate_positive;

/// A point forecast and an 80% interval, with the true increment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScoredForecast {
    pub increment: f64,
    pub low: f64,
    pub high: f64,
    pub actual: f64,
}

impl ScoredForecast {
    pub fn new(growth: &Growth, actual: f64) -> ScoredForecast {
        ScoredForecast {
            increment: growth.increment,
            low: growth.low,
            high: growth.high,
            actual,
        }
    }
}

/// The accuracy of a group of forecasts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The number of forecasts.
    pub cascade_count: usize,
    /// The mean squared error in `log2(1 + increment)`.
    pub msle: f64,
    /// The mean of the predicted minus the true `log2(1 + increment)`.
    pub bias: f64,
    /// The fraction of true increments that lie inside their 80% interval.
    pub coverage: f64,
    /// The coverage less the 10% lower tail of each interval that excludes no count below it, since no
    /// outcome can fall there.
    pub adjusted_coverage: f64,
}

impl Scores {
    pub(crate) fn new(forecasts: impl ExactSizeIterator<Item = ScoredForecast> + Clone) -> Scores {
        let compute_mean = |value: fn(ScoredForecast) -> f64| mean(forecasts.clone().map(value));
        let coverage = compute_mean(|row| (row.low..=row.high).contains(&row.actual).into());
        Scores {
            cascade_count: forecasts.len(),
            msle: compute_mean(|row| squared_log_error(row.increment, row.actual)),
            bias: compute_mean(|row| ((1.0 + row.increment) / (1.0 + row.actual)).log2()),
            coverage,
            adjusted_coverage: coverage - LOW_LEVEL * compute_mean(|row| (row.low == 0.0).into()),
        }
    }

    /// The name and the value of each score's column.
    pub fn list_columns(&self) -> [(&'static str, f64); 5] {
        [
            ("cascades", self.cascade_count as f64),
            ("msle", self.msle),
            ("bias", self.bias),
            ("coverage", self.coverage),
            ("adjusted_coverage", self.adjusted_coverage),
        ]
    }
}

/// The scores of the cascades that were published in one period.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PeriodScores {
    /// The start of the period on the cascades' shared clock, which is a multiple of its length.
    pub start: f64,
    /// The scores.
    pub scores: Scores,
}

impl Evaluation {
    /// Groups the scored cascades by their publication time in `data`, the data set that was evaluated.
    /// `period` is in the unit of the ages. Periods without a scored cascade are omitted.
    pub fn score_by_period(&self, data: &Dataset, period: f64) -> Result<Vec<PeriodScores>> {
        validate_positive("period", period)?;
        let cascades = data.cascades.iter();
        let starts: FxHashMap<&str, f64> = cascades
            .filter_map(|cascade| Some((cascade.id.as_str(), cascade.published?)))
            .collect();
        let length = period * data.input_schema().age_unit;
        let mut groups = BTreeMap::<i128, Vec<ScoredForecast>>::new();
        for outcome in &self.details {
            let start = starts.get(outcome.id.as_str());
            ensure!(
                start.is_some(),
                "{} needs publication times on a shared clock, and cascade {} has none",
                parameter("period"),
                quoted_value(&outcome.id)
            );
            if let (Some(start), Some(growth)) = (start, &outcome.forecast.growth) {
                let group = groups.entry((start / length).floor() as i128).or_default();
                group.push(ScoredForecast::new(growth, outcome.actual));
            }
        }
        let score_group = |(index, group): (i128, Vec<ScoredForecast>)| PeriodScores {
            start: index as f64 * length,
            scores: Scores::new(group.into_iter()),
        };
        Ok(groups.into_iter().map(score_group).collect())
    }
}
