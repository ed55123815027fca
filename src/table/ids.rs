//! Missing-value markers and the normalisation of ids.

use std::borrow::Cow;

use super::cell::Cell;
use crate::Result;
use crate::error::ensure;

/// The text that data frames, spreadsheets and databases write for a missing value.
const MISSING_MARKERS: [&str; 10] = [
    "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N",
];

/// The text that replaces a cell which a spreadsheet could not evaluate, such as the user name `-bo`.
const SPREADSHEET_ERRORS: [&str; 5] = ["#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!"];

/// Spreadsheets round a number from this magnitude when they write it in scientific notation. Smaller
/// numbers in that notation, such as R's `1e+05`, are exact.
const MIN_ROUNDED_ID: f64 = 1e11;

#[inline]
pub fn is_missing_marker(text: &str) -> bool {
    MISSING_MARKERS.contains(&text)
}

/// Removes the `.0` that a data frame appends to integer ids in a column with missing values.
#[inline]
pub fn strip_zero_fraction(id: &str) -> &str {
    match id.strip_suffix(".0") {
        Some(integer) if integer.parse::<i128>().is_ok() => integer,
        _ => id,
    }
}

/// The text of an id. Fails if it was rounded to a floating-point number, which merges distinct ids.
#[inline(always)]
pub fn format_id<'a>(cell: &Cell<'a>) -> Result<Cow<'a, str>> {
    match *cell {
        Cell::Text(text) if !could_be_float(text) && !is_spreadsheet_error(text) => Ok(text.into()),
        _ => validate_and_format_id(cell),
    }
}

/// The general case of [`format_id`].
fn validate_and_format_id<'a>(cell: &Cell<'a>) -> Result<Cow<'a, str>> {
    let has_lost_digits = match *cell {
        Cell::Text(text) => is_rounded_integer(text),
        Cell::Float {
            value,
            significand_bits,
        } => exceeds_precision(value, significand_bits),
        _ => false,
    };
    ensure!(
        !has_lost_digits,
        "the id {} has lost digits as a floating-point number; read and export ids as text or integers",
        value(cell.to_text())
    );
    ensure!(
        !matches!(cell, Cell::Text(text) if is_spreadsheet_error(text)),
        "{} is a spreadsheet's error value, which has replaced an id; import ids as text",
        value(cell.to_text())
    );
    Ok(cell.to_text())
}

#[inline]
fn is_spreadsheet_error(text: &str) -> bool {
    text.as_bytes().first() == Some(&b'#') && SPREADSHEET_ERRORS.contains(&text)
}

/// Whether `text` starts like `1.72455E+18` or ends like `12.0`. A hexadecimal id such as `12e45` has neither
/// a decimal mark nor a sign.
#[inline(always)]
fn could_be_float(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'1'..=b'9', b'.' | b',', ..] | [b'1'..=b'9', b'e' | b'E', b'+', ..] | [.., b'.', b'0']
    )
}

/// Whether `text` is a large integer that was written as a float.
#[inline]
fn is_rounded_integer(text: &str) -> bool {
    if !could_be_float(text) {
        return false;
    }
    let Ok(value) = text.replacen(',', ".", 1).parse::<f64>() else {
        return false;
    };
    let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
    let digit_count = mantissa.bytes().filter(u8::is_ascii_digit).count();
    exceeds_precision(value, f64::MANTISSA_DIGITS)
        || (value >= MIN_ROUNDED_ID && value.log10() >= digit_count as f64)
}

/// The id of a user or a parent, or `None` if the cell is a missing-value marker.
#[inline]
pub fn normalize_user_id<'a>(cell: &Cell<'a>) -> Result<Option<Cow<'a, str>>> {
    Ok(match *cell {
        Cell::Text(text) if is_missing_marker(text) => None,
        Cell::Text(text) if !is_rounded_integer(text) && !is_spreadsheet_error(text) => {
            Some(strip_zero_fraction(text).into())
        }
        _ => Some(format_id(cell)?),
    })
}

/// Whether a float type with `significand_bits` cannot represent every integer as large as `value`.
pub fn exceeds_precision(value: f64, significand_bits: u32) -> bool {
    value.abs() >= 2.0_f64.powi(significand_bits as i32)
}
