//! Events in the layout that scans read: validated, grouped by sequence, and with an observation
//! window for each sequence.
//!
//! A record is a list of *entries*. For exact times, each entry is one event. For times rounded to
//! a step `h`, a timestamp `t` represents the *bin* from `t` to `t + h`, and an entry contains all
//! events of one dimension in one bin.

mod build;
mod entries;
mod for_process;
mod gaps;
mod productivity;
mod subsample;
mod windows;

pub(super) use build::RecordSpec;
pub(super) use entries::{EventRecord, ObservationWindow};
pub(super) use productivity::Productivities;
