//! Format version 2 of InterRate profiles: those of version 1 with their uncertainty, followed by
//! named properties. Only [`InterRateProperties`] can gain fields.

use serde::{Deserialize, Serialize};

use super::v1;
use crate::io::saved::properties::{Properties, is_default};

#[derive(Serialize, Deserialize)]
pub struct InterRate {
    pub model: v1::InterRate,
    /// One element for each of the model's profiles. `None` for the paper's estimators.
    pub uncertainties: Vec<Option<Uncertainty>>,
    pub properties: Properties<InterRateProperties>,
}

#[derive(Serialize, Deserialize)]
pub struct Uncertainty {
    /// The interval of the probability at each gap from 1.
    pub intervals: Vec<[f64; 2]>,
    pub q_value: f64,
}

/// The default of each field gives the behaviour of version 1.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InterRateProperties {
    /// The rate at which the profiles were selected. If it is present, the basis is the smooth one,
    /// and the model's `basis` is unused.
    #[serde(skip_serializing_if = "is_default")]
    pub false_discovery_rate: Option<f64>,
}

impl From<v1::InterRate> for InterRate {
    fn from(model: v1::InterRate) -> InterRate {
        InterRate {
            uncertainties: model.profiles.iter().map(|_| None).collect(),
            model,
            properties: Properties::encode(&InterRateProperties::default()),
        }
    }
}
