/*
 * The state of one group of a second scan. Its SQL type is bytea, because Citus runs only
 * aggregates with an SQL state type on its workers. In memory it is an expanded object, which
 * PostgreSQL flattens to portable bytes when it is sent or stored. Those bytes are untrusted.
 */
#pragma once

#include "pg/support/pg.h"

#include "utils/expandeddatum.h"

#include "core/diagnostics/sample_check.h"
#include "core/model/reducer.h"
#include "pg/rows/model_batch.h"

typedef struct SecondScanKind {
    const char *name;       /* of the aggregate */
    const Reducer *reducer; /* if null, the aggregate creates `work`, and has an internal state */
    int option_count;
    /* For the last option, which must be constant in a group: */
    const char *option;
    int (*parse_option)(Datum value);
    int min_option; /* the range of its parsed values that `reducer` accepts */
    int max_option;
} SecondScanKind;

typedef struct SecondScan {
    ExpandedObjectHeader header; /* the state's allocations are in its context */
    const SecondScanKind *kind;
    Detail *detail;
    int option;
    uint64 loaded_model_id; /* of the latest LoadedModel that was found to have `detail` */
    CallSite *site;         /* only for a caller that does not preserve fn_extra */
    char *flattened;        /* between PostgreSQL's calls that flatten the object */
    size_t flattened_size;
    /* Only for a model with estimates: */
    InfluenceContext influence;
    unsigned observation_flags; /* for the reducer */
    SampleCheck *sample_check;
    void *work;
    ModelBatch *batch; /* optional: rows that are not yet in `sample_check` and `work` */
} SecondScan;

/* Raises an error unless `kind` supports `model`. */
void require_scannable_model(const Model *model, const SecondScanKind *kind);
/* Returns the memory context for a new state of the call `fcinfo`. */
MemoryContext get_scan_state_memory(FunctionCallInfo fcinfo);

/* Creates an empty state of `kind` and `option` in `memory`. `model` is the decoded `detail`. */
SecondScan *scan_state_create(MemoryContext memory, const SecondScanKind *kind,
                              const Detail *detail, Model *model, int option);

/* Returns whether the states of the aggregate of `fcinfo` have memory to spare for a batch. */
bool can_allocate_batch(FunctionCallInfo fcinfo);

/* Raises an error unless `scan` has `detail`. */
void scan_state_require_detail(const SecondScan *scan, const Detail *detail);
/* Raises an error unless `scan` has `option`. */
void scan_state_require_option(const SecondScan *scan, int option);

/*
 * Returns the state of `kind` that is argument 0 of `fcinfo`, or null if that is NULL. The result
 * is a copy unless the caller of `fcinfo` lets it be modified.
 */
SecondScan *get_writable_scan_state(FunctionCallInfo fcinfo, const SecondScanKind *kind);
/* Returns the state of `kind` that is argument 0 of the strict `fcinfo`, flushed but not copied. */
const SecondScan *get_scan_state(FunctionCallInfo fcinfo, const SecondScanKind *kind);

/* Returns `scan`, which may be null, as the result of `fcinfo`. */
static inline Datum make_scan_state_result(SecondScan *scan, FunctionCallInfo fcinfo) {
    if (scan == nullptr)
        PG_RETURN_NULL();
    return EOHPGetRWDatum(&scan->header);
}

/* The combine function of `kind` for the call `fcinfo`. */
Datum scan_state_combine(FunctionCallInfo fcinfo, const SecondScanKind *kind);

/* Returns a copy of the model of `scan`. Raises an error unless it read the fitted rows. */
Model *scan_state_get_model(const SecondScan *scan);
