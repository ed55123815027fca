//! The saved form of a cascade's time units, which data sets and cascade models share.

use serde::{Deserialize, Serialize};

use crate::cascade::data::InputSchema;
use crate::time::{DAY, TimeScale};

/// The units of the shared clock and of ages. Frozen.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum TimeOrigin {
    UnixSeconds,
    /// The shared clock counts unix seconds, and ages count days.
    UnixSecondsAndDays,
    UnixMilliseconds,
    Unknown,
}

impl TimeOrigin {
    pub(crate) fn from_input_schema(schema: InputSchema) -> TimeOrigin {
        match schema.time_scale {
            TimeScale::UNIX_SECONDS if schema.has_ages_in_days() => TimeOrigin::UnixSecondsAndDays,
            TimeScale::UNIX_SECONDS => TimeOrigin::UnixSeconds,
            TimeScale::UNIX_MILLISECONDS => TimeOrigin::UnixMilliseconds,
            _ => TimeOrigin::Unknown,
        }
    }

    pub(crate) fn to_input_schema(self, has_users: bool, has_parents: bool) -> InputSchema {
        let (time_scale, age_unit) = match self {
            TimeOrigin::UnixSeconds => (TimeScale::UNIX_SECONDS, 1.0),
            TimeOrigin::UnixSecondsAndDays => (TimeScale::UNIX_SECONDS, DAY),
            TimeOrigin::UnixMilliseconds => (TimeScale::UNIX_MILLISECONDS, 1.0),
            TimeOrigin::Unknown => (TimeScale::default(), 1.0),
        };
        InputSchema {
            time_scale,
            age_unit,
            has_users,
            has_parents,
            has_snapshots: false,
            grid: None,
        }
    }
}
