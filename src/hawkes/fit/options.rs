//! The options of a fit.

use smart_default::SmartDefault;

use super::Bound;
use super::tuning::TUNING;
use crate::error::ensure;
use crate::hawkes::validation::{validate_finite_scalar, validate_level};
use crate::hawkes::{Kernel, LocalClock};
use crate::validate::{validate_finite, validate_non_negative, validate_positive};
use crate::{Result, limits};

/// The family of triggering kernels to fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Family {
    /// The kernel that minimises the BIC: none, a sum of exponentials or a subcritical power law.
    /// With bounds or an L1 penalty, one exponential.
    Auto,
    /// A sum of this many exponentials, whose decays are fitted.
    Exponentials(usize),
    /// A power law, whose offset and exponent are fitted.
    PowerLaw,
    /// The given kernels, whose shapes are fixed. Only their weights are fitted.
    Fixed(Kernel),
}

/// The time variation that the baseline may have.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum BaselineShape {
    /// The form that minimises the BIC. With [`Family::Auto`], the candidates are seasonality, levels
    /// and a latent baseline. With another family they are seasonality and levels, if the unit of
    /// time is known.
    Auto,
    /// A constant baseline.
    Constant,
    /// Daily seasonality.
    Daily,
    /// Weekly seasonality, and daily seasonality if that lowers the BIC.
    Weekly,
    /// A piecewise constant baseline, with estimated change points.
    Levels,
    /// A [latent baseline](crate::hawkes::LatentBaseline), with any seasonality that lowers the BIC.
    Latent,
}

/// The family of distributions to fit to the marks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum MarkFamily {
    /// Gutenberg-Richter or Pareto if that distribution fits the marks, and otherwise empirical.
    Auto,
    /// Exponential marks, such as magnitudes.
    GutenbergRichter,
    /// Marks with a power-law tail. Productivity is a power of the mark.
    Pareto,
    /// The empirical distribution of the observed marks.
    Empirical,
}

/// Settings of [`fit`](super::fit).
#[derive(Clone, Debug, SmartDefault)]
pub struct FitOptions {
    /// The kernel family. Default: selected by BIC.
    #[default(Family::Auto)]
    pub family: Family,
    /// Whether the process has a baseline rate of immigrants. Without one, the first event must
    /// precede the observation window. Default true.
    #[default(true)]
    pub baseline: bool,
    /// Maximum number of optimiser iterations. Default 1000.
    #[default(1000)]
    pub max_iterations: usize,
    /// The time variation of the baseline. Default: selected by BIC.
    #[default(BaselineShape::Auto)]
    pub baseline_shape: BaselineShape,
    /// Change points of the baseline's level. If given, the fit estimates no others.
    pub breaks: Vec<f64>,
    /// Seconds per unit of time. Default: inferred if the times are in the range of unix times.
    pub time_unit: Option<f64>,
    /// The time zone whose local time seasonality follows, such as `Europe/Paris`. It applies to
    /// unix times. Default: UTC or, with [`Family::Auto`], a zone with the daylight saving rule that
    /// minimises the BIC.
    pub time_zone: Option<String>,
    /// The family of the mark distribution. Default: selected from the marks.
    #[default(MarkFamily::Auto)]
    pub mark_law: MarkFamily,
    /// The mark whose productivity is 1, to which the weights refer. Default: the smallest mark.
    pub mark_reference: Option<f64>,
    /// Events with a smaller mark are excluded, in the fit and in every later use of the process.
    pub min_mark: Option<f64>,
    /// The cap on a simulated mark when its productivity is computed. Default: the largest observed
    /// mark.
    pub mark_ceiling: Option<f64>,
    /// Bounds that fix parameters or restrict their ranges. Later bounds override earlier ones.
    pub bounds: Vec<Bound>,
    /// The name of each dimension in parameter names. Default: its zero-based index.
    pub names: Vec<String>,
    /// The L1 penalty on the influence matrix, in log-likelihood per unit of influence. The weights
    /// that remain non-zero are refitted without the penalty. Default 0.
    pub l1: f64,
    /// The confidence level of each estimate's interval. Default 0.95.
    #[default(0.95)]
    pub level: f64,
    /// Maximum number of posterior samples to store for forecasts. If 0, forecasts use only the
    /// point estimates. Default 200.
    #[default(200)]
    pub draws: usize,
}

impl FitOptions {
    /// Whether the fit selects its kernel. Bounds and a penalty refer to the parameters of one.
    pub(super) fn selects_kernel(&self) -> bool {
        matches!(self.family, Family::Auto) && self.bounds.is_empty() && self.l1 == 0.0
    }

    pub(super) fn validate(&self) -> Result<()> {
        match &self.family {
            Family::Exponentials(count) => {
                limits::validate_count("kernels", *count, limits::KERNELS)?
            }
            Family::Fixed(kernel) => kernel.validate()?,
            Family::Auto | Family::PowerLaw => {}
        }
        validate_level(self.level)?;
        validate_positive("time_unit", self.time_unit.unwrap_or(1.0))?;
        if let Some(time_zone) = &self.time_zone {
            LocalClock::new(time_zone, 1.0)?;
        }
        validate_non_negative("l1", self.l1)?;
        validate_finite("breaks", &self.breaks)?;
        let max_break_count = TUNING.baseline.max_explicit_levels - 1;
        ensure!(
            self.breaks.len() <= max_break_count,
            Limit: "{} has length {}, which exceeds the limit of {max_break_count}",
            parameter("breaks"),
            value(self.breaks.len())
        );
        let is_default_shape = matches!(
            self.baseline_shape,
            BaselineShape::Auto | BaselineShape::Constant
        );
        ensure!(
            self.baseline || is_default_shape,
            "{} must be auto or constant in a fit without a baseline, got {}",
            parameter("baseline_shape"),
            value(format!("{:?}", self.baseline_shape).to_lowercase())
        );
        ensure!(
            self.breaks.is_empty()
                || (self.baseline && self.baseline_shape != BaselineShape::Constant),
            "{} must be empty if the baseline is constant or absent, got {}",
            parameter("breaks"),
            value(format!("{:?}", self.breaks))
        );
        if let Some(mark) = self.mark_reference {
            validate_finite_scalar("mark_reference", mark)?;
        }
        if let Some(mark) = self.min_mark {
            validate_finite_scalar("min_mark", mark)?;
        }
        if let Some(mark) = self.mark_ceiling {
            ensure!(
                mark > f64::NEG_INFINITY,
                "{} must be finite or inf, got {}",
                parameter("mark_ceiling"),
                value(mark)
            );
        }
        Ok(())
    }
}
