//! `cascadence hawkes filter`.

use std::collections::HashMap;
use std::path::PathBuf;

use cascadence::hawkes::{Filter, ForecastOptions, Named};
use cascadence::io::{EventLog, InputFiles, Stored, check_outputs};
use cascadence::{Error, Result};

use super::history::list_dimension_names;
use crate::globals::{GlobalOptions, list_inputs, report_skipped_lines};
use crate::output::{CsvTable, format_estimate};

const HEADER: [&str; 10] = [
    "time",
    "dimension",
    "intensity",
    "baseline",
    "background",
    "wait_median",
    "wait_low",
    "wait_high",
    "next_dimension",
    "next_probability",
];

#[derive(clap::Args)]
pub struct FilterArgs {
    /// Model file from hawkes fit
    model: PathBuf,
    /// Events of one sequence in order of time, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Resume from this file if it exists, and save the filter to it when the input ends
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Coverage probability of the prediction interval of the wait until the next event
    #[arg(long, default_value_t = ForecastOptions::default().level, value_parser = parse_level)]
    level: f64,
}

impl FilterArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        check_outputs(
            &list_inputs(&self.files, &[Some(&self.model)]),
            &[self.state.as_ref()],
        )?;
        let mut filter = self.open_filter()?;
        let filter_result = self.filter_events(&mut filter, globals);
        // The events before a failure have been printed, so the state includes them.
        let save_result = self.state.as_ref().map_or(Ok(()), |path| filter.save(path));
        filter_result.and(save_result)
    }

    fn open_filter(&self) -> Result<Filter> {
        let filter = Filter::new(&Named::load(&self.model)?)?;
        let Some(path) = self.state.as_ref().filter(|path| path.exists()) else {
            return Ok(filter);
        };
        let resumed = Filter::load(path)?;
        if resumed.model() != filter.model() {
            return Err(Error::invalid(format!(
                "--state ({}) was saved with a model other than {}; pass that model, or a new state file",
                path.display(),
                self.model.display()
            )));
        }
        Ok(resumed)
    }

    fn filter_events(&self, filter: &mut Filter, globals: &GlobalOptions) -> Result<()> {
        let process = filter.model().process.clone();
        let names = list_dimension_names(filter.model());
        let indices: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let find_dimension = |name: Option<&str>| match name {
            None if names.len() == 1 => Ok(0),
            None => Err(Error::invalid(
                "the column \"dimension\" is missing, but the process was fitted with it",
            )),
            Some(name) => (indices.get(name).copied()).ok_or_else(|| {
                Error::invalid(format!("the process has no dimension named {name:?}"))
            }),
        };
        let time_formatter = globals.time_formatter()?;
        let mut table = CsvTable::to_stdout(&HEADER)?;
        table.flush()?;
        let files = InputFiles::new(&self.files);
        let loaded =
            EventLog::for_each_event(files, &globals.read_options(), |time, name, mark| {
                let dimension = find_dimension(name)?;
                if time.is_date {
                    process.check_time_unit(1.0)?;
                }
                let Some(step) = filter.push(time.value, dimension, mark)? else {
                    return Ok(());
                };
                let next = filter.predict_next(self.level)?;
                let ranked = names
                    .iter()
                    .zip(&next.probabilities)
                    .max_by(|a, b| a.1.total_cmp(b.1));
                let (next_name, &next_probability) = ranked.unwrap_or((&names[0], &0.0));
                let unit = process.scale_from(Some(time)).calendar_unit();
                let mut cells = vec![
                    time_formatter.format_time(time.value, unit),
                    names[dimension].clone(),
                ];
                let values = [
                    step.intensity,
                    step.baseline,
                    step.background,
                    next.median,
                    next.low,
                    next.high,
                ];
                cells.extend(values.map(format_estimate));
                cells.extend([next_name.clone(), format_estimate(next_probability)]);
                table.write_row(&cells)?;
                table.flush()
            })?;
        report_skipped_lines(&self.files, loaded, globals);
        Ok(())
    }
}

fn parse_level(text: &str) -> Result<f64, &'static str> {
    let level = text
        .parse()
        .ok()
        .filter(|&level| level > 0.0 && level < 1.0);
    level.ok_or("the level must be strictly between 0 and 1")
}
