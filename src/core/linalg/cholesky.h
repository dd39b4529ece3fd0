/*
 * A = L·D·Lᵀ in double-double, for a matrix to which one row and column is appended or removed at a
 * time. Each update and each solve takes O(size²) time.
 */
#pragma once

#include "core/kernel/kernel.h"

typedef struct Cholesky {
    int size;
    int capacity;
    /*
     * L without its diagonal, stored by rows and by columns so that both substitutions vectorize.
     */
    DdArray rows;
    DdArray columns;
    dd *pivot;
    dd *inverse_pivot;
    DdArray work; /* scratch space for two rows */
} Cholesky;

/* Allocates an empty factorization that can grow to order `max_size`. */
Cholesky cholesky_create(int max_size);

/* Replaces `x`, of factor->size elements, by A⁻¹·x. */
void cholesky_solve(const Cholesky *factor, dd *x);

/*
 * Returns the pivot that a new last row of A would have, given its factor->size off-diagonal
 * entries in `row` and its `diagonal`. Replaces `row` by the corresponding row of L.
 */
dd cholesky_compute_next_row(const Cholesky *factor, dd *row, dd diagonal);
/* Appends to `factor` the `row` and the positive `pivot` from cholesky_compute_next_row. */
void cholesky_append(Cholesky *factor, const dd *row, dd pivot);
/*
 * Sets `combination` to L⁻ᵀ·row; the two may be the same array. For a `row` from
 * cholesky_compute_next_row, these are the coefficients of its projection on the rows of `factor`.
 */
void cholesky_back_substitute(const Cholesky *factor, const dd *row, dd *combination);

/* Removes the row and column of index `position` from `factor`. */
void cholesky_remove(Cholesky *factor, int position);
