//! Format version 5 of a stream's state: the state of version 4, followed by named properties. Only
//! [`StreamProperties`] can gain fields.

use serde::{Deserialize, Serialize};

use super::v4;
use crate::io::saved::properties::{Properties, is_default};

#[derive(Serialize, Deserialize)]
pub struct Stream {
    pub state: v4::Stream,
    pub properties: Properties<StreamProperties>,
}

/// The default of each field gives the behaviour of version 4.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StreamProperties {
    /// The time and the assigned cluster id of each document that the link test uses.
    #[serde(skip_serializing_if = "is_default")]
    pub assignments: Vec<(f64, u64)>,
    /// The id of each merged cluster and of its target, in order of occurrence.
    #[serde(skip_serializing_if = "is_default")]
    pub merges: Vec<(u64, u64)>,
}

impl From<v4::Stream> for Stream {
    fn from(state: v4::Stream) -> Stream {
        Stream {
            state,
            properties: Properties::encode(&StreamProperties::default()),
        }
    }
}
