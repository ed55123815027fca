# The live filter of a Hawkes process.

"""
    HawkesFilter(process)

The conditional intensity of `process`, updated by [`observe!`](@ref) in constant time and memory.
It can be saved and loaded.
"""
@handle HawkesFilter <: Stored filter

HawkesFilter(process::Hawkes) = HawkesFilter(@get Ptr{Cvoid} filter_new(process))

"`cascadence_filter_step`."
struct CFilterStep
    intensity::Float64
    baseline::Float64
    background::Float64
end

get_process(live::HawkesFilter) = Hawkes(@get Ptr{Cvoid} filter_process(live))

convert_time(::HawkesFilter, time::Real) = Float64(time)
convert_time(live::HawkesFilter, time) = convert_to_unit(time_unit(get_process(live)), time)

function find_dimension(::HawkesFilter, dimension::Integer)
    dimension >= 1 || throw(ArgumentError("`dimension` must be at least 1, got $dimension"))
    return dimension
end

function find_dimension(live::HawkesFilter, name::Union{AbstractString,Symbol})
    index = findfirst(==(string(name)), (@table hawkes_names(get_process(live))).name)
    index === nothing && throw(ArgumentError("the process has no dimension named $(repr(string(name)))"))
    return index
end

format_summary(live::HawkesFilter) = format_summary(get_process(live))

"""
    observe!(filter, time; dimension=1, mark) -> (; intensity, baseline, background)

Add an event. The result describes the moment before it, and `background` is the probability that no
earlier event caused it. `dimension` is a one-based index or a name.
"""
function observe!(live::HawkesFilter, time::Moment; dimension=1, mark::Real=NaN)
    value = convert_time(live, time)
    index = find_dimension(live, dimension) - 1
    step = @get CFilterStep filter_push(live, value::Float64, index::Csize_t, mark::Float64)
    return (; step.intensity, step.baseline, step.background)
end

"""
    advance!(filter, time)

Record that no event has occurred up to `time`.
"""
function advance!(live::HawkesFilter, time::Moment)
    value = convert_time(live, time)
    @call filter_advance(live, value::Float64)
    return live
end

"""
    predict_next(filter; level=0.8) -> (; time, intensity, baseline, probability, wait_median, wait_low, wait_high)

The current `intensity` and `baseline` of each dimension, the `probability` that the next event is in
it, and the wait until that event, with a prediction interval.
"""
function predict_next(live::HawkesFilter; level::Real=0.8)
    table = @table filter_predict(live, level::Float64)
    waits = map(first, table[(:wait_median, :wait_low, :wait_high)])
    return (; time=first(table.time), table.intensity, table.baseline, table.probability, waits...)
end

"""
    event_probability(filter, horizon)

The probability of at least one event within `horizon` after the filter's time.
"""
function event_probability(live::HawkesFilter, horizon::Duration)
    duration = convert_time(live, horizon)
    return @get Float64 filter_event_probability(live, duration::Float64)
end
