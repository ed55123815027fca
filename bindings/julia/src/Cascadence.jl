"""
Models of how information spreads: cascade growth, Hawkes processes and online clustering of
document streams, over the cascadence C library.

Keyword options have the names and defaults of the option structs in `cascadence.h`. Long calls
also take `threads` and `progress`, a function of the completed fraction that returns `false` to
cancel. Ctrl-C cancels them too. Tables are returned as named tuples of vectors. Nodes, dimensions
and groups are one-based; cluster ids are the library's and are zero-based.

`pinv`, `save`, `load`, `evaluate`, `simulate` and the names of StatsAPI, such as `fit` and `predict`,
are not exported, since other packages use those names: write `using Cascadence: fit`. StatsAPI's own
functions work as well, once it is loaded.
"""
module Cascadence

using Dates: Dates, CompoundPeriod, Date, DateTime, Period, Time, TimeType, UTC, datetime2unix
using Dates: Day, Hour, Microsecond, Millisecond, Minute, Month, Nanosecond, Quarter, Second, Week, Year
using Libdl
using LinearAlgebra: Adjoint, Transpose
using Serialization: Serialization, AbstractSerializer, deserialize, serialize

export CascadenceError
export nmf, nmf_transform, nmf_holdout_error, nnls
export log_error, agreement, b_cubed, auc
export GRU, MLP, Adam, forward!, backward!, step!, squared_error, cross_entropy, Checkpoint
export set_threads!, set_learning_rate!
export Topics, embed, anchors
export Cascades, CascadeModel, ids, parameters, add_covariate!, covariates, backtest, compare_models
export thread_gaps
export Monitor, poll!, advance!, replace_model!, backtest_periods
export ExponentialKernel, GaussianKernel, PowerLawKernel, Events, Hawkes
export intensity, compensator, loglikelihood_gradient, goodness_of_fit, forecast
export with_marks, baseline_profile
export HawkesFilter, observe!, advance!, predict_next, event_probability
export StreamClusterer, cluster!, refine, clusters, trending, influences, find_links, query
export feed!, checkpoint, skip_row!, rows_held
export BlockModel, memberships, InterRate, profiles, Mixture, Houston, networks

# The interface to the C library.
include("library.jl")
include("errors.jl")
include("calls.jl")
include("progress.jl")
include("arguments.jl")
include("times.jl")
include("matrices.jl")
include("tables.jl")
include("arrow.jl")
include("columns.jl")
include("option_fields.jl")
include("options.jl")
include("handles.jl")

# Numerical routines.
include("nmf.jl")
include("linalg.jl")
include("metrics.jl")
include("networks.jl")
include("losses.jl")
include("checkpoints.jl")
include("topics.jl")

# Models.
include("datasets.jl")
include("cascades.jl")
include("forecasts.jl")
include("comparisons.jl")
include("monitor.jl")
include("kernels.jl")
include("events.jl")
include("hawkes.jl")
include("hawkes_scores.jl")
include("hawkes_fits.jl")
include("hawkes_filter.jl")
include("streams.jl")
include("links.jl")
include("block_model.jl")
include("interrate.jl")
include("mixture.jl")
include("houston.jl")

include("copies.jl")

end
