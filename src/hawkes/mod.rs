//! Hawkes processes: point processes in which each event raises the intensity of later ones.
//!
//! The conditional intensity of dimension `d` is
//!
//! `λ_d(t) = μ_d s_d(t) + Σ_{t_i < t} exp(a m_i) Σ_l w[d, d_i, l] φ_l(t − t_i)`
//!
//! with D dimensions, L triggering kernels `φ`, a [`Profile`] `s` that modulates the baseline, and
//! an optional mark on each event, whose [level](Marks) is `m_i`. The sum is over strictly earlier
//! events, so events that are tied at an exact time do not excite each other. A
//! [`LatentBaseline`] multiplies the first term by a random factor that drifts.
//!
//! A *channel* is a pair of a source dimension and a kernel, with the index `source × L + l`. Each
//! target dimension has a row of weights, one per channel. `exp(a m_i)` is an event's
//! *productivity*.

// The model.
mod clock;
mod kernel;
mod latent;
mod levels;
mod marks;
mod offspring;
mod process;
mod profile;
mod rounding;
mod spectral;
mod term;
mod validation;
// The data.
mod events;
mod grid;
mod heaping;
mod outliers;
mod record;
// Evaluation of a model on data.
mod filter;
mod goodness;
mod intensity;
mod likelihood;
mod residuals;
mod scan;
// Estimation.
mod fit;
// Simulation.
mod forecast;
mod simulation;

pub use events::Events;
pub use filter::{Filter, FilterStep, NextEvent};
pub use fit::{
    BaselineShape, Bound, Candidate, Estimate, Family, Fit, FitOptions, MarkFamily, Standing, fit,
};
pub use forecast::{Forecast, ForecastOptions};
pub use goodness::Goodness;
pub use kernel::Kernel;
pub use latent::LatentBaseline;
pub use likelihood::Gradient;
pub use marks::{MarkLaw, Marks};
pub use process::{Hawkes, Named};
pub use profile::{Profile, Step};
pub use residuals::Residual;
pub use simulation::Simulation;

pub(crate) use clock::LocalClock;
pub(crate) use filter::SavedFilter;
pub(crate) use latent::ParticleState;
pub(crate) use profile::ProfileParts;
