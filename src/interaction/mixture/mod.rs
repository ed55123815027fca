//! Gaussian mixtures under the Powered Dirichlet process, fitted by collapsed Gibbs sampling with
//! split-merge moves.
//!
//! A point joins a cluster of `n` other points with weight `n^r`, or a new cluster with weight `α`. The
//! sampler's stationary weight on a partition is `α^K Π Γ(n_c)^r` times its likelihood.

mod cholesky;
mod columns;
mod consensus;
mod dequantisation;
mod fit;
mod gaussian;
mod gibbs;
mod initialisation;
mod modes;
mod options;
mod partition;
mod prior;
mod projection;
mod search;
mod split_merge;
mod tuning;
mod weights;

pub(crate) use gaussian::{GaussianCluster, NiwPosterior};
pub use options::MixtureOptions;
pub use weights::powered_prior;

use faer::MatRef;
use partition::{Partition, count_clusters, renumber_labels};
use prior::build_published_prior;
use weights::find_best_cluster;

use crate::error::ensure;

use crate::validate::{validate_length, validate_non_negative};
use crate::{Exec, Result, limits};

/// Upper bound on the magnitude of a value, so that its square cannot overflow.
const MAX_VALUE: f64 = 1e100;

/// A fitted Gaussian mixture: the consensus partition of the Gibbs samples, with each component's
/// posterior. A cluster consists of one or more components.
///
/// ```
/// use cascadence::Exec;
/// use cascadence::faer::mat;
/// use cascadence::interaction::{Mixture, MixtureOptions};
///
/// let points = mat![[0.0, 0.0], [0.1, 0.2], [0.2, 0.0], [9.0, 9.0], [9.1, 9.2], [9.2, 9.0]];
/// let mixture = Mixture::fit(points.as_ref(), &MixtureOptions::default(), Exec::threads(1))?;
///
/// assert_eq!(mixture.labels(), [0, 0, 0, 1, 1, 1]);
/// assert_eq!(mixture.predict(mat![[9.0, 9.1]].as_ref())?, [1]);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mixture {
    pub(crate) r: f64,
    pub(crate) components: Vec<GaussianCluster>,
    /// The cluster of each component.
    pub(crate) component_labels: Partition,
    /// The size and the mean of each cluster.
    clusters: Vec<(usize, Vec<f64>)>,
    labels: Vec<u64>,
    /// Optional column names of the points, which are saved with the mixture.
    pub columns: Vec<String>,
}

impl Mixture {
    pub(crate) fn new(
        r: f64,
        components: Vec<GaussianCluster>,
        component_labels: Partition,
        labels: Vec<u64>,
    ) -> Result<Mixture> {
        validate_non_negative("r", r)?;
        ensure!(
            !components.is_empty(),
            "{} must not be empty, got length {}",
            parameter("components"),
            value(0)
        );
        let column_count = components[0].posterior().mean.len();
        validate_column_count("mean", column_count)?;
        for component in &components {
            validate_length("mean", component.posterior().mean.len(), column_count)?;
            limits::validate_count("size", component.size(), limits::ENTRIES)?;
        }
        validate_length("component_labels", component_labels.len(), components.len())?;
        ensure!(
            component_labels
                == renumber_labels(component_labels.iter().map(|&label| label as usize)),
            "{} must be numbered from 0 in order of first occurrence",
            parameter("component_labels")
        );
        let mixture = Mixture {
            r,
            clusters: summarise_clusters(&components, &component_labels),
            components,
            component_labels,
            labels,
            columns: Vec::new(),
        };
        let cluster_count = mixture.clusters.len() as u64;
        for (point_index, &label) in mixture.labels.iter().enumerate() {
            ensure!(
                label < cluster_count,
                "{} must be less than the cluster count {cluster_count}, got {} at index {}",
                parameter("labels"),
                value(label),
                index(point_index)
            );
        }
        Ok(mixture)
    }

    /// Clusters the rows of `points`.
    pub fn fit(points: MatRef<f64>, options: &MixtureOptions, exec: Exec) -> Result<Mixture> {
        let values = collect_validated_rows(points)?;
        ensure!(
            points.nrows() > 0,
            "{} must have at least 1 row, got {}",
            parameter("points"),
            value(0)
        );
        options.validate()?;
        let rows: Vec<&[f64]> = values.chunks_exact(points.ncols()).collect();
        let fit = exec.run_task(1, |task| match options.spreads {
            Some((cluster_scale, centre_scale)) => {
                let prior = build_published_prior(points.ncols(), cluster_scale, centre_scale)?;
                fit::fit_with_fixed_prior(&rows, prior, options, task)
            }
            None => fit::fit_with_learned_prior(points, options, task),
        })?;
        let get_label = |&component: &u32| fit.component_labels[component as usize].into();
        let labels = fit.partition.iter().map(get_label).collect();
        Mixture::new(options.r, fit.components, fit.component_labels, labels)
    }

    fn column_count(&self) -> usize {
        self.components[0].posterior().mean.len()
    }

    /// The cluster label of each fitted point, numbered from 0 in order of first occurrence.
    pub fn labels(&self) -> &[u64] {
        &self.labels
    }

    /// Each cluster's size and posterior mean.
    pub fn clusters(&self) -> impl ExactSizeIterator<Item = (usize, &[f64])> {
        self.clusters.iter().map(|(size, mean)| (*size, &mean[..]))
    }

    /// Returns the most probable fitted cluster for each row of `points`.
    pub fn predict(&self, points: MatRef<f64>) -> Result<Vec<u64>> {
        ensure!(
            points.ncols() == self.column_count(),
            "{} must have {} columns, got {}",
            parameter("points"),
            text(self.column_count()),
            value(points.ncols())
        );
        let assign =
            |point| self.component_labels[find_best_cluster(&self.components, self.r, point)];
        let values = collect_validated_rows(points)?;
        Ok(values
            .chunks_exact(self.column_count())
            .map(assign)
            .map(u64::from)
            .collect())
    }
}

/// Returns the size and the mean of each cluster.
fn summarise_clusters(components: &[GaussianCluster], labels: &[u32]) -> Vec<(usize, Vec<f64>)> {
    let column_count = components[0].posterior().mean.len();
    let mut clusters = vec![(0, vec![0.0; column_count]); count_clusters(labels)];
    for (component, &label) in components.iter().zip(labels) {
        let (size, means) = &mut clusters[label as usize];
        *size += component.size();
        let fraction = component.size() as f64 / *size as f64;
        for (mean, value) in means.iter_mut().zip(&component.posterior().mean) {
            *mean += fraction * (value - *mean);
        }
    }
    clusters
}

fn validate_column_count(name: &str, column_count: usize) -> Result<()> {
    ensure!(
        column_count >= 1,
        "{} must have at least 1 column, got {}",
        parameter(name),
        value(column_count)
    );
    ensure!(
        column_count <= limits::DIMENSIONS,
        Limit: "{} has {} columns, which exceeds the limit of {}",
        parameter(name),
        value(column_count),
        text(limits::DIMENSIONS)
    );
    Ok(())
}

/// Copies `points` in row-major order. Fails at a value that is not finite or reaches `MAX_VALUE`.
fn collect_validated_rows(points: MatRef<f64>) -> Result<Vec<f64>> {
    let column_count = points.ncols();
    validate_column_count("points", column_count)?;
    let entry_count = limits::count_entries("points", &[points.nrows(), column_count])?;
    let mut values = Vec::<f64>::new();
    limits::try_reserve(&mut values, entry_count)?;
    values.extend(points.row_iter().flat_map(|row| row.iter()));
    for (entry_index, entry) in values.iter().enumerate() {
        ensure!(
            entry.abs() < MAX_VALUE,
            "{} must be finite and less than {MAX_VALUE:e} in magnitude, got {} at row {}, column {}",
            parameter("points"),
            value(format!("{entry:e}")),
            row(entry_index / column_count),
            column(entry_index % column_count)
        );
    }
    Ok(values)
}
