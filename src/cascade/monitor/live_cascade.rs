//! The rows of one live cascade, with users and ids as 64-bit keys.

use std::sync::Arc;

use super::calibration::Correction;
use super::row::MonitorRow;
use crate::cascade::data::ANONYMOUS;
use crate::error::{ensure, message};
use crate::{Error, Result};

/// The value of [`StoredEvent::parent`] for an event without a parent.
pub const NO_PARENT: u64 = 0;

#[derive(Clone, Debug, PartialEq)]
pub struct StoredEvent {
    pub time: f64,
    pub user: u64,
    /// The key of the event's id, or `user` if events have no ids.
    pub key: u64,
    /// The `key` of the parent, or [`NO_PARENT`].
    pub parent: u64,
    /// `None` if every detail has its default, as in most rows.
    pub details: Option<Box<EventDetails>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EventDetails {
    pub covariates: Vec<String>,
    /// The key of the root that a thread's record names, unless that is its parent.
    pub stated_root: Option<u64>,
    /// The user whom a thread's record responds to, if it lacks the id of its parent.
    pub parent_author: Option<u64>,
    /// See [`Linkage::Thread`](super::row::Linkage::Thread).
    pub copy_rank: u8,
}

impl EventDetails {
    pub fn into_boxed(self) -> Option<Box<EventDetails>> {
        (self != EventDetails::default()).then(|| Box::new(self))
    }
}

impl StoredEvent {
    pub fn with_parent(self, parent: Option<u64>) -> StoredEvent {
        StoredEvent {
            parent: parent.unwrap_or(NO_PARENT),
            ..self
        }
    }

    pub fn get_parent(&self) -> Option<u64> {
        (self.parent != NO_PARENT).then_some(self.parent)
    }

    pub fn get_stated_root(&self) -> Option<u64> {
        self.details.as_ref()?.stated_root
    }

    pub fn get_copy_rank(&self) -> u8 {
        self.details.as_ref().map_or(0, |details| details.copy_rank)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredPoll {
    pub time: f64,
    pub count: u64,
    pub covariates: Vec<String>,
}

/// The value of a pass-through column. Of several rows, the one with the lowest `precedence` supplies it.
#[derive(Clone, Debug, Default)]
pub struct KeptValue {
    pub precedence: f64,
    pub text: Box<str>,
}

/// Whether a cascade's forecast at the model's window will be scored.
#[derive(Clone, Debug, Default)]
pub enum ScoringState {
    /// The cascade has not reached the window.
    #[default]
    Pending,
    /// Holds the correction that applied when the cascade reached the window.
    Issued(Box<Correction>),
    Excluded,
}

#[derive(Clone, Debug, Default)]
pub struct LiveCascade {
    pub id: Box<str>,
    pub events: Vec<StoredEvent>,
    pub polls: Vec<StoredPoll>,
    /// Whether the events were grouped through the ids of their ancestors.
    pub is_thread: bool,
    /// The time of the earliest row.
    pub first_time: f64,
    pub start: Option<f64>,
    pub end: Option<f64>,
    /// The count in the rows of a cascade of events.
    pub final_size: Option<u64>,
    pub covariates: Option<Arc<[String]>>,
    pub kept: Box<[KeptValue]>,
    /// The largest size that an alert has been raised for, or 0.
    pub alerted_size: f64,
    pub scoring: ScoringState,
}

impl LiveCascade {
    /// Fails if `row` contradicts an earlier row.
    pub fn validate_row(&self, row: &MonitorRow) -> Result<()> {
        let id = &self.id;
        if let (Some(known_start), Some(start)) = (self.start, row.start) {
            ensure!(
                known_start == start,
                "cascade {id:?} has both {known_start} and {} in the column {}",
                value(start),
                field("start")
            );
        }
        if let (Some(known_size), Some(size)) = (self.final_size, row.count) {
            ensure!(
                known_size == size,
                "the model was trained on events, but cascade {id:?} has both {known_size} and {} in the \
                 column {}; train a model on count snapshots",
                value(size),
                field("count")
            );
        }
        Ok(())
    }

    /// Records the values of `row` that describe the whole cascade. A snapshot supplies the latest value of
    /// a pass-through column, and an event the earliest, which is the root's.
    pub fn record_attributes(&mut self, row: &MonitorRow, is_snapshot: bool) {
        self.first_time = self.first_time.min(row.time);
        self.start = self.start.or(row.start);
        self.end = self.end.into_iter().chain(row.end).reduce(f64::max);
        self.final_size = self.final_size.or(row.count.filter(|_| !is_snapshot));
        let precedence = match (is_snapshot, &row.parent) {
            (true, _) => -row.time,
            // The root's post precedes the responses that have the same time.
            (false, None) => row.time.next_down(),
            (false, Some(_)) => row.time,
        };
        for (column_index, text) in row.kept.iter().enumerate() {
            self.record_kept_value(column_index, precedence, text);
        }
    }

    /// Records the values that a covariate table has for this cascade.
    pub fn record_covariates(&mut self, row: &MonitorRow) {
        if row.cascade_covariates.is_some() {
            self.covariates.clone_from(&row.cascade_covariates);
        }
    }

    fn record_kept_value(&mut self, column_index: usize, precedence: f64, text: &str) {
        if let Some(kept) = self.kept.get_mut(column_index)
            && !text.is_empty()
            && (kept.text.is_empty() || precedence < kept.precedence)
        {
            *kept = KeptValue {
                precedence,
                text: text.into(),
            };
        }
    }

    pub fn push_event(&mut self, event: StoredEvent) -> Result<()> {
        if self.events.len() == self.events.capacity() {
            deduplicate_events(&mut self.events, self.is_thread);
            reserve_rows(&mut self.events)?;
        }
        self.events.push(event);
        Ok(())
    }

    pub fn push_poll(&mut self, poll: StoredPoll) -> Result<()> {
        if self.polls.len() == self.polls.capacity() {
            self.polls.sort_by(|a, b| a.time.total_cmp(&b.time));
            self.polls.dedup();
            reserve_rows(&mut self.polls)?;
        }
        self.polls.push(poll);
        Ok(())
    }

    /// Takes over the events of `subthread`, whose root has turned out to be in this cascade.
    pub fn absorb(&mut self, mut subthread: LiveCascade) {
        if subthread.events.len() > self.events.len() {
            std::mem::swap(&mut self.events, &mut subthread.events);
        }
        self.events.append(&mut subthread.events);
        self.first_time = self.first_time.min(subthread.first_time);
        for (column_index, kept) in subthread.kept.iter().enumerate() {
            self.record_kept_value(column_index, kept.precedence, &kept.text);
        }
    }
}

/// Removes repeated rows. A thread retains the first of the most complete records of each id, and is left
/// sorted by key.
pub fn deduplicate_events(events: &mut Vec<StoredEvent>, is_thread: bool) {
    if is_thread {
        events.sort_by_key(|event| (event.key, event.get_copy_rank()));
        events.dedup_by_key(|event| event.key);
    } else {
        events.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.key.cmp(&b.key)));
        events.dedup_by(|a, b| a == b && a.key != ANONYMOUS);
    }
}

/// Reserves a quarter more rows. Doubling would leave up to half of the monitor's memory unused.
fn reserve_rows<T>(rows: &mut Vec<T>) -> Result<()> {
    rows.try_reserve_exact(rows.len() / 4 + 1).map_err(|_| {
        Error::limit(message!(
            "not enough memory for a cascade of {} rows",
            value(rows.len())
        ))
    })
}
