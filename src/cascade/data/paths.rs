//! Construction of a cascade from the paths of its reshares.

use rustc_hash::FxHashMap;

use super::cascade::{ANONYMOUS, Cascade, Event, Node, hash_user_name};
use super::schema::InputSchema;
use crate::error::ensure;
use crate::nn::ROOT;
use crate::time::TimeScale;
use crate::{Result, random};

/// Collects paths from the root, in any order, into a [`Cascade`].
///
/// ```
/// use cascadence::cascade::PathTree;
///
/// let mut tree = PathTree::new("ann", None);
/// tree.push(["ann", "bob"], 60.0)?;
/// tree.push(["ann", "bob", "eve"], 7200.0)?;
/// let cascade = tree.finish("post-1", None, None);
/// assert_eq!(cascade.reshares_before(3600.0), 1);
/// # Ok::<(), cascadence::Error>(())
/// ```
// `finish` infers the clock of the publication time, so it is defined in `io::clocks`.
pub struct PathTree {
    root_user: u64,
    /// The root's node, or [`ROOT`] if it is virtual.
    pub(super) root: u32,
    virtual_user: Option<u64>,
    nodes: Vec<Node>,
    /// A hash of each node's path, which orders tied events independently of the input's order.
    path_hashes: Vec<u64>,
    /// Maps a parent node and a user to the child node.
    children: FxHashMap<(u32, u64), u32>,
    events: Vec<Event>,
}

impl PathTree {
    /// Creates the tree of a post by `root`. If `root` equals `virtual_root`, it has no node or event.
    pub fn new(root: &str, virtual_root: Option<&str>) -> PathTree {
        PathTree::from_user_keys(hash_user_name(root), virtual_root.map(hash_user_name))
    }

    pub(crate) fn from_user_keys(root_user: u64, virtual_user: Option<u64>) -> PathTree {
        let mut tree = PathTree {
            root_user,
            root: ROOT,
            virtual_user,
            nodes: Vec::new(),
            path_hashes: Vec::new(),
            children: FxHashMap::default(),
            events: Vec::new(),
        };
        tree.root = tree.get_or_insert_child(ROOT, root_user);
        tree.push_event(tree.root, 0.0);
        tree
    }

    /// Returns the node of `user` under `parent`, inserting it if it is new.
    pub(crate) fn get_or_insert_child(&mut self, parent: u32, user: u64) -> u32 {
        if Some(user) == self.virtual_user {
            return ROOT;
        }
        *self.children.entry((parent, user)).or_insert_with(|| {
            let parent_node = self.nodes.get(parent as usize);
            let depth = parent_node.map_or(0, |parent_node| parent_node.depth + 1);
            let parent_hash = self.path_hashes.get(parent as usize).copied().unwrap_or(0);
            self.path_hashes
                .push(random::derive_seed(parent_hash, user));
            self.nodes.push(Node {
                user,
                parent,
                depth,
            });
            self.nodes.len() as u32 - 1
        })
    }

    pub(crate) fn push_event(&mut self, node: u32, age: f64) {
        if node != ROOT {
            // Unlike `max`, this also turns -0 into 0, so that ages sort in the order of their bits.
            let age = if age > 0.0 { age } else { 0.0 };
            self.events.push(Event { age, node });
        }
    }

    /// Adds a reshare by the last user of `path`, `time` after the root's post. A negative `time`, as
    /// clock skew can cause, counts as 0. A path that does not start at the root is attached to it.
    pub fn push<'a>(&mut self, path: impl IntoIterator<Item = &'a str>, time: f64) -> Result<()> {
        ensure!(
            time.is_finite(),
            "{} must be finite, got {}",
            parameter("time"),
            value(time)
        );
        let mut node = self.root;
        for (step_index, name) in path.into_iter().enumerate() {
            ensure!(
                !name.is_empty(),
                "{} has an empty user name at index {}",
                parameter("path"),
                index(step_index)
            );
            let user = hash_user_name(name);
            let is_root = step_index == 0 && user == self.root_user;
            if !is_root {
                node = self.get_or_insert_child(node, user);
            }
        }
        if node != self.root {
            self.push_event(node, time);
        }
        Ok(())
    }

    /// Builds the cascade, which does not depend on the order of the pushes. `published` is
    /// interpreted as unix seconds, and ages as seconds.
    pub(crate) fn build(
        mut self,
        id: &str,
        published: Option<f64>,
        final_size: Option<u64>,
    ) -> Cascade {
        self.events.sort_unstable_by_key(|event| {
            let node = event.node as usize;
            (
                event.age.to_bits(),
                self.nodes[node].depth,
                self.path_hashes[node],
            )
        });
        // Duplicate events count once, unless they are anonymous and so may be by different users.
        self.events.dedup_by(|later, earlier| {
            later == earlier && self.nodes[later.node as usize].user != ANONYMOUS
        });
        self.events.shrink_to_fit();
        let nodes = renumber_nodes(&self.nodes, &mut self.events);
        Cascade {
            id: id.into(),
            published,
            final_size,
            schema: InputSchema::new(TimeScale::UNIX_SECONDS),
            covariates: Vec::new(),
            root_user: self.root_user,
            nodes,
            events: self.events,
            snapshots: Vec::new(),
            end_age: None,
            virtual_root: self.root == ROOT,
            lacks_root: false,
            provenance: Default::default(),
            parent_dataset_end: None,
        }
    }
}

/// Returns `nodes` in the order that `events` first reach them, each after its parent, and updates
/// the node indices in `events`.
fn renumber_nodes(nodes: &[Node], events: &mut [Event]) -> Vec<Node> {
    let mut new_indices: Vec<Option<u32>> = vec![None; nodes.len()];
    let mut ordered_nodes = Vec::with_capacity(nodes.len());
    let mut unnumbered_ancestors = Vec::new();
    for event in events {
        let mut ancestor = event.node;
        while ancestor != ROOT && new_indices[ancestor as usize].is_none() {
            unnumbered_ancestors.push(ancestor as usize);
            ancestor = nodes[ancestor as usize].parent;
        }
        // Number the ancestors from the top down, so that each is the parent of the next.
        let mut new_index = new_indices
            .get(ancestor as usize)
            .copied()
            .flatten()
            .unwrap_or(ROOT);
        while let Some(old_index) = unnumbered_ancestors.pop() {
            ordered_nodes.push(Node {
                parent: new_index,
                ..nodes[old_index]
            });
            new_index = ordered_nodes.len() as u32 - 1;
            new_indices[old_index] = Some(new_index);
        }
        event.node = new_index;
    }
    ordered_nodes
}
