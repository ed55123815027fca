//! Background threads for periodic checkpoints and for signals. The main thread blocks on input, so
//! each of these threads locks the session between two rows.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cascadence::Result;

use crate::errors::ErrorRenderer;
use crate::output::print_note;

/// A model that consumes a feed, together with its outputs.
pub trait Session: Send + 'static {
    /// Writes the state and the other files, if a row has arrived since the last checkpoint.
    fn checkpoint_if_changed(&mut self) -> Result<()>;

    /// Writes the final state and the other files. After an output failure, the last checkpoint is
    /// retained instead.
    fn finish(&mut self) -> Result<()>;
}

pub struct SharedSession<S>(Arc<SessionLocks<S>>);

struct SessionLocks<S> {
    session: Mutex<S>,
    /// Held while waiting for `session`, so that a busy main thread cannot starve the other threads.
    queue: Mutex<()>,
}

impl<S> Clone for SharedSession<S> {
    fn clone(&self) -> Self {
        SharedSession(self.0.clone())
    }
}

impl<S: Session> SharedSession<S> {
    pub(super) fn new(session: S) -> SharedSession<S> {
        SharedSession(Arc::new(SessionLocks {
            session: Mutex::new(session),
            queue: Mutex::new(()),
        }))
    }

    pub fn lock(&self) -> MutexGuard<'_, S> {
        let _queue_guard = self.0.queue.lock().unwrap_or_else(PoisonError::into_inner);
        self.0
            .session
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes a checkpoint every `interval`. A failure is reported, and does not stop later checkpoints.
    pub(super) fn spawn_checkpoint_thread(&self, interval: Duration, errors: ErrorRenderer) {
        let shared = self.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(interval);
                if let Err(error) = shared.lock().checkpoint_if_changed() {
                    print_note(format_args!(
                        "a checkpoint failed: {}",
                        errors.render_error(&error)
                    ));
                }
            }
        });
    }

    /// On SIGINT, SIGTERM or SIGHUP, writes all outputs and exits. A signal is the normal end of a pipe,
    /// so the exit code is 0 if `is_pipe` is set. An interrupted file terminates by the signal. A second
    /// signal terminates the process immediately.
    #[cfg(unix)]
    pub(super) fn spawn_signal_thread(&self, is_pipe: bool, errors: ErrorRenderer) -> Result<()> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        use signal_hook::low_level::emulate_default_handler;

        let hangup = (!ignores_hangups()).then_some(SIGHUP);
        let signals =
            signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup));
        let mut signals = signals.map_err(|source| cascadence::Error::Io {
            path: "signals".into(),
            source,
        })?;
        let shared = self.clone();
        std::thread::spawn(move || {
            let Some(first_signal) = signals.forever().next() else {
                return;
            };
            std::thread::spawn(move || {
                let mut session = shared.lock();
                let exit_code = errors.report_result(session.finish());
                if !is_pipe {
                    let _ = emulate_default_handler(first_signal);
                }
                std::process::exit(exit_code.into());
            });
            // A shell and a supervisor often both forward the same signal, so duplicates are ignored
            // for a second.
            std::thread::sleep(Duration::from_secs(1));
            signals.pending().for_each(drop);
            signals
                .forever()
                .for_each(|signal| drop(emulate_default_handler(signal)));
        });
        Ok(())
    }

    #[cfg(not(unix))]
    pub(super) fn spawn_signal_thread(&self, _is_pipe: bool, _errors: ErrorRenderer) -> Result<()> {
        Ok(())
    }
}

/// Whether SIGHUP is ignored, as under `nohup`. This is detected only on Linux.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.is_some_and(|mask| u64::from_str_radix(mask.trim(), 16).is_ok_and(|mask| mask & 1 == 1))
}
