//! Forecasts of live cascades. They are built in blocks, so that memory does not depend on their number.

use super::assembly::Block;
use super::calibration::Correction;
use super::output::MonitorForecast;
use super::state::Monitor;
use super::tuning::BLOCK_SIZE;
use crate::cascade::data::{Dataset, hash_event_id};
use crate::cascade::forecast::{Forecast, ForecastOptions};
use crate::error::message;
use crate::exec::Task;
use crate::{Error, Exec, Result};

impl Monitor {
    /// Forecasts every live cascade as [`Model::forecast`](crate::cascade::Model::forecast) does for a data set
    /// of the same rows. `options.now` defaults to [`Self::latest_time`]. The monitor is unchanged.
    pub fn forecast(&self, options: &ForecastOptions, exec: Exec) -> Result<Vec<MonitorForecast>> {
        self.forecast_indices(&Vec::from_iter(0..self.live_count()), options, exec)
    }

    /// Like [`Self::forecast`], for the cascade `id` alone. Fails if it is not live.
    pub fn forecast_cascade(
        &self,
        id: &str,
        options: &ForecastOptions,
    ) -> Result<Vec<MonitorForecast>> {
        self.forecast_indices(&[self.find_index(id)?], options, Exec::threads(1))
    }

    /// Builds a data set of the live cascades `ids`, in that order.
    pub fn to_dataset(&self, ids: &[&str]) -> Result<Dataset> {
        let indices: Vec<usize> = ids
            .iter()
            .map(|id| self.find_index(id))
            .collect::<Result<_>>()?;
        Ok(self.build_block(&indices)?.data)
    }

    fn find_index(&self, id: &str) -> Result<usize> {
        self.store.cascades.get_index_of(&hash_event_id(id)).ok_or_else(|| {
            Error::invalid(message!(
                "{} must be that of a live cascade, got {}, which is unknown or past the horizon",
                parameter("id"),
                quoted_value(id)
            ))
        })
    }

    fn forecast_indices(
        &self,
        indices: &[usize],
        options: &ForecastOptions,
        exec: Exec,
    ) -> Result<Vec<MonitorForecast>> {
        let options = ForecastOptions {
            now: options
                .now
                .or(self.latest_time().filter(|_| options.age.is_none())),
            ..options.clone()
        };
        options.validate(&Dataset::default())?;
        let correction = self.scorer.recalibration.compute_correction();
        exec.run_task(indices.len().div_ceil(BLOCK_SIZE), |task| {
            let blocks = self.map_blocks(indices, task, |block| {
                let forecasts = self.forecast_block(block, &options)?;
                Ok(self.label_top_forecasts(forecasts, &options, &correction))
            })?;
            self.merge_blocks(blocks, &options, task)
        })
    }

    /// Applies `job` to the cascades at `indices`, one block at a time.
    pub(super) fn map_blocks<R: Send>(
        &self,
        indices: &[usize],
        task: Task,
        job: impl Fn(&Block) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let chunks: Vec<&[usize]> = indices.chunks(BLOCK_SIZE).collect();
        task.map_subtasks(chunks.len(), |chunk_index, _| {
            job(&self.build_block(chunks[chunk_index])?)
        })
    }

    /// Returns the unranked forecasts of `block`, whose `cascade` is an index in the store. With `top`, the
    /// explanations are left to [`Self::merge_blocks`].
    pub(super) fn forecast_block(
        &self,
        block: &Block,
        options: &ForecastOptions,
    ) -> Result<Vec<Forecast>> {
        let options = ForecastOptions {
            top: None,
            rank_by: None,
            explain: options.explain && options.top.is_none(),
            ..options.clone()
        };
        let mut forecasts = self
            .model
            .forecast(&block.data, &options, Exec::threads(1))?;
        for forecast in &mut forecasts {
            forecast.cascade = block.indices[forecast.cascade];
        }
        Ok(forecasts)
    }

    pub(super) fn label_forecast(
        &self,
        forecast: Forecast,
        correction: &Correction,
    ) -> MonitorForecast {
        let cascade = &self.store.cascades[forecast.cascade];
        MonitorForecast {
            id: cascade.id.to_string(),
            kept: cascade
                .kept
                .iter()
                .map(|kept| kept.text.to_string())
                .collect(),
            calibrated_interval: forecast
                .growth
                .as_ref()
                .and_then(|growth| correction.apply(growth)),
            forecast,
        }
    }

    /// Labels those `forecasts` of a block that can be among the top of all blocks.
    pub(super) fn label_top_forecasts(
        &self,
        mut forecasts: Vec<Forecast>,
        options: &ForecastOptions,
        correction: &Correction,
    ) -> Vec<MonitorForecast> {
        if options.top.is_some() {
            forecasts = options.sort_rows(forecasts, |forecast| forecast);
        }
        forecasts
            .into_iter()
            .map(|forecast| self.label_forecast(forecast, correction))
            .collect()
    }

    /// Ranks the results of [`Self::label_top_forecasts`], and explains the top ones if `options` request it.
    pub(super) fn merge_blocks(
        &self,
        blocks: Vec<Vec<MonitorForecast>>,
        options: &ForecastOptions,
        task: Task,
    ) -> Result<Vec<MonitorForecast>> {
        let mut rows =
            options.sort_rows(blocks.into_iter().flatten().collect(), |row| &row.forecast);
        if options.explain && options.top.is_some() {
            let mut indices: Vec<usize> = rows.iter().map(|row| row.forecast.cascade).collect();
            indices.dedup();
            let options = ForecastOptions {
                top: None,
                ..options.clone()
            };
            let task = task.subtask(1.0, 1.0);
            let explained =
                self.map_blocks(&indices, task, |block| self.forecast_block(block, &options))?;
            for (row, forecast) in rows.iter_mut().zip(explained.into_iter().flatten()) {
                row.forecast = forecast;
            }
        }
        Ok(rows)
    }
}
