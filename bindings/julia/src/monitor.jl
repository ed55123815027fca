# Monitoring of a feed of live cascades.

"""
    Monitor(model; every, top, rank_by, reach, alert_probability, quantiles, explain, keep, virtual_root)

A monitor of live cascades, with its own copy of `model`. Add rows with `push!` or `append!`, and then call
[`poll!`](@ref) until it returns `nothing`. Times are dates, or numbers in the unit of the model's ages.

`every` is the interval between refreshes. `rank_by` is `:size`, `:growth` or `:reach`. An alert is raised
when a cascade's probability of reaching a size in `reach` is at least `alert_probability`. `keep` names the
columns of a table that are copied to the forecasts.
"""
@handle Monitor <: Stored monitor

function Monitor(model::CascadeModel; every=nothing, reach=(), quantiles=(), keep=(), virtual_root=nothing, keywords...)
    unit = to_optional_unit(@get Float64 model_age_unit(model))
    kept_names = keep isa Union{AbstractString,Symbol} ? [keep] : keep
    converted_keywords = (;
        every=convert_to_unit(unit, every),
        reach,
        reach_count=length(reach),
        quantiles,
        quantile_count=length(quantiles),
        keep=kept_names,
        keep_count=length(kept_names),
        virtual_root=virtual_root === nothing ? nothing : format_id(virtual_root),
    )
    return Monitor(@get Ptr{Cvoid} monitor_new(model, c_options(:monitor, (; keywords..., converted_keywords...))))
end

function convert_moment(monitor::Monitor, time)
    time isa Union{Real,Nothing} && return time
    return convert_to_unit(to_optional_unit(@get Float64 monitor_age_unit(monitor)), time)
end

convert_duration(monitor::Monitor, duration) = convert_moment(monitor, duration)

"""
    append!(monitor, table; columns, covariate_table, time_unit, date_format, time_zone, skip_bad_lines)
    push!(monitor, row::NamedTuple; ...)

Add events or count snapshots, in any order. They are read as by [`Cascades`](@ref), with the model's covariates.
"""
function Base.append!(monitor::Monitor, table; keywords...)
    (; schema, array) = export_table(to_columns(table))
    with_data_options("table"; normalize_times=true, keywords...) do options, skipped
        @call monitor_push_arrow(monitor, schema, array, options, skipped)
    end
    return monitor
end

Base.push!(monitor::Monitor, row::NamedTuple; keywords...) = append!(monitor, [row]; keywords...)

function skip_row!(monitor::Monitor)
    @ccall $(c_function(:monitor_skip_row))(monitor::Ptr{Cvoid})::Cvoid
    return monitor
end

"""
    advance!(monitor, time)

Advance the event time, to state that the feed has been silent up to `time`.
"""
function advance!(monitor::Monitor, time::Moment)
    @call monitor_advance(monitor, convert_moment(monitor, time)::Float64)
    return monitor
end

"""
    poll!(monitor) -> (; time, forecasts, alerts, scores) or nothing

Perform the earliest refresh that is due. `forecasts` and `alerts` are tables. `scores` is `nothing` unless a
cascade was scored, and its `drift` is empty unless this refresh detected drift.
"""
function poll!(monitor::Monitor; keywords...)
    is_due = @ccall $(c_function(:monitor_is_refresh_due))(monitor::Ptr{Cvoid})::Int64
    is_due == 0 && return nothing
    time = Ref(0.0)
    forecasts, alerts, scores = Ref(C_NULL), Ref(C_NULL), Ref(C_NULL)
    with_exec(; keywords...) do exec, other_keywords
        isempty(other_keywords) || throw(ArgumentError("unknown option $(first(keys(other_keywords)))"))
        @call monitor_poll(monitor, exec, time, forecasts, alerts, scores)
    end
    return (;
        time=time[],
        forecasts=take_table(forecasts[]),
        alerts=take_table(alerts[]),
        scores=scores[] == C_NULL ? nothing : get_only_row(take_table(scores[])),
    )
end

"""
    forecast(monitor, [id]; now, age, horizons, ahead, reach, quantiles, top, rank_by, explain)

The forecasts of all live cascades, or of the cascade `id`, as for a model and its cascades. The table also has
the recalibrated interval `calibrated_low` and `calibrated_high`, and the kept columns.
"""
function forecast(monitor::Monitor, id=nothing; keywords...)
    selected_id = id === nothing ? Cstring(C_NULL) : format_id(id)
    return with_growth_options(monitor; keywords...) do options, exec
        @table monitor_forecast(monitor, selected_id::Cstring, options, exec)
    end
end

"""
    replace_model!(monitor, model)

Replace the model, as after retraining. The live cascades are retained, and the scores start again.
"""
function replace_model!(monitor::Monitor, model::CascadeModel)
    @call monitor_replace_model(monitor, model)
    return monitor
end

"""
    parameters(monitor) -> (; rows, cascades, time, drift)

The numbers of input rows and of live cascades, the event time, and the reason for any current drift.
"""
function parameters(monitor::Monitor)
    row = get_only_row(@table monitor_describe(monitor))
    return (; row..., rows=Int(row.rows))
end

rows_held(monitor::Monitor) = parameters(monitor).rows

format_summary(monitor::Monitor) = "$(parameters(monitor).cascades) live cascades"
