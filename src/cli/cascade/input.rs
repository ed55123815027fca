//! The options for reading cascades and their labels.

use std::path::PathBuf;

use cascadence::Result;
use cascadence::cascade::{Clock, Dataset, Model};
use cascadence::io::{
    CascadeFormat, CountLayout, InputFiles, Loaded, Span, read_cascades, read_cascades_for_model,
};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::globals::{GlobalOptions, report_skipped_lines};
use crate::output::print_note;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Unit of the file's numeric times, such as ms or d [default: as in training, or s]
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<Span>,
    /// Whether times count from each cascade's start or from a common origin [default: detected]
    #[arg(long = "times", value_name = "TIMES")]
    clock: Option<TimeFormatter>,
    /// Meaning of the counts: final sizes of events, cumulative snapshots, or growth per period; a wide
    /// table has a column for each period
    #[arg(long, value_name = "LAYOUT", default_value = "detect", value_parser = count_layout_parser())]
    counts: CountLayout,
    /// A placeholder parent id that is not a user; its children have no parent
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    virtual_root: Option<String>,
    /// Table of covariates with a row for each cascade
    #[arg(long = "covariates", value_name = "FILE")]
    pub covariate_table: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TimeFormatter {
    Relative,
    Absolute,
}

fn count_layout_parser() -> impl TypedValueParser<Value = CountLayout> {
    PossibleValuesParser::new(CountLayout::ALL.map(|(_, name)| name))
        .try_map(|name| name.parse::<CountLayout>())
}

impl InputArgs {
    /// The value of `--time-unit` in seconds.
    pub fn unit_seconds(&self) -> Option<f64> {
        self.time_unit.map(|unit| unit.seconds(None))
    }

    /// Reads cascades with the options that `model` was trained with, unless flags replace them.
    pub fn read_for_model(
        &self,
        model: &Model,
        paths: &[PathBuf],
        globals: &GlobalOptions,
    ) -> Result<Dataset> {
        let loaded =
            read_cascades_for_model(InputFiles::new(paths), &self.to_format(globals), model)?;
        Ok(report_loaded_dataset(paths, loaded, globals))
    }

    pub fn to_format(&self, globals: &GlobalOptions) -> CascadeFormat {
        CascadeFormat {
            read: globals.read_options(),
            time_unit: self.unit_seconds(),
            clock: match self.clock {
                None => Clock::Detect,
                Some(TimeFormatter::Relative) => Clock::Relative,
                Some(TimeFormatter::Absolute) => Clock::Absolute,
            },
            counts: self.counts,
            virtual_root: self.virtual_root.clone(),
            covariate_table: self.covariate_table.clone(),
            ..CascadeFormat::default()
        }
    }
}

pub fn read_dataset(
    paths: &[PathBuf],
    format: &CascadeFormat,
    globals: &GlobalOptions,
) -> Result<Dataset> {
    let loaded = read_cascades(InputFiles::new(paths), format)?;
    Ok(report_loaded_dataset(paths, loaded, globals))
}

fn report_loaded_dataset(
    paths: &[PathBuf],
    loaded: Loaded<Dataset>,
    globals: &GlobalOptions,
) -> Dataset {
    let files = InputFiles::new(paths);
    let data = report_skipped_lines(paths, loaded, globals);
    if !data.covariates().is_empty() && data.without_covariates() > 0 {
        print_note(format_args!(
            "{files}: {} of {} cascades have missing values for every covariate",
            data.without_covariates(),
            data.cascades.len()
        ));
    }
    data
}

/// Options of the subcommands that read cascades with known outcomes.
#[derive(clap::Args)]
pub struct LabelArgs {
    /// Read each cascade's final size from the count column
    #[arg(long)]
    pub label_from_count: bool,
    #[command(flatten)]
    pub end: ObservationEndArgs,
    /// Write a self-contained HTML report with plots
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ObservationEndArgs {
    /// End of data collection (the censoring time), or inf if every cascade is complete [default: the
    /// last event]
    #[arg(long, value_name = "TIME")]
    observed_until: Option<String>,
}

impl ObservationEndArgs {
    /// Sets the censoring time of `data` from `--observed-until`, if it was given.
    pub fn apply_censoring(&self, mut data: Dataset, globals: &GlobalOptions) -> Result<Dataset> {
        match self.observed_until.as_deref() {
            Some("inf") => data.set_observed_until(f64::INFINITY),
            Some(text) => {
                let time = data.clock_time(globals.parse_time("--observed-until", text)?);
                data.observed_until =
                    Some(time.map_err(|error| error.with_parameter("observed_until"))?)
            }
            None => {}
        }
        Ok(data)
    }
}

/// Returns the file's time unit, measured in the unit of the cascades' ages.
pub fn get_file_time_unit(data: &Dataset) -> f64 {
    data.time_unit.unwrap_or(1.0)
}

pub fn report_censored_count(count: usize) {
    if count > 0 {
        print_note(format_args!(
            "excluded {count} cascades that are censored before the horizon; see --observed-until"
        ));
    }
}

/// Prints the number of cascades in `data` that `model` cannot label because their ages are unknown.
pub fn report_missing_roots(model: &Model, data: &Dataset) {
    let count = data.count_missing_roots();
    if count > 0 && model.requires_roots() {
        print_note(format_args!(
            "excluded {count} cascades that have neither a row for their root nor a start"
        ));
    }
}

pub fn report_missing_columns(data: &Dataset) {
    if data.has_snapshots() {
        print_note("reading the rows as count snapshots; see --counts");
    } else if !data.has_users() {
        print_note(
            "no user column found, so the model uses only event times; see --column user=NAME",
        );
    } else if !data.has_parents() {
        print_note(
            "no parent column found, so the model uses no tree structure; see --column parent=NAME",
        );
    }
}
