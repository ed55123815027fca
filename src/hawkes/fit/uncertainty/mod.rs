//! Parameter uncertainty: confidence intervals for the estimates, and posterior samples for
//! forecasts.

mod branching;
mod covariance;
mod draws;
mod estimates;
mod information;
mod laplace;
mod metropolis;

pub use estimates::{Estimate, Standing};
