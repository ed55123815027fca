using Cascadence, Dates, Distributed, LinearAlgebra, Random, Serialization, SparseArrays, Test
using Cascadence: evaluate, fit, load, loglikelihood, predict, save, simulate

# Last in the path, so that the real packages are used where they are installed.
push!(LOAD_PATH, joinpath(@__DIR__, "stubs"))

const rng = Xoshiro(1)

@testset "Cascadence" begin
    include("linalg.jl")
    include("networks.jl")
    include("topics.jl")
    include("cascades.jl")
    include("monitor.jl")
    include("hawkes.jl")
    include("streams.jl")
    include("interactions.jl")
    include("metrics.jl")
    include("tables.jl")
    include("platforms.jl")
    include("errors.jl")
    include("copies.jl")
    include("extensions.jl")
end
