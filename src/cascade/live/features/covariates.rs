//! Features of the covariates that the caller supplies.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::counts::CountSeries;
use super::history::HistoryView;
use crate::cascade::data::{Observed, ObservedCovariate, ReshareValue};
use crate::cascade::features::FeatureWriter;
use crate::cascade::live::tuning::TUNING;
use crate::error::{ensure, message};
use crate::metrics::{mean, quantile};
use crate::validate::validate_positive;
use crate::{Error, Result};

/// The maximum number of tokens that are read from the start of a text.
const MAX_TOKEN_COUNT: usize = 200;
/// The maximum number of recent posts that the history of a token or a category is computed from.
const MAX_HISTORY_ENTRIES: usize = 128;
/// The first code point of the scripts that are written without spaces between words.
const FIRST_IDEOGRAPH: char = '\u{2e80}';
/// The name and the spellings of each marker that is counted in a text.
const TEXT_MARKERS: [(&str, &[&str]); 5] = [
    ("links", &["http", "URL"]),
    ("hashtags", &["#"]),
    ("mentions", &["@"]),
    ("questions", &["?", "？"]),
    ("exclamations", &["!", "！"]),
];

/// Converts one covariate to features.
#[derive(Clone, Debug)]
pub struct CovariateEncoder {
    pub name: String,
    pub kind: CovariateKind,
}

/// The type of a covariate, which is inferred from its training values.
#[derive(Clone, Debug)]
pub enum CovariateKind {
    /// A number, transformed by `asinh(value / scale)`.
    Number { scale: f64 },
    /// A category. Each hash in `common` has indicator features, and every value has a history.
    Category { common: Vec<u64> },
    /// Free text. Each token has a history.
    Text,
}

fn parse_number(value: &str) -> Option<f64> {
    value.parse().ok().filter(|number: &f64| number.is_finite())
}

fn normalize_text(text: &str) -> String {
    text.nfkc().flat_map(char::to_lowercase).collect()
}

fn hash_category(value: &str) -> u64 {
    xxh3_64(normalize_text(value).as_bytes())
}

/// Returns the distinct hashes of the words of `text`. Ideographs give unigrams and bigrams.
fn hash_tokens(text: &str) -> Vec<u64> {
    let text = normalize_text(text);
    let mut tokens = Vec::new();
    for run in text.split(|character: char| !character.is_alphanumeric()) {
        let characters: Vec<char> = run.chars().collect();
        let hash = |part: &[char]| xxh3_64(String::from_iter(part).as_bytes());
        let same_script = |a: &char, b: &char| (*a >= FIRST_IDEOGRAPH) == (*b >= FIRST_IDEOGRAPH);
        for part in characters.chunk_by(same_script) {
            if part[0] < FIRST_IDEOGRAPH {
                tokens.push(hash(part));
            } else {
                tokens.extend(part.chunks(1).chain(part.windows(2)).map(hash));
            }
        }
    }
    tokens.truncate(MAX_TOKEN_COUNT);
    tokens.sort_unstable();
    tokens.dedup();
    tokens
}

fn iter_values<'a>(covariate: ObservedCovariate<'a>) -> impl Iterator<Item = &'a str> {
    let reshare_values = covariate
        .reshare_values
        .iter()
        .map(|reshare| &*reshare.value);
    covariate.root_value.into_iter().chain(reshare_values)
}

impl CovariateEncoder {
    /// Infers from the values in `cascades` whether the covariate `name` is a number, a category or text.
    pub fn fit(name: &str, cascades: &[Observed]) -> Result<CovariateEncoder> {
        let tuning = &TUNING.covariates;
        let mut all_values: Vec<&str> = Vec::new();
        for observed in cascades {
            let covariate = observed.find_covariate(name);
            let mut values: Vec<&str> = covariate.into_iter().flat_map(iter_values).collect();
            // Each snapshot repeats a constant such as a title, which must not look like a category.
            if !observed.snapshots.is_empty() {
                values.dedup();
            }
            all_values.append(&mut values);
        }
        ensure!(
            !all_values.is_empty(),
            "{} names {}, which has no values",
            parameter("covariates"),
            quoted_value(&name)
        );
        let numbers: Vec<f64> = all_values
            .iter()
            .filter_map(|value| parse_number(value))
            .collect();
        // A value such as `1,234` counts as numeric here, so that `validate_values` rejects it later.
        let looks_numeric = |value: &&&str| parse_number(&value.replace(',', "")).is_some();
        let kind = if all_values.iter().filter(looks_numeric).count() as f64
            >= tuning.min_numeric_fraction * all_values.len() as f64
        {
            CovariateKind::from_numbers(&numbers)
        } else {
            CovariateKind::from_strings(&all_values)
        };
        Ok(CovariateEncoder {
            name: name.into(),
            kind,
        })
    }

    pub fn validate(&self) -> Result<()> {
        match self.kind {
            CovariateKind::Number { scale } => validate_positive("covariate_scale", scale),
            _ => Ok(()),
        }
    }

    /// Fails unless the cascade `id` has this covariate, with observed values of the right type.
    pub fn validate_values(&self, id: &str, observed: &Observed) -> Result<()> {
        let name = &self.name;
        let Some(covariate) = observed.find_covariate(name) else {
            return Err(Error::invalid(message!(
                "the model reads the covariate {}, which was not given in {}",
                quoted_value(&name),
                parameter("covariates")
            )));
        };
        if let CovariateKind::Number { .. } = self.kind
            && let Some(value) = iter_values(covariate).find(|value| parse_number(value).is_none())
        {
            return Err(Error::invalid(message!(
                "the covariate {} is numeric, but cascade {id:?} has {}",
                field(name),
                quoted_value(&value)
            )));
        }
        Ok(())
    }

    /// Returns the history keys of the root's value: one for a category, and one for each token of a text.
    pub fn history_keys(&self, observed: &Observed) -> Vec<u64> {
        let root_value = observed
            .find_covariate(&self.name)
            .and_then(|covariate| covariate.root_value);
        let hashes = match (&self.kind, root_value) {
            (CovariateKind::Category { .. }, Some(value)) => vec![hash_category(value)],
            (CovariateKind::Text, Some(value)) => hash_tokens(value),
            _ => Vec::new(),
        };
        let key = |hash| xxh3_64_with_seed(self.name.as_bytes(), hash);
        hashes.into_iter().map(key).collect()
    }

    /// The number of values that [`Self::push_root_values`] appends.
    pub fn count_root_values(&self) -> usize {
        match &self.kind {
            CovariateKind::Number { .. } => 1,
            CovariateKind::Category { common } => common.len(),
            CovariateKind::Text => 0,
        }
    }

    /// Appends the root's compressed number, or its indicator for each common category. NaN means missing.
    pub fn push_root_values(&self, observed: &Observed, values: &mut Vec<f32>) {
        let covariate = observed.find_covariate(&self.name);
        let root_value = covariate.and_then(|covariate| covariate.root_value);
        match &self.kind {
            CovariateKind::Number { scale } => {
                let number = root_value.and_then(parse_number);
                values.push(number.map_or(f32::NAN, |number| (number / scale).asinh() as f32));
            }
            CovariateKind::Category { common } => {
                let root_hash = root_value.map(hash_category);
                let to_indicator =
                    |&hash| root_hash.map_or(f32::NAN, |root| f32::from(root == hash));
                values.extend(common.iter().map(to_indicator));
            }
            CovariateKind::Text => {}
        }
    }

    /// Writes the features of the observed values. `series` is `None` if the cascades are events.
    pub fn write_value_features(
        &self,
        observed: &Observed,
        series: Option<&CountSeries>,
        writer: &mut FeatureWriter,
    ) {
        let mut covariate = observed
            .find_covariate(&self.name)
            .unwrap_or(ObservedCovariate {
                root_value: None,
                reshare_values: &[],
            });
        let name = &self.name;
        let is_missing = covariate.root_value.is_none();
        writer.push(format_args!("{name}: missing"), f64::from(is_missing));
        if let Some(series) = series {
            if let CovariateKind::Number { scale } = self.kind {
                return write_polled_numeric_features(name, scale, covariate, series, writer);
            }
            // A category or a text is described by its first and its latest value.
            let values = covariate.reshare_values;
            covariate.reshare_values = &values[values.len().saturating_sub(1)..];
        }
        match &self.kind {
            CovariateKind::Number { scale } => {
                write_numeric_features(name, *scale, covariate, observed.window, writer)
            }
            CovariateKind::Category { common } => {
                write_category_features(name, common, covariate, writer)
            }
            CovariateKind::Text => write_text_features(name, covariate, writer),
        }
    }

    pub fn write_history_features(
        &self,
        observed: &Observed,
        history: HistoryView,
        writer: &mut FeatureWriter,
    ) {
        let keys = self.history_keys(observed);
        let mut level = 0.0;
        let mut residual = 0.0;
        let mut log_entry_count = 0.0;
        for &key in &keys {
            let aggregates = history.aggregate_latest(key, MAX_HISTORY_ENTRIES);
            level += aggregates.mean_level(20.0);
            residual += aggregates.mean_residual(20.0);
            log_entry_count += aggregates.entry_count.ln_1p();
        }
        let name = &self.name;
        let key_count = keys.len().max(1) as f64;
        writer.push(format_args!("{name}: level"), level / key_count.sqrt());
        writer.push(
            format_args!("{name}: residual"),
            residual / key_count.sqrt(),
        );
        writer.push(
            format_args!("{name}: familiarity"),
            log_entry_count / key_count,
        );
    }
}

impl CovariateKind {
    pub fn name(&self) -> &'static str {
        match self {
            CovariateKind::Number { .. } => "numbers",
            CovariateKind::Category { .. } => "categories",
            CovariateKind::Text => "text",
        }
    }

    fn from_numbers(numbers: &[f64]) -> CovariateKind {
        let magnitudes = numbers.iter().map(|number| number.abs());
        let mut magnitudes: Vec<f64> = magnitudes.filter(|&magnitude| magnitude > 0.0).collect();
        if magnitudes.is_empty() {
            return CovariateKind::Number { scale: 1.0 };
        }
        magnitudes.sort_by(f64::total_cmp);
        CovariateKind::Number {
            scale: quantile(&magnitudes, TUNING.covariates.linear_quantile),
        }
    }

    fn from_strings(values: &[&str]) -> CovariateKind {
        let tuning = &TUNING.covariates;
        let mut counts = FxHashMap::<u64, usize>::default();
        for value in values {
            *counts.entry(hash_category(value)).or_default() += 1;
        }
        let mean_token_count = mean(values.iter().map(|value| hash_tokens(value).len() as f64));
        let distinct_fraction = counts.len() as f64 / values.len() as f64;
        if mean_token_count >= tuning.min_text_tokens
            && distinct_fraction >= tuning.min_text_distinct_fraction
        {
            return CovariateKind::Text;
        }
        counts.retain(|_, count| *count >= tuning.min_category_count);
        let mut common: Vec<u64> = counts.keys().copied().collect();
        common.sort_by_key(|hash| (std::cmp::Reverse(counts[hash]), *hash));
        common.truncate(tuning.max_categories);
        CovariateKind::Category { common }
    }
}

fn write_numeric_features(
    name: &str,
    scale: f64,
    covariate: ObservedCovariate,
    age: f64,
    writer: &mut FeatureWriter,
) {
    let compress = |value: f64| (value / scale).asinh();
    let root_value = covariate
        .root_value
        .and_then(parse_number)
        .map_or(f64::NAN, compress);
    writer.push(format_args!("{name}: root"), root_value);
    writer.push(
        format_args!("{name}: root squared"),
        root_value * root_value,
    );

    let mut count = 0.0;
    let mut sum = 0.0;
    let mut recent_sum = 0.0;
    let mut compressed_sum = 0.0;
    let mut max = f64::NAN;
    for reshare in covariate.reshare_values {
        let value = parse_number(&reshare.value).unwrap_or(0.0);
        count += 1.0;
        sum += value;
        recent_sum += value * ((reshare.age / age - 1.0) / 0.3).exp();
        compressed_sum += compress(value);
        max = max.max(value);
    }
    writer.push(format_args!("{name}: sum"), compress(sum));
    writer.push(format_args!("{name}: recent sum"), compress(recent_sum));
    writer.push(format_args!("{name}: mean"), compressed_sum / count);
    writer.push(format_args!("{name}: max"), compress(max));
}

/// Writes the latest value of a numeric covariate of count snapshots, and its recent change.
fn write_polled_numeric_features(
    name: &str,
    scale: f64,
    covariate: ObservedCovariate,
    series: &CountSeries,
    writer: &mut FeatureWriter,
) {
    let numbers: Vec<f64> = iter_values(covariate).filter_map(parse_number).collect();
    let compress = |number: f64| (number / scale).asinh();
    let get_lagged = |lag: usize| {
        let number = numbers.iter().nth_back(lag).or(numbers.first());
        number.map_or(f64::NAN, |&number| compress(number))
    };
    let latest = get_lagged(0);
    writer.push(format_args!("{name}: first"), get_lagged(numbers.len()));
    writer.push(format_args!("{name}: latest"), latest);
    writer.push(format_args!("{name}: latest squared"), latest * latest);
    writer.push(
        format_args!("{name}: weighted latest"),
        series.recency_weight * latest,
    );
    writer.push(
        format_args!("{name}: latest over count"),
        latest - series.log_size,
    );
    for lag in [1, 2, 4, 8] {
        writer.push(
            format_args!("{name}: change {lag}"),
            latest - get_lagged(lag),
        );
    }
    let find_extreme =
        |select: fn(f64, f64) -> f64| compress(numbers.iter().copied().fold(f64::NAN, select));
    writer.push(
        format_args!("{name}: above min"),
        latest - find_extreme(f64::min),
    );
    writer.push(
        format_args!("{name}: below max"),
        find_extreme(f64::max) - latest,
    );
}

fn write_category_features(
    name: &str,
    common: &[u64],
    covariate: ObservedCovariate,
    writer: &mut FeatureWriter,
) {
    let root_value = covariate.root_value.map(hash_category);
    let category_of = |reshare: &ReshareValue| hash_category(&reshare.value);
    let reshare_values: Vec<u64> = covariate.reshare_values.iter().map(category_of).collect();
    for (category_index, &hash) in common.iter().enumerate() {
        let is_root = root_value.map_or(f64::NAN, |root| f64::from(root == hash));
        let count = reshare_values
            .iter()
            .filter(|&&other| other == hash)
            .count();
        let fraction = count as f64 / (reshare_values.len() + 1) as f64;
        writer.push(format_args!("{name}: root is {category_index}"), is_root);
        writer.push(format_args!("{name}: share of {category_index}"), fraction);
    }
}

fn write_text_features(name: &str, covariate: ObservedCovariate, writer: &mut FeatureWriter) {
    let log_length = |text: &str| (text.nfc().count() as f64).ln_1p();
    let root_value = covariate.root_value.map_or(f64::NAN, log_length);
    let reshare_values = covariate
        .reshare_values
        .iter()
        .map(|reshare| &*reshare.value);
    let mean_length = mean(reshare_values.clone().map(log_length));
    writer.push(format_args!("{name}: root length"), root_value);
    writer.push(format_args!("{name}: mean length"), mean_length);
    for (marker, spellings) in TEXT_MARKERS {
        let log_count = |text: &str| {
            let counts = spellings.iter().map(|marker| text.matches(marker).count());
            (counts.sum::<usize>() as f64).ln_1p()
        };
        let root_count = covariate.root_value.map_or(f64::NAN, log_count);
        let mean_reshare_count = mean(reshare_values.clone().map(log_count));
        writer.push(format_args!("{name}: root {marker}"), root_count);
        writer.push(format_args!("{name}: mean {marker}"), mean_reshare_count);
    }
}
