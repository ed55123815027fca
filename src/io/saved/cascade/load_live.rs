//! Conversion from the schema to a live model, through the constructors that validate it.

use super::load::{load_feature_selection, load_summary, load_target_spec};
use super::load_members::load_trees;
use super::v4::live as schema;
use super::v5;
use crate::Result;
use crate::cascade::data::InputSchema;
use crate::cascade::forecast::Engine;
use crate::cascade::live::LiveModel;
use crate::cascade::live::features::covariates::{CovariateEncoder, CovariateKind};
use crate::cascade::live::features::history::{CascadeHistory, HistoryEntry, PastCascade};
use crate::cascade::live::features::reduction::CovariateReduction;
use crate::cascade::live::features::{DailyProfile, LiveFeatureExtractor};
use crate::cascade::live::learners::age_ridge::{AgeRidge, Anchor, AnchorGrid};
use crate::cascade::live::learners::fold_ensemble::{
    FoldEnsemble, FoldLearner, FoldMember, KnotOffset,
};
use crate::cascade::live::quantiles::QuantileModel;
use crate::cascade::live::range::SupportedRange;
use crate::cascade::{Model, ModelKind};
use crate::error::ensure;
use crate::regression::{MlpRegressor, Ridge};

pub fn load_live_model(
    saved: schema::Model,
    input_schema: InputSchema,
    properties: &v5::ModelProperties,
) -> Result<Model> {
    let target_spec = load_target_spec(&saved.target_spec);
    let range = SupportedRange {
        min_age: saved.min_age,
        max_age: saved.max_age,
        horizon: target_spec.horizon,
        final_only: saved.final_only,
        grid: input_schema.grid,
    };
    ensure!(
        range.covers(target_spec.window, target_spec.horizon),
        "{} ({}) must be within the supported ages ({} to {}) and less than the horizon ({})",
        parameter("window"),
        value(target_spec.window),
        text(range.min_age),
        text(range.max_age),
        text(range.horizon)
    );
    let covariates = saved.covariates.into_iter().map(load_covariate).collect();
    let mut extractor = LiveFeatureExtractor::new(
        input_schema.has_snapshots,
        range,
        DailyProfile::new(saved.daily_profile)?,
        covariates,
    )?;
    extractor.history = load_history(saved.history)?;
    if let Some(saved) = &properties.covariate_reduction {
        let reduction = CovariateReduction {
            selected_indices: saved.selected_indices.clone(),
            means: saved.means.clone(),
            weights: saved.weights.clone(),
        };
        reduction.validate(&extractor.covariates)?;
        extractor.reduction = Some(reduction);
    }
    let live = LiveModel {
        features: load_feature_selection(&saved.features, &extractor)?,
        extractor,
        ensembles: saved.ensembles.into_iter().map(load_ensemble).collect(),
        quantile_model: QuantileModel {
            feature_indices: saved.quantile_model.feature_indices,
            base_deviation: saved.quantile_model.base_deviation,
            network: load_network(saved.quantile_model.network),
            log_upper_scale: properties.log_upper_scale,
            extrapolation_weight: properties.extrapolation_weight,
        },
        size_baseline: load_age_ridge(saved.size_baseline),
    };
    let summary = load_summary(ModelKind::Live, saved.training, input_schema);
    Model::new(summary, target_spec, Engine::Live(Box::new(live)))
}

fn load_covariate(saved: schema::Covariate) -> CovariateEncoder {
    CovariateEncoder {
        name: saved.name,
        kind: match saved.kind {
            schema::CovariateKind::Number { scale } => CovariateKind::Number { scale },
            schema::CovariateKind::Category { common } => CovariateKind::Category { common },
            schema::CovariateKind::Text => CovariateKind::Text,
        },
    }
}

fn load_history(saved: schema::History) -> Result<CascadeHistory> {
    let load_past_cascade = |saved: schema::PastCascade| PastCascade {
        fingerprint: saved.fingerprint,
        checkpoint_times: saved.checkpoint_times,
        level: saved.level,
        residual: saved.residual,
    };
    let load_entry = |saved: schema::HistoryEntry| HistoryEntry {
        key: saved.key,
        time: saved.time,
        cascade_index: saved.cascade_index,
        offspring: saved.offspring,
    };
    CascadeHistory::new(
        saved.cascades.into_iter().map(load_past_cascade).collect(),
        saved.entries.into_iter().map(load_entry).collect(),
        saved.on_shared_clock,
    )
}

fn load_ensemble(saved: schema::FoldEnsemble) -> FoldEnsemble {
    FoldEnsemble {
        ridge: load_age_ridge(saved.ridge),
        members: saved.members.into_iter().map(load_member).collect(),
    }
}

fn load_age_ridge(saved: schema::AgeRidge) -> AgeRidge {
    let load_anchor = |saved: schema::Anchor| Anchor {
        ridge: Ridge::from_dense(saved.intercepts, saved.weights),
        feature_means: saved.feature_means,
    };
    AgeRidge {
        grid: AnchorGrid {
            first: saved.first,
            step: saved.step,
            anchor_count: saved.anchors.len(),
        },
        anchors: saved.anchors.into_iter().map(load_anchor).collect(),
    }
}

fn load_member(saved: schema::Member) -> FoldMember {
    FoldMember {
        offset: KnotOffset {
            intercepts: saved.intercepts,
            linear_weight: saved.linear_weight,
        },
        learner: match saved.learner {
            schema::Learner::BoostedTrees(trees) => FoldLearner::BoostedTrees(load_trees(trees)),
            schema::Learner::Network(network) => FoldLearner::Mlp(load_network(network)),
        },
    }
}

fn load_network<const K: usize>(saved: schema::Network) -> MlpRegressor<K> {
    MlpRegressor {
        widths: saved.widths,
        parameters: saved.parameters,
    }
}
