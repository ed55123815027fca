@testset "cascades" begin
    data = simulate(Cascades; cascades=200)
    model = fit(CascadeModel, data; window=3600, horizon=86400, model="features-linear")
    scores = evaluate(model, data)
    @test scores.msle < scores.size_msle
    @test repr(model) == "CascadeModel(window 3600.0, horizon 86400.0)"

    unseen = Cascades(fill(7, 3), ["a", "b", "c"], [missing, "a", "b"], [0, 5, 9])
    @test predict(model, unseen).observed == [2]
    @test ids(unseen) == ["7"]

    model_path = tempname()
    save(model, model_path)
    predictions = predict(model, data)
    @test predict(load(CascadeModel, model_path), data) == predictions
    @test predict(deepcopy(model), data) == predictions
    @test_throws CascadenceError load(StreamClusterer, model_path)

    table_path = tempname()
    write(table_path, "cascade,who,parent,time\n7,a,,0\n7,b,a,5\n7,c,b,9\n")
    from_file = Cascades(table_path; columns=(user="who",))
    @test predict(model, from_file) == predict(model, unseen)

    directory = mktempdir()
    part_paths = joinpath.(directory, ["1.csv", "2.csv"])
    write(part_paths[1], "cascade,user,parent,time\n7,a,,0\n7,b,a,5\n")
    write(part_paths[2], "time,cascade,user,parent\n9,7,c,b\n")
    @test save(Cascades(part_paths)) == save(Cascades(directory)) == save(from_file)

    write(table_path, b"[{\"post\": {\"id\": \"caf\xe9\"}, \"ts\": \"2024-03-09 10:00\"}]")
    local_file(time_zone) = Cascades(table_path; columns=(cascade="post.id",), encoding="latin1", time_zone)
    @test ids(local_file("Europe/Paris")) == ["café"]
    @test_throws "not a time zone" local_file("Paris")

    finalize(model)
    @test_throws ArgumentError predict(model, data)
end

@testset "forecasts" begin
    data = simulate(Cascades; cascades=40)
    add_covariate!(data, :followers, ids(data), [missing; NaN; 3:40])
    model = fit(CascadeModel, data; horizon=86400)
    @test covariates(model) == ["followers"]

    times = [1.8e9, 1.8e9 + 600]
    live = Cascades([7, 7], ["a", "b"], [missing, "a"], times)
    add_covariate!(live, :followers, [7, 7], [5, missing]; time=times, user=["a", "b"])
    actual = forecast(model, live; horizons=86400, ahead=[60, 1e6], reach=1, quantiles=0.5)
    @test actual.horizon == [86400, 660, 1e6 + 600]
    @test actual.observed == [1, 1, 1]
    @test last(keys(actual)) == :status && actual.status[3] == "unsupported horizon"
    @test actual.increment[1] == only(predict(model, live).increment)
    @test actual.reach_1[1] == 1 && isnan(actual.var"quantile_0.5"[3])
    @test length(forecast(model, data; age=600, top=3, explain=true).from_timing) == 3
    @test_throws "name their users" forecast(model, Cascades([7, 7], times))

    scores = backtest(model, data; age=600, horizon=7200, top=4)
    @test scores.top == 4 && scores.crps > 0
    @test scores.outcomes.id == ids(data) && length(scores.calibration.share) == 9

    path = tempname()
    write(path, "cascade,user,parent,time,followers\n7,a,,1800000000,5\n7,b,a,1800000600,\n")
    @test predict(model, Cascades(path; covariates=:followers)) == predict(model, live)
end

@testset "comparisons" begin
    data = simulate(Cascades; cascades=60)
    sets = (data[1:30], data[31:45], data[46:60])
    target_options = (window=Cascadence.Minute(5), horizon=86400, epochs=1)
    actual = compare_models(sets...; models=[:size, :lis, :deepcas, :cascn], target_options...)
    model = fit(CascadeModel, sets[1]; validation=sets[2], model="deepcas", target_options...)
    @test actual.scores.model == ["size", "lis", "deepcas", "cascn"]
    @test actual.scores.msle[3] == evaluate(model, sets[3]).msle
    @test actual.scores.msle_change[1] == 0 && all(isempty, actual.scores.failure)
    @test (actual.cascades, actual.too_early) === (15, 0)
    @test count(==("test"), actual.sizes.set) == 15
    @test compare_models(sets...; models="size", target_options...).scores.msle == actual.scores.msle[1:1]
    @test_throws "in both" compare_models(data, sets[2], sets[3]; target_options...)
    @test_throws ArgumentError compare_models(sets...; model="size", target_options...)
end

@testset "a platform's records" begin
    path = joinpath(mktempdir(), "posts.jsonl")
    write(path, """
        {"id": "p", "created_utc": 1699934400, "title": "flood"}
        {"id": "c", "created_utc": 1699934460, "parent_id": "t3_p", "body": "rain"}
        {"id": "q", "created_utc": 1699934520, "crosspost_parent": "t3_p", "title": "flood"}
        """)
    @test length(Cascades(path; platform=:reddit)) == 2
    @test length(Cascades(path; platform="reddit", event_types=[:reply, :quote])) == 1
    @test_throws "must be one of" Cascades(path; platform=:usenet)
    @test_throws "hacker-news" Cascades(path; platform=:hacker_news)
end

@testset "progress, exceptions and Ctrl-C" begin
    data = simulate(Cascades; cascades=3000)
    train(progress) = fit(CascadeModel, data; window=3600, horizon=86400, progress)
    @test_throws "cancelled" train(Returns(false))
    @test_throws DomainError train(fraction -> sqrt(-1))

    Base.exit_on_sigint(false)
    interrupter = run(`sh -c "sleep 0.5; kill -INT $(getpid())"`; wait=false)
    last_fraction = 0.0
    @test_throws InterruptException train(fraction -> last_fraction = fraction)
    @test last_fraction < 0.9
    wait(interrupter)
end
