//! The log-likelihood `Σ ln λ_{d_i}(t_i) − Σ_d ∫ λ_d` and its gradient. For rounded times, the
//! likelihood in [`bins`] replaces the first sum.

mod bins;
mod evaluate;
mod exposure;
mod latent;
mod marginal;
mod pass;
mod sums;

pub use sums::Gradient;

pub(super) use evaluate::{BaselineFactors, evaluate};
pub(super) use exposure::compute_exposures;
pub(super) use latent::{LatentFactors, evaluate_latent};
pub(super) use sums::LikelihoodEvaluation;
