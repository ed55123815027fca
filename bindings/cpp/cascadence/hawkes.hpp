// Hawkes processes: fitting, likelihood, simulation and forecasts.
#ifndef CASCADENCE_HAWKES_HPP
#define CASCADENCE_HAWKES_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "error.hpp"
#include "events.hpp"
#include "exec.hpp"
#include "handle.hpp"
#include "table.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace cascadence {

/// Options of `Hawkes::fit`.
using FitOptions = detail::Options<cascadence_fit_options, cascadence_fit_options_init>;
/// Options of `Hawkes::forecast`.
using ForecastOptions =
    detail::Options<cascadence_forecast_options, cascadence_forecast_options_init>;
/// Options of `Hawkes::with_marks`.
using MarkOptions = detail::Options<cascadence_mark_options, cascadence_mark_options_init>;

/// A bank of kernels of one family.
struct Kernel {
    /// `CASCADENCE_EXPONENTIAL`, `CASCADENCE_GAUSSIAN` or `CASCADENCE_POWER_LAW`.
    std::int64_t family;
    /// The decays, the means, or the power law's offset.
    std::vector<double> first;
    /// The sigmas or the power law's exponent. Empty for exponentials.
    std::vector<double> second;

    /// Creates a bank of kernels decay * exp(-decay * lag).
    static Kernel exponential(std::vector<double> decays) {
        return {CASCADENCE_EXPONENTIAL, std::move(decays), {}};
    }

    /// Creates a bank of normal densities of the lag.
    static Kernel gaussian(std::vector<double> means, std::vector<double> sigmas) {
        return {CASCADENCE_GAUSSIAN, std::move(means), std::move(sigmas)};
    }

    /// Creates the single kernel (lag + offset)^-exponent.
    static Kernel power_law(double offset, double exponent) {
        return {CASCADENCE_POWER_LAW, {offset}, {exponent}};
    }

    /// Returns the C struct, which points into this object.
    cascadence_kernel view() const {
        cascadence_kernel kernel{};
        kernel.family = family;
        kernel.count = first.size();
        kernel.first = first.data();
        kernel.second = detail::data_or_null(second, first.size(), "sigmas");
        return kernel;
    }
};

namespace detail {

/// Returns the number of shape parameters of `kernel` in the gradient of the log-likelihood.
inline std::size_t count_shape_parameters(const cascadence_kernel &kernel) {
    constexpr std::size_t offset_and_exponent = 2;
    switch (kernel.family) {
    case CASCADENCE_EXPONENTIAL:
        return kernel.count;
    case CASCADENCE_POWER_LAW:
        return offset_and_exponent;
    default:
        return 0;
    }
}

/// The length of the log-likelihood's gradient.
inline std::size_t get_gradient_size(const cascadence_hawkes_parameters &parameters) {
    const std::size_t baseline_count = parameters.dimensions;
    const std::size_t pair_count = parameters.dimensions * parameters.dimensions;
    const std::size_t weights = pair_count * parameters.kernel.count;
    const std::size_t mark_effect_count = 1;
    return baseline_count + weights + count_shape_parameters(parameters.kernel) + mark_effect_count;
}

} // namespace detail

/// A Hawkes process.
class Hawkes : public detail::Stored<Hawkes, cascadence_hawkes, cascadence_hawkes_free,
                                     cascadence_hawkes_save, cascadence_hawkes_load,
                                     cascadence_hawkes_to_bytes, cascadence_hawkes_from_bytes> {
public:
    using Stored::Stored;

    /// The outcome of a Kolmogorov-Smirnov test.
    struct Goodness {
        double statistic;
        double p_value;
    };

    /// The result of `estimate`.
    struct Fit;

    /// The result of `check`. `cascadence_hawkes_goodness` lists the columns.
    struct Check {
        /// The summary statistics, in one row.
        Table summary;
        /// A row for each scored event.
        Table residuals;
    };

    /// Creates a process with a baseline rate for each dimension. `weights` is ordered by target,
    /// then source, then kernel.
    static Hawkes make(const std::vector<double> &baseline, const std::vector<double> &weights,
                       const Kernel &kernel, double mark_effect = 0) {
        const std::size_t dimensions = baseline.size();
        const std::size_t weight_count = dimensions * dimensions * kernel.first.size();
        cascadence_hawkes_parameters parameters{};
        parameters.dimensions = dimensions;
        parameters.baseline = baseline.data();
        parameters.weights = detail::data_or_null(weights, weight_count, "weights");
        parameters.kernel = kernel.view();
        parameters.mark_effect = mark_effect;
        return Hawkes(
            detail::call_for_result<cascadence_hawkes *>(cascadence_hawkes_new, &parameters));
    }

    /// Fits a process by maximum likelihood. `*converged` is set to nonzero if the fit converged.
    static Hawkes fit(const Events &events, const FitOptions &options = {}, const Exec &exec = {},
                      std::int32_t *converged = nullptr);

    /// Fits a process by maximum likelihood, and also returns the summary and the confidence
    /// intervals of the estimates.
    static Fit estimate(const Events &events, const FitOptions &options = {},
                        const Exec &exec = {});

    /// Returns a copy with the mark settings in `options`.
    Hawkes with_marks(const MarkOptions &options) const {
        return Hawkes(detail::call_for_result<cascadence_hawkes *>(cascadence_hawkes_with_marks,
                                                                   get(), &options));
    }

    /// Returns the mark settings. `cascadence_hawkes_marks` lists the columns.
    Table marks() const {
        return Table::of(cascadence_hawkes_marks, get());
    }

    /// The factors on a dimension's baseline. `cascadence_hawkes_profile` lists the columns.
    Table profile(std::size_t dimension = 0) const {
        return Table::of(cascadence_hawkes_profile, get(), dimension);
    }

    /// The period, the time zone and the drift of the baseline. `cascadence_hawkes_baseline` lists
    /// the columns.
    Table baseline() const {
        return Table::of(cascadence_hawkes_baseline, get(), /*gaps=*/nullptr);
    }

    /// The `start` and the `end` of each gap in the observation of the fitted events.
    Table gaps() const {
        cascadence_table *intervals = nullptr;
        Table::of(cascadence_hawkes_baseline, get(), &intervals);
        return Table(intervals);
    }

    /// Returns the mean number of direct offspring of one event, ordered by target, then source.
    std::vector<double> influence() const {
        const std::size_t dimensions = parameters().dimensions;
        std::vector<double> matrix(dimensions * dimensions);
        detail::call(cascadence_hawkes_influence, get(), matrix.data(), matrix.size());
        return matrix;
    }

    /// Returns the parameters, whose pointers are valid as long as this object is.
    cascadence_hawkes_parameters parameters() const {
        cascadence_hawkes_parameters description{};
        detail::call(cascadence_hawkes_describe, get(), &description, /*branching_ratio=*/nullptr);
        return description;
    }

    /// The spectral radius of the influence matrix. Below 1, the process is stable.
    double branching_ratio() const {
        return detail::call_for_result<double>(cascadence_hawkes_describe, get(),
                                               /*parameters=*/nullptr);
    }

    /// Each dimension's rate at `time`.
    std::vector<double> intensity(const Events &events, double time) const {
        const cascadence_events c_events = detail::view_single_sequence(events);
        std::vector<double> rates(parameters().dimensions);
        detail::call(cascadence_hawkes_intensity, get(), &c_events, time, rates.data(),
                     /*compensator=*/nullptr, rates.size());
        return rates;
    }

    /// Each dimension's rate, integrated from the events' start to `time`.
    std::vector<double> compensator(const Events &events, double time) const {
        const cascadence_events c_events = detail::view_single_sequence(events);
        std::vector<double> integrals(parameters().dimensions);
        detail::call(cascadence_hawkes_intensity, get(), &c_events, time, /*intensity=*/nullptr,
                     integrals.data(), integrals.size());
        return integrals;
    }

    /// Returns the log-likelihood. `gradient` receives its derivatives with respect to the
    /// baselines, the weights, the kernel shape and the mark effect, in that order.
    double log_likelihood(const Events &events, std::vector<double> *gradient = nullptr) const {
        const cascadence_events c_events = events.view();
        const cascadence_watch_options watch = events.watch();
        double *derivatives = nullptr;
        std::size_t count = 0;
        if (gradient) {
            count = detail::get_gradient_size(parameters());
            gradient->resize(count);
            derivatives = gradient->data();
        }
        double value = 0;
        detail::call(cascadence_hawkes_log_likelihood, get(), &c_events, &watch, &value,
                     derivatives, count);
        return value;
    }

    /// Runs the time-rescaling goodness-of-fit test on `events`.
    Goodness goodness(const Events &events) const {
        const cascadence_events c_events = events.view();
        const cascadence_watch_options watch = events.watch();
        cascadence_table *owned = nullptr;
        detail::call(cascadence_hawkes_goodness, get(), &c_events, &watch, &owned,
                     /*residuals=*/nullptr);
        const Table summary(owned);
        return {summary.numbers("ks_statistic")[0], summary.numbers("ks_p_value")[0]};
    }

    /// Runs the time-rescaling test, and also returns each event's intensity, residual and
    /// background probability.
    Check check(const Events &events) const {
        const cascadence_events c_events = events.view();
        const cascadence_watch_options watch = events.watch();
        cascadence_table *summary = nullptr;
        cascadence_table *residuals = nullptr;
        detail::call(cascadence_hawkes_goodness, get(), &c_events, &watch, &summary, &residuals);
        return {Table(summary), Table(residuals)};
    }

    /// Simulates events from `start` to `start + span`, with marks if the process has a mark
    /// distribution.
    Events simulate(double span, std::uint64_t seed = 0, double start = 0) const {
        const Table table = Table::of(cascadence_hawkes_simulate, get(), start, span, seed);
        const std::vector<double> dimensions = table.numbers("dimension");
        Events events{table.numbers("time"), start, start + span};
        events.dimensions.assign(dimensions.begin(), dimensions.end());
        if (marks().texts("law")[0] != "unknown") {
            events.marks = table.numbers("mark");
        }
        return events;
    }

    /// Forecasts the event count in the duration `span` after `history`, with a row for each
    /// dimension. `cascadence_hawkes_forecast` lists the columns.
    Table forecast(const Events &history, double span, const ForecastOptions &options = {},
                   const Exec &exec = {}) const {
        const cascadence_events c_history = detail::view_single_sequence(history);
        return detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            return Table::of(cascadence_hawkes_forecast, get(), &c_history, span, &options, c_exec);
        });
    }
};

/// The result of `Hawkes::estimate`. `cascadence_hawkes_fit` lists the columns.
struct Hawkes::Fit {
    Hawkes process;
    /// The summary statistics, in one row.
    Table summary;
    /// A row for each estimated quantity.
    Table estimates;
    /// A row for each model that was compared. `cascadence_hawkes_select` lists the columns.
    Table candidates;
};

inline Hawkes::Fit Hawkes::estimate(const Events &events, const FitOptions &options,
                                    const Exec &exec) {
    const cascadence_events c_events = events.view();
    const cascadence_watch_options watch = events.watch();
    return detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
        cascadence_table *summary = nullptr;
        cascadence_table *estimates = nullptr;
        cascadence_table *candidates = nullptr;
        cascadence_hawkes *process = nullptr;
        detail::call(cascadence_hawkes_select, &c_events, &watch, &options, c_exec, &summary,
                     &estimates, &candidates, &process);
        return Fit{Hawkes(process), Table(summary), Table(estimates), Table(candidates)};
    });
}

inline Hawkes Hawkes::fit(const Events &events, const FitOptions &options, const Exec &exec,
                          std::int32_t *converged) {
    Fit result = estimate(events, options, exec);
    if (converged) {
        *converged = result.summary.numbers("converged")[0] != 0;
    }
    return std::move(result.process);
}

/// The conditional intensity of a Hawkes process, updated by one event at a time.
class HawkesFilter
    : public detail::Stored<HawkesFilter, cascadence_filter, cascadence_filter_free,
                            cascadence_filter_save, cascadence_filter_load,
                            cascadence_filter_to_bytes, cascadence_filter_from_bytes> {
public:
    using Stored::Stored;

    /// Creates a filter with the point estimates of `process`, and no history.
    static HawkesFilter make(const Hawkes &process) {
        return HawkesFilter(
            detail::call_for_result<cascadence_filter *>(cascadence_filter_new, process.get()));
    }

    /// Adds an event, and returns its intensity, its baseline and its background probability.
    cascadence_filter_step push(double time, std::size_t dimension = 0,
                                double mark = std::numeric_limits<double>::quiet_NaN()) {
        return detail::call_for_result<cascadence_filter_step>(cascadence_filter_push, get(), time,
                                                               dimension, mark);
    }

    /// Records that no event has occurred up to `time`.
    void advance_to(double time) {
        detail::call(cascadence_filter_advance, get(), time);
    }

    /// The current intensities and the distribution of the next event. `cascadence_filter_predict`
    /// lists the columns.
    Table predict_next(double level = 0.8) const {
        return Table::of(cascadence_filter_predict, get(), level);
    }

    /// The probability of at least one event within `horizon`.
    double event_probability(double horizon) const {
        return detail::call_for_result<double>(cascadence_filter_event_probability, get(), horizon);
    }
};

} // namespace cascadence

#endif
