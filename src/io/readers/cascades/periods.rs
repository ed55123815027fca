//! The periods of a table of per-period counts, inferred from their start times.

use crate::Result;
use crate::cascade::Cascade;
use crate::cascade::data::Snapshot;
use crate::error::ensure;

/// Consecutive periods can differ in length by this factor, as months do.
const MAX_LENGTH_RATIO: f64 = 1.5;

/// In a run of omitted periods, this many get a snapshot each. The later snapshots are spaced geometrically, so
/// that memory is proportional to the number of rows.
const MAX_CONSECUTIVE_ZEROS: f64 = 32.0;

/// The distinct periods of a table.
pub struct PeriodGrid {
    /// The start times, in ascending order.
    starts: Vec<f64>,
    /// The median distance between consecutive starts.
    length: f64,
}

impl PeriodGrid {
    /// Infers the grid from the `times` of all rows. Fails unless there are two distinct times.
    pub fn infer(times: impl Iterator<Item = f64>) -> Result<PeriodGrid> {
        let mut starts: Vec<f64> = times.collect();
        starts.sort_unstable_by(f64::total_cmp);
        starts.dedup();
        let mut gaps: Vec<f64> = starts
            .array_windows()
            .map(|[start, next]| next - start)
            .collect();
        ensure!(
            !gaps.is_empty(),
            "per-period {} need at least 2 distinct times to give the length of a period, got {}",
            parameter("counts"),
            value(starts.len())
        );
        gaps.sort_unstable_by(f64::total_cmp);
        Ok(PeriodGrid {
            starts,
            length: gaps[(gaps.len() - 1) / 2],
        })
    }

    /// The end of the period that begins at `start`.
    pub fn find_end(&self, start: f64) -> f64 {
        let next = self
            .starts
            .get(self.starts.partition_point(|&time| time <= start));
        let adjacent = next.filter(|&next| next - start <= MAX_LENGTH_RATIO * self.length);
        adjacent.copied().unwrap_or(start + self.length)
    }

    /// Returns the boundary of periods that is nearest to `time`, which is a whole number of periods from another
    /// boundary. Periods that no row has are assumed to have the median length.
    fn snap_to_boundary(&self, time: f64) -> f64 {
        let index = self
            .starts
            .partition_point(|&start| start < time - self.length / 2.0);
        let start = self
            .starts
            .get(index)
            .filter(|&&start| start < time + self.length / 2.0);
        start.copied().unwrap_or(time)
    }

    /// Adds snapshots without growth for the periods that `cascade` has no row for, from its start to the `end` of
    /// collection. `origin` is the table's time at age 0.
    pub fn insert_omitted_periods(&self, cascade: &mut Cascade, origin: f64, end: f64) {
        let Some(first) = cascade.snapshots.first() else {
            return;
        };
        let table_end = self.starts[self.starts.len() - 1] + self.length;
        let max_age = cascade.age_at(end).min(table_end - origin) + self.length / 4.0;
        // The boundary at or before age 0.
        let period_count = (first.age / self.length - 0.25).ceil().max(1.0);
        let mut previous = Snapshot {
            age: first.age - period_count * self.length,
            count: 0,
        };
        let mut snapshots = Vec::with_capacity(cascade.snapshots.len());
        for next in cascade.snapshots.iter().copied().map(Some).chain([None]) {
            let limit = next.map_or(max_age, |next| next.age - self.length / 2.0);
            let mut boundary = self.snap_to_boundary(origin + previous.age);
            loop {
                let elapsed_count = (boundary - origin - previous.age) / self.length;
                let step_count = if elapsed_count < MAX_CONSECUTIVE_ZEROS {
                    1.0
                } else {
                    (elapsed_count / 8.0).round()
                };
                let next_boundary = self.snap_to_boundary(boundary + step_count * self.length);
                if next_boundary <= boundary || next_boundary - origin > limit {
                    break;
                }
                boundary = next_boundary;
                if boundary > origin {
                    snapshots.push(Snapshot {
                        age: (boundary - origin).next_down(),
                        count: previous.count,
                    });
                }
            }
            snapshots.extend(next);
            previous = next.unwrap_or(previous);
        }
        cascade.snapshots = snapshots;
    }

    /// Whether the periods are numbered from 0 or from 1, as ages are.
    pub fn starts_at_origin(&self) -> bool {
        (0.0..=self.length).contains(&self.starts[0])
    }

    /// The time that denotes age 0 if the times are ages.
    pub fn first_age_label(&self) -> f64 {
        if self.starts_at_origin() {
            self.starts[0]
        } else {
            0.0
        }
    }
}
