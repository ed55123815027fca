//! Evaluation of a model on cascades whose growth is known.

use super::query::validate_top_count;
use super::scores::{DistributionScores, RankScores, Ranking};
use super::{Engine, Forecast, Growth, Model, Prediction};
use crate::cascade::data::{Cascade, Dataset, TargetSpec, find_last_event_time};
use crate::cascade::kind::ModelKind;
use crate::cascade::live::{ForecastRequest, OptionalOutputs};
use crate::error::ensure;
use crate::exec::Task;
use crate::metrics::{LogError, log_error, mean};
use crate::time::TimeGrid;
use crate::validate::validate_positive;
use crate::{Exec, Result};

/// By default, precision is measured on the largest cascade in every this many.
const CASCADES_PER_TOP_CASCADE: usize = 10;

/// Options of [`Model::evaluate_at`].
#[derive(Clone, Debug, Default)]
pub struct EvaluateOptions {
    /// The age to forecast from. Defaults to the model's window.
    pub age: Option<f64>,
    /// The age to forecast up to. Defaults to the model's horizon.
    pub horizon: Option<f64>,
    /// The `k` of precision at `k`. Defaults to a tenth of the cascades.
    pub top: Option<usize>,
}

/// A forecast together with the true increment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The cascade's id.
    pub id: String,
    /// The forecast, whose `cascade` is an index into the outcomes.
    pub forecast: Forecast,
    /// The true increment.
    pub actual: f64,
}

/// A model's scores.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The age that was forecast from.
    pub age: f64,
    /// The age that was forecast up to.
    pub horizon: f64,
    /// The model's errors.
    pub error: LogError,
    /// The mean of the predicted minus the true `log2(1 + increment)`.
    pub bias: f64,
    /// The fraction of true increments that lie inside their interval.
    pub coverage: f64,
    /// The scores of the predictive distributions, if the model provides them.
    pub distribution: Option<DistributionScores>,
    /// The scores of the model's ranking of the cascades.
    pub ranking: Ranking,
    /// The errors of the `size` and `features-linear` baselines, trained on the same data.
    pub baselines: [(ModelKind, LogError); 2],
    /// Each scored cascade's prediction and true increment.
    pub outcomes: Vec<(Prediction, f64)>,
    /// Each scored cascade's id, complete forecast and true increment.
    pub details: Vec<Outcome>,
    /// The number of cascades that were excluded because the data ends before their horizon.
    pub too_recent: usize,
    /// The number of cascades that were excluded because they have no count snapshot before `age`.
    pub unobserved_count: usize,
}

impl Evaluation {
    /// Scores `engine` on `cascades`. The engine must cover `target_spec`.
    pub(crate) fn compute(
        engine: &Engine,
        target_spec: &TargetSpec,
        cascades: &[&Cascade],
        top: Option<usize>,
        task: Task,
    ) -> Result<Evaluation> {
        let details = compute_outcomes(engine, target_spec, cascades, task)?;
        let growths = details
            .iter()
            .filter_map(|outcome| outcome.forecast.growth.as_ref());
        let growths: Vec<&Growth> = growths.collect();
        let actual: Vec<f64> = details.iter().map(|outcome| outcome.actual).collect();
        let cases = || growths.iter().zip(actual.iter().copied());
        let compute_error = |increment: fn(&&Growth) -> f64| {
            log_error(&growths.iter().map(increment).collect::<Vec<_>>(), &actual)
        };
        let ratios = cases().map(|(growth, actual)| (1.0 + growth.increment) / (1.0 + actual));
        let is_covered =
            cases().map(|(growth, actual)| (growth.low..=growth.high).contains(&actual));
        let distributions: Option<Vec<_>> = cases()
            .map(|(growth, actual)| Some((growth.distribution.as_ref()?, actual)))
            .collect();
        let prediction = |Outcome {
                              forecast, actual, ..
                          }: &Outcome| {
            (
                Prediction::new(forecast.observed, forecast.growth.as_ref(), forecast.status),
                *actual,
            )
        };
        Ok(Evaluation {
            age: target_spec.window,
            horizon: target_spec.horizon,
            error: compute_error(|growth| growth.increment)?,
            bias: mean(ratios.map(f64::log2)),
            coverage: mean(is_covered.map(f64::from)),
            distribution: distributions.as_deref().map(DistributionScores::new),
            ranking: compute_ranking(&details, top),
            baselines: [
                (
                    ModelKind::Size,
                    compute_error(|growth| growth.size_baseline)?,
                ),
                (
                    ModelKind::FeaturesLinear,
                    compute_error(|growth| growth.linear_baseline)?,
                ),
            ],
            outcomes: details.iter().map(prediction).collect(),
            too_recent: 0,
            unobserved_count: 0,
            details,
        })
    }
}

fn compute_outcomes(
    engine: &Engine,
    target_spec: &TargetSpec,
    cascades: &[&Cascade],
    task: Task,
) -> Result<Vec<Outcome>> {
    let mut requests = Vec::with_capacity(cascades.len());
    for cascade in cascades {
        requests.push(ForecastRequest {
            cascade,
            age: target_spec.window,
            horizons: vec![target_spec.horizon],
        });
    }
    let optional_outputs = OptionalOutputs {
        explanations: false,
        baselines: true,
    };
    let growths = engine
        .forecast_requests(&requests, optional_outputs, task)?
        .into_iter()
        .flatten();
    let outcome = |(cascade_index, growth): (usize, Option<Growth>)| Outcome {
        id: cascades[cascade_index].id.clone(),
        forecast: Forecast {
            cascade: cascade_index,
            age: target_spec.window,
            horizon: target_spec.horizon,
            observed: cascades[cascade_index].reshares_before(target_spec.window),
            status: engine.classify_result(
                &requests[cascade_index],
                target_spec.horizon,
                growth.as_ref(),
            ),
            growth,
        },
        actual: target_spec.increment(cascades[cascade_index], target_spec.window),
    };
    Ok(growths.enumerate().map(outcome).collect())
}

fn compute_ranking(outcomes: &[Outcome], top: Option<usize>) -> Ranking {
    let outcome_count = outcomes.len();
    let top = top
        .unwrap_or(outcome_count.div_ceil(CASCADES_PER_TOP_CASCADE))
        .min(outcome_count);
    let column = |value: fn(&Outcome) -> f64| outcomes.iter().map(value).collect::<Vec<_>>();
    let observed = column(|outcome| outcome.forecast.observed as f64);
    let expected = column(|outcome| outcome.forecast.expected_size());
    let actual = column(|outcome| outcome.forecast.observed as f64 + outcome.actual);
    Ranking {
        top,
        model: RankScores::new(&expected, &actual, top),
        by_size: RankScores::new(&observed, &actual, top),
    }
}

impl Model {
    /// Scores the model at its window and horizon, on the cascades of `data` that have reached the
    /// horizon. Labels are computed as in training.
    pub fn evaluate(&self, data: &Dataset, exec: Exec) -> Result<Evaluation> {
        self.evaluate_at(data, &EvaluateOptions::default(), exec)
    }

    /// Scores the model like [`Self::evaluate`], at any age and horizon that it covers.
    pub fn evaluate_at(
        &self,
        data: &Dataset,
        options: &EvaluateOptions,
        exec: Exec,
    ) -> Result<Evaluation> {
        if let Some(top) = options.top {
            validate_top_count("top", top)?;
        }
        let data = self.training_input().adapt_labelled_dataset(data)?;
        let target_spec = self.resolve_target_spec(options, data.grid())?;
        // Data may validly have no event past a late age. Only having none past the model's window
        // indicates truncation.
        let earliest_spec = TargetSpec {
            window: target_spec.window.min(self.window()),
            ..target_spec
        };
        let labelled =
            earliest_spec.select_labelled(&data, find_last_event_time(&data.cascades))?;
        let cascades = target_spec.select_observed(&labelled, "age")?;
        let mut evaluation = exec.run_task(Engine::job_count(cascades.len()), |task| {
            Evaluation::compute(&self.engine, &target_spec, &cascades, options.top, task)
        })?;
        evaluation.too_recent = data.cascades.len() - labelled.len();
        evaluation.unobserved_count = labelled.len() - cascades.len();
        Ok(evaluation)
    }

    fn resolve_target_spec(
        &self,
        options: &EvaluateOptions,
        grid: Option<TimeGrid>,
    ) -> Result<TargetSpec> {
        let age = options.age.unwrap_or(self.window());
        let horizon = options.horizon.unwrap_or(self.horizon());
        validate_positive("age", age)?;
        validate_positive("horizon", horizon)?;
        let [age, horizon] = [age, horizon].map(|age| grid.map_or(age, |grid| grid.round_up(age)));
        ensure!(
            horizon > age,
            "{} ({}) must be greater than {} ({age})",
            parameter("horizon"),
            value(horizon),
            setting("age")
        );
        let (min_age, max_age) = self.ages().into_inner();
        let model_horizon = self.horizon();
        ensure!(
            self.covers(age, horizon),
            "training did not cover growth from {} ({}) to {} ({horizon}); the model's ages are \
         {min_age} to {max_age}, and its horizon is {model_horizon}",
            parameter("age"),
            value(age),
            setting("horizon")
        );
        ensure!(
            !self.target_spec.label_from_count || horizon == model_horizon,
            "{} must be {model_horizon}, since the counts are sizes at the model's horizon, got {}",
            parameter("horizon"),
            value(horizon)
        );
        Ok(TargetSpec {
            window: age,
            horizon,
            ..self.target_spec
        })
    }

    /// Makes [`Self::evaluate`] take final sizes from the stated counts, even if training did not.
    pub fn label_from_count(&mut self) {
        self.target_spec.label_from_count = true;
    }
}
