//! The interacting mixed-membership block model, fitted by EM.
//!
//! `P(o | f) = Σ_k p[k, o] Π_n θ[f_n, k_n]`, where a context `f` has one entity in each of N slots,
//! `θ` is each entity's membership probability in each group, and `p` is invariant under
//! permutations of the slots of one type.

mod cells;
mod chain;
mod em;
mod evaluate;
mod options;
mod predict;
mod record;
mod regularisation;
mod shape;

pub use evaluate::BlockScores;
pub use options::BlockOptions;
pub use record::Record;
pub use shape::EntityType;
pub(crate) use shape::{BlockParameters, BlockShape};

use cells::CellTable;
use em::EmProblem;
use regularisation::{PRIOR_STRENGTHS, get_stage_iterations, select_path_length};

use super::names::NameTable;
use crate::error::ensure;
use crate::validate::validate_non_negative;
use crate::{Exec, Result, limits};

const MAX_RESTARTS: usize = 10_000;
/// Approximate number of temporary copies of `p` in a fit, in addition to one for each EM run.
const WORKING_COPY_COUNT: usize = 18;
/// Fraction of the reported progress that cross-validation accounts for.
const VALIDATION_PROGRESS: f64 = 0.4;

/// A fitted mixed-membership stochastic block model.
///
/// ```
/// use cascadence::Exec;
/// use cascadence::interaction::{BlockModel, BlockOptions, EntityType, Record};
///
/// let make_record = |first: &str, second: &str, outcome: &str| Record {
///     entities: vec![vec![first.into(), second.into()]],
///     outcomes: vec![outcome.into()],
/// };
/// let records = [make_record("rock", "jazz", "blues"), make_record("rock", "punk", "metal")];
/// let genre = EntityType { name: "genre".into(), groups: 2, order: 2 };
/// let model = BlockModel::fit(&records, &BlockOptions::new(vec![genre]), Exec::threads(1))?;
///
/// assert!(model.outcomes().eq(["blues", "metal"]));
/// assert!(model.predict(&records[1])?[1] > 0.5);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockModel {
    shape: BlockShape,
    /// The result of every EM run, in descending order of log-likelihood. Predictions average over
    /// the runs, which overfits less than any single run.
    runs: Vec<BlockParameters>,
}

impl BlockModel {
    pub(crate) fn new(shape: BlockShape, runs: Vec<BlockParameters>) -> Result<BlockModel> {
        shape.validate()?;
        limits::validate_count("restarts", runs.len(), MAX_RESTARTS)?;
        for run in &runs {
            run.validate(&shape)?;
        }
        Ok(BlockModel { shape, runs })
    }

    pub(crate) fn shape(&self) -> &BlockShape {
        &self.shape
    }

    pub(crate) fn runs(&self) -> &[BlockParameters] {
        &self.runs
    }

    /// Fits the model to `records`.
    pub fn fit(records: &[Record], options: &BlockOptions, exec: Exec) -> Result<BlockModel> {
        let mut shape = BlockShape {
            types: options.types.clone(),
            self_pairs: options.self_pairs,
            entities: vec![NameTable::new(); options.types.len()],
            outcomes: NameTable::new(),
        };
        shape.validate()?;
        limits::validate_count("restarts", options.restarts, MAX_RESTARTS)?;
        validate_non_negative("tolerance", options.tolerance)?;
        let records = cells::encode_records(records, &mut shape)?;
        let cells = CellTable::from_records(&records, &shape)?;
        let copy_count = options.restarts + WORKING_COPY_COUNT;
        limits::check_allocation(
            shape
                .count_block_entries()?
                .saturating_mul(size_of::<f64>() * copy_count),
        )?;

        let problem = EmProblem::new(&shape, &cells, options);
        let mut runs = exec.run_task(options.restarts, |task| {
            let prior_strengths = if options.maximum_likelihood {
                &[0.0]
            } else {
                let task = task.subtask(0.0, VALIDATION_PROGRESS);
                &PRIOR_STRENGTHS[..select_path_length(&records, &shape, options, task)?]
            };
            if prior_strengths.is_empty() {
                return Ok(vec![problem.build_constant_parameters()?]);
            }
            let task = task.subtask(VALIDATION_PROGRESS, 1.0);
            task.map_subtasks(options.restarts, |run_index, task| {
                let mut parameters = problem.sample_parameters(run_index)?;
                for (index, &strength) in prior_strengths.iter().enumerate() {
                    let task = task.nth_subtask(index, prior_strengths.len());
                    let is_last = index + 1 == prior_strengths.len();
                    let limit = if is_last {
                        usize::MAX
                    } else {
                        get_stage_iterations(index)
                    };
                    parameters = problem.run_em(parameters, strength, limit, task)?;
                }
                Ok(parameters)
            })
        })?;
        runs.sort_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
        BlockModel::new(shape, runs)
    }

    /// The entity types.
    pub fn types(&self) -> &[EntityType] {
        &self.shape.types
    }

    /// The outcome names, in the order of every vector of outcome probabilities.
    pub fn outcomes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.shape.outcomes.iter().map(String::as_str)
    }

    fn best_run(&self) -> &BlockParameters {
        &self.runs[0]
    }

    /// The training log-likelihood of the best EM run.
    pub fn log_likelihood(&self) -> f64 {
        self.best_run().log_likelihood
    }

    /// Returns each entity of the type at index `kind` with its membership probability in each
    /// group, from the best EM run.
    pub fn memberships(&self, kind: usize) -> Result<impl Iterator<Item = (&str, &[f64])>> {
        let types = self.types();
        ensure!(
            kind < types.len(),
            "{} ({}) is out of range for a model with {} entity types",
            parameter("kind"),
            index_value(kind),
            text(types.len())
        );
        let names = self.shape.entities[kind].iter().map(String::as_str);
        let memberships = self.best_run().memberships[kind].chunks_exact(types[kind].groups);
        Ok(names.zip(memberships))
    }

    /// The block probabilities `p` of the best EM run: the outcome probabilities for each tuple of
    /// groups, with the last slot's group varying fastest.
    pub fn blocks(&self) -> &[f64] {
        &self.best_run().blocks
    }
}
