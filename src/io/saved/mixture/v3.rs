//! Format version 3 of a mixture: that of version 2, followed by named properties. Only
//! [`MixtureProperties`] can gain fields.

use serde::{Deserialize, Serialize};

use super::v2;
use crate::io::saved::properties::{Properties, is_default};

#[derive(Serialize, Deserialize)]
pub struct Mixture {
    /// Its `clusters` are the Gaussian components.
    pub model: v2::Mixture,
    pub properties: Properties<MixtureProperties>,
}

/// The default of each field gives the behaviour of version 2.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MixtureProperties {
    /// The cluster of each component. If it is absent, each component is a cluster.
    #[serde(skip_serializing_if = "is_default")]
    pub component_labels: Option<Vec<u32>>,
}

impl From<v2::Mixture> for Mixture {
    fn from(model: v2::Mixture) -> Mixture {
        Mixture {
            model,
            properties: Properties::encode(&MixtureProperties::default()),
        }
    }
}
