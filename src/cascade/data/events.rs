//! Construction of cascades from rows of (cascade, user, parent, time).
//!
//! A reshare is attached to its parent's latest event at or before its own time, so the tree up to
//! any time is independent of later events.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cascade::{ANONYMOUS, Cascade, hash_user_name};
use super::paths::PathTree;
use crate::error::{ensure, message};
use crate::{Error, Result, limits, random};

/// The origin of the times in an event table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// Absolute if at least half of the cascades start at a unix timestamp, or with a parentless row
    /// at a positive time. Otherwise relative.
    #[default]
    Detect,
    /// Times count from the start of each cascade.
    Relative,
    /// Times count from one origin for all cascades.
    Absolute,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct EventRow {
    pub time: f64,
    /// The `key` or the `user` of the parent's row.
    pub parent: Option<u64>,
    pub user: u64,
    /// The key of the event's id, or `user` if events have no ids.
    pub key: u64,
}

/// The parent of an event that has an id.
#[derive(Clone, Copy)]
pub(crate) enum ParentReference<'a> {
    /// The event with this id.
    Event(&'a str),
    /// The latest earlier event of this user.
    User(&'a str),
}

/// Returns the key of an event's id, which differs from that of a user with the same name.
pub(crate) fn hash_event_id(id: &str) -> u64 {
    random::derive_seed(hash_user_name(id), 1)
}

/// The parent references that match no event of their cascade.
#[derive(Default)]
pub(crate) struct UnmatchedParents<'a> {
    pub count: usize,
    /// The number of cascades with such a reference.
    pub cascade_count: usize,
    /// The number of references, matched or not.
    reference_count: usize,
    /// The id of a cascade, and the key of an unmatched parent in it.
    example: Option<(&'a str, u64)>,
}

/// The rows and the stated final size of one cascade.
#[derive(Default)]
struct CascadeRows {
    rows: Vec<EventRow>,
    final_size: Option<u64>,
}

/// The earliest row of a cascade.
pub(crate) struct FirstRow {
    /// The time of the root's row if it has one, or else of the earliest row.
    pub time: f64,
    /// Whether no row is earlier than the root's post.
    pub is_post: bool,
}

/// Collects events, in any order, into a [`Dataset`](super::Dataset).
///
/// ```
/// use cascadence::cascade::{Clock, EventTable};
///
/// let mut table = EventTable::new(None);
/// table.push("post-1", "ann", None, 1_700_000_000.0)?;
/// table.push("post-1", "bob", Some("ann"), 1_700_000_060.0)?;
/// table.push("post-1", "eve", Some("bob"), 1_700_007_200.0)?;
/// let data = table.finish(Clock::Detect);
/// assert_eq!(data.cascades[0].published, Some(1_700_000_000.0));
/// assert_eq!(data.cascades[0].reshares_before(3600.0), 1);
/// # Ok::<(), cascadence::Error>(())
/// ```
// `finish` infers the clock, so it is defined in `io::clocks`.
#[derive(Default)]
pub struct EventTable {
    cascades: IndexMap<String, CascadeRows>,
    /// Maps the key of each parent to its name, for error messages.
    parent_names: FxHashMap<u64, Box<str>>,
    virtual_user: Option<u64>,
}

/// A table is rejected if most parent references, and at least this many, match no user.
const MIN_UNMATCHED_PARENTS: usize = 2;

impl EventTable {
    /// Creates an empty table. `virtual_root` is a parent name that represents no user.
    pub fn new(virtual_root: Option<&str>) -> EventTable {
        EventTable {
            virtual_user: virtual_root.map(hash_user_name),
            ..EventTable::default()
        }
    }

    /// Adds an event. The root's row has no `parent`; a later row without one is attached to the root.
    /// An empty `user` is anonymous. Duplicate rows count once unless they are anonymous.
    pub fn push(
        &mut self,
        cascade: &str,
        user: &str,
        parent: Option<&str>,
        time: f64,
    ) -> Result<()> {
        let user = hash_user_name(user);
        let parent = parent.map(|name| (name, hash_user_name(name)));
        self.push_row(cascade, user, user, parent, time)
    }

    /// Like [`push`](Self::push), for an event that has an `id` apart from its user.
    pub(crate) fn push_with_id(
        &mut self,
        cascade: &str,
        id: Option<&str>,
        user: &str,
        parent: Option<ParentReference>,
        time: f64,
    ) -> Result<()> {
        let user = hash_user_name(user);
        let parent = parent.map(|parent| match parent {
            ParentReference::Event(id) if Some(hash_user_name(id)) != self.virtual_user => {
                (id, hash_event_id(id))
            }
            ParentReference::Event(name) | ParentReference::User(name) => {
                (name, hash_user_name(name))
            }
        });
        self.push_row(cascade, id.map_or(user, hash_event_id), user, parent, time)
    }

    /// Adds a row. `parent` is the name and the key of its parent.
    fn push_row(
        &mut self,
        cascade: &str,
        key: u64,
        user: u64,
        parent: Option<(&str, u64)>,
        time: f64,
    ) -> Result<()> {
        ensure!(
            time.is_finite(),
            "{} must be finite, got {}",
            parameter("time"),
            value(time)
        );
        let entry = match self.cascades.get_index_of(cascade) {
            Some(cascade_index) => &mut self.cascades[cascade_index],
            None => self.cascades.entry(cascade.into()).or_default(),
        };
        limits::try_reserve(&mut entry.rows, 1)?;
        entry.rows.push(EventRow {
            time,
            parent: parent.map(|(_, key)| key),
            user,
            key,
        });
        if let Some((name, key)) = parent {
            self.parent_names.entry(key).or_insert_with(|| name.into());
        }
        Ok(())
    }

    /// Fails if most parents match no user of their cascade, as when the user and parent columns
    /// format their ids differently.
    pub fn check_parents(&self) -> Result<()> {
        self.validate_parents().map(drop)
    }

    /// Like [`check_parents`](Self::check_parents), but returns the unmatched parents if they are few.
    pub(crate) fn validate_parents(&self) -> Result<UnmatchedParents<'_>> {
        let unmatched = self.find_unmatched_parents();
        let Some((id, parent)) = unmatched.example else {
            return Ok(unmatched);
        };
        let (unmatched_count, parent_count) = (unmatched.count, unmatched.reference_count);
        ensure!(
            unmatched_count < MIN_UNMATCHED_PARENTS || 2 * unmatched_count <= parent_count,
            "{unmatched_count} of {parent_count} parents match no user of their cascade, such as {} \
             in cascade {id:?}; use the same id format for users and parents, or omit the parents",
            quoted_value(&self.parent_names[&parent])
        );
        Ok(unmatched)
    }

    fn find_unmatched_parents(&self) -> UnmatchedParents<'_> {
        let mut unmatched = UnmatchedParents::default();
        for (id, entry) in &self.cascades {
            let mut keys: FxHashSet<u64> = entry.rows.iter().map(|row| row.key).collect();
            if keys.contains(&ANONYMOUS) {
                continue;
            }
            keys.extend(self.virtual_user);
            let parents = || entry.rows.iter().filter_map(|row| row.parent);
            if parents().count() == entry.rows.len() {
                // The root has no row, so the earliest row names it as its parent.
                let earliest = entry.rows.iter().min_by(|a, b| a.time.total_cmp(&b.time));
                keys.extend(earliest.and_then(|row| row.parent));
            }
            let previous_count = unmatched.count;
            for parent in parents() {
                unmatched.reference_count += 1;
                if !keys.contains(&parent) {
                    unmatched.count += 1;
                    unmatched.example.get_or_insert((id, parent));
                }
            }
            unmatched.cascade_count += usize::from(unmatched.count > previous_count);
        }
        unmatched
    }

    /// Whether no cascade has more than one event.
    pub(crate) fn has_only_roots(&self) -> bool {
        self.cascades.values().all(|entry| entry.rows.len() <= 1)
    }

    /// Sets the size at the horizon, root included, of a cascade that already has an event.
    pub fn set_final_size(&mut self, cascade: &str, size: u64) -> Result<()> {
        let Some(entry) = self.cascades.get_mut(cascade) else {
            return Err(Error::invalid(message!(
                "{} must be the id of a cascade with an event, got {}",
                parameter("cascade"),
                quoted_value(&cascade)
            )));
        };
        let previous_size = *entry.final_size.get_or_insert(size);
        ensure!(
            previous_size == size,
            "cascade {cascade:?} has conflicting final sizes, {previous_size} and {}",
            value(size)
        );
        Ok(())
    }

    /// Returns the earliest row of each cascade, assuming that all times share one origin.
    pub(crate) fn first_rows(&mut self) -> Vec<FirstRow> {
        let first_row = |entry: &mut CascadeRows| {
            entry.sort_and_deduplicate();
            let time = entry.rows[0].time;
            let root = RootCandidate::find(&entry.rows, true);
            let is_post = root
                .row_index
                .is_some_and(|row_index| entry.rows[row_index].time == time);
            // An earlier row can have a placeholder such as 0, which must not make the times look like ages.
            let root_index = (!is_post).then(|| entry.find_referenced_root()).flatten();
            let time = root_index.map_or(time, |row_index| entry.rows[row_index].time);
            FirstRow { time, is_post }
        };
        self.cascades.values_mut().map(first_row).collect()
    }

    /// Builds one cascade from `rows` on a shared clock, with the publication time `start` if that is stated.
    /// Returns `None` if there are no rows.
    pub(crate) fn build_cascade(
        id: &str,
        rows: Vec<EventRow>,
        start: Option<f64>,
        virtual_root: Option<&str>,
    ) -> Option<Cascade> {
        rows.first()?;
        let entry = CascadeRows {
            rows,
            final_size: None,
        };
        Some(entry.build_with_start(id, true, start, virtual_root.map(hash_user_name)))
    }

    /// Builds the cascades. Times share one origin if `is_absolute`, and otherwise count from the
    /// start of each cascade.
    pub(crate) fn build(self, is_absolute: bool) -> Vec<Cascade> {
        self.build_with_starts(is_absolute, |_| None)
    }

    /// Like [`build`](Self::build), but a cascade is published at `get_start(id)` if that is known.
    pub(crate) fn build_with_starts(
        self,
        is_absolute: bool,
        get_start: impl Fn(&str) -> Option<f64>,
    ) -> Vec<Cascade> {
        let mut rows = self.cascades.values().flat_map(|entry| &entry.rows);
        let has_users = rows.any(|row| row.user != ANONYMOUS);
        let mut cascades = Vec::with_capacity(self.cascades.len());
        for (id, entry) in self.cascades {
            let mut cascade =
                entry.build_with_start(&id, is_absolute, get_start(&id), self.virtual_user);
            cascade.schema.has_users = has_users;
            cascade.schema.has_parents = has_users;
            cascades.push(cascade);
        }
        cascades
    }
}

impl CascadeRows {
    /// Sorts by time and then by the other fields, so that the order of the input does not matter.
    fn sort_and_deduplicate(&mut self) {
        self.rows.sort_unstable_by(|a, b| {
            let by_time = a.time.total_cmp(&b.time);
            by_time
                .then(a.parent.cmp(&b.parent))
                .then(a.user.cmp(&b.user))
                .then(a.key.cmp(&b.key))
        });
        self.rows
            .dedup_by(|later, earlier| later == earlier && later.key != ANONYMOUS);
    }

    /// Returns the index of the first parentless row, if it is the root's: other rows name it as their parent, and
    /// at least as often as they name any missing parent of the first row. The rows must be sorted.
    fn find_referenced_root(&self) -> Option<usize> {
        let is_parentless = |row: &EventRow| row.parent.is_none_or(|parent| parent == row.key);
        let row_index = self.rows.iter().position(is_parentless)?;
        let count_children = |key: u64| {
            self.rows
                .iter()
                .filter(|row| row.parent == Some(key))
                .count()
        };
        let missing_parent = self.rows[0]
            .parent
            .filter(|&parent| self.rows.iter().all(|row| row.key != parent));
        let min_child_count = missing_parent.map_or(1, count_children);
        (count_children(self.rows[row_index].key) >= min_child_count).then_some(row_index)
    }

    /// Moves the rows before the root's row at `root_index` to its time, if they are the ones with wrong timestamps:
    /// there is only one, or an equally long period from the root on has twice as many. Otherwise the root's
    /// timestamp is late, and the cascade starts at its first row.
    fn clamp_early_rows(&mut self, root_index: usize) {
        let root_time = self.rows[root_index].time;
        let period_end = root_time + (root_time - self.rows[0].time);
        let early_count = self.rows.partition_point(|row| row.time < root_time);
        let later_count = self.rows.partition_point(|row| row.time <= period_end) - early_count;
        if early_count == 1 || later_count >= 2 * early_count {
            self.rows[..early_count]
                .iter_mut()
                .for_each(|row| row.time = root_time);
            self.sort_and_deduplicate();
        }
    }

    /// Like [`build`](Self::build), but the cascade is published at `start` if that is known.
    fn build_with_start(
        mut self,
        id: &str,
        is_absolute: bool,
        start: Option<f64>,
        virtual_user: Option<u64>,
    ) -> Cascade {
        if let Some(start) = start {
            self.rows.iter_mut().for_each(|row| row.time -= start);
        }
        let mut cascade = self.build(id, is_absolute && start.is_none(), virtual_user);
        cascade.published = cascade.published.or(start);
        cascade
    }

    fn build(mut self, id: &str, is_absolute: bool, virtual_user: Option<u64>) -> Cascade {
        self.sort_and_deduplicate();
        let starts_with_reshare = is_absolute && self.rows[0].parent.is_some();
        let root_index = starts_with_reshare
            .then(|| self.find_referenced_root())
            .flatten();
        if let Some(root_index) = root_index {
            self.clamp_early_rows(root_index);
        }
        let root = RootCandidate::find(&self.rows, is_absolute);
        let lacks_root = is_absolute && root_index.or(root.row_index).is_none();
        let published = is_absolute.then(|| self.rows[0].time);
        let root_row = root.row_index.map(|row_index| self.rows.remove(row_index));
        let root_key = root
            .key
            .unwrap_or_else(|| random::derive_seed(hash_user_name(id), 0));
        let root_user = root_row.map_or(root_key, |row| row.user);
        let tree = PathTree::from_user_keys(root_user, virtual_user);
        let mut builder = TreeBuilder {
            latest_nodes: FxHashMap::from_iter([(root_key, tree.root), (root_user, tree.root)]),
            tree,
            origin: published.unwrap_or(0.0),
            root_user,
            root_is_unnamed: root.key.is_none(),
            virtual_user,
            pending_rows: FxHashMap::default(),
        };
        for tied_rows in self.rows.chunk_by(|a, b| a.time == b.time) {
            builder.add_tied_rows(tied_rows);
        }
        let mut cascade = builder.tree.build(id, published, self.final_size);
        cascade.lacks_root = lacks_root && !cascade.virtual_root;
        cascade
    }
}

/// The root of a cascade, as far as its earliest rows identify it.
struct RootCandidate {
    /// Index of the root's row, if it has one.
    row_index: Option<usize>,
    /// The root's [`EventRow::key`].
    key: Option<u64>,
}

impl RootCandidate {
    fn find(rows: &[EventRow], is_absolute: bool) -> RootCandidate {
        let start = if is_absolute {
            rows[0].time
        } else {
            rows[0].time.max(0.0)
        };
        let initial_rows = &rows[..rows.partition_point(|row| row.time <= start)];

        let is_post_candidate = |row: &EventRow| {
            let has_no_other_parent = row.parent.is_none_or(|parent| parent == row.key);
            has_no_other_parent && (is_absolute || row.time <= 0.0)
        };
        // Among tied rows without a parent, prefer one that another row names as its parent.
        let parents: FxHashSet<u64> = initial_rows.iter().filter_map(|row| row.parent).collect();
        let is_referenced_post =
            |row: &EventRow| is_post_candidate(row) && parents.contains(&row.key);
        let referenced_post = initial_rows.iter().position(is_referenced_post);
        if let Some(row_index) =
            referenced_post.or_else(|| initial_rows.iter().position(is_post_candidate))
        {
            return RootCandidate {
                row_index: Some(row_index),
                key: Some(rows[row_index].key),
            };
        }

        let resharers: FxHashSet<u64> = initial_rows.iter().map(|row| row.key).collect();
        let mut initial_parents = initial_rows.iter().filter_map(|row| row.parent);
        let external_parent = initial_parents.find(|parent| !resharers.contains(parent));
        let key = external_parent.or(rows[0].parent);
        // If the post's timestamp is late, the cascade starts at its first reshare.
        let is_late_post =
            |row: &EventRow| is_absolute && Some(row.key) == key && row.parent.is_none();
        RootCandidate {
            row_index: rows.iter().position(is_late_post),
            key,
        }
    }
}

/// Attaches rows to a tree in chronological order.
struct TreeBuilder {
    tree: PathTree,
    /// The time at which ages are 0.
    origin: f64,
    root_user: u64,
    root_is_unnamed: bool,
    virtual_user: Option<u64>,
    /// Maps each user to their latest node, and the key of each event's id to its node.
    latest_nodes: FxHashMap<u64, u32>,
    /// Maps a parent that is not yet in the tree to the tied rows that name it.
    pending_rows: FxHashMap<Option<u64>, Vec<EventRow>>,
}

impl TreeBuilder {
    /// Adds rows with equal times, each parent before its children.
    fn add_tied_rows(&mut self, tied_rows: &[EventRow]) {
        let mut ready_rows = Vec::new();
        let mut blocked_rows = Vec::new();
        for &row in tied_rows.iter().rev() {
            if row
                .parent
                .is_none_or(|parent| self.latest_nodes.contains_key(&parent))
            {
                ready_rows.push(row);
            } else {
                blocked_rows.push(row);
                self.pending_rows.entry(row.parent).or_default().push(row);
            }
        }
        self.add_with_children(ready_rows);

        // A row that is still pending has a missing parent, or is on a cycle. Cycles are added last.
        let blocked_keys: FxHashSet<u64> = blocked_rows.iter().map(|row| row.key).collect();
        blocked_rows.sort_by_key(|row| {
            row.parent
                .is_none_or(|parent| !blocked_keys.contains(&parent))
        });
        for orphan in blocked_rows.iter().rev() {
            let siblings = self.pending_rows.remove(&orphan.parent).unwrap_or_default();
            self.add_with_children(siblings);
        }
    }

    fn add_with_children(&mut self, mut ready_rows: Vec<EventRow>) {
        while let Some(row) = ready_rows.pop() {
            let parent = match row.parent {
                Some(user) => self.resolve_parent(user),
                None => self.tree.root,
            };
            let node = self.tree.get_or_insert_child(parent, row.user);
            self.tree.push_event(node, row.time - self.origin);
            // A root user who reshares their own post is still resolved to the root node.
            if row.user != self.root_user {
                self.latest_nodes.insert(row.user, node);
            }
            if row.key != row.user {
                self.latest_nodes.insert(row.key, node);
            }
            ready_rows.extend(self.pending_rows.remove(&Some(row.key)).unwrap_or_default());
        }
    }

    /// Returns the latest node of `user`. A parent without a row is attached to the root, except that
    /// the first such parent becomes the root if the root is unnamed.
    fn resolve_parent(&mut self, user: u64) -> u32 {
        *self.latest_nodes.entry(user).or_insert_with(|| {
            let root_was_unnamed = std::mem::take(&mut self.root_is_unnamed);
            if root_was_unnamed && Some(user) != self.virtual_user {
                self.tree.root
            } else {
                self.tree.get_or_insert_child(self.tree.root, user)
            }
        })
    }
}
