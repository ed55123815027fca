//! Models of interactions between pieces of information.
//!
//! - [`BlockModel`]: mixed-membership stochastic block models of how groups of entities jointly
//!   determine outcomes (IMMSBM and SIMSBM).
//! - [`InterRate`]: the strength of an interaction as a function of the gap between two exposures.
//! - [`Mixture`]: Gaussian mixtures under the Powered Dirichlet process.
//! - [`Houston`]: the topics of a stream of posts, with a diffusion network for each topic.

pub(crate) mod block;
pub(crate) mod houston;
pub(crate) mod interrate;
pub(crate) mod mixture;
pub(crate) mod names;

pub use block::{BlockModel, BlockOptions, BlockScores, EntityType, Record};
pub use houston::{Edge, Houston, HoustonOptions, Infection, Planted, Post, netrate};
pub use interrate::{Basis, Exposure, GapEstimate, InterRate, InterRateOptions, RateScores};
pub use mixture::{Mixture, MixtureOptions, powered_prior};
