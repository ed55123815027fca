//! Rows that do not stand for exactly one event: counts of events, and sequences without events.

use indexmap::IndexMap;

use super::log::EventLog;
use crate::error::{ensure, message};
use crate::table::roles::{EVENT_COUNT, SEQUENCE, TIME};
use crate::table::{Origin, Row, to_nfc};
use crate::{Result, limits};

/// Memory for one event of a log, with spare capacity.
const BYTES_PER_EVENT: usize = 64;

/// What the rows say about the observation, apart from its events.
#[derive(Default)]
pub struct RowCounts {
    event_count: usize,
    /// The earliest and the latest time that has a count.
    span: Option<[f64; 2]>,
    /// The sequences that a row without events names, each with its first row that has no time.
    declared_sequences: IndexMap<String, Option<(Origin, u64)>>,
}

impl RowCounts {
    /// The number of events that `row` stands for. It is 0 if the row has a sequence but no time.
    #[inline(always)]
    pub fn read_count(&mut self, row: &mut Row) -> Result<usize> {
        if row.optional_cell(TIME).is_none() && row.optional_cell(SEQUENCE).is_some() {
            let location = self.declare_sequence(row)?;
            location.get_or_insert_with(|| (row.origin.clone(), row.position));
            return Ok(0);
        }
        if row.has_column(EVENT_COUNT) {
            return self.read_count_column(row);
        }
        Ok(1)
    }

    fn declare_sequence(&mut self, row: &Row) -> Result<&mut Option<(Origin, u64)>> {
        let name = to_nfc(&row.read_id(SEQUENCE)?);
        Ok(self.declared_sequences.entry(name).or_default())
    }

    fn read_count_column(&mut self, row: &mut Row) -> Result<usize> {
        let count = row.read_number(EVENT_COUNT)?;
        let validate_count = || {
            ensure!(
                count >= 0.0 && count.fract() == 0.0,
                "the number of events must be a non-negative integer, got {}",
                value(count)
            );
            ensure!(
                self.event_count as f64 + count <= limits::EVENTS as f64,
                Limit: "the count {} brings the total above the limit of {} events",
                value(count),
                text(limits::EVENTS)
            );
            limits::check_allocation(count as usize * BYTES_PER_EVENT)
        };
        validate_count().map_err(|error| row.with_column_context(EVENT_COUNT, error))?;
        let time = row.read_time(TIME)?.value;
        if row.has_column(SEQUENCE) {
            self.declare_sequence(row)?;
        } else {
            let [first, last] = self.span.unwrap_or([time; 2]);
            self.span = Some([first.min(time), last.max(time)]);
        }
        self.event_count += count as usize;
        Ok(count as usize)
    }

    /// Sets the span and the empty sequences of `log`. A missing time in a sequence that has events
    /// is an error.
    pub fn apply(mut self, log: &mut EventLog) -> Result<()> {
        for name in &log.sequences.names {
            if let Some(Some((origin, position))) = self.declared_sequences.swap_remove(name) {
                let message = message!(
                    "column {}: the value is missing, but the sequence {} has events",
                    field(TIME.key),
                    quoted_value(name)
                );
                return Err(origin.error_at(position, message));
            }
        }
        log.empty_sequences = self.declared_sequences.into_keys().collect();
        log.empty_sequences.sort();
        log.counted_span = self.span;
        Ok(())
    }
}
