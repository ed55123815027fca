//! Parsing of numbers with a decimal point or a decimal comma.

use crate::error::{ensure, message};
use crate::{Error, Result};

/// The typographic minus sign, which spreadsheets write in some locales.
const MINUS_SIGN: char = '\u{2212}';
/// A point and 15 digits, which a 64-bit float represents exactly.
const MAX_SHORT_DECIMAL_LENGTH: usize = 16;
const POWERS_OF_TEN: [f64; MAX_SHORT_DECIMAL_LENGTH] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];

/// Parses a finite number that has a decimal point or no fraction.
pub fn parse_number(text: &str) -> Result<f64> {
    match text.trim().parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err(Error::Invalid(message!(
            "{} is not a finite number",
            quoted_value(text)
        ))),
    }
}

/// Parses a finite number with its commas removed. Unlike [`parse_number`], it is cheap on failure.
pub fn try_parse_with_commas(text: &str) -> Option<f64> {
    let number: f64 = match text.parse() {
        Ok(number) => number,
        Err(_) if text.contains(',') => text.replace(',', "").trim().parse().ok()?,
        Err(_) => return None,
    };
    number.is_finite().then_some(number)
}

/// Converts `count` to an integer. Fails if it is negative or has a fraction.
pub fn validate_count(count: f64) -> Result<u64> {
    ensure!(
        count >= 0.0 && count.fract() == 0.0,
        "the count {} is not a non-negative integer",
        value(count)
    );
    Ok(count as u64)
}

/// Parses the numbers of one input, and requires them all to use the same decimal mark.
#[derive(Clone, Default)]
pub struct NumberParser {
    /// Whether a comma is known to be a decimal mark, as in a file that is delimited by semicolons.
    is_comma_decimal: bool,
    has_decimal_comma: bool,
    /// Whether a number such as `1.234` was parsed, whose point could be a thousands separator.
    has_ambiguous_point: bool,
}

impl NumberParser {
    pub fn new(is_comma_decimal: bool) -> NumberParser {
        NumberParser {
            is_comma_decimal,
            ..NumberParser::default()
        }
    }

    #[inline(always)]
    pub fn parse(&mut self, text: &str) -> Result<f64> {
        match parse_short_decimal(text) {
            Some(number) if !self.has_decimal_comma => {
                self.has_ambiguous_point |= could_be_thousands_separator(text, b'.');
                Ok(number)
            }
            _ => self.parse_any_spelling(text),
        }
    }

    /// The general case of [`parse`](Self::parse).
    fn parse_any_spelling(&mut self, text: &str) -> Result<f64> {
        let with_point = text.parse().ok().filter(|number: &f64| number.is_finite());
        if let Some(number) = with_point
            && !self.has_decimal_comma
        {
            self.has_ambiguous_point |= could_be_thousands_separator(text, b'.');
            return Ok(number);
        }
        if let Some(magnitude) = text.strip_prefix(MINUS_SIGN) {
            return self.parse(&format!("-{magnitude}"));
        }
        let has_comma = with_point.is_none() && text.contains(',');
        let number = match with_point {
            Some(number) => number,
            // The fallback always fails. It makes the error quote the original text.
            None => parse_number(&text.replacen(',', ".", 1)).or_else(|_| parse_number(text))?,
        };
        let is_comma_decimal = self.is_comma_decimal || self.has_decimal_comma;
        let is_comma_ambiguous = !is_comma_decimal && could_be_thousands_separator(text, b',');
        self.has_decimal_comma |= has_comma && !is_comma_ambiguous;
        self.has_ambiguous_point |= could_be_thousands_separator(text, b'.');
        let is_point_ambiguous = self.has_decimal_comma && self.has_ambiguous_point;
        ensure!(
            !is_comma_ambiguous && !is_point_ambiguous,
            "{} is ambiguous in this input; write numbers with one decimal mark and no thousands separator",
            quoted_value(text)
        );
        Ok(number)
    }
}

/// Parses up to [`MAX_SHORT_DECIMAL_LENGTH`] characters that are digits and at most one inner point. With
/// a point, the digits and the power of ten are exact, so the quotient is rounded as by `str::parse`.
#[inline(always)]
fn parse_short_decimal(text: &str) -> Option<f64> {
    if text.is_empty() || text.len() > MAX_SHORT_DECIMAL_LENGTH {
        return None;
    }
    // A unix time starts with at least eight digits.
    let leading_digits = text.as_bytes().first_chunk().and_then(parse_eight_digits);
    let (mut significand, start) = leading_digits.map_or((0, 0), |value| (value, 8));
    let mut fraction_length = 0;
    for index in start..text.len() {
        let byte = text.as_bytes()[index];
        if byte.is_ascii_digit() {
            significand = 10 * significand + i64::from(byte - b'0');
        } else if byte == b'.' && fraction_length == 0 && index + 1 < text.len() {
            fraction_length = text.len() - index - 1;
        } else {
            return None;
        }
    }
    Some(significand as f64 / POWERS_OF_TEN[fraction_length])
}

/// Parses eight digits as one integer, by adding adjacent digits, then pairs, then groups of four.
#[inline(always)]
fn parse_eight_digits(bytes: &[u8; 8]) -> Option<i64> {
    let digits = u64::from_le_bytes(*bytes) ^ u64::from_le_bytes([b'0'; 8]);
    // Adding 0x76 sets the high bit of a byte that is greater than 9.
    let overflows = digits | digits.wrapping_add(u64::from_le_bytes([0x76; 8]));
    if overflows & u64::from_le_bytes([0x80; 8]) != 0 {
        return None;
    }
    let pairs = (10 * digits + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let groups = (100 * pairs + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((10_000 * groups + (groups >> 32)) & 0xffff_ffff) as i64)
}

/// Whether `text` consists of one to three digits, `mark`, and three more digits.
#[inline(always)]
fn could_be_thousands_separator(text: &str, mark: u8) -> bool {
    let bytes = text.as_bytes();
    match bytes.strip_prefix(b"-").unwrap_or(bytes) {
        [leading @ .., separator, _, _, _] => {
            *separator == mark && (1..=3).contains(&leading.len()) && leading[0] != b'0'
        }
        _ => false,
    }
}
