//! Selection of the prior's strength by cross-validation.

use rand::seq::SliceRandom;

use super::cells::{CellTable, EncodedRecord, enumerate_contexts};
use super::chain::ContractionChain;
use super::em::EmProblem;
use super::options::BlockOptions;
use super::shape::{BlockParameters, BlockShape};
use crate::exec::Task;
use crate::metrics::mean;
use crate::{Result, random};

/// The pseudo-counts that are compared. A run passes through them in this order, because under a
/// strong prior EM would not leave the symmetric fixed point near its random start.
pub const PRIOR_STRENGTHS: [f64; 6] = [0.05, 1.0, 3.0, 10.0, 30.0, 100.0];
const FOLD_COUNT: usize = 5;
/// With fewer records nothing can be validated, and the weakest prior is used.
const MIN_RECORD_COUNT: usize = 10;
/// Further folds are skipped once this many records are held out.
const SUFFICIENT_RECORD_COUNT: usize = 4000;
/// A model must beat the constant by this many standard errors on the held-out records.
const MIN_STANDARD_ERRORS: f64 = 2.0;

/// Returns the iteration limit at `index` in `PRIOR_STRENGTHS`, for every stage except the last of the
/// final fit. Only the first stage starts far from its optimum.
pub fn get_stage_iterations(index: usize) -> usize {
    if index == 0 { 200 } else { 40 }
}

struct Fold<'a> {
    held_out: Vec<&'a EncodedRecord>,
    training_cells: CellTable,
}

/// Returns the number of leading `PRIOR_STRENGTHS` whose last predicts held-out records best, or 0
/// if no model is significantly better than the outcomes' overall frequencies.
pub fn select_path_length(
    records: &[EncodedRecord],
    shape: &BlockShape,
    options: &BlockOptions,
    task: Task,
) -> Result<usize> {
    if records.len() < MIN_RECORD_COUNT {
        return Ok(1);
    }
    let folds = split_records(records, shape, options.seed)?;
    let mut parameters: Vec<BlockParameters> = Vec::new();
    let mut best_mean_gain = f64::NEG_INFINITY;
    let mut path_length = 0;
    for (index, strength) in PRIOR_STRENGTHS.into_iter().enumerate() {
        let task = task.nth_subtask(index, PRIOR_STRENGTHS.len());
        let results = task.map_subtasks(folds.len(), |fold_index, task| {
            let fold = &folds[fold_index];
            let problem = EmProblem::new(shape, &fold.training_cells, options);
            let start = match parameters.get(fold_index) {
                Some(previous) => previous.clone(),
                None => problem.sample_parameters(options.restarts + 1 + fold_index)?,
            };
            let fitted = problem.run_em(start, strength, get_stage_iterations(index), task)?;
            let gains = fold.score(&fitted, shape)?;
            Ok((fitted, gains))
        })?;
        let gains_by_fold: Vec<Vec<f64>>;
        (parameters, gains_by_fold) = results.into_iter().unzip();
        let gains = gains_by_fold.concat();
        let mean_gain = mean(gains.iter().copied());
        let variance = mean(gains.iter().map(|gain| (gain - mean_gain).powi(2)));
        if mean_gain <= best_mean_gain && path_length > 0 {
            break;
        }
        best_mean_gain = mean_gain;
        if mean_gain > MIN_STANDARD_ERRORS * (variance / gains.len() as f64).sqrt() {
            path_length = index + 1;
        }
    }
    Ok(path_length)
}

fn split_records<'a>(
    records: &'a [EncodedRecord],
    shape: &BlockShape,
    seed: u64,
) -> Result<Vec<Fold<'a>>> {
    let mut shuffled: Vec<&EncodedRecord> = records.iter().collect();
    shuffled.shuffle(&mut random::create_rng(seed, u64::MAX));
    let fold_size = records.len().div_ceil(FOLD_COUNT);
    let held_out_count = records.len().min(SUFFICIENT_RECORD_COUNT);
    let build_fold = |start: usize| {
        let end = (start + fold_size).min(records.len());
        let training = shuffled[..start].iter().chain(&shuffled[end..]);
        Ok(Fold {
            held_out: shuffled[start..end].to_vec(),
            training_cells: CellTable::from_records(training.copied(), shape)?,
        })
    };
    (0..held_out_count)
        .step_by(fold_size)
        .map(build_fold)
        .collect()
}

impl Fold<'_> {
    /// Returns each held-out record's mean log-likelihood ratio against the constant model.
    fn score(&self, parameters: &BlockParameters, shape: &BlockShape) -> Result<Vec<f64>> {
        let outcome_count = shape.outcomes.len();
        let blocks_by_outcome: Vec<Vec<f64>> = (0..outcome_count)
            .map(|outcome| parameters.select_outcomes(outcome..outcome + 1, outcome_count))
            .collect();
        let frequencies = &self.training_cells.outcome_frequencies;
        let mut chain = ContractionChain::new(shape, 1);
        let score_record = |record: &&EncodedRecord| {
            let mut gains = Vec::new();
            for context in enumerate_contexts(&record.entities, shape)? {
                for &outcome in &record.outcomes {
                    let blocks = &blocks_by_outcome[outcome];
                    let probability =
                        chain.contract(&parameters.memberships, blocks, &context, 0)[0];
                    gains.push((probability / frequencies[outcome]).ln());
                }
            }
            Ok(mean(gains))
        };
        self.held_out.iter().map(score_record).collect()
    }
}
