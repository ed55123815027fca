//! Building the history: the participants and the outcome of each training cascade.

use rustc_hash::FxHashMap;

use super::examples::TrainingExample;
use super::folds::CensoredCascade;
use crate::Result;
use crate::cascade::data::{ANONYMOUS, TargetSpec};
use crate::cascade::live::features::LiveFeatureExtractor;
use crate::cascade::live::features::history::{
    AUTHOR_KEY_MASK, ByCheckpoint, CHECKPOINTS, CascadeHistory, HistoryEntry, PastCascade,
};
use crate::cascade::live::range::{ByKnot, KNOT_FRACTIONS};
use crate::cascade::live::tuning::TUNING;
use crate::metrics::mean;

/// Weight of a pseudo-observation that shrinks each mean residual towards 0.
const RESIDUAL_PSEUDO_WEIGHT: f64 = 1.0;

pub struct HistoryBuilder<'a> {
    pub cascades: &'a [CensoredCascade<'a>],
    pub target_spec: &'a TargetSpec,
    pub extractor: &'a LiveFeatureExtractor,
}

impl HistoryBuilder<'_> {
    fn is_on_shared_clock(&self) -> bool {
        self.cascades
            .iter()
            .all(|censored| censored.cascade.published.is_some())
    }

    /// Returns a function from a cascade's index and age to a time. Without a shared clock, each cascade
    /// is assumed to start when the previous one reaches the horizon.
    pub fn create_clock(&self) -> impl Fn(usize, f64) -> f64 + Sync {
        let is_shared = self.is_on_shared_clock();
        move |cascade_index, age| match self.cascades[cascade_index].cascade.time_at(age) {
            Some(time) if is_shared => time,
            _ => cascade_index as f64 * self.target_spec.horizon + age,
        }
    }

    /// `predictions` are those of the pilot regression, one per example.
    pub fn build_history(
        &self,
        examples: &[TrainingExample],
        predictions: &[ByKnot],
    ) -> Result<CascadeHistory> {
        let clock = self.create_clock();
        let ages = CHECKPOINTS.map(|fraction| fraction * self.target_spec.horizon);
        let levels = self.compute_levels(&ages);
        let residuals = self.compute_mean_residuals(&ages, examples, predictions);
        let mut cascades = Vec::new();
        let mut entries = Vec::new();
        for (cascade_index, censored) in self.cascades.iter().enumerate() {
            let get_checkpoint_time = |age: f64| match age <= censored.censoring_age {
                true => clock(cascade_index, age),
                false => f64::INFINITY,
            };
            cascades.push(PastCascade {
                fingerprint: censored.cascade.fingerprint(),
                checkpoint_times: ages.map(get_checkpoint_time),
                level: levels[cascade_index],
                residual: residuals[cascade_index],
            });
            self.push_entries(
                cascade_index,
                &ages,
                |age| clock(cascade_index, age),
                &mut entries,
            );
        }
        entries.sort_by(|a, b| a.key.cmp(&b.key).then(a.time.total_cmp(&b.time)));
        CascadeHistory::new(cascades, entries, self.is_on_shared_clock())
    }

    /// The centred log size of each cascade at each checkpoint. An unobserved size repeats the previous level.
    fn compute_levels(&self, ages: &ByCheckpoint<f64>) -> Vec<ByCheckpoint<f32>> {
        let mut levels = vec![ByCheckpoint::<f32>::default(); self.cascades.len()];
        for (checkpoint, &age) in ages.iter().enumerate() {
            let get_log_size = |censored: &CensoredCascade| {
                let size = censored.get_size_at(age, self.target_spec, &self.extractor.range)?;
                Some((1.0 + size).log2())
            };
            let mean_log_size = mean(self.cascades.iter().filter_map(get_log_size));
            for (level, censored) in levels.iter_mut().zip(self.cascades) {
                let previous_level = level[checkpoint.saturating_sub(1)];
                level[checkpoint] = get_log_size(censored)
                    .map_or(previous_level, |log_size| (log_size - mean_log_size) as f32);
            }
        }
        levels
    }

    /// The weighted mean residual of each cascade up to each checkpoint. Later knots have more weight,
    /// because their residuals are more informative.
    fn compute_mean_residuals(
        &self,
        ages: &ByCheckpoint<f64>,
        examples: &[TrainingExample],
        predictions: &[ByKnot],
    ) -> Vec<ByCheckpoint<f32>> {
        let mut sums = vec![ByCheckpoint::<f64>::default(); self.cascades.len()];
        let mut weights = vec![ages.map(|_| RESIDUAL_PSEUDO_WEIGHT); self.cascades.len()];
        for (example, prediction) in examples.iter().zip(predictions) {
            let horizons = self.extractor.range.compute_knots(example.age);
            let residuals = example.target.compute_residuals(prediction);
            for knot in 0..example.target.observed_count {
                let weight = KNOT_FRACTIONS[knot];
                for checkpoint in ages.partition_point(|&age| age < horizons[knot])..ages.len() {
                    sums[example.cascade_index][checkpoint] += weight * f64::from(residuals[knot]);
                    weights[example.cascade_index][checkpoint] += weight;
                }
            }
        }
        let compute_means = |cascade_index: usize| {
            std::array::from_fn(|checkpoint| {
                (sums[cascade_index][checkpoint] / weights[cascade_index][checkpoint]) as f32
            })
        };
        (0..self.cascades.len()).map(compute_means).collect()
    }

    fn push_entries(
        &self,
        cascade_index: usize,
        ages: &ByCheckpoint<f64>,
        time_at: impl Fn(f64) -> f64,
        entries: &mut Vec<HistoryEntry>,
    ) {
        let censored = &self.cascades[cascade_index];
        let observed = censored.cascade.observe(censored.censoring_age);
        let create_entry = |key: u64, age: f64| HistoryEntry {
            key,
            time: time_at(age),
            cascade_index: cascade_index as u32,
            offspring: ByCheckpoint::default(),
        };
        if observed.root_user != ANONYMOUS && !censored.cascade.has_virtual_root() {
            entries.push(create_entry(observed.root_user ^ AUTHOR_KEY_MASK, 0.0));
        }
        for (encoder, observed) in self.extractor.iter_selected_covariates(&observed) {
            let keys = encoder.history_keys(&observed).into_iter();
            entries.extend(keys.map(|key| create_entry(key, 0.0)));
        }

        // After the first `max_history_events` events, a user gets an entry only when they are reshared.
        let mut entry_indices = FxHashMap::<u64, usize>::default();
        let is_resharer = |user: u64| user != observed.root_user && user != ANONYMOUS;
        for (index, event) in observed.events.iter().enumerate() {
            let mut get_or_insert_entry = |user: u64| {
                *entry_indices.entry(user).or_insert_with(|| {
                    entries.push(create_entry(user, event.age));
                    entries.len() - 1
                })
            };
            let node = observed.node_of(event);
            if index < TUNING.data.max_history_events && is_resharer(node.user) {
                get_or_insert_entry(node.user);
            }
            let parent = observed.nodes.get(node.parent as usize);
            if let Some(parent) = parent.filter(|parent| is_resharer(parent.user)) {
                let parent_entry_index = get_or_insert_entry(parent.user);
                let first_checkpoint = ages.partition_point(|&age| age <= event.age);
                for count in &mut entries[parent_entry_index].offspring[first_checkpoint..] {
                    *count = count.saturating_add(1);
                }
            }
        }
    }
}
