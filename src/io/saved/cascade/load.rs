//! Conversion from the schema to a single-window model, through the constructors that validate it.

use super::load_members::{load_member, load_regression};
use super::v4::{self, window as schema};
use crate::Result;
use crate::cascade::data::{InputSchema, TargetSpec};
use crate::cascade::features::{
    FeatureExtractor, FeatureSelection, NodeEncoder, NodeFeature, SampleBuilder, Scale, Scaler,
    SnapshotSampler, UserStatistics, UserStatisticsTable, UserVocabulary, WalkSampler,
    WindowFeatureExtractor,
};
use crate::cascade::forecast::Engine;
use crate::cascade::window::{IntervalModel, ResidualScaleModel, WindowModel};
use crate::cascade::{Epoch, Model, ModelKind, Summary};
use crate::io::saved::Format;
use crate::topics::Topics;

pub fn load_window_model(saved: schema::Model, input_schema: InputSchema) -> Result<Model> {
    let extractor = WindowFeatureExtractor {
        window: saved.target_spec.window,
        user_statistics: UserStatisticsTable::new(
            saved.users.into_iter().map(load_user_statistics).collect(),
        )?,
    };
    let sample_builder = SampleBuilder {
        features: load_feature_selection(&saved.features, &extractor)?,
        extractor,
        node_encoder: load_node_encoder(saved.node_encoder)?,
        bin_count: saved.bin_count,
    };
    let window_model = WindowModel {
        target_spec: load_target_spec(&saved.target_spec),
        sample_builder,
        linear: load_regression(saved.linear),
        size_baseline: load_regression(saved.size_baseline),
        members: saved
            .members
            .into_iter()
            .map(load_member)
            .collect::<Result<_>>()?,
        interval: IntervalModel {
            scale_model: ResidualScaleModel {
                regression: load_regression(saved.interval.scale_regression),
                min_scale: saved.interval.min_scale,
            },
            lower_multiplier: saved.interval.lower_multiplier,
            upper_multiplier: saved.interval.upper_multiplier,
        },
    };
    let summary = load_summary(saved.kind.parse()?, saved.training, input_schema);
    Model::new(
        summary,
        window_model.target_spec,
        Engine::Window(Box::new(window_model)),
    )
}

pub fn load_input_schema(saved: v4::InputSchema) -> InputSchema {
    saved
        .time_origin
        .to_input_schema(saved.has_users, saved.has_parents)
}

pub fn load_target_spec(saved: &v4::TargetSpec) -> TargetSpec {
    TargetSpec {
        window: saved.window,
        horizon: saved.horizon,
        label_from_count: saved.label_from_count,
    }
}

pub fn load_summary(
    kind: ModelKind,
    saved: v4::TrainingSummary,
    input_schema: InputSchema,
) -> Summary {
    let load_epoch = |saved: &v4::Epoch| Epoch {
        train: saved.train,
        validation: saved.validation,
        seconds: 0.0,
    };
    Summary {
        kind,
        input_schema,
        input_profile: Default::default(),
        time_unit: saved.time_unit,
        train: saved.train,
        validation: saved.validation,
        too_recent: saved.too_recent,
        validation_msle: saved.validation_msle,
        curves: saved
            .curves
            .iter()
            .map(|curve| curve.iter().map(load_epoch).collect())
            .collect(),
    }
}

pub fn load_feature_selection(
    saved: &[v4::Feature],
    extractor: &impl FeatureExtractor,
) -> Result<FeatureSelection> {
    let names = saved.iter().map(|feature| feature.name.as_str());
    let scaler = load_scaler(saved.iter().map(|feature| &feature.scale))?;
    FeatureSelection::from_names(extractor, names, &scaler)
}

fn load_scaler<'a>(scales: impl Iterator<Item = &'a v4::Scale>) -> Result<Scaler> {
    let load_scale = |saved: &v4::Scale| Scale {
        mean: saved.mean,
        inverse_deviation: saved.inverse_deviation,
        min: saved.min,
        max: saved.max,
    };
    Scaler::new(scales.map(load_scale).collect())
}

fn load_user_statistics(saved: v4::UserStatistics) -> (u64, UserStatistics) {
    let statistics = UserStatistics {
        reshare_count: saved.reshares,
        reshare_residual: saved.reshare_residual,
        offspring: saved.offspring,
        post_count: saved.posts,
        post_residual: saved.post_residual,
        post_growth: saved.post_growth,
    };
    (saved.hash, statistics)
}

fn load_node_encoder(saved: schema::NodeEncoder) -> Result<NodeEncoder> {
    Ok(match saved {
        schema::NodeEncoder::Nothing => NodeEncoder::Nothing,
        schema::NodeEncoder::Embeddings { users, width } => NodeEncoder::Embeddings {
            users: UserVocabulary::new(users)?,
            width,
        },
        schema::NodeEncoder::Walks {
            users,
            width,
            walk_count,
            length,
            pseudo_count,
            seed,
        } => NodeEncoder::Walks {
            users: UserVocabulary::new(users)?,
            width,
            sampler: WalkSampler {
                walk_count,
                length,
                pseudo_count,
                seed,
            },
        },
        schema::NodeEncoder::Snapshots {
            column_count,
            max_snapshots,
            max_vertex_steps,
            damping,
        } => NodeEncoder::Snapshots(SnapshotSampler {
            column_count,
            max_snapshots,
            max_vertex_steps,
            damping,
        }),
        schema::NodeEncoder::Participants => NodeEncoder::Participants,
        schema::NodeEncoder::Features {
            topics,
            features,
            scales,
        } => NodeEncoder::Features {
            topics: topics.map(Topics::from_schema).transpose()?,
            features: features
                .iter()
                .map(|name| NodeFeature::from_name(name))
                .collect::<Result<_>>()?,
            scaler: load_scaler(scales.iter())?,
        },
    })
}
