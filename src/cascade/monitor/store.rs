//! The live cascades, and the assignment of each row to one of them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::live_cascade::{
    EventDetails, KeptValue, LiveCascade, NO_PARENT, ScoringState, StoredEvent, StoredPoll,
};
use super::row::{Linkage, MonitorRow};
use super::tombstones::Tombstones;
use crate::Result;
use crate::cascade::data::{hash_event_id, hash_user_name};
use crate::error::ensure;
use crate::random::derive_seed;

/// What the store needs to know about a row, other than its fields.
pub struct RowContext<'a> {
    pub is_snapshot: bool,
    pub kept_count: usize,
    pub virtual_root: Option<&'a str>,
    /// The index of the row in the feed.
    pub row_index: u64,
    /// Whether the row is more than a horizon late, so that its cascade's other rows may be missing.
    pub is_stale: bool,
}

#[derive(Clone, Debug, Default)]
pub struct CascadeStore {
    /// Maps the key of a cascade's id to its rows.
    pub cascades: IndexMap<u64, LiveCascade, FxBuildHasher>,
    /// A disjoint-set forest of the threads: maps the key of each response to that of an ancestor.
    pub ancestors: FxHashMap<u64, u64>,
    pub tombstones: Tombstones,
}

impl CascadeStore {
    /// Stores `row`. Returns false if its cascade has been evicted.
    pub fn push(&mut self, row: &MonitorRow, context: &RowContext) -> Result<bool> {
        let user = hash_user_name(&row.user);
        let (key, parent) = match &row.linkage {
            Linkage::Users => (user, row.parent.as_deref().map(hash_user_name)),
            Linkage::EventIds(id) => {
                let hash_parent = |id: &str| match context.virtual_root {
                    Some(name) if name == id => hash_user_name(id),
                    _ => hash_event_id(id),
                };
                (
                    id.as_deref().map_or(user, hash_event_id),
                    row.parent.as_deref().map(hash_parent),
                )
            }
            Linkage::Thread {
                id,
                parent_author,
                copy_rank,
            } => {
                let details = EventDetails {
                    parent_author: parent_author.as_deref().map(hash_user_name),
                    copy_rank: *copy_rank,
                    ..EventDetails::default()
                };
                return self.push_thread_row(row, id.as_deref(), details, context);
            }
        };
        let cascade_key = hash_event_id(&row.cascade);
        let Some(cascade) = self.get_or_insert(cascade_key, &row.cascade, row, context) else {
            return Ok(false);
        };
        cascade.validate_row(row)?;
        let covariates = copy_covariates(row);
        match row.count.filter(|_| context.is_snapshot) {
            Some(count) => cascade.push_poll(StoredPoll {
                time: row.time,
                count,
                covariates,
            })?,
            None => cascade.push_event(StoredEvent {
                time: row.time,
                user,
                key,
                parent: parent.unwrap_or(NO_PARENT),
                details: EventDetails {
                    covariates,
                    ..EventDetails::default()
                }
                .into_boxed(),
            })?,
        }
        cascade.record_attributes(row, context.is_snapshot);
        cascade.record_covariates(row);
        Ok(true)
    }

    /// Adds the event `id` to the cascade of its most distant known ancestor, together with the responses to
    /// it that arrived earlier.
    fn push_thread_row(
        &mut self,
        row: &MonitorRow,
        id: Option<&str>,
        mut details: EventDetails,
        context: &RowContext,
    ) -> Result<bool> {
        let key = id.map_or_else(|| derive_seed(context.row_index, 0), hash_event_id);
        let is_other = |other: &&str| !other.is_empty() && Some(*other) != id;
        let parent_id = row.parent.as_deref().filter(is_other);
        let stated_root_id = Some(&*row.cascade).filter(is_other);
        let ancestor_id = stated_root_id.or(parent_id);
        let is_linked = self.ancestors.contains_key(&key);
        let root_key = self.find_root(
            ancestor_id
                .filter(|_| !is_linked)
                .map_or(key, hash_event_id),
        );
        let root_id = ancestor_id
            .filter(|_| root_key != key)
            .or(id)
            .unwrap_or("(no id)");
        let is_new_link = !is_linked && root_key != key;
        let subthread = is_new_link
            .then(|| self.cascades.swap_remove(&key))
            .flatten();

        let Some(cascade) = self.get_or_insert(root_key, root_id, row, context) else {
            subthread.inspect(|subthread| remove_links(&mut self.ancestors, subthread));
            self.tombstones.insert(key, self.cascades.len());
            return Ok(false);
        };
        cascade.is_thread = true;
        if let Some(subthread) = subthread {
            cascade.absorb(subthread);
        }
        details.covariates = copy_covariates(row);
        details.stated_root = stated_root_id
            .filter(|&root_id| Some(root_id) != parent_id)
            .map(hash_event_id);
        cascade.push_event(StoredEvent {
            time: row.time,
            user: hash_user_name(&row.user),
            key,
            parent: parent_id.map_or(NO_PARENT, hash_event_id),
            details: details.into_boxed(),
        })?;
        cascade.record_attributes(row, false);
        if key == root_key {
            cascade.record_covariates(row);
        }
        if is_new_link {
            self.ancestors.insert(key, root_key);
        }
        Ok(true)
    }

    /// Follows the links from `key` to its root, and compresses their path.
    fn find_root(&mut self, mut key: u64) -> u64 {
        let mut root_key = key;
        while let Some(&ancestor) = self.ancestors.get(&root_key) {
            root_key = ancestor;
        }
        while let Some(ancestor) = self.ancestors.get_mut(&key) {
            key = std::mem::replace(ancestor, root_key);
        }
        root_key
    }

    /// Returns the cascade `key`, which is created for `row` if it is new. `None` if it has been evicted.
    fn get_or_insert(
        &mut self,
        key: u64,
        id: &str,
        row: &MonitorRow,
        context: &RowContext,
    ) -> Option<&mut LiveCascade> {
        if let Some(index) = self.cascades.get_index_of(&key) {
            return Some(&mut self.cascades[index]);
        }
        if self.tombstones.contains(key) {
            self.tombstones.insert(key, self.cascades.len());
            return None;
        }
        Some(self.cascades.entry(key).or_insert(LiveCascade {
            id: id.into(),
            first_time: row.time,
            kept: vec![KeptValue::default(); context.kept_count].into(),
            scoring: if context.is_stale {
                ScoringState::Excluded
            } else {
                ScoringState::Pending
            },
            ..LiveCascade::default()
        }))
    }

    /// Records the ids that a later row can name to join the cascade at `index`.
    pub fn insert_tombstones(&mut self, index: usize) {
        let cascade = &self.cascades[index];
        let events = if cascade.is_thread {
            &cascade.events[..]
        } else {
            &[]
        };
        let mut keys: Vec<u64> = events
            .iter()
            .map(|event| event.key)
            .chain([self.cascades.keys()[index]])
            .collect();
        // The order of the stored rows depends on when they were deduplicated.
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            self.tombstones.insert(key, self.cascades.len());
        }
    }

    /// Removes the cascades at `indices`, which are in ascending order.
    pub fn evict(&mut self, indices: impl IntoIterator<Item = usize>) {
        let mut indices = indices.into_iter().peekable();
        if indices.peek().is_none() {
            return;
        }
        let mut positions = 0..;
        self.cascades.retain(|_, cascade| {
            let position = positions.next();
            let is_evicted = indices.next_if(|&index| Some(index) == position).is_some();
            if is_evicted {
                remove_links(&mut self.ancestors, cascade);
            }
            !is_evicted
        });
    }

    /// Fails if the links between events form a cycle, in which the search for a root would not end.
    pub fn validate_ancestors(&self) -> Result<()> {
        let mut first_visits = FxHashMap::default();
        for &start_key in self.ancestors.keys() {
            let mut key = start_key;
            while let Some(&ancestor) = self.ancestors.get(&key) {
                if let Some(&visit) = first_visits.get(&key) {
                    ensure!(
                        visit != start_key,
                        "{} contains a cycle",
                        parameter("ancestors")
                    );
                    break;
                }
                first_visits.insert(key, start_key);
                key = ancestor;
            }
        }
        Ok(())
    }

    /// The time of the earliest stored row, or infinity if there is none.
    pub fn find_first_time(&self) -> f64 {
        self.cascades
            .values()
            .map(|cascade| cascade.first_time)
            .fold(f64::INFINITY, f64::min)
    }

    /// Reorders the covariate values of every row from `old_names` to `new_names`.
    pub fn remap_covariates(&mut self, old_names: &[String], new_names: &[String]) {
        if old_names == new_names {
            return;
        }
        let remap = create_remapper(old_names, new_names);
        for cascade in self.cascades.values_mut() {
            let details = cascade
                .events
                .iter_mut()
                .filter_map(|event| event.details.as_mut());
            let polled = cascade.polls.iter_mut().map(|poll| &mut poll.covariates);
            for values in details.map(|details| &mut details.covariates).chain(polled) {
                *values = remap(values);
            }
            cascade.covariates = cascade
                .covariates
                .as_deref()
                .map(|values| remap(values).into());
        }
    }

    /// Reorders the pass-through values of every cascade from `old_names` to `new_names`.
    pub fn remap_kept_values(&mut self, old_names: &[String], new_names: &[String]) {
        let remap = create_remapper(old_names, new_names);
        for cascade in self.cascades.values_mut() {
            cascade.kept = remap(&cascade.kept).into();
        }
    }
}

/// Returns a function that reorders values from `old_names` to `new_names`. A new name gets the default.
fn create_remapper<T: Clone + Default>(
    old_names: &[String],
    new_names: &[String],
) -> impl Fn(&[T]) -> Vec<T> {
    let find_index = |name| old_names.iter().position(|old_name| old_name == name);
    let old_indices: Vec<Option<usize>> = new_names.iter().map(find_index).collect();
    move |values| {
        let copy_value = |index: &Option<usize>| values.get((*index)?).cloned();
        old_indices
            .iter()
            .map(|index| copy_value(index).unwrap_or_default())
            .collect()
    }
}

/// The covariate values of `row`, or an empty list if all are missing.
fn copy_covariates(row: &MonitorRow) -> Vec<String> {
    if row.covariates.iter().all(String::is_empty) {
        return Vec::new();
    }
    row.covariates.clone()
}

fn remove_links(ancestors: &mut FxHashMap<u64, u64>, cascade: &LiveCascade) {
    if cascade.is_thread {
        for event in &cascade.events {
            ancestors.remove(&event.key);
        }
    }
}
