//! Online clustering of a document stream by the Powered Dirichlet-Hawkes process.
//!
//! A document at time `t` joins cluster `c` with prior weight `λ_c(t)^r`, or a new cluster with
//! weight `λ0`, times the Dirichlet-multinomial likelihood of its words. `λ_c` is a Hawkes
//! intensity over all preceding documents, including those with the same timestamp.

// The particle filter, with its text model and its prior.
pub(crate) mod filter;
mod growth;
mod stream_filter;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod tuning;
pub(crate) mod validation;

// Preprocessing, and the state that the clusterer maintains outside the filter.
pub(crate) mod activity;
pub(crate) mod duplicates;
pub(crate) mod exemplar;
pub(crate) mod extraction;
pub(crate) mod footers;
pub(crate) mod granularity;
pub(crate) mod tokens;
pub(crate) mod watermark;

// The public API.
mod assignment;
mod clusterer;
mod events;
mod links;
mod options;
mod query;
mod refine;
mod simulate;
pub(crate) mod summary;

pub use activity::Forecast;
pub use clusterer::{Assignment, Clusterer};
pub use events::{Event, EventKind};
pub use links::{LinkOptions, TopicLink, find_links};
pub use options::StreamOptions;
pub use refine::{Batch, Refined};
pub use simulate::{SimulateOptions, SimulatedStream, simulate};
pub(crate) use stream_filter::StreamFilter;
pub use summary::{Cluster, Influence};
pub use tokens::{join_words, tokenize};
#[doc(hidden)]
pub use tuning::StreamTuning;

/// A timestamped, tokenized document.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// The timestamp.
    pub time: f64,
    /// The words, including repetitions.
    pub words: Vec<String>,
}
