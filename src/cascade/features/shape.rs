//! Features of the shape of the reshare tree.

use rustc_hash::FxHashSet;

use super::extractor::{FeatureGroup, FeatureWriter};
use crate::cascade::data::Observed;
use crate::simd::{dispatch_simd, exp_in_range, ln};

/// An event is late from this fraction of the window on.
const MIN_LATE_TIME: f64 = 0.67;
/// An event is deep from this depth on.
const MIN_DEEP_DEPTH: u32 = 3;

/// Writes the features of the reshare tree of `observed`.
pub fn write_shape_features(observed: &Observed, writer: &mut FeatureWriter) {
    let events = EventStatistics::new(observed);
    let nodes = NodeStatistics::new(observed);
    let size = observed.events.len().max(1) as f64;
    let users: FxHashSet<u64> = observed.nodes.iter().map(|node| node.user).collect();
    let distinct_user_fraction = users.len() as f64 / size.max(observed.nodes.len() as f64);
    let late_count = events.late_direct_count + events.late_indirect_count;
    let late_indirect_fraction = (events.late_indirect_count + 0.5) / (late_count + 1.0);
    let branching_ratio = (nodes.offspring_sum + 0.5) / (events.elapsed_kernel_mass + 1.0);
    let future_offspring = branching_ratio * (size - events.elapsed_kernel_mass);

    writer.start_group(FeatureGroup::Tree);
    writer.push("log_mean_depth", (events.depth_sum / size).ln_1p());
    writer.push("log_max_depth", events.max_depth.ln_1p());
    writer.push("log_direct", events.direct_count.ln_1p());
    writer.push("log_leaves", nodes.leaf_count.ln_1p());
    writer.push("log_largest_hub", nodes.max_offspring.ln_1p());
    writer.push("log_spreaders", nodes.internal_count.ln_1p());
    writer.push("log_deep", events.deep_count.ln_1p());
    writer.push("log_late_direct", events.late_direct_count.ln_1p());
    writer.push("log_late_indirect", events.late_indirect_count.ln_1p());
    writer.push("direct_share", events.direct_count / size);
    writer.push("leaf_share", nodes.leaf_count / size);
    writer.push("largest_hub_share", nodes.max_offspring / size);
    writer.push("late_indirect_share", late_indirect_fraction);
    writer.push("distinct_user_share", distinct_user_fraction);
    writer.push("log_branching_ratio", branching_ratio.ln());
    writer.push("log_offspring_to_come", future_offspring.ln_1p());
    writer.push(
        "log_late_hub_reach",
        nodes.recency_weighted_offspring.ln_1p(),
    );
}

/// Aggregates over the observed events. A direct event reshares the root itself.
#[derive(Default)]
struct EventStatistics {
    depth_sum: f64,
    max_depth: f64,
    direct_count: f64,
    deep_count: f64,
    late_direct_count: f64,
    late_indirect_count: f64,
    /// Sum over the events of the mass of a power-law kernel that lies before the window's end.
    elapsed_kernel_mass: f64,
}

impl EventStatistics {
    fn new(observed: &Observed) -> EventStatistics {
        let mut statistics = EventStatistics::default();
        for event in observed.events {
            let depth = observed.node_of(event).depth;
            let time = observed.relative_time(event);
            let is_late = time >= MIN_LATE_TIME;
            statistics.depth_sum += f64::from(depth);
            statistics.max_depth = statistics.max_depth.max(f64::from(depth));
            statistics.direct_count += f64::from(depth == 1);
            statistics.deep_count += f64::from(depth >= MIN_DEEP_DEPTH);
            statistics.late_direct_count += f64::from(is_late && depth == 1);
            statistics.late_indirect_count += f64::from(is_late && depth > 1);
        }
        let mut masses = Vec::from_iter(
            observed
                .events
                .iter()
                .map(|event| observed.relative_time(event)),
        );
        dispatch_simd(
            #[inline(always)]
            || {
                for mass in &mut masses {
                    let time = *mass;
                    *mass = 1.0 - exp_in_range(-0.4 * ln(1.0 + 20.0 * (1.0 - time)));
                }
            },
        );
        statistics.elapsed_kernel_mass = masses.iter().sum();
        statistics
    }
}

/// Aggregates over the observed nodes.
#[derive(Default)]
struct NodeStatistics {
    /// Number of nodes without offspring.
    leaf_count: f64,
    /// Number of non-root nodes with offspring.
    internal_count: f64,
    /// Total offspring of the non-root nodes.
    offspring_sum: f64,
    /// Largest offspring count of a non-root node.
    max_offspring: f64,
    /// Total offspring, with more weight on late nodes, most of whose offspring is still to come.
    recency_weighted_offspring: f64,
}

impl NodeStatistics {
    fn new(observed: &Observed) -> NodeStatistics {
        let mut statistics = NodeStatistics::default();
        let arrivals = observed.arrival_times();
        for (node_index, offspring) in observed.count_offspring().into_iter().enumerate() {
            statistics.leaf_count += f64::from(offspring == 0.0);
            if observed.nodes[node_index].depth > 0 {
                statistics.internal_count += f64::from(offspring > 0.0);
                statistics.offspring_sum += offspring;
                statistics.max_offspring = statistics.max_offspring.max(offspring);
            }
            let arrival = arrivals[node_index];
            if node_index > 0 && !arrival.is_nan() {
                statistics.recency_weighted_offspring += offspring * arrival / (1.1 - arrival);
            }
        }
        statistics
    }
}
