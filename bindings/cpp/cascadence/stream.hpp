// Online clustering of a stream of documents.
#ifndef CASCADENCE_STREAM_HPP
#define CASCADENCE_STREAM_HPP

#include <cascadence.h>

#include "arguments.hpp"
#include "error.hpp"
#include "handle.hpp"
#include "input_table.hpp"
#include "table.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace cascadence {

/// Options of a `Stream`.
using StreamOptions = detail::Options<cascadence_stream_options, cascadence_stream_options_init>;

struct Refined;

/// The cluster assignment that `Stream::feed` returns for a document.
struct Answer {
    std::uint64_t cluster;
    double probability;
    /// The topics that were born, surged, merged or retired at this document. Usually empty.
    Table events;
};

/// Clusters documents as they arrive. A late document is assigned at the stream's current time.
class Stream : public detail::Stored<Stream, cascadence_stream, cascadence_stream_free,
                                     cascadence_stream_save, cascadence_stream_load,
                                     cascadence_stream_to_bytes, cascadence_stream_from_bytes> {
public:
    using Stored::Stored;

    /// Creates an empty clusterer.
    explicit Stream(const StreamOptions &options = {})
        : Stored(detail::call_for_result<cascadence_stream *>(cascadence_stream_new, &options)) {}

    /// Assigns the raw `text` to a cluster, and returns the cluster id. `retired` receives the
    /// clusters that decayed or merged.
    std::uint64_t push(double time, const std::string &text, Table *retired = nullptr) {
        return assign_document(retired, cascadence_stream_push_text, time, text.c_str());
    }

    /// Assigns a tokenised document to a cluster, and returns the cluster id. `retired` receives
    /// the clusters that decayed or merged.
    std::uint64_t push_words(double time, const Strings &words, Table *retired = nullptr) {
        const auto c_words = detail::to_c_strings(words);
        return assign_document(retired, cascadence_stream_push, time, c_words.data(),
                               c_words.size());
    }

    /// Assigns the raw `text` to a cluster. Returns the cluster id, the probability of the
    /// assignment, and the topic events that it caused.
    Answer feed(double time, const std::string &text) {
        std::uint64_t cluster = 0;
        double probability = 0;
        cascadence_table *events = nullptr;
        detail::call(cascadence_stream_feed, get(), time, text.c_str(), &cluster, &probability,
                     &events);
        return {cluster, probability, Table(events)};
    }

    /// Counts an input row that contains no document.
    void skip_row() {
        cascadence_stream_skip_row(get());
    }

    /// The number of documents and skipped rows consumed. To resume, replay the input from the next
    /// row.
    std::uint64_t rows() const {
        return cascadence_stream_rows(get());
    }

    /// Saves to `path`, and reserves the cluster ids of the next million documents so that none is
    /// reused after a crash.
    void checkpoint(const std::string &path) const {
        detail::call(cascadence_stream_checkpoint, get(), path.c_str());
    }

    /// Forecasts each live cluster's `expected` document count over the duration `ahead`, with an
    /// 80% interval.
    Table forecast(double ahead) const {
        return Table::of(cascadence_stream_forecast, get(), ahead);
    }

    /// Clusters raw `texts` as a batch, in any time order. This is more accurate than `push`.
    static Refined refine(const std::vector<double> &times, const Strings &texts,
                          const StreamOptions &options = {});

    /// Like `refine`, for a table with the columns `time` and `text`.
    static Refined refine_table(const InputTable &table, const StreamOptions &options = {},
                                const ColumnOptions &column_options = {});

    /// The live clusters, each with its top `words`.
    Table clusters(std::size_t words = 10) const {
        return Table::of(cascadence_stream_clusters, get(), words);
    }

    /// Up to `count` rising clusters, ordered by `surge`.
    Table trending(std::size_t count = 10, std::size_t words = 10) const {
        return Table::of(cascadence_stream_trending, get(), count, words);
    }

    /// The significant links between clusters, with their strengths, lags and q-values.
    Table influences() const {
        return Table::of(cascadence_stream_influences, get());
    }

    /// Each live cluster's intensity at `time`, and the probability that `words` would join it.
    Table query(double time, const Strings &words = {}) const {
        const auto c_words = detail::to_c_strings(words);
        return Table::of(cascadence_stream_query, get(), time, c_words.data(), c_words.size());
    }

    /// A simulated stream of two clusters, with the columns `time`, `text`, `label` and
    /// `text_label`.
    static Table simulate(double vocabulary_overlap, double temporal_overlap, double decorrelated,
                          std::uint64_t seed) {
        return Table::of(cascadence_stream_simulate, vocabulary_overlap, temporal_overlap,
                         decorrelated, seed);
    }

private:
    /// Calls one of the C functions that assign a document, and returns the cluster.
    template <class Push, class... Document>
    std::uint64_t assign_document(Table *retired, Push c_push, Document... document) {
        std::uint64_t cluster = 0;
        cascadence_table *retired_table = nullptr;
        detail::call(c_push, get(), document..., &cluster, retired ? &retired_table : nullptr);
        if (retired) {
            *retired = Table(retired_table);
        }
        return cluster;
    }
};

/// The result of `Stream::refine`.
struct Refined {
    /// The cluster id of each document, in input order.
    std::vector<std::uint64_t> clusters;
    /// A clusterer that holds these clusters, for queries or further documents.
    Stream stream;
};

inline Refined Stream::refine(const std::vector<double> &times, const Strings &texts,
                              const StreamOptions &options) {
    const auto c_texts = detail::to_c_strings(texts);
    const double *time_data = detail::data_or_null(times, texts.size(), "times");
    std::vector<std::uint64_t> clusters(texts.size());
    Stream stream(detail::call_for_result<cascadence_stream *>(cascadence_stream_refine, &options,
                                                               time_data, c_texts.data(),
                                                               c_texts.size(), clusters.data()));
    return {std::move(clusters), std::move(stream)};
}

inline Refined Stream::refine_table(const InputTable &table, const StreamOptions &options,
                                    const ColumnOptions &column_options) {
    std::vector<std::uint64_t> clusters(table.rows());
    Stream stream(detail::call_for_result<cascadence_stream *>(
        cascadence_stream_refine_arrow, &options, table.schema(), table.array(), &column_options,
        clusters.data()));
    return {std::move(clusters), std::move(stream)};
}

} // namespace cascadence

#endif
