//! The dimensions of a block model, and the layout of its parameters.

use std::iter::repeat_n;
use std::ops::Range;

use crate::error::{ensure, message};
use crate::interaction::names::NameTable;
use crate::validate::{validate_length, validate_non_negative};
use crate::{Result, limits};

const MAX_TYPES: usize = 16;
const MAX_ORDER: usize = 8;

/// One entity type of a block model.
#[derive(Clone, Debug, PartialEq)]
pub struct EntityType {
    /// Name of the type, which is also its column name in a table.
    pub name: String,
    /// Number of latent groups.
    pub groups: usize,
    /// Order of the interaction: the number of entities of this type in a context.
    pub order: usize,
}

#[derive(Clone, Debug)]
pub struct BlockShape {
    pub types: Vec<EntityType>,
    pub self_pairs: bool,
    /// The entity names of each type.
    pub entities: Vec<NameTable>,
    pub outcomes: NameTable,
}

/// One position in a context.
#[derive(Clone, Copy)]
pub struct ContextSlot {
    /// Index in the list of entity types.
    pub type_index: usize,
    pub groups: usize,
}

impl BlockShape {
    pub fn validate(&self) -> Result<()> {
        for entity_type in &self.types {
            limits::validate_count("groups", entity_type.groups, limits::WIDTH)
                .and_then(|()| limits::validate_count("order", entity_type.order, MAX_ORDER))
                .map_err(|error| {
                    let name = &entity_type.name;
                    error.with_context(message!("{} {name:?}", setting("types")))
                })?;
        }
        ensure!(
            !self.types.is_empty(),
            "{} must contain at least 1 entity type, got {}",
            parameter("types"),
            value(0)
        );
        ensure!(
            self.types.len() <= MAX_TYPES,
            Limit: "{} has {} entity types, which exceeds the limit of {MAX_TYPES}",
            parameter("types"),
            value(self.types.len())
        );
        validate_length("entities", self.entities.len(), self.types.len())
    }

    pub fn slots(&self) -> Vec<ContextSlot> {
        let mut slots = Vec::new();
        for (type_index, entity_type) in self.types.iter().enumerate() {
            slots.extend(repeat_n(
                ContextSlot {
                    type_index,
                    groups: entity_type.groups,
                },
                entity_type.order,
            ));
        }
        slots
    }

    /// Returns the number of entries of `p`.
    pub fn count_block_entries(&self) -> Result<usize> {
        let mut dimensions: Vec<usize> = self.slots().iter().map(|slot| slot.groups).collect();
        dimensions.push(self.outcomes.len());
        limits::count_entries("blocks", &dimensions)
    }

    /// Returns the number of entries of `θ` for the type at `type_index`.
    pub fn count_membership_entries(&self, type_index: usize) -> usize {
        (self.entities[type_index].len() + 1) * self.types[type_index].groups
    }
}

#[derive(Clone, Debug)]
pub struct BlockParameters {
    /// `θ`: for each type, a row for each entity and a final row for unknown or absent entities.
    pub memberships: Vec<Vec<f64>>,
    /// `p`: indexed by each slot's group, then by outcome.
    pub blocks: Vec<f64>,
    pub log_likelihood: f64,
}

impl BlockParameters {
    /// Returns the entries of `p` for `outcomes`, out of `outcome_count` in all.
    pub fn select_outcomes(&self, outcomes: Range<usize>, outcome_count: usize) -> Vec<f64> {
        let rows = self.blocks.chunks_exact(outcome_count);
        rows.flat_map(|row| &row[outcomes.clone()])
            .copied()
            .collect()
    }

    pub fn validate(&self, shape: &BlockShape) -> Result<()> {
        limits::validate_count("outcomes", shape.outcomes.len(), limits::ENTRIES)?;
        validate_length("blocks", self.blocks.len(), shape.count_block_entries()?)?;
        validate_length("memberships", self.memberships.len(), shape.types.len())?;
        for (type_index, memberships) in self.memberships.iter().enumerate() {
            validate_length(
                "memberships",
                memberships.len(),
                shape.count_membership_entries(type_index),
            )?;
        }
        for &probability in self.memberships.iter().flatten().chain(&self.blocks) {
            validate_non_negative("probability", probability)?;
        }
        Ok(())
    }
}
