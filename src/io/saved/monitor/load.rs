//! Construction of a monitor from its schema.

use super::v1;
use crate::Result;
use crate::cascade::forecast::ScoredForecast;
use crate::cascade::monitor::calibration::{Correction, Recalibration};
use crate::cascade::monitor::clock::FeedClock;
use crate::cascade::monitor::drift::DriftDetector;
use crate::cascade::monitor::live_cascade::{
    EventDetails, KeptValue, LiveCascade, NO_PARENT, ScoringState, StoredEvent, StoredPoll,
};
use crate::cascade::monitor::row::RowFormat;
use crate::cascade::monitor::scorer::{MatureOutcome, Scorer};
use crate::cascade::monitor::store::CascadeStore;
use crate::cascade::monitor::tombstones::Tombstones;
use crate::cascade::{Drift, Model, Monitor, MonitorOptions, RankBy};
use crate::error::ensure;
use crate::io::saved::Stored;
use crate::time::UnitGuard;
use crate::validate::{validate_finite, validate_length, validate_non_negative, validate_positive};

pub fn load_monitor(saved: v1::Monitor) -> Result<Monitor> {
    saved.properties.decode()?;
    let mut monitor = Monitor::new(
        Model::from_bytes(&saved.model)?,
        load_options(saved.options)?,
    )?;
    let [current, previous] = saved.tombstones.map(FromIterator::from_iter);
    let cascades = saved
        .cascades
        .into_iter()
        .map(|cascade| Ok((cascade.key, load_cascade(cascade, &monitor)?)));
    let store = CascadeStore {
        cascades: cascades.collect::<Result<_>>()?,
        ancestors: saved.ancestors.into_iter().collect(),
        tombstones: Tombstones { current, previous },
    };
    store.validate_ancestors()?;
    monitor.store = store;
    monitor.clock = load_clock(saved.clock)?;
    monitor.scorer = load_scorer(saved.scorer)?;
    monitor.format = saved.format.map(|format| RowFormat {
        time_unit: format.time_unit,
        has_dates: format.has_dates,
        has_parents: format.has_parents,
    });
    validate_positive("time_unit", monitor.time_unit().unwrap_or(1.0))?;
    monitor.has_users = saved.has_users;
    monitor.row_count = saved.row_count;
    monitor.expired_row_count = saved.expired_row_count;
    monitor.unit_guard = UnitGuard::from_saved_time(monitor.time());
    Ok(monitor)
}

fn load_options(saved: v1::Options) -> Result<MonitorOptions> {
    Ok(MonitorOptions {
        every: saved.every,
        top: saved.top,
        rank_by: RankBy::from_name(&saved.rank_by, saved.rank_size.as_slice())?,
        reach: saved.reach,
        alert_probability: saved.alert_probability,
        quantiles: saved.quantiles,
        explain: saved.explain,
        keep: saved.keep,
        virtual_root: saved.virtual_root,
    })
}

fn load_clock(saved: v1::Clock) -> Result<FeedClock> {
    validate_finite("time", &[saved.time.unwrap_or(0.0), saved.next_refresh])?;
    validate_finite("pending_times", &saved.pending_times)?;
    validate_non_negative("mean_gap", saved.mean_gap)?;
    Ok(FeedClock {
        time: saved.time,
        next_refresh: saved.next_refresh,
        pending_times: saved.pending_times,
        mean_gap: saved.mean_gap,
        stale_count: saved.stale_count,
    })
}

fn load_cascade(saved: v1::Cascade, monitor: &Monitor) -> Result<LiveCascade> {
    let event_times = saved.events.iter().map(|event| event.time);
    let times: Vec<f64> = event_times
        .chain(saved.polls.iter().map(|poll| poll.time))
        .collect();
    validate_finite("time", &times)?;
    validate_finite("start", saved.start.as_slice())?;
    validate_finite("end", saved.end.as_slice())?;
    validate_non_negative("alerted_size", saved.alerted_size)?;
    validate_length("kept", saved.kept.len(), monitor.options.keep.len())?;
    let has_snapshots = monitor.model.reads_snapshots();
    ensure!(
        saved.events.is_empty() == has_snapshots && saved.polls.is_empty() != has_snapshots,
        "cascade {} must have rows, all of the kind that the model reads",
        quoted_value(&saved.id)
    );
    let load_poll = |poll: v1::Poll| StoredPoll {
        time: poll.time,
        count: poll.count,
        covariates: poll.covariates,
    };
    let load_kept = |(precedence, text): (f64, String)| KeptValue {
        precedence,
        text: text.into(),
    };
    Ok(LiveCascade {
        id: saved.id.into(),
        events: saved.events.into_iter().map(load_event).collect(),
        polls: saved.polls.into_iter().map(load_poll).collect(),
        is_thread: saved.is_thread,
        first_time: times.into_iter().fold(f64::INFINITY, f64::min),
        start: saved.start,
        end: saved.end,
        final_size: saved.final_size,
        covariates: saved.covariates.map(Into::into),
        kept: saved.kept.into_iter().map(load_kept).collect(),
        alerted_size: saved.alerted_size,
        scoring: match saved.scoring {
            v1::ScoringState::Pending => ScoringState::Pending,
            v1::ScoringState::Issued {
                early_scores,
                scores,
            } => {
                validate_finite("scores", [early_scores, scores].as_flattened())?;
                ScoringState::Issued(Box::new(Correction {
                    early_scores,
                    scores,
                }))
            }
            v1::ScoringState::Excluded => ScoringState::Excluded,
        },
    })
}

fn load_event(saved: v1::Event) -> StoredEvent {
    StoredEvent {
        time: saved.time,
        user: saved.user,
        key: saved.key.unwrap_or(saved.user),
        parent: saved.parent.unwrap_or(NO_PARENT),
        details: saved.details.map(|details| {
            Box::new(EventDetails {
                covariates: details.covariates,
                stated_root: details.stated_root,
                parent_author: details.parent_author,
                copy_rank: details.copy_rank,
            })
        }),
    }
}

fn load_scorer(saved: v1::Scorer) -> Result<Scorer> {
    validate_finite("start_time", saved.start_time.as_slice())?;
    validate_finite("early_residuals", saved.early_residuals.as_flattened())?;
    validate_finite("mature_residuals", saved.mature_residuals.as_flattened())?;
    validate_finite("drift_sums", &saved.drift_sums)?;
    let drift_index = saved.active_drift.unwrap_or(0);
    ensure!(
        drift_index < Drift::ALL.len(),
        "{} is out of range, got {}",
        parameter("active_drift"),
        value(drift_index)
    );
    let load_outcome = |outcome: v1::Outcome| {
        let v1::Outcome {
            increment,
            interval: [low, high],
            calibrated_interval,
            actual,
        } = outcome;
        for count in [increment, low, high, actual]
            .into_iter()
            .chain(calibrated_interval)
        {
            validate_non_negative("outcomes", count)?;
        }
        Ok(MatureOutcome {
            forecast: ScoredForecast {
                increment,
                low,
                high,
                actual,
            },
            calibrated_interval,
        })
    };
    Ok(Scorer {
        start_time: saved.start_time,
        outcomes: saved
            .outcomes
            .into_iter()
            .map(load_outcome)
            .collect::<Result<_>>()?,
        recalibration: Recalibration {
            early_residuals: saved.early_residuals.into(),
            mature_residuals: saved.mature_residuals.into(),
        },
        drift: DriftDetector {
            sums: saved.drift_sums,
            active: saved.active_drift.map(|index| Drift::ALL[index]),
        },
    })
}
