//! User-specified bounds on the parameters of a fit.

use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use super::layout::ParameterLayout;
use crate::error::{ensure, message};
use crate::optimize::Interval;
use crate::{Error, Result};

/// A closed range that constrains a parameter of a fit.
///
/// A bound parses from text such as `decay=0.5..4`, `exponent=1..` or `weight[a,b]=0`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// The parameter's [name](super::Estimate::name). Without brackets, it matches every element of
    /// that name.
    pub parameter: String,
    /// The lower bound. If `−∞`, the default lower bound applies.
    pub low: f64,
    /// The upper bound. If `∞`, the default upper bound applies.
    pub high: f64,
}

impl FromStr for Bound {
    type Err = Error;

    fn from_str(text: &str) -> Result<Bound> {
        let malformed = || {
            Error::Invalid(message!(
                "{} must have the form NAME=VALUE or NAME=LOW..HIGH, got \"{}\"",
                parameter("bounds"),
                value(text)
            ))
        };
        let (parameter, range) = text.rsplit_once('=').ok_or_else(malformed)?;
        let (low, high) = range.split_once("..").unwrap_or((range, range));
        let parse_end = |number: &str, open_value: f64| match number.trim() {
            "" if range.contains("..") => Ok(open_value),
            number => number.parse().map_err(|_| malformed()),
        };
        Ok(Bound {
            parameter: parameter.trim().into(),
            low: parse_end(low, f64::NEG_INFINITY)?,
            high: parse_end(high, f64::INFINITY)?,
        })
    }
}

/// Returns the `defaults`, overridden by the user's `bounds`.
pub(super) fn apply_bounds(
    defaults: &[Interval],
    bounds: &[Bound],
    layout: &ParameterLayout,
    dimension_names: &[String],
) -> Result<Vec<Interval>> {
    let mut limits = defaults.to_vec();
    if bounds.is_empty() {
        return Ok(limits);
    }
    let format_name = |index: usize| layout.format_name(index, dimension_names);
    let names = &Vec::from_iter((0..layout.len()).map(format_name));
    for bound in bounds {
        let requested_name = normalise_name(&bound.parameter);
        let is_match = |&index: &usize| {
            base_name(&names[index]) == requested_name
                || normalise_name(&names[index]) == requested_name
        };
        let matching_indices: Vec<usize> = (0..names.len()).filter(is_match).collect();
        if matching_indices.is_empty() {
            return Err(unknown_parameter_error(&bound.parameter, names));
        }
        for index in matching_indices {
            limits[index] = bound.resolve(defaults[index]);
            validate_limits(limits[index], index, layout, bound)?;
        }
    }
    Ok(limits)
}

impl Bound {
    /// The interval of this bound, with each open end taken from `default`.
    fn resolve(&self, default: Interval) -> Interval {
        let is_open_below = self.low == f64::NEG_INFINITY;
        let is_open_above = self.high == f64::INFINITY;
        Interval {
            low: if is_open_below {
                default.low.min(self.high)
            } else {
                self.low
            },
            high: if is_open_above {
                default.high.max(self.low)
            } else {
                self.high
            },
        }
    }
}

fn validate_limits(
    limits: Interval,
    index: usize,
    layout: &ParameterLayout,
    bound: &Bound,
) -> Result<()> {
    let Bound {
        parameter: name,
        low,
        high,
    } = bound;
    let range = format!("{low}..{high}");
    ensure!(
        limits.low <= limits.high && limits.low.is_finite(),
        "{} of {name} must be numbers with LOW <= HIGH, got {}",
        parameter("bounds"),
        value(&range)
    );
    ensure!(
        limits.low > 0.0 || !layout.shape.contains(&index),
        "{} of {name} must be positive, got {}; write ..HIGH for the default lower bound",
        parameter("bounds"),
        value(&range)
    );
    ensure!(
        limits.low >= 0.0 || layout.mark_effect.contains(&index),
        "{} of {name} must not be negative, got {}",
        parameter("bounds"),
        value(&range)
    );
    Ok(())
}

/// Converts `name` to Unicode NFC and removes its whitespace.
fn normalise_name(name: &str) -> String {
    name.nfc()
        .filter(|character| !character.is_whitespace())
        .collect()
}

fn unknown_parameter_error(name: &str, names: &[String]) -> Error {
    let kinds = names.chunk_by(|a, b| base_name(a) == base_name(b));
    let examples: Vec<&str> = kinds.map(|kind| kind[0].as_str()).collect();
    Error::Invalid(message!(
        "{} refers to the unknown parameter \"{}\"; this fit has parameters such as {}",
        parameter("bounds"),
        value(name),
        text(examples.join(", "))
    ))
}

/// The part of `name` before its brackets.
fn base_name(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}
