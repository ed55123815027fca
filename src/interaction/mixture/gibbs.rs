//! Collapsed Gibbs sampling of a mixture's partition.

use rand::seq::SliceRandom;

use super::gaussian::{GaussianCluster, PointGroup};
use super::options::MixtureOptions;
use super::partition::{Partition, group_points, renumber_labels};
use super::weights::{log_assignment_weight, log_size_weight};
use crate::exec::Task;
use crate::nn::softmax;
use crate::random::Rng;
use crate::{Result, random};

/// The label of the point that is being resampled.
const UNASSIGNED: usize = usize::MAX;

pub struct GibbsSampler<'a> {
    pub(super) options: &'a MixtureOptions,
    pub(super) points: &'a [&'a [f64]],
    pub(super) prior: GaussianCluster,
    /// For each point, the log-weight of assigning it to a new cluster.
    new_cluster_log_weights: Vec<f64>,
    /// Each point's index in `clusters`. Some clusters may be empty.
    pub(super) labels: Vec<usize>,
    pub(super) clusters: Vec<GaussianCluster>,
    pub(super) rng: Rng,
    /// Scratch buffer with one entry for each column.
    pub(super) scratch: Vec<f64>,
    /// Scratch buffer for the assignment weight of each cluster.
    weights: Vec<f64>,
}

impl<'a> GibbsSampler<'a> {
    pub fn new(
        points: &'a [&'a [f64]],
        labels: Vec<usize>,
        prior: GaussianCluster,
        options: &'a MixtureOptions,
        rng: Rng,
    ) -> Self {
        let mut sampler = GibbsSampler {
            options,
            points,
            scratch: vec![0.0; prior.posterior().mean.len()],
            prior: prior.clone(),
            new_cluster_log_weights: Vec::new(),
            labels,
            clusters: Vec::new(),
            rng,
            weights: Vec::new(),
        };
        sampler.set_prior(prior);
        sampler
    }

    /// Replaces the prior, rebuilds every cluster under it, and drops the empty clusters.
    pub fn set_prior(&mut self, prior: GaussianCluster) {
        let score =
            |point: &&[f64]| self.options.alpha.ln() + prior.log_density(point, &mut self.scratch);
        self.new_cluster_log_weights = self.points.iter().map(score).collect();
        self.prior = prior;
        self.set_partition(&self.partition());
    }

    pub fn set_partition(&mut self, partition: &[u32]) {
        self.labels = partition.iter().map(|&label| label as usize).collect();
        let groups = group_points(self.points, partition).into_iter();
        self.clusters = groups
            .map(|group| self.prior.with_group(&PointGroup::new(group)))
            .collect();
    }

    pub fn partition(&self) -> Partition {
        renumber_labels(self.labels.iter().copied())
    }

    /// Resamples the label of each point once, in random order.
    pub fn sweep(&mut self, task: Task) -> Result<()> {
        let mut order: Vec<usize> = (0..self.points.len()).collect();
        order.shuffle(&mut self.rng);
        for (step, &point_index) in order.iter().enumerate() {
            task.report_progress(step, order.len())?;
            self.resample_label(point_index);
        }
        Ok(())
    }

    /// Most points keep their label, so the clusters are updated only if it changes.
    fn resample_label(&mut self, point_index: usize) {
        let point = self.points[point_index];
        let cluster = &self.clusters[self.labels[point_index]];
        let current_log_weight = (cluster.size() > 1)
            .then(|| cluster.log_density_without(point, &mut self.scratch))
            .flatten()
            .map(|density| density + log_size_weight(cluster.size() - 1, self.options.r));
        if current_log_weight.is_none() {
            self.remove_point(point_index);
        }
        let label = self.sample_label(point_index, current_log_weight);
        if label != self.labels[point_index] {
            if current_log_weight.is_some() {
                self.remove_point(point_index);
            }
            self.clusters[label].add_point(point, &mut self.scratch);
            self.labels[point_index] = label;
        }
    }

    pub(super) fn member_indices(&self, label: usize) -> impl Iterator<Item = usize> {
        (0..self.points.len()).filter(move |&point_index| self.labels[point_index] == label)
    }

    fn remove_point(&mut self, point_index: usize) {
        let label = std::mem::replace(&mut self.labels[point_index], UNASSIGNED);
        let cluster = &mut self.clusters[label];
        if cluster.size() == 1 {
            cluster.clone_from(&self.prior);
        } else if !cluster.remove_point(self.points[point_index], &mut self.scratch) {
            self.clusters[label] = self
                .prior
                .with_points(self.member_indices(label).map(|member| self.points[member]));
        }
    }

    /// `current_log_weight` is that of the point's own cluster, unless the point was removed from it.
    fn sample_label(&mut self, point_index: usize, current_log_weight: Option<f64>) -> usize {
        let point = self.points[point_index];
        let score = |(label, cluster)| match current_log_weight {
            Some(log_weight) if label == self.labels[point_index] => log_weight,
            _ => log_assignment_weight(cluster, self.options.r, point, &mut self.scratch),
        };
        self.weights.clear();
        self.weights
            .extend(self.clusters.iter().enumerate().map(score));
        self.weights.push(self.new_cluster_log_weights[point_index]);
        softmax(&mut self.weights);
        let label = random::sample_categorical(&mut self.rng, &self.weights);
        if label < self.clusters.len() {
            label
        } else {
            self.find_or_add_empty_cluster()
        }
    }

    /// Returns the label of an empty cluster, which is appended if none exists.
    pub(super) fn find_or_add_empty_cluster(&mut self) -> usize {
        let empty = self.clusters.iter().position(|cluster| cluster.size() == 0);
        empty.unwrap_or_else(|| {
            self.clusters.push(self.prior.clone());
            self.clusters.len() - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::f64::consts::PI;

    use super::*;
    use crate::Exec;
    use crate::interaction::mixture::prior::build_published_prior;

    const VALUES: [f64; 4] = [-0.9, -0.4, 0.3, 1.2];
    const STEP_COUNT: usize = 200_000;

    /// Computes a cluster's posterior weight as the product of its points' Student-t predictive
    /// densities and prior weights.
    fn compute_cluster_weight(values: impl Iterator<Item = f64>, options: &MixtureOptions) -> f64 {
        let mut kappa = 0.25;
        let mut mean = 0.0;
        let mut scatter = 4.0 * 0.25;
        let mut weight = 1.0;
        for (size, value) in values.enumerate() {
            let nu = 4.0 + size as f64;
            let squared_scale = scatter * (kappa + 1.0) / kappa;
            let peak = libm::tgamma((nu + 1.0) / 2.0)
                / libm::tgamma(nu / 2.0)
                / f64::sqrt(PI * squared_scale);
            weight *=
                peak * (1.0 + f64::powi(value - mean, 2) / squared_scale).powf(-(nu + 1.0) / 2.0);
            weight *= if size == 0 {
                options.alpha
            } else {
                (size as f64).powf(options.r)
            };
            scatter += kappa / (kappa + 1.0) * f64::powi(value - mean, 2);
            mean = (kappa * mean + value) / (kappa + 1.0);
            kappa += 1.0;
        }
        weight
    }

    fn assert_matches_exact_posterior(step: impl Fn(&mut GibbsSampler)) {
        let options = MixtureOptions {
            r: 0.5,
            alpha: 0.8,
            ..Default::default()
        };
        let points: Vec<&[f64]> = VALUES.chunks(1).collect();
        let prior = build_published_prior(1, 0.5, 1.0).unwrap();
        let mut sampler = GibbsSampler::new(
            &points,
            vec![0; 4],
            prior,
            &options,
            random::create_rng(0, 0),
        );
        let mut frequencies = BTreeMap::<Partition, f64>::new();
        for _ in 0..STEP_COUNT {
            step(&mut sampler);
            *frequencies.entry(sampler.partition()).or_default() += 1.0 / STEP_COUNT as f64;
        }
        assert_eq!(frequencies.len(), 15);
        let partition_weight = |partition: &Partition| -> f64 {
            let groups = group_points(&points, partition);
            groups
                .iter()
                .map(|group| compute_cluster_weight(group.iter().map(|point| point[0]), &options))
                .product()
        };
        let total: f64 = frequencies.keys().map(partition_weight).sum();
        for (partition, frequency) in &frequencies {
            assert!(
                (frequency - partition_weight(partition) / total).abs() < 0.008,
                "{partition:?}"
            );
        }
    }

    #[test]
    fn gibbs_sweeps_match_exact_posterior() {
        assert_matches_exact_posterior(|sampler| {
            Exec::threads(1)
                .run_task(1, |task| sampler.sweep(task))
                .unwrap()
        });
    }

    #[test]
    fn split_merge_matches_exact_posterior() {
        assert_matches_exact_posterior(|sampler| sampler.split_or_merge());
    }
}
