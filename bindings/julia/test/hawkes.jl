@testset "Hawkes values in closed form" begin
    process = Hawkes(0.5, 0.5, ExponentialKernel(1))
    events = Events([1, 1, 2]; start=0, stop=3)
    @test loglikelihood(process, events) ≈ -4.208722 atol = 1e-6
    @test intensity(process, events, 2) ≈ [0.5 + exp(-1)]
    @test compensator(process, events, 1) ≈ [0.5]
    @test loglikelihood_gradient(process, events).baseline ≈ [4 + 1 / (0.5 + exp(-1)) - 3]

    without_baseline = Hawkes(0, 0.5, ExponentialKernel(1))
    @test forecast(without_baseline, Events([0.0]), Inf).mean ≈ [1]
    @test_throws "decay" Hawkes(1, 0.5, ExponentialKernel(-1))
end

@testset "a Hawkes fit recovers the true weights" begin
    weights = [0.1 0.5; 0.0 0.3]
    true_process = Hawkes([0.3, 0.2], weights, ExponentialKernel(2))
    history = simulate(true_process, 30_000; seed=2)
    fitted = fit(Hawkes, history)
    @test fitted.converged
    @test parameters(fitted.process).weights[:, :, 1] ≈ weights atol = 0.05
    @test goodness_of_fit(true_process, history).p_value > 0.001
end

"Read the columns of a CSV fixture that is shared with the command-line tests."
function read_fault_columns(name)
    path = joinpath(@__DIR__, "..", "..", "..", "tests", "faults", "hawkes", "$name.csv")
    rows = split.(readlines(path)[2:end], ",")
    return [getindex.(rows, column) for column in eachindex(first(rows))]
end

parse_numbers(cells) = [parse(Float64, cell) for cell in cells]

"Convert a timestamp in March 2024 to unix seconds."
function parse_march_timestamp(timestamp)
    day, hour, minute, second = parse.(Int, split(timestamp[9:end], ['T', ':']))
    return 1_709_251_200 + 86_400 * (day - 1) + 3600 * hour + 60 * minute + second
end

@testset "a Hawkes fit handles rounded times, daily cycles and several sequences" begin
    rounded = fit(Hawkes, Events(parse_numbers(only(read_fault_columns("whole-seconds")))))
    @test rounded.branching_ratio ≈ 0.6 atol = 0.1
    @test rounded.resolution == 1

    timestamps = [parse_march_timestamp(timestamp) for timestamp in only(read_fault_columns("daily-cycle"))]
    daily = fit(Hawkes, Events(timestamps))
    @test daily.branching_ratio < 0.15 && daily.baseline_shape == "daily"
    @test maximum(baseline_profile(daily.process).factor) > 1.5
    @test fit(Hawkes, Events(timestamps); baseline_shape=:constant).bic > daily.bic
    @test_throws "far from all the other" fit(Hawkes, Events([0; timestamps]))
    in_milliseconds = Events(1000 .* timestamps)
    @test fit(Hawkes, in_milliseconds).time_unit == 0.001
    @test_throws "milliseconds" forecast(daily.process, in_milliseconds, 1)

    sequences, times = read_fault_columns("sequences")
    runs = Events(parse_numbers(times); sequences, start=0, stop=100)
    pooled = fit(Hawkes, runs)
    @test only(parameters(pooled.process).baseline) ≈ 0.2 atol = 0.05
    @test loglikelihood(pooled.process, runs) ≈ pooled.loglikelihood
    @test goodness_of_fit(pooled.process, runs).statistic ≈ pooled.ks_statistic
    @test sort(Cascadence.residuals(pooled.process, runs).event) == 1:length(times)
    @test_throws "one sequence" forecast(pooled.process, runs, 1)
end

@testset "Hawkes estimates are labelled, and can be bounded" begin
    true_process = Hawkes([0.3, 0.2], [0.1 0.5; 0.0 0.3], ExponentialKernel(2))
    @test parameters(true_process).influence ≈ [0.1 0.5; 0.0 0.3]
    history = simulate(true_process, 3000; seed=2)
    table = fit(Hawkes, history; bounds="weight[2,1]=0").estimates
    row(name) = findfirst(==(name), table.name)
    @test table.standing[row("weight[2,1]")] == "fixed"
    @test table.value[row("weight[1,2]")] ≈ 0.5 atol = 3 * table.standard_error[row("weight[1,2]")]
    @test "weight[buy,sell]" in fit(Hawkes, history; names=[:buy, :sell]).estimates.name
    unfinished = fit(Hawkes, history; max_iterations=1)
    @test_throws "converge" save(unfinished.process, tempname())
end

@testset "marks have a distribution and a consistent branching ratio" begin
    unmarked = Hawkes(0.5, 0.3, ExponentialKernel(2); mark_effect=1)
    etas = with_marks(unmarked; law=:gutenberg_richter, min=3, slope=1)
    ratio = 0.3 / (1 - 1 / log(10))
    @test parameters(etas).branching_ratio ≈ ratio
    quakes = simulate(etas, 5000; seed=1)
    fitted = fit(Hawkes, quakes)
    @test parameters(fitted.process).branching_ratio == fitted.branching_ratio
    @test fitted.branching_ratio ≈ ratio atol = 0.05
    @test parameters(fitted.process).marks.law == "gutenberg-richter"
    capped = with_marks(fitted.process; ceiling=8)
    @test parameters(capped).marks.ceiling == 8
    @test loglikelihood(capped, quakes) ≈ fitted.loglikelihood
    predicted = forecast(fitted.process, quakes, 20; at_least=1, mark_above=6)
    @test only(predicted.chance_at_least) > 0.99
    @test only(predicted.chance_mark_above) ≈ 0.02 atol = 0.01
end

@testset "Hawkes model selection" begin
    events = Cascadence.simulate(Hawkes(0.5, 0.6, ExponentialKernel(2.0)), 1000; seed=1)
    fitted = Cascadence.fit(Hawkes, events)
    @test fitted.candidates.kernel[1] == "exponential"
    @test fitted.candidates.score[1] == minimum(fitted.candidates.score)
    @test isnan(parameters(fitted.process).variation.latent_deviation)
    drifting = Cascadence.fit(Hawkes, events; baseline_shape=:latent)
    @test parameters(drifting.process).variation.latent_deviation < 0.3

    observed = Events(filter(time -> !(300 < time < 500), events.times); gaps=[(300, 500)])
    with_gap = parameters(Cascadence.fit(Hawkes, observed).process)
    @test with_gap.gaps.start == [300]
    @test with_gap.baseline[1] ≈ 0.5 atol = 0.1

    counts = Events((; time=[0, 1, 2, 3], count=[0, 2, 3, 0]))
    @test (length(counts.times), counts.start, counts.stop) == (5, 0, 3)
    @test Events((; time=[1.0, missing], sequence=["a", "b"])).empty_sequences == 1
end

@testset "Hawkes filter" begin
    live = HawkesFilter(Hawkes(0.5, 0.6, ExponentialKernel(2.0)))
    @test observe!(live, 1).background == 1
    @test observe!(live, 1.5).intensity ≈ 0.5 + 1.2 * exp(-1)
    @test_throws Exception observe!(live, 1.0)
    next = predict_next(advance!(live, 2))
    @test next.time == 2
    @test event_probability(live, next.wait_median) ≈ 0.5 atol = 1e-3
    path = tempname()
    Cascadence.save(live, path)
    @test observe!(Cascadence.load(HawkesFilter, path), 3) == observe!(live, 3)
end
