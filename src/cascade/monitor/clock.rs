//! The event time of a feed, and the schedule of its refreshes.
//!
//! Advancing the clock evicts cascades, so a few rows that are dated in the future must not advance it. A
//! jump needs one more confirming row for each doubling of its length beyond the trusted gap. Waiting loses
//! nothing, because each refresh uses only the rows up to its own time.

use super::tuning::{
    GAP_SMOOTHING, INITIAL_ROW_COUNT, MAX_STALE_ROW_COUNT, MAX_TRUSTED_GAP_FRACTION,
    TRUSTED_GAP_FACTOR,
};

/// The durations that the clock's decisions are relative to.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub interval: f64,
    pub horizon: f64,
}

impl Schedule {
    /// The first multiple of the interval that is at least `time`.
    pub fn round_up(self, time: f64) -> f64 {
        let multiple = (time / self.interval).floor();
        let mut candidates = [0.0, 1.0, 2.0]
            .into_iter()
            .map(|step| (multiple + step) * self.interval);
        // No candidate suffices if the interval is below the precision of `time`.
        candidates
            .find(|&candidate| candidate >= time)
            .unwrap_or(time)
    }
}

#[derive(Clone, Debug, Default)]
pub struct FeedClock {
    /// The latest confirmed time.
    pub time: Option<f64>,
    /// The time of the next refresh, which is due once `time` is later.
    pub next_refresh: f64,
    /// The times of the latest rows that are ahead of `time` and unconfirmed.
    pub pending_times: Vec<f64>,
    /// The exponential moving average of the clock's steps.
    pub mean_gap: f64,
    /// The number of consecutive rows that were more than a horizon behind `time`.
    pub stale_count: u64,
}

impl FeedClock {
    #[inline]
    pub fn is_refresh_due(&self) -> bool {
        self.time.is_some_and(|time| time > self.next_refresh)
    }

    /// Records the `time` of a row. `is_expired` is whether the row's cascade has been evicted.
    pub fn observe(&mut self, time: f64, is_expired: bool, schedule: Schedule) {
        if let Some(now) = self.time {
            if time < now - schedule.horizon {
                self.stale_count += u64::from(!is_expired);
                if self.stale_count >= MAX_STALE_ROW_COUNT {
                    self.restart_at(time, schedule);
                }
                return;
            }
            self.stale_count = 0;
            if time <= now {
                // A row at the current time contradicts one pending row. A late row is no evidence.
                if time == now {
                    self.pending_times.pop();
                }
                return;
            }
            if self.count_required_rows(time, schedule) == 1 {
                self.pending_times.clear();
                return self.step_to(time, schedule);
            }
        }
        self.pending_times.push(time);
        while let Some(earliest) = self.pending_times.iter().copied().reduce(f64::min)
            && self.pending_times.len() >= self.count_required_rows(earliest, schedule)
        {
            self.advance_to(earliest, schedule);
        }
    }

    /// Advances the clock to `time` without confirmation. An earlier `time` has no effect.
    pub fn advance_to(&mut self, time: f64, schedule: Schedule) {
        if self.time.is_none() {
            let start = self.pending_times.iter().copied().fold(time, f64::min);
            self.time = Some(start);
            self.next_refresh = schedule.round_up(start);
        }
        self.step_to(time, schedule);
        self.pending_times.retain(|&pending| pending > time);
    }

    fn step_to(&mut self, time: f64, schedule: Schedule) {
        if let Some(now) = self.time.filter(|&now| now < time) {
            self.mean_gap += GAP_SMOOTHING * ((time - now).min(schedule.horizon) - self.mean_gap);
            self.time = Some(time);
        }
    }

    fn restart_at(&mut self, time: f64, schedule: Schedule) {
        *self = FeedClock::default();
        self.advance_to(time, schedule);
    }

    /// The number of rows at or after `time` that advance the clock to it.
    fn count_required_rows(&self, time: f64, schedule: Schedule) -> usize {
        let Some(now) = self.time else {
            return INITIAL_ROW_COUNT;
        };
        let trusted_gap = (TRUSTED_GAP_FACTOR * self.mean_gap)
            .max(schedule.interval)
            .min(MAX_TRUSTED_GAP_FRACTION * schedule.horizon);
        if time - now <= trusted_gap {
            return 1;
        }
        let doubling_count = ((time - now) / trusted_gap)
            .log2()
            .ceil()
            .clamp(1.0, f64::MAX_EXP.into());
        1 + doubling_count as usize
    }

    /// Schedules the refresh after the current one. Times before `first_row_time`, the earliest row that is
    /// stored, have no live cascade and are skipped.
    pub fn schedule_next(&mut self, first_row_time: f64, schedule: Schedule) {
        let idle_end = first_row_time.min(self.time.unwrap_or(self.next_refresh));
        self.next_refresh = schedule.round_up(idle_end.max(self.next_refresh.next_up()));
    }
}
