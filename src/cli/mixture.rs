//! `cascadence mixture`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use cascadence::Result;
use cascadence::faer::MatRef;
use cascadence::interaction::{Mixture, MixtureOptions};
use cascadence::io::{InputFiles, Stored, check_outputs, read_points};

use crate::globals::{GlobalOptions, list_inputs, report_skipped_lines};
use crate::output::{CsvTable, print_note, write_row};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fit a Gaussian mixture by Gibbs sampling, and print each row's cluster as CSV
    Fit(FitArgs),
    /// Print each row's most probable cluster in a saved mixture as CSV
    Predict {
        /// Model file from mixture fit
        model: PathBuf,
        /// Table with the columns that the mixture was fitted to
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

impl Command {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        match self {
            Command::Fit(fit) => fit.run(globals),
            Command::Predict { model, files } => {
                let model = Mixture::load(model)?;
                let points = PointTable::read(&files, &model.columns, globals)?;
                print_labels(&model.predict(points.matrix())?)
            }
        }
    }
}

#[derive(clap::Args)]
pub struct FitArgs {
    /// Table of numbers with a header row
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Comma-separated columns to use [default: all except id, label, class and cluster]
    #[arg(long = "use", value_delimiter = ',', value_name = "NAMES")]
    names: Vec<String>,
    /// Exponent of the cluster sizes in the prior; lower values give more clusters
    #[arg(short, default_value_t = MixtureOptions::default().r)]
    r: f64,
    /// Concentration parameter: the prior weight of a new cluster
    #[arg(long, default_value_t = MixtureOptions::default().alpha)]
    alpha: f64,
    /// Use the paper's prior, with within-cluster standard deviation S, and standard deviation U of the
    /// cluster means around 0 [default: estimated from the data]
    #[arg(long, num_args = 2, value_names = ["S", "U"])]
    spreads: Vec<f64>,
    /// Number of Gibbs sweeps; the first half are burn-in [default: 500, or as few as 20 for large data]
    #[arg(long)]
    sweeps: Option<NonZeroUsize>,
    /// Report every Gaussian component as a cluster [default: merge those with no valley of density
    /// between them]
    #[arg(long)]
    keep_components: bool,
    /// Random seed
    #[arg(long, default_value_t)]
    seed: u64,
    /// File to save the mixture to
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
}

impl FitArgs {
    fn run(self, globals: &GlobalOptions) -> Result<()> {
        check_outputs(&list_inputs(&self.files, &[]), &[self.output.as_ref()])?;
        let points = PointTable::read(&self.files, &self.names, globals)?;
        let options = MixtureOptions {
            r: self.r,
            alpha: self.alpha,
            spreads: self
                .spreads
                .first_chunk()
                .map(|&[cluster, centres]| (cluster, centres)),
            sweeps: self.sweeps.map_or(0, NonZeroUsize::get),
            keep_components: self.keep_components,
            seed: self.seed,
            ..MixtureOptions::default()
        };
        let mut model =
            globals.with_progress(|exec| Mixture::fit(points.matrix(), &options, exec))?;
        model.columns = points.columns;
        print_note(format_args!(
            "{} clusters in the columns {}",
            model.clusters().len(),
            model.columns.join(", ")
        ));
        if let Some(path) = &self.output {
            model.save(path)?;
        }
        print_labels(model.labels())
    }
}

struct PointTable {
    columns: Vec<String>,
    values: Vec<f64>,
}

impl PointTable {
    fn read(paths: &[PathBuf], names: &[String], globals: &GlobalOptions) -> Result<PointTable> {
        let (columns, values) = report_skipped_lines(
            paths,
            read_points(InputFiles::new(paths), names, &globals.read_options())?,
            globals,
        );
        Ok(PointTable { columns, values })
    }

    fn matrix(&self) -> MatRef<'_, f64> {
        let column_count = self.columns.len();
        MatRef::from_row_major_slice(&self.values, self.values.len() / column_count, column_count)
    }
}

fn print_labels(labels: &[u64]) -> Result<()> {
    let mut table = CsvTable::to_stdout(&["cluster"])?;
    for label in labels {
        write_row!(table, label)?;
    }
    table.flush()
}
