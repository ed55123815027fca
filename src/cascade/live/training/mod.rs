//! Training the live model.
//!
//! The cascades are split by time into folds, and the validation cascades are the last fold. An
//! ensemble is fitted without each fold, and the model is the mean of the ensembles. The quantile model
//! is then fitted to their out-of-fold residuals.

mod calibration;
mod ensemble;
mod examples;
mod folds;
mod history;
mod reduction;
mod seasonality;

pub use folds::{CascadeFolds, VALIDATION_FOLD};

use calibration::calibrate_means;
use ensemble::{EnsembleOptions, FittedEnsemble, LabelledRows, fit_ensemble};
use examples::{TrainingExample, build_rows, sample_examples};
use history::HistoryBuilder;
use reduction::{ScreeningSample, fit_reduction};
use seasonality::fit_daily_profile;

use super::LiveModel;
use super::features::LiveFeatureExtractor;
use super::features::covariates::CovariateEncoder;
use super::growth::cumulative_max;
use super::learners::age_ridge::{AgeRidge, AgeRidgeEquations, AnchorGrid};
use super::learners::fold_ensemble::FoldEnsemble;
use super::learners::rows::{FeatureRows, KnotTarget};
use super::quantiles::{OutOfFoldForecasts, QuantileModel};
use super::range::{ByKnot, KNOT_COUNT, SupportedRange};
use super::tuning::TUNING;
use crate::cascade::data::{Dataset, Observed, TargetSpec};
use crate::cascade::features::{FeatureGroup, FeatureSelection, FeatureWriter, LOG_SIZE};
use crate::exec::Task;
use crate::optimize::minibatch::Epoch;
use crate::{Result, limits, random};

/// The window of a model whose options specify none.
pub fn compute_default_window(horizon: f64) -> f64 {
    TUNING.data.default_window_fraction * horizon
}

/// The window of a model of count snapshots whose options specify none: the first multiple of the default
/// window before which most cascades of `data` have a snapshot.
pub fn compute_snapshot_window(data: &Dataset, horizon: f64) -> f64 {
    let step = compute_default_window(horizon);
    let windows = (1..).map(|multiple| f64::from(multiple) * step);
    let is_observed = |window: &f64| {
        let cascades = data.cascades.iter();
        2 * cascades
            .filter(|cascade| cascade.is_observed_before(*window))
            .count()
            > data.cascades.len()
    };
    windows
        .take_while(|&window| window + step / 2.0 < horizon)
        .find(is_observed)
        .unwrap_or(step)
}

/// The ages and horizons for which `data` has labels.
pub fn infer_supported_range(data: &Dataset, target_spec: &TargetSpec) -> SupportedRange {
    let tuning = &TUNING.data;
    let TargetSpec {
        window,
        horizon,
        label_from_count,
    } = *target_spec;
    let min_age =
        (tuning.min_age_horizon_fraction * horizon).min(tuning.min_age_window_fraction * window);
    // If labels come from counts, the events may end at any age from the window on.
    let last_ages = data
        .cascades
        .iter()
        .filter_map(|cascade| cascade.last_age());
    let last_event_age = last_ages.fold(window, f64::max);
    let final_only = label_from_count && last_event_age < horizon;
    SupportedRange {
        min_age: data.grid().map_or(min_age, |grid| grid.step / 2.0),
        grid: data.grid(),
        max_age: if final_only { last_event_age } else { horizon },
        horizon,
        final_only,
    }
}

pub struct LiveTrainer<'a> {
    pub folds: &'a CascadeFolds<'a>,
    pub target_spec: TargetSpec,
    pub range: SupportedRange,
    pub has_snapshots: bool,
    pub covariates: Vec<String>,
    pub max_epochs: usize,
    pub learning_rate: Option<f64>,
    pub seed: u64,
}

pub struct TrainedLiveModel {
    pub model: LiveModel,
    /// The learning curves of the networks that hold out [`VALIDATION_FOLD`].
    pub curves: Vec<Vec<Epoch>>,
}

/// The fitted feature pipeline, and its row for each training example.
struct PreparedData {
    extractor: LiveFeatureExtractor,
    features: FeatureSelection,
    labelled: LabelledRows,
}

/// The intrinsic features of each example, and the prediction of a ridge regression on them.
struct PilotFit {
    raw_features: Vec<Vec<f64>>,
    predictions: Vec<ByKnot>,
}

fn collect_targets(examples: &[TrainingExample]) -> Vec<KnotTarget> {
    examples.iter().map(|example| example.target).collect()
}

impl LiveTrainer<'_> {
    pub fn train_model(&self, task: Task) -> Result<TrainedLiveModel> {
        let examples = sample_examples(
            &self.folds.cascades,
            &self.target_spec,
            &self.range,
            self.seed,
        );
        let data = self.prepare_data(&examples, task.subtask(0.0, 0.15))?;

        let mut fitted = task
            .subtask(0.15, 0.9)
            .map_subtasks(VALIDATION_FOLD + 1, |fold_index, task| {
                self.fit_without_fold(fold_index, &examples, &data.labelled, task)
            })?;
        let curves = std::mem::take(&mut fitted[VALIDATION_FOLD].curves);
        let ensembles: Vec<FoldEnsemble> = fitted.into_iter().map(|fit| fit.ensemble).collect();

        let model = LiveModel {
            quantile_model: self.fit_quantile_model(
                &ensembles,
                &examples,
                &data,
                task.subtask(0.9, 1.0),
            )?,
            size_baseline: self.fit_size_baseline(&data)?,
            extractor: data.extractor,
            features: data.features,
            ensembles,
        };
        Ok(TrainedLiveModel { model, curves })
    }

    fn observe_example(&self, example: &TrainingExample) -> Observed<'_> {
        self.folds.cascades[example.cascade_index]
            .cascade
            .observe(example.age)
    }

    fn fit_extractor(&self, task: Task) -> Result<LiveFeatureExtractor> {
        let cascades = &self.folds.cascades;
        let observations = cascades
            .iter()
            .map(|censored| censored.cascade.observe(censored.censoring_age));
        let observations: Vec<Observed> = observations.collect();
        limits::validate_covariate_count(self.covariates.len())?;
        let covariates = task.map(self.covariates.len(), |covariate_index| {
            task.check_cancelled()?;
            let name = &self.covariates[covariate_index];
            let observations: Vec<Observed> = observations
                .iter()
                .map(|observed| observed.narrow_covariates(covariate_index, name))
                .collect();
            let encoder = CovariateEncoder::fit(name, &observations)?;
            for (censored, observed) in cascades.iter().zip(&observations) {
                encoder.validate_values(&censored.cascade.id, observed)?;
            }
            Ok(encoder)
        })?;
        LiveFeatureExtractor::new(
            self.has_snapshots,
            self.range,
            fit_daily_profile(&observations)?,
            covariates,
        )
    }

    fn fit_ridge(
        &self,
        rows: &FeatureRows,
        targets: &[KnotTarget],
        penalty: f64,
    ) -> Result<AgeRidge> {
        AgeRidgeEquations::new(AnchorGrid::from_range(&self.range), rows, targets).solve(penalty)
    }

    /// Extracts the intrinsic features of `examples`, and fits a ridge regression to them.
    fn fit_pilot(
        &self,
        extractor: &LiveFeatureExtractor,
        examples: &[TrainingExample],
        task: Task,
    ) -> Result<PilotFit> {
        let raw_features = task.map(examples.len(), |index| {
            task.report_progress(index, examples.len())?;
            let observed = self.observe_example(&examples[index]);
            Ok(FeatureWriter::collect_values(|writer| {
                extractor.write_intrinsic_features(&observed, writer)
            }))
        })?;
        let features = FeatureSelection::fit(extractor, &raw_features).without_constants();
        let rows = build_rows(examples, &raw_features, &features, &self.range);
        let ridge = self.fit_ridge(
            &rows,
            &collect_targets(examples),
            TUNING.ridge.pilot_penalty,
        )?;
        Ok(PilotFit {
            predictions: ridge.predict(&rows),
            raw_features,
        })
    }

    /// Gives `extractor` a reduction of its covariates, and returns the out-of-fold summary of each cascade.
    fn reduce_covariates(
        &self,
        extractor: &mut LiveFeatureExtractor,
        examples: &[TrainingExample],
        task: Task,
    ) -> Result<Vec<f64>> {
        let get_distance =
            |example: &TrainingExample| (example.age / self.target_spec.window).ln().abs();
        let mut nearest_examples = examples.to_vec();
        nearest_examples.sort_by(|a, b| {
            let by_cascade = a.cascade_index.cmp(&b.cascade_index);
            by_cascade.then(get_distance(a).total_cmp(&get_distance(b)))
        });
        nearest_examples.dedup_by_key(|example| example.cascade_index);

        let mut pilot_extractor = extractor.clone();
        pilot_extractor.covariates.clear();
        let pilot = self.fit_pilot(&pilot_extractor, &nearest_examples, task)?;
        let create_sample = |(example, prediction): (&TrainingExample, &ByKnot)| {
            let last_knot = example.target.observed_count - 1;
            ScreeningSample {
                observed: self.observe_example(example),
                fold_index: self.folds.cascades[example.cascade_index].fold_index,
                residual: example.target.compute_residuals(prediction)[last_knot].into(),
            }
        };
        let samples = nearest_examples
            .iter()
            .zip(&pilot.predictions)
            .map(create_sample);
        let fitted = fit_reduction(extractor, &Vec::from_iter(samples), task)?;
        extractor.reduction = Some(fitted.reduction);

        let mut summaries = vec![f64::NAN; self.folds.cascades.len()];
        for (example, summary) in nearest_examples.iter().zip(fitted.out_of_fold_summaries) {
            summaries[example.cascade_index] = summary;
        }
        Ok(summaries)
    }

    /// Computes the features in two passes, because the history stores the residuals of a pilot
    /// regression on the intrinsic features.
    fn prepare_data(&self, examples: &[TrainingExample], task: Task) -> Result<PreparedData> {
        let mut extractor = self.fit_extractor(task)?;
        let covariate_summaries = (self.covariates.len() > TUNING.covariates.max_selected)
            .then(|| self.reduce_covariates(&mut extractor, examples, task.subtask(0.0, 0.0)))
            .transpose()?;
        let PilotFit {
            mut raw_features,
            predictions: pilot_predictions,
        } = self.fit_pilot(&extractor, examples, task.subtask(0.0, 0.5))?;

        let history_builder = HistoryBuilder {
            cascades: &self.folds.cascades,
            target_spec: &self.target_spec,
            extractor: &extractor,
        };
        let history = history_builder.build_history(examples, &pilot_predictions)?;
        let clock = history_builder.create_clock();
        task.for_each_mut(&mut raw_features, |index, values| {
            task.check_cancelled()?;
            let example = &examples[index];
            let observed = self.observe_example(example);
            let history_view =
                history.view_at(clock(example.cascade_index, example.age), &observed);
            values.extend(FeatureWriter::collect_values(|writer| {
                extractor.write_history_features(&observed, history_view, writer)
            }));
            if let Some(summaries) = &covariate_summaries {
                values.push(summaries[example.cascade_index]);
            }
            Ok(())
        })?;
        drop(clock);
        extractor.history = history;

        let features = FeatureSelection::fit(&extractor, &raw_features).without_constants();
        let rows = build_rows(examples, &raw_features, &features, &self.range);
        Ok(PreparedData {
            extractor,
            features,
            labelled: LabelledRows {
                rows,
                targets: collect_targets(examples),
            },
        })
    }

    /// The indices of the examples in fold `fold_index`.
    fn find_fold_examples(&self, fold_index: usize, examples: &[TrainingExample]) -> Vec<usize> {
        let is_in_fold = |&index: &usize| {
            self.folds.cascades[examples[index].cascade_index].fold_index == fold_index
        };
        (0..examples.len()).filter(is_in_fold).collect()
    }

    fn fit_without_fold(
        &self,
        fold_index: usize,
        examples: &[TrainingExample],
        labelled: &LabelledRows,
        task: Task,
    ) -> Result<FittedEnsemble> {
        let is_training_example = |&index: &usize| {
            let censored = &self.folds.cascades[examples[index].cascade_index];
            // Cascades censored before the horizon were published after the validation cascades.
            let leaks_future =
                fold_index == VALIDATION_FOLD && censored.censoring_age < self.target_spec.horizon;
            censored.fold_index != fold_index && !leaks_future
        };
        let train_indices: Vec<usize> = (0..examples.len()).filter(is_training_example).collect();
        let validation = labelled.select_rows(&self.find_fold_examples(fold_index, examples));
        let options = EnsembleOptions {
            grid: AnchorGrid::from_range(&self.range),
            max_epochs: self.max_epochs,
            learning_rate: self.learning_rate,
            seed: random::derive_seed(self.seed, 1 + fold_index as u64),
        };
        fit_ensemble(
            labelled.select_rows(&train_indices),
            &validation,
            options,
            task,
        )
    }

    fn fit_quantile_model(
        &self,
        ensembles: &[FoldEnsemble],
        examples: &[TrainingExample],
        data: &PreparedData,
        task: Task,
    ) -> Result<QuantileModel> {
        let LabelledRows { rows, targets } = &data.labelled;
        let mut point_forecasts = vec![[0.0; KNOT_COUNT]; examples.len()];
        for (fold_index, ensemble) in ensembles.iter().enumerate() {
            let row_indices = self.find_fold_examples(fold_index, examples);
            let predictions = ensemble.predict(&rows.select_rows(&row_indices))?;
            for (row_index, prediction) in row_indices.into_iter().zip(predictions) {
                point_forecasts[row_index] = cumulative_max(prediction);
            }
        }
        let cascade_indices: Vec<usize> = examples
            .iter()
            .map(|example| example.cascade_index)
            .collect();
        let forecasts = OutOfFoldForecasts {
            features: &rows.features,
            point_forecasts: &point_forecasts,
            targets,
            cascade_indices: &cascade_indices,
        };
        let names = TUNING.quantiles.feature_names.into_iter();
        let feature_indices = names
            .filter_map(|name| data.features.position(name))
            .collect();
        let seed = random::derive_seed(self.seed, u64::MAX);
        let mut model = QuantileModel::fit(forecasts, feature_indices, seed, task)?;
        let is_latest = |index: usize| self.folds.cascades[index].fold_index == VALIDATION_FOLD;
        calibrate_means(&mut model, forecasts, is_latest)?;
        Ok(model)
    }

    /// Fits a regression on the age and the logarithm of the observed size, with all other features set to 0.
    fn fit_size_baseline(&self, data: &PreparedData) -> Result<AgeRidge> {
        let mut rows = data.labelled.rows.clone();
        for row_index in 0..rows.len() {
            for (value, feature) in rows
                .features
                .row_mut(row_index)
                .iter_mut()
                .zip(data.features.iter())
            {
                if feature.info.group != FeatureGroup::Age && feature.info.name != LOG_SIZE {
                    *value = 0.0;
                }
            }
        }
        self.fit_ridge(&rows, &data.labelled.targets, TUNING.ridge.size_penalty)
    }
}
