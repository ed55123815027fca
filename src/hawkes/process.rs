//! The parameters of a Hawkes process, with their validation and accessors.

use super::profile::{self, ProfileParts};
use super::validation::{validate_elements, validate_finite_scalar, validate_gaps};
use super::{Kernel, LatentBaseline, Marks, Profile};
use crate::error::message;
use crate::time::{Time, TimeScale};
use crate::validate::{validate_length, validate_non_negative, validate_positive};
use crate::{Result, limits};

/// A multivariate, optionally marked Hawkes process. The [module documentation](super) defines its
/// intensity.
///
/// ```
/// use cascadence::hawkes::{Events, Hawkes};
///
/// // A baseline rate of 0.5, a branching ratio of 0.6 and a decay rate of 2.
/// let process = Hawkes::exponential(0.5, 0.6, 2.0)?;
/// let simulation = process.simulate(1000.0, 1)?;
/// let events = Events::new(&simulation.times, 0.0, 1000.0);
/// assert!(process.log_likelihood(&events)?.is_finite());
/// assert!(process.intensity(&events, 1000.0)?[0] >= 0.5);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Hawkes {
    pub(super) baseline: Vec<f64>,
    /// Empty, one profile shared by all dimensions, or one profile per dimension.
    pub(super) profiles: Vec<Profile>,
    pub(super) latent: Option<LatentBaseline>,
    /// The intervals in which the fitted events were not observed.
    pub(super) gaps: Vec<[f64; 2]>,
    pub(super) weights: Vec<f64>,
    pub(super) kernel: Kernel,
    pub(super) mark_effect: f64,
    pub(super) marks: Marks,
    pub(super) time_scale: TimeScale,
    /// Posterior samples of the parameters. Empty unless the process was fitted.
    pub(super) draws: Vec<Hawkes>,
    /// Whether the process is the result of a fit that did not converge.
    pub(super) is_unfinished: bool,
}

/// A process with the optional names of its dimensions. This is the type that is saved to files.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    /// The process.
    pub process: Hawkes,
    /// The name of each dimension, or empty.
    pub names: Vec<String>,
}

impl Hawkes {
    /// Creates a process with a `baseline` rate for each dimension.
    /// `weights[(target × D + source) × L + l]` scales kernel `l` from `source` to `target`.
    pub fn new(baseline: Vec<f64>, weights: Vec<f64>, kernel: Kernel) -> Result<Hawkes> {
        let process = Hawkes::new_unchecked(baseline, weights, kernel);
        process.validate()?;
        Ok(process)
    }

    pub(super) fn new_unchecked(baseline: Vec<f64>, weights: Vec<f64>, kernel: Kernel) -> Hawkes {
        Hawkes {
            baseline,
            profiles: Vec::new(),
            latent: None,
            gaps: Vec::new(),
            weights,
            kernel,
            mark_effect: 0.0,
            marks: Marks::default(),
            time_scale: TimeScale::default(),
            draws: Vec::new(),
            is_unfinished: false,
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let dimension_count = self.dimensions();
        self.kernel.validate()?;
        limits::validate_count("dimensions", dimension_count, limits::DIMENSIONS)?;
        validate_length(
            "weights",
            self.weights.len(),
            dimension_count * self.channel_count(),
        )?;
        validate_elements("baseline", &self.baseline, validate_non_negative)?;
        validate_elements("weights", &self.weights, validate_non_negative)
    }

    /// Creates a univariate process with the intensity
    /// `baseline + branching × decay × Σ exp(−decay Δt)`.
    pub fn exponential(baseline: f64, branching: f64, decay: f64) -> Result<Hawkes> {
        validate_non_negative("baseline", baseline)?;
        validate_non_negative("branching", branching)?;
        validate_positive("decay", decay)?;
        let decays = vec![decay];
        Hawkes::new(
            vec![baseline],
            vec![branching],
            Kernel::Exponential { decays },
        )
    }

    /// Sets the mark effect, so that each event's influence is scaled by `exp(mark_effect × level)`
    /// of its mark. Discards any posterior samples.
    pub fn with_mark_effect(self, mark_effect: f64) -> Result<Hawkes> {
        validate_finite_scalar("mark_effect", mark_effect)?;
        Ok(Hawkes {
            mark_effect,
            draws: Vec::new(),
            ..self
        })
    }

    /// Sets the mark model. The weights then refer to [`Marks::reference`]. Discards any posterior
    /// samples.
    pub fn with_marks(self, marks: Marks) -> Result<Hawkes> {
        marks.validate()?;
        Ok(Hawkes {
            marks,
            draws: Vec::new(),
            ..self
        })
    }

    /// Sets or removes the latent baseline. Discards any posterior samples.
    pub fn with_latent(self, latent: Option<LatentBaseline>) -> Result<Hawkes> {
        latent.iter().try_for_each(LatentBaseline::validate)?;
        Ok(Hawkes {
            latent,
            draws: Vec::new(),
            ..self
        })
    }

    pub(crate) fn with_gaps(self, gaps: Vec<[f64; 2]>) -> Result<Hawkes> {
        validate_gaps(&gaps)?;
        Ok(Hawkes { gaps, ..self })
    }

    pub(crate) fn with_profiles(self, parts: Vec<ProfileParts>) -> Result<Hawkes> {
        if parts.len() > 1 {
            validate_length("profiles", parts.len(), self.dimensions())?;
        }
        parts.iter().try_for_each(ProfileParts::validate)?;
        let profiles = parts.into_iter().map(Profile::new).collect();
        Ok(Hawkes { profiles, ..self })
    }

    /// Restores the time scale and the posterior samples of a saved fit.
    pub(crate) fn with_fit(self, time_scale: TimeScale, draws: Vec<Hawkes>) -> Result<Hawkes> {
        validate_positive("time_unit", time_scale.unit.unwrap_or(1.0))?;
        for (draw_index, draw) in draws.iter().enumerate() {
            validate_length("baseline", draw.dimensions(), self.dimensions()).map_err(|error| {
                error.with_context(message!("posterior sample {}", index(draw_index)))
            })?;
        }
        Ok(Hawkes {
            time_scale,
            draws,
            ..self
        })
    }

    pub(crate) fn time_scale(&self) -> TimeScale {
        self.time_scale
    }

    /// Seconds per unit of the times that the process was fitted to, if known.
    pub fn time_unit(&self) -> Option<f64> {
        self.time_scale.unit
    }

    /// The time scale of a simulation that begins at `start`, or at 0. It has the unit of the
    /// process, and is calendar time if `start` is.
    pub fn scale_from(&self, start: Option<Time>) -> TimeScale {
        let start = start.unwrap_or(Time::plain(0.0));
        let is_calendar =
            self.time_scale.is_calendar || TimeScale::of(start, self.time_unit()).is_calendar;
        TimeScale {
            unit: self.time_unit().or(start.unit()),
            is_calendar: is_calendar && start.unit().is_some(),
        }
    }

    /// Fails if the process was fitted in a unit of time other than `seconds` seconds.
    pub fn check_time_unit(&self, seconds: f64) -> Result<()> {
        self.time_scale.validate_unit(seconds)
    }

    /// Whether the process is the result of a fit that did not converge. Such a process cannot be
    /// saved.
    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished
    }

    /// Sets [`Self::is_unfinished`], so that a binding can copy an unconverged process through its
    /// saved bytes.
    pub fn with_unfinished(self, is_unfinished: bool) -> Hawkes {
        Hawkes {
            is_unfinished,
            ..self
        }
    }

    /// The approximate posterior samples of the parameters, over which forecasts are averaged.
    /// Empty unless the process was fitted.
    pub fn draws(&self) -> &[Hawkes] {
        &self.draws
    }

    /// The number of dimensions, D.
    pub fn dimensions(&self) -> usize {
        self.baseline.len()
    }

    /// The mean baseline rate `μ` of each dimension.
    pub fn baseline(&self) -> &[f64] {
        &self.baseline
    }

    /// The baseline profiles: none for a constant baseline, one shared by all dimensions, or one
    /// per dimension.
    pub fn profiles(&self) -> &[Profile] {
        &self.profiles
    }

    /// The profile of the baseline of `dimension`.
    #[inline]
    pub fn profile(&self, dimension: usize) -> &Profile {
        self.varying_profile(dimension)
            .unwrap_or(&profile::CONSTANT_PROFILE)
    }

    /// The random factor on the baseline, if the baseline drifts.
    pub fn latent(&self) -> Option<LatentBaseline> {
        self.latent
    }

    /// The start and the end of each interval in which the fitted events were not observed. Such an
    /// interval is also excluded from other events, unless it contains one of them.
    pub fn gaps(&self) -> &[[f64; 2]] {
        &self.gaps
    }

    /// The components of the baseline: `constant`, or a subset of `daily+weekly+levels+latent`.
    pub fn baseline_shape(&self) -> String {
        let profile = self.profile(0);
        let parts = [
            ("daily", !profile.daily().is_empty()),
            ("weekly", !profile.weekly().is_empty()),
            ("levels", !profile.breaks().is_empty()),
            ("latent", self.latent.is_some()),
        ];
        let present = parts.into_iter().filter(|&(_, is_present)| is_present);
        let names: Vec<&str> = present.map(|(name, _)| name).collect();
        if names.is_empty() {
            "constant".into()
        } else {
            names.join("+")
        }
    }

    /// The integral of the baselines of all dimensions over `from..to`, at a latent factor of 1.
    pub(super) fn integrate_total_baseline(&self, from: f64, to: f64) -> f64 {
        if self.profiles.len() <= 1 {
            return self.baseline.iter().sum::<f64>() * self.profile(0).integral(from, to);
        }
        let parts = self.baseline.iter().zip(&self.profiles);
        parts
            .map(|(rate, profile)| rate * profile.integral(from, to))
            .sum()
    }

    pub(super) fn varying_profile(&self, dimension: usize) -> Option<&Profile> {
        self.profiles.get(dimension).or(self.profiles.first())
    }

    /// The weights, laid out as for [`Hawkes::new`].
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The bank of triggering kernels.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The coefficient `a` of the mark level in an event's log productivity.
    pub fn mark_effect(&self) -> f64 {
        self.mark_effect
    }

    /// The mark model.
    pub fn marks(&self) -> &Marks {
        &self.marks
    }

    pub(super) fn has_baseline(&self) -> bool {
        self.baseline.iter().any(|&rate| rate > 0.0)
    }

    /// The number of channels, D × L, which is the length of a row of weights.
    #[inline(always)]
    pub(super) fn channel_count(&self) -> usize {
        self.dimensions() * self.kernel.count()
    }

    #[inline(always)]
    pub(super) fn channel_index(&self, source: usize, l: usize) -> usize {
        source * self.kernel.count() + l
    }

    /// The weight of each channel on `target`.
    #[inline(always)]
    pub(super) fn weight_row(&self, target: usize) -> &[f64] {
        &self.weights[target * self.channel_count()..][..self.channel_count()]
    }
}
