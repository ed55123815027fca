//! The stages of a fit: initialisation, burn-in, sampling, consensus, and the merging of components.

use faer::MatRef;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::columns::{ColumnSubset, list_varying_columns};
use super::consensus::find_consensus;
use super::dequantisation::dequantise;
use super::gaussian::{GaussianCluster, PointGroup};
use super::gibbs::GibbsSampler;
use super::modes::merge_components;
use super::options::MixtureOptions;
use super::partition::{Partition, group_points, renumber_labels};
use super::prior::LearnedPrior;
use super::search::{InitialState, is_scattered_noise, select_columns};
use super::tuning::TUNING;
use super::weights::find_best_cluster;
use crate::exec::Task;
use crate::{Result, random};

/// Fraction of the reported progress that initialisation accounts for.
const INITIALISATION_PROGRESS: f64 = 0.4;
/// The random stream of dequantisation and subsampling.
const PREPARATION_STREAM: u64 = u64::MAX;

pub struct PartitionFit {
    pub components: Vec<GaussianCluster>,
    /// The component of each point.
    pub partition: Partition,
    /// The cluster of each component.
    pub component_labels: Partition,
}

impl PartitionFit {
    /// Fits a component to each group of `partition`, and makes each component a cluster.
    fn new(prior: &GaussianCluster, points: &[&[f64]], partition: Partition) -> PartitionFit {
        let groups = group_points(points, &partition).into_iter();
        let components: Vec<_> = groups
            .map(|group| prior.with_group(&PointGroup::new(group)))
            .collect();
        PartitionFit {
            component_labels: (0..components.len() as u32).collect(),
            components,
            partition,
        }
    }
}

/// Fits as in the paper: Gibbs sampling from a random partition, without split-merge moves.
pub fn fit_with_fixed_prior(
    points: &[&[f64]],
    prior: GaussianCluster,
    options: &MixtureOptions,
    task: Task,
) -> Result<PartitionFit> {
    let mut rng = random::create_rng(options.seed, 0);
    let labels = points
        .iter()
        .map(|_| rng.random_range(0..options.initial_clusters))
        .collect();
    let mut sampler = GibbsSampler::new(points, labels, prior.clone(), options, rng);
    let sweep_count = resolve_sweep_count(options, *TUNING.sweep_counts.end());
    let partition = sample_consensus(sweep_count, task, |task| {
        sampler.sweep(task)?;
        Ok(sampler.partition())
    })?;
    Ok(PartitionFit::new(&prior, points, partition))
}

fn resolve_sweep_count(options: &MixtureOptions, default_count: usize) -> usize {
    match options.sweeps {
        0 => default_count.clamp(*TUNING.sweep_counts.start(), *TUNING.sweep_counts.end()),
        explicit_count => explicit_count,
    }
}

/// Fits with an empirical Bayes prior. Constant columns are excluded from the sampling.
pub fn fit_with_learned_prior(
    original: MatRef<f64>,
    options: &MixtureOptions,
    task: Task,
) -> Result<PartitionFit> {
    let mut rng = random::create_rng(options.seed, PREPARATION_STREAM);
    let dequantised = dequantise(original, &mut rng);
    let matrix = dequantised
        .as_ref()
        .map_or(original, |matrix| matrix.as_ref());
    let (columns, scales) = ColumnSubset::from_varying_columns(matrix);
    let fit_all_columns = |prior: LearnedPrior, partition| -> Result<PartitionFit> {
        let prior = prior
            .with_constant_columns(scales.clone())
            .to_empty_cluster()?;
        let all_columns =
            ColumnSubset::from_matrix(matrix, &scales, &Vec::from_iter(0..scales.len()));
        Ok(PartitionFit::new(&prior, &all_columns.points(), partition))
    };
    let fit_single_cluster = || fit_all_columns(columns.initial_prior(), vec![0; matrix.nrows()]);
    if columns.scales.is_empty() {
        return fit_single_cluster();
    }

    let mut sampled_rows: Vec<usize> = (0..matrix.nrows()).collect();
    sampled_rows.shuffle(&mut rng);
    sampled_rows.truncate(TUNING.max_initialisation_size);
    sampled_rows.sort_unstable();
    let sample = columns.select_rows(&sampled_rows);
    let selection = select_columns(&sample, options, task.subtask(0.0, INITIALISATION_PROGRESS))?;
    if is_scattered_noise(&sample, &selection, options, task)? {
        return fit_single_cluster();
    }

    let informative = columns.select_columns(&selection.informative_columns);
    let points = informative.points();
    let initial_state = selection.initial_state;
    let prior = initial_state.prior.to_empty_cluster()?;
    let labels = extend_labels(&initial_state, &points, &sampled_rows, options)?;
    let sampling_task = task.subtask(INITIALISATION_PROGRESS, 1.0);
    let mut fit = sample_partition(&points, labels, &prior, options, sampling_task)?;
    if dequantised.is_some() {
        // Equal points must get equal labels, whatever their offsets.
        let undisturbed =
            ColumnSubset::from_matrix(original, &scales, &list_varying_columns(&scales))
                .select_columns(&selection.informative_columns);
        let assign = |point| find_best_cluster(&fit.components, options.r, point);
        let partition = renumber_labels(undisturbed.points().into_iter().map(assign));
        fit = PartitionFit::new(&prior, &points, partition);
    }
    if !options.keep_components {
        fit.component_labels =
            merge_components(&fit.components, &group_points(&points, &fit.partition));
    }

    // The fitted components span every column, so a prior over a subset must be estimated again.
    let full_prior = match informative.scales.len() == columns.scales.len() {
        true => initial_state.prior,
        false => columns.learn_prior(columns.initial_prior(), &fit.partition, task)?,
    };
    Ok(PartitionFit {
        component_labels: fit.component_labels,
        ..fit_all_columns(full_prior, fit.partition)?
    })
}

/// Returns the initial label of each of `points`, given the state of those at `sampled_rows`.
fn extend_labels(
    state: &InitialState,
    points: &[&[f64]],
    sampled_rows: &[usize],
    options: &MixtureOptions,
) -> Result<Vec<usize>> {
    if sampled_rows.len() == points.len() {
        return Ok(state.labels.clone());
    }
    let sample: Vec<&[f64]> = sampled_rows.iter().map(|&row| points[row]).collect();
    let partition = renumber_labels(state.labels.iter().copied());
    let components =
        PartitionFit::new(&state.prior.to_empty_cluster()?, &sample, partition).components;
    let assign = |point: &&[f64]| find_best_cluster(&components, options.r, point);
    Ok(points.iter().map(assign).collect())
}

fn sample_partition(
    points: &[&[f64]],
    labels: Vec<usize>,
    prior: &GaussianCluster,
    options: &MixtureOptions,
    task: Task,
) -> Result<PartitionFit> {
    let rng = random::create_rng(options.seed, 0);
    let mut sampler = GibbsSampler::new(points, labels, prior.clone(), options, rng);
    let point_cost = points[0].len().pow(2) + TUNING.point_overhead;
    let sweep_count = resolve_sweep_count(options, TUNING.sweep_budget / point_cost / points.len());
    let partition = sample_consensus(sweep_count, task, |task| {
        sampler.sweep_and_propose(task)?;
        Ok(sampler.partition())
    })?;
    sampler.set_partition(&partition);
    sampler.merge_greedily();
    Ok(PartitionFit::new(prior, points, sampler.partition()))
}

/// Runs `sweeps` sweeps, discards the first half as burn-in, and returns the consensus of the rest.
fn sample_consensus(
    sweeps: usize,
    task: Task,
    mut run_sweep: impl FnMut(Task) -> Result<Partition>,
) -> Result<Partition> {
    let burn_in = sweeps / 2;
    let thinning = (sweeps - burn_in).div_ceil(TUNING.max_samples);
    let mut samples = Vec::new();
    for sweep in 0..sweeps {
        let partition = run_sweep(task.nth_subtask(sweep, sweeps))?;
        if sweep >= burn_in && (sweep - burn_in).is_multiple_of(thinning) {
            samples.push(partition);
        }
    }
    Ok(find_consensus(&samples))
}
