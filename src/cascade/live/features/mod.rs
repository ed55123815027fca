//! The features of the live model, which describe a cascade at any age.

mod counts;
pub mod covariates;
pub mod history;
pub mod reduction;
pub mod seasonality;
mod trend;

pub use seasonality::DailyProfile;

use counts::CountSeries;
use covariates::CovariateEncoder;
use history::{CascadeHistory, HistoryView};
use reduction::{CovariateReduction, SUMMARY_NAME};

use super::range::{SupportedRange, compute_knots_between};
use crate::Result;
use crate::cascade::data::Observed;
use crate::cascade::features::{
    FeatureExtractor, FeatureGroup, FeatureWriter, write_shape_features, write_timing_features,
};

/// Extracts the features of the live model. It holds all their inputs other than the cascade.
#[derive(Clone, Debug)]
pub struct LiveFeatureExtractor {
    /// Whether the cascades are count snapshots instead of events.
    pub has_snapshots: bool,
    pub range: SupportedRange,
    pub daily_profile: DailyProfile,
    pub covariates: Vec<CovariateEncoder>,
    /// `None` if every covariate has features of its own.
    pub reduction: Option<CovariateReduction>,
    pub history: CascadeHistory,
}

impl LiveFeatureExtractor {
    /// Creates an extractor with an empty history and no reduction.
    pub fn new(
        has_snapshots: bool,
        range: SupportedRange,
        activity: DailyProfile,
        covariates: Vec<CovariateEncoder>,
    ) -> Result<Self> {
        range.validate()?;
        for encoder in &covariates {
            encoder.validate()?;
        }
        Ok(LiveFeatureExtractor {
            has_snapshots,
            range,
            daily_profile: activity,
            covariates,
            reduction: None,
            history: CascadeHistory::default(),
        })
    }

    /// The encoder at `covariate_index`, and a copy of `observed` in which it finds its values quickly.
    pub fn get_covariate<'a>(
        &self,
        covariate_index: usize,
        observed: &Observed<'a>,
    ) -> (&CovariateEncoder, Observed<'a>) {
        let encoder = &self.covariates[covariate_index];
        (
            encoder,
            observed.narrow_covariates(covariate_index, &encoder.name),
        )
    }

    /// Yields [`Self::get_covariate`] for each covariate.
    pub fn iter_covariates<'a>(
        &self,
        observed: &Observed<'a>,
    ) -> impl Iterator<Item = (&CovariateEncoder, Observed<'a>)> {
        (0..self.covariates.len()).map(|index| self.get_covariate(index, observed))
    }

    /// Yields [`Self::get_covariate`] for each covariate that has features of its own.
    pub fn iter_selected_covariates<'a>(
        &self,
        observed: &Observed<'a>,
    ) -> impl Iterator<Item = (&CovariateEncoder, Observed<'a>)> {
        let (unreduced_count, selected_indices) = match &self.reduction {
            Some(reduction) => (0, reduction.selected_indices.as_slice()),
            None => (self.covariates.len(), [].as_slice()),
        };
        let indices = (0..unreduced_count).chain(selected_indices.iter().copied());
        indices.map(|index| self.get_covariate(index, observed))
    }

    /// Fails unless the cascade `id` has every covariate, with observed values of the right type.
    pub fn validate_covariates(&self, id: &str, observed: &Observed) -> Result<()> {
        self.iter_covariates(observed)
            .try_for_each(|(encoder, observed)| encoder.validate_values(id, &observed))
    }

    /// The inputs of the summary of a [`CovariateReduction`].
    pub fn collect_root_values(&self, observed: &Observed) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.covariates.len());
        for (encoder, observed) in self.iter_covariates(observed) {
            encoder.push_root_values(&observed, &mut values);
        }
        values
    }

    /// Writes the features of the values of one covariate, whether or not it is selected.
    pub fn write_covariate_features(
        &self,
        covariate_index: usize,
        observed: &Observed,
        writer: &mut FeatureWriter,
    ) {
        let (encoder, observed) = self.get_covariate(covariate_index, observed);
        encoder.write_value_features(&observed, self.create_series(&observed).as_ref(), writer);
    }

    fn create_series<'a>(&self, observed: &'a Observed) -> Option<CountSeries<'a>> {
        self.has_snapshots
            .then(|| CountSeries::new(observed, self.range.horizon))
    }

    /// Writes the features that do not depend on earlier cascades. They come first.
    pub fn write_intrinsic_features(&self, observed: &Observed, writer: &mut FeatureWriter) {
        let age = observed.window;
        let knots = compute_knots_between(age, self.range.horizon);
        let seasonality = self.daily_profile.align_to(observed);

        writer.start_group(FeatureGroup::Age);
        writer.push("log_age", (age / self.range.horizon).ln());
        writer.push(
            "log_reach",
            self.range.compute_log_remaining_ratio(age).max(-10.0),
        );
        let series = self.create_series(observed);
        if let Some(series) = &series {
            series.write_features(seasonality, &knots, writer);
        } else {
            write_timing_features(observed, age, writer);
            write_shape_features(observed, writer);
            trend::write_rate_features(observed, seasonality, &knots, writer);
            trend::write_recent_tree_features(observed, writer);
        }
        seasonality::write_seasonality_features(observed, seasonality, &knots, writer);
        writer.start_group(FeatureGroup::Covariates);
        for (encoder, observed) in self.iter_selected_covariates(observed) {
            encoder.write_value_features(&observed, series.as_ref(), writer);
        }
    }

    /// Writes the features that depend on the earlier cascades in `history`.
    pub fn write_history_features(
        &self,
        observed: &Observed,
        history: HistoryView,
        writer: &mut FeatureWriter,
    ) {
        history::write_user_features(observed, history, writer);
        writer.start_group(FeatureGroup::Covariates);
        for (encoder, observed) in self.iter_selected_covariates(observed) {
            encoder.write_history_features(&observed, history, writer);
        }
    }
}

impl FeatureExtractor for LiveFeatureExtractor {
    fn write_features(&self, observed: &Observed, writer: &mut FeatureWriter) {
        self.write_intrinsic_features(observed, writer);
        self.write_history_features(observed, self.history.view_for(observed), writer);
        // The summary is last, so that training can append its out-of-fold value instead.
        if let Some(reduction) = &self.reduction {
            let root_values = self.collect_root_values(observed);
            writer.push(SUMMARY_NAME, reduction.compute_summary(&root_values));
        }
    }
}
