//! The options that a table of cascades was read with.

use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::error::ensure;
use crate::table::contains_name;

/// The options that determine what the columns of a table mean.
#[derive(Clone, Debug, Default)]
pub(crate) struct SourceOptions {
    /// Pairs of a role and the name of its column, as the caller gave them.
    pub columns: Vec<(String, String)>,
    /// The name of the layout of the counts, unless it was detected.
    pub counts: Option<String>,
    pub virtual_root: Option<String>,
}

pub(crate) struct SourceTable {
    pub options: SourceOptions,
    /// The names of the columns that no role was bound to.
    pub unbound_names: Vec<String>,
    /// Whether the cascades are an arbitrary few of a feed, so that their values say nothing about a whole column.
    pub is_partial: bool,
}

/// The table that a cascade was read from, if any. It is not part of the cascade's value, so it affects neither
/// equality nor debug output.
#[derive(Clone, Default)]
pub(crate) struct Provenance(pub Option<Arc<SourceTable>>);

impl fmt::Debug for Provenance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Provenance").finish_non_exhaustive()
    }
}

impl PartialEq for Provenance {
    fn eq(&self, _: &Provenance) -> bool {
        true
    }
}

impl SourceOptions {
    pub fn has_role(&self, role: &str) -> bool {
        self.columns.iter().any(|(key, _)| key == role)
    }

    /// Fails if `table` was read without one of these training options, which would have changed its meaning.
    pub fn validate_table(&self, table: &SourceTable) -> Result<()> {
        for (role, names) in &self.columns {
            let is_unbound = names
                .split('|')
                .any(|name| contains_name(&table.unbound_names, name));
            ensure!(
                !is_unbound || table.options.has_role(role),
                "the model was trained with the column {} as {role}, and this table was read without it; \
                 pass {} {role}={names}",
                field(names),
                setting("columns")
            );
        }
        ensure!(
            self.counts.as_deref() != Some("per-period") || table.options.counts.is_some(),
            "the model was trained on counts per period, and this table does not state its layout; pass {} or {}",
            setting_value("counts", "per-period"),
            setting_value("counts", "cumulative")
        );
        Ok(())
    }
}
