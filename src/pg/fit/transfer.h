/*
 * Passes a partial state of linreg_fit to the process that finishes the aggregate. Rows past
 * work_mem go through a temporary file, which that process deletes when its transaction ends.
 */
#pragma once

#include "pg/fit/state.h"

/* Returns `state` in a form that is valid until the end of the transaction. */
bytea *fit_state_serialize(const FitState *state);
/* Returns a reference to `state`, which is valid in this process as long as `state` is. */
bytea *fit_state_create_reference(const FitState *state);
/* Returns the state that `serialized` refers to, or null if it is not a reference. */
FitState *fit_state_dereference(const bytea *serialized);
/* Adds `serialized`, a result of fit_state_serialize, to `state`. */
void fit_state_merge(FitState *state, const bytea *serialized);
