//! An online clustering run: the clusterer and its outputs.
//!
//! A state is saved only after the assignments of all its rows have been written.

use cascadence::Result;
use cascadence::io::FeedRow;
use cascadence::stream::Clusterer;

use super::assignments::{AssignmentRow, AssignmentWriter};
use super::summaries::SummaryRecorder;
use crate::output::print_note;
use crate::resumable::{Session, StateFile};

pub struct OnlineSession {
    clusterer: Clusterer,
    recorder: SummaryRecorder,
    state_file: Option<StateFile>,
    writer: Option<AssignmentWriter>,
    /// The row count at the last checkpoint.
    checkpoint_row_count: Option<u64>,
    /// Whether the clusterer contains a row whose assignment or events have not been written.
    has_unwritten_row: bool,
    late_count: u64,
    skipped_count: u64,
}

impl OnlineSession {
    pub fn new(
        clusterer: Clusterer,
        recorder: SummaryRecorder,
        state_file: Option<StateFile>,
    ) -> OnlineSession {
        OnlineSession {
            clusterer,
            recorder,
            state_file,
            writer: None,
            checkpoint_row_count: None,
            has_unwritten_row: false,
            late_count: 0,
            skipped_count: 0,
        }
    }

    /// Prints the header, and saves a first checkpoint to reserve the cluster ids that will be printed
    /// before the next one.
    pub fn start(&mut self, passthrough_names: &[String]) -> Result<()> {
        self.writer = Some(AssignmentWriter::start(
            passthrough_names,
            self.recorder.time_formatter.clone(),
        )?);
        self.save_checkpoint()
    }

    /// Adds `row` to the clusterer without printing it. Returns `None` for a skipped line.
    pub fn assign_row(&mut self, row: &FeedRow) -> Result<Option<AssignmentRow>> {
        let Some(document) = &row.document else {
            self.clusterer.skip_row();
            self.skipped_count += 1;
            return Ok(None);
        };
        self.recorder.record_time_unit(row);
        let result = document.push_to(&mut self.clusterer)?;
        self.has_unwritten_row = true;
        self.late_count += u64::from(result.is_late);
        let assignment = AssignmentRow {
            time: document.time,
            unit: row.seconds_in_a_unit,
            cluster: result.cluster,
            probability: result.probability,
        };
        for event in &result.events {
            self.recorder.record_event(event)?;
        }
        self.recorder.record_evicted(result.retired);
        self.recorder.record_assignment(
            self.clusterer.now().unwrap_or(assignment.time),
            assignment.cluster,
        );
        Ok(Some(assignment))
    }

    /// Prints assigned rows. `rows` must include every row that has been assigned and not yet printed.
    pub fn write_rows(
        &mut self,
        rows: impl IntoIterator<Item = (Option<AssignmentRow>, Vec<String>)>,
    ) -> Result<()> {
        self.has_unwritten_row = true;
        if let Some(writer) = &mut self.writer {
            for (assignment, passed) in rows {
                writer.write_row(assignment, passed)?;
            }
        }
        self.has_unwritten_row = false;
        Ok(())
    }

    /// Assigns `row` and prints the result.
    pub fn process_row(&mut self, row: FeedRow) -> Result<()> {
        let assignment = self.assign_row(&row)?;
        self.write_rows([(assignment, row.passed)])?;
        let unsaved_count = self.clusterer.rows() - self.checkpoint_row_count.unwrap_or(0);
        if unsaved_count >= Clusterer::CHECKPOINT_DOCUMENTS {
            self.save_checkpoint()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        let flush_result = self.writer.as_mut().map_or(Ok(()), AssignmentWriter::flush);
        self.has_unwritten_row |= flush_result.is_err();
        flush_result
    }

    fn save_checkpoint(&mut self) -> Result<()> {
        if self
            .state_file
            .as_ref()
            .is_some_and(StateFile::accepts_checkpoints)
        {
            self.save_state(Clusterer::checkpoint)?;
        } else {
            self.flush()?;
        }
        self.checkpoint_row_count = Some(self.clusterer.rows());
        Ok(())
    }

    fn save_state(&mut self, take_snapshot: fn(&Clusterer) -> Clusterer) -> Result<()> {
        self.flush()?;
        match &mut self.state_file {
            Some(file) if !self.has_unwritten_row => file.save(&take_snapshot(&self.clusterer)),
            _ => Ok(()),
        }
    }
}

impl Session for OnlineSession {
    fn checkpoint_if_changed(&mut self) -> Result<()> {
        if self
            .checkpoint_row_count
            .is_none_or(|rows| rows == self.clusterer.rows())
        {
            return Ok(());
        }
        self.save_checkpoint()?;
        self.recorder.write_summaries(&self.clusterer)
    }

    fn finish(&mut self) -> Result<()> {
        if self.writer.is_none() {
            return Ok(());
        }
        for (count, description) in [
            (self.skipped_count, "bad lines skipped"),
            (self.late_count, "late posts, assigned at the stream time"),
        ] {
            if count > 0 {
                print_note(format_args!("{description}: {count}"));
            }
        }
        let save_result = self.save_state(Clusterer::clone);
        self.recorder
            .write_summaries(&self.clusterer)
            .and(save_result)
    }
}
