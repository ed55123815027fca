//! The counts of a table, and the start and end of each cascade's observation.

use indexmap::IndexMap;

use super::covariates::CovariateColumn;
use super::format::CountLayout;
use super::periods::PeriodGrid;
use crate::cascade::data::{Poll, PolledCovariate, find_last_event_time};
use crate::cascade::{Cascade, Clock, Dataset, EventTable};
use crate::error::ensure;
use crate::io::clocks;
use crate::metrics::quantile;
use crate::table::roles::{END, START};
use crate::time::{TimeScale, UNIX_TIMES};
use crate::{Result, limits};

/// The columns `start` and `end` of one row or one cascade.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ObservationBounds {
    pub start: Option<f64>,
    pub end: Option<f64>,
    /// The publication time in unix seconds, if the times and the other bounds are ages in seconds.
    pub publication_date: Option<f64>,
}

#[derive(Clone, Copy)]
struct CountRow {
    time: f64,
    count: u64,
    /// The index of the row's value in each covariate column.
    row_index: usize,
}

#[derive(Default)]
struct Series {
    bounds: ObservationBounds,
    rows: Vec<CountRow>,
}

impl Series {
    fn find_first_time(&self) -> Option<f64> {
        self.rows.iter().map(|row| row.time).reduce(f64::min)
    }

    fn find_last_time(&self) -> Option<f64> {
        self.rows.iter().map(|row| row.time).reduce(f64::max)
    }
}

/// Collects the counts and the bounds of each cascade. Its size is proportional to the number of rows.
#[derive(Default)]
pub struct SeriesTable {
    series: IndexMap<String, Series>,
    /// Whether some cascade has two different counts.
    pub has_changing_counts: bool,
    pub has_counts: bool,
    pub has_starts: bool,
}

impl SeriesTable {
    fn get_or_insert_series(&mut self, cascade: &str) -> &mut Series {
        match self.series.get_index_of(cascade) {
            Some(index) => &mut self.series[index],
            None => self.series.entry(cascade.into()).or_default(),
        }
    }

    /// Records the `bounds` in one row of `cascade`. Its starts must be equal, and its latest end applies.
    pub fn push_bounds(&mut self, cascade: &str, bounds: ObservationBounds) -> Result<()> {
        if bounds == ObservationBounds::default() {
            return Ok(());
        }
        self.has_starts |= bounds.start.is_some();
        let known = &mut self.get_or_insert_series(cascade).bounds;
        if let Some(start) = bounds.start {
            let known_start = *known.start.get_or_insert(start);
            ensure!(
                known_start == start,
                "cascade {cascade:?} has both {known_start} and {} in the column {}",
                value(start),
                field(START.key)
            );
        }
        if let (Some(start), Some(end)) = (known.start, bounds.end) {
            ensure!(
                start <= end,
                "cascade {cascade:?} has {} in the column {}, which is before its start ({start})",
                value(end),
                field(END.key)
            );
        }
        known.publication_date = known.publication_date.or(bounds.publication_date);
        known.end = known.end.into_iter().chain(bounds.end).reduce(f64::max);
        Ok(())
    }

    pub fn push_count(
        &mut self,
        cascade: &str,
        time: f64,
        count: u64,
        row_index: usize,
    ) -> Result<()> {
        let rows = &mut self.get_or_insert_series(cascade).rows;
        let has_changed = rows.first().is_some_and(|first| first.count != count);
        limits::try_reserve(rows, 1)?;
        rows.push(CountRow {
            time,
            count,
            row_index,
        });
        self.has_changing_counts |= has_changed;
        self.has_counts = true;
        Ok(())
    }

    /// Whether the table states publication times on a shared clock. Starts that are all 0 mean that the
    /// times are ages.
    fn has_shared_starts(&self) -> bool {
        self.series
            .values()
            .any(|series| series.bounds.start.is_some_and(|start| start != 0.0))
    }

    /// Sets the publication times of `cascades` whose times are ages, if the table has a date for each.
    pub fn set_publication_dates(&self, cascades: &mut [Cascade]) {
        let get_date = |cascade: &Cascade| self.series.get(&cascade.id)?.bounds.publication_date;
        let dates: Option<Vec<f64>> = cascades.iter().map(get_date).collect();
        for (cascade, date) in cascades.iter_mut().zip(dates.unwrap_or_default()) {
            cascade.published = Some(date);
            cascade.schema.time_scale = TimeScale::UNIX_SECONDS;
        }
    }

    /// Builds the cascades of `events`, each with its stated start and end.
    pub fn build_events(&self, events: EventTable, clock: Clock) -> Dataset {
        let get_bounds = |id: &str| {
            self.series
                .get(id)
                .map(|series| series.bounds)
                .unwrap_or_default()
        };
        let uses_starts = match clock {
            Clock::Relative => false,
            Clock::Absolute => self.has_starts,
            Clock::Detect => self.has_shared_starts(),
        };
        let mut dataset = if uses_starts {
            let mut cascades = events.build_with_starts(true, |id| get_bounds(id).start);
            clocks::detect_time_scale(&mut cascades);
            Dataset {
                cascades,
                ..Dataset::default()
            }
        } else {
            events.finish(if self.has_starts {
                Clock::Relative
            } else {
                clock
            })
        };
        for cascade in &mut dataset.cascades {
            let origin = cascade.published.unwrap_or(0.0);
            cascade.end_age = get_bounds(&cascade.id)
                .end
                .map(|end| (end - origin).max(0.0));
        }
        dataset
    }

    /// Builds the cascades of count snapshots, with the values of `covariates` in their rows.
    pub fn build_snapshots(
        &self,
        layout: CountLayout,
        clock: Clock,
        covariates: &[CovariateColumn],
    ) -> Result<Dataset> {
        ensure!(
            self.has_counts,
            "no row has a count; name the column with {} count=NAME",
            setting("columns")
        );
        let times = self
            .series
            .values()
            .flat_map(|series| &series.rows)
            .map(|row| row.time);
        let grid = layout
            .is_per_period()
            .then(|| PeriodGrid::infer(times))
            .transpose()?;
        let is_absolute = self.is_absolute(clock, grid.as_ref())?;
        let covariates: Vec<PolledCovariate> = covariates
            .iter()
            .map(|column| PolledCovariate {
                name: column.name.as_str().into(),
                values: column.values.iter().map(|row| row.value.as_str()).collect(),
            })
            .collect();

        let mut cascades = Vec::with_capacity(self.series.len());
        for (id, series) in &self.series {
            let published = series.bounds.start.or_else(|| series.find_first_time());
            let published = published.filter(|_| is_absolute);
            if is_absolute && published.is_none() {
                continue;
            }
            let origin = published
                .or(grid.as_ref().map(PeriodGrid::first_age_label))
                .unwrap_or(0.0);
            let to_poll = |row: &CountRow| Poll {
                age: row.time - origin,
                count: row.count,
                row_index: row.row_index,
            };
            let polls = match &grid {
                Some(grid) => accumulate_periods(&series.rows, grid, origin),
                None => series.rows.iter().map(to_poll).collect(),
            };
            let mut cascade = Cascade::from_polls(id, published, polls, &covariates);
            cascade.end_age = series.bounds.end.map(|end| (end - origin).max(0.0));
            cascades.push(cascade);
        }
        clocks::detect_time_scale(&mut cascades);
        self.set_publication_dates(&mut cascades);
        // An empty cell of a wide table is unobserved, but a long table usually omits its zeros.
        if let (CountLayout::PerPeriod, Some(grid)) = (layout, &grid) {
            let end = find_last_event_time(&cascades);
            for cascade in &mut cascades {
                let origin = cascade
                    .published
                    .filter(|_| is_absolute)
                    .unwrap_or(grid.first_age_label());
                grid.insert_omitted_periods(cascade, origin, end);
            }
        }
        Ok(Dataset {
            cascades,
            ..Dataset::default()
        })
    }

    /// Whether the times of the counts share one origin. `grid` is `None` unless the counts are per period.
    fn is_absolute(&self, clock: Clock, grid: Option<&PeriodGrid>) -> Result<bool> {
        if clock == Clock::Relative {
            return Ok(false);
        }
        let compute_median = |get_value: fn(&Series) -> Option<f64>| {
            let mut values: Vec<f64> = self.series.values().filter_map(get_value).collect();
            values.sort_by(f64::total_cmp);
            if values.is_empty() {
                0.0
            } else {
                quantile(&values, 0.5)
            }
        };
        if self.has_starts {
            let last_age =
                compute_median(|series| Some(series.find_last_time()? - series.bounds.start?));
            ensure!(
                last_age >= 0.0 || grid.is_some_and(|grid| !grid.starts_at_origin()),
                "the times of most cascades are before their {}; if they are ages, pass {}",
                field(START.key),
                setting_value("clock", "relative")
            );
            return Ok(clock == Clock::Absolute || self.has_shared_starts());
        }
        let first_time = compute_median(Series::find_first_time);
        if clock == Clock::Absolute || first_time.abs() >= UNIX_TIMES.start {
            return Ok(true);
        }
        if let Some(grid) = grid {
            return Ok(!grid.starts_at_origin());
        }
        let duration =
            compute_median(|series| Some(series.find_last_time()? - series.find_first_time()?));
        ensure!(
            first_time <= duration,
            "without a column {}, these times could count from each cascade's start or from one origin; \
             pass {} or {}",
            field(START.key),
            setting_value("clock", "relative"),
            setting_value("clock", "absolute")
        );
        Ok(false)
    }
}

/// Converts per-period `rows` to cumulative counts at the end of each period. A repeated period counts once,
/// with its largest count, and a period that ends by `origin` is omitted.
fn accumulate_periods(rows: &[CountRow], grid: &PeriodGrid, origin: f64) -> Vec<Poll> {
    let mut rows = rows.to_vec();
    rows.sort_by(|a, b| a.time.total_cmp(&b.time).then(b.count.cmp(&a.count)));
    rows.dedup_by_key(|row| row.time);
    rows.retain(|row| grid.find_end(row.time) > origin);
    let mut count: u64 = 0;
    let to_poll = |row: &CountRow| {
        count = count.saturating_add(row.count);
        // A period excludes its end, so its count is known before that age.
        let age = (grid.find_end(row.time) - origin).next_down();
        Poll {
            age,
            count,
            row_index: row.row_index,
        }
    };
    rows.iter().map(to_poll).collect()
}
