/*
 * Rewrites row arguments during planning, for the calls that the planner hook cannot rewrite: those
 * of the query that loads the library, of inlined SQL functions, and those on foreign tables.
 */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/* Returns the expressions of `root` that can contain its aggregates. They are not copies. */
List *list_aggregate_expressions(const PlannerInfo *root);

/* Rewrites the aggregates of `root` in place, if it is about to plan its grouping. */
void rewrite_aggregate_rows(PlannerInfo *root);

/* Rewrites the plain function `call` of `root` in place, if Citus would lose its column names. */
void rewrite_function_row(const PlannerInfo *root, FuncExpr *call);
