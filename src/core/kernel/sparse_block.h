/* The sparse entries of the rows of a RowBlock, and the partial sums of their columns. */
#pragma once

#include <stdint.h>

#include "core/base/dd.h"

/* The rows of a sparse column that are not yet in the Gram matrix. */
typedef struct PendingRows {
    uint8_t count;
    bool has_values; /* otherwise the column is an indicator */
} PendingRows;

typedef struct SparseBlock {
    int width;           /* the maximum number of sparse entries in a row */
    int indicator_count; /* every row starts with this many entries that are 1 */
    int *columns;        /* `width` for each row */
    /* Only if `width` exceeds `indicator_count`: */
    int *entry_counts; /* by row */
    dd *values;        /* with the layout of `columns` */

    bool has_integer_counts; /* the matrix has only rows of weight 1 */

    /* By column of the Gram matrix after the dense columns: */
    int capacity;
    PendingRows *pending;
    /* The products with the dense columns: the block's `stride` high words, then the low words. */
    double *sums;
} SparseBlock;
