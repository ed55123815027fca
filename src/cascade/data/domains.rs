//! The values that each covariate had in training, and the interpretation of later values against them.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cascade::{Cascade, Covariate, hash_user_name};
use crate::Result;
use crate::error::ensure;

/// The spellings of true and of false, in lower case.
const BOOLEAN_SPELLINGS: [[&str; 2]; 5] = [
    ["true", "false"],
    ["1", "0"],
    ["yes", "no"],
    ["t", "f"],
    ["y", "n"],
];
/// The levels of a categorical covariate are stored only if there are at most this many.
const MAX_LEVEL_COUNT: usize = 256;
/// An input that has only new levels is rejected if that is less probable than this.
const MIN_NEW_LEVELS_PROBABILITY: f64 = 1e-3;
/// The smallest magnitude of a placeholder such as 999 or -9999.
const MIN_PLACEHOLDER_MAGNITUDE: f64 = 99.0;

/// The values of one covariate in the training data.
#[derive(Clone, Debug)]
pub(crate) enum ValueDomain {
    /// Truth values, of which some are words. They are all respelled as `true` and `false`.
    Booleans,
    Numbers {
        min: f64,
        max: f64,
    },
    Levels {
        /// The sorted hashes of the levels.
        hashes: Vec<u64>,
        /// The Good-Turing estimate of the probability that a cascade has a new level.
        novelty_probability: f64,
    },
}

/// Maps the name of each covariate to its domain. A covariate with many levels has none.
#[derive(Clone, Debug, Default)]
pub(crate) struct CovariateDomains(pub IndexMap<Arc<str>, ValueDomain>);

/// The interpretation of a value that a model must not read as it is.
enum Replacement {
    Missing,
    Spelling(&'static str),
}

fn parse_boolean(value: &str) -> Option<bool> {
    let find_index = |pair: &[&str; 2]| {
        pair.iter()
            .position(|spelling| spelling.eq_ignore_ascii_case(value))
    };
    BOOLEAN_SPELLINGS
        .iter()
        .find_map(find_index)
        .map(|index| index == 0)
}

fn parse_number(value: &str) -> Option<f64> {
    value.parse().ok().filter(|number: &f64| number.is_finite())
}

fn hash_level(value: &str) -> u64 {
    hash_user_name(&value.to_lowercase())
}

/// Whether `number` encodes a missing value, for a covariate whose training values are from `min` to `max`. It is
/// then negative although they are not, or it consists of nines and is far outside their range.
fn is_placeholder(number: f64, min: f64, max: f64) -> bool {
    let is_distant = (min - number).max(number - max) > max - min;
    let magnitude = number.abs();
    (number < 0.0 && min >= 0.0)
        || (is_distant
            && magnitude >= MIN_PLACEHOLDER_MAGNITUDE
            && magnitude.to_string().bytes().all(|digit| digit == b'9'))
}

impl Covariate {
    fn iter_values(&self) -> impl Iterator<Item = &str> + Clone {
        let reshare_values = self.reshare_values.iter().map(|reshare| &*reshare.value);
        self.root_value.as_deref().into_iter().chain(reshare_values)
    }

    fn replace_values(&mut self, domain: &ValueDomain) {
        // Returns whether the value is present.
        let replace = |value: &mut Box<str>| match domain.find_replacement(value) {
            Some(Replacement::Missing) => false,
            Some(Replacement::Spelling(spelling)) => {
                *value = spelling.into();
                true
            }
            None => true,
        };
        self.root_value.take_if(|value| !replace(value));
        self.reshare_values
            .retain_mut(|reshare| replace(&mut reshare.value));
    }
}

impl ValueDomain {
    /// Infers the domain of one covariate from its `values` in each cascade.
    fn infer(values: &[&Covariate]) -> Option<ValueDomain> {
        let all_values = values.iter().flat_map(|covariate| covariate.iter_values());
        let extend_range = |(min, max): (f64, f64), value| {
            parse_number(value).map(|number| (min.min(number), max.max(number)))
        };
        if let Some((min, max)) = all_values
            .clone()
            .try_fold((f64::INFINITY, f64::NEG_INFINITY), extend_range)
        {
            return (min <= max).then_some(ValueDomain::Numbers { min, max });
        }
        // Single letters such as F and N can be other levels, unless they are the only two.
        let has_truth_value = |truth| {
            all_values
                .clone()
                .any(|value| parse_boolean(value) == Some(truth))
        };
        let is_word = |value: &str| value.len() > 1 || parse_number(value).is_some();
        let cascade_counts = count_cascades_by_level(values)?;
        if all_values
            .clone()
            .all(|value| parse_boolean(value).is_some())
            && (all_values.clone().all(is_word)
                || (cascade_counts.len() == 2 && has_truth_value(true) && has_truth_value(false)))
        {
            return Some(ValueDomain::Booleans);
        }
        let singleton_count = cascade_counts.values().filter(|&&count| count == 1).count();
        let total_count: usize = cascade_counts.values().sum();
        let mut hashes: Vec<u64> = cascade_counts.into_keys().collect();
        hashes.sort_unstable();
        Some(ValueDomain::Levels {
            hashes,
            novelty_probability: (singleton_count + 1) as f64 / (total_count + 1) as f64,
        })
    }

    fn find_replacement(&self, value: &str) -> Option<Replacement> {
        let respell = |[true_spelling, false_spelling]: [&'static str; 2]| {
            let spelling = if parse_boolean(value)? {
                true_spelling
            } else {
                false_spelling
            };
            (spelling != value).then_some(Replacement::Spelling(spelling))
        };
        match *self {
            ValueDomain::Booleans => respell(BOOLEAN_SPELLINGS[0]),
            ValueDomain::Numbers { min, max } => match parse_number(value) {
                Some(number) => is_placeholder(number, min, max).then_some(Replacement::Missing),
                None if min >= 0.0 && max <= 1.0 => respell(BOOLEAN_SPELLINGS[1]),
                None => None,
            },
            ValueDomain::Levels { .. } => None,
        }
    }

    /// Fails if none of the `values` of the covariate `name` occurred in training, and chance does not explain it.
    fn validate_overlap(&self, name: &str, values: &[&Covariate]) -> Result<()> {
        let mut all_values = values.iter().flat_map(|covariate| covariate.iter_values());
        let Some(example) = all_values.clone().next() else {
            return Ok(());
        };
        let is_plausible = match self {
            ValueDomain::Numbers { .. } => true,
            ValueDomain::Booleans => all_values.any(|value| parse_boolean(value).is_some()),
            ValueDomain::Levels {
                hashes,
                novelty_probability,
            } => {
                let has_value = |covariate: &&&Covariate| covariate.iter_values().next().is_some();
                let cascade_count = values.iter().filter(has_value).count();
                novelty_probability.powf(cascade_count as f64) >= MIN_NEW_LEVELS_PROBABILITY
                    || all_values.any(|value| hashes.binary_search(&hash_level(value)).is_ok())
            }
        };
        ensure!(
            is_plausible,
            "no value of the covariate {} occurred in training, such as {}; spell the values as in the \
             training data, or leave them empty",
            field(name),
            quoted_value(example)
        );
        Ok(())
    }
}

/// Maps the hash of each level to the number of cascades that have it. `None` if there are too many levels.
fn count_cascades_by_level(values: &[&Covariate]) -> Option<FxHashMap<u64, usize>> {
    let mut counts = FxHashMap::default();
    for covariate in values {
        for hash in FxHashSet::from_iter(covariate.iter_values().map(hash_level)) {
            *counts.entry(hash).or_default() += 1;
        }
        if counts.len() > MAX_LEVEL_COUNT {
            return None;
        }
    }
    Some(counts)
}

/// Maps the name of each covariate to its values in each cascade.
fn group_by_name<'a>(
    cascades: impl IntoIterator<Item = &'a Cascade>,
) -> IndexMap<&'a Arc<str>, Vec<&'a Covariate>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for covariate in cascades.into_iter().flat_map(|cascade| &cascade.covariates) {
        groups.entry(&covariate.name).or_default().push(covariate);
    }
    groups
}

impl CovariateDomains {
    pub fn infer<'a>(cascades: impl IntoIterator<Item = &'a Cascade>) -> CovariateDomains {
        let groups = group_by_name(cascades).into_iter();
        let domains =
            groups.filter_map(|(name, values)| Some((name.clone(), ValueDomain::infer(&values)?)));
        CovariateDomains(domains.collect())
    }

    /// Respells the truth values in `cascades` as in training, and removes placeholders for missing numbers. Fails if
    /// a covariate has only levels that training lacked, unless `is_partial` is set.
    pub fn adapt_values(&self, cascades: &mut Cow<[Cascade]>, is_partial: bool) -> Result<()> {
        let mut needs_replacement = false;
        for (name, values) in group_by_name(cascades.iter()) {
            if let Some(domain) = self.0.get(name) {
                if !is_partial {
                    domain.validate_overlap(name, &values)?;
                }
                let mut all_values = values.iter().flat_map(|covariate| covariate.iter_values());
                needs_replacement = needs_replacement
                    || all_values.any(|value| domain.find_replacement(value).is_some());
            }
        }
        if needs_replacement {
            for covariate in cascades
                .to_mut()
                .iter_mut()
                .flat_map(|cascade| &mut cascade.covariates)
            {
                if let Some(domain) = self.0.get(&covariate.name) {
                    covariate.replace_values(domain);
                }
            }
        }
        Ok(())
    }
}
