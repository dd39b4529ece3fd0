/* A sparse linear map between two sets of columns of the same rows, such as an origin shift. */
#pragma once

#include "core/stats/gram.h"

typedef struct BasisEntry {
    int column;
    dd factor;
} BasisEntry;

/* New column j is the sum of factor · column over entries[start[j]] up to entries[start[j + 1]]. */
typedef struct BasisChange {
    int column_count;
    int *start;
    BasisEntry *entries;
    int *degree; /* of each new column, as a polynomial in the variables whose origin moves */
} BasisChange;

/*
 * Stores in `into` the sums of the new columns of `change`, given the sums `from` of the old
 * columns. `into` and `from` must not overlap. If `is_centered`, the constant column counts as
 * zero.
 */
void basis_change_apply(const BasisChange *change, const GramView *into, const GramView *from,
                        bool is_centered);
