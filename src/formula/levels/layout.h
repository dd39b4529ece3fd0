/* Derives the design of a regression from statistics of arrays or of a formula. */
#pragma once

#include "core/model/design.h"

/*
 * Returns the design of `stats`, which must have one response. It has an intercept if `intercept`
 * is true, unless the formula or linreg_within removes it. The result points into `stats`.
 */
const Design *design_create_from_stats(const Stats *stats, bool intercept);

/* The order of levels, for host_sort. `left` and `right` point to pointers to their Cells. */
int compare_levels(const void *left, const void *right);
