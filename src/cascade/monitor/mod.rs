//! Monitoring of a feed: live cascades in, ranked forecasts, alerts and scores out.
//!
//! The monitor stores rows, not features. Each forecast builds its cascade from those rows with the code that
//! builds a data set, so it equals the batch forecast whatever the order of arrival.

// Intake.
pub(crate) mod clock;
pub(crate) mod live_cascade;
pub(crate) mod row;
pub(crate) mod store;
pub(crate) mod tombstones;
// Self-scoring.
pub(crate) mod calibration;
pub(crate) mod drift;
pub(crate) mod scorer;
// The monitor and its operations.
mod assembly;
mod options;
mod output;
mod query;
mod refresh;
mod replacement;
mod state;
mod threads;
mod tuning;

pub use drift::Drift;
pub use options::MonitorOptions;
pub use output::{Alert, MonitorForecast, Refresh};
pub use row::MonitorRow;
pub use scorer::RollingScores;
pub use state::Monitor;
