# InterRate: the strength of an interaction as a function of the gap between two exposures.

"""
    fit(InterRate, sequence, entity, time, acted; max_gap, burn_in, false_discovery_rate, bumps, exponential)
    fit(InterRate, table; columns=(acted=:clicked,), ...)

Interaction profiles, from vectors or columns with an entry for each exposure.
"""
@handle InterRate <: Stored interrate

function fit(::Type{InterRate}, sequence, entity, time, acted; keywords...)
    return fit_interrate((; sequence, entity, time, acted); keywords...)
end

fit(::Type{InterRate}, table; keywords...) = fit_interrate(to_columns(table); keywords...)

function fit_interrate(table::NamedTuple; columns=(;), keywords...)
    (; schema, array) = export_table(table)
    column_options = build_column_options(; columns)
    return with_exec(; keywords...) do exec, option_keywords
        options = c_options(:interrate, option_keywords)
        InterRate(@get Ptr{Cvoid} interrate_fit_arrow(schema, array, column_options, options, exec))
    end
end

"""
    predict(model, entity, earlier, gap)

The probability of acting on `entity` given an exposure to `earlier`, `gap` steps before.
"""
function predict(model::InterRate, entity, earlier, gap::Integer)
    return @get Float64 interrate_probability(
        model, format_id(entity)::Cstring, format_id(earlier)::Cstring, gap::Csize_t,
    )
end

evaluate(model::InterRate, sequence, entity, time, acted) = evaluate_interrate(model, (; sequence, entity, time, acted))
evaluate(model::InterRate, table; keywords...) = evaluate_interrate(model, to_columns(table); keywords...)

function evaluate_interrate(model::InterRate, table::NamedTuple; columns=(;))
    (; schema, array) = export_table(table)
    rss = Ref(0.0)
    baseline_rss = Ref(0.0)
    @call interrate_evaluate_arrow(model, schema, array, build_column_options(; columns), rss, baseline_rss)
    return (; rss=rss[], baseline_rss=baseline_rss[])
end

"""
    profiles(model)

A table of the probability of action for every pair of entities at each gap, with its `level`, its
interval from `low` to `high`, and the `q_value` of the pair.
"""
profiles(model::InterRate) = @table interrate_profiles(model)
