/* Infers which elements of an aggregate's y and x come from type real, from their expressions. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pg_list.h"

#include "core/stats/stats.h"

typedef struct ArgumentPrecision ArgumentPrecision;

/* For `arguments` that begin with y and x. Null if all is float8, or if `arguments` is NIL. */
ArgumentPrecision *argument_precision_create(List *arguments);

/* Returns `descriptor`, which has no schema, with a new schema that stores `precision`. */
StatsDescriptor argument_precision_apply(const ArgumentPrecision *precision,
                                         StatsDescriptor descriptor);
