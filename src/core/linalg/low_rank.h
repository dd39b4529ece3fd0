/*
 * A = L·Lᵀ for a positive semidefinite A whose rank is far below its order, by Cholesky's method
 * with diagonal pivoting (Higham, 1990), in double-double. It reads one column of A per pivot, and
 * takes order·rank²/2 operations.
 */
#pragma once

#include "core/kernel/kernel.h"

/* A symmetric matrix whose entries are computed on demand. */
typedef struct ImplicitMatrix {
    int order;
    const void *context;
    dd (*get_entry)(const void *context, int row, int column);
} ImplicitMatrix;

typedef struct LowRankFactor {
    int order;
    int rank;
    int *pivots;     /* by column of L: its pivot row, which is zero in all later columns */
    DdArray columns; /* of L, each padded */
} LowRankFactor;

/*
 * Factors `matrix` until each remaining diagonal entry is rounding error, which is relative to
 * its element of `scales`. Returns nullptr if that takes
 * more than `max_rank` columns, or if `matrix` is not positive semidefinite.
 */
LowRankFactor *low_rank_factor_create(ImplicitMatrix matrix, const double *scales, int max_rank);

/* Returns column `k` of L in `factor`. */
static inline DdArray low_rank_get_column(const LowRankFactor *factor, int k) {
    return dd_array_slice(factor->columns, (size_t)k * get_padded_width(factor->order));
}

/* Returns xᵀ·A·x, for the A of `factor`. */
dd low_rank_compute_quadratic_form(const LowRankFactor *factor, const dd *x);
