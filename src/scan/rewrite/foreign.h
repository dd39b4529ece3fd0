/* Lets postgres_fdw compute linreg's aggregates on the foreign server. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

#include "scan/rewrite/row_call.h"

typedef enum ForeignTables {
    FOREIGN_TABLES_NONE,
    FOREIGN_TABLES_SOME,
    FOREIGN_TABLES_ALL,
} ForeignTables;

/* Returns how many of the tables that `root` scans have a wrapper that can send aggregates. */
ForeignTables find_foreign_tables(const PlannerInfo *root);

/* Rewrites the aggregate `call`, if it has a named row, to the form that postgres_fdw sends. */
void make_call_shippable(const RowCall *call);

/*
 * Returns a path that computes `partial_target`, the grouping keys and partial aggregates of
 * `root`, on the server of the partition `child`. Returns null if `child` is local, or if its
 * wrapper cannot.
 */
Path *create_remote_partial_path(PlannerInfo *root, RelOptInfo *child, PathTarget *partial_target);
