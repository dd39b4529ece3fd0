/* The state of linreg_fit: statistics, or the rows if the estimator needs them. */
#pragma once

#include "pg/aggregates/state.h"
#include "pg/fit/call.h"

#include "formula/fit/row_store.h"

typedef struct FitState {
    StatsState statistics;   /* has the state's sink and memory context, even if it stays empty */
    FitSignature *signature; /* null until a row is not NULL as a whole */
    int64 null_row_count;
    RowStore *rows;
} FitState;

/* Sets the `signature` of `state`, or raises an error if it has a different one. */
void fit_state_set_signature(FitState *state, const FitSignature *signature);
