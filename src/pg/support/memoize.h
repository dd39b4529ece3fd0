/* Caches the results of a function, so that a view joined to many rows fits each model once. */
#pragma once

#include "pg/support/pg.h"

/*
 * Returns `compute(fcinfo)`, or its result for equal arguments earlier at this call site. `compute`
 * must be immutable, and return NULL or a flat varlena.
 *
 * The result is not copied, since a model can have megabytes. It is valid until the current
 * memory context is reset, or the call site is freed.
 */
Datum call_memoized(FunctionCallInfo fcinfo, PGFunction compute);
