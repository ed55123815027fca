//! The reading options that a model remembers from its training data.

use std::sync::Arc;

use super::format::{CascadeFormat, CountLayout};
use crate::Result;
use crate::cascade::data::{Provenance, SourceOptions, SourceTable};
use crate::cascade::{Dataset, Model};
use crate::io::delimited::Header;
use crate::io::source::LineSource;
use crate::table::{ReadOptions, Role, contains_name};

/// Records in `dataset` that it was read with `format`, by binding `roles` to `column_names`.
pub fn record_source(
    dataset: &mut Dataset,
    format: &CascadeFormat,
    roles: &[Role],
    column_names: &[String],
) {
    let mut bound_names = Vec::new();
    for query in format.read.queries_for(roles) {
        bound_names.extend(
            query
                .names
                .iter()
                .copied()
                .find(|name| contains_name(column_names, name)),
        );
        bound_names.extend(query.preferred_names);
    }
    let mut unbound_names = column_names.to_vec();
    unbound_names.retain(|name| !contains_name(&bound_names, name));
    let layout = CountLayout::ALL
        .iter()
        .find(|(layout, _)| *layout == format.counts && *layout != CountLayout::Detect);
    let options = SourceOptions {
        columns: format.read.columns.clone(),
        counts: layout.map(|(_, name)| name.to_string()),
        virtual_root: format.virtual_root.clone(),
    };
    let table = Arc::new(SourceTable {
        options,
        unbound_names,
        is_partial: false,
    });
    for cascade in &mut dataset.cascades {
        cascade.provenance = Provenance(Some(table.clone()));
    }
}

/// Returns `format` with the options of `model` in place of those that it does not set. A remembered column applies
/// only if `source` has it.
pub fn apply_model_options(
    format: &CascadeFormat,
    model: &Model,
    source: &mut LineSource,
) -> Result<CascadeFormat> {
    let remembered = &model.summary().input_profile.source_options;
    let mut merged = format.clone();
    merged.time_unit = format.time_unit.or(model.summary().time_unit);
    merged.virtual_root = merged
        .virtual_root
        .or_else(|| remembered.virtual_root.clone());
    if format.covariates.is_empty() {
        merged.covariates = model.covariates();
    }
    if let (CountLayout::Detect, Some(name)) = (format.counts, &remembered.counts) {
        merged.counts = name.parse()?;
    }
    for (role, names) in &remembered.columns {
        let is_explicit = format.read.columns.iter().any(|(key, _)| key == role);
        if !is_explicit
            && source
                .find_line(|line| names.split('|').find(|name| names_column(line, name)))?
                .is_some()
        {
            merged.read.columns.push((role.clone(), names.clone()));
        }
    }
    source
        .context
        .options
        .columns
        .clone_from(&merged.read.columns);
    Ok(merged)
}

/// Whether `line` is a header with the column `name`, or is JSON with that key or the last key of that path.
fn names_column(line: &str, name: &str) -> bool {
    let keys = [Some(name), name.rsplit('.').next()];
    let has_key = |key: &str| {
        let quoted_key = format!("\"{key}\"");
        let mut remainders = line.split(&quoted_key).skip(1);
        remainders.any(|remainder| remainder.trim_start().starts_with(':'))
    };
    keys.into_iter().flatten().any(has_key)
        || Header::recognise(line, &[Role::required(&[name])], &ReadOptions::default()).is_some()
}
