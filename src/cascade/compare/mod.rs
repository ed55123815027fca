//! Comparison of several models that are trained and scored on the same split.

mod bootstrap;
mod leaks;
mod table;

use std::time::Instant;

use smart_default::SmartDefault;

pub use bootstrap::{Estimate, Score};
use bootstrap::{TrialResult, bootstrap_scores};

use super::data::{Cascade, Dataset, TargetSpec, TrainingInput, find_last_event_time};
use super::forecast::Evaluation;
use super::kind::ModelKind;
use super::options::TrainOptions;
use super::training::TrainingJob;
use crate::error::ensure;
use crate::exec::Task;
use crate::metrics::{mean, squared_log_error};
use crate::{Error, Exec, Result, limits};

const TRAINING: &str = "training";
const VALIDATION: &str = "validation";
const TEST: &str = "test";

const MAX_SEED_COUNT: usize = 100;
/// With fewer test cascades, resamples vary too little for a reliable bootstrap interval.
const MIN_TEST_CASCADES: usize = 10;
/// The fraction of the reported progress that precedes the bootstrap.
const TRAINING_PROGRESS_FRACTION: f64 = 0.99;

/// Every model: the default, then those of the STDNN paper, then the simple baselines.
const DEFAULT_MODELS: [ModelKind; ModelKind::ALL.len()] = [
    ModelKind::Live,
    ModelKind::Ensemble,
    ModelKind::Stdnn,
    ModelKind::StdnnNode,
    ModelKind::StdnnPath,
    ModelKind::DeepHawkes,
    ModelKind::DeepCas,
    ModelKind::CasCn,
    ModelKind::Lis,
    ModelKind::FeaturesDeepLarge,
    ModelKind::FeaturesDeep,
    ModelKind::FeaturesLinear,
    ModelKind::Size,
];

/// Options of [`compare`].
#[derive(Clone, Debug, SmartDefault)]
pub struct CompareOptions {
    /// The training options of every model. `window` is required, and `model` is ignored.
    pub training: TrainOptions,
    /// The models to compare. Changes are relative to the first. If empty, all models are compared.
    pub models: Vec<ModelKind>,
    /// The number of seeds to train each model with, counting up from the training seed. Default 1.
    #[default(1)]
    pub seeds: usize,
}

impl CompareOptions {
    /// Creates options that compare every model at `window` and `horizon`.
    pub fn new(window: f64, horizon: f64) -> CompareOptions {
        CompareOptions {
            training: TrainOptions::new(window, horizon),
            ..CompareOptions::default()
        }
    }

    fn selected_models(&self) -> &[ModelKind] {
        if self.models.is_empty() {
            &DEFAULT_MODELS
        } else {
            &self.models
        }
    }

    fn validate(&self) -> Result<()> {
        ensure!(
            self.training.window != 0.0,
            "models are compared at one age, so give {}",
            parameter("window")
        );
        limits::validate_count("seeds", self.seeds, MAX_SEED_COUNT)?;
        for (index, model) in self.models.iter().enumerate() {
            ensure!(
                !self.models[..index].contains(model),
                "{} is named twice in {}",
                value(model.name()),
                parameter("models")
            );
        }
        self.training.validate()?;
        self.training.target_spec().validate()
    }
}

/// The scores of one model on the test cascades, averaged over the seeds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compared {
    /// The kind of model.
    pub model: ModelKind,
    /// The mean squared error in `log2(1 + increment)`.
    pub msle: Score,
    /// The median squared error.
    pub median_sle: Score,
    /// The mean duration of one training run.
    pub seconds: f64,
    /// The error message, if training or scoring failed. The model's scores are then NaN. If the first
    /// model failed, every `change` is NaN too.
    pub failure: Option<String>,
    /// The text of `failure` as typed parts, for a front end to [render](crate::Message::render).
    pub failure_message: Option<crate::Message>,
}

/// The number of reshares at the horizon of each cascade that reached it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sizes {
    /// The sizes of the training cascades.
    pub train: Vec<f64>,
    /// The sizes of the validation cascades.
    pub validation: Vec<f64>,
    /// The sizes of the test cascades that were scored.
    pub test: Vec<f64>,
}

impl Sizes {
    /// Returns the name and the sizes of each set.
    pub fn by_set(&self) -> [(&'static str, &[f64]); 3] {
        [
            (TRAINING, &self.train),
            (VALIDATION, &self.validation),
            (TEST, &self.test),
        ]
    }
}

/// The result of [`compare`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The scores of each model, in the requested order.
    pub models: Vec<Compared>,
    /// The final sizes of the cascades.
    pub sizes: Sizes,
    /// The number of test cascades that were excluded because the data ends before their horizon.
    pub too_recent: usize,
    /// The number of test cascades published before the latest training or validation cascade. A model
    /// may have learned from later data than these, which a real forecast cannot.
    pub too_early: usize,
}

/// Trains each model on `train`, with early stopping on `validation`, and scores it on `test`. A cascade
/// id that is in two of the sets is an error. The failure of one model does not stop the others.
pub fn compare(
    train: &Dataset,
    validation: &Dataset,
    test: &Dataset,
    options: &CompareOptions,
    exec: Exec,
) -> Result<Comparison> {
    options.validate()?;
    ensure!(
        !train.has_snapshots(),
        "models are compared on the same input, and only the live model reads the count snapshots in {}; \
         train and evaluate that model instead",
        parameter("train")
    );
    ensure!(
        train.covariates().is_empty(),
        "models are compared on the same input, and only the live model reads {}, got {}",
        parameter("covariates"),
        value(train.covariates().join(", "))
    );
    leaks::validate_disjoint([(TRAINING, train), (VALIDATION, validation), (TEST, test)])?;
    let training_input = TrainingInput::infer(train, Some(validation), options.training.horizon);
    let adapt_set = |set, name| {
        training_input
            .adapt_labelled_dataset(set)
            .map_err(add_set_context(name))
    };
    let train = &*adapt_set(train, TRAINING)?;
    let validation = adapt_set(validation, VALIDATION)?;
    let test = adapt_set(test, TEST)?;
    let target_spec = options.training.target_spec().align_to_grid(train.grid());

    let fitted_cascades = || train.cascades.iter().chain(&validation.cascades);
    let fitted_end = find_last_event_time(fitted_cascades());
    let test_cascades = target_spec
        .select_labelled(&test, find_last_event_time(&test.cascades))
        .map_err(add_set_context(TEST))?;
    ensure!(
        test_cascades.len() >= MIN_TEST_CASCADES,
        "bootstrap intervals need at least {MIN_TEST_CASCADES} test cascades observed up to {} ({}), found {}",
        setting("horizon"),
        text(target_spec.horizon),
        value(test_cascades.len())
    );
    let sizes = Sizes {
        train: compute_final_sizes(
            &target_spec,
            &target_spec
                .select_labelled(train, fitted_end)
                .map_err(add_set_context(TRAINING))?,
        ),
        validation: compute_final_sizes(
            &target_spec,
            &target_spec
                .select_labelled(&validation, fitted_end)
                .map_err(add_set_context(VALIDATION))?,
        ),
        test: compute_final_sizes(&target_spec, &test_cascades),
    };
    let comparison_data = ComparisonData {
        training_input: &training_input,
        train,
        validation: &validation,
        test_cascades: &test_cascades,
        options,
    };
    Ok(Comparison {
        models: exec.run_task(usize::MAX, |task| comparison_data.compare_models(task))?,
        sizes,
        too_recent: test.cascades.len() - test_cascades.len(),
        too_early: leaks::count_early_starts(&test_cascades, fitted_cascades()),
    })
}

/// Returns a function that prefixes an error with the `name` of the set that caused it.
fn add_set_context(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.with_context(format!("in the {name} set"))
}

fn compute_final_sizes(target_spec: &TargetSpec, cascades: &[&Cascade]) -> Vec<f64> {
    cascades
        .iter()
        .map(|cascade| target_spec.increment(cascade, 0.0))
        .collect()
}

/// The split and the options that every model is trained and scored with.
struct ComparisonData<'a> {
    training_input: &'a TrainingInput,
    train: &'a Dataset,
    validation: &'a Dataset,
    test_cascades: &'a [&'a Cascade],
    options: &'a CompareOptions,
}

fn mean_seconds(trials: &[TrialResult]) -> f64 {
    mean(trials.iter().map(|trial| trial.seconds))
}

impl ComparisonData<'_> {
    fn compare_models(&self, task: Task) -> Result<Vec<Compared>> {
        let models = self.options.selected_models();
        let training = task.subtask(0.0, TRAINING_PROGRESS_FRACTION);
        // Models are trained sequentially, so that each is timed with all threads.
        let mut outcomes = Vec::new();
        for (model_index, &model) in models.iter().enumerate() {
            outcomes.push(self.run_trials(model, training.nth_subtask(model_index, models.len())));
            task.check_cancelled()?;
        }
        if outcomes.iter().all(Result::is_err) {
            // Return the error of the first model.
            outcomes.remove(0)?;
        }

        let trials: Vec<&[TrialResult]> = outcomes
            .iter()
            .map(|trials| trials.as_deref().unwrap_or_default())
            .collect();
        let seed = self.options.training.seed;
        let scores = bootstrap_scores(
            &trials,
            self.test_cascades.len(),
            seed,
            task.subtask(TRAINING_PROGRESS_FRACTION, 1.0),
        )?;
        let mut rows = Vec::new();
        for ((&model, outcome), scores) in models.iter().zip(&outcomes).zip(scores) {
            rows.push(Compared {
                model,
                msle: scores.msle,
                median_sle: scores.median_sle,
                seconds: outcome.as_deref().map_or(f64::NAN, mean_seconds),
                failure: outcome.as_ref().err().map(Error::to_string),
                failure_message: outcome.as_ref().err().map(Error::to_message),
            });
        }
        Ok(rows)
    }

    fn run_trials(&self, model: ModelKind, task: Task) -> Result<Vec<TrialResult>> {
        let seed_count = self.options.seeds;
        let run_seed = |seed_index: usize| {
            let options = TrainOptions {
                model,
                seed: self.options.training.seed.wrapping_add(seed_index as u64),
                ..self.options.training
            };
            self.run_trial(&options, task.nth_subtask(seed_index, seed_count))
        };
        (0..seed_count).map(run_seed).collect()
    }

    fn run_trial(&self, options: &TrainOptions, task: Task) -> Result<TrialResult> {
        let start_time = Instant::now();
        let (model, _) = TrainingJob::new(
            self.training_input,
            self.train,
            Some(self.validation),
            options,
        )
        .run_training(task)?;
        let seconds = start_time.elapsed().as_secs_f64();
        let scores = Evaluation::compute(
            &model.engine,
            &model.target_spec,
            self.test_cascades,
            None,
            task.subtask(1.0, 1.0),
        )?;
        let outcomes = scores.outcomes.iter();
        let squared_errors =
            outcomes.map(|(prediction, actual)| squared_log_error(prediction.increment, *actual));
        Ok(TrialResult {
            squared_errors: squared_errors.collect(),
            seconds,
        })
    }
}
