//! Argument validation that the Hawkes modules share.

use crate::error::{ensure, message};
use crate::{Error, Result};

/// Fails unless `number` is finite. `name` is the parameter to report.
pub(super) fn validate_finite_scalar(name: &str, number: f64) -> Result<()> {
    ensure!(
        number.is_finite(),
        "{} must be finite, got {}",
        parameter(name),
        value(number)
    );
    Ok(())
}

/// Fails unless the coverage probability `level` is in the open interval from 0 to 1.
pub(super) fn validate_level(level: f64) -> Result<()> {
    ensure!(
        level > 0.0 && level < 1.0,
        "{} must be strictly between 0 and 1, got {}",
        parameter("level"),
        value(level)
    );
    Ok(())
}

/// Applies `validate` to each element of the array parameter `name`, and adds the index to its
/// error.
pub(super) fn validate_elements(
    name: &str,
    values: &[f64],
    validate: impl Fn(&str, f64) -> Result<()>,
) -> Result<()> {
    for (element_index, &element) in values.iter().enumerate() {
        validate(name, element).map_err(|error| {
            Error::Invalid(message!(
                "{} at index {}",
                nested(&error.to_message()),
                index(element_index)
            ))
        })?;
    }
    Ok(())
}

/// Fails at the first element of the array parameter `name` that is less than its predecessor.
pub(super) fn validate_sorted(name: &str, values: &[f64]) -> Result<()> {
    match values
        .array_windows()
        .position(|[previous, next]| next < previous)
    {
        Some(previous_index) => Err(Error::Invalid(message!(
            "{} must be non-decreasing, got {} at index {} after {}",
            parameter(name),
            value(values[previous_index + 1]),
            index(previous_index + 1),
            text(values[previous_index])
        ))),
        None => Ok(()),
    }
}

/// Fails unless each of `gaps` has a finite start that is less than its finite end.
pub(super) fn validate_gaps(gaps: &[[f64; 2]]) -> Result<()> {
    for (gap_index, &[start, end]) in gaps.iter().enumerate() {
        ensure!(
            start.is_finite() && end.is_finite() && start < end,
            "{} must each have a finite start before a finite end, got {} at index {}",
            parameter("gaps"),
            value(format!("{start}..{end}")),
            index(gap_index)
        );
    }
    Ok(())
}
