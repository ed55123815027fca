//! Exact simulation through the branching structure: immigrants arrive at the baseline rates, and
//! each event has a Poisson number of children.

mod alias;
mod branching;
mod event;
mod gillespie;
mod immigrants;
mod simulate;

pub use simulate::Simulation;

pub(super) use branching::BranchingSampler;
pub(super) use event::SimulationOutcome;
