//! Conversion between a data set of cascades and its saved schema.

mod time_origin;
mod v1;
mod v2;

pub use time_origin::TimeOrigin;

use super::Format;
use super::envelope::Envelope;
use super::properties::Properties;
use crate::cascade::data::{Covariate, ReshareValue, Snapshot};
use crate::cascade::{Cascade, Dataset, PathTree};
use crate::error::{ensure, message};
use crate::nn::ROOT;
use crate::validate::{validate_finite, validate_non_negative, validate_positive};
use crate::{Error, Result};

impl Format for Dataset {
    type Schema = v2::Dataset;

    fn to_schema(&self) -> v2::Dataset {
        let events = v1::Dataset {
            time_unit: self.time_unit,
            observed_until: self.observed_until,
            cascades: self.cascades.iter().map(save_cascade).collect(),
        };
        let cascades = self.cascades.iter().map(save_properties).collect();
        v2::Dataset {
            events,
            properties: Properties::encode(&v2::DatasetProperties { cascades }),
        }
    }

    fn decode(file: &Envelope) -> Result<v2::Dataset> {
        match file.version {
            1 => file.decode::<v1::Dataset>().map(Into::into),
            _ => file.decode(),
        }
    }

    fn from_schema(schema: v2::Dataset) -> Result<Dataset> {
        let saved = schema.events;
        let mut properties = schema.properties.decode()?.cascades.into_iter();
        validate_positive("time_unit", saved.time_unit.unwrap_or(1.0))?;
        ensure!(
            !saved.observed_until.is_some_and(f64::is_nan),
            "{} must be a number, got {}",
            parameter("observed_until"),
            value(f64::NAN)
        );
        Ok(Dataset {
            cascades: saved
                .cascades
                .into_iter()
                .map(|saved| {
                    load_properties(load_cascade(saved)?, properties.next().unwrap_or_default())
                })
                .collect::<Result<_>>()?,
            time_unit: saved.time_unit,
            observed_until: saved.observed_until,
        })
    }
}

fn save_properties(cascade: &Cascade) -> v2::CascadeProperties {
    v2::CascadeProperties {
        has_snapshots: cascade.schema.has_snapshots,
        snapshots: cascade.snapshots().collect(),
        end_age: cascade.end_age,
        lacks_root: cascade.lacks_root,
    }
}

fn load_properties(mut cascade: Cascade, saved: v2::CascadeProperties) -> Result<Cascade> {
    validate_non_negative("end_age", saved.end_age.unwrap_or(0.0))?;
    for &(age, _) in &saved.snapshots {
        validate_non_negative("age", age)?;
    }
    ensure!(
        saved.snapshots.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1),
        "{} of cascade {} must be sorted by age and by count",
        parameter("snapshots"),
        value(format!("{:?}", cascade.id))
    );
    cascade.schema.has_snapshots = saved.has_snapshots;
    let snapshots = saved.snapshots.into_iter();
    cascade.snapshots = snapshots
        .map(|(age, count)| Snapshot { age, count })
        .collect();
    cascade.end_age = saved.end_age;
    cascade.lacks_root = saved.lacks_root;
    Ok(cascade)
}

fn save_cascade(cascade: &Cascade) -> v1::Cascade {
    let nodes = cascade.nodes.iter().map(|node| v1::Node {
        user: node.user,
        parent: (node.parent != ROOT).then_some(node.parent),
    });
    let reshares = cascade.events[cascade.root_event_count()..]
        .iter()
        .map(|event| v1::Reshare {
            age: event.age,
            node: event.node,
        });
    v1::Cascade {
        id: cascade.id.clone(),
        published: cascade.published,
        final_size: cascade.final_size,
        parent_dataset_end: cascade.parent_dataset_end,
        time_origin: TimeOrigin::from_input_schema(cascade.schema),
        has_users: cascade.schema.has_users,
        has_parents: cascade.schema.has_parents,
        root_user: cascade.root_user,
        has_virtual_root: cascade.has_virtual_root(),
        nodes: nodes.collect(),
        reshares: reshares.collect(),
        covariates: cascade.covariates.iter().map(save_covariate).collect(),
    }
}

fn load_cascade(saved: v1::Cascade) -> Result<Cascade> {
    validate_finite("published", saved.published.as_slice())?;
    validate_finite("parent_dataset_end", saved.parent_dataset_end.as_slice())?;
    let mut cascade = load_tree(&saved)?.build(&saved.id, saved.published, saved.final_size);
    cascade.parent_dataset_end = saved.parent_dataset_end;
    cascade.schema = saved
        .time_origin
        .to_input_schema(saved.has_users, saved.has_parents);
    cascade.covariates = saved
        .covariates
        .into_iter()
        .map(load_covariate)
        .collect::<Result<_>>()?;
    Ok(cascade)
}

fn load_tree(saved: &v1::Cascade) -> Result<PathTree> {
    let virtual_user = saved.has_virtual_root.then_some(saved.root_user);
    let mut tree = PathTree::from_user_keys(saved.root_user, virtual_user);
    // Maps the index of each saved node to its index in `tree`.
    let mut node_indices: Vec<u32> = Vec::with_capacity(saved.nodes.len());
    let map_node = |node_indices: &[u32], node: u32| {
        let node_index = node_indices.get(node as usize).copied();
        node_index.ok_or_else(|| {
            Error::invalid(message!(
                "node {} is referenced before it is defined",
                index_value(node as usize)
            ))
        })
    };
    for node in &saved.nodes {
        let parent = node
            .parent
            .map_or(Ok(ROOT), |parent| map_node(&node_indices, parent))?;
        node_indices.push(tree.get_or_insert_child(parent, node.user));
    }
    for reshare in &saved.reshares {
        validate_non_negative("age", reshare.age)?;
        tree.push_event(map_node(&node_indices, reshare.node)?, reshare.age);
    }
    Ok(tree)
}

fn save_covariate(covariate: &Covariate) -> v1::Covariate {
    let reshare_values = covariate
        .reshare_values
        .iter()
        .map(|reshare| v1::ReshareValue {
            age: reshare.age,
            user: reshare.user,
            value: reshare.value.to_string(),
        });
    v1::Covariate {
        name: covariate.name.to_string(),
        root_value: covariate.root_value.as_deref().map(String::from),
        reshare_values: reshare_values.collect(),
    }
}

fn load_covariate(saved: v1::Covariate) -> Result<Covariate> {
    let ages = saved.reshare_values.iter().map(|reshare| reshare.age);
    ages.clone()
        .try_for_each(|age| validate_non_negative("age", age))?;
    ensure!(
        ages.is_sorted(),
        "{} of covariate {} must be sorted by age",
        parameter("reshare_values"),
        quoted_value(&saved.name)
    );
    let reshare_values = saved
        .reshare_values
        .into_iter()
        .map(|reshare| ReshareValue {
            age: reshare.age,
            user: reshare.user,
            value: reshare.value.into(),
        });
    Ok(Covariate {
        name: saved.name.into(),
        root_value: saved.root_value.map(Into::into),
        reshare_values: reshare_values.collect(),
    })
}
