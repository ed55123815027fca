//! Forecasts as named columns, which all front ends share.

use super::{Evaluation, Forecast, Growth};
use crate::Result;
use crate::cascade::live::{Distribution, Effect, Explanation, LeadingEffects};
use crate::error::ensure;
use crate::validate::validate_non_negative;

/// The optional columns of a forecast table.
#[derive(Clone, Debug, Default)]
pub struct ColumnOptions {
    /// For each size N, the column `reach_N` is the probability of at least N reshares in total by the
    /// horizon.
    pub reach: Vec<f64>,
    /// For each level Q, the column `quantile_Q` is that quantile of the increment.
    pub quantiles: Vec<f64>,
    /// Whether to add the contributions of each explanation, as `from_base`, `from_timing` and so on.
    pub explain: bool,
}

/// A named column with one value for each forecast. NaN means missing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// The name of the column.
    pub name: String,
    /// The values, in the order of the forecasts.
    pub values: Vec<f64>,
}

/// A named column with one text for each forecast.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextColumn {
    /// The name of the column.
    pub name: &'static str,
    /// The texts, in the order of the forecasts.
    pub values: Vec<String>,
}

type ContributionGetter = fn(&Explanation) -> f64;

const EXPLANATION_COLUMNS: [(&str, ContributionGetter); 6] = [
    ("from_base", |explanation| explanation.base),
    ("from_timing", |explanation| explanation.timing),
    ("from_tree", |explanation| explanation.tree),
    ("from_calendar", |explanation| explanation.calendar),
    ("from_users", |explanation| explanation.users),
    ("from_covariates", |explanation| explanation.covariates),
];

impl ColumnOptions {
    /// Fails if a size in `reach` is negative, or a level in `quantiles` is not between 0 and 1.
    pub fn check(&self) -> Result<()> {
        for &size in &self.reach {
            validate_non_negative("reach", size)?;
        }
        for &level in &self.quantiles {
            ensure!(
                0.0 < level && level < 1.0,
                "{} must lie strictly between 0 and 1, such as 0.9, got {}",
                parameter("quantiles"),
                value(level)
            );
        }
        Ok(())
    }
}

fn get_growth(forecast: &Forecast) -> Option<&Growth> {
    forecast.growth.as_ref()
}

fn get_distribution(forecast: &Forecast) -> Option<&Distribution> {
    get_growth(forecast)?.distribution.as_ref()
}

/// Returns the columns `age`, `horizon`, `observed`, `increment`, `mean`, `low` and `high`, followed by
/// those that `options` requests. Front ends append the [`forecast_text_columns`].
pub fn forecast_columns(forecasts: &[Forecast], options: &ColumnOptions) -> Result<Vec<Column>> {
    options.check()?;
    let mut columns = Vec::new();
    let mut add_column = |name: &str, value: &dyn Fn(&Forecast) -> Option<f64>| {
        let values = forecasts.iter().map(|row| value(row).unwrap_or(f64::NAN));
        columns.push(Column {
            name: name.into(),
            values: values.collect(),
        });
    };
    add_column("age", &|row| Some(row.age));
    add_column("horizon", &|row| Some(row.horizon));
    add_column("observed", &|row| Some(row.observed as f64));
    add_column("increment", &|row| Some(get_growth(row)?.increment));
    add_column("mean", &|row| Some(get_distribution(row)?.mean()));
    add_column("low", &|row| Some(get_growth(row)?.low));
    add_column("high", &|row| Some(get_growth(row)?.high));
    for &size in &options.reach {
        add_column(&format!("reach_{size}"), &|row| row.reach_probability(size));
    }
    for &level in &options.quantiles {
        add_column(&format!("quantile_{level}"), &|row| {
            Some(get_distribution(row)?.quantile(level))
        });
    }
    if options.explain {
        for (name, get_contribution) in EXPLANATION_COLUMNS {
            add_column(name, &|row| {
                get_growth(row)?.explanation.as_ref().map(get_contribution)
            });
        }
    }
    Ok(columns)
}

/// Returns the columns `leading_features` and `leading_covariates` if `options` requests explanations, and
/// then `status`. Effects are written like `followers +1.25; topic -0.40`.
pub fn forecast_text_columns(forecasts: &[Forecast], options: &ColumnOptions) -> Vec<TextColumn> {
    let create_column = |name, format: &dyn Fn(&Forecast) -> String| TextColumn {
        name,
        values: forecasts.iter().map(format).collect(),
    };
    let format_effects = |row: &Forecast, select: fn(&LeadingEffects) -> &[Effect]| {
        let leading = get_growth(row).and_then(|growth| growth.leading_effects.as_ref());
        let effects = leading.into_iter().flat_map(select);
        let texts = effects.map(|effect| format!("{} {:+.2}", effect.name, effect.value));
        Vec::from_iter(texts).join("; ")
    };
    let mut columns = Vec::new();
    if options.explain {
        columns.push(create_column("leading_features", &|row| {
            format_effects(row, |leading| &leading.features)
        }));
        columns.push(create_column("leading_covariates", &|row| {
            format_effects(row, |leading| &leading.covariates)
        }));
    }
    columns.push(create_column("status", &|row| row.status.name().into()));
    columns
}

impl Evaluation {
    /// Returns the default [`forecast_columns`] of the scored cascades, followed by their `actual`
    /// increments.
    pub fn columns(&self) -> Result<Vec<Column>> {
        let outcomes = self.details.iter();
        let forecasts: Vec<Forecast> = outcomes
            .clone()
            .map(|outcome| outcome.forecast.clone())
            .collect();
        let mut columns = forecast_columns(&forecasts, &ColumnOptions::default())?;
        columns.push(Column {
            name: "actual".into(),
            values: outcomes.map(|outcome| outcome.actual).collect(),
        });
        Ok(columns)
    }
}
