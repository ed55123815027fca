//! Selection of the effects that beat a null model, with false discovery control.

mod additive;
mod false_discovery;
mod forward_selection;

pub(crate) use additive::{AdditiveFit, Component, PoissonCost};
pub(crate) use false_discovery::{
    DEFAULT_FALSE_DISCOVERY_RATE, compute_q_values, validate_false_discovery_rate,
};
pub(crate) use forward_selection::{Candidate, SelectedSource, compute_min_gain, select_sources};

/// The 97.5% quantile of the standard normal distribution, for 95% intervals.
pub(crate) const INTERVAL_Z: f64 = 1.959_964;
