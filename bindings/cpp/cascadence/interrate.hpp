// InterRate: the strength of an interaction as a function of the gap between two exposures.
#ifndef CASCADENCE_INTERRATE_HPP
#define CASCADENCE_INTERRATE_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "error.hpp"
#include "exec.hpp"
#include "handle.hpp"
#include "input_table.hpp"
#include "table.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace cascadence {

/// Options of `InterRate::fit`.
using InterRateOptions =
    detail::Options<cascadence_interrate_options, cascadence_interrate_options_init>;

/// Fitted interaction profiles.
class InterRate
    : public detail::Stored<InterRate, cascadence_interrate, cascadence_interrate_free,
                            cascadence_interrate_save, cascadence_interrate_load,
                            cascadence_interrate_to_bytes, cascadence_interrate_from_bytes> {
public:
    using Stored::Stored;

    /// A list of exposures: the sequence, entity and time of each, and whether the user acted on
    /// it.
    using Exposures = std::vector<cascadence_exposure>;

    /// Residual sums of squares.
    struct Scores {
        /// Residual sum of squares of the model.
        double rss;
        /// Residual sum of squares of each entity's overall rate.
        double baseline_rss;
    };

    /// Fits a profile to every ordered pair of entities.
    static InterRate fit(const Exposures &exposures, const InterRateOptions &options = {},
                         const Exec &exec = {}) {
        cascadence_interrate *model = nullptr;
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            detail::call(cascadence_interrate_fit, exposures.data(), exposures.size(), &options,
                         c_exec, &model);
        });
        return InterRate(model);
    }

    /// Like `fit`, for a table with the columns `sequence`, `entity`, `time` and `acted`.
    static InterRate fit_table(const InputTable &table, const InterRateOptions &options = {},
                               const ColumnOptions &column_options = {}, const Exec &exec = {}) {
        cascadence_interrate *model = nullptr;
        detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
            detail::call(cascadence_interrate_fit_arrow, table.schema(), table.array(),
                         &column_options, &options, c_exec, &model);
        });
        return InterRate(model);
    }

    /// Returns the probability of acting on `entity` given an exposure to `earlier`, `gap` steps
    /// before.
    double probability(const std::string &entity, const std::string &earlier,
                       std::size_t gap) const {
        return detail::call_for_result<double>(cascadence_interrate_probability, get(),
                                               entity.c_str(), earlier.c_str(), gap);
    }

    /// Returns the probability of action for every pair of entities at each gap, with its interval
    /// from `low` to `high` and the `q_value` of the pair.
    Table profiles() const {
        return Table::of(cascadence_interrate_profiles, get());
    }

    /// The model's scores on held-out exposures.
    Scores evaluate(const Exposures &exposures) const {
        Scores scores{};
        detail::call(cascadence_interrate_evaluate, get(), exposures.data(), exposures.size(),
                     &scores.rss, &scores.baseline_rss);
        return scores;
    }

    /// The model's scores on a table with the columns that `fit_table` takes.
    Scores evaluate_table(const InputTable &table, const ColumnOptions &options = {}) const {
        Scores scores{};
        detail::call(cascadence_interrate_evaluate_arrow, get(), table.schema(), table.array(),
                     &options, &scores.rss, &scores.baseline_rss);
        return scores;
    }
};

} // namespace cascadence

#endif
