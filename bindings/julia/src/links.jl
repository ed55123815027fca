# Significant links between topics.

"""
    find_links(stream; false_discovery_rate)
    find_links(times, topics; false_discovery_rate, time_unit)

A table of the significant links between the clusters of a stream's latest 100,000 documents, or
between the non-negative integer `topics` of documents at `times`. It has each link's `source`, `target`,
`strength` and `lag`, their 95% intervals (`strength_low` to `lag_high`), `documents` and `q_value`.
"""
function find_links(stream::StreamClusterer; keywords...)
    return with_exec(; keywords...) do exec, option_keywords
        @table stream_links(stream, c_options(:link, option_keywords), exec)
    end
end

function find_links(times, topics; keywords...)
    count = require_common_length(times, topics)
    timestamps = Float64[convert_to_unit(1, time) for time in times]
    return with_exec(; keywords...) do exec, option_keywords
        options = c_options(:link, option_keywords)
        @table find_links(timestamps, collect(UInt64, topics), count::Csize_t, options, exec)
    end
end
