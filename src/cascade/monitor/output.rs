//! The results of a monitor.

use super::drift::Drift;
use super::scorer::RollingScores;
use crate::Result;
use crate::cascade::forecast::{
    Column, ColumnOptions, Forecast, TextColumn, forecast_columns, forecast_text_columns,
};

/// The forecast of a live cascade.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MonitorForecast {
    /// The id of the cascade.
    pub id: String,
    /// The value of each column in [`MonitorOptions::keep`](super::MonitorOptions::keep). Empty means missing.
    pub kept: Vec<String>,
    /// The model's forecast. Its `cascade` only distinguishes the cascades of one result.
    pub forecast: Forecast,
    /// The ends of the 80% interval of the increment, after recalibration on the monitor's own outcomes.
    /// If the model is biased, it need not contain the point forecast.
    pub calibrated_interval: Option<[f64; 2]>,
}

impl MonitorForecast {
    /// Returns the [`forecast_columns`] of `rows`, followed by `calibrated_low` and `calibrated_high`, and their
    /// [`forecast_text_columns`].
    pub fn to_columns(
        rows: &[MonitorForecast],
        options: &ColumnOptions,
    ) -> Result<(Vec<Column>, Vec<TextColumn>)> {
        let forecasts: Vec<Forecast> = rows.iter().map(|row| row.forecast.clone()).collect();
        let mut columns = forecast_columns(&forecasts, options)?;
        for (end, name) in ["calibrated_low", "calibrated_high"]
            .into_iter()
            .enumerate()
        {
            let get_end =
                |row: &MonitorForecast| row.calibrated_interval.map_or(f64::NAN, |ends| ends[end]);
            columns.push(Column {
                name: name.into(),
                values: rows.iter().map(get_end).collect(),
            });
        }
        Ok((columns, forecast_text_columns(&forecasts, options)))
    }
}

/// The first refresh at which a cascade is likely to reach a size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alert {
    /// The size, from [`MonitorOptions::reach`](super::MonitorOptions::reach).
    pub reach: f64,
    /// The probability of at least that size by the horizon.
    pub probability: f64,
    /// The cascade and its forecast.
    pub cascade: MonitorForecast,
}

/// The result of one refresh.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refresh {
    /// The event time that the forecasts start from.
    pub time: f64,
    /// The forecasts of the live cascades up to the model's horizon, in the order of their ranks.
    pub forecasts: Vec<MonitorForecast>,
    /// The new alerts.
    pub alerts: Vec<Alert>,
    /// The rolling scores, if a cascade was scored and enough outcomes are known.
    pub scores: Option<RollingScores>,
    /// The drift that was detected in this refresh. The model should then be retrained.
    pub drift: Option<Drift>,
}
