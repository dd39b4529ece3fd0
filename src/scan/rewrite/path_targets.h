/* Changes the columns that the finished scan and join paths of a query return. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/*
 * Returns every PathTarget of the scans and joins of `root`, or NIL if one of their paths is of a
 * kind whose columns may not be changed.
 */
List *collect_path_targets(PlannerInfo *root);

/* Returns whether update_path_targets can change the columns of entry `index` of `query`. */
bool can_change_columns(const Query *query, int index);

/*
 * Updates `targets` after the target list and HAVING of `root` have changed. `previous_columns` is
 * their earlier result of list_upper_columns. A new column must be part of a whole row among those.
 */
void update_path_targets(PlannerInfo *root, List *targets, List *previous_columns);

/* Returns the distinct Vars and PlaceHolderVars that `root` reads from its scans and joins. */
List *list_upper_columns(const PlannerInfo *root);
