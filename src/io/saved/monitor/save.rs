//! Conversion of a monitor to its schema.

use super::v1;
use crate::cascade::monitor::live_cascade::{LiveCascade, ScoringState, StoredEvent, StoredPoll};
use crate::cascade::monitor::scorer::{MatureOutcome, Scorer};
use crate::cascade::{Drift, Monitor, MonitorOptions, RankBy};
use crate::io::saved::Stored;
use crate::io::saved::properties::Properties;

pub fn save_monitor(monitor: &Monitor) -> v1::Monitor {
    let Monitor { store, clock, .. } = monitor;
    let tombstones = [&store.tombstones.current, &store.tombstones.previous];
    v1::Monitor {
        model: monitor
            .model
            .to_bytes()
            .expect("encoding a cascade model in memory cannot fail"),
        options: save_options(monitor.options.clone()),
        format: monitor.format.map(|format| v1::RowFormat {
            time_unit: format.time_unit,
            has_dates: format.has_dates,
            has_parents: format.has_parents,
        }),
        has_users: monitor.has_users,
        row_count: monitor.row_count,
        expired_row_count: monitor.expired_row_count,
        clock: v1::Clock {
            time: clock.time,
            next_refresh: clock.next_refresh,
            pending_times: clock.pending_times.clone(),
            mean_gap: clock.mean_gap,
            stale_count: clock.stale_count,
        },
        cascades: store
            .cascades
            .iter()
            .map(|(&key, cascade)| save_cascade(key, cascade))
            .collect(),
        ancestors: collect_sorted(
            store
                .ancestors
                .iter()
                .map(|(&key, &ancestor)| (key, ancestor)),
        ),
        tombstones: tombstones.map(|keys| collect_sorted(keys.iter().copied())),
        scorer: save_scorer(&monitor.scorer),
        properties: Properties::encode(&v1::MonitorProperties::default()),
    }
}

fn collect_sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items
}

fn save_options(options: MonitorOptions) -> v1::Options {
    v1::Options {
        every: options.every,
        top: options.top,
        rank_by: options.rank_by.name().into(),
        rank_size: match options.rank_by {
            RankBy::Reach(size) => Some(size),
            RankBy::Size | RankBy::Growth => None,
        },
        reach: options.reach,
        alert_probability: options.alert_probability,
        quantiles: options.quantiles,
        explain: options.explain,
        keep: options.keep,
        virtual_root: options.virtual_root,
    }
}

fn save_cascade(key: u64, cascade: &LiveCascade) -> v1::Cascade {
    let save_poll = |poll: &StoredPoll| v1::Poll {
        time: poll.time,
        count: poll.count,
        covariates: poll.covariates.clone(),
    };
    v1::Cascade {
        key,
        id: cascade.id.to_string(),
        events: cascade.events.iter().map(save_event).collect(),
        polls: cascade.polls.iter().map(save_poll).collect(),
        is_thread: cascade.is_thread,
        start: cascade.start,
        end: cascade.end,
        final_size: cascade.final_size,
        covariates: cascade.covariates.as_deref().map(Vec::from),
        kept: cascade
            .kept
            .iter()
            .map(|kept| (kept.precedence, kept.text.to_string()))
            .collect(),
        alerted_size: cascade.alerted_size,
        scoring: match &cascade.scoring {
            ScoringState::Pending => v1::ScoringState::Pending,
            ScoringState::Issued(correction) => v1::ScoringState::Issued {
                early_scores: correction.early_scores,
                scores: correction.scores,
            },
            ScoringState::Excluded => v1::ScoringState::Excluded,
        },
    }
}

fn save_event(event: &StoredEvent) -> v1::Event {
    v1::Event {
        time: event.time,
        user: event.user,
        key: (event.key != event.user).then_some(event.key),
        parent: event.get_parent(),
        details: event.details.as_ref().map(|details| {
            Box::new(v1::EventDetails {
                covariates: details.covariates.clone(),
                stated_root: details.stated_root,
                parent_author: details.parent_author,
                copy_rank: details.copy_rank,
            })
        }),
    }
}

fn save_scorer(scorer: &Scorer) -> v1::Scorer {
    let save_outcome = |outcome: &MatureOutcome| v1::Outcome {
        increment: outcome.forecast.increment,
        interval: [outcome.forecast.low, outcome.forecast.high],
        calibrated_interval: outcome.calibrated_interval,
        actual: outcome.forecast.actual,
    };
    v1::Scorer {
        start_time: scorer.start_time,
        outcomes: scorer.outcomes.iter().map(save_outcome).collect(),
        early_residuals: scorer.recalibration.early_residuals.clone().into(),
        mature_residuals: scorer.recalibration.mature_residuals.clone().into(),
        drift_sums: scorer.drift.sums,
        active_drift: Drift::ALL
            .iter()
            .position(|&drift| Some(drift) == scorer.drift.active),
    }
}
