/* The differences between PostgreSQL's versions that the query rewrites depend on. */
#pragma once

#include "pg/compat/version.h"

#include "nodes/pathnodes.h"
#include "parser/parse_relation.h"

#if PG_VERSION_NUM >= 180000
#define EXECUTOR_RUN_PARAMETERS QueryDesc *query, ScanDirection direction, uint64 count
#define EXECUTOR_RUN_ARGUMENTS query, direction, count
#else
#define EXECUTOR_RUN_PARAMETERS                                                                    \
    QueryDesc *query, ScanDirection direction, uint64 count, bool execute_once
#define EXECUTOR_RUN_ARGUMENTS query, direction, count, execute_once
#endif

/* Sets `names` and `columns` to those of `entry`. A dropped column is not a Var. */
static inline void expand_range_table_entry(RangeTblEntry *entry, int index, List **names,
                                            List **columns) {
#if PG_VERSION_NUM >= 180000
    expandRTE(entry, index, 0, VAR_RETURNING_DEFAULT, -1, true, names, columns);
#else
    expandRTE(entry, index, 0, -1, true, names, columns);
#endif
}

/* Returns whether `root` has its scan and join paths, but no path that contains an aggregate. */
static inline bool is_ready_for_grouping(const PlannerInfo *root) {
#if PG_VERSION_NUM >= 190000
    /* Eager aggregation places partial aggregates below joins. */
    if (root->agg_clause_list != NIL)
        return false;
#endif
    return root->upper_targets[UPPERREL_GROUP_AGG] != nullptr &&
           root->upper_rels[UPPERREL_GROUP_AGG] == NIL;
}
