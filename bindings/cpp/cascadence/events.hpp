// The events of a point process.
#ifndef CASCADENCE_EVENTS_HPP
#define CASCADENCE_EVENTS_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "error.hpp"
#include "input_table.hpp"
#include "table.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace cascadence {

/// Events with the observation window from `start` to `end`, in order of time within each sequence.
/// Events before `start` only excite later ones.
struct Events {
    /// The time of each event.
    std::vector<double> times;
    /// By default, the window of each sequence starts at its first event.
    double start = -std::numeric_limits<double>::infinity();
    /// By default, the window ends at the last event.
    double end = std::numeric_limits<double>::infinity();
    /// The zero-based dimension of each event, or empty for one dimension.
    std::vector<std::uint32_t> dimensions = {};
    /// The mark of each event, or empty.
    std::vector<double> marks = {};
    /// The sequence of each event, or empty for one sequence.
    std::vector<std::uint32_t> sequences = {};
    /// The step that times were rounded to, as in `cascadence_watch_options`.
    double resolution = std::numeric_limits<double>::quiet_NaN();
    /// The start and the end of each interval in which events were not observed, in pairs.
    std::vector<double> gaps = {};
    /// The number of further sequences that were observed and had no events.
    std::size_t empty_sequences = 0;

    /// Reads a table with the column `time` and the optional columns `dimension`, `mark`, `count`
    /// and `sequence`, and sorts it by time. Dates and durations are converted to seconds.
    /// `dimension_names` receives the name of each dimension.
    static Events from_table(const InputTable &table, const ColumnOptions &options = {},
                             Strings *dimension_names = nullptr) {
        cascadence_table *c_names = nullptr;
        cascadence_table *c_window = nullptr;
        const Table sorted = Table::of(cascadence_events_with_window_from_arrow, table.schema(),
                                       table.array(), &options, &c_names, nullptr, &c_window);
        const Table window(c_window);
        const Table names(c_names);
        const auto read_optional = [&](const char *name) {
            return sorted.has_column(name) ? sorted.numbers(name) : std::vector<double>();
        };
        const auto read_codes = [&](const char *name) {
            const auto codes = read_optional(name);
            return std::vector<std::uint32_t>(codes.begin(), codes.end());
        };
        Events events{sorted.numbers("time"), window.numbers("start")[0], window.numbers("end")[0]};
        events.empty_sequences = static_cast<std::size_t>(window.numbers("empty_sequences")[0]);
        events.dimensions = read_codes("dimension");
        events.marks = read_optional("mark");
        events.sequences = read_codes("sequence");
        if (dimension_names) {
            *dimension_names = names.texts("name");
        }
        return events;
    }

    /// The C struct for these events, which points into this object.
    cascadence_events view() const {
        cascadence_events events{};
        events.times = times.data();
        events.dimensions = detail::data_or_null(dimensions, times.size(), "dimensions");
        events.marks = detail::data_or_null(marks, times.size(), "marks");
        events.count = times.size();
        events.start = start;
        events.end = end;
        return events;
    }

    /// The C options that hold the fields from `sequences` on, and point into this object.
    cascadence_watch_options watch() const {
        detail::Options<cascadence_watch_options, cascadence_watch_options_init> options;
        options.sequences = detail::data_or_null(sequences, times.size(), "sequences");
        options.resolution = resolution;
        detail::require(gaps.size() % 2 == 0, "gaps must have a start and an end for each gap");
        options.gaps = gaps.data();
        options.gap_count = gaps.size() / 2;
        options.empty_sequences = empty_sequences;
        return options;
    }
};

namespace detail {

/// Returns `events.view()`. Throws if `events` has more than one sequence.
inline cascadence_events view_single_sequence(const Events &events) {
    for (const std::uint32_t sequence : events.sequences) {
        require(sequence == events.sequences.front(), "this call takes one sequence at a time");
    }
    return events.view();
}

} // namespace detail

} // namespace cascadence

#endif
