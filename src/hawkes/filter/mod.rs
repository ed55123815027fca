//! The live filter: the conditional intensity of a process, updated one event at a time.

mod live;
mod next_event;
mod state;

pub use live::{Filter, FilterStep};
pub use next_event::NextEvent;

pub(crate) use live::SavedFilter;
