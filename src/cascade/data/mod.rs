//! Cascade data: its construction, the part that a model may observe, and the labels.

mod cascade;
mod collection_end;
mod compatibility;
mod covariates;
mod domains;
mod events;
mod intervals;
mod labels;
mod observed;
mod paths;
mod schema;
mod simulate;
mod snapshots;
mod source;
mod units;

pub(crate) use cascade::{ANONYMOUS, Covariate, ReshareValue, Snapshot, hash_user_name};
pub use cascade::{Cascade, Dataset};
pub(crate) use collection_end::find_last_event_time;
pub(crate) use compatibility::{InputProfile, TrainingInput};
pub use covariates::CovariateValue;
pub(crate) use domains::{CovariateDomains, ValueDomain};
pub use events::{Clock, EventTable};
pub(crate) use events::{EventRow, ParentReference, hash_event_id};
pub(crate) use labels::TargetSpec;
pub(crate) use observed::{Observed, ObservedCovariate};
pub use paths::PathTree;
pub(crate) use schema::InputSchema;
pub use simulate::{SimulateOptions, simulate};
pub(crate) use snapshots::{Poll, PolledCovariate};
pub(crate) use source::{Provenance, SourceOptions, SourceTable};
