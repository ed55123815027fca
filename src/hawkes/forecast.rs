//! Monte Carlo forecasts of the number and the marks of the events that follow a history.

use std::borrow::Cow;

use smart_default::SmartDefault;

use super::record::EventRecord;
use super::simulation::{BranchingSampler, SimulationOutcome};
use super::validation::{validate_finite_scalar, validate_level};
use super::{Events, Hawkes, MarkLaw};
use crate::error::ensure;
use crate::exec::Task;
use crate::metrics::mean;
use crate::random::{self, Rng};
use crate::{Exec, Result, limits};

struct ForecastTuning {
    /// Maximum number of sample paths.
    max_runs: usize,
    /// Maximum number of events in one sample path.
    max_events: usize,
    /// A supercritical cascade with this many events has a negligible extinction probability.
    explosion_threshold: usize,
    /// Below this frequency of a large mark, its probability is estimated from `large_mark_hazard`.
    rare_probability: f64,
}

const TUNING: ForecastTuning = ForecastTuning {
    max_runs: 1_000_000,
    max_events: limits::EVENTS / 10,
    explosion_threshold: 10_000,
    rare_probability: 0.3,
};

/// Memory per sample path in addition to its [`PathCounts`], in bytes.
const BYTES_PER_RUN: usize = 64;

/// Settings of [`Hawkes::forecast`].
#[derive(Clone, Debug, SmartDefault)]
pub struct ForecastOptions {
    /// The coverage probability of the prediction interval. Default 0.8.
    #[default(0.8)]
    pub level: f64,
    /// The number of simulated sample paths. Default 2000.
    #[default(2000)]
    pub runs: usize,
    /// The random seed. Equal seeds give equal forecasts. Default 0.
    #[default(0)]
    pub seed: u64,
    /// If set, the forecast includes the probability of at least this many events.
    pub at_least: Option<usize>,
    /// If set, the forecast includes the probability of an event whose mark exceeds this value.
    pub mark_above: Option<f64>,
}

/// The predictive distribution of the number of future events in one dimension. An infinite value
/// means that the process explodes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The expected number of events.
    pub mean: f64,
    /// Lower end of the prediction interval.
    pub low: f64,
    /// Upper end of the prediction interval.
    pub high: f64,
    /// The median number of events.
    pub median: f64,
    /// The probability of at least [`ForecastOptions::at_least`] events, if that option is set.
    pub chance_at_least: Option<f64>,
    /// The probability of a mark above [`ForecastOptions::mark_above`], if that option is set.
    pub chance_mark_above: Option<f64>,
}

/// The statistics of one dimension of one sample path.
#[derive(Clone, Copy, Default)]
struct PathCounts {
    count: f64,
    has_large_mark: bool,
    /// The probability of a large mark, summed over the events up to the first that has one. It has
    /// the same mean as `has_large_mark`, and a much lower variance if large marks are rare.
    large_mark_hazard: f64,
}

/// The statistics of each dimension of one sample path. One dimension needs no allocation.
type PathSummary = smallvec::SmallVec<PathCounts, 1>;

/// The inputs that all sample paths of a forecast share.
struct ForecastRequest<'a> {
    history: &'a EventRecord<'a>,
    horizon: f64,
    options: &'a ForecastOptions,
}

/// The sample paths under one posterior sample of the parameters.
struct SamplePaths {
    /// Indexed by run, then dimension.
    path_counts: Vec<PathSummary>,
    /// The expected count in each dimension, which has a closed form if the horizon is infinite.
    exact_means: Option<Vec<f64>>,
}

impl Hawkes {
    /// Forecasts each dimension's events within `horizon` after the end of `history`, by
    /// simulation. `history` must be one sequence. A fitted process propagates its parameter
    /// uncertainty into the forecast. `horizon` may be infinite if there is no baseline; the mean
    /// is then exact.
    ///
    /// ```
    /// use cascadence::Exec;
    /// use cascadence::hawkes::{Events, ForecastOptions, Hawkes};
    ///
    /// // At a branching ratio of 0.5, one event has one descendant on average.
    /// let process = Hawkes::exponential(0.0, 0.5, 1.0)?;
    /// let history = Events::new(&[7.0], 0.0, 7.0);
    /// let options = ForecastOptions::default();
    /// let forecasts = process.forecast(&history, f64::INFINITY, &options, Exec::default())?;
    /// assert!((forecasts[0].mean - 1.0).abs() < 1e-9);
    /// # Ok::<(), cascadence::Error>(())
    /// ```
    pub fn forecast(
        &self,
        history: &Events,
        horizon: f64,
        options: &ForecastOptions,
        exec: Exec,
    ) -> Result<Vec<Forecast>> {
        exec.run_task(usize::MAX, |task| {
            self.forecast_history(history, horizon, options, task)
        })
    }

    /// The [forecast](Self::forecast) of each of `histories`, in parallel.
    pub fn forecast_each(
        &self,
        histories: &[Events],
        horizon: f64,
        options: &ForecastOptions,
        exec: Exec,
    ) -> Result<Vec<Vec<Forecast>>> {
        exec.run_task(usize::MAX, |task| {
            task.map_subtasks(histories.len(), |index, task| {
                self.forecast_history(&histories[index], horizon, options, task)
            })
        })
    }

    fn forecast_history(
        &self,
        history: &Events,
        horizon: f64,
        options: &ForecastOptions,
        task: Task,
    ) -> Result<Vec<Forecast>> {
        let record = self.build_history(history)?;
        history.reject_outliers()?;
        let process = self.with_mark_distribution_from(history);
        process.validate_forecast_options(horizon, options)?;
        let posterior_samples = match &process.draws[..] {
            [] => std::slice::from_ref(&*process),
            draws => &draws[..draws.len().min(options.runs)],
        };
        let request = ForecastRequest {
            history: &record,
            horizon,
            options,
        };
        let paths = task.map_subtasks(posterior_samples.len(), |index, task| {
            let runs: Vec<usize> = (index..options.runs)
                .step_by(posterior_samples.len())
                .collect();
            request.simulate_paths(&posterior_samples[index], &runs, task)
        })?;
        let forecast = |dimension: usize| summarise_paths(&paths, dimension, options);
        Ok((0..self.dimensions()).map(forecast).collect())
    }

    /// Returns the process, with the empirical distribution of the marks of `history` if it has
    /// none.
    fn with_mark_distribution_from(&self, history: &Events) -> Cow<'_, Hawkes> {
        if self.marks.law != MarkLaw::Unknown || history.marks.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut marks = history.marks.to_vec();
        marks.sort_by(f64::total_cmp);
        let mut process = self.clone();
        process.marks.law = MarkLaw::Empirical(marks.into());
        Cow::Owned(process)
    }

    fn validate_forecast_options(&self, horizon: f64, options: &ForecastOptions) -> Result<()> {
        ensure!(
            horizon >= 0.0,
            "{} must be at least 0, got {}",
            parameter("horizon"),
            value(horizon)
        );
        validate_level(options.level)?;
        limits::validate_count("runs", options.runs, TUNING.max_runs)?;
        ensure!(
            horizon.is_finite() || !self.has_baseline(),
            "{} must be finite for a process with a baseline, got {}",
            parameter("horizon"),
            value(horizon)
        );
        if let Some(mark) = options.mark_above {
            self.validate_mark_above(mark)?;
        }
        limits::check_allocation(
            options.runs * (size_of::<PathCounts>() * self.dimensions() + BYTES_PER_RUN),
        )
    }

    fn validate_mark_above(&self, mark: f64) -> Result<()> {
        validate_finite_scalar("mark_above", mark)?;
        let law = &self.marks.law;
        ensure!(
            *law != MarkLaw::Unknown,
            "{} ({}) requires marks, but the process has no mark distribution",
            parameter("mark_above"),
            value(mark)
        );
        ensure!(
            !matches!(law, MarkLaw::Empirical(_)) || law.share_above(mark) > Some(0.0),
            "no observed mark exceeds {} ({}), so the empirical distribution cannot estimate its \
             probability; fit a parametric tail with {} and {}",
            parameter("mark_above"),
            value(mark),
            setting("mark_law"),
            setting("min_mark")
        );
        Ok(())
    }
}

impl ForecastRequest<'_> {
    fn simulate_paths(&self, process: &Hawkes, runs: &[usize], task: Task) -> Result<SamplePaths> {
        let productivity = || process.marks.mean_productivity(process.mark_effect);
        let descendants = || process.expected_descendants_of(self.history, productivity());
        let exact_means = self.horizon.is_infinite().then(descendants).transpose()?;
        let is_supercritical = exact_means
            .as_ref()
            .is_some_and(|means| means[0].is_infinite());
        let sampler = BranchingSampler::new(process, self.history, self.horizon);
        let path_counts = task.map(runs.len(), |index| {
            task.report_progress(index, runs.len())?;
            let mut rng = random::create_rng(self.options.seed, runs[index] as u64);
            self.simulate_path(process, &sampler, is_supercritical, &mut rng)
        })?;
        Ok(SamplePaths {
            path_counts,
            exact_means,
        })
    }

    /// Simulates one sample path and counts its events per dimension. The counts are infinite if it
    /// explodes.
    fn simulate_path(
        &self,
        process: &Hawkes,
        sampler: &BranchingSampler,
        is_supercritical: bool,
        rng: &mut Rng,
    ) -> Result<PathSummary> {
        let max_events = if is_supercritical {
            TUNING.explosion_threshold
        } else {
            TUNING.max_events
        };
        let mark_threshold = self.options.mark_above.unwrap_or(f64::INFINITY);
        let hazard = process.marks.law.share_above(mark_threshold).unwrap_or(0.0);
        let mut path_counts = PathSummary::from_iter(std::iter::repeat_n(
            PathCounts::default(),
            process.dimensions(),
        ));
        let outcome = sampler.sample_path(rng, max_events, |event| {
            let counts = &mut path_counts[event.dimension];
            counts.count += 1.0;
            if !counts.has_large_mark {
                counts.large_mark_hazard += hazard;
                counts.has_large_mark = event.mark > mark_threshold;
            }
            Ok(())
        })?;
        if outcome == SimulationOutcome::TooManyEvents {
            ensure!(
                is_supercritical,
                Limit: "a sample path exceeds the limit of {max_events} events; reduce {} ({})",
                parameter("horizon"),
                value(self.horizon)
            );
            for counts in &mut path_counts {
                counts.count = f64::INFINITY;
                // The infinitely many unsampled events contain a large mark with probability 1.
                counts.large_mark_hazard += f64::from(!counts.has_large_mark);
                counts.has_large_mark = true;
            }
        }
        Ok(path_counts)
    }
}

fn summarise_paths(paths: &[SamplePaths], dimension: usize, options: &ForecastOptions) -> Forecast {
    let runs = paths.iter().flat_map(|paths| &paths.path_counts);
    let path_counts: Vec<PathCounts> = runs.map(|run| run[dimension]).collect();
    let mean_of = |value: &dyn Fn(&PathCounts) -> f64| mean(path_counts.iter().map(value));
    let mut event_counts: Vec<f64> = path_counts.iter().map(|counts| counts.count).collect();
    event_counts.sort_unstable_by(f64::total_cmp);
    let tail_count = ((1.0 - options.level) / 2.0 * event_counts.len() as f64) as usize;

    let exact_mean = |paths: &SamplePaths| Some(paths.exact_means.as_ref()?[dimension]);
    let exact_means: Option<Vec<f64>> = paths.iter().map(exact_mean).collect();
    let chance_at_least =
        |min_count: usize| mean_of(&|counts| f64::from(counts.count >= min_count as f64));
    let chance_mark_above = |_| match mean_of(&|counts| f64::from(counts.has_large_mark)) {
        frequency if frequency >= TUNING.rare_probability => frequency,
        _ => mean_of(&|counts| counts.large_mark_hazard),
    };
    Forecast {
        mean: exact_means.map_or_else(|| mean_of(&|counts| counts.count), mean),
        low: event_counts[tail_count],
        high: event_counts[event_counts.len() - 1 - tail_count],
        median: event_counts[(event_counts.len() - 1) / 2],
        chance_at_least: options.at_least.map(chance_at_least),
        chance_mark_above: options.mark_above.map(chance_mark_above),
    }
}
