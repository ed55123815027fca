//! The flags of a resumable command, and the life cycle of its session.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use cascadence::io::Span;
use cascadence::{Error, Result};

use super::background::{Session, SharedSession};
use super::replay::ReplayCursor;
use super::state_file::StateFile;
use crate::globals::GlobalOptions;

const PIPE_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct StateArgs {
    /// File to save the state to: at the end, on a termination signal, and at each checkpoint
    #[arg(long, value_name = "STATE")]
    pub save: Option<PathBuf>,
    /// Resume from a saved state
    #[arg(long, value_name = "STATE")]
    pub resume: Option<PathBuf>,
    /// The input restarts from its first row: skip the rows that the resumed state contains
    #[arg(long, requires = "resume")]
    replay: bool,
    /// Wall-clock interval between writes of the state, the report and the summary tables [default:
    /// 1min on a pipe]
    #[arg(long, value_name = "DURATION")]
    checkpoint: Option<Span>,
}

impl StateArgs {
    /// Whether any of the flags was given.
    pub fn is_stateful(&self) -> bool {
        self.save.is_some() || self.resume.is_some() || self.checkpoint.is_some()
    }

    /// The destination of `--save`, if it was given.
    pub fn create_state_file(&self) -> Option<StateFile> {
        let path = self.save.as_deref()?;
        Some(StateFile::new(path, self.resume.as_deref()))
    }

    /// With `--replay`, the cursor skips the `saved_row_count` rows of the resumed state.
    pub fn create_replay_cursor(&self, saved_row_count: u64) -> ReplayCursor {
        ReplayCursor::new(if self.replay { saved_row_count } else { 0 })
    }

    /// Calls `process_input` while background threads write checkpoints and handle signals, and then
    /// finishes `session`. The rows before an error are still saved. `has_other_files` is whether the
    /// session writes any file besides the state.
    pub fn run_session<S: Session>(
        &self,
        session: S,
        is_pipe: bool,
        has_other_files: bool,
        globals: &GlobalOptions,
        process_input: impl FnOnce(&SharedSession<S>) -> Result<()>,
    ) -> Result<()> {
        let shared = SharedSession::new(session);
        if self.save.is_some() || has_other_files {
            shared.spawn_signal_thread(is_pipe, globals.errors.clone())?;
            if let Some(interval) = self.resolve_checkpoint_interval(is_pipe) {
                shared.spawn_checkpoint_thread(interval, globals.errors.clone());
            }
        }
        let input_result = process_input(&shared);

        let mut session = shared.lock();
        let finish_result = session.finish();
        // The lock is never released, so that no checkpoint can follow the final state.
        std::mem::forget(session);
        match input_result.and(finish_result) {
            // A closed output pipe is normally not a failure, but here some rows were not saved.
            Err(Error::Io { source, .. })
                if self.save.is_some() && source.kind() == ErrorKind::BrokenPipe =>
            {
                Err(Error::invalid(
                    "standard output was closed, so the saved state is the last checkpoint",
                ))
            }
            result => result,
        }
    }

    fn resolve_checkpoint_interval(&self, is_pipe: bool) -> Option<Duration> {
        let to_duration =
            |span: Span| Duration::try_from_secs_f64(span.seconds(None)).unwrap_or(Duration::MAX);
        self.checkpoint
            .map(to_duration)
            .or(is_pipe.then_some(PIPE_CHECKPOINT_INTERVAL))
    }
}
