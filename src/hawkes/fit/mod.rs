//! Maximum-likelihood estimation.

mod baseline;
mod bounds;
mod candidate;
mod cascade;
mod driver;
mod layout;
mod marks;
mod model_averaging;
mod options;
mod problem;
mod result;
mod search;
mod selection;
mod setup;
mod shrinkage;
mod single_model;
mod tuning;
mod uncertainty;

pub use bounds::Bound;
pub use candidate::Candidate;
pub use driver::fit;
pub use options::{BaselineShape, Family, FitOptions, MarkFamily};
pub use result::Fit;
pub use uncertainty::{Estimate, Standing};
