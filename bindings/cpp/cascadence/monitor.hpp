// Monitoring of a feed of live cascades.
#ifndef CASCADENCE_MONITOR_HPP
#define CASCADENCE_MONITOR_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "cascades.hpp"
#include "error.hpp"
#include "exec.hpp"
#include "handle.hpp"
#include "input_table.hpp"
#include "table.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace cascadence {

/// Options of a `Monitor`.
struct MonitorOptions {
    /// The interval between refreshes, in the unit of the model's ages; 0 for the default.
    double every = 0;
    /// If not 0, a refresh has only the `top` highest-ranked forecasts.
    std::size_t top = 0;
    /// "size", "growth" or "reach"; empty for "growth".
    std::string rank_by;
    /// The sizes to raise alerts for. Each adds a column `reach_N`.
    std::vector<double> reach;
    /// An alert is raised when the probability of reaching a size is at least this.
    std::optional<double> alert_probability;
    /// Quantile levels. Each adds a column `quantile_Q`.
    std::vector<double> quantiles;
    /// Whether to add each feature group's contribution to log2(1 + increment).
    bool explain = false;
    /// The columns of a pushed table that are copied to the cascades' forecasts.
    Strings keep;
    /// The id of a placeholder user; empty for that of the training data.
    std::string virtual_root;
};

/// The result of `Monitor::poll`. `cascadence_monitor_poll` lists the columns.
struct Refresh {
    /// The event time that the forecasts start from.
    double time;
    Table forecasts;
    Table alerts;
    /// One row if a cascade was scored, and otherwise none.
    Table scores;
};

/// Holds the live cascades of a feed, forecasts them, raises alerts and scores its own forecasts.
class Monitor : public detail::Stored<Monitor, cascadence_monitor, cascadence_monitor_free,
                                      cascadence_monitor_save, cascadence_monitor_load,
                                      cascadence_monitor_to_bytes, cascadence_monitor_from_bytes> {
public:
    /// Takes ownership of a monitor from the C ABI.
    explicit Monitor(cascadence_monitor *owned) : Stored(owned) {}

    /// Creates a monitor with a copy of `model`.
    explicit Monitor(const Model &model, const MonitorOptions &options = {})
        : Stored(create_monitor(model, options)) {}

    /// Adds an event, in any order.
    void push(const Event &event) {
        detail::call(cascadence_monitor_push_event, get(), event.cascade.c_str(),
                     event.user.c_str(), event.parent.c_str(), event.time);
    }

    /// Adds a snapshot of a cumulative `count`. `start` defaults to the time of the first one.
    void push_snapshot(const std::string &cascade, double time, std::uint64_t count,
                       double start = std::numeric_limits<double>::quiet_NaN()) {
        detail::call(cascadence_monitor_push_snapshot, get(), cascade.c_str(), start, time, count);
    }

    /// Adds the rows of a table, as `Dataset::from_table` reads it. Returns the number skipped.
    std::uint64_t push(const InputTable &table, const DataOptions &options = {}) {
        return detail::call_for_result<std::uint64_t>(cascadence_monitor_push_arrow, get(),
                                                      table.schema(), table.array(), &options);
    }

    /// Counts an input row that is not pushed.
    void skip_row() {
        cascadence_monitor_skip_row(get());
    }

    /// Advances the event time, to state that the feed has been silent up to `time`.
    void advance_to(double time) {
        detail::call(cascadence_monitor_advance, get(), time);
    }

    /// Performs the earliest refresh that is due. Call it until it returns nothing.
    std::optional<Refresh> poll(const Exec &exec = {}) {
        std::optional<Refresh> refresh;
        if (cascadence_monitor_is_refresh_due(get()) == 0) {
            return refresh;
        }
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            double time = 0;
            cascadence_table *forecasts = nullptr;
            cascadence_table *alerts = nullptr;
            cascadence_table *scores = nullptr;
            detail::call(cascadence_monitor_poll, get(), c_exec, &time, &forecasts, &alerts,
                         &scores);
            refresh = Refresh{time, Table(forecasts), Table(alerts), Table(scores)};
        });
        return refresh;
    }

    /// Forecasts every live cascade. `cascadence_monitor_forecast` lists the columns.
    Table forecast(const GrowthOptions &options = {}, const Exec &exec = {}) const {
        return forecast_selection(nullptr, options, exec);
    }

    /// Forecasts the live cascade `id`.
    Table forecast_cascade(const std::string &id, const GrowthOptions &options = {}) const {
        return forecast_selection(id.c_str(), options, {});
    }

    /// Replaces the model. The live cascades are retained, and the scores start again.
    void replace_model(const Model &model) {
        detail::call(cascadence_monitor_replace_model, get(), model.get());
    }

    /// One row with the counts of `rows` and of live `cascades`, the event `time` and any `drift`.
    Table describe() const {
        return Table::of(cascadence_monitor_describe, get());
    }

private:
    static cascadence_monitor *create_monitor(const Model &model, const MonitorOptions &options) {
        const auto keep = detail::to_c_strings(options.keep);
        detail::Options<cascadence_monitor_options, cascadence_monitor_options_init> c_options;
        c_options.every = options.every;
        c_options.top = options.top;
        c_options.rank_by = options.rank_by.empty() ? nullptr : options.rank_by.c_str();
        c_options.reach = options.reach.data();
        c_options.reach_count = options.reach.size();
        c_options.alert_probability =
            options.alert_probability.value_or(c_options.alert_probability);
        c_options.quantiles = options.quantiles.data();
        c_options.quantile_count = options.quantiles.size();
        c_options.explain = options.explain;
        c_options.keep = keep.data();
        c_options.keep_count = keep.size();
        c_options.virtual_root =
            options.virtual_root.empty() ? nullptr : options.virtual_root.c_str();
        return detail::call_for_result<cascadence_monitor *>(cascadence_monitor_new, model.get(),
                                                             &c_options);
    }

    Table forecast_selection(const char *id, const GrowthOptions &options, const Exec &exec) const {
        const auto c_options = detail::to_c_options(options);
        Table forecasts;
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            forecasts = Table::of(cascadence_monitor_forecast, get(), id, &c_options, c_exec);
        });
        return forecasts;
    }
};

} // namespace cascadence

#endif
