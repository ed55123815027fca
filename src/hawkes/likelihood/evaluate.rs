//! Evaluation of the log-likelihood of a process on a record.

use super::exposure;
use super::pass::{self, BlockIntensities};
use super::sums::LikelihoodEvaluation;
use crate::hawkes::Hawkes;
use crate::hawkes::record::EventRecord;
use crate::hawkes::scan::ScanInput;

/// The baseline profiles, evaluated on a record.
pub struct BaselineFactors {
    /// The value of the profile at each entry. Empty for a constant baseline.
    pub factors: Vec<f64>,
    /// The integral of each dimension's profile over the observation windows.
    pub durations: Vec<f64>,
}

impl Hawkes {
    /// For each entry, the probability that one of its events is an immigrant, at a latent factor
    /// of 1. It is 0 for history.
    pub(in crate::hawkes) fn compute_background_probabilities(
        &self,
        record: &EventRecord,
    ) -> Vec<f64> {
        let input = ScanInput {
            process: self,
            record,
            productivities: &record.productivities(self.mark_effect),
            with_derivatives: false,
        };
        let background = self.baseline_factors(record);
        let mut probabilities = vec![0.0; record.times.len()];
        evaluate(input, &background, &mut |block| {
            for (entry, sensitivity) in block.entries.zip(block.sensitivities) {
                let factor = background.factors.get(entry).unwrap_or(&1.0);
                let rate = self.baseline[record.dimension(entry)] * factor;
                probabilities[entry] = (rate * sensitivity / record.multiplicity(entry)).min(1.0);
            }
        });
        probabilities
    }

    /// The first scored entry of `record` at which the intensity is 0, if any.
    pub(in crate::hawkes) fn find_zero_intensity_entry(
        &self,
        record: &EventRecord,
    ) -> Option<usize> {
        let input = ScanInput {
            process: self,
            record,
            productivities: &record.productivities(self.mark_effect),
            with_derivatives: false,
        };
        let mut first_entry = None;
        evaluate(input, &self.baseline_factors(record), &mut |block| {
            let row = block.rates.iter().position(|&rate| rate == 0.0);
            first_entry = first_entry.or(row.map(|row| block.entries.start + row));
        });
        first_entry
    }

    pub(in crate::hawkes) fn baseline_factors(&self, record: &EventRecord) -> BaselineFactors {
        let duration = |dimension: usize| {
            let profile = self.profile(dimension);
            let windows = record.windows.iter();
            windows
                .map(|window| profile.integral(window.start, window.end))
                .sum()
        };
        let factor = |entry: usize| {
            self.profile(record.dimension(entry))
                .at(record.midpoint(entry))
        };
        let factor_count = if self.profiles.is_empty() {
            0
        } else {
            record.times.len()
        };
        BaselineFactors {
            factors: (0..factor_count).map(factor).collect(),
            durations: (0..self.dimensions()).map(duration).collect(),
        }
    }
}

/// Evaluates the log-likelihood in one pass, and calls `visit` with the intensities of each block.
pub fn evaluate(
    input: ScanInput,
    background: &BaselineFactors,
    visit: &mut dyn FnMut(BlockIntensities),
) -> LikelihoodEvaluation {
    let mut sums = pass::sum_log_intensities(input, &background.factors, visit);
    sums.subtract_compensator(
        input.process,
        &background.durations,
        &exposure::compute_exposures(input),
    );
    sums.into_evaluation(&input.process.kernel)
}
