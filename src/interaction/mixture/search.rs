//! The search for the informative columns, the prior and the partition that sampling starts from.

use super::columns::{ColumnSubset, list_selections};
use super::gibbs::GibbsSampler;
use super::initialisation::build_initial_partitions;
use super::options::MixtureOptions;
use super::partition::{count_clusters, renumber_labels};
use super::prior::{LearnedPrior, list_prior_groups};
use super::projection::project_points;
use super::tuning::TUNING;
use super::weights::log_cluster_prior;
use crate::exec::Task;
use crate::metrics::argmax;
use crate::{Result, random};

/// A selection of informative columns, with the best initial state for them.
pub struct SelectionFit {
    pub informative_columns: Vec<usize>,
    pub initial_state: InitialState,
    /// Log-posterior over all columns, including the noise columns.
    log_posterior: f64,
}

pub fn select_columns(
    columns: &ColumnSubset,
    options: &MixtureOptions,
    task: Task,
) -> Result<SelectionFit> {
    let selections = list_selections(&columns.scales);
    let mut selection_fits = Vec::new();
    for (index, selection) in selections.iter().enumerate() {
        let task = task.nth_subtask(index, selections.len());
        let informative = columns.select_columns(&selection.informative);
        let noise = columns.select_columns(&selection.noise);
        let initial_state = if informative.scales.len() > TUNING.max_unprojected_column_count {
            find_projected_initial_state(&informative, options, task)?
        } else {
            find_best_initial_state(&informative, options, task)?
        };
        let noise_log_evidence = noise.single_cluster_log_evidence(noise.initial_prior(), task)?;
        selection_fits.push(SelectionFit {
            log_posterior: initial_state.log_posterior
                + noise_log_evidence
                + selection.log_prior(initial_state.labels.len()),
            informative_columns: selection.informative.clone(),
            initial_state,
        });
    }
    Ok(selection_fits.swap_remove(argmax(
        selection_fits
            .iter()
            .map(|selection_fit| selection_fit.log_posterior),
    )))
}

/// Whether a single cluster explains the points better than the small clusters of `selection_fit`.
///
/// A prior with a small `κ₀` penalises a cluster's mean in every column, while singletons near the
/// prior mean incur no such penalty. In high dimensions that difference dominates, so a partition of
/// small clusters must also beat a single cluster whose mean is close to the prior mean.
pub fn is_scattered_noise(
    columns: &ColumnSubset,
    selection_fit: &SelectionFit,
    options: &MixtureOptions,
    task: Task,
) -> Result<bool> {
    let point_count = selection_fit.initial_state.labels.len();
    let cluster_count = count_clusters(&renumber_labels(
        selection_fit.initial_state.labels.iter().copied(),
    ));
    if point_count >= TUNING.noise_cluster_size * cluster_count {
        return Ok(false);
    }
    let centred_prior = columns.initial_prior().with_max_kappa(point_count as f64);
    let single_cluster_log_posterior = log_cluster_prior(point_count, options)
        + columns.single_cluster_log_evidence(centred_prior, task)?;
    Ok(single_cluster_log_posterior > selection_fit.log_posterior)
}

/// A partition, with the prior that was estimated from it.
pub struct InitialState {
    pub labels: Vec<usize>,
    pub prior: LearnedPrior,
    log_posterior: f64,
}

/// Searches among the leading principal components, where a sweep is cheap. Returns the better of
/// that partition and a single cluster, by their log-posterior over all of `columns`.
fn find_projected_initial_state(
    columns: &ColumnSubset,
    options: &MixtureOptions,
    task: Task,
) -> Result<InitialState> {
    let points = columns.points();
    let scores = project_points(
        &points,
        &columns.scales,
        &mut random::create_rng(options.seed, 1),
    );
    let (projected, _) = ColumnSubset::from_varying_columns(scores.as_ref());
    let score_labels = |labels: Vec<usize>| -> Result<InitialState> {
        let partition = renumber_labels(labels.iter().copied());
        let prior = columns.learn_prior(columns.initial_prior(), &partition, task)?;
        let rng = random::create_rng(options.seed, 0);
        let sampler = GibbsSampler::new(&points, labels, prior.to_empty_cluster()?, options, rng);
        Ok(InitialState {
            log_posterior: sampler.log_posterior(),
            labels: sampler.labels,
            prior,
        })
    };
    let single_cluster = score_labels(vec![0; points.len()])?;
    if projected.scales.is_empty() {
        return Ok(single_cluster);
    }
    let clustered = score_labels(find_best_initial_state(&projected, options, task)?.labels)?;
    Ok(if clustered.log_posterior > single_cluster.log_posterior {
        clustered
    } else {
        single_cluster
    })
}

/// Runs a few sweeps from each initial partition, and returns the visited state with the highest
/// log-posterior. Its prior is then fixed, because further estimation from sampled partitions drifts
/// towards ever smaller clusters.
fn find_best_initial_state(
    columns: &ColumnSubset,
    options: &MixtureOptions,
    task: Task,
) -> Result<InitialState> {
    let points = &columns.points();
    let prior = columns.initial_prior();
    let partitions = build_initial_partitions(
        points,
        prior.scales(),
        options.initial_clusters,
        &mut random::create_rng(options.seed, 1),
    );
    let trial_count = partitions.len();
    let mut best = None;
    for (trial_index, labels) in partitions.into_iter().enumerate() {
        let rng = random::create_rng(options.seed, 2 + trial_index as u64);
        let sampler = GibbsSampler::new(points, labels, prior.to_empty_cluster()?, options, rng);
        run_trial(
            sampler,
            prior.clone(),
            &mut best,
            task.nth_subtask(trial_index, trial_count),
        )?;
    }
    Ok(best.expect("there is at least one initial partition"))
}

/// Alternates prior updates and sweeps, and stores any state that improves on `best`.
fn run_trial(
    mut sampler: GibbsSampler,
    mut prior: LearnedPrior,
    best: &mut Option<InitialState>,
    task: Task,
) -> Result<()> {
    let step_count = TUNING.initialisation_steps + TUNING.trial_sweeps;
    let mut max_log_posterior = f64::NEG_INFINITY;
    let mut last_improved_step = TUNING.initialisation_steps;
    for step in 0..step_count {
        if step > last_improved_step + TUNING.max_stalled_sweeps {
            break;
        }
        task.report_progress(step, step_count)?;
        if step >= TUNING.initialisation_steps {
            sampler.sweep_and_propose(task.nth_subtask(step, step_count))?;
        }
        prior.update_hyperparameters(&list_prior_groups(sampler.points, &sampler.partition()))?;
        sampler.set_prior(prior.to_empty_cluster()?);
        let log_posterior = sampler.log_posterior();
        if log_posterior > max_log_posterior + TUNING.evidence_tolerance {
            max_log_posterior = log_posterior;
            last_improved_step = last_improved_step.max(step);
        }
        if best
            .as_ref()
            .is_none_or(|best| log_posterior > best.log_posterior)
        {
            *best = Some(InitialState {
                labels: sampler.labels.clone(),
                prior: prior.clone(),
                log_posterior,
            });
        }
    }
    Ok(())
}
