//! Conversion between a mixture and its saved schema.

mod upgrade;
mod v1;
mod v2;
mod v3;

use super::Format;
use super::envelope::Envelope;
use super::properties::Properties;
use crate::Result;
use crate::interaction::Mixture;
use crate::interaction::mixture::{GaussianCluster, NiwPosterior};

impl Format for Mixture {
    type Schema = v3::Mixture;

    fn to_schema(&self) -> v3::Mixture {
        let has_merges = self.clusters().len() < self.components.len();
        v3::Mixture {
            model: v2::Mixture {
                r: self.r,
                clusters: self.components.iter().map(encode_cluster).collect(),
                labels: self.labels().to_vec(),
                columns: self.columns.clone(),
            },
            properties: Properties::encode(&v3::MixtureProperties {
                component_labels: has_merges.then(|| self.component_labels.clone()),
            }),
        }
    }

    fn from_schema(saved: v3::Mixture) -> Result<Mixture> {
        let model = saved.model;
        let component_labels = saved.properties.decode()?.component_labels;
        let component_labels =
            component_labels.unwrap_or_else(|| (0..model.clusters.len() as u32).collect());
        let components = model
            .clusters
            .into_iter()
            .map(decode_cluster)
            .collect::<Result<_>>()?;
        let mut mixture = Mixture::new(model.r, components, component_labels, model.labels)?;
        mixture.columns = model.columns;
        Ok(mixture)
    }

    fn decode(file: &Envelope) -> Result<v3::Mixture> {
        match file.version {
            1 => Ok(upgrade::to_v2(file.decode()?).into()),
            2 => Ok(file.decode::<v2::Mixture>()?.into()),
            _ => file.decode(),
        }
    }
}

fn encode_cluster(cluster: &GaussianCluster) -> v2::Cluster {
    let posterior = cluster.posterior().clone();
    v2::Cluster {
        size: posterior.size,
        kappa: posterior.kappa,
        degrees_of_freedom: posterior.degrees_of_freedom,
        mean: posterior.mean,
        factor: posterior.factor,
    }
}

fn decode_cluster(saved: v2::Cluster) -> Result<GaussianCluster> {
    GaussianCluster::new(NiwPosterior {
        size: saved.size,
        kappa: saved.kappa,
        degrees_of_freedom: saved.degrees_of_freedom,
        mean: saved.mean,
        factor: saved.factor,
    })
}
