// Cascade data, and the prediction of their growth.
#ifndef CASCADENCE_CASCADES_HPP
#define CASCADENCE_CASCADES_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "error.hpp"
#include "exec.hpp"
#include "handle.hpp"
#include "input_table.hpp"
#include "table.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace cascadence {

/// Options for reading cascades.
using DataOptions = detail::Options<cascadence_data_options, cascadence_data_options_init>;
/// Options of `Model::train`.
using TrainOptions = detail::Options<cascadence_train_options, cascadence_train_options_init>;
/// The forecast for one cascade.
using Prediction = cascadence_prediction;
/// The evaluation scores of a model.
using Evaluation = cascadence_evaluation;

/// Options of `Model::forecast`: the forecast origin, the horizons and the output columns.
struct GrowthOptions {
    /// The time to forecast from; NaN for the end of the data.
    double now = std::numeric_limits<double>::quiet_NaN();
    /// If not 0, every cascade is forecast from this age instead of from `now`.
    double age = 0;
    /// Ages to forecast up to. If `horizons` and `ahead` are both empty, the model's horizon is
    /// used.
    std::vector<double> horizons;
    /// Additional horizons, as offsets from each cascade's current age.
    std::vector<double> ahead;
    /// Size thresholds. For each N, the column `reach_N` has the probability of at least N reshares
    /// in total.
    std::vector<double> reach;
    /// Quantile levels. For each Q, the column `quantile_Q` has that quantile of the increment.
    std::vector<double> quantiles;
    /// If not 0, only the `top` cascades with the highest rank are returned, highest first.
    std::size_t top = 0;
    /// Whether to add each feature group's contribution to log2(1 + increment).
    bool explain = false;
    /// The order of the cascades: "size", "growth", or "reach" for the first size in `reach`. If it
    /// is empty, the order is that of the data set or, with `top`, by size.
    std::string rank_by;
};

namespace detail {

/// Converts `options`, which must outlive the result.
inline cascadence_growth_options to_c_options(const GrowthOptions &options) {
    Options<cascadence_growth_options, cascadence_growth_options_init> c_options;
    c_options.now = options.now;
    c_options.age = options.age;
    c_options.horizons = options.horizons.data();
    c_options.horizon_count = options.horizons.size();
    c_options.ahead = options.ahead.data();
    c_options.ahead_count = options.ahead.size();
    c_options.reach = options.reach.data();
    c_options.reach_count = options.reach.size();
    c_options.quantiles = options.quantiles.data();
    c_options.quantile_count = options.quantiles.size();
    c_options.top = options.top;
    c_options.explain = options.explain;
    c_options.rank_by = options.rank_by.empty() ? nullptr : options.rank_by.c_str();
    return c_options;
}

} // namespace detail

/// Options of `Model::backtest`.
using BacktestOptions =
    detail::Options<cascadence_backtest_options, cascadence_backtest_options_init>;

/// The result of `Model::backtest`. `cascadence_model_backtest` lists the columns.
struct Backtest {
    /// The totals over all cascades, in one row.
    Table scores;
    /// A row for each quantile.
    Table calibration;
    /// A row for each cascade.
    Table outcomes;
};

/// A reshare, or the original post if `parent` is empty. An empty `user` is unknown.
struct Event {
    std::string cascade;
    std::string user;
    std::string parent;
    double time;
};

/// A set of cascades.
class Dataset : public detail::Stored<Dataset, cascadence_dataset, cascadence_dataset_free,
                                      cascadence_dataset_save, cascadence_dataset_load,
                                      cascadence_dataset_to_bytes, cascadence_dataset_from_bytes> {
public:
    /// Takes ownership of a data set from the C ABI.
    explicit Dataset(cascadence_dataset *owned) : Stored(owned) {}

    /// Builds cascades from events in any order. `final_sizes` is empty, or has for each event the
    /// size of its cascade at the horizon.
    static Dataset from_events(const std::vector<Event> &events, const DataOptions &options = {},
                               const std::vector<std::uint64_t> &final_sizes = {}) {
        const EventColumns columns(events);
        const auto *sizes = detail::data_or_null(final_sizes, events.size(), "final_sizes");
        cascadence_dataset *dataset = nullptr;
        detail::call(cascadence_dataset_from_events, columns.cascades.data(), columns.users.data(),
                     columns.parents.data(), columns.times.data(), sizes, events.size(), &options,
                     &dataset);
        return Dataset(dataset);
    }

    /// Reads a table with the columns `cascade` and `time`, the optional columns `user`, `parent`
    /// and `count`, and any covariates. `skipped` receives the number of invalid rows.
    static Dataset from_table(const InputTable &table, const DataOptions &options = {},
                              std::uint64_t *skipped = nullptr) {
        return Dataset(detail::call_for_result<cascadence_dataset *>(
            cascadence_dataset_from_arrow, table.schema(), table.array(), &options, skipped));
    }

    /// Reads DeepHawkes lines or an event table. `skipped` receives the number of malformed lines.
    static Dataset read(const std::string &path, const DataOptions &options = {},
                        std::uint64_t *skipped = nullptr) {
        cascadence_dataset *dataset = nullptr;
        detail::call(cascadence_dataset_read, path.c_str(), &options, skipped, &dataset);
        return Dataset(dataset);
    }

    /// Like `read`, for several files or directories that form one table.
    static Dataset read_files(const Strings &paths, const DataOptions &options = {},
                              std::uint64_t *skipped = nullptr) {
        return Dataset(detail::call_for_result<cascadence_dataset *>(
            cascadence_dataset_read_files, detail::to_c_strings(paths).data(), paths.size(), &options,
            skipped));
    }

    /// Simulates cascades, each observed for a day, with times in seconds.
    static Dataset simulate(std::size_t cascades, std::size_t users, std::uint64_t seed) {
        cascadence_dataset *dataset = nullptr;
        detail::call(cascadence_dataset_simulate, cascades, users, seed, &dataset);
        return Dataset(dataset);
    }

    /// Adds the covariate `name`, with a value for each id in `cascades`. Empty values are missing.
    void add_covariate(const std::string &name, const Strings &cascades, const Strings &values) {
        detail::require_length("values", values.size(), cascades.size());
        detail::call(cascadence_dataset_add_covariate, get(), name.c_str(),
                     detail::to_c_strings(cascades).data(), detail::to_c_strings(values).data(),
                     nullptr, nullptr, values.size());
    }

    /// Adds the covariate `name`, with a value for each of `events`. Empty values are missing.
    void add_covariate(const std::string &name, const std::vector<Event> &events,
                       const Strings &values) {
        detail::require_length("values", values.size(), events.size());
        const EventColumns columns(events);
        detail::call(cascadence_dataset_add_covariate, get(), name.c_str(), columns.cascades.data(),
                     detail::to_c_strings(values).data(), columns.users.data(),
                     columns.times.data(), values.size());
    }

    /// Adds the covariate `name` from a table with the columns `cascade` and `value`, and with
    /// `time` and `user` if each value describes one event.
    void add_covariate(const std::string &name, const InputTable &table) {
        detail::call(cascadence_dataset_add_covariate_arrow, get(), name.c_str(), table.schema(),
                     table.array());
    }

    /// Returns the cascades at the zero-based `indices`. Their forecasts are unchanged.
    Dataset select(const std::vector<std::size_t> &indices) const {
        return Dataset(detail::call_for_result<cascadence_dataset *>(
            cascadence_dataset_select, get(), indices.data(), indices.size()));
    }

    /// The number of cascades.
    std::size_t size() const {
        return cascadence_dataset_count(get());
    }

    /// The counts of the posts that the input refers to but does not contain.
    cascadence_thread_gaps thread_gaps() const {
        return detail::call_for_result<cascadence_thread_gaps>(cascadence_dataset_thread_gaps, get());
    }

    /// The cascades' ids, in the order of predictions.
    Strings ids() const {
        return Table::of(cascadence_dataset_ids, get()).texts("id");
    }

private:
    /// The events in columnar form. The strings point into the events.
    struct EventColumns {
        std::vector<const char *> cascades;
        std::vector<const char *> users;
        std::vector<const char *> parents;
        std::vector<double> times;

        explicit EventColumns(const std::vector<Event> &events) {
            for (const auto &event : events) {
                cascades.push_back(event.cascade.c_str());
                users.push_back(event.user.c_str());
                parents.push_back(event.parent.c_str());
                times.push_back(event.time);
            }
        }
    };
};

/// A trained model of cascade growth.
class Model : public detail::Stored<Model, cascadence_model, cascadence_model_free,
                                    cascadence_model_save, cascadence_model_load,
                                    cascadence_model_to_bytes, cascadence_model_from_bytes> {
public:
    using Stored::Stored;

    /// Trains a model to forecast growth up to the age `horizon`. `window` is the observation age
    /// that `predict` uses; 0 selects `horizon` / 24. Without `validation`, the latest 15% of
    /// `data` are the validation set.
    static Model train(const Dataset &data, double window, double horizon,
                       const TrainOptions &options = {}, const Exec &exec = {},
                       const Dataset *validation = nullptr) {
        const cascadence_dataset *held_out = validation ? validation->get() : nullptr;
        cascadence_model *model = nullptr;
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            detail::call(cascadence_model_train, data.get(), held_out, window, horizon, &options,
                         c_exec, &model);
        });
        return Model(model);
    }

    /// The settings that the model was trained with.
    cascadence_model_info describe() const {
        return detail::call_for_result<cascadence_model_info>(cascadence_model_describe, get());
    }

    /// The names of the covariates that the model requires.
    Strings covariates() const {
        return Table::of(cascadence_model_covariates, get()).texts("name");
    }

    /// Forecasts each cascade at each horizon. `cascadence_model_forecast` lists the columns.
    Table forecast(const Dataset &data, const GrowthOptions &options = {},
                   const Exec &exec = {}) const {
        const auto c_options = detail::to_c_options(options);
        Table forecasts;
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            forecasts = Table::of(cascadence_model_forecast, get(), data.get(), &c_options, c_exec);
        });
        return forecasts;
    }

    /// Scores forecasts from any age to any horizon against the actual growth.
    Backtest backtest(const Dataset &data, const BacktestOptions &options = {},
                      const Exec &exec = {}) const {
        cascadence_table *scores = nullptr;
        cascadence_table *calibration = nullptr;
        cascadence_table *outcomes = nullptr;
        Backtest result;
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            detail::call(cascadence_model_backtest, get(), data.get(), &options, c_exec, &scores,
                         &calibration, &outcomes);
            result = {Table(scores), Table(calibration), Table(outcomes)};
        });
        return result;
    }

    /// Scores forecasts like `backtest`, for the cascades that were published in each `period`.
    Table backtest_periods(const Dataset &data, double period, const BacktestOptions &options = {},
                           const Exec &exec = {}) const {
        Table scores;
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            scores = Table::of(cascadence_model_backtest_periods, get(), data.get(), period,
                               &options, c_exec);
        });
        return scores;
    }

    /// A prediction for each cascade, at the model's window and horizon.
    std::vector<Prediction> predict(const Dataset &data, const Exec &exec = {}) const {
        std::vector<Prediction> predictions(data.size());
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            detail::call(cascadence_model_predict, get(), data.get(), c_exec, predictions.data(),
                         predictions.size());
        });
        return predictions;
    }

    /// The model's scores on cascades whose growth is known.
    Evaluation evaluate(const Dataset &data, const Exec &exec = {}) const {
        Evaluation scores{};
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            detail::call(cascadence_model_evaluate, get(), data.get(), c_exec, &scores);
        });
        return scores;
    }
};

/// Options of `compare_models`.
struct CompareOptions {
    /// The model names; empty for all. Changes are measured relative to the first.
    Strings models;
    /// Number of consecutive seeds that each model is trained with, starting at `training.seed`.
    std::size_t seeds = 1;
    /// Training options of every model. `training.model` is ignored.
    TrainOptions training;
};

/// The result of `compare_models`. `cascadence_model_compare` lists the columns.
struct Comparison {
    /// A row for each model.
    Table scores;
    /// The totals over all cascades, in one row.
    Table counts;
    /// A row for each cascade.
    Table sizes;
};

/// Trains each model on `train`, with early stopping on `validation`, and scores it on `test`.
inline Comparison compare_models(const Dataset &train, const Dataset &validation,
                                 const Dataset &test, double window, double horizon,
                                 const CompareOptions &options = {}, const Exec &exec = {}) {
    const auto names = detail::to_c_strings(options.models);
    cascadence_table *scores = nullptr;
    cascadence_table *counts = nullptr;
    cascadence_table *sizes = nullptr;
    Comparison result;
    detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
        detail::call(cascadence_model_compare, train.get(), validation.get(), test.get(), window,
                     horizon, names.data(), names.size(), options.seeds, &options.training, c_exec,
                     &scores, &counts, &sizes);
        result = {Table(scores), Table(counts), Table(sizes)};
    });
    return result;
}

} // namespace cascadence

#endif
