//! `cascadence cascade`.

mod compare;
mod evaluate;
mod forecast;
mod input;
mod monitor;
mod settings;
mod train;

use std::io::{BufWriter, Write};

use cascadence::Result;
use cascadence::cascade::{SimulateOptions, simulate};
use cascadence::io::write_cascades_with;

use crate::globals::GlobalOptions;
use crate::output::stdout_error;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train a growth model and save it
    Train(train::TrainArgs),
    /// Forecast active cascades from their current ages to any horizons, as CSV
    Forecast(forecast::ForecastArgs),
    /// Follow a feed of live cascades, and print ranked forecasts, alerts and rolling scores as JSON Lines
    Monitor(Box<monitor::MonitorArgs>),
    /// Print the row and cascade counts, the time and the scores of a monitor's saved state, as JSON
    Status(monitor::StatusArgs),
    /// Print id, observed, increment, low and high at the model's observation window and horizon, as CSV
    Predict(forecast::PredictArgs),
    /// Score a model on test cascades whose growth is known
    Evaluate(evaluate::EvaluateArgs),
    /// Train several models on one training set, and compare them on one test set
    Compare(compare::CompareArgs),
    /// Print simulated cascades as an event table
    Simulate(SimulateArgs),
}

impl Command {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        match self {
            Command::Train(train) => train.run(globals),
            Command::Forecast(forecast) => forecast.run(globals),
            Command::Monitor(monitor) => monitor.run(globals),
            Command::Status(status) => status.run(),
            Command::Predict(predict) => predict.run(globals),
            Command::Evaluate(evaluate) => evaluate.run(globals),
            Command::Compare(compare) => compare.run(globals),
            Command::Simulate(simulate) => simulate.run(globals),
        }
    }
}

#[derive(clap::Args)]
pub struct SimulateArgs {
    /// Number of cascades
    #[arg(long, default_value_t = SimulateOptions::default().cascades)]
    cascades: usize,
    /// Number of users
    #[arg(long, default_value_t = SimulateOptions::default().users)]
    users: usize,
    /// Random seed
    #[arg(long, default_value_t)]
    seed: u64,
}

impl SimulateArgs {
    fn run(self, globals: &GlobalOptions) -> Result<()> {
        let SimulateArgs {
            cascades,
            users,
            seed,
        } = self;
        let data = simulate(&SimulateOptions {
            cascades,
            users,
            seed,
        })?;
        let mut writer = BufWriter::new(std::io::stdout());
        write_cascades_with(&data, globals.time_formatter()?.dates.as_ref(), &mut writer)
            .map_err(stdout_error)?;
        writer.flush().map_err(stdout_error)
    }
}
