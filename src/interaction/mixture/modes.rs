//! Merging of Gaussian components into clusters, one for each mode of the density.
//!
//! A skewed, flat or heavy-tailed group needs several Gaussians. Components are joined in descending
//! order of the saddle between them, unless a valley separates the two modes.

use super::gaussian::GaussianCluster;
use super::partition::{Partition, renumber_labels};
use super::tuning::TUNING;
use crate::metrics::{argmax, mean};
use crate::simd::dot;

/// The density is evaluated at this many intervals between two means.
const PATH_STEP_COUNT: usize = 20;
/// Each component is linked to this many others: those with the highest density at its mean.
const NEIGHBOUR_COUNT: usize = 3;
/// The positions, as fractions of the distance between two modes, at which a valley is sought.
const VALLEY_POSITIONS: [f64; 3] = [0.35, 0.5, 0.65];
/// Points are counted within this fraction of that distance from each position.
const WINDOW_RADIUS: f64 = 0.2;

/// The mixture's log-density on the segment between the means of two components.
struct Path {
    ends: [usize; 2],
    log_saddle: f64,
    /// The maximum on each side of the saddle.
    log_peaks: [f64; 2],
}

struct ModeForest<'a> {
    components: &'a [GaussianCluster],
    /// The points of each component.
    members: &'a [Vec<&'a [f64]>],
    /// For each component, the component at the mode of its cluster.
    modes: Vec<usize>,
}

/// Returns the cluster label of each of `components`, whose points are `members`.
pub fn merge_components(components: &[GaussianCluster], members: &[Vec<&[f64]>]) -> Partition {
    let mut forest = ModeForest {
        components,
        members,
        modes: (0..components.len()).collect(),
    };
    forest.merge_unseparated();
    forest.merge_tails();
    renumber_labels(forest.modes)
}

impl ModeForest<'_> {
    fn get_mean(&self, component: usize) -> &[f64] {
        &self.components[component].posterior().mean
    }

    fn iter_points(&self, mode: usize) -> impl Iterator<Item = &[f64]> {
        let members = self.members.iter().zip(&self.modes);
        members
            .filter(move |&(_, &other)| other == mode)
            .flat_map(|(points, _)| points.iter().copied())
    }

    fn join(&mut self, source: usize, target: usize) {
        for mode in self.modes.iter_mut().filter(|mode| **mode == source) {
            *mode = target;
        }
    }

    fn merge_unseparated(&mut self) {
        let mut paths = self.trace_paths();
        paths.sort_by(|a, b| b.log_saddle.total_cmp(&a.log_saddle));
        let mut log_peaks = vec![f64::NEG_INFINITY; self.components.len()];
        for path in &paths {
            for (end, log_peak) in path.ends.into_iter().zip(path.log_peaks) {
                log_peaks[end] = log_peaks[end].max(log_peak);
            }
        }
        for path in paths {
            let [mut lower, mut higher] = path.ends.map(|end| self.modes[end]);
            if log_peaks[lower] > log_peaks[higher] {
                std::mem::swap(&mut lower, &mut higher);
            }
            let saddle_ratio = (path.log_saddle - log_peaks[lower]).exp();
            if lower != higher && !self.are_separated(lower, higher, saddle_ratio) {
                self.join(lower, higher);
            }
        }
    }

    /// `saddle_ratio` is the fitted density at the saddle, relative to that at the `lower` mode.
    fn are_separated(&self, lower: usize, higher: usize, saddle_ratio: f64) -> bool {
        let [lower_size, higher_size] = [lower, higher].map(|mode| self.iter_points(mode).count());
        // A component that is fitted to the tail of a much larger cluster often has a shallow mode.
        let is_minor = TUNING.minor_size_ratio * lower_size < higher_size;
        let min_ratio = if is_minor {
            TUNING.min_minor_saddle_ratio
        } else {
            TUNING.min_saddle_ratio
        };
        saddle_ratio < min_ratio
            || (saddle_ratio < TUNING.max_valley_saddle_ratio
                && self.has_significant_valley(lower, higher))
    }

    fn trace_paths(&self) -> Vec<Path> {
        let component_count = self.components.len();
        let mut scratch = self.get_mean(0).to_vec();
        let mut paths = Vec::new();
        for start in 0..component_count {
            let compute_weight = |component: &GaussianCluster| {
                (component.size() as f64).ln()
                    + component.log_density(self.get_mean(start), &mut scratch)
            };
            let log_weights: Vec<f64> = self.components.iter().map(compute_weight).collect();
            let mut nearby: Vec<usize> = (0..component_count).filter(|&i| i != start).collect();
            nearby.sort_by(|&a, &b| log_weights[b].total_cmp(&log_weights[a]));
            nearby.truncate(NEIGHBOUR_COUNT);
            paths.extend(
                nearby
                    .iter()
                    .map(|&end| self.trace_path(start, end, &nearby)),
            );
        }
        paths
    }

    /// Evaluates the density of `start` and of its `neighbours`, which include `end`.
    fn trace_path(&self, start: usize, end: usize, neighbours: &[usize]) -> Path {
        let mut log_densities = [f64::NEG_INFINITY; PATH_STEP_COUNT + 1];
        for &index in neighbours.iter().chain([&start]) {
            let component = &self.components[index];
            let [from, to] = [start, end].map(|end| component.whiten_point(self.get_mean(end)));
            for (step, total) in log_densities.iter_mut().enumerate() {
                let fraction = step as f64 / PATH_STEP_COUNT as f64;
                let interpolate =
                    |(from, to): (&f64, &f64)| (from + fraction * (to - from)).powi(2);
                let distance = from.iter().zip(&to).map(interpolate).sum();
                let term = (component.size() as f64).ln() + component.log_density_at(distance);
                *total = total.max(term) + (-(*total - term).abs()).exp().ln_1p();
            }
        }
        let saddle = argmax(log_densities.iter().map(|value| -value));
        let find_max = |values: &[f64]| values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Path {
            ends: [start, end],
            log_saddle: log_densities[saddle],
            log_peaks: [&log_densities[..=saddle], &log_densities[saddle..]].map(find_max),
        }
    }

    /// Projects two clusters on the discriminant axis of their modes, and tests whether there are
    /// fewer points between the modes than at either. Unlike the fitted density, the points of a flat
    /// distribution have no valley between two components.
    fn has_significant_valley(&self, lower: usize, higher: usize) -> bool {
        let metric = &self.components[higher];
        let axis = metric.whiten_point(self.get_mean(lower));
        let project = |point| dot(&metric.whiten_point(point), &axis) / dot(&axis, &axis);
        let points = self.iter_points(lower).chain(self.iter_points(higher));
        let positions: Vec<f64> = points.map(project).collect();
        let count_near = |centre: f64| {
            let is_near = |position: &&f64| (*position - centre).abs() < WINDOW_RADIUS;
            positions.iter().filter(is_near).count() as f64
        };
        let peak = count_near(0.0).min(count_near(1.0));
        let valley = VALLEY_POSITIONS
            .map(count_near)
            .into_iter()
            .fold(peak, f64::min);
        peak - valley > TUNING.min_valley_z * (peak + valley).sqrt()
    }

    /// Joins each very small cluster to the nearest large one, if that cluster's tail explains it.
    fn merge_tails(&mut self) {
        let sizes: Vec<usize> = (0..self.modes.len())
            .map(|mode| self.iter_points(mode).count())
            .collect();
        let mut tails: Vec<Option<ParetoTail>> = vec![None; sizes.len()];
        let mut joins = Vec::new();
        for (mode, &size) in sizes.iter().enumerate() {
            if !(1..=TUNING.max_tail_size).contains(&size) {
                continue;
            }
            let hosts =
                (0..sizes.len()).filter(|&host| sizes[host] >= TUNING.min_host_ratio * size);
            let measure_gap = |host| {
                let distances = self.measure_distances(mode, host);
                (host, distances.fold(f64::INFINITY, f64::min))
            };
            let Some((host, distance)) = hosts.map(measure_gap).min_by(|a, b| a.1.total_cmp(&b.1))
            else {
                continue;
            };
            let tail = tails[host].get_or_insert_with(|| {
                ParetoTail::fit(self.measure_distances(host, host).collect())
            });
            if tail.compute_p_value(distance, size) > TUNING.outlier_level {
                joins.push((mode, host));
            }
        }
        for (mode, host) in joins {
            self.join(mode, host);
        }
    }

    /// Returns the Mahalanobis distance of each point of the cluster `mode` from the component `host`.
    fn measure_distances(&self, mode: usize, host: usize) -> impl Iterator<Item = f64> {
        self.iter_points(mode).map(move |point| {
            let whitened = self.components[host].whiten_point(point);
            dot(&whitened, &whitened).sqrt()
        })
    }
}

/// The distribution of a cluster's largest distances from its mode.
#[derive(Clone)]
struct ParetoTail {
    max_distance: f64,
    exponent: f64,
}

impl ParetoTail {
    /// Hill's estimator, on the √n largest of at least two `distances`.
    fn fit(mut distances: Vec<f64>) -> ParetoTail {
        distances.sort_by(|a, b| b.total_cmp(a));
        let (largest, rest) = distances.split_at(distances.len().isqrt());
        ParetoTail {
            max_distance: largest[0],
            exponent: mean(largest.iter().map(|value| (value / rest[0]).ln())).recip(),
        }
    }

    /// The probability of a gap from the cluster's farthest point to `distance`, with `point_count`
    /// points beyond it.
    fn compute_p_value(&self, distance: f64, point_count: usize) -> f64 {
        (self.max_distance / distance).powf(self.exponent * point_count as f64)
    }
}
