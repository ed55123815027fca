//! The fields and time units of the input that a cascade was built from.

use crate::time::{DAY, TimeGrid, TimeScale};

/// The fields and time units of the input that a cascade was built from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct InputSchema {
    /// The scale of the clock that the cascades share. Its unit is unknown unless the publication
    /// times are unix seconds or unix milliseconds.
    pub time_scale: TimeScale,
    /// The length of one unit of age, in units of `time_scale`.
    pub age_unit: f64,
    /// Whether the events name their users.
    pub has_users: bool,
    /// Whether the input has a field for the parent of an event.
    pub has_parents: bool,
    /// Whether the rows are count snapshots instead of events.
    pub has_snapshots: bool,
    /// The resolution of the ages, if each timestamp denotes an interval. Only a model sets it.
    pub grid: Option<TimeGrid>,
}

impl InputSchema {
    /// An input with users and parents, whose ages are in the unit of `time_scale`.
    pub fn new(time_scale: TimeScale) -> InputSchema {
        InputSchema {
            time_scale,
            age_unit: 1.0,
            has_users: true,
            has_parents: true,
            has_snapshots: false,
            grid: None,
        }
    }

    /// Combines the schemas of several cascades. The result has the time units of their majority,
    /// or unknown units without a majority, and every field that any of them has.
    pub fn merge(schemas: impl ExactSizeIterator<Item = InputSchema> + Clone) -> InputSchema {
        let units = |schema: &InputSchema| (schema.time_scale, schema.age_unit);
        // Boyer-Moore majority vote: only `candidate` can have a majority.
        let unknown = InputSchema::new(TimeScale::default());
        let (mut candidate, mut lead) = (unknown, 0_usize);
        for schema in schemas.clone() {
            if lead == 0 {
                candidate = schema;
            }
            lead = if units(&schema) == units(&candidate) {
                lead + 1
            } else {
                lead - 1
            };
        }
        let matching = schemas
            .clone()
            .filter(|schema| units(schema) == units(&candidate));
        let has_majority = 2 * matching.count() > schemas.len();
        InputSchema {
            has_users: schemas.clone().any(|schema| schema.has_users),
            has_parents: schemas.clone().any(|schema| schema.has_parents),
            has_snapshots: schemas.clone().any(|schema| schema.has_snapshots),
            ..if has_majority { candidate } else { unknown }
        }
    }

    /// Returns the length of one unit of age in seconds, if it is known. Ages that were read with a
    /// `time_unit` have been converted to seconds.
    pub fn seconds_per_age_unit(self, time_unit: Option<f64>) -> Option<f64> {
        match time_unit {
            Some(_) => Some(1.0),
            None => self.time_scale.unit.map(|unit| unit * self.age_unit),
        }
    }

    /// Whether ages count days while the shared clock counts seconds, as in citation data.
    pub fn has_ages_in_days(self) -> bool {
        self.age_unit == DAY
    }
}
