//! Expectation-maximisation, for the posterior mode under Dirichlet priors.
//!
//! The priors are centred on the model in which nothing matters: every entity has its type's mean
//! memberships, and every block has the overall outcome frequencies.

use rand::RngExt;

use super::cells::CellTable;
use super::chain::{ContractionChain, add_scaled};
use super::options::BlockOptions;
use super::shape::{BlockParameters, BlockShape, ContextSlot};
use crate::exec::Task;
use crate::{Result, random};

struct EmTuning {
    /// Number of iterations between convergence checks.
    check_interval: usize,
    /// A run ends after this many consecutive checks at which the gain is below the tolerance.
    max_stalled_checks: usize,
    /// Added to the random initial counts.
    min_initial_count: f64,
    /// Added to every count. It keeps probabilities away from 0, which is a fixed point of EM, and
    /// from subnormal numbers, which are slow.
    count_floor: f64,
}

const TUNING: EmTuning = EmTuning {
    check_interval: 10,
    max_stalled_checks: 4,
    min_initial_count: 1e-9,
    count_floor: 1e-30,
};

pub struct EmProblem<'a> {
    shape: &'a BlockShape,
    cells: &'a CellTable,
    options: &'a BlockOptions,
    canonical_tuples: Vec<usize>,
}

impl<'a> EmProblem<'a> {
    pub fn new(shape: &'a BlockShape, cells: &'a CellTable, options: &'a BlockOptions) -> Self {
        EmProblem {
            shape,
            cells,
            options,
            canonical_tuples: find_canonical_tuples(&shape.slots()),
        }
    }

    /// Samples the initial parameters of the run at `run_index`.
    pub fn sample_parameters(&self, run_index: usize) -> Result<BlockParameters> {
        let mut rng = random::create_rng(self.options.seed, run_index as u64);
        let counts = self.fill_counts(|| rng.random::<f64>() + TUNING.min_initial_count)?;
        Ok(self.run_m_step(counts, 0.0))
    }

    /// Returns the centre of the prior, which predicts the same in every context.
    pub fn build_constant_parameters(&self) -> Result<BlockParameters> {
        let mut parameters = self.run_m_step(self.fill_counts(|| 0.0)?, 1.0);
        parameters.log_likelihood = ContractionChain::new(self.shape, 1)
            .compute_expected_counts(&parameters, &self.cells.cells_by_outcome)
            .log_likelihood;
        Ok(parameters)
    }

    fn fill_counts(&self, mut next_count: impl FnMut() -> f64) -> Result<BlockParameters> {
        let mut fill = |length: usize| -> Vec<f64> { (0..length).map(|_| next_count()).collect() };
        Ok(BlockParameters {
            memberships: (0..self.shape.types.len())
                .map(|type_index| fill(self.shape.count_membership_entries(type_index)))
                .collect(),
            blocks: fill(self.shape.count_block_entries()?),
            log_likelihood: f64::NEG_INFINITY,
        })
    }

    /// Iterates from `parameters`. Each entity and each block has `prior_strength` pseudo-counts, so
    /// 0 gives maximum likelihood. The options' iteration limit applies as well as `max_iterations`.
    pub fn run_em(
        &self,
        mut parameters: BlockParameters,
        prior_strength: f64,
        max_iterations: usize,
        task: Task,
    ) -> Result<BlockParameters> {
        let options = self.options;
        let max_iterations = max_iterations.min(options.max_iterations);
        let mut chain = ContractionChain::new(self.shape, 1);
        let mut previous_log_likelihood = f64::NEG_INFINITY;
        let mut stalled_check_count = 0;
        let mut iteration = 0;
        loop {
            task.report_progress(iteration, max_iterations)?;
            let counts = chain.compute_expected_counts(&parameters, &self.cells.cells_by_outcome);
            parameters.log_likelihood = counts.log_likelihood;
            if iteration % TUNING.check_interval == 0 {
                // Under a prior, the likelihood can also fall.
                let change = (parameters.log_likelihood - previous_log_likelihood).abs();
                let is_stalled = change <= options.tolerance * parameters.log_likelihood.abs();
                stalled_check_count = if is_stalled {
                    stalled_check_count + 1
                } else {
                    0
                };
                previous_log_likelihood = parameters.log_likelihood;
            }
            if stalled_check_count == TUNING.max_stalled_checks || iteration >= max_iterations {
                return Ok(parameters);
            }
            parameters = self.run_m_step(counts, prior_strength);
            iteration += 1;
        }
    }

    /// The M-step: adds the prior to the expected counts, and normalises them to probabilities.
    fn run_m_step(&self, mut counts: BlockParameters, prior_strength: f64) -> BlockParameters {
        let outcome_count = self.shape.outcomes.len();
        symmetrise_counts(&mut counts.blocks, outcome_count, &self.canonical_tuples);
        for row in counts.blocks.chunks_exact_mut(outcome_count) {
            add_scaled(row, prior_strength, &self.cells.outcome_frequencies);
            normalise_counts(row);
        }
        for (memberships, entity_type) in counts.memberships.iter_mut().zip(&self.shape.types) {
            let group_total = |group| {
                memberships
                    .iter()
                    .skip(group)
                    .step_by(entity_type.groups)
                    .sum()
            };
            let mut means: Vec<f64> = (0..entity_type.groups).map(group_total).collect();
            normalise_counts(&mut means);
            for row in memberships.chunks_exact_mut(entity_type.groups) {
                // An entity that occurs in no context gets the mean memberships under any prior.
                let is_unused = row.iter().all(|&count| count == 0.0);
                add_scaled(row, if is_unused { 1.0 } else { prior_strength }, &means);
                normalise_counts(row);
            }
        }
        counts
    }
}

/// Maps the index of each tuple of groups to the index of its canonical form, in which the groups
/// of each entity type are sorted.
fn find_canonical_tuples(slots: &[ContextSlot]) -> Vec<usize> {
    let canonical_tuple = |mut tuple: usize| {
        let mut groups = vec![0; slots.len()];
        for (group, slot) in groups.iter_mut().zip(slots).rev() {
            *group = tuple % slot.groups;
            tuple /= slot.groups;
        }
        let mut canonical_index = 0;
        let mut remaining_groups = &mut groups[..];
        for type_slots in slots.chunk_by(|a, b| a.type_index == b.type_index) {
            let (type_groups, later_groups) = remaining_groups.split_at_mut(type_slots.len());
            type_groups.sort_unstable();
            canonical_index = type_groups.iter().fold(canonical_index, |tuple, group| {
                tuple * type_slots[0].groups + group
            });
            remaining_groups = later_groups;
        }
        canonical_index
    };
    let tuple_count: usize = slots.iter().map(|slot| slot.groups).product();
    (0..tuple_count).map(canonical_tuple).collect()
}

/// Replaces the counts of each tuple of groups with their sum over its within-type permutations.
fn symmetrise_counts(blocks: &mut [f64], outcome_count: usize, canonical_tuples: &[usize]) {
    let row_range = |tuple: usize| tuple * outcome_count..(tuple + 1) * outcome_count;
    let permuted_tuples = || {
        canonical_tuples
            .iter()
            .copied()
            .enumerate()
            .filter(|(tuple, canonical_tuple)| tuple != canonical_tuple)
    };
    for (tuple, canonical_tuple) in permuted_tuples() {
        for (target_index, source_index) in row_range(canonical_tuple).zip(row_range(tuple)) {
            blocks[target_index] += blocks[source_index];
        }
    }
    for (tuple, canonical_tuple) in permuted_tuples() {
        blocks.copy_within(row_range(canonical_tuple), row_range(tuple).start);
    }
}

fn normalise_counts(row: &mut [f64]) {
    let total = row.iter().sum::<f64>() + TUNING.count_floor * row.len() as f64;
    for count in row {
        *count = (*count + TUNING.count_floor) / total;
    }
}
