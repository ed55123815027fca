//! Labels: the true increments, and which cascades are old enough to have one.

use super::{Cascade, Dataset};
use crate::error::{ensure, message};
use crate::time::TimeGrid;
use crate::validate::validate_positive;
use crate::{Error, Result};

/// The prediction target: the number of reshares between the ages `window` and `horizon`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TargetSpec {
    pub window: f64,
    pub horizon: f64,
    /// Whether the size at the horizon is the stated final size, rather than a count of the events.
    pub label_from_count: bool,
}

impl TargetSpec {
    pub fn validate(&self) -> Result<()> {
        let TargetSpec {
            window, horizon, ..
        } = *self;
        validate_positive("window", window)?;
        validate_positive("horizon", horizon)?;
        ensure!(
            horizon > window,
            "{} ({}) must be greater than {} ({window})",
            parameter("horizon"),
            value(horizon),
            setting("window")
        );
        Ok(())
    }

    /// Rounds the window and the horizon up to the boundaries of the intervals of `grid`, if there is one.
    pub fn align_to_grid(self, grid: Option<TimeGrid>) -> TargetSpec {
        // An invalid age is left for `validate` to reject.
        let align = |age: f64| {
            grid.filter(|_| age > 0.0)
                .map_or(age, |grid| grid.round_up(age))
        };
        TargetSpec {
            window: align(self.window),
            horizon: align(self.horizon),
            ..self
        }
    }

    /// The number of reshares of `cascade` between the age `window` and the horizon.
    pub fn increment(&self, cascade: &Cascade, window: f64) -> f64 {
        let final_reshare_count = match cascade.final_size {
            Some(size) if self.label_from_count => {
                (size as usize).saturating_sub(cascade.root_event_count())
            }
            _ => cascade.reshares_before(self.horizon),
        };
        final_reshare_count.saturating_sub(cascade.reshares_before(window)) as f64
    }

    /// The regression target, `log2(1 + increment)`.
    pub fn log_increment(&self, cascade: &Cascade, window: f64) -> f64 {
        (1.0 + self.increment(cascade, window)).log2()
    }

    /// Returns the cascades of `data` whose increment is known. Collection ended at `last_event_time`
    /// unless `data` states its end.
    pub fn select_labelled<'a>(
        &self,
        data: &'a Dataset,
        last_event_time: f64,
    ) -> Result<Vec<&'a Cascade>> {
        let end = self.find_label_end(data, last_event_time)?;
        let is_finished = |cascade: &&Cascade| self.has_reached_horizon(cascade, end);
        let labelled: Vec<&Cascade> = data.cascades.iter().filter(is_finished).collect();
        ensure!(
            !labelled.is_empty(),
            "the data ends at {end}, before any cascade reaches {} ({}); use a shorter horizon or, \
             if collection continued, set its end with {}",
            parameter("horizon"),
            value(self.horizon),
            setting("observed_until")
        );
        Ok(labelled)
    }

    /// Returns the `cascades` whose size at the window is known, and fails if there is none. `window_name`
    /// is the option that set the window.
    pub fn select_observed<'a>(
        &self,
        cascades: &[&'a Cascade],
        window_name: &str,
    ) -> Result<Vec<&'a Cascade>> {
        let mut observed = cascades.to_vec();
        observed.retain(|cascade| cascade.is_observed_before(self.window));
        ensure!(
            !observed.is_empty(),
            "none of the {} cascades to score has a snapshot before {} ({}); use a later age",
            text(cascades.len()),
            parameter(window_name),
            value(self.window)
        );
        Ok(observed)
    }

    /// Validates that `data` can be labelled, and returns the time up to which labels are known.
    pub fn find_label_end(&self, data: &Dataset, last_event_time: f64) -> Result<f64> {
        self.validate()?;
        ensure!(!data.cascades.is_empty(), "the data set has no cascades");
        if self.label_from_count {
            ensure!(
                !data.has_snapshots(),
                "{} applies only to events, and these cascades are count snapshots",
                parameter("label_from_count")
            );
            self.validate_final_sizes(data)?;
            // Final sizes are recorded after the listed events, at a time that only the caller knows.
            return Ok(data.observed_until.unwrap_or(f64::INFINITY));
        }
        self.validate_event_ages(data)?;
        Ok(data.observed_until.unwrap_or(last_event_time))
    }

    /// Whether `cascade` has reached the horizon at its own end of observation, or else at time `end`.
    pub fn has_reached_horizon(&self, cascade: &Cascade, end: f64) -> bool {
        match cascade.end_age {
            Some(end_age) => self.horizon <= end_age,
            None if cascade.schema.grid.is_some() => self.horizon <= cascade.age_at(end),
            None => cascade.time_at(self.horizon).is_none_or(|time| time <= end),
        }
    }

    fn validate_final_sizes(&self, data: &Dataset) -> Result<()> {
        for cascade in &data.cascades {
            let id = &cascade.id;
            let Some(size) = cascade.final_size else {
                return Err(Error::invalid(message!(
                    "{} is set, but cascade {} has no count",
                    parameter("label_from_count"),
                    quoted_value(&id)
                )));
            };
            let observed_count = cascade.reshares_before(self.window) as u64;
            ensure!(
                size >= observed_count,
                "cascade {id:?} has the count {}, which is less than its {observed_count} reshares within {} ({})",
                value(size),
                setting("window"),
                text(self.window)
            );
        }
        Ok(())
    }

    fn validate_event_ages(&self, data: &Dataset) -> Result<()> {
        let extends_past_window = |cascade: &Cascade| {
            cascade
                .last_age()
                .is_some_and(|age| age > cascade.compute_cutoff(self.window))
        };
        ensure!(
            data.cascades.iter().any(extends_past_window),
            "no event lies past {} ({}). If the count column holds the final sizes, pass {}; if \
             times are not in the window's unit, pass {}",
            parameter("window"),
            value(self.window),
            setting("label_from_count"),
            setting("time_unit")
        );
        Ok(())
    }
}
