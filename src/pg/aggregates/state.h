/*
 * The state of a statistics aggregate: a linreg_stats that is updated in place.
 *
 * A small group is the flat value itself. A larger one, or one with categories, is an expanded
 * object around a StatsBuilder, which PostgreSQL flattens when it is stored or sent. So a block
 * buffer never leaves the process, and is not part of the stored format.
 */
#pragma once

#include "pg/support/pg.h"

#include "utils/expandeddatum.h"

#include "core/base/prefetch.h"
#include "pg/aggregates/state_pool.h"
#include "pg/rows/argument_reader.h"

/* A handle on a state. It has neither `flat` nor `expanded` until it has had input. */
typedef struct StatsState {
    RowSink sink;
    Stats *flat;
    struct ExpandedStats *expanded;
    MemoryContext memory;      /* that the state must be allocated in */
    ExprContext *hash_context; /* only if the executor stores the state in a hash table */
    bool owns_flat;            /* otherwise the executor copies a new flat value to `memory` */
} StatsState;

typedef struct ExpandedStats {
    ExpandedObjectHeader header;
    StatsState handle;      /* on this object, so that the sink persists between calls */
    ArgumentReader *reader; /* only for a caller that does not preserve fn_extra */
    StatsBuilder *builder;
    Stats *flattened; /* between PostgreSQL's two calls that flatten the object */
    StatePool *pool;  /* only in a hash aggregation */
    DeferredInput *deferred;
} ExpandedStats;

/* Returns the state that is argument 0 of `fcinfo`. Outside an aggregate, it is a copy. */
StatsState get_state_argument(FunctionCallInfo fcinfo);
/* Returns `state` as the result of `fcinfo`. */
Datum make_state_result(StatsState *state, FunctionCallInfo fcinfo);

/* Returns the expanded state that `argument` is a read-write pointer to, or null. */
static inline ExpandedStats *get_writable_expanded(NullableDatum argument) {
    const void *pointer = DatumGetPointer(argument.value);
    if (unlikely(argument.isnull || !VARATT_IS_EXTERNAL_EXPANDED_RW(pointer)))
        return nullptr;
    varatt_expanded reference;
    memcpy(&reference, VARDATA_EXTERNAL(pointer), sizeof reference);
    return (ExpandedStats *)reference.eohptr;
}

/* Prefetches the `flat` state of a few predictors, which is seldom cached among many groups. */
[[gnu::always_inline]] static inline void prefetch_flat_state(const void *flat) {
    constexpr size_t PREFETCH_SIZE = 512;
    prefetch_bytes(flat, PREFETCH_SIZE);
}

/* Converts `state`, which is empty or flat, to an expanded object. */
void state_create_expanded(StatsState *state);

/* Converts `state` to an expanded object, unless it is one. */
static inline void state_expand(StatsState *state) {
    if (state->expanded == nullptr)
        state_create_expanded(state);
}

/* Sets the `descriptor` of a `state` without columns, or checks that the two are compatible. */
void state_set_descriptor(StatsState *state, StatsDescriptor descriptor);

/* Returns the row counts of `state`, which must have a descriptor. */
static inline RowCounts *state_get_counts(const StatsState *state) {
    return state->expanded != nullptr ? &state->expanded->builder->accumulator->counts
                                      : &state->flat->counts;
}

/* Returns whether `state` buffers its rows in an accumulator's block. */
static inline bool state_has_block(const StatsState *state) {
    return state->expanded != nullptr &&
           accumulator_has_block(state->expanded->builder->accumulator);
}

/* state_add_row of `row`, for a `state` that may have no block buffer. */
void state_add_unbuffered_row(StatsState *state, const Row *row);

/* Adds `row` to `state`, which must have a descriptor. */
[[gnu::always_inline]] static inline void state_add_row(StatsState *state, const Row *row) {
    if (state_has_block(state))
        stats_builder_add_row(state->expanded->builder, row);
    else
        state_add_unbuffered_row(state, row);
}

/* Adds `stats` to `state`. */
void state_merge(StatsState *state, const Stats *stats);
/* Returns the statistics of all the input of `expanded`, as a new value. */
Stats *expanded_get_stats(const ExpandedStats *expanded);
/* Returns the current statistics of `state`, or null. They may be the state itself. */
const Stats *state_get_stats(const StatsState *state);
