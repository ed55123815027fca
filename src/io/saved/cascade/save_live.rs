//! Conversion from a live model to its schema.

use super::save::{save_feature_selection, save_summary, save_target_spec};
use super::save_members::save_trees;
use super::v4::live as schema;
use super::v5;
use crate::cascade::Model;
use crate::cascade::live::LiveModel;
use crate::cascade::live::features::covariates::{CovariateEncoder, CovariateKind};
use crate::cascade::live::features::history::{CascadeHistory, HistoryEntry, PastCascade};
use crate::cascade::live::learners::age_ridge::{AgeRidge, Anchor};
use crate::cascade::live::learners::fold_ensemble::{FoldEnsemble, FoldLearner, FoldMember};
use crate::regression::MlpRegressor;

pub fn save_live_model(model: &Model, live: &LiveModel) -> schema::Model {
    let extractor = &live.extractor;
    schema::Model {
        training: save_summary(model.summary()),
        target_spec: save_target_spec(&model.target_spec),
        min_age: extractor.range.min_age,
        max_age: extractor.range.max_age,
        final_only: extractor.range.final_only,
        daily_profile: extractor.daily_profile.levels().to_vec(),
        covariates: extractor.covariates.iter().map(save_covariate).collect(),
        history: save_history(&extractor.history),
        features: save_feature_selection(&live.features),
        ensembles: live.ensembles.iter().map(save_ensemble).collect(),
        quantile_model: schema::QuantileModel {
            feature_indices: live.quantile_model.feature_indices.clone(),
            base_deviation: live.quantile_model.base_deviation,
            network: save_network(&live.quantile_model.network),
        },
        size_baseline: save_age_ridge(&live.size_baseline),
    }
}

/// Sets the fields of `properties` that only a live model has.
pub fn save_live_properties(live: &LiveModel, properties: &mut v5::ModelProperties) {
    properties.log_upper_scale = live.quantile_model.log_upper_scale;
    properties.extrapolation_weight = live.quantile_model.extrapolation_weight;
    let reduction = live.extractor.reduction.clone();
    properties.covariate_reduction = reduction.map(|reduction| v5::CovariateReduction {
        selected_indices: reduction.selected_indices,
        means: reduction.means,
        weights: reduction.weights,
    });
}

fn save_covariate(encoder: &CovariateEncoder) -> schema::Covariate {
    schema::Covariate {
        name: encoder.name.clone(),
        kind: match encoder.kind.clone() {
            CovariateKind::Number { scale } => schema::CovariateKind::Number { scale },
            CovariateKind::Category { common } => schema::CovariateKind::Category { common },
            CovariateKind::Text => schema::CovariateKind::Text,
        },
    }
}

fn save_history(history: &CascadeHistory) -> schema::History {
    let save_past_cascade = |past: &PastCascade| schema::PastCascade {
        fingerprint: past.fingerprint,
        checkpoint_times: past.checkpoint_times,
        level: past.level,
        residual: past.residual,
    };
    let save_entry = |entry: &HistoryEntry| schema::HistoryEntry {
        key: entry.key,
        time: entry.time,
        cascade_index: entry.cascade_index,
        offspring: entry.offspring,
    };
    schema::History {
        on_shared_clock: history.is_on_shared_clock(),
        cascades: history.cascades().iter().map(save_past_cascade).collect(),
        entries: history.entries().iter().map(save_entry).collect(),
    }
}

fn save_ensemble(ensemble: &FoldEnsemble) -> schema::FoldEnsemble {
    schema::FoldEnsemble {
        ridge: save_age_ridge(&ensemble.ridge),
        members: ensemble.members.iter().map(save_member).collect(),
    }
}

fn save_age_ridge(ridge: &AgeRidge) -> schema::AgeRidge {
    let save_anchor = |anchor: &Anchor| schema::Anchor {
        intercepts: anchor.ridge.intercepts,
        weights: anchor.ridge.terms.iter().map(|term| term.weights).collect(),
        feature_means: anchor.feature_means.clone(),
    };
    schema::AgeRidge {
        first: ridge.grid.first,
        step: ridge.grid.step,
        anchors: ridge.anchors.iter().map(save_anchor).collect(),
    }
}

fn save_member(member: &FoldMember) -> schema::Member {
    schema::Member {
        intercepts: member.offset.intercepts,
        linear_weight: member.offset.linear_weight,
        learner: match &member.learner {
            FoldLearner::BoostedTrees(trees) => schema::Learner::BoostedTrees(save_trees(trees)),
            FoldLearner::Mlp(network) => schema::Learner::Network(save_network(network)),
        },
    }
}

fn save_network<const K: usize>(network: &MlpRegressor<K>) -> schema::Network {
    schema::Network {
        widths: network.widths.clone(),
        parameters: network.parameters.clone(),
    }
}
