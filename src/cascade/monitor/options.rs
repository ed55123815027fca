//! The options of a monitor.

use smart_default::SmartDefault;

use super::tuning::{DEFAULT_REFRESHES_PER_HORIZON, MAX_REFRESHES_PER_HORIZON};
use crate::Result;
use crate::cascade::forecast::{ColumnOptions, Model, RankBy, validate_top_count};
use crate::error::ensure;
use crate::time::Span;
use crate::validate::validate_positive;

/// Options of a [`Monitor`](super::Monitor).
#[derive(Clone, Debug, PartialEq, SmartDefault)]
pub struct MonitorOptions {
    /// The interval between refreshes, in the unit of the model's ages. Defaults to 1/288 of the horizon,
    /// or to the [`Model::time_step`] if there is one.
    pub every: Option<f64>,
    /// If set, a refresh returns only this many forecasts. Alerts and scores cover every cascade.
    pub top: Option<usize>,
    /// The order of the forecasts. Default: by growth.
    #[default(RankBy::Growth)]
    pub rank_by: RankBy,
    /// The sizes to raise alerts for. Each adds a column `reach_N`.
    pub reach: Vec<f64>,
    /// An alert is raised when the probability of reaching a size is at least this. Default 0.5.
    #[default(0.5)]
    pub alert_probability: f64,
    /// Each level adds a column `quantile_Q`.
    pub quantiles: Vec<f64>,
    /// Whether each forecast of a refresh includes its [`Explanation`](crate::cascade::Explanation).
    pub explain: bool,
    /// The names of the columns that are copied from a cascade's rows to its forecasts, such as a title.
    pub keep: Vec<String>,
    /// The id of a placeholder user, whose children remain unconnected. Defaults to that of the training data.
    pub virtual_root: Option<String>,
}

impl MonitorOptions {
    pub(super) fn validate(&self, model: &Model) -> Result<()> {
        let every = self.resolve_interval(model);
        validate_positive("every", every)?;
        let min_interval = model.horizon() / MAX_REFRESHES_PER_HORIZON;
        ensure!(
            every >= min_interval,
            "{} must be at least {min_interval}, a millionth of the model's horizon, got {}",
            parameter("every"),
            value(every)
        );
        self.top
            .map_or(Ok(()), |top| validate_top_count("top", top))?;
        self.rank_by.validate()?;
        self.to_column_options().check()?;
        for &size in &self.reach {
            validate_positive("reach", size)?;
        }
        ensure!(
            0.0 < self.alert_probability && self.alert_probability <= 1.0,
            "{} must be greater than 0 and at most 1, got {}",
            parameter("alert_probability"),
            value(self.alert_probability)
        );
        Ok(())
    }

    pub(super) fn resolve_interval(&self, model: &Model) -> f64 {
        self.every
            .or(model.time_step())
            .unwrap_or(model.horizon() / DEFAULT_REFRESHES_PER_HORIZON)
    }

    pub(super) fn resolve_virtual_root<'a>(&'a self, model: &'a Model) -> Option<&'a str> {
        let remembered = &model.summary().input_profile.source_options.virtual_root;
        self.virtual_root.as_deref().or(remembered.as_deref())
    }

    /// The optional columns that these options request.
    pub fn to_column_options(&self) -> ColumnOptions {
        ColumnOptions {
            reach: self.reach.clone(),
            quantiles: self.quantiles.clone(),
            explain: self.explain,
        }
    }
}

impl Model {
    /// The length in seconds of the unit of the model's ages, if it is known.
    pub fn seconds_per_age_unit(&self) -> Option<f64> {
        let summary = self.summary();
        summary.input_schema.seconds_per_age_unit(summary.time_unit)
    }

    /// Converts `span` to the unit of the model's ages. A unitless number is in `time_unit`, the unit of the
    /// input in seconds, which defaults to that of the training input.
    pub fn convert_duration(&self, span: Span, time_unit: Option<f64>) -> Result<f64> {
        let time_unit = time_unit.or(self.summary().time_unit);
        if span.unit.is_none() || time_unit.is_some() {
            return Ok(span.seconds(time_unit));
        }
        ensure!(
            self.seconds_per_age_unit().is_some(),
            "the model's times have no stated unit, so a duration of {} s cannot be converted; pass a \
             unitless number",
            value(span.seconds(None))
        );
        Ok(span.in_unit(self.seconds_per_age_unit()))
    }
}
