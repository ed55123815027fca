//! Exposure counts by entity, earlier entity and gap.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

use rustc_hash::FxHashMap;

use super::exposure::Exposure;
use super::options::InterRateOptions;
use crate::error::ensure;
use crate::interaction::names::{NameTable, intern_name};
use crate::{Result, limits};

/// The indices of an entity and of the entity that preceded it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntityPair {
    pub entity: usize,
    pub earlier: usize,
}

/// The numbers of exposures that were acted on and ignored.
#[derive(Clone, Copy, Default)]
pub struct ActionCounts {
    pub acted: f64,
    pub ignored: f64,
}

impl ActionCounts {
    pub fn total(self) -> f64 {
        self.acted + self.ignored
    }

    pub fn rate(self) -> f64 {
        self.acted / self.total()
    }
}

impl AddAssign for ActionCounts {
    fn add_assign(&mut self, other: ActionCounts) {
        self.acted += other.acted;
        self.ignored += other.ignored;
    }
}

impl Sum for ActionCounts {
    fn sum<I: Iterator<Item = ActionCounts>>(terms: I) -> ActionCounts {
        let mut total = ActionCounts::default();
        terms.for_each(|term| total += term);
        total
    }
}

pub struct IndexedExposure {
    pub entity: usize,
    time: f64,
    pub acted: bool,
    /// The number of exposures of the sequence with an earlier time.
    earlier_count: usize,
}

impl IndexedExposure {
    pub fn to_counts(&self) -> ActionCounts {
        ActionCounts {
            acted: self.acted.into(),
            ignored: (!self.acted).into(),
        }
    }
}

/// The exposures of one subject, sorted by time.
pub struct IndexedSequence {
    exposures: Vec<IndexedExposure>,
}

impl IndexedSequence {
    /// Iterates over the exposures after the burn-in that have a predecessor.
    pub fn iter_scored(
        &self,
        options: &InterRateOptions,
    ) -> impl Iterator<Item = &IndexedExposure> {
        self.exposures.iter().filter(|exposure| {
            exposure.time >= options.burn_in
                && self.iter_predecessors(exposure, options).next().is_some()
        })
    }

    /// Iterates over the pair and the gap of each predecessor of `exposure`, latest first.
    pub fn iter_predecessors(
        &self,
        exposure: &IndexedExposure,
        options: &InterRateOptions,
    ) -> impl Iterator<Item = (EntityPair, usize)> {
        let earlier = self.exposures[..exposure.earlier_count].iter().rev();
        earlier.map_while(|earlier| {
            let gap = (exposure.time - earlier.time).ceil() as usize;
            let pair = EntityPair {
                entity: exposure.entity,
                earlier: earlier.entity,
            };
            (gap <= options.max_gap).then_some((pair, gap))
        })
    }
}

/// Validates and sorts `sequences`. Adds new entities to `names`.
pub fn index_sequences(
    sequences: &[Vec<Exposure>],
    names: &mut NameTable,
) -> Result<Vec<IndexedSequence>> {
    sequences
        .iter()
        .map(|sequence| index_and_sort(sequence, names))
        .collect()
}

/// Returns the counts of each entity pair at each gap from 1.
pub fn count_exposures(
    sequences: &[IndexedSequence],
    options: &InterRateOptions,
) -> Result<BTreeMap<EntityPair, Vec<ActionCounts>>> {
    let mut counts = FxHashMap::<EntityPair, Vec<ActionCounts>>::default();
    for sequence in sequences {
        for exposure in sequence.iter_scored(options) {
            for (pair, gap) in sequence.iter_predecessors(exposure, options) {
                let counts_by_gap = counts
                    .entry(pair)
                    .or_insert_with(|| vec![ActionCounts::default(); options.max_gap]);
                counts_by_gap[gap - 1] += exposure.to_counts();
            }
        }
        let cell_count = counts.len() * options.max_gap;
        ensure!(
            cell_count <= limits::EVENTS,
            Limit: "{} entity pairs times {} ({}) exceeds the limit of {} cells",
            text(counts.len()),
            parameter("max_gap"),
            value(options.max_gap),
            text(limits::EVENTS)
        );
    }
    ensure!(
        !counts.is_empty(),
        "no exposure from {} ({}) onwards has a predecessor within {} ({}) steps; times must count \
         steps",
        parameter("burn_in"),
        value(options.burn_in),
        setting("max_gap"),
        text(options.max_gap)
    );
    Ok(counts.into_iter().collect())
}

/// Interns the entities of `sequence` and sorts its exposures by time.
fn index_and_sort(sequence: &[Exposure], names: &mut NameTable) -> Result<IndexedSequence> {
    let mut indexed = Vec::with_capacity(sequence.len());
    for exposure in sequence {
        ensure!(
            exposure.time.is_finite(),
            "the {} of an exposure must be finite, got {} at index {}",
            parameter("time"),
            value(exposure.time),
            index(indexed.len())
        );
        indexed.push(IndexedExposure {
            entity: intern_name(names, &exposure.entity),
            time: exposure.time,
            acted: exposure.acted,
            earlier_count: 0,
        });
    }
    indexed.sort_by(|a, b| a.time.total_cmp(&b.time));
    for index in 1..indexed.len() {
        let previous = &indexed[index - 1];
        indexed[index].earlier_count = if previous.time < indexed[index].time {
            index
        } else {
            previous.earlier_count
        };
    }
    Ok(IndexedSequence { exposures: indexed })
}
