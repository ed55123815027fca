//! The fixed inputs of the optimisation: the parameter layout, the bounds and the scales of the
//! data.

use super::bounds::apply_bounds;
use super::layout::{ParameterLayout, shape_parameters};
use super::tuning::TUNING;
use super::{Family, FitOptions};
use crate::hawkes::record::EventRecord;
use crate::hawkes::{Kernel, Marks};
use crate::metrics::mean;
use crate::optimize::Interval;
use crate::time::TimeScale;
use crate::{Result, limits};

/// Upper bound on the simultaneous copies of the weights in a fit. Most are in the L-BFGS history.
const MAX_WEIGHT_COPIES: usize = 128;

#[derive(Clone)]
pub struct FitSetup {
    pub layout: ParameterLayout,
    pub dimension_names: Vec<String>,
    pub time_scale: TimeScale,
    pub limits: Vec<Interval>,
    pub marks: Marks,
    /// The kernel bank of each starting point.
    pub starts: Vec<Kernel>,
    /// The fixed kernel bank to use if there is no significant excitation. `None` if the shape has
    /// user bounds.
    pub null_kernel: Option<Kernel>,
    /// Whether the optimisation variables are the influences rather than the weights themselves.
    pub rescales_weights: bool,
    pub scales: DataScales,
    pub l1: f64,
    pub max_iterations: usize,
}

/// Characteristic scales of the data. Starting points and bounds derive from them, so a fit is
/// unit-invariant.
#[derive(Clone)]
pub struct DataScales {
    pub event_count: f64,
    pub mean_gap: f64,
    pub short_gap: f64,
    /// The smallest lag that the times can resolve.
    pub min_lag: f64,
    /// The longest time from an event to the end of its window, and at least `mean_gap`.
    pub longest_lag: f64,
    /// The standard deviation of the mark levels.
    pub mark_deviation: f64,
    /// The maximum mark level minus the minimum.
    pub mark_range: f64,
}

impl FitSetup {
    pub fn new(
        record: &EventRecord,
        dimension_count: usize,
        marks: Marks,
        options: &FitOptions,
    ) -> Result<FitSetup> {
        let scales = DataScales::from_record(record);
        let starts = initial_kernels(&scales, &options.family, dimension_count);
        let weight_count = limits::count_entries(
            "weights",
            &[dimension_count, dimension_count, starts[0].count()],
        )?;
        limits::check_allocation(
            weight_count.saturating_mul(size_of::<f64>() * MAX_WEIGHT_COPIES),
        )?;

        let fits_shape = !matches!(options.family, Family::Fixed(_));
        let layout = ParameterLayout::new(
            dimension_count,
            &starts[0],
            fits_shape,
            scales.mark_range > 0.0,
        );
        let default_limits = scales.default_limits(&layout, options.baseline);
        let limits = apply_bounds(&default_limits, &options.bounds, &layout, &options.names)?;

        let has_default_shape_limits =
            limits[layout.shape.clone()] == default_limits[layout.shape.clone()];
        let has_null_kernel = fits_shape && has_default_shape_limits && options.baseline;
        let is_scale_invariant =
            |range: &Interval| [Interval::NON_NEGATIVE, Interval::singleton(0.0)].contains(range);
        let extent = record.extent();
        Ok(FitSetup {
            rescales_weights: limits[layout.weights.clone()]
                .iter()
                .all(is_scale_invariant),
            null_kernel: has_null_kernel
                .then(|| kernel_with_scale(scales.mean_gap, &options.family)),
            layout,
            dimension_names: options.names.clone(),
            time_scale: TimeScale::from_range(extent.start, extent.end, options.time_unit),
            limits,
            marks,
            starts,
            scales,
            l1: options.l1,
            max_iterations: options.max_iterations,
        })
    }

    pub fn without_penalty(&self) -> FitSetup {
        FitSetup {
            l1: 0.0,
            ..self.clone()
        }
    }

    /// The setup with the weights and the mark effect fixed at 0, and the kernel's time scale at
    /// the mean gap.
    pub fn without_excitation(mut self) -> FitSetup {
        self.limits[self.layout.weights.start..self.layout.mark_effect.end]
            .fill(Interval::singleton(0.0));
        let mut kernel = self.null_kernel.clone().unwrap_or(self.starts[0].clone());
        for (index, parameter) in self.layout.shape.clone().zip(shape_parameters(&mut kernel)) {
            self.limits[index] = Interval::singleton(*parameter);
        }
        self
    }

    /// The setup whose longest time scale is `factor` times as long.
    pub fn with_time_scales_extended(&self, factor: f64) -> FitSetup {
        let mut setup = self.clone();
        let limits = &mut setup.limits[self.layout.shape.start];
        match self.layout.exponent_index() {
            Some(_) => limits.high *= factor,
            None => limits.low /= factor,
        }
        setup
    }

    /// Whether any weight can be positive.
    pub fn has_excitation(&self) -> bool {
        let limits = &self.limits[self.layout.weights.clone()];
        limits.iter().any(|range| range.high > 0.0)
    }

    /// Whether any dimension's baseline rate can be positive.
    pub fn has_baseline(&self) -> bool {
        let limits = &self.limits[self.layout.baseline.clone()];
        limits.iter().any(|range| range.high > 0.0)
    }
}

impl DataScales {
    fn from_record(record: &EventRecord) -> DataScales {
        let events = record.scored_count() as f64;
        let mean_gap = record.duration() / events;
        let mut gaps: Vec<f64> = record.gaps().filter(|&gap| gap > 0.0).collect();
        // Including the mean gap keeps `gaps` non-empty if all events are tied.
        gaps.push(mean_gap);
        let min_lag = gaps.iter().copied().fold(mean_gap, f64::min);
        let rank = (TUNING.start.short_gap_quantile * gaps.len() as f64) as usize;
        let (_, &mut short_gap, _) = gaps.select_nth_unstable_by(rank, f64::total_cmp);

        let levels = || record.mark_levels.iter().copied();
        let mean_level = mean(levels());
        let max_level = levels().reduce(f64::max).unwrap_or(0.0);
        let min_level = levels().reduce(f64::min).unwrap_or(0.0);
        DataScales {
            event_count: events,
            mean_gap,
            short_gap,
            min_lag: if record.is_rounded() {
                record.resolution
            } else {
                min_lag
            },
            longest_lag: record.longest_lag().max(mean_gap),
            mark_deviation: mean(levels().map(|level| (level - mean_level).powi(2))).sqrt(),
            mark_range: max_level - min_level,
        }
    }

    /// The default bounds: the narrowest that contain every estimate that the data can support.
    fn default_limits(&self, layout: &ParameterLayout, has_baseline: bool) -> Vec<Interval> {
        let tuning = &TUNING.limits;
        let time_scales = Interval {
            low: tuning.min_lag_fraction * self.min_lag,
            high: self.longest_lag.max(self.min_lag),
        };
        let mut limits = vec![Interval::NON_NEGATIVE; layout.len()];
        if !has_baseline {
            limits[layout.baseline.clone()].fill(Interval::singleton(0.0));
        }
        let mark_effects = Interval::symmetric(tuning.log_productivity_range / self.mark_range);
        limits[layout.mark_effect.clone()].fill(mark_effects);
        if let Some(exponent) = layout.exponent_index() {
            limits[layout.shape.start] = time_scales;
            limits[exponent] = tuning.exponents;
        } else {
            limits[layout.shape.clone()].fill(Interval {
                low: 1.0 / time_scales.high,
                high: 1.0 / time_scales.low,
            });
        }
        limits
    }
}

/// Kernel banks whose time scales are geometrically spaced from `short_gap` to
/// `√(mean_gap × longest_lag)`.
fn initial_kernels(scales: &DataScales, family: &Family, dimension_count: usize) -> Vec<Kernel> {
    let tuning = &TUNING.start;
    let stride = match family {
        Family::Fixed(kernel) => return vec![kernel.clone()],
        Family::PowerLaw => tuning.stride,
        _ if dimension_count >= tuning.many_dimensions => tuning.stride,
        Family::Auto | Family::Exponentials(_) => 1,
    };
    let ratio = (scales.mean_gap * scales.longest_lag).sqrt() / scales.short_gap;
    let last = tuning.time_scale_count - 1;
    let scale = |step: usize| scales.short_gap * ratio.powf(step as f64 / last as f64);
    let steps = (0..=last).step_by(stride);
    steps
        .map(|step| kernel_with_scale(scale(step), family))
        .collect()
}

/// The kernel bank of `family` whose shortest time scale is `scale`.
fn kernel_with_scale(scale: f64, family: &Family) -> Kernel {
    match *family {
        Family::Fixed(ref kernel) => kernel.clone(),
        Family::PowerLaw => Kernel::PowerLaw {
            offset: scale,
            exponent: TUNING.start.power_law_exponent,
        },
        Family::Auto => kernel_with_scale(scale, &Family::Exponentials(1)),
        Family::Exponentials(count) => {
            let decay =
                |l: usize| TUNING.start.decay_range.powf(-(l as f64) / count as f64) / scale;
            Kernel::Exponential {
                decays: (0..count).map(decay).collect(),
            }
        }
    }
}
