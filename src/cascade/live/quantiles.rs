//! Quantile regression from the point forecast at each knot to a distribution.
//!
//! A small network predicts the quantiles of `log2(0.5 + count + u)`, where `u` is uniform on `[0, 1)`,
//! as offsets from the point forecast. It is trained under the pinball loss on out-of-fold forecasts.

use rand::RngExt;

use super::distribution::{Distribution, LEVELS};
use super::growth::{MAX_LOG_COUNT, validate_forecast};
use super::learners::rows::KnotTarget;
use super::range::{ByKnot, KNOT_COUNT, KNOT_FRACTIONS};
use super::tuning::TUNING;
use crate::exec::Task;
use crate::metrics::mean;
use crate::regression::{
    FeatureMatrix, MlpRegressor, Regressor, RowLoss, compute_mean_squared_error,
    validate_feature_index,
};
use crate::validate::{validate_finite, validate_non_negative};
use crate::{Result, random};

/// The network predicts every level but the first and the last, which are extrapolated.
const QUANTILE_COUNT: usize = LEVELS.len() - 2;
/// Number of network inputs that are derived from the point forecast and the knot.
const DERIVED_INPUT_COUNT: usize = 6;
/// Standard deviation of the standard logistic distribution.
const LOGISTIC_DEVIATION: f64 = 1.8138;
/// The gap to the last quantile, as a fraction of the preceding gap.
const TAIL_GAP_RATIO: f32 = 0.5;

/// An extrapolation widens the upper half of a distribution by this fraction of what it adds to the lower.
/// The upper half also multiplies the mean.
const UPPER_WIDENING_RATIO: f32 = 2.0 / 3.0;
/// Index of the median among the network's outputs.
const MEDIAN_INDEX: usize = 8;
const _: () = assert!(LEVELS[MEDIAN_INDEX + 1] == 0.5);

type Quantiles = [f32; QUANTILE_COUNT];

#[derive(Clone, Debug)]
pub struct QuantileModel {
    /// Indices of the features that the network takes as further inputs.
    pub feature_indices: Vec<usize>,
    /// Standard deviation of the logistic distribution that the network corrects.
    pub base_deviation: f64,
    pub network: MlpRegressor<QUANTILE_COUNT>,
    /// The logarithm of the factor on the distance from the median to each higher quantile.
    pub log_upper_scale: f32,
    /// The width that a distribution gains for each unit of extrapolation.
    pub extrapolation_weight: f32,
}

/// Point forecasts for rows that were held out from the forecaster, with their targets.
#[derive(Clone, Copy)]
pub struct OutOfFoldForecasts<'a> {
    pub features: &'a FeatureMatrix,
    pub point_forecasts: &'a [ByKnot],
    pub targets: &'a [KnotTarget],
    /// The index of each row's cascade.
    pub cascade_indices: &'a [usize],
}

/// Appends the network inputs for one row and one knot to `inputs`.
fn push_inputs(
    feature_indices: &[usize],
    row: &[f32],
    point_forecast: &ByKnot,
    knot: usize,
    inputs: &mut FeatureMatrix,
) {
    let log_growth = point_forecast[knot];
    let derived_inputs: [f32; DERIVED_INPUT_COUNT] = [
        log_growth / 2.0 - 1.0,
        4.0 * (-log_growth).exp2() - 2.0,
        (log_growth + 0.01).ln() / 2.0,
        point_forecast[0],
        (point_forecast[KNOT_COUNT - 1] - log_growth) / 2.0,
        3.0 * KNOT_FRACTIONS[knot] as f32 - 1.5,
    ];
    inputs.push_row_with(|values| {
        values.extend(derived_inputs);
        values.extend(feature_indices.iter().map(|&index| row[index]));
    });
}

/// The quantiles of a logistic distribution with mean 0 and standard deviation `deviation`.
fn compute_logistic_quantiles(deviation: f64) -> Quantiles {
    std::array::from_fn(|output| {
        let level = LEVELS[output + 1];
        ((level / (1.0 - level)).ln() * deviation / LOGISTIC_DEVIATION) as f32
    })
}

impl QuantileModel {
    pub fn validate(&self, feature_count: usize) -> Result<()> {
        for &feature_index in &self.feature_indices {
            validate_feature_index(feature_index, feature_count)?;
        }
        validate_non_negative("base_deviation", self.base_deviation)?;
        validate_finite("log_upper_scale", &[self.log_upper_scale])?;
        validate_non_negative("extrapolation_weight", self.extrapolation_weight.into())?;
        self.network
            .validate(DERIVED_INPUT_COUNT + self.feature_indices.len())
    }

    /// The distribution for each row and knot. No quantile decreases from one knot to the next.
    /// `extrapolations` are those of [`measure_extrapolation`](super::extrapolation::measure_extrapolation).
    pub fn predict_distributions(
        &self,
        features: &FeatureMatrix,
        point_forecasts: &[ByKnot],
        extrapolations: &[ByKnot],
    ) -> Result<Vec<ByKnot<Distribution>>> {
        let base_quantiles = compute_logistic_quantiles(self.base_deviation);
        let input_count = DERIVED_INPUT_COUNT + self.feature_indices.len();
        let mut inputs =
            FeatureMatrix::with_capacity(features.row_count() * KNOT_COUNT, input_count);
        let mut quantiles = Vec::with_capacity(features.row_count() * KNOT_COUNT);
        for (row, point_forecast) in features.rows().zip(point_forecasts) {
            for knot in 0..KNOT_COUNT {
                push_inputs(
                    &self.feature_indices,
                    row,
                    point_forecast,
                    knot,
                    &mut inputs,
                );
                quantiles.push(base_quantiles.map(|offset| point_forecast[knot] + offset));
            }
        }
        self.network.add_predictions(&inputs, &mut quantiles)?;
        let upper_scale = self.log_upper_scale.exp();
        for (quantiles, extrapolation) in quantiles.iter_mut().zip(extrapolations.as_flattened()) {
            quantiles.sort_unstable_by(f32::total_cmp);
            scale_upper_quantiles(quantiles, upper_scale);
            widen_quantiles(quantiles, self.extrapolation_weight * extrapolation);
        }
        validate_forecast(quantiles.as_flattened())?;

        let to_distributions = |row_quantiles: &ByKnot<Quantiles>| {
            let mut previous = Distribution::zero();
            row_quantiles.map(|quantiles| {
                previous = Distribution::from_quantiles(to_jittered_counts(quantiles), &previous);
                previous.clone()
            })
        };
        Ok(quantiles
            .as_chunks::<KNOT_COUNT>()
            .0
            .iter()
            .map(to_distributions)
            .collect())
    }

    pub fn fit(
        forecasts: OutOfFoldForecasts,
        feature_indices: Vec<usize>,
        seed: u64,
        task: Task,
    ) -> Result<QuantileModel> {
        let tuning = &TUNING.quantiles;
        let base_deviation =
            compute_mean_squared_error(forecasts.point_forecasts, forecasts.targets).sqrt();
        let mut train =
            PinballLoss::new(DERIVED_INPUT_COUNT + feature_indices.len(), base_deviation);
        let mut validation = train.clone();
        let mut rng = random::create_rng(seed, 0);
        let sampling_rate = tuning.max_rows as f64 / (forecasts.targets.len() * KNOT_COUNT) as f64;
        for (row_index, target) in forecasts.targets.iter().enumerate() {
            let is_validation =
                forecasts.cascade_indices[row_index].is_multiple_of(tuning.validation_stride);
            let set = if is_validation {
                &mut validation
            } else {
                &mut train
            };
            let row = forecasts.features.row(row_index);
            let point_forecast = &forecasts.point_forecasts[row_index];
            for knot in 0..target.observed_count {
                if rng.random::<f64>() < sampling_rate {
                    push_inputs(&feature_indices, row, point_forecast, knot, &mut set.inputs);
                    let jittered_count = target.values[knot].exp2() - 0.5 + rng.random::<f32>();
                    set.residuals
                        .push(jittered_count.log2() - point_forecast[knot]);
                }
            }
        }
        let trained = MlpRegressor::fit(
            &train,
            Some(&validation),
            &tuning.network,
            tuning.stopping_rule,
            seed,
            task,
        )?;
        Ok(QuantileModel {
            feature_indices,
            base_deviation,
            network: trained.best.checkpoint,
            log_upper_scale: 0.0,
            extrapolation_weight: tuning.extrapolation_weight,
        })
    }
}

/// Multiplies the distance from the median to each higher quantile by `scale`.
fn scale_upper_quantiles(sorted_quantiles: &mut Quantiles, scale: f32) {
    if scale == 1.0 {
        return;
    }
    let median = sorted_quantiles[MEDIAN_INDEX];
    for quantile in &mut sorted_quantiles[MEDIAN_INDEX..] {
        *quantile = median + scale * (*quantile - median);
    }
}

/// Adds in quadrature an error that is uniform up to `half_width` below the median, and up to
/// [`UPPER_WIDENING_RATIO`] times that above it.
fn widen_quantiles(sorted_quantiles: &mut Quantiles, half_width: f32) {
    if half_width == 0.0 {
        return;
    }
    let median = sorted_quantiles[MEDIAN_INDEX];
    for (quantile, &level) in sorted_quantiles.iter_mut().zip(&LEVELS[1..]) {
        let side_ratio = if level > 0.5 {
            UPPER_WIDENING_RATIO
        } else {
            1.0
        };
        let error = side_ratio * half_width * (2.0 * level as f32 - 1.0);
        *quantile = median + (*quantile - median).hypot(error).copysign(error);
    }
}

/// Converts sorted quantiles on the log scale to jittered counts at all [`LEVELS`].
fn to_jittered_counts(log_quantiles: Quantiles) -> [f64; LEVELS.len()] {
    let [lowest, second_lowest, .., second_highest, highest] = log_quantiles;
    std::array::from_fn(|level_index| {
        let log_count = match level_index {
            0 => 2.0 * lowest - second_lowest,
            1..=QUANTILE_COUNT => log_quantiles[level_index - 1],
            _ => highest + TAIL_GAP_RATIO * (highest - second_highest),
        };
        f64::from(log_count.min(MAX_LOG_COUNT).exp2()) - 0.5
    })
}

/// The pinball loss of predicted quantiles of `residuals`.
#[derive(Clone)]
struct PinballLoss {
    inputs: FeatureMatrix,
    residuals: Vec<f32>,
    base_quantiles: Quantiles,
    levels: Quantiles,
    /// The weight of each level, which compensates for the small gradients at extreme levels.
    weights: Quantiles,
}

impl PinballLoss {
    fn new(input_count: usize, base_deviation: f64) -> PinballLoss {
        let levels: Quantiles = std::array::from_fn(|output| LEVELS[output + 1] as f32);
        PinballLoss {
            inputs: FeatureMatrix::with_capacity(0, input_count),
            residuals: Vec::new(),
            base_quantiles: compute_logistic_quantiles(base_deviation),
            weights: levels
                .map(|level| (level * (1.0 - level)).sqrt().recip() / QUANTILE_COUNT as f32),
            levels,
        }
    }
}

impl RowLoss<QUANTILE_COUNT> for PinballLoss {
    fn features(&self) -> &FeatureMatrix {
        &self.inputs
    }

    fn compute_gradient(
        &self,
        row_index: usize,
        outputs: &Quantiles,
        gradient: &mut Quantiles,
    ) -> f64 {
        let mut loss = 0.0;
        for output in 0..QUANTILE_COUNT {
            let error = self.base_quantiles[output] + outputs[output] - self.residuals[row_index];
            gradient[output] =
                self.weights[output] * (f32::from(error > 0.0) - self.levels[output]);
            loss += gradient[output] * error;
        }
        loss.into()
    }

    fn compute_mean_loss(&self, outputs: &[Quantiles]) -> f64 {
        let mut gradient = [0.0; QUANTILE_COUNT];
        let rows = outputs.iter().enumerate();
        mean(
            rows.map(|(row_index, outputs)| {
                self.compute_gradient(row_index, outputs, &mut gradient)
            }),
        )
    }
}
