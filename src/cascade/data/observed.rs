//! The part of a cascade that a model may observe.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cascade::{ANONYMOUS, Cascade, Covariate, Event, Node, ReshareValue, Snapshot};
use crate::Result;
use crate::nn::ROOT;
use crate::topics::Graph;

/// The events of a cascade before the end of a window, and the nodes on their paths.
#[derive(Clone, Copy)]
pub(crate) struct Observed<'a> {
    pub nodes: &'a [Node],
    pub events: &'a [Event],
    /// The count snapshots before the end of the window.
    pub snapshots: &'a [Snapshot],
    pub window: f64,
    /// The publication time in unix seconds, if it is known.
    pub unix_start: Option<f64>,
    pub root_user: u64,
    /// The end of the window on the shared clock, if there is a shared clock.
    pub now: Option<f64>,
    /// The length of one unit of age on the shared clock.
    pub age_unit: f64,
    /// The cascade's [`Cascade::fingerprint`].
    pub fingerprint: u64,
    covariates: &'a [Covariate],
}

/// The values of one covariate within a window.
#[derive(Clone, Copy)]
pub(crate) struct ObservedCovariate<'a> {
    pub root_value: Option<&'a str>,
    pub reshare_values: &'a [ReshareValue],
}

/// The graph of reshares between users. All nodes of one user are one vertex.
pub(crate) struct UserGraph {
    pub graph: Graph,
    /// Maps each node to its vertex.
    pub vertices: Vec<u32>,
}

impl Cascade {
    /// Returns the part of the cascade before the age `window`. A prediction depends on nothing else.
    pub(crate) fn observe(&self, window: f64) -> Observed<'_> {
        let events = self.events_before(window);
        let last_node = events.iter().map(|event| event.node as usize).max();
        let node_count = last_node.map_or(0, |last| last + 1);
        Observed {
            nodes: &self.nodes[..node_count],
            events,
            snapshots: self.snapshots_before(window),
            window,
            unix_start: self.unix_start(),
            root_user: self.root_user,
            now: self.time_at(window),
            age_unit: self.age_unit(),
            fingerprint: self.fingerprint(),
            covariates: &self.covariates,
        }
    }
}

impl<'a> Observed<'a> {
    /// Returns the observed values of the covariate `name`, or `None` if the cascade lacks it.
    /// With snapshots, the first observed value is also the root's, unless the root has its own.
    pub fn find_covariate(&self, name: &str) -> Option<ObservedCovariate<'a>> {
        let covariate = self
            .covariates
            .iter()
            .find(|covariate| &*covariate.name == name)?;
        let values = &covariate.reshare_values;
        let observed_count = values.partition_point(|value| value.age < self.window);
        let reshare_values = &values[..observed_count];
        let first_polled = reshare_values
            .first()
            .filter(|_| !self.snapshots.is_empty());
        Some(ObservedCovariate {
            root_value: covariate
                .root_value
                .as_deref()
                .or(first_polled.map(|first| &*first.value)),
            reshare_values,
        })
    }

    /// Returns a copy in which finding the covariate `name` takes constant time, if `index` is its position.
    pub fn narrow_covariates(&self, index: usize, name: &str) -> Observed<'a> {
        let covariates = match self.covariates.get(index) {
            Some(covariate) if &*covariate.name == name => std::slice::from_ref(covariate),
            _ => self.covariates,
        };
        Observed {
            covariates,
            ..*self
        }
    }

    /// The count at `age`, interpolated linearly between the snapshots from a count of 0 at age 0. It is
    /// constant after the last snapshot.
    pub fn interpolate_count(&self, age: f64) -> f64 {
        let next_index = self
            .snapshots
            .partition_point(|snapshot| snapshot.age <= age);
        let (previous_age, previous_count) = self.snapshots[..next_index]
            .last()
            .map_or((0.0, 0.0), |previous| (previous.age, previous.count as f64));
        self.snapshots
            .get(next_index)
            .map_or(previous_count, |next| {
                let fraction = (age - previous_age) / (next.age - previous_age);
                previous_count + fraction * (next.count as f64 - previous_count)
            })
    }

    pub fn node_of(&self, event: &Event) -> &Node {
        &self.nodes[event.node as usize]
    }

    /// Yields the user of each event that is not anonymous.
    pub fn users(&self) -> impl Iterator<Item = u64> {
        let users = self.events.iter().map(|event| self.node_of(event).user);
        users.filter(|&user| user != ANONYMOUS)
    }

    /// The age of `event` as a fraction of the window.
    pub fn relative_time(&self, event: &Event) -> f64 {
        event.age / self.window
    }

    /// Counts, for each node, the events whose parent it is.
    pub fn count_offspring(&self) -> Vec<f64> {
        let mut offspring = vec![0.0; self.nodes.len()];
        for event in self.events {
            let parent = self.node_of(event).parent;
            if parent != ROOT {
                offspring[parent as usize] += 1.0;
            }
        }
        offspring
    }

    /// The time of each node's first event as a fraction of the window, or NaN if it has no event.
    pub fn arrival_times(&self) -> Vec<f64> {
        let mut arrivals = vec![f64::NAN; self.nodes.len()];
        for event in self.events.iter().rev() {
            arrivals[event.node as usize] = self.relative_time(event);
        }
        arrivals
    }

    /// Whether any user reshared a different user.
    pub fn has_edge(&self) -> bool {
        self.nodes.iter().any(|node| {
            let parent = self.nodes.get(node.parent as usize);
            parent.is_some_and(|parent| parent.user != node.user)
        })
    }

    pub fn build_user_graph(&self) -> Result<UserGraph> {
        let node_count = self.nodes.len();
        let mut vertex_of_user = FxHashMap::with_capacity_and_hasher(node_count, FxBuildHasher);
        let mut vertices = Vec::with_capacity(node_count);
        let mut edges = Vec::with_capacity(node_count);
        for node in self.nodes {
            let next_vertex = vertex_of_user.len() as u32;
            let vertex = *vertex_of_user.entry(node.user).or_insert(next_vertex);
            if let Some(&parent) = vertices.get(node.parent as usize) {
                edges.push([parent, vertex]);
            }
            vertices.push(vertex);
        }
        let graph = Graph::new(vertex_of_user.len(), &edges)?;
        Ok(UserGraph { graph, vertices })
    }
}
