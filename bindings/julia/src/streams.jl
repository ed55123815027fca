# Online clustering of a stream of documents.

"""
    StreamClusterer(; granularity, stop_words, kernel, r, theta0, lambda0, particles, multivariate, seed)

Clusters documents as they arrive.
"""
@handle StreamClusterer <: Stored stream

"Raw text, or a missing value."
const RawText = Union{AbstractString,Missing,Nothing,AbstractFloat}

function build_stream_options(; stop_words=(), keywords...)
    stop_word_text = stop_words isa AbstractString ? stop_words : join(stop_words, '\n')
    return c_options(:stream, (; stop_words=stop_word_text, keywords...))
end

function StreamClusterer(; keywords...)
    options = build_stream_options(; keywords...)
    return StreamClusterer(@get Ptr{Cvoid} stream_new(options))
end

"""
    refine(times, texts; options...)
    refine(table; columns=(text=:title,), date_format, time_zone, options...)

Cluster documents as a batch, in any time order. This is more accurate than `cluster!`. A document is
raw text or a vector of words. A table has the columns `time` and `text`, found as in a file.
Return each document's `cluster`, and a `stream` that holds these clusters, for queries or further
documents. The options are those of `StreamClusterer`.
"""
refine(times, texts; keywords...) = refine_columns((; time=times, text=texts); keywords...)
refine(table; keywords...) = refine_columns(to_columns(table); keywords...)

function refine_columns(table::NamedTuple; columns=(;), date_format=nothing, time_zone=nothing, keywords...)
    (; schema, array, row_count) = export_table(table)
    options = build_stream_options(; keywords...)
    column_options = build_column_options(; columns, date_format, time_zone)
    cluster = zeros(UInt64, row_count)
    handle = @get Ptr{Cvoid} stream_refine_arrow(options, schema, array, column_options, cluster)
    return (; cluster=Int.(cluster), stream=StreamClusterer(handle))
end

"Seconds per unit of the stream's times if they are dates or unix times, otherwise `nothing`."
function time_unit(stream::StreamClusterer)
    return to_optional_unit(@ccall $(c_function(:stream_time_unit))(stream::Ptr{Cvoid})::Float64)
end

"Convert `time` to the stream's unit. Dates become unix seconds unless the stream has another unit."
function convert_moment(stream::StreamClusterer, time::Moment)
    if time isa Union{Period,CompoundPeriod}
        throw(ArgumentError("a stream's times are numbers or dates, not periods such as $time"))
    end
    return convert_to_unit(something(time_unit(stream), 1), time)
end

function format_summary(stream::StreamClusterer)
    live = clusters(stream; words=0)
    return "$(length(live.cluster)) live clusters"
end

"""
    cluster!(stream, time, document; on_retire)

Assign `document`, which is raw text or a vector of words, to a cluster and return the cluster id.
If any clusters decayed or merged, `on_retire` is called with a table of them.
"""
function cluster!(stream::StreamClusterer, time::Moment, document; on_retire=nothing)
    timestamp = convert_moment(stream, time)
    cluster = Ref(UInt64(0))
    retired = Ref(C_NULL)
    retired_output = on_retire === nothing ? C_NULL : retired
    if document isa AbstractString || is_absent(document)
        @call stream_push_text(stream, timestamp::Float64, to_text(document)::Cstring, cluster, retired_output)
    else
        words = to_strings(document)
        count = length(document)
        @call stream_push(
            stream, timestamp::Float64, words::Ptr{Cstring}, count::Csize_t, cluster, retired_output,
        )
    end
    if retired[] != C_NULL
        on_retire(take_table(retired[]))
    end
    return Int(cluster[])
end

"""
    feed!(stream, time, text)

Assign the raw `text` to a cluster. Return the `cluster` id, the `probability` of the assignment,
and `events`: a table of the topics that were born, surged, merged or retired, or `nothing`.
"""
function feed!(stream::StreamClusterer, time::Moment, text::RawText)
    timestamp = convert_moment(stream, time)
    cluster = Ref(UInt64(0))
    probability = Ref(0.0)
    table = Ref(C_NULL)
    @call stream_feed(stream, timestamp::Float64, to_text(text)::Cstring, cluster, probability, table)
    events = table[] == C_NULL ? nothing : take_table(table[])
    return (; cluster=Int(cluster[]), probability=probability[], events)
end

"""
    forecast(stream, ahead)

A table of each live cluster's `expected` document count over the duration `ahead`, with an 80%
interval.
"""
function forecast(stream::StreamClusterer, ahead::Duration)
    return @table stream_forecast(stream, convert_to_unit(time_unit(stream), ahead)::Float64)
end

"""
    checkpoint(stream, path)

Save `stream` to `path`, and reserve the cluster ids of the next million documents so that none is
reused after a crash.
"""
function checkpoint(stream::StreamClusterer, path::AbstractString)
    @call stream_checkpoint(stream, path::Cstring)
    return nothing
end

"""
    skip_row!(stream)

Count an input row that contains no document.
"""
function skip_row!(stream::StreamClusterer)
    @ccall $(c_function(:stream_skip_row))(stream::Ptr{Cvoid})::Cvoid
    return stream
end

"""
    rows_held(stream)

The number of documents and skipped rows consumed. To resume, replay the input from the next row.
"""
function rows_held(stream::StreamClusterer)
    return Int(@ccall $(c_function(:stream_rows))(stream::Ptr{Cvoid})::UInt64)
end

"""
    clusters(stream; words=10)

A table of the live clusters with their top words and an exemplar document.
"""
clusters(stream::StreamClusterer; words::Real=10) = @table stream_clusters(stream, words::Csize_t)

"""
    trending(stream, count=10; words=10)

A table of the rising clusters, ordered by `surge`.
"""
function trending(stream::StreamClusterer, count::Real=10; words::Real=10)
    return @table stream_trending(stream, count::Csize_t, words::Csize_t)
end

"""
    influences(stream)

A table of the significant links between clusters, with the columns of [`find_links`](@ref).
"""
influences(stream::StreamClusterer) = @table stream_influences(stream)

"""
    query(stream, time, words=[])

A table of each live cluster's intensity, and the probability that `words` would join it.
"""
function query(stream::StreamClusterer, time::Moment, words::AbstractVector=String[])
    timestamp = convert_moment(stream, time)
    count = length(words)
    return @table stream_query(stream, timestamp::Float64, to_strings(words)::Ptr{Cstring}, count::Csize_t)
end

"""
    simulate(StreamClusterer; vocabulary_overlap, temporal_overlap, decorrelated, seed)

A table of a simulated stream with two clusters.
"""
function simulate(
    ::Type{StreamClusterer};
    vocabulary_overlap::Real=0,
    temporal_overlap::Real=0,
    decorrelated::Real=0,
    seed::Real=0,
)
    return @table stream_simulate(
        vocabulary_overlap::Float64, temporal_overlap::Float64, decorrelated::Float64, seed::UInt64,
    )
end
