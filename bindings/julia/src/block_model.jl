# The mixed-membership block model of interactions between entities.

"""
    fit(BlockModel, entities, outcomes; groups, orders, self_pairs, restarts, maximum_likelihood, seed)
    fit(BlockModel, table; groups, ...)

A mixed-membership block model. `entities` is a table with a column for each type, and `groups`
and `orders` have a number for each. An entry is one name, or a vector of names without spaces. In
the single-table form, `table` also has the column `outcome`.
"""
@handle BlockModel <: Stored block

"`cascadence_entity_type`."
struct CEntityType
    name::Ptr{UInt8}
    groups::Csize_t
    order::Csize_t
end

"One of `numbers` for each entity type: matched by name for a named tuple, otherwise by position."
order_by_type(entities::NamedTuple, numbers::NamedTuple) = map(name -> numbers[name], keys(entities))
order_by_type(::NamedTuple, numbers) = numbers

function c_entity_types(entities::NamedTuple, groups, orders)
    require_common_length(entities, groups, orders)
    types = Rooted{CEntityType}()
    for (name, group_count, order) in zip(keys(entities), order_by_type(entities, groups), order_by_type(entities, orders))
        push!(types.values, CEntityType(root_string!(types, name), group_count, order))
    end
    return types
end

"Split `table` into its entity columns and its `outcome` column."
function split_outcomes(table)
    columns = to_columns(table)
    name = find_column_name(columns, "outcome")
    name === nothing && throw(ArgumentError("no column is named outcome among $(join(keys(columns), ", "))"))
    return (; entities=Base.structdiff(columns, NamedTuple{(name,)}), outcomes=columns[name])
end

"Export `entities` and `outcomes` as one table, with the column options that identify the outcomes."
function export_records(entities::NamedTuple, outcomes)
    # This name cannot be confused with a column of `entities`, such as `outcomes`.
    name = Symbol("outcomes argument")
    (; schema, array) = export_table((; entities..., name => outcomes))
    return (; schema, array, column_options=build_column_options(; columns=(; outcome=name)))
end

function fit(::Type{BlockModel}, table; keywords...)
    (; entities, outcomes) = split_outcomes(table)
    return fit(BlockModel, entities, outcomes; keywords...)
end

function fit(::Type{BlockModel}, table, outcomes; groups, orders=nothing, keywords...)
    entities = to_columns(table)
    types = c_entity_types(entities, groups, something(orders, map(Returns(1), entities)))
    (; schema, array, column_options) = export_records(entities, outcomes)
    return with_exec(; keywords...) do exec, option_keywords
        options = c_options(:block, option_keywords)
        object = @get Ptr{Cvoid} block_fit_arrow(
            types, length(entities)::Csize_t, schema, array, column_options, options, exec,
        )
        BlockModel(object)
    end
end

"""
    predict(model, entities...)

A table of each `outcome` and its `probability`, given an entry for each type.
"""
function predict(model::BlockModel, entities...)
    fields = String[format_record_field(entry) for entry in entities]
    return @table block_predict(model, fields::Ptr{Cstring}, length(fields)::Csize_t)
end

# The library takes a field as a space-separated list of names.
format_record_field(names::AbstractVector) = join(format_id.(names), ' ')
format_record_field(name) = format_id(name)

evaluate(model::BlockModel, table) = evaluate(model, split_outcomes(table)...)

function evaluate(model::BlockModel, table, outcomes)
    entities = try_to_columns(table)
    if entities === nothing
        # A collection of unnamed columns has one for each entity type, in order.
        type_names = Symbol.((@table block_types(model)).name)
        require_common_length(type_names, table)
        entities = (; zip(type_names, table)...)
    end
    (; schema, array, column_options) = export_records(entities, outcomes)
    accuracy = Ref(0.0)
    auc = Ref(0.0)
    @call block_evaluate_arrow(model, schema, array, column_options, accuracy, auc)
    return (; accuracy=accuracy[], auc=auc[])
end

"""
    memberships(model, kind=1)

A table of each `entity`'s membership weight (`share`) in each `group`, for the entity type at index `kind`.
"""
function memberships(model::BlockModel, kind::Integer=1)
    zero_based_kind = only(to_zero_based(Csize_t, "kind", [kind]))
    table = @table block_memberships(model, zero_based_kind::Csize_t)
    one_based_groups = table.group .+ 1
    return (; table..., group=one_based_groups)
end
