//! Training a model of either family.

use super::data::{Cascade, Dataset, TargetSpec, TrainingInput};
use super::forecast::{Engine, Evaluation, Model, Summary};
use super::kind::ModelKind;
use super::live::training::{self as live, CascadeFolds, VALIDATION_FOLD};
use super::options::TrainOptions;
use super::window::training as window;
use crate::error::ensure;
use crate::exec::Task;
use crate::optimize::minibatch::Epoch;
use crate::{Exec, Result};

/// Trains a cascade model.
///
/// `validation` is used for early stopping and for scoring. If it is `None`, the latest 15% of the
/// cascades in `data` that reached the horizon are used. The default model also learns from cascades
/// that have not reached the horizon, and from covariates. The other models skip such cascades and
/// reject covariates and count snapshots.
///
/// ```
/// use cascadence::Exec;
/// use cascadence::cascade::{ModelKind, SimulateOptions, TrainOptions, simulate, train};
///
/// let data = simulate(&SimulateOptions { cascades: 60, ..Default::default() })?;
/// // Observe the first hour, and predict the growth up to an age of one day.
/// let options = TrainOptions {
///     model: ModelKind::FeaturesLinear,
///     ..TrainOptions::new(3600.0, 86_400.0)
/// };
/// let model = train(&data, None, &options, Exec::default())?;
///
/// let prediction = model.predict(&data.cascades[..1], Exec::default())?[0];
/// assert!(prediction.low <= prediction.increment && prediction.increment <= prediction.high);
/// # Ok::<(), cascadence::Error>(())
/// ```
pub fn train(
    data: &Dataset,
    validation: Option<&Dataset>,
    options: &TrainOptions,
    exec: Exec,
) -> Result<Model> {
    let (model, _) = train_and_validate(data, validation, options, exec)?;
    Ok(model)
}

/// Trains a model like [`train`], and also returns its scores on the validation cascades. Only learners
/// that were not fitted to those cascades are scored.
pub fn train_and_validate(
    data: &Dataset,
    validation: Option<&Dataset>,
    options: &TrainOptions,
    exec: Exec,
) -> Result<(Model, Evaluation)> {
    options.validate()?;
    let training_input = TrainingInput::infer(data, validation, options.horizon);
    let data = training_input.adapt_labelled_dataset(data)?;
    let validation = validation
        .map(|set| training_input.adapt_labelled_dataset(set))
        .transpose()?;
    let job = TrainingJob::new(&training_input, &data, validation.as_deref(), options);
    exec.run_task(usize::MAX, |task| job.run_training(task))
}

pub(super) struct TrainingJob<'a> {
    training_input: &'a TrainingInput,
    data: &'a Dataset,
    validation: Option<&'a Dataset>,
    options: &'a TrainOptions,
    target_spec: TargetSpec,
}

/// The number of cascades in each role.
struct CascadeCounts {
    train: usize,
    validation: usize,
    too_recent: usize,
}

impl<'a> TrainingJob<'a> {
    /// `options` must be validated, and both data sets must be adapted to `training_input`.
    pub fn new(
        training_input: &'a TrainingInput,
        data: &'a Dataset,
        validation: Option<&'a Dataset>,
        options: &'a TrainOptions,
    ) -> Self {
        let mut target_spec = options.target_spec().align_to_grid(data.grid());
        if options.window == 0.0 && data.has_snapshots() {
            target_spec.window = live::compute_snapshot_window(data, options.horizon);
        }
        TrainingJob {
            training_input,
            data,
            validation,
            options,
            target_spec,
        }
    }

    pub fn run_training(&self, task: Task) -> Result<(Model, Evaluation)> {
        match self.options.model {
            ModelKind::Live => self.train_live(task),
            _ => self.train_single_window(task),
        }
    }

    fn train_live(&self, task: Task) -> Result<(Model, Evaluation)> {
        self.target_spec.validate()?;
        let range = live::infer_supported_range(self.data, &self.target_spec);
        let folds =
            CascadeFolds::new(self.data, self.validation, &self.target_spec, range.min_age)?;
        let validation = folds.collect_validation_cascades();
        self.target_spec.select_observed(&validation, "window")?;
        let trainer = live::LiveTrainer {
            folds: &folds,
            target_spec: self.target_spec,
            range,
            has_snapshots: self.data.has_snapshots(),
            covariates: self.data.covariates(),
            max_epochs: self.options.epochs,
            learning_rate: self.options.learning_rate,
            seed: self.options.seed,
        };
        let mut trained = trainer.train_model(task)?;

        let counts = CascadeCounts {
            train: folds.cascades.len() - validation.len(),
            validation: validation.len(),
            too_recent: folds.incomplete_count,
        };
        // Score only the ensemble that held out the validation cascades.
        let mut other_ensembles = trained.model.ensembles;
        trained.model.ensembles = other_ensembles.split_off(VALIDATION_FOLD);
        let mut engine = Engine::Live(Box::new(trained.model));
        let scores = self.evaluate_engine(&engine, &validation, &counts, task)?;
        if let Engine::Live(model) = &mut engine {
            model.ensembles.splice(..0, other_ensembles);
        }
        self.build_model(engine, scores, counts, trained.curves)
    }

    fn train_single_window(&self, task: Task) -> Result<(Model, Evaluation)> {
        ensure!(
            !self.data.has_snapshots(),
            "only the live model supports count snapshots, but {} is {}",
            parameter("model"),
            value(self.options.model.name())
        );
        ensure!(
            self.data.covariates().is_empty(),
            "only the live model supports covariates, but {} is {}",
            parameter("model"),
            value(self.options.model.name())
        );
        let split = window::DataSplit::new(self.data, self.validation, &self.target_spec)?;
        let counts = CascadeCounts {
            train: split.train.len(),
            validation: split.validation.len(),
            too_recent: split.incomplete_count,
        };
        let aligned_options = TrainOptions {
            window: self.target_spec.window,
            horizon: self.target_spec.horizon,
            ..*self.options
        };
        let trainer = window::WindowTrainer::new(&aligned_options, &split);
        let validated = trainer.fit_and_validate(task)?;
        let engine = Engine::Window(Box::new(validated.window_model.clone()));
        let scores =
            self.evaluate_engine(&engine, &split.validation, &counts, task.subtask(0.0, 0.0))?;
        let trained = trainer.refit(validated, task)?;
        let engine = Engine::Window(Box::new(trained.window_model));
        self.build_model(engine, scores, counts, trained.curves)
    }

    fn evaluate_engine(
        &self,
        engine: &Engine,
        validation: &[&Cascade],
        counts: &CascadeCounts,
        task: Task,
    ) -> Result<Evaluation> {
        let observed = self.target_spec.select_observed(validation, "window")?;
        let mut scores = Evaluation::compute(engine, &self.target_spec, &observed, None, task)?;
        scores.unobserved_count = validation.len() - observed.len();
        scores.too_recent = counts.too_recent;
        Ok(scores)
    }

    fn build_model(
        &self,
        engine: Engine,
        scores: Evaluation,
        counts: CascadeCounts,
        curves: Vec<Vec<Epoch>>,
    ) -> Result<(Model, Evaluation)> {
        let summary = Summary {
            kind: self.options.model,
            time_unit: self.data.time_unit,
            train: counts.train,
            validation: counts.validation,
            too_recent: counts.too_recent,
            validation_msle: scores.error.msle,
            curves,
            input_schema: self.training_input.schema,
            input_profile: self.training_input.profile.clone(),
        };
        Ok((Model::new(summary, self.target_spec, engine)?, scores))
    }
}
