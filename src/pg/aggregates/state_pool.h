/*
 * The memory of the expanded states of one hash aggregation.
 *
 * The executor checks its memory only when it adds a group, and then visits every memory context.
 * So the states share one context. Once that is over the limit, they stop growing: input that would
 * add a level goes to a temporary file, and is applied when its group is finalized.
 */
#pragma once

#include "pg/support/pg.h"

#include "nodes/execnodes.h"

#include "formula/encoder/term_expander.h"
#include "formula/statistics/stats_builder.h"

typedef struct StatePool StatePool;

/* Returns the pool of the hash aggregation whose states are in `context`. It is freed with them. */
StatePool *get_state_pool(ExprContext *context);
/* Returns the memory context of the states of `pool`. */
MemoryContext state_pool_get_memory(const StatePool *pool);
/* Returns whether the states of `pool` exceed the hash memory limit. */
bool state_pool_is_full(const StatePool *pool);
/* Returns whether the states of `pool` are so far below that limit that they may add buffers. */
bool state_pool_has_spare_memory(const StatePool *pool);

/* The deferred input of one state. */
typedef struct DeferredInput DeferredInput;

/*
 * Appends row `row_index` of the variables of `expander`, with `weight`, to `*deferred` in `pool`.
 * Creates `*deferred` if it is null.
 */
void defer_row(StatePool *pool, DeferredInput **deferred, const TermExpander *expander,
               int row_index, double weight);
/* As defer_row with `pool` and `deferred`, for a merge of `stats`. */
void defer_merge(StatePool *pool, DeferredInput **deferred, const Stats *stats);

/* Adds the input in `deferred` of `pool` to `builder`. `deferred` is unchanged. */
void apply_deferred_input(StatePool *pool, const DeferredInput *deferred, StatsBuilder *builder);
