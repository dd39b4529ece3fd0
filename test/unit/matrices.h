/* Test matrices for the factorizations, and least-squares fits in exact integer arithmetic. */
#pragma once

#include "core/kernel/kernel.h"
#include "core/linalg/rank_test.h"
#include "unit/unit.h"

/* An absolute tolerance that double-double results meet and float8 results do not. */
constexpr double DD_TOLERANCE = 1e-24;

typedef struct TestMatrix {
    int row_count;
    int column_count;
    double *entries; /* column-major */
} TestMatrix;

/* Returns column `j` of `matrix`. */
static inline double *get_column(TestMatrix matrix, int j) {
    return matrix.entries + (size_t)j * (size_t)matrix.row_count;
}

/* Returns a pseudorandom integer from -3 to 3. */
int draw_small_integer(void);
/* Returns a matrix of `row_count` by `column_count` values of draw_small_integer. */
TestMatrix draw_integer_matrix(int row_count, int column_count);
/* Sets column `target` of `matrix` to column `a` minus column `b`. */
void set_column_difference(TestMatrix matrix, int target, int a, int b);
/* Returns the inner product of columns `i` and `j` of `matrix`. It is exact for small integers. */
dd compute_inner_product(TestMatrix matrix, int i, int j);
/* Returns the error bound of column `j` of `matrix` as a float8 input. */
ErrorBound compute_column_bound(TestMatrix matrix, int j);

typedef struct ExactFit {
    int rank;
    dd rss;
} ExactFit;

/*
 * Regresses column `response` of the integer `matrix` on the columns j with bit j set in
 * `predictor_mask`, by Bareiss's fraction-free elimination. `matrix` has at most 8 columns.
 */
ExactFit compute_exact_fit(TestMatrix matrix, unsigned predictor_mask, int response);

/* Implements CHECK_CLOSE; `file`, `line` and `expression` are for the failure message. */
void check_close(dd actual, dd expected, double tolerance, const char *file, int line,
                 const char *expression);

/* Fails the test unless the double-doubles `actual` and `expected` differ by at most `tolerance`.
 */
#define CHECK_CLOSE(actual, expected, tolerance)                                                   \
    check_close(actual, expected, tolerance, __FILE__, __LINE__, #actual)
/* As CHECK_CLOSE, for doubles. */
#define CHECK_DOUBLE_CLOSE(actual, expected, tolerance)                                            \
    check_close(dd_from_double(actual), dd_from_double(expected), tolerance, __FILE__, __LINE__,   \
                #actual)
/* Fails the test unless the integers `actual` and `expected` are equal. */
#define CHECK_EQUAL(actual, expected) CHECK_DOUBLE_CLOSE(actual, expected, 0)
