/*
 * Computes grouping sets from the partial states of the finest groups, so that each row is
 * accumulated once. PostgreSQL's Agg node can combine states into several sets, but its planner
 * never asks it to.
 */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/*
 * Returns whether each aggregate of the partial `target` is known to leave the second argument of
 * its combine function unchanged. The Agg node passes the same one for every set.
 */
bool can_combine_into_sets(const PathTarget *target);

/*
 * Returns a path that computes the grouping sets of `output`, with `having`, from the states that
 * `partial` emits for the groups of all keys. Returns null if `output` has no ordinary path whose
 * strategy it can follow.
 */
Path *create_grouping_sets_path(PlannerInfo *root, RelOptInfo *output, Path *partial, Node *having);
