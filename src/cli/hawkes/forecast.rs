//! `cascadence hawkes forecast`.

use std::path::PathBuf;

use cascadence::Result;
use cascadence::hawkes::{Events, ForecastOptions, Named};
use cascadence::io::{Span, Stored};

use super::history::{EventHistory, WindowArgs, list_dimension_names};
use crate::globals::GlobalOptions;
use crate::output::{CsvTable, format_estimate, print_note};

#[derive(clap::Args)]
pub struct ForecastArgs {
    /// Model file from hawkes fit
    model: PathBuf,
    /// Past events; each sequence is forecast separately
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Forecast horizon after the end of the history, in the file's unit or with a unit such as 2d
    /// [default: infinite for a process without a baseline; otherwise required]
    #[arg(long)]
    horizon: Option<Span>,
    /// End of the history; later events are excluded [default: the last event]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    end: Option<String>,
    /// Comma-separated intervals of the history in which events were not observed, each as START..END
    /// [default: those of the fit]
    #[arg(
        long,
        value_name = "INTERVALS",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    gaps: Vec<String>,
    /// Add the probability of at least N events
    #[arg(long, value_name = "N")]
    at_least: Option<usize>,
    /// Add the probability of an event whose mark exceeds MARK
    #[arg(long, value_name = "MARK")]
    mark_above: Option<f64>,
    /// Coverage probability of the prediction interval
    #[arg(long, default_value_t = ForecastOptions::default().level)]
    level: f64,
    /// Number of simulated sample paths
    #[arg(long, default_value_t = ForecastOptions::default().runs)]
    runs: usize,
    /// Random seed
    #[arg(long, default_value_t)]
    seed: u64,
}

impl ForecastArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        let model = Named::load(&self.model)?;
        let window = WindowArgs {
            end: self.end.clone(),
            gaps: self.gaps.clone(),
            ..WindowArgs::default()
        };
        let history = EventHistory::read_for_model(&model, &self.files, &window, globals)?;
        let times = history.log.times.iter().copied();
        let horizon = self.horizon.map_or(Ok(f64::INFINITY), |horizon| {
            horizon.in_unit_of_times(history.scale.unit, times)
        })?;
        if history.scale.unit.is_none()
            && self.horizon.is_some_and(|horizon| horizon.unit.is_some())
        {
            print_note(
                "the times are assumed to be in seconds; if they are not, fit with --time-unit",
            );
        }
        let options = ForecastOptions {
            level: self.level,
            runs: self.runs,
            seed: self.seed,
            at_least: self.at_least,
            mark_above: self.mark_above,
        };
        let names = list_dimension_names(&model);
        let mut rows = Vec::new();
        let sequences = history.split_sequences()?;
        let with_events = sequences
            .iter()
            .map(|sequence| (sequence.log.sequences.of(0), sequence.events()));
        let empty_names = history.log.empty_sequences.iter();
        let without_events =
            empty_names.map(|name| (Some(name.as_str()), history.to_empty_events()));
        // Without events or --end, there is no time to forecast from.
        let (sequence_names, histories): (Vec<Option<&str>>, Vec<Events>) = with_events
            .chain(without_events)
            .filter(|(_, events)| !events.times.is_empty() || self.end.is_some())
            .unzip();
        let all_forecasts = globals.with_progress(|exec| {
            model
                .process
                .forecast_each(&histories, horizon, &options, exec)
        })?;
        for (sequence_name, forecasts) in sequence_names.into_iter().zip(all_forecasts) {
            for (name, forecast) in names.iter().zip(forecasts) {
                let counts = [forecast.mean, forecast.low, forecast.high, forecast.median];
                let probabilities = forecast
                    .chance_at_least
                    .into_iter()
                    .chain(forecast.chance_mark_above);
                let mut cells = vec![name.clone()];
                cells.extend(counts.into_iter().chain(probabilities).map(format_estimate));
                cells.extend(sequence_name.map(String::from));
                rows.push(cells);
            }
        }

        let mut header = vec!["dimension", "mean", "low", "high", "median"];
        header.extend(self.at_least.map(|_| "chance_at_least"));
        header.extend(self.mark_above.map(|_| "chance_mark_above"));
        header.extend(history.log.sequences.of(0).map(|_| "sequence"));
        let mut table = CsvTable::to_stdout(&header)?;
        rows.iter().try_for_each(|cells| table.write_row(cells))?;
        table.flush()
    }
}
