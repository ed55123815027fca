//! Fitting a [`CovariateReduction`], in time and memory that are linear in the number of covariates.
//!
//! Both parts are fitted to one example of each cascade, with the residual of a pilot regression that has
//! no covariates. The learners later hold out folds of the same cascades, so neither part may memorise
//! residuals: selection controls the family-wise error rate, and the summary is cross-fitted.

use rustc_hash::FxHashMap;

use super::folds::VALIDATION_FOLD;
use crate::Result;
use crate::cascade::data::Observed;
use crate::cascade::features::{Bounds, FeatureWriter, Scaler};
use crate::cascade::live::features::LiveFeatureExtractor;
use crate::cascade::live::features::reduction::CovariateReduction;
use crate::cascade::live::tuning::TUNING;
use crate::exec::Task;
use crate::metrics::{argmax, mean};
use crate::regression::{FeatureMatrix, compute_dot_product, fit_partial_least_squares};
use crate::simd::axpy;

/// One example of a cascade.
pub struct ScreeningSample<'a> {
    pub observed: Observed<'a>,
    pub fold_index: usize,
    /// The residual of the pilot regression.
    pub residual: f64,
}

pub struct FittedReduction {
    pub reduction: CovariateReduction,
    /// The summary of each sample, by the weights that were fitted without its fold.
    pub out_of_fold_summaries: Vec<f64>,
}

pub fn fit_reduction(
    extractor: &LiveFeatureExtractor,
    samples: &[ScreeningSample],
    task: Task,
) -> Result<FittedReduction> {
    let residuals = center(samples.iter().map(|sample| sample.residual));
    let mut fitted = fit_summary(extractor, samples, &residuals, task)?;
    fitted.reduction.selected_indices = select_covariates(extractor, samples, &residuals, task)?;
    Ok(fitted)
}

/// Subtracts the mean from `values`. A NaN is imputed with the mean.
fn center(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let mean_value = mean(values.clone().filter(|value| !value.is_nan()));
    let center_value = |value: f64| {
        if value.is_nan() {
            0.0
        } else {
            value - mean_value
        }
    };
    values.map(center_value).collect()
}

/// The self-normalised sum of the products of `values` and the centred `residuals`, or 0 if `values` are
/// constant. Under independence its tails are about those of a standard normal, even for a rare indicator.
fn compute_z_score(values: impl Iterator<Item = f64> + Clone, residuals: &[f64]) -> f64 {
    let (mut sum, mut square_sum) = (0.0, 0.0);
    for (value, residual) in center(values).iter().zip(residuals) {
        sum += value * residual;
        square_sum += (value * residual).powi(2);
    }
    if square_sum > 0.0 {
        sum / square_sum.sqrt()
    } else {
        0.0
    }
}

/// The indices of the covariates that are most significantly associated with `residuals`.
fn select_covariates(
    extractor: &LiveFeatureExtractor,
    samples: &[ScreeningSample],
    residuals: &[f64],
    task: Task,
) -> Result<Vec<usize>> {
    let tuning = &TUNING.covariates;
    let scores = task.map(extractor.covariates.len(), |covariate_index| {
        task.check_cancelled()?;
        let mut scores = score_value_features(extractor, covariate_index, samples, residuals);
        scores.push(score_history(
            extractor,
            covariate_index,
            samples,
            residuals,
        ));
        scores.retain(|&score| score > 0.0);
        Ok(scores)
    })?;
    // The Bonferroni correction of a two-sided Gaussian tail bound.
    let test_count: usize = scores.iter().map(Vec::len).sum();
    let min_score = (2.0 * (2.0 * test_count as f64 / tuning.selection_error_rate).ln()).sqrt();
    let get_max_score = |index: usize| scores[index].iter().copied().fold(0.0, f64::max);
    let mut indices =
        Vec::from_iter((0..scores.len()).filter(|&index| get_max_score(index) > min_score));
    indices.sort_by(|&a, &b| get_max_score(b).total_cmp(&get_max_score(a)));
    indices.truncate(tuning.max_selected);
    indices.sort_unstable();
    Ok(indices)
}

/// The absolute z-score of each feature of the values of one covariate.
fn score_value_features(
    extractor: &LiveFeatureExtractor,
    covariate_index: usize,
    samples: &[ScreeningSample],
    residuals: &[f64],
) -> Vec<f64> {
    let values = FeatureWriter::collect_values(|writer| {
        for sample in samples {
            extractor.write_covariate_features(covariate_index, &sample.observed, writer);
        }
    });
    let feature_count = values.len() / samples.len();
    let score_feature = |feature_index: usize| {
        let column = values[feature_index..].iter().step_by(feature_count);
        compute_z_score(column.copied(), residuals).abs()
    };
    (0..feature_count).map(score_feature).collect()
}

/// The z-score of the mean residual of the earlier samples that have the same category or tokens.
fn score_history(
    extractor: &LiveFeatureExtractor,
    covariate_index: usize,
    samples: &[ScreeningSample],
    residuals: &[f64],
) -> f64 {
    let mut sums_and_counts = FxHashMap::<u64, (f64, f64)>::default();
    let mut values = Vec::with_capacity(samples.len());
    for (sample, residual) in samples.iter().zip(residuals) {
        let (encoder, observed) = extractor.get_covariate(covariate_index, &sample.observed);
        let mut value = 0.0;
        for key in encoder.history_keys(&observed) {
            let (sum, count) = sums_and_counts.entry(key).or_default();
            value += *sum / (*count + TUNING.covariates.screening_pseudo_count);
            *sum += residual;
            *count += 1.0;
        }
        values.push(value);
    }
    compute_z_score(values.into_iter(), residuals)
}

/// The standardised root values of all covariates, with one row for each sample.
struct RootValues {
    standardized: FeatureMatrix,
    means: Vec<f32>,
    inverse_deviations: Vec<f32>,
}

impl RootValues {
    fn new(
        extractor: &LiveFeatureExtractor,
        samples: &[ScreeningSample],
        task: Task,
    ) -> Result<Self> {
        let rows = task.map(samples.len(), |index| {
            task.check_cancelled()?;
            Ok(extractor.collect_root_values(&samples[index].observed))
        })?;
        let bounds = std::iter::repeat(Bounds::ExtendedRange);
        let scaler = Scaler::fit(rows.iter().map(Vec::as_slice), bounds);
        let scales = scaler.scales();
        let mut standardized = FeatureMatrix::with_capacity(rows.len(), scales.len());
        for row in rows {
            let values = row.iter().zip(scales);
            let values = values.map(|(&value, scale)| scale.apply(value.into()) as f32);
            standardized.push_row_with(|matrix| matrix.extend(values));
        }
        Ok(RootValues {
            standardized,
            means: scales.iter().map(|scale| scale.mean as f32).collect(),
            inverse_deviations: scales
                .iter()
                .map(|scale| scale.inverse_deviation as f32)
                .collect(),
        })
    }
}

/// Fits partial least squares without each fold, and averages the weights. The number of components
/// maximises the out-of-fold association with `residuals`.
fn fit_summary(
    extractor: &LiveFeatureExtractor,
    samples: &[ScreeningSample],
    residuals: &[f64],
    task: Task,
) -> Result<FittedReduction> {
    let max_components = TUNING.covariates.max_summary_components;
    let root_values = RootValues::new(extractor, samples, task)?;
    let features = &root_values.standardized;
    let targets: Vec<f32> = residuals.iter().map(|&residual| residual as f32).collect();
    let paths = task.map(VALIDATION_FOLD + 1, |fold_index| {
        task.check_cancelled()?;
        let is_training_sample = |&index: &usize| samples[index].fold_index != fold_index;
        let row_indices = Vec::from_iter((0..samples.len()).filter(is_training_sample));
        Ok(fit_partial_least_squares(
            features,
            &targets,
            &row_indices,
            max_components,
        ))
    })?;
    let predict_out_of_fold = |step: usize| -> Vec<f64> {
        let rows = features.rows().zip(samples);
        rows.map(|(row, sample)| compute_dot_product(row, &paths[sample.fold_index][step]).into())
            .collect()
    };
    let score_step = |step| compute_z_score(predict_out_of_fold(step).into_iter(), residuals);
    let best_step = argmax((0..max_components).map(score_step));

    let mut weights = vec![0.0; features.feature_count()];
    for path in &paths {
        axpy(&mut weights, 1.0 / paths.len() as f32, &path[best_step]);
    }
    for (weight, inverse_deviation) in weights.iter_mut().zip(&root_values.inverse_deviations) {
        *weight *= inverse_deviation;
    }
    Ok(FittedReduction {
        out_of_fold_summaries: predict_out_of_fold(best_step),
        reduction: CovariateReduction {
            selected_indices: Vec::new(),
            means: root_values.means,
            weights,
        },
    })
}
