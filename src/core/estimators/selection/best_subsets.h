/* Best-subset selection: for each number of terms, the subset with the minimum rss. */
#pragma once

#include "core/estimators/selection/scope.h"

/* With more than MAX_SUBSET_CANDIDATES candidates, at most MAX_SUBSET_COUNT subsets are allowed. */
constexpr int MAX_SUBSET_CANDIDATES = 50;
constexpr double MAX_SUBSET_COUNT = 1e7;

typedef struct Subset {
    int size;
    bool *is_selected; /* indexed by the model terms of the scope */
    double cp;         /* Mallows's Cp; NaN if the full model has no residual variance */
} Subset;

typedef struct SubsetList {
    int count;
    Subset *items; /* by ascending size, starting with the forced terms alone */
} SubsetList;

/*
 * Returns the best subset of each size in `scope`. The list ends at a perfect fit, and omits sizes
 * that do not increase the rank or leave no residual degree of freedom. If the statistics cannot be
 * fitted, it has one empty subset. Raises an error if the search exceeds the limits above.
 */
SubsetList find_best_subsets(const Scope *scope);
