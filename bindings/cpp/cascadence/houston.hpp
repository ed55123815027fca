// The topics of a stream of posts, and a network between users for each.
#ifndef CASCADENCE_HOUSTON_HPP
#define CASCADENCE_HOUSTON_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "error.hpp"
#include "handle.hpp"
#include "table.hpp"

#include <cstddef>
#include <cstdint>
#include <string>

namespace cascadence {

/// Options of `Houston`.
using HoustonOptions = detail::Options<cascadence_houston_options, cascadence_houston_options_init>;

/// Clusters posts into topics online, and infers each topic's diffusion network.
class Houston : public detail::Stored<Houston, cascadence_houston, cascadence_houston_free,
                                      cascadence_houston_save, cascadence_houston_load,
                                      cascadence_houston_to_bytes, cascadence_houston_from_bytes> {
public:
    using Stored::Stored;

    /// Creates an empty model.
    explicit Houston(const HoustonOptions &options = {})
        : Stored(detail::call_for_result<cascadence_houston *>(cascadence_houston_new, &options)) {}

    /// Assigns a raw-text post to a topic, and returns the topic id. `time` must not decrease.
    std::uint64_t push(double time, const std::string &text, const std::string &user,
                       const std::string &cascade) {
        std::uint64_t topic = 0;
        detail::call(cascadence_houston_push, get(), time, text.c_str(), user.c_str(),
                     cascade.c_str(), &topic);
        return topic;
    }

    /// The column `cluster`: the topic of every post so far, after all merges.
    Table assignments() const {
        return Table::of(cascadence_houston_assignments, get());
    }

    /// Returns the topics, each with its top `word_count` words.
    Table topics(std::size_t word_count = 10) const {
        return Table::of(cascadence_houston_topics, get(), word_count);
    }

    /// The significant edges of every topic's network, with the columns `cluster`, `source`,
    /// `target`, `rate` and `q_value`.
    Table edges() const {
        return Table::of(cascadence_houston_edges, get());
    }
};

} // namespace cascadence

#endif
