/*
 * PostgreSQL resolves a mix of real with numeric or integers to real, so ARRAY[temp, epoch] rounds
 * epoch to 24 bits before the array is cast to a float8[] parameter. widen_argument removes that
 * implicit narrowing from the arguments of linreg's functions. Explicit casts are kept.
 */
#pragma once

#include "pg/support/pg.h"

#include "nodes/nodes.h"

/* Returns `argument` itself unless it is a float8[] with implicit narrowing. Does not modify it. */
Node *widen_argument(Node *argument);

/* Returns whether `function` is a member of the linreg extension. */
bool is_linreg_function(Oid function);
/* Returns whether `function` is one of those behind the operator || of arrays. */
bool is_concatenation(Oid function);
/* Returns whether `function`, which returns an array, is linreg_array: a planned ARRAY[…]. */
bool is_array_constructor(Oid function);
