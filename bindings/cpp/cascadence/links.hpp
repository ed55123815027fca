// Significant links between topics.
#ifndef CASCADENCE_LINKS_HPP
#define CASCADENCE_LINKS_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "error.hpp"
#include "exec.hpp"
#include "stream.hpp"
#include "table.hpp"

#include <cstdint>
#include <vector>

namespace cascadence {

/// Options of `find_links`.
using LinkOptions = detail::Options<cascadence_link_options, cascadence_link_options_init>;

/// The significant links among documents with the given `times` and `topics`. The columns are those
/// of `cascadence_find_links`.
inline Table find_links(const std::vector<double> &times, const std::vector<std::uint64_t> &topics,
                        const LinkOptions &options = {}, const Exec &exec = {}) {
    const double *time_data = detail::data_or_null(times, topics.size(), "times");
    cascadence_table *links = nullptr;
    detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
        detail::call(cascadence_find_links, time_data, topics.data(), topics.size(), &options,
                     c_exec, &links);
    });
    return Table(links);
}

/// The significant links between the clusters of the latest 100,000 documents of `stream`.
inline Table find_links(const Stream &stream, const LinkOptions &options = {},
                        const Exec &exec = {}) {
    cascadence_table *links = nullptr;
    detail::with_exec(exec, [&](const cascadence_exec *c_exec) {
        detail::call(cascadence_stream_links, stream.get(), &options, c_exec, &links);
    });
    return Table(links);
}

} // namespace cascadence

#endif
