//! `cascadence stream`.

mod assignments;
mod cluster;
mod events;
mod session;
mod settings;
mod summaries;

use std::path::PathBuf;

use cascadence::io::{Stored, read_labels, write_atomically, write_kernel};
use cascadence::metrics::{agreement, b_cubed};
use cascadence::stream::{Clusterer, SimulateOptions, simulate};
use cascadence::{Error, Result};
use serde_json::json;

use crate::globals::GlobalOptions;
use crate::output::{self, CsvTable, write_row};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Cluster documents, and print time, cluster and probability for each input row as CSV
    Cluster(Box<cluster::ClusterArgs>),
    /// Print the row, document and cluster counts and the time of a saved state, as JSON
    Status(StatusArgs),
    /// Compare a clustering with reference labels: NMI, ARI, AMI and B-cubed
    Evaluate(EvaluateArgs),
    /// Print the PDHP paper's synthetic two-cluster stream as CSV: time, text, label, text_label
    Simulate(SimulateArgs),
}

impl Command {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        match self {
            Command::Cluster(cluster) => cluster.run(globals),
            Command::Status(status) => status.run(),
            Command::Evaluate(evaluate) => evaluate.run(globals),
            Command::Simulate(simulate) => simulate.run(),
        }
    }
}

#[derive(clap::Args)]
pub struct StatusArgs {
    /// State file from stream cluster --save
    state: PathBuf,
}

impl StatusArgs {
    fn run(self) -> Result<()> {
        let clusterer = Clusterer::load(&self.state)?;
        output::print_json(json!({
            "rows": clusterer.rows(),
            "documents": clusterer.documents(),
            "time": clusterer.now(),
            "clusters": clusterer.clusters(0).len(),
        }))
    }
}

#[derive(clap::Args)]
pub struct EvaluateArgs {
    /// Table with the column cluster, or one label per line
    clusters: PathBuf,
    /// Table with the column label, or one label per line
    labels: PathBuf,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl EvaluateArgs {
    fn run(self, globals: &GlobalOptions) -> Result<()> {
        let predicted = read_labels(&self.clusters, "cluster", &globals.read_options())?;
        let reference = read_labels(&self.labels, "label", &globals.read_options())?;
        if predicted.len() != reference.len() {
            return Err(Error::invalid(format!(
                "{} has {} labels but {} has {}",
                self.clusters.display(),
                predicted.len(),
                self.labels.display(),
                reference.len()
            )));
        }
        let scores = agreement(&predicted, &reference)?;
        let b_cubed = b_cubed(&predicted, &reference)?;
        if self.json {
            return output::print_json(json!({
                "nmi": scores.nmi,
                "ari": scores.ari,
                "ami": scores.ami,
                "b_cubed_precision": b_cubed.precision,
                "b_cubed_recall": b_cubed.recall,
                "b_cubed_f1": b_cubed.f1,
            }));
        }
        output::print_line(format_args!(
            "NMI {:.4}\nARI {:.4}\nAMI {:.4}",
            scores.nmi, scores.ari, scores.ami
        ))?;
        output::print_line(format_args!(
            "B-cubed precision {:.4}\nB-cubed recall {:.4}\nB-cubed F1 {:.4}",
            b_cubed.precision, b_cubed.recall, b_cubed.f1
        ))
    }
}

#[derive(clap::Args)]
pub struct SimulateArgs {
    /// Fraction of each cluster's vocabulary that is also in the other's
    #[arg(long, default_value_t, alias = "vocab-overlap")]
    vocabulary_overlap: f64,
    /// Overlap of the two clusters' intensity functions
    #[arg(long, default_value_t)]
    temporal_overlap: f64,
    /// Fraction of documents whose words come from a randomly chosen cluster
    #[arg(long, default_value_t)]
    decorrelated: f64,
    /// Vocabulary size of each cluster
    #[arg(long, default_value_t = SimulateOptions::default().vocabulary)]
    vocabulary: usize,
    /// Number of words in each document
    #[arg(long, default_value_t = SimulateOptions::default().words)]
    words: usize,
    /// Duration of each cluster's Hawkes process
    #[arg(long, default_value_t = SimulateOptions::default().duration)]
    duration: f64,
    /// Random seed
    #[arg(long, default_value_t)]
    seed: u64,
    /// Write the true kernel to a file, for stream cluster --kernel
    #[arg(long, value_name = "FILE")]
    write_kernel: Option<PathBuf>,
}

impl SimulateArgs {
    fn run(self) -> Result<()> {
        let synthetic = simulate(&SimulateOptions {
            vocabulary_overlap: self.vocabulary_overlap,
            temporal_overlap: self.temporal_overlap,
            decorrelated: self.decorrelated,
            vocabulary: self.vocabulary,
            words: self.words,
            duration: self.duration,
            seed: self.seed,
        })?;
        if let Some(path) = &self.write_kernel {
            write_atomically(
                path,
                write_kernel(synthetic.lambda0, &synthetic.kernel)?.as_bytes(),
            )?;
        }
        let mut table = CsvTable::to_stdout(&["time", "text", "label", "text_label"])?;
        for (index, document) in synthetic.documents.iter().enumerate() {
            let text = document.words.join(" ");
            write_row!(
                table,
                document.time,
                text,
                synthetic.time_labels[index],
                synthetic.text_labels[index]
            )?;
        }
        table.flush()
    }
}
