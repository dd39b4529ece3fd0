/*
 * Rewrites the row argument of one call, so that the plan carries only the columns that it reads:
 *
 *     linreg('y ~ x', t.*)  becomes  linreg('y ~ x', ROW(t.y, t.x))
 *
 * The range table is not changed, so the query needs the same privileges as before.
 */
#pragma once

#include "pg/support/pg.h"

#include "nodes/params.h"

#include "scan/rewrite/row_call.h"

/* The setting linreg.enable_column_pruning. */
extern bool is_column_pruning_enabled;

typedef struct RowRewrite {
    List *queries;            /* the query of the call, then those that enclose it */
    ParamListInfo parameters; /* null in a generic plan */
    bool is_distributed;      /* Citus sends the call to its workers */
    bool has_foreign_table;   /* a foreign server may compute the call */
    bool is_planned;          /* the scans and joins have their paths */
    bool has_fixed_targets;   /* the columns of those paths cannot be changed */
} RowRewrite;

/* Rewrites the arguments of `call` in place, as `rewrite` allows. A second call changes nothing. */
void rewrite_row_argument(const RowCall *call, const RowRewrite *rewrite);
