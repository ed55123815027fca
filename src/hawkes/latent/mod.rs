//! A latent baseline: the factor `exp(z(t))` on the baseline of every dimension, where `z` is a
//! stationary Ornstein-Uhlenbeck process. Each observation window has an independent path.
//!
//! Two algorithms integrate over the path. The [particle filter](particles) gives its distribution
//! given the past, for residuals, forecasts and live intensities. The
//! [variational posterior](variational) gives a smooth likelihood with an exact gradient, for fits.

mod cells;
mod model;
mod particles;
mod tracking;
mod variational;

pub use model::LatentBaseline;

pub(super) use cells::LatentCells;
pub(crate) use particles::{ParticleFilter, ParticleState};
pub(super) use tracking::LatentTrack;
pub(super) use variational::LatentPosterior;
