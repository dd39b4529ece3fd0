/* Gauss-Jordan elimination on explicit inverses, in double-double. */
#pragma once

#include "core/kernel/kernel.h"

/* A row-major matrix whose rows are padded to get_padded_width(column_count) elements. */
typedef struct PaddedMatrix {
    DdArray entries;
    int row_count;
    int column_count;
} PaddedMatrix;

/* Returns row `i` of `matrix`. */
static inline DdArray padded_matrix_get_row(PaddedMatrix matrix, int i) {
    return dd_array_slice(matrix.entries, (size_t)i * get_padded_width(matrix.column_count));
}

/*
 * The in-place elimination of column `pivot` from `row`, of `column_count` elements. `pivot_row`
 * must already be divided by the pivot, and hold its reciprocal at index `pivot`.
 */
static inline void gauss_jordan_eliminate_entry(DdArray row, DdArray pivot_row, int pivot,
                                                int column_count) {
    dd multiplier = dd_neg(dd_array_get(row, (size_t)pivot));
    if (multiplier.hi == 0)
        return;
    dd_array_set(row, (size_t)pivot, dd_from_double(0));
    kernels->add_multiple(row, multiplier, pivot_row, column_count);
}

/*
 * Inverts the square `matrix` in place, with pivots on the diagonal. That suits a matrix that is
 * triangular after a symmetric permutation. Zero entries are skipped. A zero pivot gives NaNs.
 */
void gauss_jordan_invert(PaddedMatrix matrix);

/*
 * Updates `inverse`, whose rows are the dual basis of some vectors, for the replacement of vector
 * `pivot` by the linear combination of all of them with coefficients `multipliers`. An entry that
 * cancels to less than `tolerance` times the subtracted value becomes exactly 0. `work` is a padded
 * row of zeros, which is overwritten.
 */
void gauss_jordan_update_inverse(PaddedMatrix inverse, int pivot, const dd *multipliers,
                                 double tolerance, DdArray work);
