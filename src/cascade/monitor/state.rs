//! The monitor's state, and the intake of rows.

use super::clock::{FeedClock, Schedule};
use super::drift::Drift;
use super::options::MonitorOptions;
use super::row::{Linkage, MonitorRow, RowFormat};
use super::scorer::{RollingScores, Scorer};
use super::store::{CascadeStore, RowContext};
use crate::Result;
use crate::cascade::forecast::{Engine, Model};
use crate::cascade::live::features::covariates::{CovariateEncoder, CovariateKind};
use crate::error::ensure;
use crate::time::UnitGuard;

/// Holds the live cascades of a feed, forecasts them, raises alerts and scores its own forecasts.
///
/// ```
/// use cascadence::Exec;
/// use cascadence::cascade::{Monitor, MonitorOptions, MonitorRow};
/// # use cascadence::cascade::{SimulateOptions, TrainOptions, simulate, train};
/// # let data = simulate(&SimulateOptions { cascades: 40, ..Default::default() })?;
/// # let options = TrainOptions { epochs: 1, ..TrainOptions::new(3600.0, 86_400.0) };
/// # let model = train(&data, None, &options, Exec::default())?;
///
/// let options = MonitorOptions { every: Some(600.0), ..Default::default() };
/// let mut monitor = Monitor::new(model, options)?;
/// monitor.push(&MonitorRow::event("post-1", "ann", None, 1_700_000_000.0))?;
/// monitor.push(&MonitorRow::event("post-1", "bob", Some("ann"), 1_700_000_060.0))?;
/// monitor.push(&MonitorRow::event("post-1", "eve", Some("bob"), 1_700_000_500.0))?;
///
/// let refresh = monitor.poll(Exec::default())?.expect("the feed has passed a multiple of 600");
/// assert_eq!(refresh.time, 1_700_000_400.0);
/// assert_eq!(refresh.forecasts[0].forecast.observed, 1);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Monitor {
    pub(crate) model: Model,
    pub(crate) options: MonitorOptions,
    pub(crate) store: CascadeStore,
    pub(crate) clock: FeedClock,
    pub(crate) scorer: Scorer,
    /// The format of the rows so far, or `None` before the first.
    pub(crate) format: Option<RowFormat>,
    /// Whether any row has named a user.
    pub(crate) has_users: bool,
    pub(crate) row_count: u64,
    pub(crate) expired_row_count: u64,
    pub(crate) unit_guard: UnitGuard,
}

pub(super) fn validate_model(model: &Model) -> Result<()> {
    ensure!(
        matches!(model.engine, Engine::Live(_)),
        "{} must be a live model, which forecasts from any age, got {}",
        parameter("model"),
        value(model.summary().kind.name())
    );
    ensure!(
        model.summary().input_schema.age_unit == 1.0,
        "{} counts ages in days and publication times in seconds, which a feed cannot do; train it on an \
         event table, or with {}",
        parameter("model"),
        setting("time_unit")
    );
    Ok(())
}

impl Monitor {
    /// Creates a monitor without cascades. `model` must be of the default kind, `live`.
    pub fn new(model: Model, options: MonitorOptions) -> Result<Monitor> {
        validate_model(&model)?;
        options.validate(&model)?;
        Ok(Monitor {
            model,
            options,
            store: CascadeStore::default(),
            clock: FeedClock::default(),
            scorer: Scorer::default(),
            format: None,
            has_users: false,
            row_count: 0,
            expired_row_count: 0,
            unit_guard: UnitGuard::default(),
        })
    }

    /// The model that makes the forecasts.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The current options.
    pub fn options(&self) -> &MonitorOptions {
        &self.options
    }

    /// Replaces the options. A new column in `keep` is missing for the earlier rows.
    pub fn set_options(&mut self, options: MonitorOptions) -> Result<()> {
        options.validate(&self.model)?;
        self.store
            .remap_kept_values(&self.options.keep, &options.keep);
        let has_new_interval = options.every != self.options.every;
        self.options = options;
        if let Some(time) = self.time().filter(|_| has_new_interval) {
            self.clock.next_refresh = self
                .get_schedule()
                .round_up(self.clock.next_refresh.min(time));
        }
        Ok(())
    }

    /// Adds a row. Rows can be late, repeated and in any order. A row of an evicted cascade is only counted.
    /// An invalid row is neither stored nor counted.
    pub fn push(&mut self, row: &MonitorRow) -> Result<()> {
        self.validate_row(row)?;
        let format = self.merge_format(row);
        let mut unit_guard = self.unit_guard;
        if !row.is_embedded() {
            unit_guard.validate_time(row.time)?;
        }
        let schedule = self.get_schedule();
        let context = RowContext {
            is_snapshot: self.model.reads_snapshots(),
            kept_count: self.options.keep.len(),
            virtual_root: self.options.resolve_virtual_root(&self.model),
            row_index: self.row_count,
            is_stale: self
                .time()
                .is_some_and(|time| row.time < time - schedule.horizon),
        };
        let is_stored = self.store.push(row, &context)?;
        if !row.is_embedded() {
            self.clock.observe(row.time, !is_stored, schedule);
        }
        (self.format, self.unit_guard) = (Some(format), unit_guard);
        self.has_users |= !row.user.is_empty();
        self.row_count += 1;
        self.expired_row_count += u64::from(!is_stored);
        Ok(())
    }

    /// Counts an input row that is not pushed, so that [`Self::row_count`] remains the position in the input.
    pub fn skip_row(&mut self) {
        self.row_count += 1;
    }

    /// Advances the event time, to state that the feed has been silent up to `time`. An earlier time has no
    /// effect.
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        validate_time("time", time)?;
        let mut unit_guard = UnitGuard::from_saved_time(self.time());
        unit_guard
            .validate_time(time)
            .map_err(|error| crate::Error::invalid(error.to_message()))?;
        self.clock.advance_to(time, self.get_schedule());
        Ok(())
    }

    /// The event time: the latest time of a row, except that a long jump counts only once later rows have
    /// confirmed it. `None` until three rows have arrived.
    pub fn time(&self) -> Option<f64> {
        self.clock.time
    }

    /// Like [`Self::time`], but including the unconfirmed rows that are less than a horizon ahead.
    pub fn latest_time(&self) -> Option<f64> {
        let pending_times = self.clock.pending_times.iter().copied();
        let start = self
            .time()
            .or_else(|| pending_times.clone().reduce(f64::min))?;
        Some(
            pending_times
                .filter(|&time| time < start + self.model.horizon())
                .fold(start, f64::max),
        )
    }

    /// The interval between refreshes.
    pub fn refresh_interval(&self) -> f64 {
        self.options.resolve_interval(&self.model)
    }

    /// Whether [`Self::poll`] would perform a refresh.
    pub fn is_refresh_due(&self) -> bool {
        self.clock.is_refresh_due()
    }

    /// The number of rows that have been pushed or skipped. To resume, replay the input from the next row.
    pub fn row_count(&self) -> u64 {
        self.row_count
    }

    /// The number of rows that were dropped because their cascade had been evicted.
    pub fn expired_row_count(&self) -> u64 {
        self.expired_row_count
    }

    /// The number of cascades in memory.
    pub fn live_count(&self) -> usize {
        self.store.cascades.len()
    }

    /// The length in seconds of the input's time unit, if its times have been converted to seconds.
    pub fn time_unit(&self) -> Option<f64> {
        self.format
            .map_or(self.model.summary().time_unit, |format| format.time_unit)
    }

    /// The rolling scores, once enough cascades have reached the horizon.
    pub fn scores(&self) -> Option<RollingScores> {
        self.scorer.compute_scores()
    }

    /// The drift that has been detected and has not ended.
    pub fn drift(&self) -> Option<Drift> {
        self.scorer.drift.active
    }

    pub(super) fn get_schedule(&self) -> Schedule {
        Schedule {
            interval: self.refresh_interval(),
            horizon: self.model.horizon(),
        }
    }

    fn get_encoders(&self) -> &[CovariateEncoder] {
        match &self.model.engine {
            Engine::Live(model) => &model.extractor.covariates,
            Engine::Window(_) => &[],
        }
    }

    /// Rejects every row that would make a later refresh fail.
    fn validate_row(&self, row: &MonitorRow) -> Result<()> {
        for (name, time) in [
            ("time", Some(row.time)),
            ("start", row.start),
            ("end", row.end),
        ] {
            time.map_or(Ok(()), |time| validate_time(name, time))?;
        }
        let is_thread = matches!(row.linkage, Linkage::Thread { .. });
        ensure!(
            is_thread || !row.cascade.is_empty(),
            "{} must not be empty",
            parameter("cascade")
        );
        ensure!(
            !self.model.reads_snapshots() || (row.count.is_some() && !is_thread),
            "the model was trained on count snapshots, so each row needs a {} and a {}",
            parameter("cascade"),
            parameter("count")
        );
        let encoders = self.get_encoders();
        for (name, count, expected_count) in [
            ("covariates", row.covariates.len(), encoders.len()),
            ("kept", row.kept.len(), self.options.keep.len()),
        ] {
            ensure!(
                count == 0 || count == expected_count,
                "{} must be empty or have {expected_count} values, got {}",
                parameter(name),
                value(count)
            );
        }
        for values in [
            &row.covariates,
            row.cascade_covariates.as_deref().unwrap_or_default(),
        ] {
            for (encoder, text) in encoders
                .iter()
                .zip(values)
                .filter(|(_, text)| !text.is_empty())
            {
                let is_numeric = matches!(encoder.kind, CovariateKind::Number { .. });
                ensure!(
                    !is_numeric || text.parse().is_ok_and(f64::is_finite),
                    "the covariate {} is numeric, got {}",
                    field(&encoder.name),
                    quoted_value(text)
                );
            }
        }
        Ok(())
    }

    /// The format of the feed once `row` is part of it.
    fn merge_format(&self, row: &MonitorRow) -> RowFormat {
        let default_format = RowFormat {
            time_unit: self.time_unit(),
            has_dates: false,
            has_parents: true,
        };
        let mut format = row.format.unwrap_or(default_format);
        if let Some(previous) = self.format {
            format.has_parents |= previous.has_parents;
            format.has_dates |= previous.has_dates;
        }
        format
    }
}

fn validate_time(name: &str, time: f64) -> Result<()> {
    ensure!(
        time.is_finite(),
        "{} must be finite, got {}",
        parameter(name),
        value(time)
    );
    Ok(())
}
