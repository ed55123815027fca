//! The status of a forecast.

/// Why a row has no forecast, or whether its forecast extrapolates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ForecastStatus {
    /// The row has a forecast.
    Ok,
    /// The row has a forecast, but the cascade's features are far outside the range of the training data.
    Extrapolated,
    /// The cascade has reached the requested horizon or the model's horizon.
    Expired,
    /// The cascade was published after the forecast origin.
    NotStarted,
    /// The cascade's age is below the model's minimum age.
    TooYoung,
    /// The cascade's age is above the model's maximum age, although below its horizon.
    TooOld,
    /// The cascade has neither a row for its root nor a `start`, so its age is unknown.
    NoRoot,
    /// The cascade has no count snapshot before the forecast origin.
    NoSnapshot,
    /// The horizon is beyond the model's, or the model supports only its own horizon.
    UnsupportedHorizon,
}

impl ForecastStatus {
    /// The value of the `status` column.
    pub fn name(self) -> &'static str {
        match self {
            ForecastStatus::Ok => "ok",
            ForecastStatus::Extrapolated => "extrapolated",
            ForecastStatus::Expired => "expired",
            ForecastStatus::NotStarted => "not started",
            ForecastStatus::TooYoung => "too young",
            ForecastStatus::TooOld => "too old",
            ForecastStatus::NoRoot => "no root",
            ForecastStatus::NoSnapshot => "no snapshot",
            ForecastStatus::UnsupportedHorizon => "unsupported horizon",
        }
    }

    /// Whether a row with this status has a forecast.
    pub fn has_forecast(self) -> bool {
        matches!(self, ForecastStatus::Ok | ForecastStatus::Extrapolated)
    }
}
