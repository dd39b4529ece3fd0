/* The fused scan of one table, as a path and as a plan. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/*
 * Returns a path that replaces `sequential_scan`, parallel or not, and a partial aggregate above
 * it. The path computes `target` for an estimated `group_count` groups. See plan.h for
 * `is_finalized_directly`.
 */
Path *create_fused_path(PlannerInfo *root, const Path *sequential_scan, PathTarget *target,
                        double group_count, bool is_finalized_directly);
