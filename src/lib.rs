//! Models of how information spreads.
//!
//! - [`cascade`] predicts how far a cascade of reshares or citations will grow.
//! - [`stream`] sorts a live stream of documents into self-exciting topics.
//! - [`hawkes`] fits, simulates and forecasts Hawkes processes.
//! - [`interaction`] models how pieces of information act on each other.
//! - [`linalg`], [`nn`] and [`topics`] are the underlying routines, each usable alone.
//! - [`io`] reads files and in-memory [`table`]s, and saves and loads models.
//! - [`table`] defines in-memory tables, and the rules by which any table is read.
//!
//! ```
//! use cascadence::stream::{Clusterer, StreamOptions, tokenize};
//!
//! let mut stream = Clusterer::new(StreamOptions::default())?;
//! let assignment = stream.push(0.0, &tokenize("Storm closes the harbour"))?;
//! assert_eq!(assignment.cluster, 0);
//! # Ok::<(), cascadence::Error>(())
//! ```

#[cfg(feature = "capi")]
mod capi;
// Only the part that has unit tests. Its exports would make them compile the whole library again.
#[cfg(all(test, not(feature = "capi")))]
#[allow(dead_code, non_camel_case_types, unsafe_code)]
mod capi {
    mod args;
    mod status;
}
pub mod cascade;
mod error;
mod exec;
pub mod hawkes;
pub mod interaction;
pub mod io;
pub mod limits;
pub mod linalg;
pub mod metrics;
pub mod nn;
mod optimize;
mod random;
mod regression;
mod significance;
pub mod simd;
pub mod stream;
pub mod table;
mod time;
pub mod topics;
mod tuning;
mod validate;

pub use error::{Error, ErrorKind, Message, MessagePart, Position, Result};
pub use exec::Exec;
pub use faer;
pub use simd::Real;

#[cfg(doctest)]
#[doc = include_str!("../docs/routines.md")]
struct Manual;
