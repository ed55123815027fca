//! One typed value of a table.

use std::borrow::Cow;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::SignedDuration;
use jiff::civil::DateTime;

pub(super) const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;
pub(super) const NANOSECONDS_PER_DAY: i128 = 86_400 * NANOSECONDS_PER_SECOND;

/// One value of a table, before a reader interprets it as an id, a number, a time or text.
///
/// Every field of a delimited file is [`Text`](Cell::Text). `Null`, NaN, blank text and an empty list
/// are all read as an empty field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// Read as `true` or `false` in text, and as 1 or 0 in numbers.
    Boolean(bool),
    /// An integer of any width. As an id, it retains all of its digits.
    Integer(i128),
    /// A floating-point number. As an id, 12.0 is `12`.
    Float {
        /// The value, widened to 64 bits.
        value: f64,
        /// The precision of the original type, such as [`f32::MANTISSA_DIGITS`]. An id or a time that is
        /// too large for this precision is rejected.
        significand_bits: u32,
    },
    /// Text, which is parsed like a field of a file.
    Text(&'a str),
    /// A calendar date, in days since 1970-01-01.
    Date(i32),
    /// An instant, in nanoseconds since the unix epoch.
    Timestamp(i128),
    /// A date and time in [`ReadOptions::time_zone`](super::ReadOptions::time_zone), in nanoseconds
    /// since 1970-01-01T00:00.
    LocalTimestamp(i128),
    /// A time of day, in nanoseconds since midnight. It is combined with the column `date`.
    TimeOfDay(i128),
    /// An elapsed time, in nanoseconds.
    Duration(i128),
    /// The words of a document, or the entities of a record.
    List(Vec<Cell<'a>>),
}

impl<'a> Cell<'a> {
    /// Whether the cell is equivalent to an empty field. Text must already be trimmed.
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Cell::Text(text) => text.is_empty(),
            _ => self.is_empty_value(),
        }
    }

    /// Not inlined, so that [`is_empty`](Self::is_empty) is one comparison for text.
    #[inline(never)]
    fn is_empty_value(&self) -> bool {
        match self {
            Cell::Null => true,
            Cell::Float { value, .. } => value.is_nan(),
            Cell::List(items) => items.iter().all(|item| item.to_text().trim().is_empty()),
            _ => false,
        }
    }

    /// Whether the cell has a date, time or duration type.
    pub(crate) fn is_temporal(&self) -> bool {
        use Cell::{Date, Duration, LocalTimestamp, TimeOfDay, Timestamp};
        matches!(
            self,
            Date(_) | Timestamp(_) | LocalTimestamp(_) | TimeOfDay(_) | Duration(_)
        )
    }

    /// The text that a delimited file would have for this cell.
    #[inline]
    pub(crate) fn to_text(&self) -> Cow<'a, str> {
        match *self {
            Cell::Text(text) => text.into(),
            _ => self.format_value().into(),
        }
    }

    fn format_value(&self) -> String {
        let format_datetime = |nanoseconds: i128, format: fn(DateTime) -> String| {
            to_civil_datetime(nanoseconds).map_or_else(|| format!("{nanoseconds} ns"), format)
        };
        match *self {
            Cell::Null => String::new(),
            Cell::Boolean(flag) => flag.to_string(),
            Cell::Integer(integer) => integer.to_string(),
            Cell::Float { value, .. } if value.is_nan() => String::new(),
            // Adding zero turns -0 into 0.
            Cell::Float {
                value,
                significand_bits,
            } if significand_bits <= f32::MANTISSA_DIGITS => (value as f32 + 0.0).to_string(),
            Cell::Float { value, .. } => (value + 0.0).to_string(),
            Cell::Text(text) => text.into(),
            Cell::Date(days) => format_datetime(i128::from(days) * NANOSECONDS_PER_DAY, |local| {
                local.date().to_string()
            }),
            Cell::Timestamp(nanoseconds) => format_datetime(nanoseconds, |utc| format!("{utc}Z")),
            Cell::LocalTimestamp(nanoseconds) => {
                format_datetime(nanoseconds, |local| local.to_string())
            }
            Cell::TimeOfDay(nanoseconds) => {
                format_datetime(nanoseconds, |local| local.time().to_string())
            }
            Cell::Duration(nanoseconds) => to_seconds(nanoseconds).to_string(),
            Cell::List(ref items) => {
                let texts: Vec<Cow<str>> = items.iter().map(Cell::to_text).collect();
                texts.join(" ").trim().into()
            }
        }
    }
}

/// The civil date and time at `nanoseconds` after 1970-01-01T00:00. `None` outside the years ±9999.
pub(super) fn to_civil_datetime(nanoseconds: i128) -> Option<DateTime> {
    let seconds = i64::try_from(nanoseconds / NANOSECONDS_PER_SECOND).ok()?;
    let elapsed = SignedDuration::new(seconds, (nanoseconds % NANOSECONDS_PER_SECOND) as i32);
    jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0)
        .checked_add(elapsed)
        .ok()
}

/// Converts a duration to seconds. Up to 104 days, the result is correctly rounded, like parsed text.
pub(super) fn to_seconds(nanoseconds: i128) -> f64 {
    if nanoseconds.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        return nanoseconds as f64 / 1e9;
    }
    let seconds = nanoseconds / NANOSECONDS_PER_SECOND;
    seconds as f64 + (nanoseconds % NANOSECONDS_PER_SECOND) as f64 / 1e9
}

/// A Rust value that can be an element of a [`Column`](super::Column).
pub trait ToCell {
    /// Converts the value to a cell, which may borrow from it.
    fn to_cell(&self) -> Cell<'_>;
}

/// Implements [`ToCell`] for each type, given an expression of a reference to the value.
macro_rules! implement_to_cell {
    ($($($element:ty),+ => |$value:ident| $cell:expr;)+) => {$($(
        impl ToCell for $element {
            fn to_cell(&self) -> Cell<'_> {
                let $value = self;
                $cell
            }
        }
    )+)+};
}

implement_to_cell! {
    Cell<'_> => |cell| cell.clone();
    bool => |flag| Cell::Boolean(*flag);
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |integer| Cell::Integer(*integer as i128);
    f32 => |float| Cell::Float { value: f64::from(*float), significand_bits: f32::MANTISSA_DIGITS };
    f64 => |float| Cell::Float { value: *float, significand_bits: f64::MANTISSA_DIGITS };
    str, String => |text| Cell::Text(text);
    Duration => |duration| Cell::Duration(duration.as_nanos() as i128);
    SystemTime => |time| Cell::Timestamp(match time.duration_since(UNIX_EPOCH) {
        Ok(after_epoch) => after_epoch.as_nanos() as i128,
        Err(before_epoch) => -(before_epoch.duration().as_nanos() as i128),
    });
}

impl<T: ToCell + ?Sized> ToCell for &T {
    fn to_cell(&self) -> Cell<'_> {
        T::to_cell(self)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    fn to_cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::to_cell)
    }
}

impl<T: ToCell> ToCell for Vec<T> {
    fn to_cell(&self) -> Cell<'_> {
        Cell::List(self.iter().map(T::to_cell).collect())
    }
}
