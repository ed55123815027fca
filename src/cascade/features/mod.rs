//! Conversion of an observed cascade to the inputs of the learners.
//!
//! Each model family implements [`FeatureExtractor`], and a trained model holds a
//! [`FeatureSelection`] of that extractor's features. Training and prediction take the same two
//! steps: [`FeatureExtractor::extract_features`], then [`FeatureSelection::standardize`].

mod calendar;
mod extractor;
mod nodes;
mod scaler;
mod selection;
mod shape;
mod snapshots;
mod structure;
mod timing;
mod tree;
mod users;
mod vocabulary;
mod walks;
mod window;

pub use calendar::write_year_feature;
pub use extractor::{FeatureExtractor, FeatureGroup, FeatureWriter};
pub use nodes::{NodeEncoder, NodeFeature};
pub use scaler::{Bounds, Scale, Scaler};
pub use selection::FeatureSelection;
pub use shape::write_shape_features;
pub use snapshots::{SnapshotSampler, Snapshots};
#[cfg(test)]
pub use structure::Structure;
pub use timing::{LOG_SIZE, write_timing_features};
pub use tree::LevelOrderTree;
pub use users::{UserStatistics, UserStatisticsTable};
pub use vocabulary::UserVocabulary;
pub use walks::{WalkSampler, Walks};
pub use window::{Sample, SampleBuilder, WindowFeatureExtractor};
