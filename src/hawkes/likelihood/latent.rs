//! The evidence lower bound of a process with a latent baseline, and its gradient.
//!
//! At the optimal posterior, the gradient of the bound is the posterior mean of the gradient of the
//! conditional log-likelihood, which is the mean of one ordinary evaluation per quadrature node.

use super::bins::BinLikelihood;
use super::evaluate::{BaselineFactors, evaluate};
use super::sums::{LikelihoodEvaluation, LikelihoodSums};
use crate::hawkes::latent::{LatentBaseline, LatentCells, LatentPosterior};
use crate::hawkes::record::ObservationWindow;
use crate::hawkes::scan::{ExcitationScan, ScanInput};
use crate::simd::dot;

/// The baseline of a latent model, evaluated on a record.
pub struct LatentFactors<'a> {
    pub latent: LatentBaseline,
    pub cells: &'a LatentCells,
    /// See [`BaselineFactors::factors`].
    pub profile_factors: &'a [f64],
    /// The integral of each profile over each cell. Has one row if the dimensions share a profile.
    pub cell_durations: &'a [Vec<f64>],
}

pub struct LatentEvaluation {
    pub evaluation: LikelihoodEvaluation,
    /// The derivatives with respect to `ln σ` and `ln τ`.
    pub latent_gradient: [f64; 2],
    /// The effective number of parameters of the path.
    pub effective_count: f64,
}

/// Optimises `posterior` and evaluates the bound. `visit` receives parts of each entry's expected
/// number of immigrants, to be summed.
pub fn evaluate_latent(
    input: ScanInput,
    baseline: &LatentFactors,
    posterior: &mut LatentPosterior,
    visit: &mut dyn FnMut(usize, f64),
) -> LatentEvaluation {
    let ScanInput {
        process, record, ..
    } = input;
    let LatentFactors { latent, cells, .. } = *baseline;
    let durations_of = |dimension: usize| {
        let rows = baseline.cell_durations;
        rows.get(dimension).unwrap_or(&rows[0])
    };
    let mut masses = vec![0.0; cells.cells.len()];
    for (dimension, rate) in process.baseline.iter().enumerate() {
        for (mass, duration) in masses.iter_mut().zip(durations_of(dimension)) {
            *mass += rate * duration;
        }
    }
    let mut counter = ImmigrantCounter::new(input, baseline);
    posterior.optimize(&latent, cells, &masses, &mut |factors| {
        counter.count_by_cell(factors)
    });

    let mean_factors = posterior.mean_factors();
    let expected_duration = |dimension: usize| dot(durations_of(dimension), &mean_factors);
    let durations: Vec<f64> = (0..process.dimensions()).map(expected_duration).collect();
    let [mut evaluation, other] = [-1.0, 1.0].map(|sign| {
        let node_factors = posterior.node_factors(sign);
        let entry_count = record.times.len();
        let background = BaselineFactors {
            factors: cells.scale_entry_factors(
                &node_factors,
                baseline.profile_factors,
                entry_count,
            ),
            durations: durations.clone(),
        };
        evaluate(input, &background, &mut |block| {
            for (entry, sensitivity) in block.entries.zip(block.sensitivities) {
                let rate = process.baseline[record.dimension(entry)] * background.factors[entry];
                visit(entry, rate * sensitivity / 2.0);
            }
        })
    });
    evaluation.average_with(&other);
    let divergence = posterior.compute_divergence(&latent, cells);
    evaluation.gradient.value -= divergence.value;
    LatentEvaluation {
        evaluation,
        latent_gradient: divergence.gradient.map(|slope| -slope),
        effective_count: divergence.effective_count,
    }
}

/// Computes the expected number of immigrants in each cell, for any latent factors, from one scan.
struct ImmigrantCounter<'a> {
    cells: &'a LatentCells,
    /// The ratio of the excitation to the baseline at each entry, at a factor of 1. Infinite for
    /// the entries in `shared_bins`.
    odds: Vec<f64>,
    shared_bins: Vec<SharedBin>,
    bins: BinLikelihood<'a>,
    /// Receives the log-likelihood of the bins, which is not used.
    unused_sums: LikelihoodSums,
}

/// A bin with several events, whose immigrant probabilities depend on each other.
struct SharedBin {
    cell: usize,
    window: ObservationWindow,
    baselines: Vec<f64>,
    excitations: Vec<f64>,
}

impl<'a> ImmigrantCounter<'a> {
    fn new(input: ScanInput<'a>, baseline: &LatentFactors<'a>) -> Self {
        let input = ScanInput {
            with_derivatives: false,
            ..input
        };
        let ScanInput {
            process, record, ..
        } = input;
        let scan = ExcitationScan::new(input);
        let bins = BinLikelihood::new(input, scan.within_bin());
        let mut excitations = vec![0.0; record.times.len()];
        scan.for_each_block(&mut |_, entries, terms| {
            for (entry, values) in entries.zip(terms.values.chunks_exact(process.channel_count())) {
                excitations[entry] = dot(process.weight_row(record.dimension(entry)), values);
            }
        });
        let baseline_at = |entry: usize| {
            let factor = baseline.profile_factors.get(entry).unwrap_or(&1.0);
            process.baseline[record.dimension(entry)] * factor
        };
        let entry_odds = |(entry, excitation): (usize, &f64)| excitation / baseline_at(entry);
        let mut odds: Vec<f64> = excitations.iter().enumerate().map(entry_odds).collect();

        let mut shared_bins = Vec::new();
        for (index, cell) in baseline.cells.cells.iter().enumerate() {
            let mut remaining = ObservationWindow {
                entries: cell.entries.clone(),
                first_scored: cell.entries.start,
                start: cell.span.start,
                end: cell.span.end,
            };
            while record.is_rounded() && !remaining.entries.is_empty() {
                let bin = record.bin_entries(remaining.entries.start, &remaining);
                if record.event_range(bin.clone()).len() > 1 {
                    odds[bin.clone()].fill(f64::INFINITY);
                    shared_bins.push(SharedBin {
                        cell: index,
                        window: remaining.clone(),
                        baselines: bin.clone().map(baseline_at).collect(),
                        excitations: excitations[bin.clone()].to_vec(),
                    });
                }
                remaining.entries.start = bin.end;
            }
        }
        ImmigrantCounter {
            cells: baseline.cells,
            odds,
            shared_bins,
            bins,
            unused_sums: LikelihoodSums::new(&input),
        }
    }

    fn count_by_cell(&mut self, factors: &[f64]) -> Vec<f64> {
        let mut counts = Vec::with_capacity(factors.len());
        for (cell, factor) in self.cells.cells.iter().zip(factors) {
            let odds = self.odds[cell.entries.clone()].iter();
            counts.push(odds.map(|odds| factor / (factor + odds)).sum::<f64>());
        }
        let (mut rates, mut sensitivities) = (Vec::new(), Vec::new());
        for bin in &self.shared_bins {
            let factor = factors[bin.cell];
            let parts = bin.baselines.iter().zip(&bin.excitations);
            rates.clear();
            rates.extend(parts.map(|(baseline, excitation)| factor * baseline + excitation));
            sensitivities.resize(rates.len(), 0.0);
            let (first, sums) = (bin.window.entries.start, &mut self.unused_sums);
            self.bins
                .add_bins(&bin.window, first, &rates, &mut sensitivities, sums);
            counts[bin.cell] += factor * dot(&bin.baselines, &sensitivities);
        }
        counts
    }
}
