//! Format version 1 of a Hawkes filter.

use serde::{Deserialize, Serialize};

use super::v3::Process;
use crate::io::saved::properties::Properties;

/// The positional fields are frozen. [`FilterFields`] can grow.
#[derive(Serialize, Deserialize)]
pub struct Filter {
    pub process: Process,
    /// `None` if the filter has no time yet.
    pub state: Option<State>,
    pub properties: Properties<FilterFields>,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    pub time: f64,
    /// The intensity due to events before `time`, indexed by target and then exponential mode. A
    /// power law has the modes of its quadrature for lags up to 1e12 times its offset.
    pub excitations: Vec<f64>,
    /// The intensity due to events at `time`, indexed likewise.
    pub jumps: Vec<f64>,
    pub particles: Option<Particles>,
}

#[derive(Serialize, Deserialize)]
pub struct Particles {
    pub log_factors: Vec<f64>,
    pub weights: Vec<f64>,
    pub step_end: f64,
    pub step_count: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilterFields {}
