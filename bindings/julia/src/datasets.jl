# Data sets of cascades.

"""
    Cascades(table; columns=(time=:created,), covariates, covariate_table, time_unit, normalize_times,
             date_format, time_zone, skip_bad_lines, clock, counts, virtual_root, observed_until)
    Cascades(path; platform, event_types, encoding, trust_quotes, ...)
    Cascades(cascade, user, parent, time; final_sizes, clock, virtual_root, observed_until)
    Cascades(cascade, time; final_sizes, clock, observed_until)

Cascades from a table, a file or vectors, with one row for each event. A table or a file has the columns
`cascade` and `time`, and optionally `user`, `parent` and `count`. `covariates` names further columns to
learn from, and `covariate_table` is the path of a file with one row of covariates for each cascade.

`path` can be a directory, or a vector of paths, whose files form one table.
`platform` is the service that a JSON file comes from, such as `:bluesky` or `"hacker-news"`, and is detected
by default; `:none` reads plain JSON. `event_types` chooses among its events, as in `[:reshare, :quote]`.

If `count` changes within a cascade, the rows are snapshots of a counter. The optional columns `start` and `end`
are the publication time and the end of observation. `counts` states the layout: `"final-size"` for events, or
`"cumulative"`, `"per-period"`, `"wide-cumulative"` or `"wide-per-period"`.

Ids can have any type. The parent of a root, or an unknown user, is `missing`, `nothing`, `NaN`, `""` or a
marker such as `"NA"`. Times are numbers, dates, or periods since the start of each cascade.

With `normalize_times`, unix timestamps in any unit, and numbers in a given `time_unit`, are read as if they
had been written in seconds. It is `true` by default for a table, and `false` otherwise.

`data[1:50]`, `data[mask]` and `data[ids]`, with ids as text, select cascades without changing their forecasts.
"""
@handle Cascades <: Stored dataset

"""
    thread_gaps(data::Cascades)

The counts of the posts that the input of `data` refers to but does not contain: `incomplete_thread_count`,
`missing_root_count`, `missing_parent_count` and `missing_reply_count`.
"""
function thread_gaps(data::Cascades)
    counts = @get NTuple{4,UInt64} dataset_thread_gaps(data)
    names = (:incomplete_thread_count, :missing_root_count, :missing_parent_count, :missing_reply_count)
    return NamedTuple{names}(counts)
end

"""
Return the result of `read(options, skipped)` with the `cascadence_data_options` for the keywords.
`input_name` is used in the warning about skipped rows.
"""
function with_data_options(
    read::Function, input_name::AbstractString;
    columns=(;), covariates=(), time_unit=nothing, virtual_root=nothing,
    platform=nothing, event_types=(), keywords...,
)
    event_type_names = event_types isa Union{AbstractString,Symbol} ? [event_types] : event_types
    covariate_names = covariates isa Union{AbstractString,Symbol} ? [covariates] : covariates
    converted_keywords = (;
        flatten_column_names(columns)...,
        covariates=covariate_names,
        covariate_count=length(covariate_names),
        platform=platform === nothing ? nothing : replace(string(platform), '_' => '-'),
        event_types=event_type_names,
        event_type_count=length(event_type_names),
        time_unit=convert_to_unit(1, time_unit),
        virtual_root=virtual_root === nothing ? nothing : format_id(virtual_root),
    )
    skipped = Ref(UInt64(0))
    result = read(c_options(:data, (; keywords..., converted_keywords...)), skipped)
    if skipped[] > 0
        @warn "$input_name: skipped $(skipped[]) bad lines"
    end
    return result
end

"Create cascades from the pointer that `read` returns, as in [`with_data_options`](@ref)."
function read_cascades(read::Function, input_name::AbstractString; observed_until=nothing, keywords...)
    data = Cascades(with_data_options(read, input_name; keywords...))
    gaps = thread_gaps(data)
    if gaps.incomplete_thread_count > 0
        @warn "$input_name: $(gaps.incomplete_thread_count) incomplete threads" gaps
    end
    if observed_until !== nothing
        @call dataset_set_observed_until(data, convert_moment(data, observed_until)::Float64)
    end
    return data
end

function Cascades(path::AbstractString; keywords...)
    return read_cascades(path; keywords...) do options, skipped
        @get Ptr{Cvoid} dataset_read(path::Cstring, options, skipped)
    end
end

function Cascades(paths::AbstractVector{<:AbstractString}; keywords...)
    return read_cascades(join(paths, ", "); keywords...) do options, skipped
        @get Ptr{Cvoid} dataset_read_files(to_strings(paths)::Ptr{Cstring}, length(paths)::Csize_t, options, skipped)
    end
end

function read_cascade_columns(columns::NamedTuple; keywords...)
    (; schema, array) = export_table(columns)
    return read_cascades("table"; keywords...) do options, skipped
        @get Ptr{Cvoid} dataset_from_arrow(schema, array, options, skipped)
    end
end

Cascades(table; keywords...) = read_cascade_columns(to_columns(table); normalize_times=true, keywords...)

Cascades(cascade, time; keywords...) = Cascades(cascade, nothing, nothing, time; keywords...)

function Cascades(cascade, user, parent, time; final_sizes=nothing, keywords...)
    return read_cascade_columns((; cascade, user, parent, time, final_size=final_sizes); keywords...)
end

"""
    add_covariate!(cascades, name, cascade, value; time, user)

Add a covariate of numbers, categories or text, any of which may be `missing`. Each element of `value`
describes the cascade whose id is in `cascade` or, with `time` and `user`, one event of that cascade.
"""
function add_covariate!(data::Cascades, name, cascade, value; time=nothing, user=nothing)
    (; schema, array) = export_table((; cascade, value, time, user))
    @call dataset_add_covariate_arrow(data, string(name)::Cstring, schema, array)
    return data
end

"""
    simulate(Cascades; cascades, users, seed)

Simulate cascades that are each observed for one day, with times in seconds.
"""
function simulate(::Type{Cascades}; cascades::Real=1000, users::Real=30_000, seed::Real=0)
    object = @get Ptr{Cvoid} dataset_simulate(cascades::Csize_t, users::Csize_t, seed::UInt64)
    return Cascades(object)
end

Base.length(data::Cascades) = Int(@ccall $(c_function(:dataset_count))(data::Ptr{Cvoid})::Csize_t)

format_summary(data::Cascades) = "$(length(data)) cascades"

"""
    ids(cascades)

The cascades' ids, in the order of predictions.
"""
function ids(data::Cascades)
    table = @table dataset_ids(data)
    return table.id
end

Base.firstindex(::Cascades) = 1
Base.lastindex(data::Cascades) = length(data)
Base.keys(data::Cascades) = Base.OneTo(length(data))
Base.isempty(data::Cascades) = length(data) == 0

Base.getindex(data::Cascades, key::Union{Integer,AbstractString}) = data[[key]]

function Base.getindex(data::Cascades, selection::Union{AbstractVector,Colon})
    checkbounds(Bool, eachindex(data), selection) || throw(BoundsError(data, selection))
    indices = to_zero_based(Csize_t, "cascades", eachindex(data)[selection])
    return Cascades(@get Ptr{Cvoid} dataset_select(data, indices, length(indices)::Csize_t))
end

function Base.getindex(data::Cascades, selected_ids::AbstractVector{<:AbstractString})
    index_by_id = Dict(id => index for (index, id) in enumerate(ids(data)))
    return data[Int[index_by_id[id] for id in selected_ids]]
end

"Convert a duration to the unit of the cascades' ages. A number is returned unchanged."
convert_duration(::Cascades, duration::Union{Real,Nothing}) = duration
convert_duration(data::Cascades, period) = @get Float64 dataset_duration(data, to_seconds(period)::Float64)

"Convert a time to the number that the options `now` and `observed_until` take."
convert_moment(::Cascades, ::Nothing) = nothing

function convert_moment(data::Cascades, time)
    (; value, kind) = TimeValue(time)
    kind === :number && return value
    return @get Float64 dataset_time(data, value::Float64, (kind === :date)::Int64)
end
