//! Local time, on which seasonality is periodic.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::levels::{level_at, split_by_level};
use crate::error::message;
use crate::{Error, Result};

/// Changes of the UTC offset are tabulated from 1970 until this unix time, in 2200.
const LAST_TABULATED_SECOND: i64 = 7_258_118_400;

/// The mapping from times to local times. The default is the identity, which is UTC.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LocalClock(Option<Arc<OffsetTable>>);

#[derive(Debug, PartialEq)]
struct OffsetTable {
    time_zone: String,
    /// The times at which the offset changes, in ascending order.
    changes: Vec<f64>,
    /// The UTC offset before the first change, and after each.
    offsets: Vec<f64>,
}

impl LocalClock {
    pub const UTC: LocalClock = LocalClock(None);

    /// The clock of `time_zone`, an IANA name or a UTC offset, for unix times in units of `unit`
    /// seconds.
    pub fn new(time_zone: &str, unit: f64) -> Result<LocalClock> {
        let parser = jiff::fmt::temporal::DateTimeParser::new();
        let zone: TimeZone = parser.parse_time_zone(time_zone).map_err(|_| {
            Error::Invalid(message!(
                "{} must be an IANA name such as Europe/Paris or a UTC offset, got {}",
                parameter("time_zone"),
                quoted_value(time_zone)
            ))
        })?;
        let mut changes = Vec::new();
        let mut offsets = vec![f64::from(zone.to_offset(Timestamp::UNIX_EPOCH).seconds()) / unit];
        for transition in zone.following(Timestamp::UNIX_EPOCH) {
            let second = transition.timestamp().as_second();
            if second > LAST_TABULATED_SECOND {
                break;
            }
            changes.push(second as f64 / unit);
            offsets.push(f64::from(transition.offset().seconds()) / unit);
        }
        Ok(LocalClock(Some(Arc::new(OffsetTable {
            time_zone: time_zone.into(),
            changes,
            offsets,
        }))))
    }

    /// The name of the time zone, or `None` for UTC.
    pub fn time_zone(&self) -> Option<&str> {
        Some(&self.0.as_ref()?.time_zone)
    }

    #[inline]
    pub fn to_local(&self, time: f64) -> f64 {
        match &self.0 {
            Some(table) => time + table.offsets[level_at(&table.changes, time)],
            None => time,
        }
    }

    /// Splits `span` where the offset changes, and yields each part in local time.
    pub fn split_to_local(&self, span: Range<f64>) -> impl Iterator<Item = Range<f64>> {
        let (changes, offsets): (&[f64], &[f64]) = match &self.0 {
            Some(table) => (&table.changes, &table.offsets),
            None => (&[], &[0.0]),
        };
        split_by_level(changes, span)
            .map(|(index, part)| part.start + offsets[index]..part.end + offsets[index])
    }
}
