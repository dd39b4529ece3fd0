/* The private state of the executor's Agg node. */
#pragma once

#include "pg/compat/version.h"

#include "executor/nodeAgg.h"
#include "fmgr.h"
#include "nodes/execnodes.h"

/*
 * Returns the context that owns the hash table's states if `fcinfo` is a transition or combine call
 * for a hashed group. Returns null for any other call, also outside an aggregate.
 */
static inline ExprContext *get_hash_aggregation_context(FunctionCallInfo fcinfo) {
    if (fcinfo->context == nullptr || !IsA(fcinfo->context, AggState))
        return nullptr;
    const AggState *state = (const AggState *)fcinfo->context;
    return state->curaggcontext == state->hashcontext ? state->hashcontext : nullptr;
}

/*
 * Returns the `context` for calls of the support functions of `aggregate` by `node`, which is not
 * an Agg node. It has the fields that fmgr.h's functions for aggregates read: `row_context` is for
 * AggGetTempMemoryContext, and `is_shared` for AggStateIsShared.
 */
static inline AggState *create_aggregate_call_context(const PlanState *node,
                                                      ExprContext *row_context,
                                                      const Aggref *aggregate, bool is_shared) {
    AggState *context = makeNode(AggState);
    context->ss.ps.state = node->state;
    context->aggsplit = aggregate->aggsplit;
    context->tmpcontext = row_context;
    context->curpertrans = palloc0(sizeof(AggStatePerTransData));
    context->curpertrans->aggref = (Aggref *)aggregate;
    context->curpertrans->aggshared = is_shared;
    return context;
}

/* Makes AggCheckCallContext and AggRegisterCallback use `owner` in calls with `context`. */
static inline void set_aggregate_state_owner(AggState *context, ExprContext *owner) {
    context->curaggcontext = owner;
}
