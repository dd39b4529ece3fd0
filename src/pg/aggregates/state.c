#include "pg/aggregates/state.h"

#include "utils/memutils.h"

#include "formula/levels/units.h"
#include "formula/statistics/merge.h"
#include "pg/compat/aggregate.h"
#include "pg/types/values.h"

static pg_noinline Stats *add_deferred_input(const ExpandedStats *expanded, const Stats *stats) {
    StatsBuilder *complete = stats_builder_create(stats);
    apply_deferred_input(expanded->pool, expanded->deferred, complete);
    return stats_builder_get_stats(complete);
}

Stats *expanded_get_stats(const ExpandedStats *expanded) {
    Stats *stats = stats_builder_get_stats(expanded->builder);
    return expanded->deferred == nullptr ? stats : add_deferred_input(expanded, stats);
}

static void free_flattened(ExpandedStats *expanded) {
    if (expanded->flattened != nullptr)
        MemoryContextDelete(GetMemoryChunkContext(expanded->flattened));
    expanded->flattened = nullptr;
}

/* Avoids the caller's memory context: a sort's cannot free or resize, and is long-lived. */
static Size get_flat_size(ExpandedObjectHeader *header) {
    ExpandedStats *expanded = (ExpandedStats *)header;
    free_flattened(expanded);
    MemoryContext caller = MemoryContextSwitchTo(
        AllocSetContextCreate(header->eoh_context, "linreg flattening", ALLOCSET_DEFAULT_SIZES));
    expanded->flattened = expanded_get_stats(expanded);
    MemoryContextSwitchTo(caller);
    return stats_get_size(expanded->flattened);
}

static void flatten_into(ExpandedObjectHeader *header, void *result, Size size) {
    ExpandedStats *expanded = (ExpandedStats *)header;
    if (expanded->flattened == nullptr)
        get_flat_size(header);
    Assert(size == stats_get_size(expanded->flattened));
    make_stats_result(memcpy(result, expanded->flattened, size));
    free_flattened(expanded);
}

static void replace_flat(StatsState *state, Stats *stats) {
    if (state->owns_flat) {
        if (state->flat != nullptr)
            pfree(state->flat);
        if (stats != nullptr) {
            Stats *original = stats;
            stats = memcpy(MemoryContextAlloc(state->memory, stats_get_size(original)), original,
                           stats_get_size(original));
            pfree(original);
        }
    }
    state->flat = stats;
}

static bool is_empty(const StatsState *state) {
    return state->flat == nullptr && state->expanded == nullptr;
}

pg_noinline void state_create_expanded(StatsState *state) {
    static const ExpandedObjectMethods methods = {get_flat_size, flatten_into};
    if (is_empty(state))
        replace_flat(state, stats_create((StatsDescriptor){}));
    /*
     * The executor deletes an expanded state's context only when the transition function returns
     * another value in its place, which these never do. So states can share a context.
     */
    StatePool *pool =
        state->hash_context != nullptr ? get_state_pool(state->hash_context) : nullptr;
    MemoryContext memory = state->memory;
    if (pool != nullptr)
        memory = state_pool_get_memory(pool);
    else if (!state->owns_flat)
        memory = AllocSetContextCreate(state->memory, "linreg statistics", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    state->expanded = palloc0(sizeof(ExpandedStats));
    state->expanded->handle.expanded = state->expanded;
    state->expanded->pool = pool;
    EOH_init_header(&state->expanded->header, &methods, memory);
    state->expanded->builder = stats_builder_create(state->flat);
    MemoryContextSwitchTo(caller);
    replace_flat(state, nullptr);
}

StatsState get_state_argument(FunctionCallInfo fcinfo) {
    StatsState state = {.expanded = get_writable_expanded(fcinfo->args[0])};
    bool in_aggregate = AggCheckCallContext(fcinfo, &state.memory) != 0;
    if (!in_aggregate)
        state.memory = CurrentMemoryContext;
    state.hash_context = get_hash_aggregation_context(fcinfo);
    /* The caller may change the state's descriptor through the new handle. */
    if (state.expanded != nullptr)
        state.expanded->handle.sink = (RowSink){};
    else if (!PG_ARGISNULL(0))
        state.flat = in_aggregate ? get_stats_argument(PG_GETARG_DATUM(0))
                                  : copy_stats_argument(PG_GETARG_DATUM(0));
    return state;
}

Datum make_state_result(StatsState *state, FunctionCallInfo fcinfo) {
    if (state->expanded != nullptr)
        return EOHPGetRWDatum(&state->expanded->header);
    if (state->flat == nullptr)
        PG_RETURN_NULL();
    return make_stats_result(state->flat);
}

static void initialize_descriptor(StatsState *state, StatsDescriptor descriptor) {
    if (state->expanded != nullptr) {
        MemoryContext caller = MemoryContextSwitchTo(state->expanded->header.eoh_context);
        stats_builder_set_descriptor(state->expanded->builder, descriptor);
        MemoryContextSwitchTo(caller);
        return;
    }
    Stats *stats = stats_create(descriptor);
    if (state->flat != nullptr) {
        stats->counts = state->flat->counts;
        stats->flags |= state->flat->flags;
    }
    replace_flat(state, stats);
}

static void check_row_descriptor(StatsDescriptor current, StatsDescriptor row) {
    if (current.column_count > 0 && row.column_count > 0 && !descriptor_has_formula(current) &&
        !descriptor_has_formula(row) &&
        (current.column_count != row.column_count ||
         current.response_count != row.response_count)) {
        bool differs_in_y = current.response_count != row.response_count;
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s has %d elements, but had %d in an earlier row", differs_in_y ? "y" : "x",
                   differs_in_y ? row.response_count : descriptor_get_predictor_count(row),
                   differs_in_y ? current.response_count : descriptor_get_predictor_count(current)),
            errhint("The array must have the same length in every row of a group."));
    }
    check_mergeable(current, row);
}

static inline StatsDescriptor get_descriptor(const StatsState *state) {
    return state->expanded != nullptr ? state->expanded->builder->descriptor
                                      : stats_get_descriptor(state->flat);
}

/* Rows are not converted, so they must have the units of `state`. */
static void merge_row_types(StatsState *state, StatsDescriptor descriptor) {
    state_expand(state);
    StatsBuilder *builder = state->expanded->builder;
    if (builder->levels != nullptr)
        require_same_units(builder->levels->formula, level_dictionary_read(descriptor)->formula);
    stats_builder_merge(builder, stats_create(descriptor), UPDATE_ADD);
}

static pg_noinline void update_descriptor(StatsState *state, StatsDescriptor descriptor) {
    if (is_empty(state)) {
        initialize_descriptor(state, descriptor);
        return;
    }
    StatsDescriptor current = get_descriptor(state);
    check_row_descriptor(current, descriptor);
    if (current.column_count == 0 && descriptor.column_count > 0)
        initialize_descriptor(state, descriptor);
    else if (descriptor.column_count > 0 && !have_same_types(current, descriptor))
        merge_row_types(state, descriptor);
    else if (state->expanded != nullptr)
        state->expanded->builder->descriptor.flags |= descriptor.flags;
    else
        state->flat->flags |= (uint8)descriptor.flags;
}

void state_set_descriptor(StatsState *state, StatsDescriptor descriptor) {
    if (unlikely(is_empty(state) || !descriptors_equal(get_descriptor(state), descriptor)))
        update_descriptor(state, descriptor);
}

void state_add_unbuffered_row(StatsState *state, const Row *row) {
    if (state->expanded == nullptr && is_small_group(&state->flat->counts)) {
        GramView gram = stats_get_gram(state->flat);
        gram_update(&gram, row, UPDATE_ADD);
        return;
    }
    state_expand(state);
    StatsBuilder *builder = state->expanded->builder;
    if (state->expanded->pool != nullptr && !accumulator_has_block(builder->accumulator))
        builder->accumulator->unbuffered = state_pool_is_full(state->expanded->pool);
    stats_builder_add_row(builder, row);
}

void state_merge(StatsState *state, const Stats *stats) {
    if (is_empty(state)) {
        replace_flat(state, stats_copy(stats));
        return;
    }
    StatsDescriptor descriptor = stats_get_descriptor(stats);
    if (state->expanded == nullptr &&
        can_merge_in_place(stats_get_descriptor(state->flat), descriptor, UPDATE_ADD)) {
        stats_merge(state->flat, stats, UPDATE_ADD);
        return;
    }
    state_expand(state);
    ExpandedStats *expanded = state->expanded;
    if (expanded->builder->descriptor.column_count == 0) {
        check_mergeable(expanded->builder->descriptor, descriptor);
        initialize_descriptor(state, descriptor);
    } else if (expanded->pool != nullptr && stats_builder_has_categories(expanded->builder) &&
               state_pool_is_full(expanded->pool)) {
        defer_merge(expanded->pool, &expanded->deferred, stats);
        return;
    }
    stats_builder_merge(expanded->builder, stats, UPDATE_ADD);
}

const Stats *state_get_stats(const StatsState *state) {
    return state->expanded != nullptr ? expanded_get_stats(state->expanded) : state->flat;
}
