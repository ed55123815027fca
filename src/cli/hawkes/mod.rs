//! `cascadence hawkes`.

mod check;
mod describe;
mod filter;
mod fit;
mod forecast;
mod history;
mod simulate;

use cascadence::Result;

use crate::globals::GlobalOptions;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fit a Hawkes process by maximum likelihood, and print the result as JSON
    Fit(Box<fit::FitArgs>),
    /// Test the goodness of fit of a saved process on events, and print the result as JSON
    Check(check::CheckArgs),
    /// Print simulated events as CSV, from a saved process or from parameters
    Simulate(simulate::SimulateArgs),
    /// Print the mean, a prediction interval and the median of the future event count, as CSV
    Forecast(forecast::ForecastArgs),
    /// Print each event's intensity and background probability, and predict the next event, as events arrive
    Filter(filter::FilterArgs),
}

impl Command {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        match self {
            Command::Fit(fit) => fit.run(globals),
            Command::Check(check) => check.run(globals),
            Command::Simulate(simulate) => simulate.run(globals),
            Command::Forecast(forecast) => forecast.run(globals),
            Command::Filter(filter) => filter.run(globals),
        }
    }
}
