//! The features that a trained model reads, and their standardisation.

use super::extractor::{FeatureExtractor, FeatureGroup, FeatureInfo};
use super::scaler::{Bounds, Scale, Scaler};
use crate::cascade::tuning::TUNING;
use crate::error::message;
use crate::{Error, Result};

/// A row extrapolates if a feature is outside its training range by this many standard deviations.
const MIN_EXTRAPOLATION_DISTANCE: f64 = 1.0;

/// A feature that a model reads.
#[derive(Clone, Debug)]
pub struct SelectedFeature {
    pub info: FeatureInfo,
    pub scale: Scale,
    /// Index of its value in the output of the extractor.
    value_index: usize,
}

/// The features that a model reads, in the order of its weights.
#[derive(Clone, Debug)]
pub struct FeatureSelection(Vec<SelectedFeature>);

impl FeatureSelection {
    /// Selects every feature in `rows`, with a scale fitted to its column. The rows hold the values
    /// of all the features of `extractor`, or of a prefix of them.
    pub fn fit(extractor: &impl FeatureExtractor, rows: &[Vec<f64>]) -> FeatureSelection {
        let infos = extractor.list_features();
        let bounds = infos.iter().map(|info| match info.group {
            FeatureGroup::Calendar => Bounds::TrainingRange,
            _ => Bounds::ExtendedRange,
        });
        let scaler = Scaler::fit(rows.iter().map(Vec::as_slice), bounds);
        let columns = infos.into_iter().zip(scaler.scales()).enumerate();
        let features = columns.map(|(value_index, (info, &scale))| SelectedFeature {
            info,
            scale,
            value_index,
        });
        FeatureSelection(features.collect())
    }

    /// Selects the features of `extractor` with the names of a saved model. `scaler` has a scale for
    /// each name. Fails if a name is unknown.
    pub fn from_names<'a>(
        extractor: &impl FeatureExtractor,
        names: impl Iterator<Item = &'a str>,
        scaler: &Scaler,
    ) -> Result<FeatureSelection> {
        let infos = extractor.list_features();
        let mut features = Vec::new();
        for (name, &scale) in names.zip(scaler.scales()) {
            let value_index = infos.iter().position(|info| info.name == name);
            let value_index = value_index.ok_or_else(|| unknown_feature_error(name))?;
            features.push(SelectedFeature {
                info: infos[value_index].clone(),
                scale,
                value_index,
            });
        }
        Ok(FeatureSelection(features))
    }

    /// Removes the features that were constant in the training data.
    pub fn without_constants(mut self) -> FeatureSelection {
        self.0
            .retain(|feature| feature.scale.inverse_deviation > 0.0);
        self
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &SelectedFeature> {
        self.0.iter()
    }

    /// Returns the index in the selection of the feature called `name`.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.iter().position(|feature| feature.info.name == name)
    }

    /// Whether a feature of the cascade itself is far outside its training range in `row`, which holds
    /// standardised values. The calendar and the history of users leave that range whenever time passes.
    pub fn is_extrapolation(&self, row: impl IntoIterator<Item = f64>) -> bool {
        use FeatureGroup::{Timing, Tree};
        // The bounds of these groups are the training range, extended by `range_slack`.
        let margin = TUNING.scaling.range_slack - MIN_EXTRAPOLATION_DISTANCE;
        self.iter().zip(row).any(|(feature, value)| {
            let scale = &feature.scale;
            let range = scale.apply(scale.min) + margin..=scale.apply(scale.max) - margin;
            matches!(feature.info.group, Timing | Tree)
                && scale.inverse_deviation > 0.0
                && !range.contains(&value)
        })
    }

    /// Yields the index of each feature of the cascade that is outside its training range in the extractor's
    /// `values`, and its signed distance from that range in standard deviations.
    pub fn find_out_of_range(&self, values: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        self.iter().enumerate().filter_map(|(index, feature)| {
            let (value, scale) = (values[feature.value_index], &feature.scale);
            let excess = (value - scale.max).max(scale.min - value) * scale.inverse_deviation;
            // The bounds of the other groups are the training range, extended by `range_slack`.
            let distance = excess + TUNING.scaling.range_slack;
            let is_of_request = matches!(
                feature.info.group,
                FeatureGroup::Age | FeatureGroup::Calendar
            );
            (distance > 0.0 && !is_of_request)
                .then_some((index, distance.copysign(value - scale.mean)))
        })
    }

    /// Yields the standardised value of each selected feature, given the extractor's `values`.
    pub fn standardize(&self, values: &[f64]) -> impl Iterator<Item = f32> {
        self.iter()
            .map(|feature| feature.scale.apply(values[feature.value_index]) as f32)
    }
}

/// The error for a saved model that names a feature of a later release.
pub(super) fn unknown_feature_error(name: &str) -> Error {
    Error::format(message!(
        "the model reads the feature {}, which this release does not know; upgrade cascadence",
        quoted_value(&name)
    ))
}
