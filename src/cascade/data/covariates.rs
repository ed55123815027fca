//! Covariates: the caller's columns that describe a cascade's post or each of its reshares.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cascade::{ANONYMOUS, Cascade, Covariate, Dataset, ReshareValue, hash_user_name};
use crate::Result;
use crate::error::ensure;

/// One value of a covariate: a number, a category or a text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CovariateValue {
    /// The id of the cascade.
    pub cascade: String,
    /// The time of the event that the value describes, or `None` if it describes the whole cascade.
    pub time: Option<f64>,
    /// The user of the event, if events name their users.
    pub user: String,
    /// The value. An empty string means missing.
    pub value: String,
}

impl Dataset {
    /// Adds the covariate `name` to every cascade. It is missing for cascades without a value, and
    /// `values` of cascades that are not in the data set are ignored.
    pub fn add_covariate(&mut self, name: &str, values: &[CovariateValue]) -> Result<()> {
        let is_new = self
            .covariates()
            .iter()
            .all(|existing_name| existing_name != name);
        ensure!(
            is_new,
            "{} names {} twice",
            parameter("covariates"),
            quoted_value(&name)
        );
        let mut values_by_id = FxHashMap::<&str, Vec<&CovariateValue>>::default();
        for (value_index, value) in values.iter().enumerate() {
            if let Some(time) = value.time {
                ensure!(
                    time.is_finite(),
                    "the times in {} of covariate {name:?} must be finite, got {} at index {}",
                    parameter("values"),
                    value(time),
                    index(value_index)
                );
            }
            values_by_id.entry(&value.cascade).or_default().push(value);
        }
        if let (Some(value), Some(cascade)) = (values.first(), self.cascades.first()) {
            let has_values = |cascade: &Cascade| values_by_id.contains_key(cascade.id.as_str());
            ensure!(
                self.cascades.iter().any(has_values),
                "no value of covariate {name:?} matches a cascade: the cascades have ids like \
                 {:?}, and the values have ids like {}",
                text(&cascade.id),
                quoted_value(&value.cascade)
            );
        }

        let name: Arc<str> = name.into();
        let mut covariates = Vec::with_capacity(self.cascades.len());
        for cascade in &self.cascades {
            let cascade_values = values_by_id.get(cascade.id.as_str());
            covariates.push(build_covariate(
                cascade,
                &name,
                cascade_values.map_or(&[], Vec::as_slice),
            )?);
        }
        for (cascade, covariate) in self.cascades.iter_mut().zip(covariates) {
            cascade.covariates.push(covariate);
        }
        Ok(())
    }

    /// Counts the cascades that have no value for any covariate.
    pub fn without_covariates(&self) -> usize {
        let is_missing = |covariate: &Covariate| {
            covariate.root_value.is_none() && covariate.reshare_values.is_empty()
        };
        let has_no_values = |cascade: &&Cascade| cascade.covariates.iter().all(is_missing);
        self.cascades.iter().filter(has_no_values).count()
    }

    /// The names of the data set's covariates.
    pub fn covariates(&self) -> Vec<String> {
        let covariates = self
            .cascades
            .iter()
            .take(1)
            .flat_map(|cascade| &cascade.covariates);
        covariates
            .map(|covariate| covariate.name.to_string())
            .collect()
    }
}

/// Builds the covariate `name` of `cascade` from its `values`. A value with the time and user of
/// the post is the root's.
fn build_covariate(
    cascade: &Cascade,
    name: &Arc<str>,
    values: &[&CovariateValue],
) -> Result<Covariate> {
    let mut root_value: Option<Box<str>> = None;
    let mut reshare_values = Vec::new();
    for input in values.iter().filter(|input| !input.value.is_empty()) {
        let value: Box<str> = input.value.as_str().into();
        if let Some(time) = input.time {
            reshare_values.push(ReshareValue {
                age: (time - cascade.published.unwrap_or(0.0)).max(0.0),
                user: hash_user_name(&input.user),
                value,
            });
            continue;
        }
        let previous_value = root_value.get_or_insert_with(|| value.clone());
        ensure!(
            *previous_value == value,
            "cascade {:?} has both {previous_value:?} and {} for covariate {name:?}",
            text(&cascade.id),
            quoted_value(&value)
        );
    }
    Ok(cascade.create_covariate(name.clone(), root_value, reshare_values))
}

impl Cascade {
    /// Creates a covariate of this cascade from `reshare_values` in any order, which may include the post's.
    pub(crate) fn create_covariate(
        &self,
        name: Arc<str>,
        mut root_value: Option<Box<str>>,
        mut reshare_values: Vec<ReshareValue>,
    ) -> Covariate {
        reshare_values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        reshare_values.dedup_by(|a, b| a.user != ANONYMOUS && a.user == b.user && a.age == b.age);
        let is_post = |value: &ReshareValue| value.age == 0.0 && value.user == self.root_user;
        if let Some(post_index) = reshare_values.iter().position(is_post) {
            root_value.get_or_insert(reshare_values.remove(post_index).value);
        }
        Covariate {
            name,
            root_value,
            reshare_values,
        }
    }
}
