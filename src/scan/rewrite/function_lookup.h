/* The functions that a rewrite puts in a query, and the plans that depend on them. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/primnodes.h"

/* Returns whether every role may execute `function`. A cached plan can outlive a change of role. */
bool is_publicly_executable(Oid function);

/*
 * Returns the function `name` in `schema` with the `parameter_count` `parameter_types`, or
 * InvalidOid unless it is publicly executable. Its C `address` is checked too, because any user can
 * create a function of that name.
 */
Oid find_public_function(Oid schema, const char *name, const Oid *parameter_types,
                         int parameter_count, PGFunction address);

/*
 * Returns an aggregate whose result is the transition state of `aggregate` for the same arguments,
 * or InvalidOid if there is none or if either is not publicly executable.
 */
Oid find_state_aggregate(Oid aggregate);

/* Invalidates this backend's cached plans that call `function`, including one being planned. */
void invalidate_cached_plans(Oid function);
