//! The cascade and data set types.

use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use super::schema::InputSchema;
use super::source::Provenance;
use crate::time::TimeScale;

/// The user key of every event without a user name.
pub(crate) const ANONYMOUS: u64 = u64::MAX;

/// Returns the 64-bit key that identifies a user in every file and model.
pub(crate) fn hash_user_name(name: &str) -> u64 {
    if name.is_empty() {
        return ANONYMOUS;
    }
    if name.is_ascii() {
        return xxh3_64(name.as_bytes());
    }
    let normalized_name: String = name.nfc().collect();
    xxh3_64(normalized_name.as_bytes())
}

/// A node of the reshare tree, which represents one distinct path from the root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Node {
    pub user: u64,
    /// Index of an earlier node, or [`ROOT`](crate::nn::ROOT).
    pub parent: u32,
    pub depth: u32,
}

/// A post or a reshare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Event {
    /// Time since the cascade was published.
    pub age: f64,
    pub node: u32,
}

/// One poll of a cascade's counter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Snapshot {
    /// Time since the cascade was published.
    pub age: f64,
    /// The largest count of this poll and all earlier ones.
    pub count: u64,
}

/// The values of one covariate in one cascade.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Covariate {
    pub name: Arc<str>,
    pub root_value: Option<Box<str>>,
    /// The values of the reshares or of the snapshots, sorted by age.
    pub reshare_values: Vec<ReshareValue>,
}

/// The value of a covariate for one reshare.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) struct ReshareValue {
    pub age: f64,
    pub user: u64,
    pub value: Box<str>,
}

/// A post and its reshares. Build one with [`EventTable`](super::EventTable) or
/// [`PathTree`](super::PathTree). A cascade that is read from count snapshots has those instead of
/// reshares.
#[derive(Clone, Debug, PartialEq)]
pub struct Cascade {
    /// The cascade's id in the input.
    pub id: String,
    /// The publication time, on the clock that the cascades of a data set share.
    pub published: Option<f64>,
    /// The size at the horizon, root included, if the input states it.
    pub final_size: Option<u64>,
    pub(crate) schema: InputSchema,
    pub(crate) covariates: Vec<Covariate>,
    pub(crate) root_user: u64,
    /// The nodes in the order that events first reach them, so that a window observes a prefix.
    pub(crate) nodes: Vec<Node>,
    /// The events, sorted by age. Unless the root is virtual, the first is its post at age 0.
    pub(crate) events: Vec<Event>,
    /// The count snapshots, in strictly ascending order of age. Empty for a cascade of events.
    pub(crate) snapshots: Vec<Snapshot>,
    /// The age at which observation of this cascade ended, if the input states it.
    pub(crate) end_age: Option<f64>,
    pub(super) virtual_root: bool,
    /// Whether the input has neither a row for the root nor its time, so that ages count from the first reshare.
    pub(crate) lacks_root: bool,
    pub(crate) provenance: Provenance,
    /// The time of the last event in the data set that this cascade was selected from.
    pub(crate) parent_dataset_end: Option<f64>,
}

impl Cascade {
    /// Counts the reshares strictly before the age `time`. The root's post is not a reshare. For
    /// count snapshots, returns the largest count before that age, or 0 before the first snapshot.
    pub fn reshares_before(&self, time: f64) -> usize {
        if let Some(snapshot) = self.snapshots_before(time).last() {
            return usize::try_from(snapshot.count).unwrap_or(usize::MAX);
        }
        self.events_before(time)
            .len()
            .saturating_sub(self.root_event_count())
    }

    /// Yields the user, the parent user and the age of each reshare, in order of age. Users are
    /// hashes of their names.
    pub fn reshares(&self) -> impl Iterator<Item = (u64, Option<u64>, f64)> {
        self.events[self.root_event_count()..].iter().map(|event| {
            let node = self.nodes[event.node as usize];
            let parent = self.nodes.get(node.parent as usize);
            (node.user, parent.map(|parent| parent.user), event.age)
        })
    }

    /// Yields the age of each count snapshot and the largest count up to it, in order of age.
    pub fn snapshots(&self) -> impl Iterator<Item = (f64, u64)> {
        self.snapshots
            .iter()
            .map(|snapshot| (snapshot.age, snapshot.count))
    }

    /// Whether the size at `age` is known. It is unknown up to the first count snapshot.
    pub fn is_observed_before(&self, age: f64) -> bool {
        !self.schema.has_snapshots || !self.snapshots_before(age).is_empty()
    }

    /// The hash of the root's name.
    pub fn root_user(&self) -> u64 {
        self.root_user
    }

    /// Whether the root is a placeholder that represents no user.
    pub fn has_virtual_root(&self) -> bool {
        self.virtual_root
    }

    /// The age of the last event or snapshot.
    pub(crate) fn last_age(&self) -> Option<f64> {
        self.row_ages().next_back()
    }

    /// Yields the ages of the events and snapshots, in ascending order. The only event of a cascade with
    /// snapshots is its post.
    pub(super) fn row_ages(&self) -> impl DoubleEndedIterator<Item = f64> {
        let event_ages = self.events.iter().map(|event| event.age);
        event_ages.chain(self.snapshots.iter().map(|snapshot| snapshot.age))
    }

    /// The time on the shared clock at which the cascade reaches `age`.
    pub(crate) fn time_at(&self, age: f64) -> Option<f64> {
        self.published.map(|start| start + self.age_unit() * age)
    }

    /// The length of one unit of age on the shared clock.
    pub(crate) fn age_unit(&self) -> f64 {
        self.schema.age_unit
    }

    /// The publication time in unix seconds, if it is known.
    pub(crate) fn unix_start(&self) -> Option<f64> {
        self.published
            .filter(|_| self.schema.time_scale == TimeScale::UNIX_SECONDS)
    }

    /// A hash that identifies the cascade, whatever its file and however long it was observed.
    pub(crate) fn fingerprint(&self) -> u64 {
        let name_hash = crate::random::derive_seed(hash_user_name(&self.id), self.root_user);
        crate::random::derive_seed(name_hash, self.published.map_or(0, f64::to_bits))
    }

    pub(super) fn events_before(&self, age: f64) -> &[Event] {
        let cutoff = self.compute_cutoff(age);
        let event_count = self.events.partition_point(|event| event.age < cutoff);
        &self.events[..event_count]
    }

    /// The threshold below which an event's age counts as before `age`.
    pub(super) fn compute_cutoff(&self, age: f64) -> f64 {
        self.schema
            .grid
            .map_or(age, |grid| grid.compute_cutoff(age))
    }

    pub(super) fn snapshots_before(&self, age: f64) -> &[Snapshot] {
        &self.snapshots[..self
            .snapshots
            .partition_point(|snapshot| snapshot.age < age)]
    }

    /// The number of events of the root's post: 1, or 0 if the root is virtual.
    pub(crate) fn root_event_count(&self) -> usize {
        usize::from(!self.virtual_root)
    }
}

/// A set of cascades from one input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The cascades, in order of first appearance in the input.
    pub cascades: Vec<Cascade>,
    /// The length in seconds of the input's time unit, if it is known. The times in the data set
    /// have then been converted to seconds.
    pub time_unit: Option<f64>,
    /// The end of collection, on the clock of [`Cascade::published`]. Defaults to the time of the
    /// last event.
    pub observed_until: Option<f64>,
}
