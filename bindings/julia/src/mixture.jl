# Gaussian clusters under the Powered Dirichlet process.

"""
    fit(Mixture, points; r, alpha, sweeps, keep_components, seed) -> (; mixture, labels)

A Powered Dirichlet process mixture. `points` is a matrix or a table of numbers, with a row for each
point. Columns are matched by position; `id`, `label`, `class` and `cluster` are ignored.
"""
@handle Mixture <: Stored mixture

function fit(::Type{Mixture}, points; keywords...)
    columns = try_to_columns(points)
    table = columns === nothing ? nothing : export_table(columns)
    labels = zeros(Int, table === nothing ? size(points, 1) : table.row_count)
    mixture = with_exec(; keywords...) do exec, option_keywords
        options = c_options(:mixture, option_keywords)
        if table === nothing
            Mixture(@get Ptr{Cvoid} mixture_fit(matrix(Float64, points), options, exec, labels))
        else
            Mixture(@get Ptr{Cvoid} mixture_fit_arrow(table.schema, table.array, options, exec, labels))
        end
    end
    return (; mixture, labels)
end

"""
    predict(mixture, points)

The most probable cluster of each row of `points`.
"""
function predict(mixture::Mixture, points)
    columns = try_to_columns(points)
    if columns === nothing
        labels = zeros(Int, size(points, 1))
        @call mixture_predict(mixture, matrix(Float64, points), labels)
    else
        (; schema, array, row_count) = export_table(columns)
        labels = zeros(Int, row_count)
        @call mixture_predict_arrow(mixture, schema, array, labels)
    end
    return labels
end
