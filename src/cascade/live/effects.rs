//! The features and covariates with the largest effects on a forecast.
//!
//! An effect is measured by occlusion: the features of one family or of one covariate are replaced with
//! their means over the training cascades of the same age. Occluding a single feature would mislead,
//! because nearly collinear features have large weights of opposite signs.

use indexmap::IndexMap;

use super::growth::{KnotPosition, predict_log_growth};
use super::learners::fold_ensemble::FoldEnsemble;
use super::learners::rows::FeatureRows;
use crate::Result;
use crate::cascade::features::{FeatureGroup, FeatureSelection};

/// The maximum number of features, and of covariates, that are named.
const MAX_EFFECT_COUNT: usize = 3;
/// An effect of smaller magnitude is omitted.
const MIN_EFFECT: f64 = 0.005;

/// Families of similar features. A feature is in the first family that has a substring of its name, and
/// otherwise is its own family.
const FAMILIES: [(&str, &[&str]); 15] = [
    ("author_history", &["author"]),
    ("resharer_history", &["resharers"]),
    ("day_of_week", &["week"]),
    ("time_of_day", &["day", "activity"]),
    ("date", &["years"]),
    (
        "regularity",
        &["gap", "regularity", "growing", "max_increment", "max_rate"],
    ),
    ("polling", &["poll"]),
    ("depth", &["depth", "deep"]),
    ("hubs", &["hub"]),
    ("repeat_users", &["repeats", "by_root", "distinct_user"]),
    (
        "branching",
        &[
            "direct",
            "leaf",
            "leaves",
            "spreaders",
            "branching",
            "offspring",
        ],
    ),
    ("size", &["size", "since_first"]),
    ("early_rate", &["before", "octave", "first"]),
    (
        "rate_trend",
        &[
            "decay",
            "exponent",
            "rate_change",
            "time_mean",
            "time_deviation",
            "time_quantile",
        ],
    ),
    (
        "recent_rate",
        &[
            "rate",
            "count",
            "growth",
            "intensity",
            "span",
            "carried",
            "extrapolated",
        ],
    ),
];

/// The effect of one family of features or covariate on a forecast.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// The name of the family or the covariate.
    pub name: String,
    /// `log2(1 + increment)` minus its value if these features were average for the cascade's age.
    pub value: f64,
}

/// The largest effects on a forecast, in descending order of magnitude. Features are correlated, so their
/// effects do not sum to the contributions of an [`Explanation`](super::Explanation).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LeadingEffects {
    /// Up to three families of features of the events, the snapshots, the calendar or the users.
    pub features: Vec<Effect>,
    /// Up to three covariates.
    pub covariates: Vec<Effect>,
}

/// A family of features, or a covariate with all its features.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Term<'a> {
    name: &'a str,
    is_covariate: bool,
}

/// The features of a covariate are named `covariate: statistic`.
fn get_covariate_name(feature_name: &str) -> &str {
    feature_name
        .rsplit_once(": ")
        .map_or(feature_name, |(name, _)| name)
}

fn find_family(feature_name: &str) -> &str {
    let is_member = |parts: &[&str]| parts.iter().any(|part| feature_name.contains(part));
    let family = FAMILIES.iter().find(|(_, parts)| is_member(parts));
    family.map_or(feature_name, |(name, _)| name)
}

/// Maps each term to the indices of its features.
fn list_terms(features: &FeatureSelection) -> IndexMap<Term<'_>, Vec<usize>> {
    let mut terms = IndexMap::<Term, Vec<usize>>::new();
    for (feature_index, feature) in features.iter().enumerate() {
        let is_covariate = feature.info.group == FeatureGroup::Covariates;
        let name = match is_covariate {
            true => get_covariate_name(&feature.info.name),
            false => find_family(&feature.info.name),
        };
        if feature.info.group != FeatureGroup::Age {
            terms
                .entry(Term { name, is_covariate })
                .or_default()
                .push(feature_index);
        }
    }
    terms
}

/// The leading effects on the forecast from row `row_index` of `rows` at each of `positions`.
pub(super) fn find_leading_effects(
    ensembles: &[FoldEnsemble],
    features: &FeatureSelection,
    rows: &FeatureRows,
    row_index: usize,
    positions: &[KnotPosition],
) -> Result<Vec<LeadingEffects>> {
    let terms = list_terms(features);
    // Each row lacks one term, except the last.
    let mut occluded_rows = rows.select_rows(&vec![row_index; terms.len() + 1]);
    let ratio = rows.log_remaining_ratios[row_index];
    for (term_index, feature_indices) in terms.values().enumerate() {
        for &feature_index in feature_indices {
            occluded_rows.features.row_mut(term_index)[feature_index] = ensembles[0]
                .ridge
                .interpolate_feature_mean(feature_index, ratio);
        }
    }
    let log_growth = predict_log_growth(ensembles, &occluded_rows)?;
    let find_at_position = |position: &KnotPosition| {
        let get_value = |index: usize| position.interpolate_log_growth(&log_growth[index]);
        let forecast = get_value(terms.len());
        let effects = (0..terms.len()).map(|index| forecast - get_value(index));
        let mut ranked = Vec::from_iter(terms.keys().zip(effects));
        ranked.retain(|(_, value)| value.abs() >= MIN_EFFECT);
        ranked.sort_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs()));
        let [features, covariates] = [false, true].map(|is_covariate| {
            let of_kind = ranked
                .iter()
                .filter(|(term, _)| term.is_covariate == is_covariate);
            let to_effect = |&(term, value): &(&Term, f64)| Effect {
                name: term.name.into(),
                value,
            };
            of_kind.take(MAX_EFFECT_COUNT).map(to_effect).collect()
        });
        LeadingEffects {
            features,
            covariates,
        }
    };
    Ok(positions.iter().map(find_at_position).collect())
}
