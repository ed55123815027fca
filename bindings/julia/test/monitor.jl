@testset "monitor" begin
    model = fit(CascadeModel, simulate(Cascades; cascades=40); horizon=Day(1), epochs=1)
    start = DateTime(2024, 3, 9, 10)
    rows = (
        cascade=["a", "a", "b", "a"],
        user=["bob", "ann", "cy", "eve"],
        parent=["ann", missing, missing, "bob"],
        time=start .+ Minute.([2, 1, 3, 5]),
        title=["", "Flood", "Storm", ""],
    )
    monitor = Monitor(model; every=Minute(10), reach=2, keep=:title, rank_by=:size)
    append!(monitor, map(column -> column[1:3], rows))
    push!(monitor, map(last, rows))
    @test poll!(monitor) === nothing

    now = start + Minute(10)
    expected = forecast(model, Cascades(rows); now, reach=2, rank_by=:size)
    @test forecast(monitor; now, rank_by=:size).increment == expected.increment
    @test forecast(monitor, "a"; now, ahead=Hour(1)).horizon == [540 + 3600]
    @test_throws CascadenceError forecast(monitor, "c")

    resumed = replace_model!(copy(monitor), model)
    refresh = poll!(advance!(resumed, now + Second(1)))
    @test refresh.time == datetime2unix(now) && refresh.scores === nothing
    @test refresh.forecasts.reach_2 == expected.reach_2
    @test refresh.forecasts.title[refresh.forecasts.id .== "a"] == ["Flood"]
    @test "a" in refresh.alerts.id
    @test rows_held(skip_row!(resumed)) == 5 && parameters(resumed).cascades == 2

    data = simulate(Cascades; cascades=60, seed=1)
    @test sum(backtest_periods(model, data, Week(1)).cascades) == backtest(model, data).cascades
end
