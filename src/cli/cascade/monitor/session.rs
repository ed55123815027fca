//! A monitoring run: the monitor and its outputs.
//!
//! A state is saved only after the lines of all its refreshes have been written.

use std::path::PathBuf;

use cascadence::cascade::Monitor;
use cascadence::io::FeedItem;
use cascadence::{Exec, Result};

use super::lines::write_refresh;
use crate::output::{TimeFormatter, print_note};
use crate::report::{MonitorHistory, write_monitor_report};
use crate::resumable::{Session, StateFile};

/// The destinations of a run's results.
pub struct Outputs {
    pub state_file: Option<StateFile>,
    pub report_path: Option<PathBuf>,
    pub time_formatter: TimeFormatter,
}

pub struct MonitorSession {
    monitor: Monitor,
    outputs: Outputs,
    thread_count: usize,
    history: MonitorHistory,
    /// The row count and the refresh count at the last checkpoint. `None` until the input has been opened.
    checkpoint_counts: Option<(u64, u64)>,
    /// Whether the monitor has changed in a way that the input's position and the output do not account for.
    is_inconsistent: bool,
    refresh_count: u64,
    skipped_count: u64,
    initial_expired_count: u64,
}

impl MonitorSession {
    pub fn new(monitor: Monitor, outputs: Outputs, thread_count: usize) -> MonitorSession {
        MonitorSession {
            initial_expired_count: monitor.expired_row_count(),
            monitor,
            outputs,
            thread_count,
            history: MonitorHistory::default(),
            checkpoint_counts: None,
            is_inconsistent: false,
            refresh_count: 0,
            skipped_count: 0,
        }
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Saves a first checkpoint, so that an unwritable state file fails the run at once.
    pub fn start(&mut self) -> Result<()> {
        self.save_checkpoint()?;
        self.write_due_refreshes()
    }

    pub fn push_item(&mut self, item: &FeedItem) -> Result<()> {
        match item {
            FeedItem::Row(row) => self.monitor.push(row)?,
            FeedItem::Skipped(_) => {
                self.monitor.skip_row();
                self.skipped_count += 1;
            }
        }
        Ok(())
    }

    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        self.monitor.advance_to(time)?;
        self.write_due_refreshes()
    }

    pub fn write_due_refreshes(&mut self) -> Result<()> {
        while self.monitor.is_refresh_due()
            && let Some(refresh) = self.monitor.poll(Exec::threads(self.thread_count))?
        {
            let result = write_refresh(&refresh, &self.monitor, &self.outputs.time_formatter);
            result.inspect_err(|_| self.mark_inconsistent())?;
            self.history.record_refresh(refresh);
            self.refresh_count += 1;
        }
        Ok(())
    }

    /// Prevents any further save, so that the last checkpoint is retained.
    pub fn mark_inconsistent(&mut self) {
        self.is_inconsistent = true;
    }

    fn get_counts(&self) -> (u64, u64) {
        (self.monitor.row_count(), self.refresh_count)
    }

    fn save_checkpoint(&mut self) -> Result<()> {
        if self
            .outputs
            .state_file
            .as_ref()
            .is_some_and(StateFile::accepts_checkpoints)
        {
            self.save_state()?;
        }
        self.checkpoint_counts = Some(self.get_counts());
        Ok(())
    }

    fn save_state(&mut self) -> Result<()> {
        match &mut self.outputs.state_file {
            Some(file) if !self.is_inconsistent => file.save(&self.monitor),
            _ => Ok(()),
        }
    }

    fn write_report(&self) -> Result<()> {
        let Some(path) = &self.outputs.report_path else {
            return Ok(());
        };
        write_monitor_report(
            path,
            &self.monitor,
            &self.history,
            Exec::threads(self.thread_count),
        )
    }
}

impl Session for MonitorSession {
    fn checkpoint_if_changed(&mut self) -> Result<()> {
        if self
            .checkpoint_counts
            .is_none_or(|counts| counts == self.get_counts())
        {
            return Ok(());
        }
        self.save_checkpoint()?;
        self.write_report()
    }

    fn finish(&mut self) -> Result<()> {
        if self.checkpoint_counts.is_none() {
            return Ok(());
        }
        let expired_count = self.monitor.expired_row_count() - self.initial_expired_count;
        for (count, description) in [
            (self.skipped_count, "bad lines skipped"),
            (expired_count, "rows of cascades past the horizon"),
        ] {
            if count > 0 {
                print_note(format_args!("{description}: {count}"));
            }
        }
        if self.refresh_count == 0 && self.monitor.live_count() > 0 {
            print_note("no refresh was due: the event time passed no multiple of --every");
        }
        let save_result = self.save_state();
        self.write_report().and(save_result)
    }
}
