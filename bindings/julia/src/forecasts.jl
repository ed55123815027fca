# Forecasts of cascades from any age to any horizon, and their scores.

"""
    forecast(model, cascades; now, age, horizons, ahead, reach, quantiles, top, rank_by, explain)

A table with a row for each cascade and horizon: `id`, `age`, `horizon`, `observed`, `increment`,
`mean`, `low` and `high`. Each element of `reach` adds a column such as `reach_100`, the probability
of at least that many reshares in total. Each element of `quantiles` adds a column such as
`var"quantile_0.9"`. The last column, `status`, is `"ok"` or `"extrapolated"`, or else the reason that
the forecast is `NaN`, such as `"expired"` or `"too young"`.

The forecast origin is the time `now`, by default the end of the data, or one `age` for all
cascades. `ahead` gives horizons relative to the origin. `top` keeps the cascades with the highest
rank. `rank_by` is `:size`, `:growth` or `:reach`.
"""
function forecast(model::CascadeModel, data::Cascades; keywords...)
    return with_growth_options(data; keywords...) do options, exec
        @table model_forecast(model, data, options, exec)
    end
end

"Call `work(options, exec)` with the `cascadence_growth_options` for the keywords, in the time unit of `data`."
function with_growth_options(
    work::Function,
    data::Handle;
    now::Union{Moment,Nothing}=nothing,
    age::Union{Duration,Nothing}=nothing,
    horizons=(),
    ahead=(),
    reach=(),
    quantiles=(),
    keywords...,
)
    to_ages(durations) = Float64[convert_duration(data, duration) for duration in to_time_list(durations)]
    converted_keywords = (
        now=convert_moment(data, now),
        age=convert_duration(data, age),
        horizons=to_ages(horizons),
        horizon_count=length(to_time_list(horizons)),
        ahead=to_ages(ahead),
        ahead_count=length(to_time_list(ahead)),
        reach=reach,
        reach_count=length(reach),
        quantiles=quantiles,
        quantile_count=length(quantiles),
    )
    return with_exec(; keywords...) do exec, option_keywords
        options = c_options(:growth, (; converted_keywords..., option_keywords...))
        work(options, exec)
    end
end

"""
    covariates(model)

The names of the covariates that `model` requires.
"""
function covariates(model::CascadeModel)
    table = @table model_covariates(model)
    return table.name
end

"""
    backtest(model, cascades; age, horizon, top)

Score forecasts from any age to any horizon against the actual growth. Return a named tuple of
scores, such as `msle`, `crps` and `top_precision`, with the tables `calibration` and `outcomes`.
"""
function backtest(model::CascadeModel, data::Cascades; keywords...)
    scores = Ref(C_NULL)
    calibration = Ref(C_NULL)
    outcomes = Ref(C_NULL)
    with_exec(; keywords...) do exec, option_keywords
        options = c_options(:backtest, convert_keywords(value -> convert_duration(data, value), option_keywords, :age, :horizon))
        @call model_backtest(model, data, options, exec, scores, calibration, outcomes)
    end
    return (;
        get_only_row(take_table(scores[]))...,
        calibration=take_table(calibration[]),
        outcomes=take_table(outcomes[]),
    )
end

"""
    backtest_periods(model, cascades, period; age, horizon)

A table of the scores of the cascades that were published in each `period`: `start`, `cascades`, `msle`, `bias`,
`coverage` and `adjusted_coverage`.
"""
function backtest_periods(model::CascadeModel, data::Cascades, period::Duration; keywords...)
    return with_exec(; keywords...) do exec, option_keywords
        options = c_options(:backtest, convert_keywords(value -> convert_duration(data, value), option_keywords, :age, :horizon))
        @table model_backtest_periods(model, data, convert_duration(data, period)::Float64, options, exec)
    end
end
