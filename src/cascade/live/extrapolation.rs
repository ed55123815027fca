//! How much of a forecast rests on features outside their training range.
//!
//! The residuals that the quantiles were fitted to have no such rows, so they do not include this error.

use super::learners::age_ridge::AgeRidge;
use super::range::ByKnot;
use crate::cascade::features::FeatureSelection;

/// A forecast is reported as an extrapolation if the measure exceeds this value, a factor of 2.
pub const MIN_REPORTED_EXTRAPOLATION: f32 = 1.0;
/// Upper bound on the measure.
const MAX_EXTRAPOLATION: f32 = 8.0;

/// The change in `log2(1 + increment)` at each knot that `ridge` attributes to the parts of `raw_features`
/// outside their training range. The net change is combined in quadrature with that of each feature,
/// because their cancellation was not observed either.
pub fn measure_extrapolation(
    ridge: &AgeRidge,
    features: &FeatureSelection,
    raw_features: &[f64],
    log_remaining_ratio: f64,
) -> ByKnot {
    let mut sums = ByKnot::<f32>::default();
    let mut square_sums = ByKnot::<f32>::default();
    for (feature_index, excess) in features.find_out_of_range(raw_features) {
        let weights = ridge.interpolate_weights(feature_index, log_remaining_ratio);
        for (knot, weight) in weights.into_iter().enumerate() {
            let change = weight * excess as f32;
            sums[knot] += change;
            square_sums[knot] += change * change;
        }
    }
    std::array::from_fn(|knot| {
        (sums[knot].powi(2) + square_sums[knot])
            .sqrt()
            .min(MAX_EXTRAPOLATION)
    })
}
