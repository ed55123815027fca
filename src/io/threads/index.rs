//! An index of events by id, which finds the root of each once the whole input has been read.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::provenance::Provenance;
use super::roles::{EVENT_ID, EXPECTED_REPLY_COUNT, PARENT_AUTHOR, PROVENANCE};
use crate::table::roles::{CASCADE, PARENT};
use crate::table::{Role, Row, ThreadGaps};
use crate::{Result, limits};

/// Replies that the service reports, and that the input may or may not contain.
pub struct ExpectedReplies {
    /// The id of the reply that stands for all `count`. If it is `None`, `count` is the number of direct
    /// replies to `parent_id`.
    pub id: Option<String>,
    pub parent_id: Option<String>,
    pub count: u64,
}

/// Whether `row` is from a platform, and must be passed to [`ThreadIndex::push_row`].
#[inline(always)]
pub fn is_platform_row(row: &Row) -> bool {
    row.delimited_fields.is_empty()
        && (row.has_column(PROVENANCE) || row.has_column(EXPECTED_REPLY_COUNT))
}

/// The parent of an event within its cascade.
pub enum ParentLink {
    /// The event is the root.
    None,
    /// The index of the parent's id.
    Event(usize),
    /// The latest earlier event of this user.
    User(Box<str>),
}

/// An event whose cascade is known. The indices are arguments of [`Threads::get_id`].
pub struct ThreadEvent<T> {
    pub id_index: usize,
    pub root_index: usize,
    pub parent: ParentLink,
    pub provenance: Provenance,
    pub payload: T,
}

/// The result of [`ThreadIndex::resolve`].
pub struct Threads<T> {
    /// The events in input order, each once.
    pub events: Vec<ThreadEvent<T>>,
    pub gaps: ThreadGaps,
    ids: IndexSet<Box<str>, FxBuildHasher>,
}

impl<T> Threads<T> {
    pub fn get_id(&self, id_index: usize) -> &str {
        &self.ids[id_index]
    }
}

/// One record of an event. The indices are those of ids.
struct Entry<T> {
    id_index: usize,
    /// The root that the record names, which can itself have ancestors.
    stated_root_index: Option<usize>,
    parent_index: Option<usize>,
    parent_author: Option<Box<str>>,
    provenance: Provenance,
    payload: T,
}

/// Collects events in any order, with a `T` of the reader's own fields for each.
pub struct ThreadIndex<T> {
    /// Every id that a row has or refers to.
    ids: IndexSet<Box<str>, FxBuildHasher>,
    /// For each id, the index of its best record in `entries`.
    entry_indices: Vec<Option<usize>>,
    entries: Vec<Entry<T>>,
    /// Maps the id of an expected reply to its parent and to the number of replies that it stands for.
    expected_ids: FxHashMap<usize, (Option<usize>, u64)>,
    /// Maps an id to the number of direct replies that the service reports for it.
    expected_child_counts: FxHashMap<usize, u64>,
}

impl<T> Default for ThreadIndex<T> {
    fn default() -> ThreadIndex<T> {
        ThreadIndex {
            ids: IndexSet::default(),
            entry_indices: Vec::new(),
            entries: Vec::new(),
            expected_ids: FxHashMap::default(),
            expected_child_counts: FxHashMap::default(),
        }
    }
}

impl<T> ThreadIndex<T> {
    /// Adds the event in `row`, unless an equally good record of it was added before. An invalid row adds
    /// no event.
    pub fn push_row(
        &mut self,
        row: &mut Row,
        read_payload: impl FnOnce(&mut Row) -> Result<T>,
    ) -> Result<()> {
        let id_index = self.intern_column(row, EVENT_ID)?;
        let parent_index = self
            .intern_column(row, PARENT)?
            .filter(|&index| Some(index) != id_index);
        if row.has_column(EXPECTED_REPLY_COUNT) {
            let count = row.read_number(EXPECTED_REPLY_COUNT)? as u64;
            if let Some(id_index) = id_index {
                self.expected_ids.insert(id_index, (parent_index, count));
            } else if let Some(parent_index) = parent_index {
                self.expected_child_counts.insert(parent_index, count);
            }
            return Ok(());
        }
        let provenance = row
            .optional_cell(PROVENANCE)
            .and_then(Provenance::from_cell)
            .unwrap_or(Provenance::Listed);
        let previous_entry = id_index.and_then(|id_index| self.entry_indices[id_index]);
        if previous_entry
            .is_some_and(|entry_index| self.entries[entry_index].provenance <= provenance)
        {
            return Ok(());
        }
        let entry = Entry {
            stated_root_index: self
                .intern_column(row, CASCADE)?
                .filter(|&index| Some(index) != id_index),
            parent_index,
            parent_author: row.read_user_id(PARENT_AUTHOR)?.map(Into::into),
            provenance,
            payload: read_payload(row)?,
            id_index: id_index
                .unwrap_or_else(|| self.intern_id(&format!("(event {})", self.entries.len() + 1))),
        };
        limits::try_reserve(&mut self.entries, 1)?;
        self.entry_indices[entry.id_index] = Some(self.entries.len());
        self.entries.push(entry);
        Ok(())
    }

    fn intern_column(&mut self, row: &Row, role: Role) -> Result<Option<usize>> {
        Ok(row.read_user_id(role)?.map(|id| self.intern_id(&id)))
    }

    fn intern_id(&mut self, id: &str) -> usize {
        self.ids.get_index_of(id).unwrap_or_else(|| {
            self.entry_indices.push(None);
            self.ids.insert_full(id.into()).0
        })
    }

    fn get_entry(&self, id_index: usize) -> Option<&Entry<T>> {
        Some(&self.entries[self.entry_indices[id_index]?])
    }

    /// Assigns each event to its root, which is the most distant ancestor that the input refers to.
    pub fn resolve(self) -> Threads<T> {
        let root_indices = self.find_roots();
        let is_event = self.mark_events();
        let gaps = self.count_gaps(&root_indices, &is_event);
        let mut events = Vec::new();
        for (entry_index, entry) in self.entries.into_iter().enumerate() {
            if self.entry_indices[entry.id_index] != Some(entry_index) || !is_event[entry.id_index]
            {
                continue;
            }
            let root_index = root_indices[entry.id_index];
            let is_in_cascade = |&index: &usize| {
                self.entry_indices[index].is_some() && root_indices[index] == root_index
            };
            let parent = match (
                entry.parent_index.filter(is_in_cascade),
                entry.parent_author,
            ) {
                _ if entry.id_index == root_index => ParentLink::None,
                (Some(parent_index), _) => ParentLink::Event(parent_index),
                (None, Some(author)) if entry.parent_index.is_none() => ParentLink::User(author),
                (None, _) => ParentLink::Event(
                    entry
                        .stated_root_index
                        .filter(is_in_cascade)
                        .unwrap_or(root_index),
                ),
            };
            events.push(ThreadEvent {
                id_index: entry.id_index,
                root_index,
                parent,
                provenance: entry.provenance,
                payload: entry.payload,
            });
        }
        Threads {
            events,
            gaps,
            ids: self.ids,
        }
    }

    /// Returns the root of each id, in linear time. A cycle of parents is cut where it closes.
    fn find_roots(&self) -> Vec<usize> {
        let mut root_indices: Vec<Option<usize>> = vec![None; self.ids.len()];
        let mut path = Vec::new();
        for start_index in 0..self.ids.len() {
            let mut id_index = start_index;
            let root_index = loop {
                if let Some(root_index) = root_indices[id_index] {
                    break root_index;
                }
                // The provisional value ends the walk if it returns to this id.
                root_indices[id_index] = Some(id_index);
                path.push(id_index);
                id_index = self.find_ancestor(id_index).unwrap_or(id_index);
            };
            path.drain(..)
                .for_each(|id_index| root_indices[id_index] = Some(root_index));
        }
        root_indices.into_iter().flatten().collect()
    }

    fn find_ancestor(&self, id_index: usize) -> Option<usize> {
        match self.get_entry(id_index) {
            Some(entry) => entry.stated_root_index.or(entry.parent_index),
            // A missing reply connects its own replies to the thread.
            None => self.expected_ids.get(&id_index)?.0,
        }
    }

    /// Returns, for each id, whether it is a listed event or an ancestor of one.
    fn mark_events(&self) -> Vec<bool> {
        let mut is_event = vec![false; self.ids.len()];
        let listed_entries = self
            .entries
            .iter()
            .filter(|entry| entry.provenance == Provenance::Listed);
        let mut pending_indices: Vec<usize> = listed_entries.map(|entry| entry.id_index).collect();
        while let Some(id_index) = pending_indices.pop() {
            if !std::mem::replace(&mut is_event[id_index], true) {
                pending_indices.extend(self.find_ancestor(id_index));
                pending_indices.extend(
                    self.get_entry(id_index)
                        .and_then(|entry| entry.parent_index),
                );
            }
        }
        is_event
    }

    fn count_gaps(&self, root_indices: &[usize], is_event: &[bool]) -> ThreadGaps {
        let mut gaps = ThreadGaps::default();
        let mut missing_roots = FxHashSet::default();
        let mut incomplete_roots = FxHashSet::default();
        let mut unmatched_child_counts = self.expected_child_counts.clone();
        let event_indices = (0..self.ids.len()).filter(|&id_index| is_event[id_index]);
        for entry in event_indices.filter_map(|id_index| self.get_entry(id_index)) {
            let root_index = root_indices[entry.id_index];
            if self
                .get_entry(root_index)
                .is_none_or(|root| root.provenance == Provenance::Inferred)
            {
                missing_roots.insert(root_index);
            }
            let Some(parent_index) = entry.parent_index else {
                continue;
            };
            if let Some(count) = unmatched_child_counts.get_mut(&parent_index) {
                *count = count.saturating_sub(1);
            }
            if parent_index != root_index && self.get_entry(parent_index).is_none() {
                gaps.missing_parent_count += 1;
                incomplete_roots.insert(root_index);
            }
        }
        let absent_ids = self
            .expected_ids
            .iter()
            .filter(|&(&id_index, _)| self.get_entry(id_index).is_none());
        let absent_replies = absent_ids.map(|(&id_index, &(_, count))| (id_index, count));
        for (id_index, count) in absent_replies
            .chain(unmatched_child_counts)
            .filter(|&(_, count)| count > 0)
        {
            gaps.missing_reply_count = gaps.missing_reply_count.saturating_add(count);
            incomplete_roots.insert(root_indices[id_index]);
        }
        gaps.missing_root_count = missing_roots.len() as u64;
        gaps.incomplete_thread_count = incomplete_roots.union(&missing_roots).count() as u64;
        gaps
    }
}
