@testset "the block model learns parity" begin
    left = rand(rng, 1:4, 400)
    right = rand(rng, 1:4, 400)
    entities = (; left, right)
    outcomes = isodd.(left .+ right)
    model = fit(BlockModel, entities, outcomes; groups=(2, 2))
    @test evaluate(model, entities, outcomes).accuracy == 1
    probabilities = predict(model, 1, 2)
    @test probabilities.outcome[argmax(probabilities.probability)] == "true"
    @test sum(memberships(model, 2).share) ≈ 4
end

@testset "InterRate recovers the true gap" begin
    count = 6000
    gap = 3
    sequence = zeros(Int, count)
    exposed = rand(rng, ["x", "y"], count)
    times = 1:count
    follows_y(time) = time > gap && exposed[time-gap] == "y"
    acted = [follows_y(time) && rand(rng) < 0.6 for time in times]

    model = fit(InterRate, sequence, exposed, times, acted)
    @test predict(model, "x", "y", gap) > predict(model, "x", "y", 8) + 0.1
    scores = evaluate(model, sequence, exposed, times, acted)
    @test scores.rss < scores.baseline_rss
    ordered_pairs = 4
    default_gaps = 19
    @test length(profiles(model).gap) == ordered_pairs * default_gaps
end

@testset "the mixture separates two clusters" begin
    near = randn(rng, 40, 2)
    far = randn(rng, 40, 2) .+ 20
    fitted = fit(Mixture, [near; far])
    is_far = [falses(40); trues(40)]
    @test agreement(fitted.labels, is_far).ari > 0.9
    @test predict(fitted.mixture, [20.0 20.0]) == [last(fitted.labels)]
end

@testset "Houston recovers the direction of an edge" begin
    model = Houston()
    for cascade in 1:60, (delay, user) in enumerate(cascade % 3 == 0 ? ["ann", "bo"] : ["cy", "user $cascade"])
        cluster!(model, 1000cascade + delay, "storm wind rain", user, cascade)
    end
    edges = networks(model)
    @test unique(zip(edges.source, edges.target)) == [("ann", "bo")]
    @test length(Cascadence.assignments(model)) == 120
end

@testset "only a true link between topics is listed" begin
    causes = 1e5 .* rand(rng, 200)
    times = [causes; causes .+ 5 .* randexp(rng, 200); 1e5 .* rand(rng, 200)]
    links = find_links(times, repeat(0:2; inner=200); false_discovery_rate=0.001)
    @test (links.source, links.target) == ([0], [1])
    @test 3 < only(links.lag) < 8
end
