/* The check that two sets of statistics, of arrays or of a formula, can be merged. */
#pragma once

#include "core/stats/stats_merge.h"

/* Raises an error that names the difference unless statistics of `a` and `b` can be merged. */
void check_mergeable(StatsDescriptor a, StatsDescriptor b);
