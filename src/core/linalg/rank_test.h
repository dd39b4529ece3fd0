/*
 * The rank test: whether the residual of a column, after its regression on other columns, exceeds
 * its error bound. Every factorization that drops columns uses it.
 */
#pragma once

#include <math.h>

/* Bound on the rounding error of float8 inputs, relative to their norm, with a safety margin. */
constexpr double COLLINEAR_TOLERANCE = 0x1p-47;
/* The same for float4 inputs. They have few digits, so the margin is smaller. */
constexpr double FLOAT4_TOLERANCE = 0x1p-23;

/* Bounds on the error of a column, or of a linear combination of columns. All are norms. */
typedef struct ErrorBound {
    double norm;     /* of the values before any cancellation; arithmetic errors scale with it */
    double rounding; /* of the inputs, in their own types */
    double merging;  /* added by merging and subtracting statistics */
} ErrorBound;

/* Returns the bound for a column with `bound` that is multiplied by the positive `factor`. */
static inline ErrorBound error_bound_scale(ErrorBound bound, double factor) {
    return (ErrorBound){bound.norm * factor, bound.rounding * factor, bound.merging * factor};
}

/* Adds to `sum` the bound for `coefficient` times a column whose bound is `column`. */
static inline void error_bound_add(ErrorBound *sum, double coefficient, const ErrorBound *column) {
    sum->norm += fabs(coefficient) * column->norm;
    sum->rounding += fabs(coefficient) * column->rounding;
    sum->merging += fabs(coefficient) * column->merging;
}

/* Returns the largest sum of squares that the errors in `bound` can produce by themselves. */
static inline double error_bound_get_square(ErrorBound bound) {
    return bound.rounding * bound.rounding + bound.merging * bound.merging;
}

/* Returns the largest residual norm that the errors in `bound` can produce by themselves. */
static inline double error_bound_get_threshold(ErrorBound bound) {
    return sqrt(error_bound_get_square(bound));
}

/*
 * Returns the bound for a column with `bound` after the subtraction of its mean. The norm and the
 * merging error of the mean are at most those of the column, and the constant column is a float8.
 */
static inline ErrorBound error_bound_center(ErrorBound bound) {
    ErrorBound mean = {bound.norm, COLLINEAR_TOLERANCE * bound.norm, bound.merging};
    error_bound_add(&bound, 1, &mean);
    return bound;
}

/* Returns whether a column raises the rank, given the `rss` and `bound` of its residual. */
static inline bool is_independent(double rss, ErrorBound bound) {
    return rss > error_bound_get_square(bound);
}

typedef enum ResidualKind {
    RESIDUAL_ZERO,       /* a perfect fit */
    RESIDUAL_RESOLVED,   /* the sum of squares is usable */
    RESIDUAL_UNRESOLVED, /* cancellation has left too few significant digits */
} ResidualKind;

/*
 * Classifies the residual sum of squares `rss` of a response whose total sum of squares is `total`.
 * Double-double cross products resolve a residual down to about 2^-52 of `bound.norm`, which is
 * also the rounding of float8 inputs.
 */
static inline ResidualKind classify_residual(double rss, double total, ErrorBound bound) {
    constexpr double PERFECT_FIT_TOLERANCE = 0x1p-50;
    constexpr double FOUR_DIGIT_TOLERANCE = 0x1p-45;
    /* Fractions of `total`: the largest rss that may count as 0, and one that is negligible. */
    constexpr double MAX_UNRESOLVED_FRACTION = 0x1p-20;
    constexpr double NEGLIGIBLE_FRACTION = 0x1p-60;
    bound.rounding = PERFECT_FIT_TOLERANCE * bound.norm;
    if (!is_independent(rss, bound))
        return bound.rounding * bound.rounding <= MAX_UNRESOLVED_FRACTION * total
                   ? RESIDUAL_ZERO
                   : RESIDUAL_UNRESOLVED;
    bound.rounding = FOUR_DIGIT_TOLERANCE * bound.norm;
    return is_independent(rss, bound) || rss <= NEGLIGIBLE_FRACTION * total ? RESIDUAL_RESOLVED
                                                                            : RESIDUAL_UNRESOLVED;
}
