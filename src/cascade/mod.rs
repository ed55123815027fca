//! Forecasting how much a cascade will grow.
//!
//! A model observes the events of a cascade before some age, and forecasts the number of further
//! events before a horizon. The default model gives a predictive distribution for any age and horizon.
//! The other models support only the window and horizon that they were trained for. Point forecasts are
//! trained on, and scored by, the squared error in `log2(1 + increment)`.
//!
//! ```
//! use cascadence::Exec;
//! use cascadence::cascade::{ModelKind, SimulateOptions, TrainOptions, simulate, train};
//!
//! let data = simulate(&SimulateOptions { cascades: 200, ..Default::default() })?;
//! // Forecast from the first hour to the end of the first day.
//! let options = TrainOptions {
//!     model: ModelKind::FeaturesLinear,
//!     ..TrainOptions::new(3600.0, 86_400.0)
//! };
//! let model = train(&data, None, &options, Exec::default())?;
//!
//! let new_data = simulate(&SimulateOptions { cascades: 5, seed: 1, ..Default::default() })?;
//! for prediction in model.predict_dataset(&new_data, Exec::default())? {
//!     assert!(prediction.low <= prediction.high);
//! }
//! # Ok::<(), cascadence::Error>(())
//! ```

// The modules are in pipeline order, and each imports only those above it.
pub(crate) mod data;

pub(crate) mod features;

pub(crate) mod learners;

pub(crate) mod live;

pub(crate) mod window;

pub(crate) mod forecast;

mod training;

mod compare;

pub(crate) mod monitor;

// These modules are shared by the whole pipeline.
mod kind;
mod options;
mod tuning;

pub use compare::{CompareOptions, Compared, Comparison, Estimate, Score, Sizes, compare};
pub(crate) use data::ParentReference;
pub use data::{
    Cascade, Clock, CovariateValue, Dataset, EventTable, PathTree, SimulateOptions, simulate,
};
pub use forecast::{
    Calibration, Column, ColumnOptions, DistributionScores, EvaluateOptions, Evaluation, Forecast,
    ForecastOptions, ForecastStatus, Growth, Model, Outcome, PeriodScores, Prediction, RankBy,
    RankScores, Ranking, Scores, Summary, TextColumn, forecast_columns, forecast_text_columns,
    largest,
};
pub use kind::ModelKind;

pub use live::{Distribution, Effect, Explanation, LeadingEffects};
pub use monitor::{
    Alert, Drift, Monitor, MonitorForecast, MonitorOptions, MonitorRow, Refresh, RollingScores,
};
pub use options::TrainOptions;
pub use training::{train, train_and_validate};

pub use crate::optimize::minibatch::Epoch;
