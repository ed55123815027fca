//! Converts each format version of a Hawkes process to the next.

use super::{v1, v2, v3};
use crate::io::saved::properties::Properties;

/// Version 1 had a constant baseline, productivity `exp(a m)`, and no mark distribution.
pub fn to_v2(old: v1::Process) -> v2::Process {
    v2::Process {
        estimate: v2::Parameters {
            baseline: old.baseline,
            profiles: Vec::new(),
            weights: old.weights,
            kernel: old.kernel,
            mark_effect: old.mark_effect,
            tail_slope: 0.0,
        },
        draws: Vec::new(),
        marks: v2::Marks {
            law: v2::MarkLaw::Unknown,
            reference: 0.0,
            power_floor: None,
            ceiling: f64::INFINITY,
            threshold: None,
        },
        time_unit: None,
        has_unix_times: false,
        names: old.names,
    }
}

/// Version 2 had no latent baseline and no gaps, and its seasonality followed UTC.
pub fn to_v3(old: v2::Process) -> v3::Process {
    v3::Process {
        parameters: old,
        properties: Properties::encode(&v3::ProcessFields::default()),
    }
}
