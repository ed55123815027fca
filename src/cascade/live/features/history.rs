//! The history of each user, token and category in the training cascades.
//!
//! Every entry has the time at which it became known, and a lookup reads only the entries before its
//! own time. A lookup also excludes the cascade being forecast, which may be in the training data.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::cascade::data::Observed;
use crate::cascade::features::{FeatureGroup, FeatureWriter};
use crate::error::ensure;
use crate::simd::exp_in_place;
use crate::validate::validate_finite;

/// The fractions of the horizon at which the state of a past cascade is recorded.
pub const CHECKPOINTS: [f64; 6] = [1.0 / 64.0, 1.0 / 16.0, 1.0 / 6.0, 1.0 / 3.0, 2.0 / 3.0, 1.0];
/// The maximum number of recent entries that a user lookup reads.
const MAX_ENTRY_COUNT: usize = 24;
/// The maximum number of recent events whose users are looked up.
const MAX_EVENT_COUNT: usize = 200;
/// XOR with this mask maps the key of a user's reshares to the key of their posts.
pub const AUTHOR_KEY_MASK: u64 = 0x9e37_79b9_7f4a_7c15;

/// One value for each of the [`CHECKPOINTS`].
pub type ByCheckpoint<T> = [T; CHECKPOINTS.len()];

/// A cascade of the training data.
#[derive(Clone, Debug)]
pub struct PastCascade {
    pub fingerprint: u64,
    /// The time at which the cascade reached each checkpoint. Infinite if collection ended earlier.
    pub checkpoint_times: ByCheckpoint<f64>,
    /// The log size at each checkpoint, minus the mean over all cascades at that age.
    pub level: ByCheckpoint<f32>,
    /// The mean residual of the pilot regression's forecasts up to each checkpoint.
    pub residual: ByCheckpoint<f32>,
}

/// One occurrence of a user, token or category in a past cascade.
#[derive(Clone, Copy, Debug)]
pub struct HistoryEntry {
    pub key: u64,
    pub time: f64,
    /// Index of the cascade in [`CascadeHistory::cascades`].
    pub cascade_index: u32,
    /// The number of reshares of the user's events by each checkpoint.
    pub offspring: ByCheckpoint<u16>,
}

/// The past cascades and their entries, indexed by key.
#[derive(Clone, Debug, Default)]
pub struct CascadeHistory {
    cascades: Vec<PastCascade>,
    /// The entries, sorted by key and then by time.
    entries: Vec<HistoryEntry>,
    entry_ranges: FxHashMap<u64, Range<u32>>,
    /// Whether times are on the data's shared clock. Otherwise they only order the cascades.
    on_shared_clock: bool,
}

/// Weighted sums over the entries of one key.
#[derive(Clone, Copy, Default)]
pub struct HistoryAggregates {
    pub entry_count: f64,
    /// The total weight. An entry's weight is the fraction of checkpoints that its cascade had reached.
    weight: f64,
    level: f64,
    residual: f64,
    /// The sum of the increases in level over the last two checkpoints.
    rise: f64,
    offspring: f64,
}

// Each mean is shrunk towards 0 by a pseudo-count in its denominator.
impl HistoryAggregates {
    pub fn mean_level(&self, pseudo_count: f64) -> f64 {
        self.level / (self.weight + pseudo_count)
    }

    pub fn mean_residual(&self, pseudo_count: f64) -> f64 {
        self.residual / (self.weight + pseudo_count)
    }

    fn mean_rise(&self, pseudo_count: f64) -> f64 {
        self.rise / (self.weight + pseudo_count)
    }

    fn mean_offspring(&self) -> f64 {
        self.offspring / (self.weight + 1.0)
    }
}

/// The part of the history that was known at time `now`, without the cascade being forecast.
#[derive(Clone, Copy)]
pub struct HistoryView<'a> {
    history: &'a CascadeHistory,
    now: f64,
    excluded_fingerprint: u64,
}

impl CascadeHistory {
    pub fn new(
        cascades: Vec<PastCascade>,
        entries: Vec<HistoryEntry>,
        on_shared_clock: bool,
    ) -> Result<CascadeHistory> {
        for past in &cascades {
            ensure!(
                past.checkpoint_times.is_sorted(),
                "{} must be sorted, got {}",
                parameter("checkpoint_times"),
                value(format!("{:?}", past.checkpoint_times))
            );
            validate_finite("level", &past.level)?;
            validate_finite("residual", &past.residual)?;
        }
        let is_sorted = entries.is_sorted_by_key(|entry| (entry.key, entry.time));
        ensure!(
            is_sorted,
            "the history's {} must be sorted by key and time",
            parameter("entries")
        );
        for entry in &entries {
            let cascade_index = entry.cascade_index as usize;
            ensure!(
                cascade_index < cascades.len(),
                "{} ({}) is out of range for a history of {} cascades",
                parameter("cascade_index"),
                index_value(cascade_index),
                text(cascades.len())
            );
        }
        ensure!(u32::try_from(entries.len()).is_ok(), Limit: "the history's {} must number at most {}, got {}", parameter("entries"), text(u32::MAX), value(entries.len()));

        let mut entry_ranges = FxHashMap::default();
        let mut start = 0;
        for run in entries.chunk_by(|a, b| a.key == b.key) {
            let end = start + run.len() as u32;
            entry_ranges.insert(run[0].key, start..end);
            start = end;
        }
        Ok(CascadeHistory {
            cascades,
            entries,
            entry_ranges,
            on_shared_clock,
        })
    }

    pub fn cascades(&self) -> &[PastCascade] {
        &self.cascades
    }

    pub fn entries(&self) -> &[HistoryEntry] {
        &self.entries
    }

    pub fn is_on_shared_clock(&self) -> bool {
        self.on_shared_clock
    }

    /// Returns the view at the end of the window of `observed`. Without a shared clock, the view has the
    /// entries of all times.
    pub fn view_for(&self, observed: &Observed) -> HistoryView<'_> {
        let now = observed.now.filter(|_| self.on_shared_clock);
        self.view_at(now.unwrap_or(f64::MAX), observed)
    }

    /// Returns the view at time `now`, excluding the cascade of `observed`.
    pub fn view_at(&self, now: f64, observed: &Observed) -> HistoryView<'_> {
        HistoryView {
            history: self,
            now,
            excluded_fingerprint: observed.fingerprint,
        }
    }
}

impl<'a> HistoryView<'a> {
    /// Aggregates the latest [`MAX_ENTRY_COUNT`] entries of `key`.
    pub fn aggregate(&self, key: u64) -> HistoryAggregates {
        self.aggregate_latest(key, MAX_ENTRY_COUNT)
    }

    /// Aggregates the latest `max_count` entries of `key`.
    pub fn aggregate_latest(&self, key: u64, max_count: usize) -> HistoryAggregates {
        self.aggregate_entries(self.select_earlier(self.find_entries(key)), max_count)
    }

    /// The entries of `key` at all times.
    #[inline]
    fn find_entries(&self, key: u64) -> &'a [HistoryEntry] {
        let range = self
            .history
            .entry_ranges
            .get(&key)
            .cloned()
            .unwrap_or_default();
        &self.history.entries[range.start as usize..range.end as usize]
    }

    /// The prefix of `entries` that was known at the time of the view.
    #[inline]
    fn select_earlier(&self, entries: &'a [HistoryEntry]) -> &'a [HistoryEntry] {
        // A forecast is usually later than the entire history.
        if entries.last().is_none_or(|last| last.time < self.now) {
            return entries;
        }
        &entries[..entries.partition_point(|entry| entry.time < self.now)]
    }

    fn aggregate_entries(
        &self,
        earlier_entries: &[HistoryEntry],
        max_count: usize,
    ) -> HistoryAggregates {
        let mut aggregates = HistoryAggregates::default();
        let cascade_of =
            |entry: &HistoryEntry| &self.history.cascades[entry.cascade_index as usize];
        let newest_first = earlier_entries.iter().rev();
        let other_entries =
            newest_first.filter(|entry| cascade_of(entry).fingerprint != self.excluded_fingerprint);
        for entry in other_entries.take(max_count) {
            let past = cascade_of(entry);
            let reached_count = past
                .checkpoint_times
                .iter()
                .filter(|&&time| time <= self.now)
                .count();
            aggregates.entry_count += 1.0;
            let Some(checkpoint) = reached_count.checked_sub(1) else {
                continue;
            };
            let weight = reached_count as f64 / CHECKPOINTS.len() as f64;
            aggregates.weight += weight;
            aggregates.level += weight * f64::from(past.level[checkpoint]);
            aggregates.residual += weight * f64::from(past.residual[checkpoint]);
            let rise = past.level[checkpoint] - past.level[checkpoint.saturating_sub(2)];
            aggregates.rise += weight * f64::from(rise);
            aggregates.offspring += weight * f64::from(entry.offspring[checkpoint]);
        }
        aggregates
    }
}

/// Weighted sums over the histories of a cascade's resharers.
#[derive(Default)]
struct ResharerAggregates {
    weight: f64,
    /// The total weight of the resharers who have a history.
    known_weight: f64,
    activity: f64,
    level: f64,
    residual: f64,
    rise: f64,
    offspring: f64,
}

impl ResharerAggregates {
    /// The terms of one resharer with a weight of 1.
    fn from_history(aggregates: &HistoryAggregates) -> ResharerAggregates {
        /// `ln(1 + count)` for each entry count.
        static ACTIVITIES: LazyLock<[f64; MAX_ENTRY_COUNT + 1]> =
            LazyLock::new(|| std::array::from_fn(|count| (count as f64).ln_1p()));
        ResharerAggregates {
            weight: 1.0,
            known_weight: f64::from(aggregates.entry_count > 0.0),
            activity: ACTIVITIES[aggregates.entry_count as usize],
            level: aggregates.mean_level(2.0),
            residual: aggregates.mean_residual(2.0),
            rise: aggregates.mean_rise(2.0),
            offspring: aggregates.mean_offspring(),
        }
    }

    fn add_scaled(&mut self, other: &ResharerAggregates, scale: f64) {
        self.weight += scale * other.weight;
        self.known_weight += scale * other.known_weight;
        self.activity += scale * other.activity;
        self.level += scale * other.level;
        self.residual += scale * other.residual;
        self.rise += scale * other.rise;
        self.offspring += scale * other.offspring;
    }

    fn write_features(&self, prefix: &str, writer: &mut FeatureWriter) {
        let total_weight = self.weight + 1.0;
        let known_weight = self.known_weight + 3.0;
        writer.push(
            format_args!("{prefix}_known_share"),
            self.known_weight / total_weight,
        );
        writer.push(
            format_args!("{prefix}_activity"),
            self.activity / total_weight,
        );
        writer.push(format_args!("{prefix}_level"), self.level / known_weight);
        writer.push(
            format_args!("{prefix}_residual"),
            self.residual / known_weight,
        );
        writer.push(format_args!("{prefix}_rise"), self.rise / known_weight);
        writer.push(
            format_args!("{prefix}_log_offspring"),
            self.offspring.ln_1p(),
        );
    }
}

/// Writes the features of the history of the root user and of the resharers of `observed`.
pub fn write_user_features(observed: &Observed, history: HistoryView, writer: &mut FeatureWriter) {
    writer.start_group(FeatureGroup::Users);
    let posts = history.aggregate(observed.root_user ^ AUTHOR_KEY_MASK);
    writer.push("author_log_posts", posts.entry_count.ln_1p());
    writer.push("author_level", posts.mean_level(1.0));
    writer.push("author_residual", posts.mean_residual(2.0));
    writer.push("author_rise", posts.mean_rise(2.0));
    let reshares = history.aggregate(observed.root_user);
    writer.push("author_log_reshares", reshares.entry_count.ln_1p());
    writer.push("author_reshare_level", reshares.mean_level(2.0));
    writer.push("author_reshare_residual", reshares.mean_residual(2.0));
    writer.push("author_reshare_rise", reshares.mean_rise(2.0));
    writer.push("author_log_offspring", reshares.mean_offspring().ln_1p());

    // Each stage has its own loop, so that the cache misses of different users overlap.
    let latest_events = observed.events.iter().rev().take(MAX_EVENT_COUNT);
    let mut entries_by_event = Vec::with_capacity(latest_events.len());
    let mut recencies = Vec::with_capacity(latest_events.len());
    for event in latest_events {
        let user = observed.node_of(event).user;
        if user != observed.root_user {
            entries_by_event.push(history.find_entries(user));
            recencies.push(3.0 * (observed.relative_time(event) - 1.0));
        }
    }
    exp_in_place(&mut recencies);
    for entries in &mut entries_by_event {
        *entries = history.select_earlier(entries);
    }
    let mut unweighted = ResharerAggregates::default();
    let mut recency_weighted = ResharerAggregates::default();
    for (entries, recency) in entries_by_event.into_iter().zip(recencies) {
        let aggregates = history.aggregate_entries(entries, MAX_ENTRY_COUNT);
        let resharer = ResharerAggregates::from_history(&aggregates);
        unweighted.add_scaled(&resharer, 1.0);
        recency_weighted.add_scaled(&resharer, recency);
    }
    unweighted.write_features("resharers", writer);
    recency_weighted.write_features("recent_resharers", writer);
}
