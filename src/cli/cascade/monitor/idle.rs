//! The refresh that follows the last row before a pause in a real-time feed.
//!
//! Event time advances only with rows, so a feed that is polled every 20 minutes would otherwise report each
//! poll when the next one arrives.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use cascadence::cascade::Monitor;

use super::session::MonitorSession;
use crate::errors::ErrorRenderer;
use crate::output::print_note;
use crate::resumable::SharedSession;

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Starts a thread that advances the event time by one refresh interval, once after each pause of that length.
pub fn spawn_idle_thread(shared: &SharedSession<MonitorSession>, errors: ErrorRenderer) {
    let shared = shared.clone();
    // Rows can arrive before the thread starts, so the initial count is read here.
    let mut row_count = shared.lock().monitor().row_count();
    std::thread::spawn(move || {
        // The time at which the pause was noticed, or `None` once it has been handled.
        let mut pause_start: Option<Instant> = None;
        loop {
            std::thread::sleep(CHECK_INTERVAL);
            let mut session = shared.lock();
            let monitor = session.monitor();
            if std::mem::replace(&mut row_count, monitor.row_count()) != monitor.row_count() {
                pause_start = Some(Instant::now());
            } else if let Some(time) =
                pause_start.and_then(|start| find_idle_time(monitor, start.elapsed()))
            {
                pause_start = None;
                if let Err(error) = session.advance_to(time) {
                    print_note(format_args!(
                        "a refresh failed: {}",
                        errors.render_error(&error)
                    ));
                }
            }
        }
    });
}

/// The event time one refresh interval after the latest row, if the `pause` has lasted that long. `None` unless
/// that time is recent on the system clock, so that the output for historical data does not depend on timing.
fn find_idle_time(monitor: &Monitor, pause: Duration) -> Option<f64> {
    let unit = monitor.calendar_unit()?;
    let time = monitor.latest_time()? + monitor.refresh_interval();
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .ok()?
        .as_secs_f64()
        / unit;
    let is_recent = (0.0..monitor.model().horizon()).contains(&(now - time));
    (is_recent && pause.as_secs_f64() / unit >= monitor.refresh_interval()).then_some(time)
}
