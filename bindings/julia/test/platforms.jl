@testset "incomplete threads" begin
    path = joinpath(mktempdir(), "comments.jsonl")
    write(path, """{"id": "c", "created_utc": 1699934460, "link_id": "t3_p", "parent_id": "t1_b", "body": "rain"}""")
    data = @test_logs (:warn, r"1 incomplete threads") Cascades(path)
    @test values(thread_gaps(data)) == (1, 1, 1, 0)
    @test thread_gaps(data[1:1]).incomplete_thread_count == 0
    @test_throws "no column is named" Cascades(path; platform=:none)
end
