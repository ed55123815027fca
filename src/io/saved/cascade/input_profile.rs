//! Conversion between a model's description of its training input and the saved property `input`.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::cascade::Summary;
use crate::cascade::data::{CovariateDomains, InputProfile, SourceOptions, ValueDomain};
use crate::io::saved::properties::is_default;
use crate::time::TimeGrid;
use crate::validate::validate_positive;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InputProperties {
    /// The step of the grid of the timestamps, in the unit of the ages.
    #[serde(skip_serializing_if = "is_default")]
    time_step: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    requires_roots: bool,
    /// Pairs of a role and the name of its column.
    #[serde(skip_serializing_if = "is_default")]
    columns: Vec<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    counts: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    virtual_root: Option<String>,
    /// Pairs of a covariate's name and its domain.
    #[serde(skip_serializing_if = "is_default")]
    covariate_domains: Vec<(String, SavedDomain)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum SavedDomain {
    Booleans,
    Numbers {
        min: f64,
        max: f64,
    },
    Levels {
        hashes: Vec<u64>,
        novelty_probability: f64,
    },
}

impl InputProperties {
    pub fn from_summary(summary: &Summary) -> InputProperties {
        let InputProfile {
            requires_roots,
            source_options,
            covariate_domains,
        } = (*summary.input_profile).clone();
        let save_domain = |domain| match domain {
            ValueDomain::Booleans => SavedDomain::Booleans,
            ValueDomain::Numbers { min, max } => SavedDomain::Numbers { min, max },
            ValueDomain::Levels {
                hashes,
                novelty_probability,
            } => SavedDomain::Levels {
                hashes,
                novelty_probability,
            },
        };
        let domains = covariate_domains.0.into_iter();
        InputProperties {
            time_step: summary.input_schema.grid.map(|grid| grid.step),
            requires_roots,
            columns: source_options.columns,
            counts: source_options.counts,
            virtual_root: source_options.virtual_root,
            covariate_domains: domains
                .map(|(name, domain)| (name.to_string(), save_domain(domain)))
                .collect(),
        }
    }

    pub fn load_grid(&self) -> Result<Option<TimeGrid>> {
        validate_positive("time_step", self.time_step.unwrap_or(1.0))?;
        Ok(self.time_step.map(|step| TimeGrid { step }))
    }

    pub fn into_profile(self) -> InputProfile {
        let load_domain = |domain| match domain {
            SavedDomain::Booleans => ValueDomain::Booleans,
            SavedDomain::Numbers { min, max } => ValueDomain::Numbers { min, max },
            SavedDomain::Levels {
                hashes,
                novelty_probability,
            } => ValueDomain::Levels {
                hashes,
                novelty_probability,
            },
        };
        let domains = self.covariate_domains.into_iter();
        InputProfile {
            requires_roots: self.requires_roots,
            source_options: SourceOptions {
                columns: self.columns,
                counts: self.counts,
                virtual_root: self.virtual_root,
            },
            covariate_domains: CovariateDomains(
                domains
                    .map(|(name, domain)| (name.into(), load_domain(domain)))
                    .collect(),
            ),
        }
    }
}
