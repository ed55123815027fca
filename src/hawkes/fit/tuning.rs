//! The tuned constants of a fit. Costs and gains are in units of log-likelihood.

use super::baseline::DailyBasis;
use crate::optimize::Interval;

pub(super) struct FitTuning {
    pub start: StartTuning,
    pub limits: LimitTuning,
    pub search: SearchTuning,
    pub lbfgs: ScalingTuning,
    pub baseline: BaselineTuning,
    pub latent: LatentTuning,
    pub period: PeriodTuning,
    pub gaps: GapTuning,
    pub selection: SelectionTuning,
    pub shrinkage: ShrinkageTuning,
    pub marks: MarkTuning,
    pub uncertainty: UncertaintyTuning,
    pub draws: SamplingTuning,
    pub metropolis: MetropolisTuning,
    pub averaging: AveragingTuning,
}

pub(super) struct StartTuning {
    /// Number of initial time scales. The likelihood has several local maxima in the time scale.
    pub time_scale_count: usize,
    /// Step between the initial time scales that are tried for a power law, which itself spans many
    /// scales, and from `many_dimensions` dimensions, where a trial is expensive.
    pub stride: usize,
    pub many_dimensions: usize,
    /// The shortest initial time scale is this quantile of the gaps between events.
    pub short_gap_quantile: f64,
    /// The ratio over which the initial decays of several exponentials are spaced geometrically.
    pub decay_range: f64,
    pub power_law_exponent: f64,
    /// The initial fraction of events attributed to excitation rather than to the baseline.
    pub branching: f64,
}

/// The default bounds on the parameters.
pub(super) struct LimitTuning {
    /// Lower bound on time scales, as a fraction of the smallest resolvable lag.
    pub min_lag_fraction: f64,
    /// Range of a power law's exponent. Above it, the kernel is nearly exponential, with extreme
    /// weights.
    pub exponents: Interval,
    /// Upper bound on the log ratio of the largest to the smallest productivity.
    pub log_productivity_range: f64,
}

pub(super) struct SearchTuning {
    /// The successive-halving rounds, after which only the best trial continues.
    pub rounds: [TrialRound; 2],
    /// Two trials are duplicates if all their log shape parameters differ by less than this.
    pub duplicate_shape_tolerance: f64,
    /// The predicted decrease at which a trial stops.
    pub trial_tolerance: f64,
    /// With `v` variables and `n` events, the final optimisation stops at the predicted decrease
    /// `v × (tolerance_per_event × n + tolerance_per_variable × v)`.
    pub tolerance_per_event: f64,
    pub tolerance_per_variable: f64,
    /// Upper bound on the final tolerance, as a fraction of the convergence threshold.
    pub convergence_fraction: f64,
    /// A fit has converged if its predicted decrease is below this times the square root of the
    /// variable count.
    pub convergence_threshold: f64,
    /// A subsample has at least this many entries, and `subsample_entries_per_parameter` per
    /// parameter.
    pub subsample_entries: usize,
    pub subsample_entries_per_parameter: usize,
    /// A record is subsampled if it has at least this multiple of the subsample's size.
    pub min_subsample_ratio: usize,
    /// Number of contiguous segments in a subsample.
    pub segment_count: usize,
    /// A subsample's optimum is used if it improves on a Poisson process by this plus the parameter
    /// count.
    pub min_subsample_gain: f64,
    /// Baseline rates from a subsample are raised to at least this fraction of their default
    /// initial values.
    pub min_baseline_fraction: f64,
}

/// One round of trials: the best `starts` trials each run for `iterations` more iterations.
pub(super) struct TrialRound {
    pub trial_count: usize,
    pub iteration_count: usize,
}

/// The step limits and curvature estimates that the cost function supplies to L-BFGS.
pub(super) struct ScalingTuning {
    /// Maximum change of a logarithmic variable in one iteration.
    pub max_step: f64,
    /// Floor on a variable's curvature, in its natural unit.
    pub min_diagonal: f64,
    /// Ratio of the curvature in a log shape parameter to the total curvature in the log weights.
    pub shape_curvature: f64,
}

pub(super) struct BaselineTuning {
    /// The candidate bases of daily seasonality, in order of increasing complexity.
    pub daily: [DailyBasis; 7],
    pub cells_per_day: usize,
    /// Minimum length of the record, in periods, for seasonality to be fitted.
    pub min_periods: f64,
    /// Number of equal slices of the record, whose edges are the candidate breaks.
    pub slice_count: usize,
    /// Minimum fraction of the exposure in an estimated level.
    pub min_level_fraction: f64,
    pub max_estimated_levels: usize,
    pub max_explicit_levels: usize,
    /// Maximum number of dimensions for which per-dimension profiles are tried.
    pub max_profiled_dimensions: usize,
    /// Floor on the BIC penalty `ln n` per parameter, for very small samples.
    pub min_penalty: f64,
    /// Standard deviation of the normal prior on each coefficient.
    pub prior_deviation: f64,
    /// Bound on the magnitude of each coefficient.
    pub max_coefficient: f64,
    pub poisson_iterations: usize,
    /// Maximum number of iterations for a form that is optimised from the previous one.
    pub incremental_iterations: usize,
    /// An incremental search skips a series of forms after this many consecutive rejections.
    pub max_rejections: usize,
}

pub(super) struct LatentTuning {
    /// The record has this many cells, unless their mean event count is outside `events_per_cell`.
    pub cell_count: f64,
    pub events_per_cell: Interval,
    /// Lower bounds on the time scale. Faster variation cannot be told from excitation.
    pub min_time_scale_in_gaps: f64,
    pub min_time_scale_in_steps: f64,
    pub deviations: Interval,
    /// The initial deviations, each with the position of the time scale in its logarithmic range.
    pub starts: [(f64, f64); 3],
    /// Maximum change of `ln σ` or `ln τ` in one iteration.
    pub max_step: f64,
    /// The curvatures in `ln σ` and `ln τ`, per effective parameter of the path.
    pub relative_curvatures: [f64; 2],
}

pub(super) struct PeriodTuning {
    /// Maximum number of bins of the periodogram.
    pub max_bins: usize,
    /// Minimum number of periods in the record.
    pub min_cycles: usize,
    /// Minimum period, in steps of rounded times.
    pub min_period_in_steps: f64,
    /// A line's power is at least `ln(bins)` plus this, times the mean of its neighbours.
    pub significance_margin: f64,
    /// The neighbours are at most `neighbour_count` frequencies away, and more than `line_width`.
    pub neighbour_count: usize,
    pub line_width: usize,
    pub harmonic_count: usize,
    /// The spacings of the successive grids, in cycles per record.
    pub refinement_spacings: [f64; 3],
    /// A period is rounded if that shifts the last phase by at most this fraction of a cycle.
    pub max_rounding_phase: f64,
}

pub(super) struct GapTuning {
    pub max_count: usize,
    /// Minimum number of events for each gap, and on a side of a gap for its rate to be estimated.
    pub min_events_per_gap: usize,
    /// Floor on the expected number of events in a gap.
    pub min_expected_count: f64,
    /// The number of intervals on each side from which the local rate is estimated.
    pub neighbour_count: usize,
    /// The length of each of those intervals is capped at this fraction of the gap.
    pub neighbour_cap: f64,
    /// The fitted baseline must expect this fraction of the count that the local rate must.
    pub confirmation_fraction: f64,
}

pub(super) struct SelectionTuning {
    pub max_exponentials: usize,
    /// The ratio between neighbouring decays that are tried for a further exponential.
    pub decay_ratio: f64,
    pub max_decays: usize,
    /// Minimum ratio between the decay of a further exponential and each existing one.
    pub min_decay_ratio: f64,
    pub power_law_exponent: f64,
    /// The predicted decrease at which the optimisation of a candidate stops.
    pub tolerance: f64,
    /// A candidate is optimised in rounds. Once it leads, it has one final round.
    pub first_round_iterations: usize,
    pub round_iterations: usize,
    pub final_round_iterations: usize,
    pub max_rounds: usize,
    /// A candidate is abandoned if this multiple of its last round's gain would not make it lead.
    pub extrapolation: f64,
    /// The variants of a candidate are tried if its BIC is within this of the best.
    pub competitive_margin: f64,
    /// The criterion adds this to the BIC per unit of the branching ratio at lags beyond
    /// `slow_lag_in_gaps` mean gaps. Drift mimics such excitation almost exactly.
    pub slow_excitation_penalty: f64,
    pub slow_lag_in_gaps: f64,
    /// The interval of the branching ratio includes that of each candidate within this BIC.
    pub plausible_margin: f64,
    /// The criterion adds this to exponential kernels in a single small cascade. Its final size
    /// depends on a tail that is not yet observed, and only a power law leaves that tail uncertain.
    pub light_tail_penalty: f64,
    /// The criterion adds this for each estimated break, whose location is the best of many.
    pub break_penalty: f64,
    /// Lower bound on a power law's exponent without a baseline, which keeps a cascade finite.
    pub min_cascade_exponent: f64,
}

pub(super) struct ShrinkageTuning {
    /// Weights are shrunk from this many dimensions, below `max_events_per_pair` events per pair.
    pub min_dimensions: usize,
    pub max_events_per_pair: usize,
    pub max_exponentials: usize,
    /// A further exponential is tried only up to this number of entries times channels.
    pub max_terms_per_pass: usize,
    /// The initial influence of an event on its own dimension, and on all the others.
    pub initial_influence: f64,
    /// Range of a prior's rate, in exposures of one mean event.
    pub relative_rates: Interval,
    /// Maximum factor by which one iteration changes a term of the intensity or a decay.
    pub max_factor: f64,
    pub factor_iterations: usize,
    pub trial_iterations: usize,
    /// The iteration stops after `stable_iterations` in which the score gained less than this.
    pub tolerance_per_event: f64,
    pub stable_iterations: usize,
    /// Floor on the expected number of immigrants of a dimension that has events.
    pub min_immigrants: f64,
    /// A weight has an estimate if it has at least this expected number of children.
    pub min_listed_children: f64,
}

pub(super) struct MetropolisTuning {
    pub max_entries: usize,
    /// The prior allows time scales up to this multiple of the longest observed lag.
    pub time_scale_extension: f64,
    pub burn_in_sweeps: usize,
    /// Minimum number of sweeps after the burn-in.
    pub sweep_count: usize,
    pub initial_step: f64,
    /// During the burn-in, each step size adapts towards this acceptance rate.
    pub target_acceptance: f64,
    pub adaptation_rate: f64,
}

pub(super) struct MarkTuning {
    /// Marks use the power scale if their coefficient of variation exceeds this.
    pub heavy_tail_threshold: f64,
    /// Minimum number of distinct marks for a parametric tail to be selected.
    pub min_values: usize,
    /// A tail is accepted if its Kolmogorov-Smirnov distance is at most this, or
    /// `critical_distance / √n`.
    pub max_distance: f64,
    /// The 5% critical value of the scaled Kolmogorov-Smirnov statistic.
    pub critical_distance: f64,
    /// If a requested distribution does not fit, this many quantiles are tried as the completeness
    /// threshold.
    pub completeness_steps: usize,
    /// Magnitudes that catalogues write for a missing mark, with either sign.
    pub sentinels: [f64; 10],
    /// A sentinel is rejected if it lies outside the other marks' range by this fraction of that
    /// range.
    pub sentinel_margin: f64,
}

pub(super) struct UncertaintyTuning {
    /// Finite-difference step of the Hessian, in approximate standard errors.
    pub difference_step: f64,
    /// That step under a latent baseline, whose gradient is less precise.
    pub latent_difference_step: f64,
    /// Maximum number of variables for a dense Hessian.
    pub max_dense_variables: usize,
    /// The floor on the eigenvalues of a Hessian whose diagonal is about 1.
    pub min_eigenvalue: f64,
    /// Relative finite-difference step for the gradient of the branching ratio.
    pub branching_step: f64,
    pub power_iterations: usize,
    pub power_tolerance: f64,
}

pub(super) struct SamplingTuning {
    /// Limit on the total number of parameter values in all samples, unless that leaves fewer than
    /// `min_count`.
    pub max_total_values: usize,
    pub min_count: usize,
    /// Maximum number of antithetic pairs to try per requested sample.
    pub max_attempts: usize,
    /// Cap on the relative standard error with which a rate or a weight is sampled.
    pub max_relative_error: f64,
    /// Upper limit on the branching ratio of a process without a baseline.
    pub cascade_limit: f64,
    /// With a baseline, the ratio is limited to 1, counting children within this many window
    /// lengths.
    pub stability_horizon: f64,
    /// The limit of 1 applies if `(1 − estimate) / standard error` is in this interval.
    pub active_range: Interval,
    /// Cap on the branching ratio at the start of the search for a stable mode.
    pub max_initial_branching: f64,
}

impl SamplingTuning {
    /// The number of samples to store, if each has `value_count` values.
    pub fn limit_count(&self, requested_count: usize, value_count: usize) -> usize {
        requested_count.min((self.max_total_values / value_count).max(self.min_count))
    }
}

pub(super) struct AveragingTuning {
    /// A model without a baseline is tried if the expected number of immigrants is at most this, or
    /// if there are at most `cascade_max_events` events.
    pub cascade_max_immigrants: f64,
    pub cascade_max_events: usize,
}

pub(super) const TUNING: FitTuning = FitTuning {
    start: StartTuning {
        time_scale_count: 6,
        stride: 2,
        many_dimensions: 50,
        short_gap_quantile: 0.05,
        decay_range: 100.0,
        power_law_exponent: 1.3,
        branching: 0.5,
    },
    limits: LimitTuning {
        min_lag_fraction: 0.01,
        exponents: Interval {
            low: 0.1,
            high: 5.0,
        },
        log_productivity_range: 25.0,
    },
    search: SearchTuning {
        rounds: [
            TrialRound {
                trial_count: 6,
                iteration_count: 6,
            },
            TrialRound {
                trial_count: 3,
                iteration_count: 14,
            },
        ],
        duplicate_shape_tolerance: 0.3,
        trial_tolerance: 1e-3,
        tolerance_per_event: 1e-13,
        tolerance_per_variable: 1e-10,
        convergence_fraction: 0.1,
        convergence_threshold: 1e-3,
        subsample_entries: 16_384,
        subsample_entries_per_parameter: 50,
        min_subsample_ratio: 3,
        segment_count: 16,
        min_subsample_gain: 50.0,
        min_baseline_fraction: 0.01,
    },
    lbfgs: ScalingTuning {
        max_step: 1.5,
        min_diagonal: 1e-3,
        shape_curvature: 0.3,
    },
    baseline: BaselineTuning {
        daily: [
            DailyBasis::Harmonics(1),
            DailyBasis::Harmonics(2),
            DailyBasis::Harmonics(3),
            DailyBasis::Harmonics(5),
            DailyBasis::Harmonics(8),
            DailyBasis::Steps(24),
            DailyBasis::Steps(48),
        ],
        cells_per_day: 96,
        min_periods: 1.9,
        slice_count: 2048,
        min_level_fraction: 0.03,
        max_estimated_levels: 8,
        max_explicit_levels: 256,
        max_profiled_dimensions: 100,
        min_penalty: 2.0,
        prior_deviation: 4.0,
        max_coefficient: 30.0,
        poisson_iterations: 200,
        incremental_iterations: 40,
        max_rejections: 2,
    },
    latent: LatentTuning {
        cell_count: 4096.0,
        events_per_cell: Interval {
            low: 3.0,
            high: 32.0,
        },
        min_time_scale_in_gaps: 32.0,
        min_time_scale_in_steps: 2.0,
        deviations: Interval {
            low: 0.02,
            high: 2.5,
        },
        starts: [(0.4, 0.3), (0.15, 0.6), (0.8, 0.6)],
        max_step: 1.0,
        relative_curvatures: [1.0, 0.25],
    },
    period: PeriodTuning {
        max_bins: 1 << 16,
        min_cycles: 5,
        min_period_in_steps: 3.0,
        significance_margin: 4.0,
        neighbour_count: 64,
        line_width: 3,
        harmonic_count: 6,
        refinement_spacings: [0.08, 0.016, 0.003],
        max_rounding_phase: 0.03,
    },
    gaps: GapTuning {
        max_count: 256,
        min_events_per_gap: 10,
        min_expected_count: 12.0,
        neighbour_count: 50,
        neighbour_cap: 0.25,
        confirmation_fraction: 0.75,
    },
    selection: SelectionTuning {
        max_exponentials: 10,
        decay_ratio: 4.0,
        max_decays: 24,
        min_decay_ratio: 1.8,
        power_law_exponent: 1.5,
        tolerance: 1e-2,
        first_round_iterations: 6,
        round_iterations: 8,
        final_round_iterations: 100,
        max_rounds: 10,
        extrapolation: 3.0,
        competitive_margin: 20.0,
        slow_excitation_penalty: 20.0,
        slow_lag_in_gaps: 4.0,
        plausible_margin: 6.0,
        light_tail_penalty: 15.0,
        break_penalty: 8.0,
        min_cascade_exponent: 1.05,
    },
    shrinkage: ShrinkageTuning {
        min_dimensions: 10,
        max_events_per_pair: 100,
        max_exponentials: 4,
        max_terms_per_pass: 20_000_000,
        initial_influence: 0.3,
        relative_rates: Interval {
            low: 1.0,
            high: 1e6,
        },
        max_factor: 2.0,
        factor_iterations: 20,
        trial_iterations: 8,
        tolerance_per_event: 1e-5,
        stable_iterations: 5,
        min_immigrants: 0.5,
        min_listed_children: 1.0,
    },
    marks: MarkTuning {
        heavy_tail_threshold: 1.5,
        min_values: 8,
        max_distance: 0.1,
        critical_distance: 1.36,
        completeness_steps: 20,
        sentinels: [
            9.9, 9.99, 9.999, 99.0, 99.9, 99.99, 999.0, 999.9, 9999.0, 99999.0,
        ],
        sentinel_margin: 0.4,
    },
    uncertainty: UncertaintyTuning {
        difference_step: 1e-4,
        latent_difference_step: 2e-2,
        max_dense_variables: 100,
        min_eigenvalue: 1e-10,
        branching_step: 1e-5,
        power_iterations: 500,
        power_tolerance: 1e-10,
    },
    draws: SamplingTuning {
        max_total_values: 200_000,
        min_count: 8,
        max_attempts: 10,
        max_relative_error: 2.0,
        cascade_limit: 0.99,
        stability_horizon: 10.0,
        active_range: Interval {
            low: -3.0,
            high: 6.0,
        },
        max_initial_branching: 0.8,
    },
    metropolis: MetropolisTuning {
        max_entries: 2000,
        time_scale_extension: 30.0,
        burn_in_sweeps: 300,
        sweep_count: 2000,
        initial_step: 0.3,
        target_acceptance: 0.44,
        adaptation_rate: 0.2,
    },
    averaging: AveragingTuning {
        cascade_max_immigrants: 200.0,
        cascade_max_events: 5_000,
    },
};
