//! Builds the [`EventRecord`] of events for a given process, and validates that the two are
//! compatible.

use super::{EventRecord, RecordSpec};
use crate::Result;
use crate::error::ensure;
use crate::hawkes::{Events, Hawkes, MarkLaw};

impl Hawkes {
    /// Builds the record of `events` for this process. Infers the resolution unless `events`
    /// specify one.
    pub(in crate::hawkes) fn build_record<'a>(
        &self,
        events: &Events<'a>,
    ) -> Result<EventRecord<'a>> {
        let mut record = self.build_unsplit_record(events)?;
        record.split_at_gaps();
        Ok(record)
    }

    /// Builds the record of `history`, which must be one sequence. It has one window.
    pub(in crate::hawkes) fn build_history<'a>(
        &self,
        history: &Events<'a>,
    ) -> Result<EventRecord<'a>> {
        let record = self.build_unsplit_record(history)?;
        record.require_single_window()?;
        Ok(record)
    }

    fn build_unsplit_record<'a>(&self, events: &Events<'a>) -> Result<EventRecord<'a>> {
        let spec = RecordSpec {
            dimension_count: self.dimensions(),
            marks: &self.marks,
            has_baseline: self.has_baseline(),
        };
        let mut record = EventRecord::new(events, spec)?;
        if events.gaps.is_empty() {
            record.set_unobserved(&self.gaps, false)?;
        }
        self.validate_columns(events)?;
        if let Some((&first, &last)) = record.times.first().zip(record.times.last()) {
            self.time_scale.validate_range(first, last)?;
        }
        Ok(record)
    }

    /// Rejects `events` that lack a column that the process was fitted with. They would otherwise
    /// be silently assigned to dimension 0, or given the reference mark.
    fn validate_columns(&self, events: &Events) -> Result<()> {
        let is_missing = |length: usize| length < events.times.len();
        let has_marks = self.mark_effect != 0.0 && self.marks.law != MarkLaw::Unknown;
        ensure!(
            !has_marks || !is_missing(events.marks.len()),
            "{} must have length {} because the process is marked, got {}",
            parameter("marks"),
            text(events.times.len()),
            value(events.marks.len())
        );
        let has_dimensions = self.dimensions() > 1 && !self.draws.is_empty();
        ensure!(
            !has_dimensions || !is_missing(events.dimensions.len()),
            "{} must have length {} because the process was fitted with {} dimensions, got {}",
            parameter("dimensions"),
            text(events.times.len()),
            text(self.dimensions()),
            value(events.dimensions.len())
        );
        Ok(())
    }
}
