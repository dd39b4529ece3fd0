/* The output of a fused scan, and the conditions under which it can compute that output. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/*
 * Returns the grouping keys of `root`, followed by the columns and partial aggregates that
 * `grouped_target` and `having` need. Every aggregate must support partial aggregation. Returns
 * null unless one of them has a RowConsumer.
 */
PathTarget *create_partial_target(PlannerInfo *root, const PathTarget *grouped_target,
                                  Node *having);

/* Returns the grouping keys in `target`, in the order of the group clauses of `root`. */
List *get_target_keys(const PlannerInfo *root, const PathTarget *target);
/* Returns the Aggref nodes in `target`. */
List *get_target_aggregates(const PathTarget *target);
/* Returns the FILTER expression of `aggregate`, or null, followed by its arguments. */
List *get_aggregate_inputs(const Aggref *aggregate);

/* Returns whether a fused scan can compute `target` and the restriction clauses of `table`. */
bool can_fuse_scan(PlannerInfo *root, const RelOptInfo *table, const PathTarget *target);
