//! `cascadence cascade status`.

use std::path::PathBuf;

use cascadence::Result;
use cascadence::cascade::{Drift, Monitor};
use cascadence::io::Stored;
use serde_json::{Value, json};

use crate::output::print_json;

#[derive(clap::Args)]
pub struct StatusArgs {
    /// State file from cascade monitor --save
    state: PathBuf,
}

impl StatusArgs {
    pub fn run(self) -> Result<()> {
        let monitor = Monitor::load(&self.state)?;
        print_json(json!({
            "rows": monitor.row_count(),
            "time": monitor.time().map(|time| time / monitor.time_unit().unwrap_or(1.0)),
            "cascades": monitor.live_count(),
            "scores": monitor.scores().map(|scores| Value::from_iter(scores.list_columns())),
            "drift": monitor.drift().map(Drift::name),
        }))
    }
}
