//! Format version 5 of a cascade model: the parameters of version 4, followed by named properties. Only
//! [`ModelProperties`] can gain fields.

use serde::{Deserialize, Serialize};

use super::input_profile::InputProperties;
use super::v4;
use crate::io::saved::properties::{Properties, is_default};

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub parameters: v4::Model,
    pub properties: Properties<ModelProperties>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelProperties {
    /// Whether the model was trained on count snapshots instead of events.
    #[serde(skip_serializing_if = "is_default")]
    pub has_snapshots: bool,
    /// What the model remembers of its training input.
    #[serde(skip_serializing_if = "is_default")]
    pub input: InputProperties,
    /// Absent if every covariate of a live model has features of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariate_reduction: Option<CovariateReduction>,
    /// The logarithm of the factor on the distance from a live model's median to each higher quantile.
    #[serde(skip_serializing_if = "is_default")]
    pub log_upper_scale: f32,
    /// The width that a live model's distribution gains for each unit of extrapolation.
    #[serde(skip_serializing_if = "is_default")]
    pub extrapolation_weight: f32,
}

/// The covariates that have features of their own, and the terms of the feature `covariate_summary`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CovariateReduction {
    pub selected_indices: Vec<usize>,
    /// One value for each numeric covariate and each common category, in the order of the covariates.
    pub means: Vec<f32>,
    pub weights: Vec<f32>,
}

impl From<v4::Model> for Model {
    fn from(parameters: v4::Model) -> Model {
        Model {
            parameters,
            properties: Properties::encode(&ModelProperties::default()),
        }
    }
}
