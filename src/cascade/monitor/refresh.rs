//! A refresh: forecasts, alerts, scoring and eviction at one event time.
//!
//! All results are computed before the monitor is changed, so a failed refresh can be repeated.

use super::assembly::Block;
use super::calibration::Correction;
use super::drift::Drift;
use super::live_cascade::ScoringState;
use super::output::{Alert, MonitorForecast, Refresh};
use super::scorer::Observation;
use super::state::Monitor;
use super::tuning::{BLOCK_SIZE, EARLY_AGE_FRACTION, MAX_SCORED_COUNT};
use crate::cascade::data::TargetSpec;
use crate::cascade::forecast::{Forecast, ForecastOptions, ForecastStatus};
use crate::random::derive_seed;
use crate::{Exec, Result};

/// The streams of the pseudo-random numbers that are derived from a cascade's key.
const SAMPLING_STREAM: u64 = 0;
const EARLY_JITTER_STREAM: u64 = 1;
const MATURE_JITTER_STREAM: u64 = 2;

/// The inputs that all blocks of one refresh share.
struct RefreshContext {
    time: f64,
    options: ForecastOptions,
    correction: Correction,
    /// The probability that a cascade is scored.
    sampling_rate: f64,
}

/// An outcome of the cascade at `index` in the store.
struct IndexedObservation {
    index: usize,
    published: f64,
    observation: Observation,
}

/// The changes that a refresh makes to some cascades. Each index is a position in the store.
#[derive(Default)]
struct Changes {
    alerts: Vec<Alert>,
    /// The cascades that have just reached the window, and whether each is scored.
    issued: Vec<(usize, bool)>,
    early: Vec<IndexedObservation>,
    mature: Vec<IndexedObservation>,
    expired_indices: Vec<usize>,
    /// The expired cascades whose start is known. A later row of any other may still be its root.
    tombstone_indices: Vec<usize>,
}

impl Changes {
    fn append(&mut self, other: Changes) {
        self.alerts.extend(other.alerts);
        self.issued.extend(other.issued);
        self.early.extend(other.early);
        self.mature.extend(other.mature);
        self.expired_indices.extend(other.expired_indices);
        self.tombstone_indices.extend(other.tombstone_indices);
    }
}

/// A number on `[0, 1)` that is uniformly distributed over keys.
fn derive_uniform(key: u64, stream_index: u64) -> f64 {
    (derive_seed(key, stream_index) >> 11) as f64 / (1u64 << 53) as f64
}

impl Monitor {
    /// Performs the earliest refresh that is due, if any. Call it after each row or batch, until it returns
    /// `None`. A refresh is due at each multiple of [`MonitorOptions::every`](super::MonitorOptions::every)
    /// that [`Self::time`] has passed, except while no cascade is live.
    pub fn poll(&mut self, exec: Exec) -> Result<Option<Refresh>> {
        if !self.is_refresh_due() {
            return Ok(None);
        }
        let time = self.clock.next_refresh;
        let mut indices = Vec::from_iter(0..self.live_count());
        indices.retain(|&index| self.store.cascades[index].first_time <= time);
        let context = RefreshContext {
            time,
            options: ForecastOptions {
                now: Some(time),
                top: self.options.top,
                rank_by: Some(self.options.rank_by),
                explain: self.options.explain,
                ..ForecastOptions::default()
            },
            correction: self.scorer.recalibration.compute_correction(),
            sampling_rate: MAX_SCORED_COUNT as f64 / indices.len() as f64,
        };
        let mut changes = Changes::default();
        let forecasts = exec.run_task(indices.len().div_ceil(BLOCK_SIZE), |task| {
            let mut blocks = Vec::new();
            for (rows, block_changes) in
                self.map_blocks(&indices, task, |block| self.refresh_block(block, &context))?
            {
                blocks.push(rows);
                changes.append(block_changes);
            }
            self.merge_blocks(blocks, &context.options, task)
        })?;

        let has_new_outcome = !changes.mature.is_empty();
        let drift = self.record_outcomes(&mut changes, &context);
        self.apply_alerts_and_evictions(&mut changes);
        self.clock
            .schedule_next(self.store.find_first_time(), self.get_schedule());
        Ok(Some(Refresh {
            time,
            forecasts,
            alerts: changes.alerts,
            scores: self.scores().filter(|_| has_new_outcome),
            drift,
        }))
    }

    fn refresh_block(
        &self,
        block: &Block,
        context: &RefreshContext,
    ) -> Result<(Vec<MonitorForecast>, Changes)> {
        let mut changes = self.inspect_ages(block, context)?;
        let mut forecasts = self.forecast_block(block, &context.options)?;
        forecasts.retain(|forecast| {
            forecast.age >= 0.0
                && forecast.status != ForecastStatus::Expired
                && changes
                    .expired_indices
                    .binary_search(&forecast.cascade)
                    .is_err()
        });
        for forecast in &forecasts {
            changes
                .alerts
                .extend(self.find_alerts(forecast, &context.correction));
        }
        Ok((
            self.label_top_forecasts(forecasts, &context.options, &context.correction),
            changes,
        ))
    }

    /// Finds the cascades of `block` that have reached the window or the horizon, with their outcomes.
    fn inspect_ages(&self, block: &Block, context: &RefreshContext) -> Result<Changes> {
        let (window, horizon) = (self.model.window(), self.model.horizon());
        let mut changes = Changes::default();
        let (mut early_positions, mut mature_positions) = (Vec::new(), Vec::new());
        for (position, (cascade, &index)) in
            block.data.cascades.iter().zip(&block.indices).enumerate()
        {
            let time_at = |age: f64| cascade.time_at(age).unwrap_or(f64::NEG_INFINITY);
            let scoring = &self.store.cascades[index].scoring;
            let mut is_scored = matches!(scoring, ScoringState::Issued(_));
            if matches!(scoring, ScoringState::Pending) && time_at(window) <= context.time {
                is_scored = self
                    .scorer
                    .start_time
                    .is_none_or(|start| start <= time_at(window))
                    && derive_uniform(self.get_key(index), SAMPLING_STREAM) < context.sampling_rate;
                changes.issued.push((index, is_scored));
                early_positions.extend(is_scored.then_some(position));
            }
            if time_at(horizon) <= context.time {
                changes.expired_indices.push(index);
                changes
                    .tombstone_indices
                    .extend((!cascade.lacks_root || !self.model.requires_roots()).then_some(index));
                mature_positions.extend(is_scored.then_some(position));
            }
        }
        let is_expired =
            |&&index: &&usize| self.store.cascades[index].first_time + horizon <= context.time;
        changes
            .expired_indices
            .extend(block.empty_indices.iter().filter(is_expired));
        changes.expired_indices.sort_unstable();

        let create_spec = |window, horizon| TargetSpec {
            window,
            horizon,
            label_from_count: false,
        };
        let early_spec = create_spec(EARLY_AGE_FRACTION * window, window);
        changes.early =
            self.observe_outcomes(block, &early_positions, early_spec, EARLY_JITTER_STREAM)?;
        changes.mature = self.observe_outcomes(
            block,
            &mature_positions,
            create_spec(window, horizon),
            MATURE_JITTER_STREAM,
        )?;
        Ok(changes)
    }

    /// Forecasts `spec` for the cascades at `positions` in `block`, which have reached its horizon. A forecast
    /// uses no row after its own age, so it need not be stored when it is first made.
    fn observe_outcomes(
        &self,
        block: &Block,
        positions: &[usize],
        spec: TargetSpec,
        jitter_stream: u64,
    ) -> Result<Vec<IndexedObservation>> {
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let options = ForecastOptions {
            age: Some(spec.window),
            horizons: vec![spec.horizon],
            ..ForecastOptions::default()
        };
        let data = block.data.select(positions)?;
        let adapted = self.model.training_input().adapt_dataset(&data)?;
        let to_observation = |forecast: Forecast| {
            let cascade = &adapted.cascades[forecast.cascade];
            // Coarse timestamps round the age and the horizon.
            let spec = TargetSpec {
                window: forecast.age,
                horizon: forecast.horizon,
                ..spec
            };
            let index = block.indices[positions[forecast.cascade]];
            let observation = Observation {
                growth: forecast
                    .growth
                    .filter(|_| spec.has_reached_horizon(cascade, f64::INFINITY))?,
                actual: spec.increment(cascade, spec.window),
                jitter: derive_uniform(self.get_key(index), jitter_stream),
            };
            Some(IndexedObservation {
                index,
                published: cascade.published?,
                observation,
            })
        };
        let forecasts = self.model.forecast(&data, &options, Exec::threads(1))?;
        Ok(forecasts.into_iter().filter_map(to_observation).collect())
    }

    fn find_alerts(&self, forecast: &Forecast, correction: &Correction) -> Vec<Alert> {
        let alerted_size = self.store.cascades[forecast.cascade].alerted_size;
        let mut alerts: Vec<Alert> = Vec::new();
        for &reach in &self.options.reach {
            if reach > alerted_size
                && let Some(probability) = forecast.reach_probability(reach)
                && probability >= self.options.alert_probability
                && alerts.iter().all(|alert| alert.reach != reach)
            {
                let cascade = self.label_forecast(forecast.clone(), correction);
                alerts.push(Alert {
                    reach,
                    probability,
                    cascade,
                });
            }
        }
        alerts
    }

    /// Passes the outcomes to the scorer in order of publication, and returns the drift that they start.
    fn record_outcomes(
        &mut self,
        changes: &mut Changes,
        context: &RefreshContext,
    ) -> Option<Drift> {
        self.scorer
            .start_time
            .get_or_insert(context.time - self.get_schedule().interval);
        for &(index, is_scored) in &changes.issued {
            self.store.cascades[index].scoring = match is_scored {
                true => ScoringState::Issued(Box::new(context.correction)),
                false => ScoringState::Excluded,
            };
        }
        for outcomes in [&mut changes.early, &mut changes.mature] {
            outcomes.sort_by(|a, b| a.published.total_cmp(&b.published));
        }
        for outcome in &changes.early {
            self.scorer.record_early(&outcome.observation);
        }
        let mut drift = None;
        for outcome in &changes.mature {
            if let ScoringState::Issued(correction) = &self.store.cascades[outcome.index].scoring {
                drift = self
                    .scorer
                    .record_mature(&outcome.observation, correction)
                    .or(drift);
            }
        }
        drift
    }

    fn apply_alerts_and_evictions(&mut self, changes: &mut Changes) {
        for alert in &changes.alerts {
            let alerted_size =
                &mut self.store.cascades[alert.cascade.forecast.cascade].alerted_size;
            *alerted_size = alerted_size.max(alert.reach);
        }
        for &index in &changes.tombstone_indices {
            self.store.insert_tombstones(index);
        }
        self.store.evict(changes.expired_indices.drain(..));
    }

    fn get_key(&self, index: usize) -> u64 {
        self.store.cascades.keys()[index]
    }
}
