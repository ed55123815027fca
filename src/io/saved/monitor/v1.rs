//! Format version 1 of a monitor's state. Only [`MonitorProperties`] can gain fields.

use serde::{Deserialize, Serialize};

use crate::io::saved::properties::Properties;

#[derive(Serialize, Deserialize)]
pub struct Monitor {
    /// A complete model file, which has its own format version.
    pub model: Vec<u8>,
    pub options: Options,
    pub format: Option<RowFormat>,
    pub has_users: bool,
    pub row_count: u64,
    pub expired_row_count: u64,
    pub clock: Clock,
    pub cascades: Vec<Cascade>,
    /// The key of each response in a thread and that of an ancestor, sorted.
    pub ancestors: Vec<(u64, u64)>,
    /// The current and the previous generation, each sorted.
    pub tombstones: [Vec<u64>; 2],
    pub scorer: Scorer,
    pub properties: Properties<MonitorProperties>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MonitorProperties {}

#[derive(Serialize, Deserialize)]
pub struct Options {
    pub every: Option<f64>,
    pub top: Option<usize>,
    pub rank_by: String,
    /// The size that the ranking refers to, if any.
    pub rank_size: Option<f64>,
    pub reach: Vec<f64>,
    pub alert_probability: f64,
    pub quantiles: Vec<f64>,
    pub explain: bool,
    pub keep: Vec<String>,
    pub virtual_root: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RowFormat {
    pub time_unit: Option<f64>,
    pub has_dates: bool,
    pub has_parents: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Clock {
    pub time: Option<f64>,
    pub next_refresh: f64,
    pub pending_times: Vec<f64>,
    pub mean_gap: f64,
    pub stale_count: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Cascade {
    pub key: u64,
    pub id: String,
    pub events: Vec<Event>,
    pub polls: Vec<Poll>,
    pub is_thread: bool,
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub final_size: Option<u64>,
    pub covariates: Option<Vec<String>>,
    /// The precedence and the text of each pass-through value.
    pub kept: Vec<(f64, String)>,
    pub alerted_size: f64,
    pub scoring: ScoringState,
}

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub time: f64,
    pub user: u64,
    /// `None` if it equals `user`.
    pub key: Option<u64>,
    pub parent: Option<u64>,
    pub details: Option<Box<EventDetails>>,
}

#[derive(Serialize, Deserialize)]
pub struct EventDetails {
    pub covariates: Vec<String>,
    pub stated_root: Option<u64>,
    pub parent_author: Option<u64>,
    pub copy_rank: u8,
}

#[derive(Serialize, Deserialize)]
pub struct Poll {
    pub time: f64,
    pub count: u64,
    pub covariates: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum ScoringState {
    Pending,
    Issued {
        early_scores: [f64; 2],
        scores: [f64; 2],
    },
    Excluded,
}

#[derive(Serialize, Deserialize)]
pub struct Scorer {
    pub start_time: Option<f64>,
    pub outcomes: Vec<Outcome>,
    pub early_residuals: Vec<[f64; 2]>,
    pub mature_residuals: Vec<[f64; 2]>,
    pub drift_sums: [f64; 4],
    /// The index in `drift_sums` of the drift that has been signalled.
    pub active_drift: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub increment: f64,
    pub interval: [f64; 2],
    pub calibrated_interval: [f64; 2],
    pub actual: f64,
}
