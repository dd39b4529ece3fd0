/*
 * A = L·D·Lᵀ in double-double, where A holds the inner products of some columns: predictors, then
 * responses. Pivots are taken in order, and a predictor that fails the rank test is skipped.
 *
 * The factorization is in place. Row i of the triangle becomes row i of L⁻¹, with Dᵢ on the
 * diagonal: the negated coefficients of the regression of column i on the earlier predictors, and
 * its residual sum of squares. A response is never a pivot, so its row holds its least-squares fit.
 * Each column is scaled by a power of two to a norm near 1, and all results are in those units.
 */
#pragma once

#include <string.h>

#include "core/kernel/kernel.h"
#include "core/linalg/rank_test.h"

typedef struct LdlRow {
    /* Labels for the caller, which the factorization does not read: */
    int coefficient_index;
    int column;

    /* Inputs: */
    double scale;     /* the power of two that the column was multiplied by */
    ErrorBound error; /* of the scaled column */

    /* Results: */
    bool is_independent;       /* for a response: its residual is not zero */
    bool is_unresolved;        /* for a response: its residual is RESIDUAL_UNRESOLVED */
    double inverse_sqrt_pivot; /* for an independent predictor: 1 / sqrt(Dᵢ) */
    dd total_sum_of_squares;   /* for a response: its sum of squares after centering, if any */
} LdlRow;

typedef struct LdlFactorization {
    int predictor_count;
    int row_count; /* predictors and responses */
    int rank;
    /* The merging errors leave too few digits, or A is not a valid matrix of inner products. */
    bool precision_lost;
    LdlRow *rows;
    DdArray triangle; /* lower; row i starts at get_padded_row_offset(i) */
} LdlFactorization;

/* DROP_DEPENDENT applies the rank test to each pivot. KEEP_ALL accepts every positive pivot. */
typedef enum Pivoting { DROP_DEPENDENT, KEEP_ALL } Pivoting;

/* Returns the power of two for a column that brings its sum of squares, `square`, into [1/2, 4). */
static inline double ldl_compute_scale(double square) {
    constexpr int EXPONENT_BIAS = 1023;
    constexpr int MANTISSA_BITS = 52;
    uint64_t bits;
    memcpy(&bits, &square, sizeof bits);
    int exponent = square > 0 ? (int)(bits >> MANTISSA_BITS) - EXPONENT_BIAS : 0;
    bits = (uint64_t)(EXPONENT_BIAS - exponent / 2) << MANTISSA_BITS;
    memcpy(&square, &bits, sizeof bits);
    return square;
}

/*
 * Returns a zero matrix of `predictor_count` + `response_count` rows, as one allocation in the
 * context of `owner`. The caller fills in `triangle` and the inputs of `rows`.
 */
LdlFactorization *ldl_allocate(const void *owner, int predictor_count, int response_count);

/*
 * Factorizes `factor` in place, selecting pivots by `pivoting`. If `is_first_constant`, the first
 * step centers the other columns. `max_rank` is the dimension of the space that the columns lie in:
 * at that rank every residual is zero, and a higher rank sets `precision_lost`.
 */
void ldl_factorize(LdlFactorization *factor, Pivoting pivoting, bool is_first_constant,
                   int64_t max_rank);

/* Returns row `i` of the triangle of `factor`. */
static inline DdArray ldl_get_row(const LdlFactorization *factor, int i) {
    return dd_array_slice(factor->triangle, get_padded_row_offset(i));
}

/* Returns the entry of `factor` in row `i` and column `j`, for j ≤ i. */
static inline dd ldl_get_entry(const LdlFactorization *factor, int i, int j) {
    return dd_array_get(factor->triangle, get_padded_row_offset(i) + (size_t)j);
}

/* Returns the error bound of the residual of row `i` of `factor` after `step_count` steps. */
ErrorBound ldl_get_error_bound(const LdlFactorization *factor, int i, int step_count);

/*
 * Replaces `vector`, which has a scaled entry for each predictor of `factor`, by L⁻¹·vector, and
 * returns vectorᵀ·A⁻¹·vector. Both are restricted to the independent predictors.
 */
dd ldl_solve_lower(const LdlFactorization *factor, dd *vector);

/* A column as a linear combination of the independent predictors, in unscaled units. */
typedef struct LinearDependency {
    DdArray coefficients; /* one for each predictor */
    ErrorBound error;     /* of the residual */
    bool is_dependent; /* if false, the column is independent and this is its least-squares fit */
    bool needs_refinement; /* the residual may be only the error of the solution */
} LinearDependency;

/*
 * Regresses a further column on the predictors of `factor`. `column` gives its scale and error
 * bound, `products` its scaled inner products with the predictors, and `square` its scaled sum of
 * squares. Overwrites `products`. Coefficients within rounding error of 0 are exactly 0.
 *
 * If `initial` is not nullptr, `products` and `square` are those of its residual, and it is
 * refined.
 */
LinearDependency ldl_regress_column(const LdlFactorization *factor, const LdlRow *column,
                                    dd *products, dd square, const LinearDependency *initial);
