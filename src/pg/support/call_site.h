/* The state that a function keeps between the calls from one expression in a query. */
#pragma once

#include "pg/support/pg.h"

#include "access/tupdesc.h"

#include "pg/support/cache.h"

typedef struct ResultCache ResultCache;

typedef struct CallSite {
    MemoryContext memory;
    Oid function;
    int argument_count;
    Oid *argument_types; /* the declared argument types: one C function serves all overloads */
    /* Initialized on first use: */
    TupleDesc result_type;
    TupleDesc model_type;
    Cache *models;
    struct LoadedModel *latest_model; /* the entry that `models` pins */
    bool has_bound_model;
    struct LoadedModel *shared_model; /* see pg/rows/shared_model.h */
    struct RowSource *array_source;   /* for the models of the latest length */
    Cache *formulas;
    Cache *literals;
    ResultCache *results;
    void *function_state; /* private state of the function */
    bool has_warned;
} CallSite;

/* Returns a call site for `function`, allocated in `memory`. */
CallSite *call_site_create(Oid function, MemoryContext memory);

/*
 * Returns the memory context of the aggregate state of `fcinfo`. Raises an error outside an
 * aggregate.
 */
MemoryContext get_aggregate_context(FunctionCallInfo fcinfo);

/* Sets fn_extra of `fcinfo`. In a window aggregate, it can replace the array arguments too. */
void initialize_call_site(FunctionCallInfo fcinfo);

/* Returns the call site of `fcinfo`, creating it if needed. Call it before reading an array. */
static inline CallSite *get_call_site(FunctionCallInfo fcinfo) {
    FmgrInfo *info = fcinfo->flinfo;
    if (unlikely(info->fn_extra == nullptr))
        initialize_call_site(fcinfo);
    return info->fn_extra;
}

/* Returns true only the first time for `site`, so that many groups give one warning. */
static inline bool call_site_should_warn(CallSite *site) {
    bool is_first = !site->has_warned;
    site->has_warned = true;
    return is_first;
}
