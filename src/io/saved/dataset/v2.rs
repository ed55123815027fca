//! Format version 2 of a data set of cascades: the events of version 1, followed by named properties. Only
//! [`DatasetProperties`] and [`CascadeProperties`] can gain fields.

use serde::{Deserialize, Serialize};

use super::v1;
use crate::io::saved::properties::{Properties, is_default};

#[derive(Serialize, Deserialize)]
pub struct Dataset {
    pub events: v1::Dataset,
    pub properties: Properties<DatasetProperties>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DatasetProperties {
    /// The properties of each cascade, in order. A cascade after the last entry has the defaults.
    #[serde(skip_serializing_if = "is_default")]
    pub cascades: Vec<CascadeProperties>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CascadeProperties {
    #[serde(skip_serializing_if = "is_default")]
    pub has_snapshots: bool,
    /// The age of each snapshot, and the largest count up to it.
    #[serde(skip_serializing_if = "is_default")]
    pub snapshots: Vec<(f64, u64)>,
    #[serde(skip_serializing_if = "is_default")]
    pub end_age: Option<f64>,
    /// Whether the input had neither a row for the root nor its time.
    #[serde(skip_serializing_if = "is_default")]
    pub lacks_root: bool,
}

impl From<v1::Dataset> for Dataset {
    fn from(events: v1::Dataset) -> Dataset {
        Dataset {
            events,
            properties: Properties::encode(&DatasetProperties::default()),
        }
    }
}
