//! Inference of the observation window of each sequence.

use std::ops::Range;

use super::{EventRecord, ObservationWindow};
use crate::error::ensure;
use crate::hawkes::Events;
use crate::metrics::quantile;
use crate::{Result, limits};

/// The quantile of the gaps between events that defines a long gap.
const LONG_GAP_QUANTILE: f64 = 0.95;
/// Sequences share one end if most have their last event within this many long gaps of the latest
/// event.
const MAX_IDLE_LONG_GAPS: f64 = 3.0;
/// Minimum mean number of events per sequence for disjoint time spans not to be a coincidence.
const MIN_SESSION_EVENTS: usize = 10;
/// A specified window edge within this fraction of a step from a grid point is treated as that
/// point.
const EDGE_TOLERANCE: f64 = 0.01;

/// Computes the observation window of each of `ranges`, the entry ranges of the sequences.
pub fn compute_windows(
    record: &EventRecord,
    ranges: Vec<Range<usize>>,
    events: &Events,
    has_baseline: bool,
) -> Result<Vec<ObservationWindow>> {
    if record.times.is_empty() {
        let mut windows = empty_windows(events)?;
        append_empty_sequences(&mut windows, events)?;
        // Without events, there is no first sequence for the empty ones to be added to.
        windows.truncate(events.empty_sequences.max(1));
        return Ok(windows);
    }
    let are_sessions = has_baseline && are_sessions(record, &ranges);
    let shared_end =
        find_shared_end(record, &ranges, events.end, has_baseline).filter(|_| !are_sessions);
    // A window that opens on an event counts one event too many, a bias that accumulates over
    // sequences.
    let scores_first = has_baseline && ranges.len() + events.empty_sequences == 1;
    let step = record.resolution;
    let window = |entries: Range<usize>| {
        let times = &record.times[entries.clone()];
        let first = times[0];
        let last = times[times.len() - 1];
        let (start, history_count) =
            if events.start.is_finite() && !(are_sessions && events.start <= first) {
                let start = round_up_to_grid(events.start, first, step);
                (
                    start,
                    times.partition_point(|&time| time < start - step / 2.0),
                )
            } else if scores_first {
                (first, 0)
            } else {
                (first + step, times.partition_point(|&time| time <= first))
            };
        let last_timestamp = shared_end.map_or(last, |end| -round_up_to_grid(-end, -last, step));
        ObservationWindow {
            first_scored: entries.start + history_count,
            entries,
            start,
            end: (last_timestamp + step).max(start),
        }
    };
    let mut windows: Vec<ObservationWindow> = ranges.into_iter().map(window).collect();
    append_empty_sequences(&mut windows, events)?;
    for window in &windows {
        ensure!(
            window.duration().is_finite(),
            "the length of the window from {} ({:e}) to {} ({}) overflows",
            setting("start"),
            text(window.start),
            parameter("end"),
            value(format!("{:e}", window.end))
        );
    }
    Ok(windows)
}

/// Appends a window for each sequence without events, which spans those of all other sequences.
fn append_empty_sequences(windows: &mut Vec<ObservationWindow>, events: &Events) -> Result<()> {
    let entry_count = windows.last().map_or(0, |window| window.entries.end);
    let starts = windows.iter().map(|window| window.start);
    let ends = windows.iter().map(|window| window.end);
    let empty_window = ObservationWindow {
        entries: entry_count..entry_count,
        first_scored: entry_count,
        start: starts.fold(f64::INFINITY, f64::min),
        end: ends.fold(f64::NEG_INFINITY, f64::max),
    };
    limits::try_reserve(windows, events.empty_sequences)?;
    windows.extend(std::iter::repeat_n(empty_window, events.empty_sequences));
    Ok(())
}

fn empty_windows(events: &Events) -> Result<Vec<ObservationWindow>> {
    ensure!(
        events.end.is_finite(),
        "{} must be finite if there are no events, got {}",
        parameter("end"),
        value(events.end)
    );
    let has_start = events.start.is_finite();
    Ok(vec![ObservationWindow {
        entries: 0..0,
        first_scored: 0,
        start: if has_start { events.start } else { events.end },
        end: events.end,
    }])
}

/// Whether the sequences are disjoint in time, as trading days are. A specified window then
/// encloses them all, and does not determine when each was observed.
fn are_sessions(record: &EventRecord, ranges: &[Range<usize>]) -> bool {
    let span = |range: &Range<usize>| record.times[range.start]..record.times[range.end - 1];
    let mut spans: Vec<Range<f64>> = ranges.iter().map(span).collect();
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    let are_disjoint = spans
        .array_windows()
        .all(|[earlier, later]| earlier.end < later.start);
    are_disjoint && ranges.len() > 1 && record.times.len() >= MIN_SESSION_EVENTS * ranges.len()
}

/// The end of observation that all sequences share, or `None` if each ends at its own last event,
/// as trading days do. Without a baseline, sequences become extinct, so an early last event is no
/// evidence.
fn find_shared_end(
    record: &EventRecord,
    ranges: &[Range<usize>],
    explicit_end: f64,
    has_baseline: bool,
) -> Option<f64> {
    if explicit_end.is_finite() {
        return Some(explicit_end);
    }
    let last_times = || ranges.iter().map(|range| record.times[range.end - 1]);
    let latest = last_times().fold(f64::NEG_INFINITY, f64::max);
    if ranges.len() == 1 || !has_baseline {
        return Some(latest);
    }
    let pairs = ranges
        .iter()
        .flat_map(|range| record.times[range.clone()].array_windows());
    let mut gaps: Vec<f64> = pairs.map(|[earlier, later]| later - earlier).collect();
    gaps.push(0.0);
    gaps.sort_unstable_by(f64::total_cmp);
    let max_idle_time = MAX_IDLE_LONG_GAPS * quantile(&gaps, LONG_GAP_QUANTILE);
    let active_count = last_times()
        .filter(|last| latest - last <= max_idle_time)
        .count();
    (2 * active_count > ranges.len()).then_some(latest)
}

/// The first time at or after `time` that is an integer number of steps from `grid_point`.
fn round_up_to_grid(time: f64, grid_point: f64, step: f64) -> f64 {
    if step == 0.0 {
        return time;
    }
    grid_point + step * ((time - grid_point) / step - EDGE_TOLERANCE).ceil()
}
