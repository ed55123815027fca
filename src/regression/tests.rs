//! Each learner on data with a signal, on null data, and on data that violates its assumptions.

use rand::RngExt;

use super::*;
use crate::optimize::minibatch::MinibatchOptions;
use crate::optimize::training::StoppingRule;
use crate::random::{self, Rng};
use crate::{ErrorKind, Exec, Result};

const FEATURE_COUNT: usize = 4;
const TARGET_MEAN: f32 = 10.0;
const STOPPING_RULE: StoppingRule = StoppingRule {
    max_rounds: 150,
    early_stopping_rounds: 10,
};
const BOOSTING_OPTIONS: BoostingOptions = BoostingOptions {
    candidate_count: 12,
    search_fraction: 0.5,
    max_search_rows: usize::MAX,
    learning_rate: 0.1,
    leaf_penalty: 20.0,
};
const MLP_OPTIONS: MlpOptions = MlpOptions {
    hidden_layers: [16, 16],
    batch_size: 64,
    run_length: 4,
    min_epoch_rows: 1024,
    max_epoch_rows: 1024,
    dropout: 0.0,
    optimizer: MinibatchOptions {
        learning_rate: 0.005,
        weight_decay: 0.01,
        averaging_per_epoch: 1.0,
        max_averaging_rate: 1.0,
        max_epoch_loss: 1e6,
    },
};

/// Rows whose base prediction is [`TARGET_MEAN`].
struct SyntheticData<const K: usize> {
    features: FeatureMatrix,
    targets: Vec<Target<K>>,
    base_predictions: Vec<[f32; K]>,
}

impl<const K: usize> SyntheticData<K> {
    /// 1,000 rows of standard normal features. Each output is [`TARGET_MEAN`] plus `signal(row)`, with
    /// alternating sign, plus normal noise of standard deviation `noise_scale`.
    fn generate(seed: u64, noise_scale: f32, signal: fn(&[f32]) -> f32) -> Self {
        let mut rng = random::create_rng(seed, 0);
        let mut features = FeatureMatrix::with_capacity(1000, FEATURE_COUNT);
        for _ in 0..1000 {
            features.push_row_with(|values| {
                values.extend([(); FEATURE_COUNT].map(|()| sample_normal(&mut rng)))
            });
        }
        let sample_target = |row| Target {
            values: std::array::from_fn(|output| {
                TARGET_MEAN
                    + [1.0, -1.0][output % 2] * signal(row)
                    + noise_scale * sample_normal(&mut rng)
            }),
            observed_count: K,
            weight: 1.0,
        };
        SyntheticData {
            targets: features.rows().map(sample_target).collect(),
            base_predictions: vec![[TARGET_MEAN; K]; features.row_count()],
            features,
        }
    }

    /// Independent training, validation and test sets.
    fn generate_splits(noise_scale: f32, signal: fn(&[f32]) -> f32) -> [Self; 3] {
        [1, 2, 3].map(|seed| Self::generate(seed, noise_scale, signal))
    }

    fn as_training_set(&self) -> TrainingSet<'_, K> {
        TrainingSet {
            features: &self.features,
            targets: &self.targets,
            base_predictions: &self.base_predictions,
        }
    }

    fn predict(&self, model: &impl Regressor<K>) -> Vec<[f32; K]> {
        model.validate(FEATURE_COUNT).unwrap();
        let mut predictions = self.base_predictions.clone();
        model
            .add_predictions(&self.features, &mut predictions)
            .unwrap();
        predictions
    }

    /// The mean squared error of `model` divided by that of the true mean.
    fn compute_relative_error(&self, model: &impl Regressor<K>) -> f64 {
        compute_mean_squared_error(&self.predict(model), &self.targets)
            / compute_mean_squared_error(&self.base_predictions, &self.targets)
    }

    fn build_normal_equations(&self) -> NormalEquations<K> {
        let rows = self
            .targets
            .iter()
            .enumerate()
            .map(|(row_index, target)| WeightedRow {
                features: self.features.row(row_index),
                responses: target.values.map(|value| f64::from(value - TARGET_MEAN)),
                weight: target.weight.into(),
            });
        NormalEquations::from_rows(0..FEATURE_COUNT, rows)
    }

    fn fit_ridge(&self, penalty: f64) -> Ridge<f64, K> {
        self.build_normal_equations().solve(penalty).unwrap()
    }

    fn fit_trees(&self, validation: Option<&Self>) -> BoostedTrees<K> {
        let (train, validation) = (
            self.as_training_set(),
            validation.map(Self::as_training_set),
        );
        Exec::threads(1)
            .run_task(1, |task| {
                BoostedTrees::fit(train, validation, &BOOSTING_OPTIONS, STOPPING_RULE, 0, task)
            })
            .unwrap()
    }

    fn fit_mlp(&self, validation: &Self) -> Result<MlpRegressor<K>> {
        let (train, validation) = (self.as_training_set(), validation.as_training_set());
        let trained = Exec::threads(1).run_task(1, |task| {
            MlpRegressor::fit(
                &train,
                Some(&validation),
                &MLP_OPTIONS,
                STOPPING_RULE,
                0,
                task,
            )
        })?;
        Ok(trained.best.checkpoint)
    }
}

fn sample_normal(rng: &mut Rng) -> f32 {
    random::sample_normal(rng) as f32
}

fn compute_linear_signal(row: &[f32]) -> f32 {
    row[0] - 0.5 * row[2]
}

/// The relative test errors of ridge regression, boosted trees and the MLP.
fn compute_relative_errors<const K: usize>(
    [train, validation, test]: &[SyntheticData<K>; 3],
) -> [f64; 3] {
    [
        test.compute_relative_error(&train.fit_ridge(1.0)),
        test.compute_relative_error(&train.fit_trees(Some(validation))),
        test.compute_relative_error(&train.fit_mlp(validation).unwrap()),
    ]
}

#[test]
fn all_learners_fit_a_linear_signal() {
    for errors in [
        compute_relative_errors(&SyntheticData::<1>::generate_splits(
            0.1,
            compute_linear_signal,
        )),
        compute_relative_errors(&SyntheticData::<8>::generate_splits(
            0.1,
            compute_linear_signal,
        )),
    ] {
        assert!(errors.iter().all(|&error| error < 0.05), "{errors:?}");
    }
}

#[test]
fn all_learners_match_the_mean_on_null_data() {
    for errors in [
        compute_relative_errors(&SyntheticData::<1>::generate_splits(1.0, |_| 0.0)),
        compute_relative_errors(&SyntheticData::<8>::generate_splits(1.0, |_| 0.0)),
    ] {
        assert!(
            errors.iter().all(|error| (0.99..1.02).contains(error)),
            "{errors:?}"
        );
    }
}

#[test]
fn only_nonlinear_learners_fit_an_interaction() {
    let splits = SyntheticData::<1>::generate_splits(0.1, |row| (row[0] * row[1]).signum());
    let errors @ [ridge, trees, mlp] = compute_relative_errors(&splits);
    assert!(
        (0.98..1.03).contains(&ridge) && trees < 0.3 && mlp < 0.3,
        "{errors:?}"
    );
}

#[test]
fn rows_of_zero_weight_are_ignored() {
    let mut splits = SyntheticData::<1>::generate_splits(0.1, compute_linear_signal);
    for target in splits[0].targets.iter_mut().step_by(4) {
        (target.values, target.weight) = ([1000.0], 0.0);
    }
    let errors = compute_relative_errors(&splits);
    assert!(errors.iter().all(|&error| error < 0.06), "{errors:?}");
}

#[test]
fn censored_outputs_are_ignored() {
    let [mut train, validation, test] =
        SyntheticData::<2>::generate_splits(0.1, compute_linear_signal);
    for target in train.targets.iter_mut().step_by(2) {
        (target.values[1], target.observed_count) = (f32::NAN, 1);
    }
    assert!(test.compute_relative_error(&train.fit_trees(Some(&validation))) < 0.08);
    assert!(test.compute_relative_error(&train.fit_mlp(&validation).unwrap()) < 0.05);
}

#[test]
fn ridge_recovers_exact_coefficients() {
    let ridge = SyntheticData::<2>::generate(1, 0.0, compute_linear_signal).fit_ridge(1e-9);
    for (term, expected) in ridge.terms.iter().zip([1.0, 0.0, -0.5, 0.0]) {
        let [first, second] = term.weights;
        assert!(
            (first - expected).abs() < 1e-5 && (second + expected).abs() < 1e-5,
            "{term:?}"
        );
    }
}

#[test]
fn ridge_does_not_penalise_the_intercept() {
    let ridge = SyntheticData::<1>::generate(1, 0.0, |_| 3.0).fit_ridge(1e12);
    assert!((ridge.intercepts[0] - 3.0).abs() < 1e-9);
}

#[test]
fn ridge_handles_collinear_and_constant_features() {
    let mut data = SyntheticData::<1>::generate(1, 0.0, |row| row[0]);
    for row_index in 0..data.features.row_count() {
        let row = data.features.row_mut(row_index);
        (row[1], row[3]) = (row[0], 0.0);
    }
    for penalty in [0.0, 1e-3] {
        let ridge = data.fit_ridge(penalty);
        assert!(data.compute_relative_error(&ridge) < 1e-9, "{ridge:?}");
        assert!((ridge.terms[0].weights[0] - 0.5).abs() < 1e-4, "{ridge:?}");
    }
}

#[test]
fn ridge_without_rows_predicts_zero() {
    let ridge = NormalEquations::<1>::from_rows(0..2, [])
        .solve(1.0)
        .unwrap();
    assert_eq!(ridge.predict_row(&[1.0, 2.0]), [0.0]);
}

#[test]
fn trees_without_validation_run_all_rounds() {
    let trees = SyntheticData::<1>::generate(1, 1.0, |_| 0.0).fit_trees(None);
    assert_eq!(trees.trees.len(), STOPPING_RULE.max_rounds);
}

#[test]
fn trees_stay_bounded_under_covariate_shift() {
    let [train, validation, mut test] =
        SyntheticData::<1>::generate_splits(0.1, compute_linear_signal);
    let mut rng = random::create_rng(4, 0);
    for row_index in 0..test.features.row_count() {
        test.features
            .row_mut(row_index)
            .fill_with(|| rng.random_range(-1e6..1e6));
    }
    let predictions = test.predict(&train.fit_trees(Some(&validation)));
    assert!(
        predictions
            .iter()
            .all(|[value]| (value - TARGET_MEAN).abs() < 6.0)
    );
}

#[test]
fn early_stopping_rejects_a_reversed_signal() {
    let train = SyntheticData::<1>::generate(1, 0.1, compute_linear_signal);
    let validation = SyntheticData::generate(2, 0.1, |row| -compute_linear_signal(row));
    assert!(train.fit_trees(Some(&validation)).trees.is_empty());
    assert!(validation.compute_relative_error(&train.fit_mlp(&validation).unwrap()) < 1.1);
}

#[test]
fn mlp_reports_divergence_on_unscaled_targets() {
    let [train, validation, _] = SyntheticData::<1>::generate_splits(1e6, |_| 0.0);
    let error = train.fit_mlp(&validation).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Numerical);
    assert_eq!(error.parameter(), Some("learning_rate"));
}

#[test]
fn validation_rejects_too_few_features() {
    let [train, validation, _] = SyntheticData::<1>::generate_splits(0.1, compute_linear_signal);
    let errors = [
        train.fit_ridge(1.0).validate(1),
        train.fit_trees(Some(&validation)).validate(1),
        train.fit_mlp(&validation).unwrap().validate(1),
    ]
    .map(Result::unwrap_err);
    let parameters = errors.each_ref().map(|error| error.parameter().unwrap());
    assert_eq!(parameters, ["feature_index", "feature_index", "widths"]);
}
