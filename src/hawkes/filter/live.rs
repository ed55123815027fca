//! The public interface of the live filter, with its validation.

use super::next_event::{NextEvent, predict_next_event};
use super::state::{FilterState, KernelModes};
use crate::error::ensure;
use crate::hawkes::latent::{ParticleFilter, ParticleState};
use crate::hawkes::validation::{validate_elements, validate_finite_scalar, validate_level};
use crate::hawkes::{Hawkes, Named};
use crate::validate::{validate_length, validate_non_negative};
use crate::{Error, Result};

/// The conditional intensity of a process, updated by one event at a time in constant time and
/// memory. A particle filter tracks any latent baseline. Times are treated as exact, so tied events
/// do not excite each other.
///
/// ```
/// use cascadence::hawkes::{Filter, Hawkes, Named};
///
/// let process = Hawkes::exponential(0.5, 0.6, 2.0)?;
/// let mut filter = Filter::new(&Named { process, names: Vec::new() })?;
/// assert_eq!(filter.push(1.0, 0, None)?.unwrap().background, 1.0);
/// assert!(filter.push(1.1, 0, None)?.unwrap().background < 0.5);
/// assert!(filter.predict_next(0.8)?.median < 0.5);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    model: Named,
    modes: KernelModes,
    /// `None` until the filter has a time.
    state: Option<FilterState>,
}

/// The filter's view of one event, just before it occurred.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FilterStep {
    /// The conditional intensity of the event's dimension.
    pub intensity: f64,
    /// The contribution of the baseline to `intensity`.
    pub baseline: f64,
    /// The probability that the event is an immigrant, rather than the child of another event.
    pub background: f64,
}

/// The state of a [`Filter`] that has a time. See [`FilterState`].
pub struct SavedFilter {
    pub time: f64,
    pub excitations: Vec<f64>,
    pub jumps: Vec<f64>,
    pub particles: Option<ParticleState>,
}

impl Filter {
    /// Creates a filter with the point estimates of `model` and no history.
    pub fn new(model: &Named) -> Result<Filter> {
        let mut model = model.clone();
        model.process.draws = Vec::new();
        Ok(Filter {
            modes: KernelModes::new(&model.process.kernel)?,
            model,
            state: None,
        })
    }

    pub(crate) fn with_saved_state(mut self, saved: SavedFilter) -> Result<Filter> {
        validate_finite_scalar("time", saved.time)?;
        let mut state = FilterState::new(self.process(), &self.modes, saved.time);
        for (name, values) in [("excitations", &saved.excitations), ("jumps", &saved.jumps)] {
            validate_length(name, values.len(), state.jumps.len())?;
            validate_elements(name, values, validate_non_negative)?;
        }
        (state.excitations, state.jumps) = (saved.excitations, saved.jumps);
        if let Some((latent, particles)) = self.process().latent.zip(saved.particles) {
            state.particles = Some(ParticleFilter::from_state(latent, particles)?);
        }
        self.state = Some(state);
        Ok(self)
    }

    pub(crate) fn to_saved_state(&self) -> Option<SavedFilter> {
        let state = self.state.clone()?;
        Some(SavedFilter {
            time: state.time,
            excitations: state.excitations,
            jumps: state.jumps,
            particles: state.particles.map(|particles| particles.state().clone()),
        })
    }

    /// The process and the names of its dimensions, without posterior samples.
    pub fn model(&self) -> &Named {
        &self.model
    }

    fn process(&self) -> &Hawkes {
        &self.model.process
    }

    /// The time of the last [`Self::push`] or [`Self::advance_to`].
    pub fn time(&self) -> Option<f64> {
        Some(self.state.as_ref()?.time)
    }

    /// Records that no event has occurred up to `time`, which must not be before [`Self::time`].
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        self.advance_state(time).map(|_| ())
    }

    fn advance_state(&mut self, time: f64) -> Result<(&Hawkes, &KernelModes, &mut FilterState)> {
        validate_finite_scalar("time", time)?;
        let process = &self.model.process;
        let previous = self.time().unwrap_or(time);
        ensure!(
            time >= previous,
            "{} must not be less than the filter's time ({previous}), got {}",
            parameter("time"),
            value(time)
        );
        process.time_scale.validate_range(time, time)?;
        let state =
            (self.state).get_or_insert_with(|| FilterState::new(process, &self.modes, time));
        state.advance_to(process, &self.modes, time);
        Ok((process, &self.modes, state))
    }

    /// Adds an event. Returns `None` if its mark is below the process's threshold, in which case
    /// only the time advances. After an error the filter is unchanged.
    pub fn push(
        &mut self,
        time: f64,
        dimension: usize,
        mark: Option<f64>,
    ) -> Result<Option<FilterStep>> {
        let productivity = self.validate_event(dimension, mark)?;
        let (process, modes, state) = self.advance_state(time)?;
        if (mark.zip(process.marks.threshold)).is_some_and(|(mark, threshold)| mark < threshold) {
            return Ok(None);
        }
        let excitation: f64 = state.excitations[dimension * modes.rates.len()..]
            [..modes.rates.len()]
            .iter()
            .sum();
        let mean_baseline = compute_mean_baseline(process, dimension, time);
        let mut baseline = mean_baseline;
        if let Some(particles) = &mut state.particles {
            baseline *= particles.mean_factor();
            particles.observe_event(compute_background_probability(mean_baseline, excitation));
        }
        state.add_event(process, modes, dimension, productivity);
        Ok(Some(FilterStep {
            intensity: baseline + excitation,
            baseline,
            background: compute_background_probability(baseline, excitation),
        }))
    }

    /// Returns the event's productivity.
    fn validate_event(&self, dimension: usize, mark: Option<f64>) -> Result<f64> {
        let process = self.process();
        ensure!(
            dimension < process.dimensions(),
            "{} is {}, but the process has only {} dimension(s)",
            parameter("dimension"),
            index_value(dimension),
            text(process.dimensions())
        );
        let Some(mark) = mark else {
            ensure!(
                process.mark_effect == 0.0 && process.marks.threshold.is_none(),
                "{} is required, because the process is marked",
                parameter("mark")
            );
            return Ok(1.0);
        };
        validate_finite_scalar("mark", mark)?;
        let productivity = (process.mark_effect * process.marks.level(mark)).exp();
        ensure!(
            productivity.is_finite(),
            "{} ({}) makes the event's productivity overflow",
            parameter("mark"),
            value(mark)
        );
        Ok(productivity)
    }

    fn require_state(&self) -> Result<&FilterState> {
        let state = self.state.as_ref();
        state.ok_or_else(|| {
            Error::invalid("the filter has no time yet; add an event, or advance it to a time")
        })
    }

    /// The baseline of each dimension at [`Self::time`]. A latent baseline gives its posterior mean.
    pub fn baselines(&self) -> Result<Vec<f64>> {
        let state = self.require_state()?;
        let factor = state
            .particles
            .as_ref()
            .map_or(1.0, ParticleFilter::mean_factor);
        let baseline =
            |dimension| factor * compute_mean_baseline(self.process(), dimension, state.time);
        Ok((0..self.process().dimensions()).map(baseline).collect())
    }

    /// The intensity of each dimension just after [`Self::time`], which includes the events at it.
    pub fn intensities(&self) -> Result<Vec<f64>> {
        let state = self.require_state()?;
        let mut rates = self.baselines()?;
        for (index, (excitation, jump)) in state.excitations.iter().zip(&state.jumps).enumerate() {
            rates[index / self.modes.rates.len()] += excitation + jump;
        }
        Ok(rates)
    }

    /// The distribution of the next event, with a prediction interval of the coverage `level`.
    pub fn predict_next(&self, level: f64) -> Result<NextEvent> {
        validate_level(level)?;
        let process = self.process();
        let rate: f64 = self.intensities()?.iter().chain(&process.baseline).sum();
        let initial_step = if rate > 0.0 {
            INITIAL_COMPENSATOR / rate
        } else {
            1.0
        };
        let state = self.require_state()?.clone();
        Ok(predict_next_event(
            process,
            &self.modes,
            state,
            initial_step,
            level,
        ))
    }

    /// The probability of at least one event within `horizon` after [`Self::time`].
    pub fn compute_event_probability(&self, horizon: f64) -> Result<f64> {
        validate_non_negative("horizon", horizon)?;
        let mut state = self.require_state()?.clone();
        let end = state.time + horizon;
        let compensator: f64 = state
            .integrate_to(self.process(), &self.modes, end)
            .iter()
            .sum();
        Ok(-(-compensator).exp_m1())
    }
}

/// The approximate compensator of the first integration step of a prediction.
const INITIAL_COMPENSATOR: f64 = 0.02;

/// The baseline of `dimension` at `time`, at a latent factor of 1.
#[inline]
fn compute_mean_baseline(process: &Hawkes, dimension: usize, time: f64) -> f64 {
    let profile = process.varying_profile(dimension);
    process.baseline[dimension] * profile.map_or(1.0, |profile| profile.at(time))
}

/// An event that nothing excites is an immigrant even if the baseline is 0, as a cascade's root is.
#[inline]
fn compute_background_probability(baseline: f64, excitation: f64) -> f64 {
    if excitation > 0.0 {
        baseline / (baseline + excitation)
    } else {
        1.0
    }
}
