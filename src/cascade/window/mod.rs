//! The single-window models, which observe one window and predict for one horizon: STDNN, its
//! ablations, the baselines and their ensemble.

mod interval;
mod members;
mod samples;
mod spec;
mod split;
pub mod training;

pub use interval::{IntervalModel, ResidualScaleModel};

use super::data::{Cascade, TargetSpec};
use super::features::{Sample, SampleBuilder};
use super::learners::linear::{ScalarRidge, predict_sample, set_linear_predictions};
use super::learners::{Member, predict_mean};
use crate::Result;
use crate::error::ensure;
use crate::exec::Task;
use crate::regression::Regressor;

/// Upper bound on the base-2 logarithm of a predicted count.
const MAX_LOG_COUNT: f64 = 64.0;

/// A predicted increment with its 80% interval, and the increments that the two baselines predict.
#[derive(Clone, Copy)]
pub struct WindowPrediction {
    pub increment: f64,
    pub low: f64,
    pub high: f64,
    /// Whether the features are far outside the range of the training data.
    pub is_extrapolated: bool,
    pub size_baseline: f64,
    pub linear_baseline: f64,
}

/// A trained single-window model.
#[derive(Clone, Debug)]
pub struct WindowModel {
    pub target_spec: TargetSpec,
    pub sample_builder: SampleBuilder,
    /// The ridge regression on all features. It is a baseline, and some members are stacked on it.
    pub linear: ScalarRidge,
    /// The regression on the observed size only.
    pub size_baseline: ScalarRidge,
    pub members: Vec<Member>,
    pub interval: IntervalModel,
}

impl WindowModel {
    pub fn validate(&self) -> Result<()> {
        let feature_count = self.sample_builder.features.len();
        self.sample_builder.validate()?;
        self.linear.validate(feature_count)?;
        self.size_baseline.validate(feature_count)?;
        ensure!(
            !self.members.is_empty(),
            "{} must have length at least 1, got {}",
            parameter("members"),
            value(0)
        );
        for member in &self.members {
            member.validate(&self.sample_builder)?;
        }
        self.interval.validate(feature_count)
    }

    pub fn predict(&self, cascades: &[&Cascade], task: Task) -> Result<Vec<WindowPrediction>> {
        let window = self.target_spec.window;
        let build_sample =
            |cascade: &&Cascade| self.sample_builder.build_sample(&cascade.observe(window));
        let mut samples: Vec<Sample> = cascades.iter().map(build_sample).collect::<Result<_>>()?;
        set_linear_predictions(&self.linear, &mut samples);
        let predictions = predict_mean(&self.members, &samples, task)?;
        let build_prediction = |(sample, log_increment): (&Sample, f64)| {
            let bounds = self.interval.compute_bounds(log_increment, sample);
            let row = sample.features.iter().copied().map(f64::from);
            WindowPrediction {
                increment: to_count(log_increment),
                low: to_count(bounds.low),
                high: to_count(bounds.high),
                is_extrapolated: self.sample_builder.features.is_extrapolation(row),
                size_baseline: to_count(predict_sample(&self.size_baseline, sample)),
                linear_baseline: to_count(sample.linear_prediction),
            }
        };
        Ok(samples
            .iter()
            .zip(predictions)
            .map(build_prediction)
            .collect())
    }
}

/// The inverse of `log2(1 + to_count)`.
fn to_count(log_count: f64) -> f64 {
    log_count.clamp(0.0, MAX_LOG_COUNT).exp2() - 1.0
}
