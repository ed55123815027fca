//! The options of a block model fit.

use smart_default::SmartDefault;

use super::shape::EntityType;

/// Options of [`BlockModel::fit`](super::BlockModel::fit).
#[derive(Clone, Debug, SmartDefault)]
pub struct BlockOptions {
    /// The entity types. There must be at least one.
    pub types: Vec<EntityType>,
    /// Whether an entity may interact with itself. With one type of order 2, this is IMMSBM.
    pub self_pairs: bool,
    /// Number of EM runs from random initial parameters. Default 10.
    #[default(10)]
    pub restarts: usize,
    /// Maximum number of EM iterations in each run. Default 1000.
    #[default(1000)]
    pub max_iterations: usize,
    /// Relative convergence tolerance. A run stops after four consecutive blocks of ten iterations
    /// that each change the log-likelihood by less than this fraction. Default 1e-4.
    #[default(1e-4)]
    pub tolerance: f64,
    /// Random seed. Equal seeds give equal models.
    pub seed: u64,
    /// Whether to fit by maximum likelihood, as the papers do. By default the parameters are shrunk
    /// towards a constant model, with a strength that is selected by cross-validation.
    pub maximum_likelihood: bool,
}

impl BlockOptions {
    /// Creates the default options for the entity types `types`.
    pub fn new(types: Vec<EntityType>) -> BlockOptions {
        BlockOptions {
            types,
            ..BlockOptions::default()
        }
    }
}
