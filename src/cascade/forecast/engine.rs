//! Dispatch of forecast requests to a model of either family.

use std::ops::RangeInclusive;

use super::status::ForecastStatus;
use crate::Result;
use crate::cascade::data::Cascade;
use crate::cascade::live::range::RELATIVE_TOLERANCE;
use crate::cascade::live::{
    self, Distribution, Explanation, ForecastRequest, LeadingEffects, LiveModel, OptionalOutputs,
};
use crate::cascade::window::{self, WindowModel};
use crate::exec::Task;

/// The number of cascades that are predicted in one batch.
const BLOCK_SIZE: usize = 64;
/// The batch size of a live model without explanations, whose cost is dominated by reading its trees.
const LIVE_BLOCK_SIZE: usize = 480;
/// The quantile levels of the ends of an 80% interval.
pub const LOW_LEVEL: f64 = 0.1;
pub const HIGH_LEVEL: f64 = 0.9;

/// The forecast of one cascade's further reshares.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Growth {
    /// The point forecast: `2^y − 1`, where `y` is the expected `log2(1 + increment)`.
    pub increment: f64,
    /// Lower end of the 80% interval.
    pub low: f64,
    /// Upper end of the 80% interval.
    pub high: f64,
    /// The predictive distribution. Only the live model provides one.
    pub distribution: Option<Distribution>,
    /// The contributions to the point forecast, if they were requested from the live model.
    pub explanation: Option<Explanation>,
    /// The features and covariates with the largest effects. Present if `explanation` is.
    pub leading_effects: Option<LeadingEffects>,
    /// Whether the features are far outside the range of the training data.
    pub(crate) is_extrapolated: bool,
    /// The increment predicted by the `size` baseline. Only computed for evaluation.
    pub(crate) size_baseline: f64,
    /// The increment predicted by the `features-linear` baseline. Only computed for evaluation.
    pub(crate) linear_baseline: f64,
}

impl From<window::WindowPrediction> for Growth {
    fn from(output: window::WindowPrediction) -> Growth {
        Growth {
            increment: output.increment,
            low: output.low,
            high: output.high,
            distribution: None,
            explanation: None,
            leading_effects: None,
            is_extrapolated: output.is_extrapolated,
            size_baseline: output.size_baseline,
            linear_baseline: output.linear_baseline,
        }
    }
}

impl From<live::LiveForecast> for Growth {
    fn from(output: live::LiveForecast) -> Growth {
        // Quantiles are integers, so the point forecast can lie just outside them.
        Growth {
            increment: output.increment,
            low: output
                .distribution
                .quantile(LOW_LEVEL)
                .min(output.increment),
            high: output
                .distribution
                .quantile(HIGH_LEVEL)
                .max(output.increment),
            distribution: Some(output.distribution),
            explanation: output.explanation,
            leading_effects: output.leading_effects,
            is_extrapolated: output.is_extrapolated,
            size_baseline: output.size_baseline,
            linear_baseline: output.linear_baseline,
        }
    }
}

impl Growth {
    /// The probability that a cascade of size `observed` reaches `size`, if there is a distribution.
    pub(super) fn reach_probability(&self, observed: usize, size: f64) -> Option<f64> {
        Some(
            self.distribution
                .as_ref()?
                .chance_of_at_least(size - observed as f64),
        )
    }
}

/// The trained parameters of a model of either family.
#[derive(Clone, Debug)]
pub enum Engine {
    Window(Box<WindowModel>),
    Live(Box<LiveModel>),
}

impl Engine {
    pub fn validate(&self) -> Result<()> {
        match self {
            Engine::Window(window_model) => window_model.validate(),
            Engine::Live(model) => model.validate(),
        }
    }

    pub fn covers(&self, age: f64, horizon: f64) -> bool {
        let is_near =
            |requested: f64, trained: f64| (requested / trained - 1.0).abs() <= RELATIVE_TOLERANCE;
        match self {
            Engine::Window(window_model) => {
                is_near(age, window_model.target_spec.window)
                    && is_near(horizon, window_model.target_spec.horizon)
            }
            Engine::Live(model) => model.extractor.range.covers(age, horizon),
        }
    }

    fn covers_request(&self, request: &ForecastRequest, horizon: f64) -> bool {
        let ForecastRequest { cascade, age, .. } = *request;
        self.covers(age, horizon) && cascade.is_observed_before(age) && !cascade.lacks_root
    }

    /// The range of ages that the model can forecast from.
    pub fn supported_ages(&self) -> RangeInclusive<f64> {
        match self {
            Engine::Window(model) => model.target_spec.window..=model.target_spec.window,
            Engine::Live(model) => model.extractor.range.min_age..=model.extractor.range.max_age,
        }
    }

    fn max_horizon(&self) -> f64 {
        match self {
            Engine::Window(model) => model.target_spec.horizon,
            Engine::Live(model) => model.extractor.range.horizon,
        }
    }

    /// Returns the status of `growth`, which is the result of `request` for `horizon`.
    pub fn classify_result(
        &self,
        request: &ForecastRequest,
        horizon: f64,
        growth: Option<&Growth>,
    ) -> ForecastStatus {
        let age = request.age;
        let min_age = *self.supported_ages().start();
        match growth {
            Some(growth) if growth.is_extrapolated => ForecastStatus::Extrapolated,
            Some(_) => ForecastStatus::Ok,
            None if request.cascade.lacks_root => ForecastStatus::NoRoot,
            None if age <= 0.0 => ForecastStatus::NotStarted,
            None if age >= horizon.min(self.max_horizon()) => ForecastStatus::Expired,
            None if self.covers(age, horizon) => ForecastStatus::NoSnapshot,
            None if self.covers(age, self.max_horizon()) => ForecastStatus::UnsupportedHorizon,
            None if age < min_age => ForecastStatus::TooYoung,
            None => ForecastStatus::TooOld,
        }
    }

    /// The maximum number of parallel jobs that `request_count` requests are divided into.
    pub fn job_count(request_count: usize) -> usize {
        request_count.div_ceil(BLOCK_SIZE)
    }

    /// Returns the growth for each request and each of its horizons, or `None` where the model does
    /// not cover the age and horizon.
    pub fn forecast_requests(
        &self,
        requests: &[ForecastRequest],
        optional_outputs: OptionalOutputs,
        task: Task,
    ) -> Result<Vec<Vec<Option<Growth>>>> {
        let block_size = match self {
            Engine::Live(_) if !optional_outputs.explanations => LIVE_BLOCK_SIZE,
            _ => BLOCK_SIZE,
        };
        let blocks: Vec<&[ForecastRequest]> = requests.chunks(block_size).collect();
        let results = task.map_subtasks(blocks.len(), |block_index, task| {
            self.forecast_block(blocks[block_index], optional_outputs, task)
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    fn forecast_block(
        &self,
        requests: &[ForecastRequest],
        optional_outputs: OptionalOutputs,
        task: Task,
    ) -> Result<Vec<Vec<Option<Growth>>>> {
        let mut covered_requests = Vec::new();
        for request in requests {
            let mut horizons = request.horizons.clone();
            horizons.retain(|&horizon| self.covers_request(request, horizon));
            if !horizons.is_empty() {
                covered_requests.push(ForecastRequest {
                    horizons,
                    ..*request
                });
            }
        }
        let mut growths = self
            .forecast_covered(&covered_requests, optional_outputs, task)?
            .into_iter();
        let mut results = Vec::with_capacity(requests.len());
        for request in requests {
            let mut next_growth = |horizon: f64| match self.covers_request(request, horizon) {
                true => growths.next(),
                false => None,
            };
            results.push(
                request
                    .horizons
                    .iter()
                    .map(|&horizon| next_growth(horizon))
                    .collect(),
            );
        }
        Ok(results)
    }

    /// Returns the growth for every horizon of every request, flattened. The model must cover them all.
    fn forecast_covered(
        &self,
        requests: &[ForecastRequest],
        optional_outputs: OptionalOutputs,
        task: Task,
    ) -> Result<Vec<Growth>> {
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        match self {
            Engine::Live(model) => {
                let results = model.forecast(requests, optional_outputs)?;
                Ok(results.into_iter().flatten().map(Growth::from).collect())
            }
            Engine::Window(window_model) => {
                let cascades: Vec<&Cascade> =
                    requests.iter().map(|request| request.cascade).collect();
                let mut growths = Vec::new();
                for (request, output) in requests.iter().zip(window_model.predict(&cascades, task)?)
                {
                    growths.extend(request.horizons.iter().map(|_| Growth::from(output)));
                }
                Ok(growths)
            }
        }
    }
}
