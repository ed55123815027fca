//! The E-step of the block model.
//!
//! The tensor `p` is contracted with one slot's `θ` at a time. Contexts are sorted, so those with a
//! common prefix reuse the first and largest contractions, and the gradient is backpropagated along
//! the same chain. Outcomes are processed one at a time, so a context has no cost for the outcomes
//! that were never observed in it.

use std::ops::Range;

use super::cells::CountCell;
use super::shape::{BlockParameters, BlockShape, ContextSlot};

pub struct ContractionChain {
    slots: Vec<ContextSlot>,
    /// Level `n` is `p` contracted with the first `n + 1` slots. The last level contains the outcome
    /// probabilities.
    levels: Vec<Vec<f64>>,
    /// Gradient of the log-likelihood with respect to each level.
    gradients: Vec<Vec<f64>>,
}

/// Returns the index range of the memberships of `entity` in its type's `θ`.
fn get_membership_range(entity: u32, slot: ContextSlot) -> Range<usize> {
    let start = entity as usize * slot.groups;
    start..start + slot.groups
}

impl ContractionChain {
    /// Allocates the chain for a tensor `p` with `outcome_count` outcomes.
    pub fn new(shape: &BlockShape, outcome_count: usize) -> ContractionChain {
        let slots = shape.slots();
        let allocate_level = |contracted_count: usize| {
            let tuple_count: usize = slots[contracted_count..]
                .iter()
                .map(|slot| slot.groups)
                .product();
            vec![0.0; tuple_count * outcome_count]
        };
        let levels: Vec<Vec<f64>> = (1..=slots.len()).map(allocate_level).collect();
        ContractionChain {
            gradients: levels.clone(),
            levels,
            slots,
        }
    }

    /// Returns the outcome probabilities in `context`. The first `prefix_length` levels are reused
    /// from the previous call.
    #[inline(always)]
    pub fn contract(
        &mut self,
        memberships: &[Vec<f64>],
        blocks: &[f64],
        context: &[u32],
        prefix_length: usize,
    ) -> &[f64] {
        for (level, &slot) in self.slots.iter().enumerate().skip(prefix_length) {
            let (earlier, later) = self.levels.split_at_mut(level);
            let input = earlier.last().map_or(blocks, Vec::as_slice);
            let output = &mut later[0];
            let entity_memberships =
                &memberships[slot.type_index][get_membership_range(context[level], slot)];
            output.fill(0.0);
            for (&membership, group_slice) in entity_memberships
                .iter()
                .zip(input.chunks_exact(output.len()))
            {
                add_scaled(output, membership, group_slice);
            }
        }
        &self.levels[self.slots.len() - 1]
    }

    /// Backpropagates the gradient of `level` to the previous level, and accumulates the expected
    /// membership counts of `entity`.
    fn contract_backward(
        &mut self,
        outcome_model: &OutcomeModel,
        level: usize,
        entity: u32,
        sums: &mut GradientSums,
    ) {
        let slot = self.slots[level];
        let input = self.levels[..level].last().unwrap_or(&outcome_model.blocks);
        let (earlier, later) = self.gradients.split_at_mut(level);
        let input_gradient = earlier.last_mut().unwrap_or(&mut sums.block_gradient);
        let gradient = &mut later[0];
        let entity_memberships =
            &outcome_model.memberships[slot.type_index][get_membership_range(entity, slot)];
        let membership_counts =
            &mut sums.memberships[slot.type_index][get_membership_range(entity, slot)];

        let slices = input.chunks_exact(gradient.len());
        let slice_gradients = input_gradient.chunks_exact_mut(gradient.len());
        for (group, (slice, slice_gradient)) in slices.zip(slice_gradients).enumerate() {
            let membership_gradient: f64 =
                slice.iter().zip(gradient.iter()).map(|(a, b)| a * b).sum();
            membership_counts[group] += entity_memberships[group] * membership_gradient;
            add_scaled(slice_gradient, entity_memberships[group], gradient);
        }
        gradient.fill(0.0);
    }

    /// Returns the expected count of each parameter, with the log-likelihood of `parameters`. The
    /// chain must have been allocated for one outcome.
    pub fn compute_expected_counts(
        &mut self,
        parameters: &BlockParameters,
        cells: &[Vec<CountCell>],
    ) -> BlockParameters {
        let outcome_count = cells.len();
        let tuple_count = parameters.blocks.len() / outcome_count;
        let mut outcome_model = OutcomeModel {
            memberships: &parameters.memberships,
            blocks: vec![0.0; tuple_count],
        };
        let mut sums = GradientSums {
            memberships: parameters
                .memberships
                .iter()
                .map(|memberships| vec![0.0; memberships.len()])
                .collect(),
            block_gradient: vec![0.0; tuple_count],
            log_likelihood: 0.0,
        };
        let mut blocks = vec![0.0; parameters.blocks.len()];
        for (outcome, cells) in cells.iter().enumerate() {
            for (tuple, probability) in outcome_model.blocks.iter_mut().enumerate() {
                *probability = parameters.blocks[tuple * outcome_count + outcome];
            }
            sums.block_gradient.fill(0.0);
            self.add_cells(&outcome_model, cells, &mut sums);
            for (tuple, gradient) in sums.block_gradient.iter().enumerate() {
                blocks[tuple * outcome_count + outcome] = gradient * outcome_model.blocks[tuple];
            }
        }
        BlockParameters {
            memberships: sums.memberships,
            blocks,
            log_likelihood: sums.log_likelihood,
        }
    }

    fn add_cells(
        &mut self,
        outcome_model: &OutcomeModel,
        cells: &[CountCell],
        sums: &mut GradientSums,
    ) {
        let last_level = self.slots.len() - 1;
        let mut prefix_length = 0;
        for (index, cell) in cells.iter().enumerate() {
            let probability = self.contract(
                outcome_model.memberships,
                &outcome_model.blocks,
                &cell.context,
                prefix_length,
            )[0];
            sums.log_likelihood += cell.count * probability.ln();
            self.gradients[last_level][0] = cell.count / probability;
            // The levels in common with the next context continue to accumulate their gradient.
            prefix_length = cells
                .get(index + 1)
                .map_or(0, |next| common_prefix_length(&next.context, &cell.context));
            for level in (prefix_length..=last_level).rev() {
                self.contract_backward(outcome_model, level, cell.context[level], sums);
            }
        }
    }
}

/// The parameters that the probability of one outcome depends on.
struct OutcomeModel<'a> {
    memberships: &'a [Vec<f64>],
    /// The outcome's probability for each tuple of groups.
    blocks: Vec<f64>,
}

struct GradientSums {
    /// Expected membership counts, summed over the outcomes processed so far.
    memberships: Vec<Vec<f64>>,
    /// Gradient of the log-likelihood with respect to `p`, for the current outcome.
    block_gradient: Vec<f64>,
    log_likelihood: f64,
}

#[inline(always)]
pub fn common_prefix_length(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

#[inline(always)]
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
