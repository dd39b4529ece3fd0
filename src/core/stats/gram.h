/* The weighted cross products of the columns [1, y…, x…]: updates by a row or by another matrix. */
#pragma once

#include "core/kernel/gram_view.h"

/* Row counts up to this are exact in a double. */
constexpr int64_t MAX_ROWS = INT64_C(1) << 53;
/* A smaller sum of squares has lost digits to underflow. */
constexpr double MIN_SQUARE = 0x1p-1000;

/* Returns entry (`i`, `j`) of `gram`. */
static inline dd gram_get(const GramView *gram, int i, int j) {
    size_t index = get_triangle_index(i, j);
    return (dd){gram->hi[index], gram->lo[index]};
}

/* Sets entry (`i`, `j`) of `gram` to `value`. */
static inline void gram_set(const GramView *gram, int i, int j, dd value) {
    size_t index = get_triangle_index(i, j);
    gram->hi[index] = value.hi;
    gram->lo[index] = value.lo;
}

/* Returns the uncentered sum of squares of `column`, which scales its rounding errors in `gram`. */
static inline double gram_get_raw_square(const GramView *gram, int column) {
    return gram->hi[get_triangle_index(column, column)] + gram->absorbed[column];
}

/* Returns the product in `gram` of `column` and the combination `factors` of `count` columns. */
dd gram_multiply_combination(const GramView *gram, const dd *factors, int count, int column);

typedef enum UpdateSign { UPDATE_SUBTRACT = -1, UPDATE_ADD = 1 } UpdateSign;

/*
 * Returns true if `row` can be summed. Otherwise adds `sign` to the count of non-finite or of
 * overflowed rows in `gram`.
 */
bool gram_screen_row(const GramView *gram, const Row *row, UpdateSign sign);
/* Adds `row` to `gram` or subtracts it, according to `sign`. */
void gram_update(const GramView *gram, const Row *row, UpdateSign sign);
/* As gram_update with `gram`, `row` and `sign`, except for the log weights. False if screened. */
bool gram_update_sums(const GramView *gram, const Row *row, UpdateSign sign);
/* Adds `sign` times `source` to `target`. Column j goes to column map[j], or to j without a map. */
void gram_merge(const GramView *target, const GramView *source, const int *map, UpdateSign sign);
/*
 * Validates `gram` after a subtraction that had `subtracted_groups` absorbed groups. Raises an
 * error if no set of rows has this matrix, and zeroes empty columns. A fit detects further cases.
 */
void gram_check_remainder(const GramView *gram, int64_t subtracted_groups);
/* Sets column j of `target` to column columns[j] of `source`, or to zero if that is negative. */
void gram_gather(const GramView *target, const GramView *source, const int *columns);
/* Copies `source` to the first columns of `target`. */
void gram_copy(const GramView *target, const GramView *source);
/* Sets `column` of `gram` to exactly zero, for when its last non-zero row has been subtracted. */
void gram_clear_column(const GramView *gram, int column);
