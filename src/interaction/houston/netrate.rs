//! NetRate with exponential delays: estimates the rates at which users infect each other.
//!
//! For a target `i`, `L = Σ_e ln Σ_{j before e} A_j − Σ_j A_j E_j`. The exposure `E_j` is the time
//! that `j` was infected while `i` was not, including cascades that never reached `i`.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use crate::Result;
use crate::error::ensure;

/// EM stops after this many iterations, or when no source's total responsibility changes by
/// `TOLERANCE`.
const MAX_ITERATIONS: usize = 500;
const TOLERANCE: f64 = 1e-6;
/// A smaller responsibility is flushed to 0, because arithmetic on subnormal numbers is slow.
const FLUSH_THRESHOLD: f64 = 1e-30;
/// The lower bound of an exposure, as a fraction of the source's infectious time. It guards against
/// rounding.
const MIN_EXPOSURE_FRACTION: f64 = 1e-12;

/// The infection of a user in a cascade.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Infection {
    /// The cascade id.
    pub cascade: u64,
    /// The user id.
    pub user: u32,
    /// The time of infection.
    pub time: f64,
}

/// The first infection time of each user in one cascade, sorted by time.
pub(super) type FirstTimes = IndexMap<u32, f64>;

/// The infections of one target user.
#[derive(Default)]
struct TargetInfections {
    /// The users who could have caused any of the infections.
    sources: IndexSet<u32>,
    /// For each infection, its possible causes as indices into `sources`.
    causes: Vec<Vec<usize>>,
    /// For each source, the time that it was infectious while the target was already infected.
    overlap: Vec<f64>,
}

/// Returns the maximum-likelihood `(source, target, rate)` of every pair of users that could have
/// transmitted. Observation ended at `end`, and a user is infectious for `window`, which may be
/// infinite. Only a user's first infection in a cascade counts, and only strictly earlier users can
/// be its cause.
pub fn netrate(infections: &[Infection], end: f64, window: f64) -> Result<Vec<(u32, u32, f64)>> {
    ensure!(
        window > 0.0,
        "{} must be positive, got {}",
        parameter("window"),
        value(window)
    );
    ensure!(
        end.is_finite(),
        "{} must be finite, got {}",
        parameter("end"),
        value(end)
    );
    for (infection_index, &Infection { time, .. }) in infections.iter().enumerate() {
        ensure!(
            time.is_finite() && time <= end,
            "{} must have finite times of at most {} ({end}), got {} at index {}",
            parameter("infections"),
            setting("end"),
            value(time),
            index(infection_index)
        );
    }
    let infectious_span = |time: f64| (end - time).min(window);
    let cascades = group_first_times(infections);
    let mut infectious_time = BTreeMap::<u32, f64>::new();
    for (&user, &time) in cascades.iter().flatten() {
        *infectious_time.entry(user).or_default() += infectious_span(time);
    }
    let mut targets = find_causes(&cascades, window);
    add_overlaps(&mut targets, &cascades, infectious_span);

    let mut edges = Vec::new();
    for (user, target) in targets {
        let exposure = |(source, overlap): (&u32, &f64)| {
            let infectious = infectious_time[source];
            (infectious - overlap).max(MIN_EXPOSURE_FRACTION * infectious)
        };
        let exposures: Vec<f64> = target
            .sources
            .iter()
            .zip(&target.overlap)
            .map(exposure)
            .collect();
        let rates = maximise_likelihood(&target.causes, &exposures);
        edges.extend(
            target
                .sources
                .iter()
                .zip(rates)
                .map(|(&source, rate)| (source, user, rate)),
        );
    }
    Ok(edges)
}

pub(super) fn group_first_times(infections: &[Infection]) -> Vec<FirstTimes> {
    let mut sorted = infections.to_vec();
    sorted.sort_by(|a, b| a.cascade.cmp(&b.cascade).then(a.time.total_cmp(&b.time)));
    let mut cascades = Vec::new();
    for cascade in sorted.chunk_by(|a, b| a.cascade == b.cascade) {
        let mut users = FirstTimes::new();
        for infection in cascade {
            users.entry(infection.user).or_insert(infection.time);
        }
        cascades.push(users);
    }
    cascades
}

fn find_causes(cascades: &[FirstTimes], window: f64) -> BTreeMap<u32, TargetInfections> {
    let mut targets = BTreeMap::<u32, TargetInfections>::new();
    for cascade in cascades {
        for (position, (&user, &time)) in cascade.iter().enumerate() {
            let target = targets.entry(user).or_default();
            let mut causes = Vec::new();
            for (&source, &earlier) in cascade[..position].iter().rev() {
                if time - earlier >= window {
                    break;
                }
                if earlier < time {
                    let (cause, _) = target.sources.insert_full(source);
                    causes.push(cause);
                }
            }
            target.overlap.resize(target.sources.len(), 0.0);
            if !causes.is_empty() {
                target.causes.push(causes);
            }
        }
    }
    targets
}

fn add_overlaps(
    targets: &mut BTreeMap<u32, TargetInfections>,
    cascades: &[FirstTimes],
    infectious_span: impl Fn(f64) -> f64,
) {
    for cascade in cascades {
        for (user, &time) in cascade {
            let Some(target) = targets.get_mut(user) else {
                continue;
            };
            for (source, overlap) in target.sources.iter().zip(&mut target.overlap) {
                if let Some(&source_time) = cascade.get(source) {
                    *overlap += compute_overlap(source_time, infectious_span(source_time), time);
                }
            }
        }
    }
}

/// Returns the part of a source's `infectious_span` during which the target was already infected.
pub(super) fn compute_overlap(source_time: f64, infectious_span: f64, target_time: f64) -> f64 {
    let wait = (target_time - source_time).max(0.0);
    (infectious_span - wait).max(0.0)
}

/// Estimates the rates by EM: each infection is divided among its possible causes in proportion to
/// their rates.
fn maximise_likelihood(infections: &[Vec<usize>], exposures: &[f64]) -> Vec<f64> {
    let mut rates: Vec<f64> = exposures.iter().map(|exposure| 1.0 / exposure).collect();
    for _ in 0..MAX_ITERATIONS {
        let mut responsibilities = vec![0.0; rates.len()];
        for causes in infections {
            let total: f64 = causes.iter().map(|&cause| rates[cause]).sum();
            for &cause in causes {
                responsibilities[cause] += rates[cause] / total;
            }
        }
        let mut max_change = 0.0f64;
        for ((rate, responsibility), exposure) in
            rates.iter_mut().zip(responsibilities).zip(exposures)
        {
            max_change = max_change.max((responsibility - *rate * exposure).abs());
            *rate = if responsibility < FLUSH_THRESHOLD {
                0.0
            } else {
                responsibility / exposure
            };
        }
        if max_change < TOLERANCE {
            break;
        }
    }
    rates
}
