//! Forecasts from any age to any horizon.

use super::ranking::RankBy;
use super::{Engine, ForecastStatus, Growth, Model};
use crate::cascade::data::{Cascade, Dataset};
use crate::cascade::live::{ForecastRequest, OptionalOutputs};
use crate::error::ensure;
use crate::exec::Task;
use crate::validate::validate_positive;
use crate::{Exec, Result, limits};

/// Options of [`Model::forecast`]. Ages and horizons are in the unit of the data set's ages.
#[derive(Clone, Debug, Default)]
pub struct ForecastOptions {
    /// The time to forecast from, on the cascades' shared clock. Defaults to the end of the data.
    pub now: Option<f64>,
    /// The age to forecast every cascade from, as in a backtest. Incompatible with `now`.
    pub age: Option<f64>,
    /// The ages to forecast up to. If this and `ahead` are empty, the model's horizon is used.
    pub horizons: Vec<f64>,
    /// Further horizons, each relative to the cascade's current age.
    pub ahead: Vec<f64>,
    /// If set, only this many of the highest-ranked cascades are returned.
    pub top: Option<usize>,
    /// The order of the cascades. Defaults to that of the data set or, with `top`, to [`RankBy::Size`].
    pub rank_by: Option<RankBy>,
    /// Whether each forecast includes its [`Explanation`](crate::cascade::Explanation).
    pub explain: bool,
}

/// The growth of one cascade up to one horizon.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The index of the cascade in its data set.
    pub cascade: usize,
    /// The age that the forecast starts from. Negative if the cascade was not yet published.
    pub age: f64,
    /// The age that the forecast extends to.
    pub horizon: f64,
    /// The number of reshares observed so far, or the largest count snapshot. The root's post is not a
    /// reshare.
    pub observed: usize,
    /// The forecast growth, or `None` for the reason in `status`.
    pub growth: Option<Growth>,
    /// Why there is no forecast, or whether it extrapolates.
    pub status: ForecastStatus,
}

impl Forecast {
    /// The point forecast of the number of reshares at the horizon, or the observed number if there is
    /// no forecast.
    pub fn expected_size(&self) -> f64 {
        let increment = self.growth.as_ref().map_or(0.0, |growth| growth.increment);
        self.observed as f64 + increment
    }

    /// The probability of a size of at least `size` at the horizon, if the forecast has a distribution.
    pub fn reach_probability(&self, size: f64) -> Option<f64> {
        self.growth.as_ref()?.reach_probability(self.observed, size)
    }
}

impl ForecastOptions {
    pub(crate) fn validate(&self, data: &Dataset) -> Result<()> {
        if let Some(now) = self.now {
            ensure!(
                now.is_finite(),
                "{} must be finite, got {}",
                parameter("now"),
                value(now)
            );
            ensure!(
                self.age.is_none(),
                "{} ({}) and {} cannot both be set",
                parameter("now"),
                value(now),
                setting("age")
            );
        }
        let durations = [
            ("age", self.age.as_slice()),
            ("horizons", &self.horizons),
            ("ahead", &self.ahead),
        ];
        for (name, values) in durations {
            values
                .iter()
                .try_for_each(|&value| validate_positive(name, value))?;
        }
        if let Some(top) = self.top {
            validate_top_count("top", top)?;
        }
        self.rank_by.map_or(Ok(()), RankBy::validate)?;
        let horizon_count = self.horizons.len() + self.ahead.len();
        limits::check_allocation(
            data.cascades
                .len()
                .saturating_mul(horizon_count * size_of::<Forecast>()),
        )?;
        if self.age.is_none() {
            let has_current_age =
                |cascade: &Cascade| cascade.published.or(cascade.end_age).is_some();
            ensure!(
                data.cascades.iter().all(has_current_age),
                "the times are relative to each cascade's start, so its current age is unknown; give {}",
                parameter("age")
            );
        }
        Ok(())
    }

    /// Applies `rank_by` and `top` to `rows`, which are grouped by cascade.
    pub(crate) fn sort_rows<T: Clone>(
        &self,
        rows: Vec<T>,
        get_forecast: fn(&T) -> &Forecast,
    ) -> Vec<T> {
        match (self.rank_by, self.top) {
            (None, None) => rows,
            (rank_by, top) => rank_by
                .unwrap_or_default()
                .sort_rows(&rows, get_forecast, top),
        }
    }

    /// Returns the absolute horizons for a cascade of this `age`.
    fn resolve_horizons(&self, age: f64, model: &Model) -> Vec<f64> {
        let add_duration = |start: f64, duration: f64| match model.summary.input_schema.grid {
            Some(grid) => grid.add_duration(start, grid.snap_duration(duration)),
            None => start + duration,
        };
        let absolute = self
            .horizons
            .iter()
            .map(|&horizon| add_duration(0.0, horizon));
        let ahead = self.ahead.iter().map(|&ahead| add_duration(age, ahead));
        let horizons: Vec<f64> = absolute.chain(ahead).collect();
        if horizons.is_empty() {
            return vec![model.horizon()];
        }
        horizons
    }
}

impl Model {
    /// Returns a forecast for each cascade and horizon, grouped by cascade. Events after the forecast
    /// time have no effect on the result.
    pub fn forecast(
        &self,
        data: &Dataset,
        options: &ForecastOptions,
        exec: Exec,
    ) -> Result<Vec<Forecast>> {
        options.validate(data)?;
        let data = self.training_input().adapt_dataset(data)?;
        let all_indices = Vec::from_iter(0..data.cascades.len());
        exec.run_task(Engine::job_count(all_indices.len()), |task| {
            let explains_top_only = options.explain && options.top.is_some();
            let ranking_end = if explains_top_only { 0.5 } else { 1.0 };
            let ranking_task = task.subtask(0.0, ranking_end);
            let explain = options.explain && !explains_top_only;
            let forecasts =
                self.forecast_cascades(&data, &all_indices, options, explain, ranking_task)?;
            let forecasts = options.sort_rows(forecasts, |forecast| forecast);
            if !explains_top_only {
                return Ok(forecasts);
            }
            let indices = list_cascade_indices(&forecasts);
            self.forecast_cascades(
                &data,
                &indices,
                options,
                true,
                task.subtask(ranking_end, 1.0),
            )
        })
    }

    /// Forecasts the cascades of `forecasts` again, in their order, with explanations. `forecasts` must come
    /// from [`Self::forecast`] with the same `data` and `options`. An explanation costs as much as tens
    /// of forecasts, so select the cascades first.
    pub fn explain(
        &self,
        data: &Dataset,
        forecasts: &[Forecast],
        options: &ForecastOptions,
        exec: Exec,
    ) -> Result<Vec<Forecast>> {
        options.validate(data)?;
        let indices = list_cascade_indices(forecasts);
        for &index in &indices {
            ensure!(
                index < data.cascades.len(),
                "{} has the cascade index {}, which is out of range for {} cascades",
                parameter("forecasts"),
                index_value(index),
                text(data.cascades.len())
            );
        }
        let data = self.training_input().adapt_dataset(data)?;
        exec.run_task(Engine::job_count(indices.len()), |task| {
            self.forecast_cascades(&data, &indices, options, true, task)
        })
    }

    /// Forecasts the cascades at `cascade_indices` in the adapted `data`. Ignores `options.top` and
    /// `options.explain`.
    fn forecast_cascades(
        &self,
        data: &Dataset,
        cascade_indices: &[usize],
        options: &ForecastOptions,
        explain: bool,
        task: Task,
    ) -> Result<Vec<Forecast>> {
        let now = match options.now {
            Some(now) => data.find_interval_end(now),
            None => data.finite_collection_end(),
        };
        let fixed_age = options
            .age
            .map(|age| data.grid().map_or(age, |grid| grid.round_up(age)));
        let mut ages = Vec::with_capacity(cascade_indices.len());
        let mut requests = Vec::with_capacity(cascade_indices.len());
        for cascade in cascade_indices.iter().map(|&index| &data.cascades[index]) {
            let age = fixed_age.unwrap_or_else(|| cascade.age_at(now));
            ages.push(age);
            requests.push(ForecastRequest {
                cascade,
                age: fixed_age.unwrap_or_else(|| cascade.inclusive_age_at(now)),
                horizons: options.resolve_horizons(age, self),
            });
        }
        let optional_outputs = OptionalOutputs {
            explanations: explain,
            baselines: false,
        };
        let growths_by_request =
            self.engine
                .forecast_requests(&requests, optional_outputs, task)?;

        let mut forecasts = Vec::new();
        for (request_index, (request, growths)) in
            requests.iter().zip(growths_by_request).enumerate()
        {
            let forecast = |(&horizon, growth): (&f64, Option<Growth>)| Forecast {
                cascade: cascade_indices[request_index],
                age: ages[request_index],
                horizon,
                observed: request.cascade.reshares_before(request.age),
                status: self
                    .engine
                    .classify_result(request, horizon, growth.as_ref()),
                growth,
            };
            forecasts.extend(request.horizons.iter().zip(growths).map(forecast));
        }
        Ok(forecasts)
    }
}

/// The index of each cascade in `forecasts`, which are grouped by cascade.
fn list_cascade_indices(forecasts: &[Forecast]) -> Vec<usize> {
    let mut indices = Vec::from_iter(forecasts.iter().map(|row| row.cascade));
    indices.dedup();
    indices
}

/// Returns the forecasts of the `top` cascades with the greatest expected size at any horizon, in
/// descending order of that size. Cascades without any forecast are excluded.
pub fn largest(forecasts: &[Forecast], top: usize) -> Result<Vec<Forecast>> {
    RankBy::Size.rank(forecasts, Some(top))
}

impl RankBy {
    /// Sorts `forecasts`, which are grouped by cascade, by each cascade's highest value at any horizon. The
    /// sort is stable, and cascades without a forecast come last. With `top`, only that many cascades are
    /// returned, each with a forecast.
    pub fn rank(self, forecasts: &[Forecast], top: Option<usize>) -> Result<Vec<Forecast>> {
        self.validate()?;
        top.map_or(Ok(()), |top| validate_top_count("top", top))?;
        Ok(self.sort_rows(forecasts, |forecast| forecast, top))
    }

    fn sort_rows<T: Clone>(
        self,
        rows: &[T],
        get_forecast: fn(&T) -> &Forecast,
        top: Option<usize>,
    ) -> Vec<T> {
        let compare = |a: &Option<(f64, f64)>, b: &Option<(f64, f64)>| {
            a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal)
        };
        let compute_key =
            |row: &Forecast| Some(self.compute_key(row.observed, row.growth.as_ref()?));
        let mut groups = Vec::new();
        for group in rows.chunk_by(|a, b| get_forecast(a).cascade == get_forecast(b).cascade) {
            let keys = group.iter().map(get_forecast).map(compute_key);
            groups.push((keys.max_by(compare).flatten(), group));
        }
        groups.sort_by(|a, b| compare(&b.0, &a.0));
        if let Some(top) = top {
            groups.truncate(top.min(groups.partition_point(|(key, _)| key.is_some())));
        }
        groups
            .into_iter()
            .flat_map(|(_, group)| group)
            .cloned()
            .collect()
    }
}

/// Fails if `count`, the number of top cascades in the parameter `name`, is 0.
pub(crate) fn validate_top_count(name: &str, count: usize) -> Result<()> {
    ensure!(
        count > 0,
        "{} must be at least 1, got {}",
        parameter(name),
        value(count)
    );
    Ok(())
}
