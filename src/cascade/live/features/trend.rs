//! Features of a cascade's trend: its rate extrapolated to each knot, and its recently active nodes.

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::seasonality::Seasonality;
use crate::cascade::data::{ANONYMOUS, Observed};
use crate::cascade::features::{FeatureGroup, FeatureWriter};
use crate::cascade::live::range::ByKnot;
use crate::simd::exp_in_place;

/// Counts the events between the fractions `from` and `to` of the cascade's age.
fn count_events_between(observed: &Observed, from: f64, to: f64) -> f64 {
    let count_before = |fraction: f64| {
        let age = fraction * observed.window;
        observed.events.partition_point(|event| event.age < age)
    };
    (count_before(to) - count_before(from)) as f64
}

/// Writes the event counts by octave of age, and power-law extrapolations of the recent rate.
pub fn write_rate_features(
    observed: &Observed,
    seasonality: Seasonality,
    knots: &ByKnot<f64>,
    writer: &mut FeatureWriter,
) {
    let age = observed.window;
    let log_size = (observed.events.len().max(1) as f64).ln();
    writer.start_group(FeatureGroup::Timing);
    writer.push("log_size_squared", log_size * log_size);
    for divisor in [64.0, 32.0, 16.0, 8.0, 4.0] {
        let count = count_events_between(observed, 1.0 / divisor, 2.0 / divisor);
        writer.push(format_args!("log_count_in_octave_{divisor}"), count.ln_1p());
    }

    // Estimate the exponent `p` of a rate `t^−p` from the last two octaves, adjusted for seasonality.
    let recent_count = count_events_between(observed, 0.5, 1.0);
    let recent_activity = seasonality.mean_between(age / 2.0, age);
    let earlier_activity = seasonality.mean_between(age / 4.0, age / 2.0);
    let count_ratio = (recent_count + 1.5) / (count_events_between(observed, 0.25, 0.5) + 1.5);
    let estimated_decay =
        (1.0 - (count_ratio * earlier_activity / recent_activity).log2()).clamp(0.2, 2.5);
    writer.push("rate_decay", estimated_decay);

    for (name, decay) in [("own", estimated_decay), ("slow", 0.5), ("fast", 1.5)] {
        let scale = (recent_count + 0.3) / (recent_activity * integrate_power_law(decay, 0.5, 1.0));
        let mut exposure = 0.0;
        let mut from = age;
        for (knot_index, &to) in knots.iter().enumerate() {
            exposure += seasonality.mean_between(from, to)
                * integrate_power_law(decay, from / age, to / age);
            if knot_index % 2 == 1 {
                let log_extrapolated_count = (scale * exposure).ln_1p();
                writer.push(
                    format_args!("log_carried_{name}_{knot_index}"),
                    log_extrapolated_count,
                );
            }
            from = to;
        }
    }
}

/// Integrates `t^−decay` over `t` between `from` and `to`.
pub fn integrate_power_law(decay: f64, from: f64, to: f64) -> f64 {
    let power = 1.0 - decay;
    if power.abs() < 1e-6 {
        return (to / from).ln();
    }
    (to.powf(power) - from.powf(power)) / power
}

/// Writes recency-weighted features of the reshare tree, and counts of repeat reshares by one user.
pub fn write_recent_tree_features(observed: &Observed, writer: &mut FeatureWriter) {
    let offspring = observed.count_offspring();
    let mut visited_users =
        FxHashSet::with_capacity_and_hasher(observed.events.len(), FxBuildHasher);
    let mut recent_direct = 0.0;
    let mut recent_indirect = 0.0;
    let mut recent_offspring = 0.0;
    let mut max_recent_offspring: f64 = 0.0;
    let mut repeat_count: f64 = 0.0;
    let mut recent_repeats = 0.0;
    let mut root_repeat_count: f64 = 0.0;
    let log_recencies = observed
        .events
        .iter()
        .map(|event| (observed.relative_time(event) - 1.0) / 0.3);
    let mut recencies = Vec::from_iter(log_recencies);
    exp_in_place(&mut recencies);
    for (event, recency) in observed.events.iter().zip(recencies) {
        let node = observed.node_of(event);
        let is_repeat = node.user != ANONYMOUS && !visited_users.insert(node.user);
        if node.depth == 0 {
            continue;
        }
        let weighted_offspring = recency * offspring[event.node as usize];
        recent_direct += recency * f64::from(node.depth == 1);
        recent_indirect += recency * f64::from(node.depth > 1);
        recent_offspring += weighted_offspring;
        max_recent_offspring = max_recent_offspring.max(weighted_offspring);
        repeat_count += f64::from(is_repeat);
        recent_repeats += recency * f64::from(is_repeat);
        root_repeat_count += f64::from(is_repeat && node.user == observed.root_user);
    }
    let recent_total = recent_direct + recent_indirect;
    let indirect_fraction = (recent_indirect + 0.5) / (recent_total + 1.0);
    writer.start_group(FeatureGroup::Tree);
    writer.push("log_recent_direct", recent_direct.ln_1p());
    writer.push("log_recent_indirect", recent_indirect.ln_1p());
    writer.push("recent_indirect_share", indirect_fraction);
    writer.push("log_recent_offspring", recent_offspring.ln_1p());
    writer.push("log_recent_hub", max_recent_offspring.ln_1p());
    writer.push("log_repeats", repeat_count.ln_1p());
    writer.push("log_recent_repeats", recent_repeats.ln_1p());
    writer.push("log_events_by_root", root_repeat_count.ln_1p());
}
