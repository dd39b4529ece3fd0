/* Estimates the number of groups of a query that fits a regression in each. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/* Returns the estimated number of distinct `keys` in `row_count` rows of the query `root`. */
double estimate_regression_groups(PlannerInfo *root, List *keys, double row_count);
