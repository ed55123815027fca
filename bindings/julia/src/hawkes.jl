# Hawkes processes: parameters, fits, simulation and forecasts.

"""
    Hawkes(baseline, weights, kernel; mark_effect=0)

A Hawkes process. `weights[target, source, l]` scales kernel `l`; in one dimension, scalars are accepted.
`parameters(process)` returns these arguments, with `branching_ratio`, `influence`, `marks`, the
`variation` of the baseline (`period`, `time_zone`, `latent_deviation`, `latent_time_scale`) and the fit's `gaps`.
"""
@handle Hawkes <: Stored hawkes

"`cascadence_hawkes_parameters`."
Base.@kwdef struct CHawkesParameters
    dimensions::Csize_t
    baseline::Ptr{Float64}
    weights::Ptr{Float64}
    kernel::CKernel
    mark_effect::Float64
end

# Julia and C both index weights by target, source and kernel, but C's order is row-major.
reverse_axes(weights::AbstractArray{Float64,3}) = permutedims(weights, (3, 2, 1))

function weights_from_c(c_weights::Vector{Float64}, dimensions::Int)
    return reverse_axes(reshape(c_weights, :, dimensions, dimensions))
end

function Hawkes(baseline, weights, kernel::Kernel; mark_effect::Real=0)
    rates = Float64[baseline...]
    dimensions = length(baseline)
    shaped_weights = reshape(Float64[weights...], dimensions, dimensions, kernel_count(kernel))
    c_weights = reverse_axes(shaped_weights)
    GC.@preserve rates c_weights kernel begin
        c_parameters = CHawkesParameters(;
            dimensions,
            baseline=pointer(rates),
            weights=pointer(c_weights),
            kernel=CKernel(kernel),
            mark_effect,
        )
        return Hawkes(@get Ptr{Cvoid} hawkes_new(Ref(c_parameters)))
    end
end

"""
    with_marks(process; law, min, slope, step, values, reference, power_floor, ceiling, threshold)

A copy of `process` that draws marks from the distribution `law`: `:gutenberg_richter`, `:pareto` or
`:empirical`. Omitted keywords keep their current values.
"""
function with_marks(process::Hawkes; values=(), keywords...)
    options = c_options(:mark, (; values, value_count=length(values), keywords...))
    return Hawkes(@get Ptr{Cvoid} hawkes_with_marks(process, options))
end

"""
    baseline_profile(process, dimension=1)

A table of the multiplicative factors of the mean baseline. `part` is "daily", "weekly" or "levels".
`from` is the start of each `factor`: a local hour of the day, a day from Monday, or a time.
"""
function baseline_profile(process::Hawkes, dimension::Integer=1)
    checkbounds(1:dimension_count(process), dimension)
    return @table hawkes_profile(process, (dimension - 1)::Csize_t)
end

"The mean offspring count in each row's dimension of an event in each column's dimension."
function get_influence_matrix(process::Hawkes, dimensions::Int)
    row_major = zeros(dimensions, dimensions)
    @call hawkes_influence(process, row_major, length(row_major)::Csize_t)
    return permutedims(row_major)
end

function parameters(process::Hawkes)
    description = Ref{CHawkesParameters}()
    branching_ratio = @get Float64 hawkes_describe(process, description)
    c_parameters = description[]
    dimensions = Int(c_parameters.dimensions)
    # The pointers refer to memory that `process` owns.
    GC.@preserve process begin
        baseline = copy_values(c_parameters.baseline, dimensions)
        kernel = Kernel(c_parameters.kernel)
        c_weights = copy_values(c_parameters.weights, dimensions^2 * kernel_count(kernel))
    end
    weights = weights_from_c(c_weights, dimensions)
    influence = get_influence_matrix(process, dimensions)
    marks = get_only_row(@table hawkes_marks(process))
    gap_table = Ref(C_NULL)
    variation = get_only_row(@table hawkes_baseline(process, gap_table))
    gaps = take_table(gap_table[])
    return (; baseline, weights, kernel, c_parameters.mark_effect, branching_ratio, influence, marks, variation, gaps)
end

function dimension_count(process::Hawkes)
    description = Ref{CHawkesParameters}()
    no_ratio = C_NULL
    @call hawkes_describe(process, description, no_ratio)
    return Int(description[].dimensions)
end

function format_summary(process::Hawkes)
    info = parameters(process)
    return "baseline $(info.baseline), branching ratio $(info.branching_ratio), $(info.kernel)"
end

"Seconds per unit of the times that `process` was fitted to, or `nothing` if unknown."
function time_unit(process::Hawkes)
    return to_optional_unit(@ccall $(c_function(:hawkes_time_unit))(process::Ptr{Cvoid})::Float64)
end

"Seconds per unit of the times of `events`, falling back on the unit of `process`."
function time_unit(process::Hawkes, events::Events)
    return time_unit(events.times, something(events.unit, Some(time_unit(process))))
end

"Check that `events` have the time unit of `process`, and number their dimensions in its order."
function align_events(process::Hawkes, events::Events)
    unit = time_unit(process)
    if events.unit !== nothing && unit !== nothing && events.unit != unit
        throw(ArgumentError("the process was fitted to times in units of $unit s, but these are in seconds"))
    end
    isempty(events.names) && return events
    names = (@table hawkes_names(process)).name
    return renumber_dimensions(events, isempty(names) ? string.(1:dimension_count(process)) : names)
end

"""
    simulate(process, span; start=0, seed)

Simulate [`Events`](@ref), with marks if `process` has a mark distribution.
"""
function simulate(process::Hawkes, span::Duration; start::Moment=0, seed::Real=0)
    unit = time_unit(process)
    start_time = convert_to_unit(unit, start)
    duration = convert_to_unit(unit, span)
    table = @table hawkes_simulate(process, start_time::Float64, duration::Float64, seed::UInt64)
    dimensions = table.dimension .+ 1
    marks = get(table, :mark, Float64[])
    names = (@table hawkes_names(process)).name
    window = (start_time, start_time + duration)
    return Events(table.time, dimensions, marks, UInt32[], window..., nothing, nothing, Vector{String}(names), Float64[], 0)
end

"""
    forecast(process, history, span; level, runs, seed, at_least, mark_above)

A table of the `mean`, `low`, `high` and `median` future event count of each dimension. `at_least`
and `mark_above` add the probabilities `chance_at_least` and `chance_mark_above`.
"""
function forecast(process::Hawkes, history::Events, span::Duration; keywords...)
    events = require_single_sequence(align_events(process, history))
    duration = convert_to_unit(time_unit(process, events), span)
    return with_exec(; keywords...) do exec, option_keywords
        options = c_options(:forecast, option_keywords)
        @table hawkes_forecast(process, events, duration::Float64, options, exec)
    end
end
