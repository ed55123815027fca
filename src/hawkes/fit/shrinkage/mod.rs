//! The default fit in many dimensions, where most pairs of dimensions have too few events for
//! maximum likelihood: noise raises a weight from 0 but cannot lower it.
//!
//! The weights of each kernel have two gamma priors, one for the diagonal and one for the other
//! pairs. The priors maximise the marginal likelihood (empirical Bayes), and each weight is
//! its posterior mean.

mod estimator;
mod kernel_row;
mod result;
mod search;

pub(super) use search::{fit_with_shrinkage, needs_shrinkage};
