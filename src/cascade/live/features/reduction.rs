//! The reduction of many covariates to a bounded number of features.

use super::covariates::CovariateEncoder;
use crate::Result;
use crate::error::ensure;
use crate::validate::{validate_finite, validate_length};

/// The name of the feature that summarises all covariates.
pub const SUMMARY_NAME: &str = "covariate_summary";

/// The covariates that have features of their own, and a linear summary of the root values of all.
#[derive(Clone, Debug, Default)]
pub struct CovariateReduction {
    /// Indices in the model's covariates, in ascending order.
    pub selected_indices: Vec<usize>,
    /// The mean and the weight of each value that [`CovariateEncoder::push_root_values`] yields.
    pub means: Vec<f32>,
    pub weights: Vec<f32>,
}

impl CovariateReduction {
    pub fn validate(&self, encoders: &[CovariateEncoder]) -> Result<()> {
        for &index in &self.selected_indices {
            ensure!(
                index < encoders.len(),
                "{} ({}) is out of range for {} covariates",
                parameter("selected_indices"),
                index_value(index),
                text(encoders.len())
            );
        }
        let value_count = encoders
            .iter()
            .map(CovariateEncoder::count_root_values)
            .sum();
        for (name, values) in [("means", &self.means), ("weights", &self.weights)] {
            validate_length(name, values.len(), value_count)?;
            validate_finite(name, values)?;
        }
        Ok(())
    }

    /// The weighted sum of the centred `root_values`. A NaN is imputed with the mean.
    pub fn compute_summary(&self, root_values: &[f32]) -> f64 {
        let terms = root_values.iter().zip(&self.means).zip(&self.weights);
        terms
            .filter(|((value, _), _)| !value.is_nan())
            .map(|((value, mean), weight)| f64::from((value - mean) * weight))
            .sum()
    }
}
