/*
 * The transition function of the aggregates that read a model's rows again. Their arguments are the
 * model, y and x or the data, their options, and an optional weight.
 */
#pragma once

#include "pg/diagnostics/scan_state.h"
#include "pg/rows/model_rows.h"

constexpr int MODEL_ARGUMENT = 1;

/* One call of a transition function. */
typedef struct SecondScanCall {
    SecondScan *scan; /* null if every model so far was NULL */
    CallSite *site;
    RowArguments positions; /* the options follow positions.last */
    int option;             /* the last one, parsed */
    LoadedModel *loaded;    /* null if the row need not be read */
} SecondScanCall;

/* The transition function of `kind`, which must have a reducer, for the call `fcinfo`. */
Datum second_scan_step(FunctionCallInfo fcinfo, const SecondScanKind *kind);

/* Returns the last option of `kind` in `arguments`, which follows the row at `positions`, or 0. */
int second_scan_read_option(const SecondScanKind *kind, const NullableDatum *arguments,
                            RowArguments positions);

/* Adds `rows` to `state`, which is a SecondScan with a reducer and a model with estimates. */
void second_scan_add_rows(void *state, const ModelRows *rows);

/* Sets `call` from the state, the model and the last option of `fcinfo`, a transition of `kind`. */
void second_scan_begin_call(SecondScanCall *call, FunctionCallInfo fcinfo,
                            const SecondScanKind *kind);

/*
 * Returns the row in the `arguments` of `call`, or null if it is skipped. The caller must add its
 * observation to the sample check.
 */
const Row *second_scan_read_row(const SecondScanCall *call, const NullableDatum *arguments);
