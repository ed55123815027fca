# The events of a point process.

"""
    Events(times; start, stop, dimensions, marks, sequences, resolution, gaps, empty_sequences)
    Events(table; columns=(time=:created,), date_format, time_zone, start, stop, resolution, gaps)

Events with the observation window from `start` to `stop`, by default from the first event to the last.
Events before `start` only excite later ones. Times are numbers, or dates or periods, which are converted to
seconds. `sequences` are labels of any type that identify independent realisations of one process, and times
must be in order within each. `dimensions` are one-based integers, or names. `resolution` is the step that
times were rounded to, or 0 if they are exact. By default, a fit or a test infers it from the times.
`gaps` are the `(start, stop)` of intervals without observation, and `empty_sequences` is the number of
further sequences without events.

A table has the column `time`, in any order, and optionally `dimension`, `mark`, `count` and `sequence`. As
in a file, its dimensions are names. Its rows are sorted by time, and residuals are returned in that order.
"""
struct Events
    times::Vector{Float64}
    dimensions::Vector{Int}
    marks::Vector{Float64}
    sequences::Vector{UInt32}
    start::Float64
    stop::Float64
    resolution::Union{Float64,Nothing}
    # The unit of `times` in seconds, or `nothing` if they were given as numbers.
    unit::Union{Float64,Nothing}
    # The name of each dimension. Empty if the dimensions were given as integers.
    names::Vector{String}
    # The start and the stop of each gap in observation, in pairs.
    gaps::Vector{Float64}
    empty_sequences::Int
end

function Events(source; columns=(;), date_format=nothing, time_zone=nothing, keywords...)
    table = try_to_columns(source)
    table === nothing && return read_event_vectors(source; keywords...)
    (; schema, array) = export_table(table)
    options = build_column_options(; columns, date_format, time_zone)
    name_table = Ref(C_NULL)
    unit = Ref(0.0)
    window_table = Ref(C_NULL)
    sorted = @table events_with_window_from_arrow(schema, array, options, name_table, unit, window_table)
    window = get_only_row(take_table(window_table[]))
    return create_events(;
        times=sorted.time,
        explicit_unit=to_optional_unit(unit[]),
        dimensions=get(sorted, :dimension, Int[]) .+ 1,
        names=take_table(name_table[]).name,
        marks=get(sorted, :mark, Float64[]),
        sequences=get(sorted, :sequence, Int[]),
        default_window=(window.start, window.end),
        empty_sequences=Int(window.empty_sequences),
        keywords...,
    )
end

function read_event_vectors(times; dimensions=Int[], marks=Float64[], sequences=Int[], keywords...)
    (; values, unit) = read_times(times)
    return create_events(;
        times=values,
        explicit_unit=unit,
        encode_dimensions(dimensions)...,
        marks=replace_missing_with_nan(marks),
        sequences=encode_labels(read_ids(:sequences, sequences).codes),
        keywords...,
    )
end

"Create `Events` from encoded columns, and convert the window and the resolution to the scale of `times`."
function create_events(;
    times, explicit_unit, dimensions, names, marks, sequences,
    start::Moment=-Inf, stop::Moment=Inf, resolution::Union{Duration,Nothing}=nothing,
    gaps=(), empty_sequences::Integer=0, default_window=(-Inf, Inf),
)
    values = to_dense_vector(Float64, times)
    unit = time_unit(values, explicit_unit)
    window = (convert_to_scale(values, unit, start), convert_to_scale(values, unit, stop))
    window = ifelse.(window .== (-Inf, Inf), default_window, window)
    all(gap -> length(gap) == 2, gaps) || throw(ArgumentError("each of `gaps` must be a (start, stop) pair"))
    gap_bounds = Float64[convert_to_scale(values, unit, time) for gap in gaps for time in gap]
    step = convert_to_unit(unit, resolution)
    return Events(values, dimensions, marks, sequences, window..., step, explicit_unit, names, gap_bounds, empty_sequences)
end

"The one-based `dimensions` of events, and their `names`. The library numbers names as it does in a file."
function encode_dimensions(dimensions)
    if all(dimension -> dimension isa Real, dimensions)
        return (; dimensions=to_zero_based(UInt, "dimensions", dimensions) .+ 1, names=String[])
    end
    (; codes, names) = read_ids(:dimensions, dimensions)
    return (; dimensions=codes .+ 1, names)
end

"The unit of `times` in seconds: `explicit_unit`, else that of unix timestamps, else `nothing`."
function time_unit(times::Vector{Float64}, explicit_unit::Union{Real,Nothing})
    explicit_unit === nothing || return explicit_unit
    return isempty(times) ? nothing : infer_unix_unit(get_middle_time(times))
end

"A copy of `events` with other `dimensions` and `names`."
function with_dimensions(events::Events, dimensions::Vector{Int}, names::Vector{String})
    (; times, marks, sequences, start, stop, resolution, unit, gaps, empty_sequences) = events
    return Events(times, dimensions, marks, sequences, start, stop, resolution, unit, names, gaps, empty_sequences)
end

function try_to_columns(events::Events)
    dimension = isempty(events.names) ? events.dimensions : events.names[events.dimensions]
    optional = (; dimension, mark=events.marks, sequence=Int.(events.sequences) .+ 1)
    return (; time=events.times, (name => column for (name, column) in pairs(optional) if !isempty(column))...)
end

Base.broadcastable(events::Events) = Ref(events)

function Base.show(io::IO, events::Events)
    start = isfinite(events.start) ? events.start : minimum(events.times; init=Inf)
    stop = isfinite(events.stop) ? events.stop : maximum(events.times; init=-Inf)
    return print(io, "Events($(length(events.times)) from $start to $stop)")
end

"The `cascadence_watch_options` for `events`."
function build_watch_options(events::Events)
    fields = (; events.resolution, events.gaps, gap_count=length(events.gaps) ÷ 2, events.empty_sequences)
    isempty(events.sequences) && return c_options(:watch, fields)
    require_common_length(events.sequences, events.times)
    return c_options(:watch, (; events.sequences, fields...))
end

"Return `events`. Throw if they have more than one sequence."
function require_single_sequence(events::Events)
    allequal(events.sequences) || throw(ArgumentError("this call takes one sequence at a time"))
    return events
end

"`cascadence_events`."
Base.@kwdef struct CEvents
    times::Ptr{Float64}
    dimensions::Ptr{UInt32}
    marks::Ptr{Float64}
    count::Csize_t
    start::Float64
    stop::Float64
end

# This method lets `Events` be passed directly to `@call`.
function Base.cconvert(::Type{Ptr{Cvoid}}, events::Events)
    rooted = Rooted{CEvents}()
    function column_or_null(values::Vector)
        isempty(values) && return C_NULL
        require_common_length(values, events.times)
        return root!(rooted, values)
    end
    zero_based_dimensions = to_zero_based(UInt32, "dimensions", events.dimensions)
    c_events = CEvents(
        times=column_or_null(events.times),
        dimensions=column_or_null(zero_based_dimensions),
        marks=column_or_null(events.marks),
        count=length(events.times),
        start=events.start,
        stop=events.stop,
    )
    push!(rooted.values, c_events)
    return rooted
end

"Renumber the named dimensions of `events` to match their order in `names`."
function renumber_dimensions(events::Events, names::Vector{String})
    isempty(events.names) && return events
    new_indices = indexin(events.names, names)
    unknown_index = findfirst(isnothing, new_indices)
    if unknown_index !== nothing
        throw(ArgumentError("the dimension $(repr(events.names[unknown_index])) is not among $(join(names, ", "))"))
    end
    return with_dimensions(events, Vector{Int}(new_indices)[events.dimensions], names)
end
