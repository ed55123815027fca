//! Format version 3 of a Hawkes process: version 2, followed by named properties.

use serde::{Deserialize, Serialize};

use super::v2;
use crate::io::saved::properties::{Properties, is_default};

/// The positional fields are frozen. [`ProcessFields`] can grow.
#[derive(Serialize, Deserialize)]
pub struct Process {
    pub parameters: v2::Process,
    pub properties: Properties<ProcessFields>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProcessFields {
    /// The latent baseline of the estimate, and then of each posterior sample. Empty if none has one.
    #[serde(skip_serializing_if = "is_default")]
    pub latent: Vec<Option<LatentBaseline>>,
    /// The time zone of the seasonality. `None` is UTC.
    #[serde(skip_serializing_if = "is_default")]
    pub time_zone: Option<String>,
    /// The start and the end of each gap in observation.
    #[serde(skip_serializing_if = "is_default")]
    pub gaps: Vec<[f64; 2]>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LatentBaseline {
    pub deviation: f64,
    pub time_scale: f64,
    pub step: f64,
}
