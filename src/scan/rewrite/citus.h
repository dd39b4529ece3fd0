/* What the rewrites know about Citus. Without Citus, these functions find nothing. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/parsenodes.h"

/* Returns whether `query` or a subquery reads a Citus table, so that Citus sends it as SQL text. */
bool is_distributed_query(Query *query);

/*
 * On a worker, replaces each worker_partial_agg(aggregate, ROW(arguments)) of a linreg aggregate in
 * the target list of `query` with the output function of an aggregate that returns the state. That
 * builds no row of the arguments, and can use the fused scan.
 */
void unwrap_partial_aggregates(Query *query);
