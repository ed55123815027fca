//! `cascadence interrate`.

use std::path::PathBuf;

use cascadence::Result;
use cascadence::interaction::{Basis, Exposure, InterRate, InterRateOptions};
use cascadence::io::{InputFiles, Stored, check_outputs, read_exposures};
use serde_json::json;

use crate::globals::{GlobalOptions, list_inputs, report_skipped_lines};
use crate::output::{self, CsvTable, format_estimate, write_row};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fit interaction profiles, and print each pair's action probability by gap, with its baseline,
    /// interval and q-value, as CSV
    Fit(FitArgs),
    /// Score saved profiles on test sequences, as JSON
    Evaluate {
        /// Model file from interrate fit
        model: PathBuf,
        /// Exposures, in the same format as for interrate fit
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

impl Command {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        match self {
            Command::Fit(fit) => fit.run(globals),
            Command::Evaluate { model, files } => {
                print_scores(&InterRate::load(model)?, &files, globals)
            }
        }
    }
}

#[derive(clap::Args)]
pub struct FitArgs {
    /// Table with the columns sequence, entity, time and acted, or the line format of the InterRate paper
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Use the paper's unadjusted estimator with a Gaussian basis function at each gap (IR-RBF)
    #[arg(long, conflicts_with = "exponential")]
    bumps: bool,
    /// Use the paper's unadjusted estimator with an exponential decay (IR-EXP)
    #[arg(long)]
    exponential: bool,
    /// Expected fraction of pairs without interaction among those whose profile is not flat
    #[arg(long, value_name = "RATE", conflicts_with_all = ["bumps", "exponential"])]
    #[arg(default_value_t = InterRateOptions::default().false_discovery_rate)]
    false_discovery_rate: f64,
    /// Maximum gap between two interacting exposures, in steps
    #[arg(long, default_value_t = InterRateOptions::default().max_gap)]
    max_gap: usize,
    /// Exposures before this time count only as predecessors
    #[arg(long, default_value_t = InterRateOptions::default().burn_in)]
    burn_in: f64,
    /// File to save the profiles to
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
}

impl FitArgs {
    fn run(self, globals: &GlobalOptions) -> Result<()> {
        check_outputs(&list_inputs(&self.files, &[]), &[self.output.as_ref()])?;
        let sequences = load_sequences(&self.files, globals)?;
        let options = InterRateOptions {
            basis: if self.exponential {
                Basis::Exponential
            } else if self.bumps {
                Basis::Bumps
            } else {
                Basis::Smooth
            },
            false_discovery_rate: self.false_discovery_rate,
            max_gap: self.max_gap,
            burn_in: self.burn_in,
        };
        let model = globals.with_progress(|exec| InterRate::fit(&sequences, &options, exec))?;
        if let Some(path) = &self.output {
            model.save(path)?;
        }
        let mut table = CsvTable::to_stdout(&[
            "entity",
            "earlier",
            "gap",
            "probability",
            "level",
            "low",
            "high",
            "q_value",
        ])?;
        for estimate in model.estimates() {
            write_row!(
                table,
                estimate.entity,
                estimate.earlier,
                estimate.gap,
                format_estimate(estimate.probability),
                format_estimate(estimate.level),
                format_estimate(estimate.interval[0]),
                format_estimate(estimate.interval[1]),
                format_estimate(estimate.q_value)
            )?;
        }
        table.flush()
    }
}

fn load_sequences(paths: &[PathBuf], globals: &GlobalOptions) -> Result<Vec<Vec<Exposure>>> {
    Ok(report_skipped_lines(
        paths,
        read_exposures(InputFiles::new(paths), &globals.read_options())?,
        globals,
    ))
}

fn print_scores(model: &InterRate, paths: &[PathBuf], globals: &GlobalOptions) -> Result<()> {
    let scores = model.evaluate(&load_sequences(paths, globals)?)?;
    output::print_json(json!({
        "rss": scores.rss,
        "baseline_rss": scores.baseline_rss,
        "f1": scores.f1,
        "log_likelihood": scores.log_likelihood,
    }))
}
