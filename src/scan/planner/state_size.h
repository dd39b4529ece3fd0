/* Estimates the size of the partial states, which an aggregate's fixed SSPACE cannot describe. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pathnodes.h"

/* The SSPACE of the scan aggregates: the state size in bytes that PostgreSQL's costs assume. */
constexpr int DECLARED_STATE_SIZE = 1024;

/*
 * Returns the bytes by which the states of one group, over all the aggregates in `target`, exceed
 * DECLARED_STATE_SIZE. `rows_per_group` limits the number of levels that a group can have.
 */
double estimate_excess_state_size(PlannerInfo *root, const PathTarget *target,
                                  double rows_per_group);
