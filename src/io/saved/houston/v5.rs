//! Format version 5 of a Houston state: the state of version 4, followed by named properties. Only
//! [`HoustonProperties`] can gain fields.

use serde::{Deserialize, Serialize};

use super::v4;
use crate::io::saved::properties::{Properties, is_default};

#[derive(Serialize, Deserialize)]
pub struct Houston {
    pub model: v4::Houston,
    pub properties: Properties<HoustonProperties>,
}

/// The default of each field gives the behaviour of version 4.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HoustonProperties {
    /// The rate at which edges are selected. If it is absent, all of NetRate's edges are reported.
    #[serde(skip_serializing_if = "is_default")]
    pub false_discovery_rate: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub merges_topics: bool,
    /// The exponent of a topic's size in its weight, for a closed vocabulary and for natural language.
    #[serde(skip_serializing_if = "is_default")]
    pub size_exponents: [f64; 2],
    #[serde(skip_serializing_if = "is_default")]
    pub cascade_weight: f64,
}

impl From<v4::Houston> for Houston {
    fn from(model: v4::Houston) -> Houston {
        Houston {
            model,
            properties: Properties::encode(&HoustonProperties::default()),
        }
    }
}
