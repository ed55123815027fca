//! Conversion between a monitor and its saved schema.

mod load;
mod save;
mod v1;

use super::Format;
use crate::Result;
use crate::cascade::Monitor;

impl Format for Monitor {
    type Schema = v1::Monitor;

    fn to_schema(&self) -> v1::Monitor {
        save::save_monitor(self)
    }

    fn from_schema(schema: v1::Monitor) -> Result<Monitor> {
        load::load_monitor(schema)
    }
}
