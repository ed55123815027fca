//! The live model, which forecasts a distribution of growth from any age to any horizon.
//!
//! [`features`] converts a cascade at some age to a row. Ensembles of [`learners`] give a point forecast
//! at each knot, and [`quantiles`] extends each point forecast to a distribution.

pub mod distribution;
mod effects;
mod explain;
mod extrapolation;
pub mod features;
mod growth;
pub mod learners;
pub mod quantiles;
pub mod range;
pub mod training;
mod tuning;

pub use distribution::Distribution;
pub use effects::{Effect, LeadingEffects};
pub use explain::Explanation;

use effects::find_leading_effects;
use explain::explain_forecast;
use extrapolation::{MIN_REPORTED_EXTRAPOLATION, measure_extrapolation};
use features::LiveFeatureExtractor;
use growth::{KnotPosition, average_predictions, predict_log_growth};
use learners::age_ridge::AgeRidge;
use learners::fold_ensemble::FoldEnsemble;
use learners::rows::FeatureRows;
use quantiles::QuantileModel;
use range::{ByKnot, KNOT_COUNT};

use super::data::{Cascade, Observed};
use super::features::{FeatureExtractor, FeatureSelection};
use crate::Result;
use crate::error::ensure;
use crate::regression::FeatureMatrix;

#[derive(Clone, Debug)]
pub struct LiveModel {
    pub extractor: LiveFeatureExtractor,
    /// The features of a row, in order.
    pub features: FeatureSelection,
    /// One ensemble per held-out fold.
    pub ensembles: Vec<FoldEnsemble>,
    pub quantile_model: QuantileModel,
    /// The regression on the age and the observed size only.
    pub size_baseline: AgeRidge,
}

/// A cascade at one age, and the horizons to forecast. The model must support each of them.
pub struct ForecastRequest<'a> {
    pub cascade: &'a Cascade,
    pub age: f64,
    pub horizons: Vec<f64>,
}

/// Which optional outputs to compute with the forecasts.
#[derive(Clone, Copy, Default)]
pub struct OptionalOutputs {
    pub explanations: bool,
    pub baselines: bool,
}

/// The forecast for one cascade and one horizon.
pub struct LiveForecast {
    pub increment: f64,
    pub distribution: Distribution,
    pub explanation: Option<Explanation>,
    pub leading_effects: Option<LeadingEffects>,
    /// Whether the features are far outside the range of the training data.
    pub is_extrapolated: bool,
    /// The increment that the size baseline predicts, or 0 if baselines were not requested.
    pub size_baseline: f64,
    /// The increment that the linear baseline predicts, or 0 if baselines were not requested.
    pub linear_baseline: f64,
}

impl LiveModel {
    pub fn validate(&self) -> Result<()> {
        let feature_count = self.features.len();
        ensure!(
            !self.ensembles.is_empty(),
            "{} must have length at least 1, got {}",
            parameter("ensembles"),
            value(0)
        );
        for ensemble in &self.ensembles {
            ensemble.validate(feature_count)?;
        }
        self.quantile_model.validate(feature_count)?;
        self.size_baseline.validate(feature_count)
    }

    /// For each request, the forecast for each of its horizons.
    pub fn forecast(
        &self,
        requests: &[ForecastRequest],
        outputs: OptionalOutputs,
    ) -> Result<Vec<Vec<LiveForecast>>> {
        let (rows, extrapolations) = self.build_rows(requests)?;
        let log_growth = predict_log_growth(&self.ensembles, &rows)?;
        let distributions = self.quantile_model.predict_distributions(
            &rows.features,
            &log_growth,
            &extrapolations,
        )?;
        let baselines = outputs.baselines.then(|| self.predict_baselines(&rows));

        let mut forecasts = Vec::with_capacity(requests.len());
        for (row_index, request) in requests.iter().enumerate() {
            let observed = request.cascade.observe(request.age);
            let horizons = request.horizons.iter();
            let positions: Vec<_> = horizons
                .map(|&horizon| self.locate_horizon(&observed, horizon))
                .collect();
            let (mut explanations, mut leading_effects) = (Vec::new(), Vec::new());
            if outputs.explanations {
                let (ensembles, features) = (&self.ensembles, &self.features);
                explanations = explain_forecast(ensembles, features, &rows, row_index, &positions)?;
                leading_effects =
                    find_leading_effects(ensembles, features, &rows, row_index, &positions)?;
            }
            let row = rows.features.row(row_index).iter().copied();
            let is_extrapolated = self.features.is_extrapolation(row.map(f64::from))
                || extrapolations[row_index][KNOT_COUNT - 1] > MIN_REPORTED_EXTRAPOLATION;
            let build_forecast = |(horizon_index, position): (usize, &KnotPosition)| {
                let get_increment = |log_growth: &Vec<ByKnot>| {
                    position.interpolate_increment(&log_growth[row_index])
                };
                let [size_baseline, linear_baseline] = baselines
                    .as_ref()
                    .map_or([0.0; 2], |both| both.each_ref().map(get_increment));
                LiveForecast {
                    increment: get_increment(&log_growth),
                    distribution: position.interpolate_distribution(&distributions[row_index]),
                    explanation: explanations.get(horizon_index).copied(),
                    leading_effects: leading_effects.get(horizon_index).cloned(),
                    is_extrapolated,
                    size_baseline,
                    linear_baseline,
                }
            };
            forecasts.push(positions.iter().enumerate().map(build_forecast).collect());
        }
        Ok(forecasts)
    }

    /// The row of each request, and the measure of its extrapolation.
    fn build_rows(&self, requests: &[ForecastRequest]) -> Result<(FeatureRows, Vec<ByKnot>)> {
        let mut extrapolations = Vec::with_capacity(requests.len());
        let mut features = FeatureMatrix::with_capacity(requests.len(), self.features.len());
        let mut log_remaining_ratios = Vec::with_capacity(requests.len());
        for &ForecastRequest { cascade, age, .. } in requests {
            let observed = cascade.observe(age);
            self.extractor.validate_covariates(&cascade.id, &observed)?;
            let raw_features = self.extractor.extract_features(&observed);
            features
                .push_row_with(|values| values.extend(self.features.standardize(&raw_features)));
            let ratio = self.extractor.range.compute_log_remaining_ratio(age);
            log_remaining_ratios.push(ratio);
            extrapolations.push(measure_extrapolation(
                &self.ensembles[0].ridge,
                &self.features,
                &raw_features,
                ratio,
            ));
        }
        let rows = FeatureRows {
            features,
            log_remaining_ratios,
        };
        Ok((rows, extrapolations))
    }

    /// The predictions of the size baseline and of the linear baseline.
    fn predict_baselines(&self, rows: &FeatureRows) -> [Vec<ByKnot>; 2] {
        let linear_predictions = self
            .ensembles
            .iter()
            .map(|ensemble| ensemble.ridge.predict(rows));
        [
            average_predictions(&[self.size_baseline.predict(rows)]),
            average_predictions(&linear_predictions.collect::<Vec<_>>()),
        ]
    }

    /// Locates `horizon` among the knots. Growth between two knots follows the daily seasonality.
    fn locate_horizon(&self, observed: &Observed, horizon: f64) -> KnotPosition {
        let range = &self.extractor.range;
        if range.final_only || horizon >= range.horizon {
            return KnotPosition {
                knot_index: KNOT_COUNT - 1,
                fraction: 1.0,
            };
        }
        let knots = range.compute_knots(observed.window);
        let knot_index = knots
            .iter()
            .position(|&knot| knot >= horizon)
            .unwrap_or(KNOT_COUNT - 1);
        let start = knot_index
            .checked_sub(1)
            .map_or(observed.window, |previous| knots[previous]);
        let profile = self.extractor.daily_profile.align_to(observed);
        let compute_exposure = |end: f64| profile.integrate_exposure(start, end, knots[knot_index]);
        KnotPosition {
            knot_index,
            fraction: (compute_exposure(horizon) / compute_exposure(knots[knot_index])).min(1.0),
        }
    }
}
