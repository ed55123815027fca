//! Runs and plots the synthetic experiments of the Powered Dirichlet-Hawkes paper, with the published
//! model: a symmetric word prior, the true kernels and the true `λ0`.
//!
//! usage: pdhp_experiments DIRECTORY [DATA SETS FOR EACH CELL, default 20]

#[path = "../src/cli/report/chart.rs"]
mod chart;

use std::collections::HashSet;
use std::error::Error;

use cascadence::Result;
use cascadence::metrics::agreement;
use cascadence::stream::{Clusterer, SimulateOptions, SimulatedStream, StreamOptions, simulate};
use chart::{Axis, Chart, Line};
use rayon::prelude::*;

const POWERS: [f64; 7] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0];
/// The indices of r = 0 and r = 1 in `POWERS`.
const UNIFORM: usize = 0;
const DIRICHLET_HAWKES: usize = 2;

/// The concentration per word that the authors' code uses on synthetic streams.
const THETA0: f64 = 1.0;

/// The role of the power `r` in the prior.
#[derive(Clone, Copy)]
enum Weighting {
    /// The model's definition: a cluster has weight `λ^r`, and a new cluster has weight `λ0`.
    Definition,
    /// The authors' code, which raises `λ0` to the power twice: a new cluster has weight `λ0^(r²)`.
    AuthorsCode,
    /// A control with the weight `λ0^(r²)` for a new cluster, and unpowered intensities.
    NewClusterOnly,
}

/// The NMI at one power, against each kind of label.
#[derive(Clone, Copy, Default)]
struct Nmi {
    time: f64,
    text: f64,
}

fn score(simulated: &SimulatedStream, weighting: Weighting, power: f64, seed: u64) -> Result<Nmi> {
    let authors_lambda0 = simulated.lambda0.powf(power * power);
    let (r, lambda0) = match weighting {
        Weighting::Definition => (power, simulated.lambda0),
        Weighting::AuthorsCode => (power, authors_lambda0),
        Weighting::NewClusterOnly => (1.0, authors_lambda0),
    };
    let words = simulated
        .documents
        .iter()
        .flat_map(|document| &document.words);
    let mut stream = Clusterer::new(StreamOptions {
        r,
        seed,
        kernel: Some(simulated.kernel.clone()),
        lambda0: Some(lambda0),
        theta0: Some(THETA0),
        vocabulary: words.collect::<HashSet<_>>().len(),
        ..Default::default()
    })?;
    let mut assignments = Vec::new();
    for document in &simulated.documents {
        assignments.push(stream.push(document.time, &document.words)?.cluster);
    }
    Ok(Nmi {
        time: agreement(&assignments, &simulated.time_labels)?.nmi,
        text: agreement(&assignments, &simulated.text_labels)?.nmi,
    })
}

/// Returns the index in `POWERS` of the highest NMI against the temporal labels.
fn find_best_power(scores: &[Nmi]) -> usize {
    let keep_better = |best: usize, power: usize| {
        if scores[power].time > scores[best].time {
            power
        } else {
            best
        }
    };
    (0..scores.len()).fold(0, keep_better)
}

fn format_best(scores: &[Nmi]) -> String {
    let best = find_best_power(scores);
    format!("{:.2} ({})", scores[best].time, POWERS[best])
}

struct Experiments {
    directory: String,
    datasets: u64,
}

impl Experiments {
    fn simulate_streams(&self, options: SimulateOptions) -> Result<Vec<SimulatedStream>> {
        let simulate_stream = |seed| simulate(&SimulateOptions { seed, ..options });
        (0..self.datasets)
            .into_par_iter()
            .map(simulate_stream)
            .collect()
    }

    /// Returns the mean NMI of each power over `streams`.
    fn score_powers(&self, streams: &[SimulatedStream], weighting: Weighting) -> Result<Vec<Nmi>> {
        let score_dataset = |seed: u64| -> Result<Vec<Nmi>> {
            let score_power = |&power| score(&streams[seed as usize], weighting, power, seed);
            POWERS.iter().map(score_power).collect()
        };
        let datasets: Vec<Vec<Nmi>> = (0..self.datasets)
            .into_par_iter()
            .map(score_dataset)
            .collect::<Result<_>>()?;
        let mean = |power: usize| Nmi {
            time: datasets.iter().map(|set| set[power].time).sum::<f64>() / self.datasets as f64,
            text: datasets.iter().map(|set| set[power].text).sum::<f64>() / self.datasets as f64,
        };
        Ok((0..POWERS.len()).map(mean).collect())
    }

    fn save_chart(
        &self,
        name: &str,
        lines: Vec<Line>,
        x: &str,
        y: &str,
    ) -> Result<(), Box<dyn Error>> {
        let chart = Chart {
            lines,
            ..Chart::new(760, 380)
        };
        let svg = chart.to_svg(Axis::numeric(x), Axis::numeric(y))?;
        Ok(std::fs::write(
            format!("{}/{name}.svg", self.directory),
            svg,
        )?)
    }

    /// Plots the gain of the best power over r = 0 and over r = 1.
    fn run_overlap_experiment(&self) -> Result<(), Box<dyn Error>> {
        println!(
            "| Temporal overlap | Vocabulary overlap | NMI at r = 0 | At r = 1 | Best (r) | Best with the authors' weight (r) | Best with that weight alone (r) |"
        );
        println!("|---|---|---|---|---|---|---|");
        let mut against_uniform = Vec::new();
        let mut against_dirichlet_hawkes = Vec::new();
        for (colour, temporal_overlap) in [0.0, 0.3, 0.5, 0.7].into_iter().enumerate() {
            let line = || Line {
                name: Some(format!("temporal overlap {temporal_overlap}")),
                colour,
                points: Vec::new(),
            };
            against_uniform.push(line());
            against_dirichlet_hawkes.push(line());
            for vocabulary_overlap in [0.0, 0.5, 0.7, 0.9] {
                let streams = self.simulate_streams(SimulateOptions {
                    vocabulary_overlap,
                    temporal_overlap,
                    ..Default::default()
                })?;
                let scores = self.score_powers(&streams, Weighting::Definition)?;
                let nmi = |power: usize| scores[power].time;
                let best = find_best_power(&scores);
                println!(
                    "| {temporal_overlap} | {vocabulary_overlap} | {:.2} | {:.2} | {} | {} | {} |",
                    nmi(UNIFORM),
                    nmi(DIRICHLET_HAWKES),
                    format_best(&scores),
                    format_best(&self.score_powers(&streams, Weighting::AuthorsCode)?),
                    format_best(&self.score_powers(&streams, Weighting::NewClusterOnly)?),
                );
                let gain_over = |baseline| (vocabulary_overlap, nmi(best) - nmi(baseline));
                against_uniform[colour].points.push(gain_over(UNIFORM));
                against_dirichlet_hawkes[colour]
                    .points
                    .push(gain_over(DIRICHLET_HAWKES));
            }
        }
        for (r, lines) in [against_uniform, against_dirichlet_hawkes]
            .into_iter()
            .enumerate()
        {
            let gain = format!("NMI at the best r, less that at r = {r}");
            self.save_chart(
                &format!("pdhp-against-r{r}"),
                lines,
                "vocabulary overlap",
                &gain,
            )?;
        }
        Ok(())
    }

    /// Plots whether clusters follow the words or the times, where the two disagree.
    fn run_decorrelation_experiment(&self) -> Result<(), Box<dyn Error>> {
        println!("\nText NMI less time NMI, at r = {POWERS:?}");
        let mut lines = Vec::new();
        for (colour, decorrelated) in [0.1, 0.5, 0.9].into_iter().enumerate() {
            let streams = self.simulate_streams(SimulateOptions {
                decorrelated,
                ..Default::default()
            })?;
            let scores = self.score_powers(&streams, Weighting::Definition)?;
            let differences: Vec<f64> = scores.iter().map(|nmi| nmi.text - nmi.time).collect();
            println!("decorrelated share {decorrelated}: {differences:.2?}");
            lines.push(Line {
                name: Some(format!("decorrelated share {decorrelated}")),
                colour,
                points: POWERS.into_iter().zip(differences).collect(),
            });
        }
        self.save_chart("pdhp-decorrelated", lines, "r", "text NMI less time NMI")
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let experiments = Experiments {
        directory: arguments
            .next()
            .ok_or("usage: pdhp_experiments DIRECTORY [DATA SETS]")?,
        datasets: arguments
            .next()
            .map_or(Ok(20), |datasets| datasets.parse())?,
    };
    std::fs::create_dir_all(&experiments.directory)?;
    experiments.run_overlap_experiment()?;
    experiments.run_decorrelation_experiment()
}
