@testset "streams" begin
    documents = simulate(StreamClusterer; seed=1)
    stream = StreamClusterer(kernel=GaussianKernel([3, 7, 11], fill(0.5, 3)), lambda0=0.05)
    retired_documents = 0
    on_retire(retired) = retired_documents += sum(retired.documents)
    labels = map(documents.time, documents.text) do time, text
        cluster!(stream, time, text; on_retire)
    end
    @test agreement(labels, documents.label).nmi > 0.7
    @test retired_documents + sum(clusters(stream).documents) == length(labels)

    words = split(last(documents.text))
    later = last(documents.time) + 3
    probabilities = query(stream, later, words)
    most_probable = probabilities.cluster[argmax(probabilities.probability)]
    restored = load(StreamClusterer, save(stream))
    @test cluster!(restored, later, words) == most_probable

    live = clusters(stream).cluster
    @test all(<=(0.05), influences(stream).q_value)
    @test trending(stream).cluster ⊆ live
    @test_throws "must not be earlier than the stream's time" query(stream, 0)
end

@testset "refining" begin
    texts = ["Late goal wins the cup", "Storm warning: storm, storm!", "Late goal wins the cup"]
    refined = refine([3, 1, 2], texts; stop_words=["warning", "late"])
    @test refined.cluster == [1, 0, 1]
    @test b_cubed(refined.cluster, [:goal, :storm, :goal]).f1 == 1
    summaries = clusters(refined.stream)
    @test summaries.words[1] == "storm"
    @test summaries.typical == texts[[2, 1]]
    @test_throws "granularity" refine([1], ["a"]; granularity=0)
end

@testset "a live feed" begin
    stream = StreamClusterer()
    assignments = [feed!(stream, time, "Storm closes the port") for time in (1, 3, 2)]
    @test all(assignment -> assignment.cluster == 0 && assignment.probability > 0.5, assignments)
    @test assignments[2].events === nothing
    @test assignments[3].events.event == ["born"]
    @test only(forecast(stream, 10).expected) > 0
    path = tempname()
    checkpoint(skip_row!(stream), path)
    resumed = load(StreamClusterer, path)
    @test rows_held(resumed) == 4
    @test cluster!(resumed, 4, "Late goal wins the cup") > 1_000_000
end
