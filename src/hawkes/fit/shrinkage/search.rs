//! Selection of the number of exponentials under shrinkage. The time variation of the baseline, the
//! gaps and the mark effect are those that the default fit selects for the pooled dimensions.

use super::estimator::{ShrinkageData, ShrinkageState};
use super::result::ShrinkageResult;
use crate::Result;
use crate::exec::Task;
use crate::hawkes::fit::baseline::xlogy;
use crate::hawkes::fit::selection::SelectedModel;
use crate::hawkes::fit::setup::FitSetup;
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::fit::{Bound, Candidate, Family, Fit, FitOptions};
use crate::hawkes::record::{EventRecord, RecordSpec};
use crate::hawkes::{Events, Hawkes, Marks};
use crate::simd::dot;

/// Each kernel has a decay, and two priors with two parameters each.
const PARAMETERS_PER_KERNEL: usize = 5;

pub fn needs_shrinkage(record: &EventRecord, dimension_count: usize, options: &FitOptions) -> bool {
    let tuning = &TUNING.shrinkage;
    options.baseline
        && dimension_count >= tuning.min_dimensions
        && record.scored_count() < tuning.max_events_per_pair * dimension_count.pow(2)
}

pub fn fit_with_shrinkage(
    events: &Events,
    mut record: EventRecord,
    marks: Marks,
    options: &FitOptions,
    task: Task,
) -> Result<Fit> {
    let dimension_count = events.used_dimensions();
    let pooled = fit_pooled(events, &marks, options, task.subtask(0.0, 0.1))?;
    if record.unobserved.is_empty() {
        record.set_unobserved(&pooled.process.gaps, false)?;
        record.split_at_gaps();
    }
    let setup = FitSetup::new(&record, dimension_count, marks, options)?;
    let mut event_counts = vec![0.0; dimension_count];
    for entry in record.scored_entries() {
        event_counts[record.dimension(entry)] += record.multiplicity(entry);
    }
    let data = ShrinkageData {
        record: &record,
        productivities: record.productivities(pooled.process.mark_effect),
        factors: pooled.factors,
        duration: pooled.duration,
        event_counts,
        decay_limits: setup.limits[setup.layout.shape.start],
    };
    let result = ShrinkageResult {
        data: &data,
        setup: &setup,
        pooled: &pooled.process,
        options,
    };
    let summarise = |state: Option<&ShrinkageState>| {
        let kernel_count = state.map_or(0, |state| state.decays().len());
        Candidate::new(
            &result.build_process(state),
            state.is_some(),
            state.map_or_else(|| score_poisson(&data), |state| state.score),
            dimension_count + pooled.parameter_count + PARAMETERS_PER_KERNEL * kernel_count,
            &setup.scales,
        )
    };

    let mut candidates = vec![summarise(None)];
    let mut best = (None, candidates[0].clone());
    let mut state = select_start(&data, &setup, task.subtask(0.1, 0.4))?;
    loop {
        let converged = run_to_convergence(&mut state, &data, options, task)?;
        let summary = summarise(Some(&state));
        candidates.push(summary.clone());
        if summary.score >= best.1.score {
            break;
        }
        let decays = spread_decays(state.decays());
        best = (Some((state, converged)), summary);
        let tuning = &TUNING.shrinkage;
        if decays.len() > tuning.max_exponentials
            || decays.len() * dimension_count * record.times.len() > tuning.max_terms_per_pass
        {
            break;
        }
        state = ShrinkageState::new(&data, decays);
    }
    let (state, summary) = best;
    let converged = state.as_ref().is_none_or(|&(_, converged)| converged);
    let state = state.as_ref().map(|(state, _)| state);
    result.build_fit(state, converged, Candidate::rank(summary, candidates))
}

/// The default fit of all events as one dimension.
struct PooledFit {
    process: Hawkes,
    /// The factor on the baseline at each entry of the unpooled record, and its integral.
    factors: Vec<f64>,
    duration: f64,
    /// The number of parameters of the baseline's variation and of the mark effect.
    parameter_count: usize,
}

fn fit_pooled(
    events: &Events,
    marks: &Marks,
    options: &FitOptions,
    task: Task,
) -> Result<PooledFit> {
    let build_record = |events, dimension_count: usize| {
        let spec = RecordSpec {
            dimension_count,
            marks,
            has_baseline: true,
        };
        let mut record = EventRecord::new(events, spec)?;
        record.split_at_gaps();
        Result::Ok(record)
    };
    let pooled_events = Events {
        dimensions: &[],
        ..*events
    };
    let pooled_record = build_record(&pooled_events, 1)?;
    // A bound on the baseline rules out cascades.
    let options = FitOptions {
        family: Family::Auto,
        names: Vec::new(),
        bounds: vec!["baseline=0..".parse::<Bound>()?],
        ..options.clone()
    };
    let selected = SelectedModel::select(&pooled_events, &pooled_record, marks, &options, task)?;
    let process = selected.build_process();
    let profile = process.profile(0);
    let latent_means = process.compute_latent_means(&selected.record);
    let (mut pooled_factors, mut duration) = (Vec::new(), selected.record.duration());
    if let Some((cells, means)) = latent_means {
        let spans = cells.cells.iter().map(|cell| &cell.span);
        duration = dot(
            &Vec::from_iter(spans.map(|span| profile.integral(span.start, span.end))),
            &means,
        );
        pooled_factors = cells.scale_entry_factors(&means, &[], pooled_record.times.len());
    }
    // Both records have the events in the same bins, and the pooled one has one entry per bin.
    let record = build_record(events, events.used_dimensions())?;
    let mut pooled_entry = 0;
    let factor = |entry: usize| {
        let first_event = record.event_range(entry..entry).start;
        while pooled_record
            .event_range(pooled_entry..pooled_entry + 1)
            .end
            <= first_event
        {
            pooled_entry += 1;
        }
        profile.at(record.midpoint(entry)) * pooled_factors.get(pooled_entry).unwrap_or(&1.0)
    };
    Ok(PooledFit {
        factors: (0..record.times.len()).map(factor).collect(),
        duration,
        parameter_count: selected.count_shared_parameters(),
        process,
    })
}

/// The maximum log-likelihood without excitation.
fn score_poisson(data: &ShrinkageData) -> f64 {
    let record = data.record;
    let entry_term = |entry: usize| xlogy(record.multiplicity(entry), data.factors[entry]);
    let dimension_term = |&count: &f64| xlogy(count, count / data.duration) - count;
    record.scored_entries().map(entry_term).sum::<f64>()
        + data.event_counts.iter().map(dimension_term).sum::<f64>()
}

/// The best single exponential after a few iterations from each initial time scale.
fn select_start(data: &ShrinkageData, setup: &FitSetup, task: Task) -> Result<ShrinkageState> {
    let trials = task.map(setup.starts.len(), |index| {
        let decay = setup.starts[index].density(0, 0.0);
        let mut state = ShrinkageState::new(data, vec![decay]);
        for _ in 0..TUNING.shrinkage.trial_iterations {
            task.check_cancelled()?;
            state.iterate(data)?;
        }
        Ok(state)
    })?;
    let best = trials
        .into_iter()
        .max_by(|a, b| a.score.total_cmp(&b.score));
    Ok(best.expect("a setup has at least one starting point"))
}

/// Iterates until the score is stable, and returns whether it became so.
fn run_to_convergence(
    state: &mut ShrinkageState,
    data: &ShrinkageData,
    options: &FitOptions,
    task: Task,
) -> Result<bool> {
    let tuning = &TUNING.shrinkage;
    let tolerance = tuning.tolerance_per_event * data.record.scored_count() as f64;
    let mut best_score = f64::NEG_INFINITY;
    let mut stable_count = 0;
    for _ in 0..options.max_iterations {
        task.check_cancelled()?;
        state.iterate(data)?;
        stable_count = if state.score > best_score + tolerance {
            0
        } else {
            stable_count + 1
        };
        best_score = best_score.max(state.score);
        if stable_count == tuning.stable_iterations {
            return Ok(true);
        }
    }
    Ok(false)
}

/// One more decay than `decays`, spaced geometrically over a wider range.
fn spread_decays(decays: &[f64]) -> Vec<f64> {
    let ratio = TUNING.selection.decay_ratio;
    let fastest = ratio * decays.iter().copied().fold(0.0, f64::max);
    let slowest = decays.iter().copied().fold(f64::INFINITY, f64::min) / ratio;
    let decay = |l: usize| fastest * (slowest / fastest).powf(l as f64 / decays.len() as f64);
    (0..=decays.len()).map(decay).collect()
}
