//! A single pass over a record that computes, at each entry, the excitation of every channel by
//! earlier events. For rounded times it computes the mean excitation over the entry's bin.
//!
//! Exponential kernels update their sums recursively in O(D L) per entry, as does a power law after
//! its approximation by a sum of exponentials. Other kernels sum over the entries within their
//! support.

mod blocks;
mod direct;
mod excitation;
mod exponential;
mod input;
mod masses;
mod modes;
mod power_law;
mod terms;

pub(super) use blocks::{BLOCK_ENTRIES, ExcitationScan};
pub(super) use input::ScanInput;
pub(super) use masses::MassScan;
pub(super) use modes::PowerLawModes;
pub(super) use terms::KernelTerms;
