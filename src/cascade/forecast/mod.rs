//! A trained model of either family, and prediction with it.

mod engine;
mod evaluate;
mod periods;
mod query;
mod ranking;
mod scores;
mod status;
mod table;

pub use engine::Growth;
pub(crate) use engine::{Engine, HIGH_LEVEL, LOW_LEVEL};
pub use evaluate::{EvaluateOptions, Evaluation, Outcome};
pub(crate) use periods::ScoredForecast;
pub use periods::{PeriodScores, Scores};
pub(crate) use query::validate_top_count;
pub use query::{Forecast, ForecastOptions, largest};
pub use ranking::RankBy;
pub use scores::{Calibration, DistributionScores, RankScores, Ranking};
pub use status::ForecastStatus;
pub use table::{Column, ColumnOptions, TextColumn, forecast_columns, forecast_text_columns};

use std::sync::Arc;

use super::data::{
    Cascade, Dataset, InputProfile, InputSchema, TargetSpec, TrainingInput, find_last_event_time,
};
use super::kind::ModelKind;
use super::learners::Member;
use super::live::{ForecastRequest, OptionalOutputs};
use crate::optimize::minibatch::Epoch;
use crate::topics::Topics;
use crate::validate::validate_positive;
use crate::{Exec, Result};

/// The forecast for one cascade, at the model's window and horizon.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The number of reshares observed so far. The root's post is not a reshare.
    pub observed: usize,
    /// The point forecast of further reshares before the horizon: `2^y − 1`, where `y` is the expected
    /// `log2(1 + increment)`. NaN, like the interval, if the model does not cover the cascade's age.
    pub increment: f64,
    /// Lower end of the 80% interval.
    pub low: f64,
    /// Upper end of the 80% interval.
    pub high: f64,
    /// Why there is no forecast, or whether it extrapolates.
    pub status: ForecastStatus,
}

impl Prediction {
    fn new(observed: usize, growth: Option<&Growth>, status: ForecastStatus) -> Prediction {
        Prediction {
            observed,
            increment: growth.map_or(f64::NAN, |growth| growth.increment),
            low: growth.map_or(f64::NAN, |growth| growth.low),
            high: growth.map_or(f64::NAN, |growth| growth.high),
            status,
        }
    }
}

/// A summary of a model's training.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The kind of model.
    pub kind: ModelKind,
    /// The length in seconds of the training file's time unit, if it was known.
    pub time_unit: Option<f64>,
    /// The number of training cascades.
    pub train: usize,
    /// The number of validation cascades.
    pub validation: usize,
    /// The number of cascades that had not reached the horizon when the data ends. The live model
    /// trains on their observed part, and the other models exclude them.
    pub too_recent: usize,
    /// The MSLE on the validation cascades of the learners that were not fitted to them.
    pub validation_msle: f64,
    /// The learning curve of each network.
    pub curves: Vec<Vec<Epoch>>,
    pub(crate) input_schema: InputSchema,
    pub(crate) input_profile: Arc<InputProfile>,
}

/// A trained model. Any number of threads can predict with it concurrently.
#[derive(Clone, Debug)]
pub struct Model {
    summary: Summary,
    pub(crate) target_spec: TargetSpec,
    pub(crate) engine: Engine,
}

impl Model {
    /// Assembles a model. Fails if a part is invalid.
    pub(crate) fn new(summary: Summary, target_spec: TargetSpec, engine: Engine) -> Result<Model> {
        if let Some(unit) = summary.time_unit {
            validate_positive("time_unit", unit)?;
        }
        target_spec.validate()?;
        engine.validate()?;
        Ok(Model {
            summary,
            target_spec,
            engine,
        })
    }

    pub(crate) fn with_input_profile(mut self, profile: InputProfile) -> Model {
        self.summary.input_profile = Arc::new(profile);
        self
    }

    /// The summary of the model's training.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The age that [`Self::predict`] and [`Self::evaluate`] use.
    pub fn window(&self) -> f64 {
        self.target_spec.window
    }

    /// The greatest age that the model forecasts up to.
    pub fn horizon(&self) -> f64 {
        self.target_spec.horizon
    }

    /// The range of ages that the model can forecast from.
    pub fn ages(&self) -> std::ops::RangeInclusive<f64> {
        self.engine.supported_ages()
    }

    /// Whether training covered the growth from `age` to `horizon`.
    pub fn covers(&self, age: f64, horizon: f64) -> bool {
        self.engine.covers(age, horizon)
    }

    /// Whether the model was trained on count snapshots instead of events. It accepts only that kind of input.
    pub fn reads_snapshots(&self) -> bool {
        self.summary.input_schema.has_snapshots
    }

    /// Whether the training cascades had rows for their roots. A cascade without one then has no forecast, and is
    /// excluded from training and evaluation.
    pub fn requires_roots(&self) -> bool {
        self.summary.input_profile.requires_roots
    }

    /// The resolution of the training data's ages, if its timestamps were coarse, as years or dates can be. Each such
    /// timestamp denotes the interval of this length that starts at it.
    pub fn time_step(&self) -> Option<f64> {
        self.summary.input_schema.grid.map(|grid| grid.step)
    }

    /// Counts the cascades of `data` that have not reached `age` when it ends, under the model's [`Self::time_step`].
    pub fn count_younger_cascades(&self, data: &Dataset, age: f64) -> Result<usize> {
        Ok(self.training_input().adapt_dataset(data)?.younger_than(age))
    }

    /// The names of the covariates that input cascades must have.
    pub fn covariates(&self) -> Vec<String> {
        let Engine::Live(model) = &self.engine else {
            return Vec::new();
        };
        let encoders = model.extractor.covariates.iter();
        encoders.map(|encoder| encoder.name.clone()).collect()
    }

    /// The inferred type of each of [`Self::covariates`]: `numbers`, `categories` or `text`.
    pub fn covariate_kinds(&self) -> Vec<&'static str> {
        let Engine::Live(model) = &self.engine else {
            return Vec::new();
        };
        let encoders = model.extractor.covariates.iter();
        encoders.map(|encoder| encoder.kind.name()).collect()
    }

    /// The model's structural topics, if it uses any.
    pub fn topics(&self) -> Option<&Topics> {
        match &self.engine {
            Engine::Window(window_model) => window_model.sample_builder.node_encoder.topics(),
            Engine::Live(_) => None,
        }
    }

    /// For each network that pools over time, the mean magnitude of its decay weights in each bin,
    /// starting with the most recent bin.
    pub fn decay(&self) -> Result<Vec<Vec<f64>>> {
        let Engine::Window(window_model) = &self.engine else {
            return Ok(Vec::new());
        };
        let decay_profile = |member: &Member| match member {
            Member::Network(network) => network.decay_profile(),
            _ => None,
        };
        Ok(window_model
            .members
            .iter()
            .filter_map(decay_profile)
            .collect())
    }

    /// Predicts like [`Self::predict_dataset`], for `cascades` whose collection ended at their last event.
    pub fn predict(&self, cascades: &[Cascade], exec: Exec) -> Result<Vec<Prediction>> {
        let cascades = self.training_input().adapt_cascades(cascades, None)?;
        self.predict_until(&cascades, find_last_event_time(cascades.iter()), exec)
    }

    /// Predicts the growth of each cascade from its events before the end of the window. A cascade
    /// that is younger than the window when the data ends is predicted from its age at that time.
    pub fn predict_dataset(&self, data: &Dataset, exec: Exec) -> Result<Vec<Prediction>> {
        let data = self.training_input().adapt_dataset(data)?;
        self.predict_until(&data.cascades, data.collection_end(), exec)
    }

    pub(crate) fn training_input(&self) -> TrainingInput {
        TrainingInput {
            schema: self.summary.input_schema,
            time_unit: self.summary.time_unit,
            horizon: self.horizon(),
            profile: self.summary.input_profile.clone(),
        }
    }

    /// Predicts the growth of `cascades` whose collection ended at time `end`.
    fn predict_until(&self, cascades: &[Cascade], end: f64, exec: Exec) -> Result<Vec<Prediction>> {
        let mut requests = Vec::with_capacity(cascades.len());
        for cascade in cascades {
            requests.push(ForecastRequest {
                cascade,
                age: cascade.inclusive_age_at(end).min(self.window()),
                horizons: vec![self.horizon()],
            });
        }
        let growths_by_request = exec.run_task(Engine::job_count(requests.len()), |task| {
            self.engine
                .forecast_requests(&requests, OptionalOutputs::default(), task)
        })?;
        let to_prediction = |(request, growths): (&ForecastRequest, &Vec<Option<Growth>>)| {
            let growth = growths[0].as_ref();
            Prediction::new(
                request.cascade.reshares_before(request.age),
                growth,
                self.engine.classify_result(request, self.horizon(), growth),
            )
        };
        Ok(requests
            .iter()
            .zip(&growths_by_request)
            .map(to_prediction)
            .collect())
    }
}
