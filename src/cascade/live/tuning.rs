//! The hyperparameters of the live model.
//!
//! They affect only training. Whatever a forecast depends on is saved with the model, or is part of
//! the definition of a named feature.

use crate::optimize::minibatch::MinibatchOptions;
use crate::optimize::training::StoppingRule;
use crate::regression::{BoostingOptions, MlpOptions};

pub struct LiveTuning {
    pub data: DataTuning,
    pub covariates: CovariateTuning,
    pub seasonality: SeasonalityTuning,
    pub ridge: RidgeTuning,
    pub members: MemberTuning,
    pub quantiles: QuantileTuning,
    pub calibration: CalibrationTuning,
}

pub struct DataTuning {
    /// The default window, as a fraction of the horizon.
    pub default_window_fraction: f64,
    /// The minimum supported age is the smaller of these fractions of the horizon and of the window.
    pub min_age_horizon_fraction: f64,
    pub min_age_window_fraction: f64,
    /// Sampled ages are log-uniform if this is 1. A larger value favours later ages.
    pub late_age_skew: f64,
    /// The number of ages per cascade is chosen to give about this many rows, within the next two bounds.
    pub target_row_count: usize,
    pub min_ages_per_cascade: usize,
    pub max_ages_per_cascade: usize,
    /// A series of count snapshots is also sampled directly after up to this many polls, as a fraction of
    /// the number of ages per cascade.
    pub poll_age_fraction: f64,
    /// Minimum number of cascades observed up to the horizon, which the quantile model needs.
    pub min_complete_cascades: usize,
    /// Number of temporal folds of the training cascades. The validation cascades are one more fold.
    pub fold_count: usize,
    /// The history has the users of this many first events of a cascade, and later users who were reshared.
    pub max_history_events: usize,
}

pub struct CovariateTuning {
    /// A covariate is numeric if at least this fraction of its values are numbers. Other values are then errors.
    pub min_numeric_fraction: f64,
    /// A covariate is text if its values have at least this many tokens on average, and at least the
    /// following fraction of them are distinct.
    pub min_text_tokens: f64,
    pub min_text_distinct_fraction: f64,
    /// Up to this many of the most frequent categories get an indicator feature, if they occur in at
    /// least `min_category_count` cascades.
    pub max_categories: usize,
    pub min_category_count: usize,
    /// Numbers are scaled linearly up to this quantile of their magnitudes, and logarithmically above it.
    pub linear_quantile: f64,
    /// At most this many covariates have features of their own. If there are more, they are screened.
    pub max_selected: usize,
    /// Bound on the probability that screening selects any covariate that is independent of the growth.
    pub selection_error_rate: f64,
    /// In screening, this many residuals of 0 shrink the mean residual of a category or a token.
    pub screening_pseudo_count: f64,
    /// Maximum number of partial least squares components in the summary of all covariates.
    pub max_summary_components: usize,
}

pub struct SeasonalityTuning {
    /// Maximum number of cascades that the seasonality is estimated from.
    pub max_cascades: usize,
    /// The ages from `first_age` to `last_age`, in seconds, are divided into log-spaced bands.
    pub first_age: f64,
    pub last_age: f64,
    pub band_count: usize,
    pub iteration_count: usize,
    /// The kernel that smooths each time-of-day bin with its neighbours.
    pub smoothing: [f64; 5],
    /// The event count that shrinks each level towards 1.
    pub pseudo_count: f64,
}

pub struct RidgeTuning {
    /// The distance between anchors in the log remaining ratio.
    pub anchor_step: f64,
    /// Lower bound on the log remaining ratio of the first anchor.
    pub min_log_remaining_ratio: f64,
    /// An anchor weights rows by a Gaussian kernel of this width in the log remaining ratio, plus `weight_floor`.
    pub bandwidth: f64,
    pub weight_floor: f64,
    /// The candidate penalties. The held-out fold selects one.
    pub penalties: [f64; 5],
    /// Penalty of the regression whose residuals are stored in the history.
    pub pilot_penalty: f64,
    pub size_penalty: f64,
}

/// The members of each fold ensemble.
pub struct MemberTuning {
    pub boosting: BoostingOptions,
    pub boosting_stopping_rule: StoppingRule,
    pub network: MlpOptions,
    /// A network stops after this many epochs without a lower validation loss.
    pub early_stopping_epochs: usize,
}

pub struct QuantileTuning {
    /// The features that the network takes in addition to the point forecast, if the model has them.
    pub feature_names: [&'static str; 14],
    /// One cascade in this many is held out for early stopping.
    pub validation_stride: usize,
    /// The pairs of a row and a knot are subsampled to about this many.
    pub max_rows: usize,
    pub network: MlpOptions,
    pub stopping_rule: StoppingRule,
    /// The width that a distribution gains for each unit of extrapolation.
    pub extrapolation_weight: f32,
}

pub struct CalibrationTuning {
    /// The prior odds that the log ratio of the growth to the means has shifted, and the variance of a shift.
    pub prior_shift_odds: f64,
    pub shift_variance: f64,
    /// Bound on the magnitude of the logarithm of the upper scale.
    pub max_log_scale: f32,
    /// The upper scale is solved for on at most this many rows.
    pub max_search_rows: usize,
}

pub const TUNING: LiveTuning = LiveTuning {
    data: DataTuning {
        default_window_fraction: 1.0 / 24.0,
        min_age_horizon_fraction: 1.0 / 4096.0,
        min_age_window_fraction: 1.0 / 16.0,
        late_age_skew: 1.4,
        target_row_count: 60_000,
        min_ages_per_cascade: 1,
        max_ages_per_cascade: 14,
        poll_age_fraction: 0.35,
        min_complete_cascades: 20,
        fold_count: 4,
        max_history_events: 200,
    },
    covariates: CovariateTuning {
        min_numeric_fraction: 0.8,
        min_text_tokens: 3.0,
        min_text_distinct_fraction: 0.2,
        max_categories: 12,
        min_category_count: 5,
        linear_quantile: 0.05,
        max_selected: 32,
        selection_error_rate: 0.05,
        screening_pseudo_count: 20.0,
        max_summary_components: 8,
    },
    seasonality: SeasonalityTuning {
        max_cascades: 20_000,
        first_age: 60.0,
        last_age: 86_400.0,
        band_count: 96,
        iteration_count: 16,
        smoothing: [0.33, 0.67, 1.0, 0.67, 0.33],
        pseudo_count: 10.0,
    },
    ridge: RidgeTuning {
        anchor_step: 1.0,
        min_log_remaining_ratio: -3.0,
        bandwidth: 0.7,
        weight_floor: 0.005,
        penalties: [10.0, 40.0, 150.0, 600.0, 2500.0],
        pilot_penalty: 150.0,
        size_penalty: 0.01,
    },
    members: MemberTuning {
        boosting: BoostingOptions {
            candidate_count: 12,
            search_fraction: 0.5,
            max_search_rows: 8192,
            learning_rate: 0.06,
            leaf_penalty: 40.0,
        },
        boosting_stopping_rule: StoppingRule {
            max_rounds: 500,
            early_stopping_rounds: 50,
        },
        network: MlpOptions {
            hidden_layers: [64, 32],
            batch_size: 128,
            run_length: 16,
            min_epoch_rows: 4096,
            max_epoch_rows: 12_288,
            dropout: 0.05,
            optimizer: MinibatchOptions {
                learning_rate: 0.002,
                weight_decay: 0.3,
                averaging_per_epoch: 1.0,
                max_averaging_rate: 1.0,
                max_epoch_loss: 1e6,
            },
        },
        early_stopping_epochs: 6,
    },
    quantiles: QuantileTuning {
        feature_names: [
            "log_reach",
            "log_size",
            "log_count_from_0.5",
            "log_intensity_0.1",
            "log_span_of_last_1",
            "log_late_indirect",
            "log_recent_offspring",
            "direct_share",
            "log_activity_ahead_3",
            "log_relative_poll_delay",
            "poll_recency_weight",
            "log_rate_1",
            "log_rate_4",
            "log_time_since_growth",
        ],
        validation_stride: 5,
        max_rows: 400_000,
        network: MlpOptions {
            hidden_layers: [32, 32],
            batch_size: 256,
            run_length: 1,
            min_epoch_rows: 4096,
            max_epoch_rows: 65_536,
            dropout: 0.0,
            optimizer: MinibatchOptions {
                learning_rate: 0.004,
                weight_decay: 0.03,
                averaging_per_epoch: 2.0,
                max_averaging_rate: 1.0,
                max_epoch_loss: 1e6,
            },
        },
        stopping_rule: StoppingRule {
            max_rounds: 40,
            early_stopping_rounds: 6,
        },
        extrapolation_weight: 1.5,
    },
    calibration: CalibrationTuning {
        prior_shift_odds: 0.25,
        shift_variance: 0.25,
        max_log_scale: 0.35,
        max_search_rows: 2048,
    },
};
