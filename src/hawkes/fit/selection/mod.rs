//! The default fit: selection of the kernel, the baseline and the gaps in observation by the
//! Bayesian information criterion.

mod cascade;
mod gaps;
mod kernels;
mod model;
mod search;
mod selected;

pub(super) use selected::SelectedModel;
