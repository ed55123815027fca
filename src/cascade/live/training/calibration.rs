//! Calibration of the predictive means, which the pinball loss does not constrain.
//!
//! A mean depends mostly on the upper tail. The upper half of every distribution is therefore rescaled
//! until the out-of-fold means sum to the growth. The ratio is estimated from all cascades, and moves to that
//! of the latest cascades to the extent that the two differ significantly, as they do after a drift.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::cascade::live::quantiles::{OutOfFoldForecasts, QuantileModel};
use crate::cascade::live::range::{ByKnot, KNOT_COUNT};
use crate::cascade::live::tuning::TUNING;
use crate::metrics::mean;
use crate::regression::FeatureMatrix;

/// The number of rows whose distributions are in memory at once.
const BLOCK_ROW_COUNT: usize = 1024;
const BISECTION_STEP_COUNT: usize = 8;

/// The weighted sums of the predictive means and of the increments over the rows of one cascade.
#[derive(Clone, Copy, Default)]
struct CascadeSums {
    predicted: f64,
    actual: f64,
    is_latest: bool,
}

/// Sets the upper scale of `model`. `is_latest` tells from a cascade's index whether it is among the latest.
pub fn calibrate_means(
    model: &mut QuantileModel,
    forecasts: OutOfFoldForecasts,
    is_latest: impl Fn(usize) -> bool,
) -> Result<()> {
    let tuning = &TUNING.calibration;
    let is_complete = |&index: &usize| forecasts.targets[index].observed_count == KNOT_COUNT;
    let mut row_indices = Vec::from_iter((0..forecasts.targets.len()).filter(is_complete));
    let means = predict_means(model, forecasts, &row_indices)?;
    // The variance of an increment grows more slowly than its squared mean, and faster than its mean.
    let weights = Vec::from_iter(means.iter().map(|mean| (1.0 + mean).sqrt().recip()));

    let mut sums_by_cascade = FxHashMap::<usize, CascadeSums>::default();
    for ((&row_index, mean), weight) in row_indices.iter().zip(&means).zip(&weights) {
        let cascade_index = forecasts.cascade_indices[row_index];
        let log_growth = forecasts.targets[row_index].values[KNOT_COUNT - 1];
        let sums = sums_by_cascade.entry(cascade_index).or_default();
        sums.predicted += weight * mean;
        sums.actual += weight * (f64::from(log_growth).exp2() - 1.0);
        sums.is_latest = is_latest(cascade_index);
    }
    let log_ratio = estimate_log_ratio(&Vec::from_iter(sums_by_cascade.into_values()));

    // The rows are in random order, so a prefix is a sample.
    row_indices.truncate(tuning.max_search_rows);
    let sum_weighted = |means: &[f64]| -> f64 {
        let pairs = means.iter().zip(&weights).take(row_indices.len());
        pairs.map(|(mean, weight)| mean * weight).sum()
    };
    let target_sum = sum_weighted(&means) * log_ratio.exp();
    let (mut low, mut high) = match log_ratio {
        0.0 => return Ok(()),
        ..0.0 => (-tuning.max_log_scale, 0.0),
        _ => (0.0, tuning.max_log_scale),
    };
    for _ in 0..BISECTION_STEP_COUNT {
        model.log_upper_scale = f32::midpoint(low, high);
        if sum_weighted(&predict_means(model, forecasts, &row_indices)?) < target_sum {
            low = model.log_upper_scale;
        } else {
            high = model.log_upper_scale;
        }
    }
    Ok(())
}

/// The mean at the horizon for each of `row_indices`.
fn predict_means(
    model: &QuantileModel,
    forecasts: OutOfFoldForecasts,
    row_indices: &[usize],
) -> Result<Vec<f64>> {
    let mut means = Vec::with_capacity(row_indices.len());
    for block in row_indices.chunks(BLOCK_ROW_COUNT) {
        let rows = block.iter().map(|&index| forecasts.features.row(index));
        let features = FeatureMatrix::from_rows(forecasts.features.feature_count(), rows);
        let point_forecasts =
            Vec::from_iter(block.iter().map(|&index| forecasts.point_forecasts[index]));
        let extrapolations = vec![ByKnot::default(); block.len()];
        let distributions =
            model.predict_distributions(&features, &point_forecasts, &extrapolations)?;
        means.extend(
            distributions
                .iter()
                .map(|by_knot| by_knot[KNOT_COUNT - 1].mean()),
        );
    }
    Ok(means)
}

/// Estimates the logarithm of the ratio of the growth to the predictive means in the near future.
fn estimate_log_ratio(cascades: &[CascadeSums]) -> f64 {
    let latest = Vec::from_iter(cascades.iter().copied().filter(|sums| sums.is_latest));
    let overall_log_ratio = update_log_ratio(0.0, cascades, cascades);
    update_log_ratio(overall_log_ratio, &latest, cascades)
}

/// The posterior mean of the log ratio of `sample`, which is a subset of `population`. Its prior is a point
/// mass at `null_log_ratio`, mixed with a normal distribution around that value.
fn update_log_ratio(
    null_log_ratio: f64,
    sample: &[CascadeSums],
    population: &[CascadeSums],
) -> f64 {
    let tuning = &TUNING.calibration;
    let null_ratio = null_log_ratio.exp();
    let compute_mean_square = |cascades: &[CascadeSums]| {
        let residuals = cascades
            .iter()
            .map(|sums| sums.actual - null_ratio * sums.predicted);
        mean(residuals.map(|residual| residual * residual))
    };
    let expected = null_ratio * sample.iter().map(|sums| sums.predicted).sum::<f64>();
    let difference = (sample.iter().map(|sums| sums.actual).sum::<f64>() / expected).ln();
    // With heavy tails, a sample without outliers understates the variance. One outlier must not be significant.
    let mean_square = compute_mean_square(sample).max(compute_mean_square(population));
    let null_variance = mean_square * sample.len() as f64 / (expected * expected);
    if !difference.is_finite() || !null_variance.is_normal() {
        return null_log_ratio;
    }
    let shrinkage = tuning.shift_variance / (tuning.shift_variance + null_variance);
    let log_bayes_factor =
        ((1.0 - shrinkage).ln() + shrinkage * difference * difference / null_variance) / 2.0;
    let shift_probability = 1.0 / (1.0 + (-log_bayes_factor).exp() / tuning.prior_shift_odds);
    null_log_ratio + shift_probability * shrinkage * difference
}
