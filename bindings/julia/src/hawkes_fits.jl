# Fitting a Hawkes process, and reading the fit.

"""
    fit(Hawkes, events; exponentials, power_law, kernel, baseline, baseline_shape, breaks, time_unit, time_zone,
        mark_law, min_mark, mark_reference, mark_ceiling, bounds, names, l1, level, draws)
        -> (; process, loglikelihood, converged, estimates, branching_ratio, baseline_shape, ...)

Fit by maximum likelihood. By default the kernel and the baseline are selected, and the table `candidates`
lists the models that were compared, starting with the selected one. `bounds` are strings such as `"decay=0.5..4"` or `"weight[1,2]=0"`.
`estimates` is a table of `name`, `value`, `standard_error`, `low`, `high` and `standing`. The other
fields are `excitation_found`, `aic`, `bic`, `parameters`, `power_law_share`, `cascade_share`,
`ks_statistic`, `ks_p_value`, `events`, `sequences`, `resolution`, `time_unit`, `start`, `stop` and
`level`. `events` may also be a table, with the options of [`Events`](@ref).
"""
function fit(
    ::Type{Hawkes}, source;
    columns=(;), date_format=nothing, time_zone=nothing, start=-Inf, stop=Inf, resolution=nothing, gaps=(), keywords...,
)
    events = Events(source; columns, date_format, time_zone, start, stop, resolution, gaps)
    return fit(Hawkes, events; time_zone, keywords...)
end

function fit(::Type{Hawkes}, input_events::Events; breaks=(), bounds=(), names=nothing, time_unit=nothing, keywords...)
    events = names === nothing ? input_events : renumber_dimensions(input_events, to_strings(names))
    dimension_names = something(names, events.names)
    explicit_unit = something(events.unit, Some(convert_to_unit(1, time_unit)))
    if time_unit !== nothing && convert_to_unit(1, time_unit) != explicit_unit
        throw(ArgumentError("`time_unit` ($time_unit) must be omitted, because dates and periods are read as seconds"))
    end
    unit = Cascadence.time_unit(events.times, explicit_unit)
    break_times = Float64[convert_to_scale(events.times, unit, time) for time in to_time_list(breaks)]
    level = something(get(keywords, :level, nothing), get_default_option(:fit, :level))
    bound_list = bounds isa AbstractString ? [bounds] : bounds
    converted_keywords = (;
        time_unit=explicit_unit,
        breaks=break_times,
        break_count=length(break_times),
        bounds=bound_list,
        bound_count=length(bound_list),
        names=dimension_names,
        name_count=length(dimension_names),
        first_label=1,
    )
    summary = Ref(C_NULL)
    estimates = Ref(C_NULL)
    candidates = Ref(C_NULL)
    process = with_exec(; keywords...) do exec, option_keywords
        options = c_options(:fit, (; option_keywords..., converted_keywords...))
        watch = build_watch_options(events)
        Hawkes(@get Ptr{Cvoid} hawkes_select(events, watch, options, exec, summary, estimates, candidates))
    end
    summary_row = get_only_row(take_table(summary[]))
    return (;
        process,
        loglikelihood=summary_row.log_likelihood,
        converged=summary_row.converged != 0,
        estimates=take_table(estimates[]),
        candidates=take_table(candidates[]),
        summary_row.branching_ratio,
        summary_row.baseline_shape,
        excitation_found=summary_row.excitation_found != 0,
        summary_row.aic,
        summary_row.bic,
        summary_row.power_law_share,
        summary_row.cascade_share,
        summary_row.parameters,
        summary_row.ks_statistic,
        summary_row.ks_p_value,
        summary_row.events,
        summary_row.sequences,
        summary_row.resolution,
        summary_row.time_unit,
        summary_row.start,
        stop=summary_row.end,
        level,
    )
end

"The result of `fit(Hawkes, events)`: a named tuple whose first field is the process."
const HawkesFit = NamedTuple{Names,<:Tuple{Hawkes,Vararg}} where {Names}

"The names of a Hawkes fit's estimates."
coefnames(fitted::HawkesFit) = fitted.estimates.name

"A Hawkes fit's estimates, in the order of `coefnames`."
coef(fitted::HawkesFit) = fitted.estimates.value

"The standard errors of a Hawkes fit's estimates."
stderror(fitted::HawkesFit) = fitted.estimates.standard_error

"""
    confint(fitted; level)

A matrix of the lower and upper confidence bounds of each estimate. `level` must be that of the fit.
"""
function confint(fitted::HawkesFit; level::Real=fitted.level)
    if !(level ≈ fitted.level)
        throw(ArgumentError("the intervals are at the level $(fitted.level); pass level=$level to fit"))
    end
    return [fitted.estimates.low fitted.estimates.high]
end

"Akaike's information criterion of a Hawkes fit."
aic(fitted::HawkesFit) = fitted.aic

"The Bayesian information criterion of a Hawkes fit."
bic(fitted::HawkesFit) = fitted.bic

"The number of a Hawkes fit's free parameters."
dof(fitted::HawkesFit) = fitted.parameters

"The number of events that a Hawkes fit scored."
nobs(fitted::HawkesFit) = fitted.events

loglikelihood(fitted::HawkesFit) = fitted.loglikelihood
