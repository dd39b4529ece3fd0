/* The memory layout of a Gram matrix. A Stats or an Accumulator owns the memory. */
#pragma once

#include <stdint.h>

#include "core/base/row.h"

/* A row with a weighted square this large is counted but not summed, so it can be subtracted. */
constexpr double MAX_SQUARE = 0x1p1010;

typedef struct RowCounts {
    int64_t rows;       /* included in the matrix */
    int64_t skipped;    /* because of a NULL or a zero weight */
    int64_t non_finite; /* excluded because of a NaN or an infinity */
    int64_t overflowed; /* excluded because a square exceeds MAX_SQUARE */
    int64_t groups;     /* whose means were absorbed by centering */
    dd log_weights;     /* the sum of log w, for the likelihood */
} RowCounts;

typedef struct GramView {
    int column_count;
    RowCounts *counts;
    /* The lower triangle in row-major order, so that a new column is appended. */
    double *hi;
    double *lo;
    double *compensation; /* optional third word, which makes additions error-free */
    /* One element per column: */
    double *nonzero_count;     /* the number of rows in which the column is not zero */
    double *merge_error_bound; /* bounds the error that merges added to its sum of squares */
    double *absorbed;          /* the part of its sum of squares that centering removed */
} GramView;
