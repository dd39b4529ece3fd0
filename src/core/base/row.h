/* An encoded observation, and the column layout [1, y…, x…] that rows and Gram matrices share. */
#pragma once

#include <stddef.h>

#include "core/base/dd.h"

constexpr int MAX_PREDICTORS = 2000;
constexpr int MAX_RESPONSES = 1000;
constexpr int MAX_COLUMNS = 1 + MAX_RESPONSES + MAX_PREDICTORS;

constexpr int CONSTANT_COLUMN = 0;
constexpr int RESPONSE_COLUMN = 1;
/* With one response, as in every aggregate except linreg_multi. */
constexpr int FIRST_PREDICTOR_COLUMN = 2;

/* Entry i is in column i if i < `dense_count`, and otherwise in column columns[i]. */
typedef struct Row {
    int entry_count;
    int dense_count;
    int indicator_count; /* this many entries after the dense ones are known to be 1 */
    const double *values;
    const double *low; /* optional low word of each value */
    const int *columns;
    double weight;
    double offset; /* the sum of a formula's offset() terms, already subtracted from the response */
} Row;

/* Returns the column of entry `i` of `row`. */
static inline int row_get_column(const Row *row, int i) {
    return i < row->dense_count ? i : row->columns[i];
}

/* Returns entry `i` of `row`. */
static inline dd row_get_entry(const Row *row, int i) {
    return (dd){row->values[i], row->low != nullptr ? row->low[i] : 0};
}

/* Returns the number of entries in a lower triangle of order `order`. */
static inline size_t get_triangle_size(int order) {
    return (size_t)order * (size_t)(order + 1) / 2;
}

/* Returns the index of entry (`i`, `j`) of a symmetric matrix whose lower triangle is packed. */
static inline size_t get_triangle_index(int i, int j) {
    return i >= j ? get_triangle_size(i) + (size_t)j : get_triangle_size(j) + (size_t)i;
}
