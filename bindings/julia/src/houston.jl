# The topics of a stream of posts, and a network between users for each.

"""
    Houston(; r, lambda0, theta0, window, particles, seed, false_discovery_rate, all_edges)

Clusters posts through `cluster!(model, time, text, user, cascade)`. Dates and periods are converted
to seconds. If `window` is a period, unix times of any unit are converted too.
"""
mutable struct Houston <: Stored
    pointer::Ptr{Cvoid}
    # Whether `window` was a period, which the library stores in seconds.
    uses_seconds::Bool
    Houston(pointer::Ptr{Cvoid}, uses_seconds::Bool=false) = with_finalizer(new(pointer, uses_seconds))
end

c_prefix(::Type{Houston}) = :houston

function Houston(; window::Union{Duration,Nothing}=nothing, keywords...)
    options = c_options(:houston, (; window=convert_to_unit(1, window), keywords...))
    return Houston(@get(Ptr{Cvoid}, houston_new(options)), window isa Union{Period,CompoundPeriod})
end

function format_summary(model::Houston)
    topics = clusters(model; words=0)
    return "$(length(topics.cluster)) topics"
end

function cluster!(model::Houston, time::Moment, text::RawText, user, cascade)
    if is_absent(user) || is_absent(cascade)
        throw(ArgumentError("`user` and `cascade` must not be missing, got $(repr(user)) and $(repr(cascade))"))
    end
    timestamp = convert_to_unit(1, time)
    if model.uses_seconds && time isa Real
        unit = infer_unix_unit(timestamp)
        unit === nothing && throw(ArgumentError("`window` is a period, so `time` must be a date, a period or a unix time, got $time"))
        timestamp /= round(1 / unit)
    end
    topic = @get UInt64 houston_push(
        model, timestamp::Float64, to_text(text)::Cstring, format_id(user)::Cstring, format_id(cascade)::Cstring,
    )
    return Int(topic)
end

clusters(model::Houston; words::Real=10) = @table houston_topics(model, words::Csize_t)

"""
    assignments(model)

The topic of every post so far, after all merges.
"""
assignments(model::Houston) = (@table houston_assignments(model)).cluster

"""
    networks(model)

A table of the significant edges of every topic's network: `cluster`, `source`, `target`, `rate` and
`q_value`.
"""
networks(model::Houston) = @table houston_edges(model)
