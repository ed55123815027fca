//! Aggregation of records into the weighted (context, outcome) cells that a block model is fitted to.

use std::collections::{BTreeMap, BTreeSet};

use super::record::Record;
use super::shape::BlockShape;
use crate::error::ensure;
use crate::interaction::names::intern_name;
use crate::validate::validate_length;
use crate::{Result, limits};

/// Maximum number of contexts of one record.
const MAX_RECORD_CONTEXTS: usize = 1_000_000;
/// Maximum number of cells of all records together.
const MAX_CELLS: usize = limits::EVENTS / 2;

/// The pseudo-count of an outcome that occurs only in held-out records.
const UNSEEN_OUTCOME_COUNT: f64 = 0.5;

/// The entity index in each slot.
pub type Context = Vec<u32>;

/// A context, and the number of times that one outcome was observed in it.
pub struct CountCell {
    pub context: Context,
    pub count: f64,
}

/// A context of which only the first slots are filled.
struct PartialContext {
    context: Context,
    /// The lowest index in the current type's entity list that the next slot may use.
    next_index: usize,
}

/// Returns every context of a record whose entities are `lists`. A context has `order` sorted
/// entities of each type. With `self_pairs` they are the ordered selections with replacement, as in
/// IMMSBM. Otherwise they are the subsets of the list.
pub fn enumerate_contexts(lists: &[Vec<u32>], shape: &BlockShape) -> Result<Vec<Context>> {
    let mut partials = vec![PartialContext {
        context: Vec::new(),
        next_index: 0,
    }];
    for (list, entity_type) in lists.iter().zip(&shape.types) {
        for _ in 0..entity_type.order {
            partials = fill_next_slot(partials, list, shape.self_pairs)?;
        }
        for partial in &mut partials {
            let type_start = partial.context.len() - entity_type.order;
            partial.context[type_start..].sort_unstable();
            partial.next_index = 0;
        }
    }
    Ok(partials
        .into_iter()
        .map(|partial| partial.context)
        .collect())
}

fn fill_next_slot(
    partials: Vec<PartialContext>,
    list: &[u32],
    self_pairs: bool,
) -> Result<Vec<PartialContext>> {
    let context_count: usize = partials
        .iter()
        .map(|partial| list.len() - partial.next_index)
        .sum();
    ensure!(
        context_count <= MAX_RECORD_CONTEXTS,
        Limit: "a record has {} contexts, which exceeds the limit of {MAX_RECORD_CONTEXTS}; \
                lower the order of an entry of {}",
        value(context_count),
        parameter("types")
    );
    let mut extended = Vec::with_capacity(context_count);
    for partial in partials {
        for (index, &entity) in list.iter().enumerate().skip(partial.next_index) {
            extended.push(PartialContext {
                context: [&partial.context[..], &[entity]].concat(),
                next_index: if self_pairs { 0 } else { index + 1 },
            });
        }
    }
    Ok(extended)
}

/// Returns the entity indices of `record`, by type. The index after a type's last entity represents
/// any unknown entity, and pads a list that is shorter than the type's order.
pub fn encode_entities(record: &Record, shape: &BlockShape) -> Result<Vec<Vec<u32>>> {
    validate_length("entities", record.entities.len(), shape.types.len())?;
    let mut lists = Vec::new();
    for ((entities, names), entity_type) in record
        .entities
        .iter()
        .zip(&shape.entities)
        .zip(&shape.types)
    {
        let unknown_index = names.len();
        let encode_entity = |entity| names.get_index_of(entity).unwrap_or(unknown_index) as u32;
        let mut list: Vec<u32> = entities.iter().map(encode_entity).collect();
        let min_length = if shape.self_pairs {
            1
        } else {
            entity_type.order
        };
        list.resize(list.len().max(min_length), unknown_index as u32);
        lists.push(list);
    }
    Ok(lists)
}

/// A record with at least one outcome, as indices.
pub struct EncodedRecord {
    /// The entity indices of each type.
    pub entities: Vec<Vec<u32>>,
    pub outcomes: BTreeSet<usize>,
}

/// Encodes the `records` that have an outcome. Adds all entities and outcomes to `shape`.
pub fn encode_records(records: &[Record], shape: &mut BlockShape) -> Result<Vec<EncodedRecord>> {
    for record in records {
        for (entities, names) in record.entities.iter().zip(&mut shape.entities) {
            for entity in entities {
                intern_name(names, entity);
            }
        }
    }
    let mut encoded = Vec::with_capacity(records.len());
    for record in records {
        let entities = encode_entities(record, shape)?;
        let intern_outcome = |outcome: &String| intern_name(&mut shape.outcomes, outcome);
        let outcomes: BTreeSet<usize> = record.outcomes.iter().map(intern_outcome).collect();
        if !outcomes.is_empty() {
            encoded.push(EncodedRecord { entities, outcomes });
        }
    }
    ensure!(
        !encoded.is_empty(),
        "no record has an outcome ({} has length {})",
        parameter("records"),
        value(records.len())
    );
    Ok(encoded)
}

pub struct CellTable {
    /// The cells of each outcome, sorted by context.
    pub cells_by_outcome: Vec<Vec<CountCell>>,
    /// Each outcome's fraction of all counts. It is positive even if the outcome has no cell.
    pub outcome_frequencies: Vec<f64>,
}

impl CellTable {
    pub fn from_records<'a>(
        records: impl IntoIterator<Item = &'a EncodedRecord>,
        shape: &BlockShape,
    ) -> Result<CellTable> {
        let mut table = BTreeMap::<(usize, Context), f64>::new();
        for record in records {
            for context in enumerate_contexts(&record.entities, shape)? {
                for &outcome in &record.outcomes {
                    *table.entry((outcome, context.clone())).or_default() += 1.0;
                }
            }
            ensure!(
                table.len() <= MAX_CELLS,
                Limit: "{} contains {} distinct (context, outcome) pairs, which exceeds the limit \
                        of {MAX_CELLS}",
                parameter("records"),
                value(table.len())
            );
        }
        let mut cells_by_outcome: Vec<Vec<CountCell>> =
            shape.outcomes.iter().map(|_| Vec::new()).collect();
        let mut outcome_counts = vec![0.0; shape.outcomes.len()];
        for ((outcome, context), count) in table {
            cells_by_outcome[outcome].push(CountCell { context, count });
            outcome_counts[outcome] += count;
        }
        let positive_counts = outcome_counts
            .iter()
            .map(|count: &f64| count.max(UNSEEN_OUTCOME_COUNT));
        let total: f64 = positive_counts.clone().sum();
        Ok(CellTable {
            cells_by_outcome,
            outcome_frequencies: positive_counts.map(|count| count / total).collect(),
        })
    }
}
