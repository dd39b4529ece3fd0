/* The parameters of a penalized fit, and their validation. */
#pragma once

#include "core/model/design.h"

constexpr int MAX_LAMBDAS = 10000;

/* An optional array argument. `values` is nullptr if it was omitted. */
typedef struct DoubleArray {
    int count;
    const double *values;
} DoubleArray;

typedef struct Penalty {
    double l1_ratio;
    bool standardize;
    /* One entry for each coefficient after the intercept. */
    DoubleArray lower;
    DoubleArray upper;
    DoubleArray factor;
} Penalty;

typedef struct CoefficientPenalty {
    double lower;
    double upper;
    double factor;
} CoefficientPenalty;

constexpr CoefficientPenalty DEFAULT_COEFFICIENT_PENALTY = {-INFINITY, INFINITY, 1};

/*
 * Returns the bounds and factor in `penalty` for `coefficient_index`, or the defaults if it has no
 * entry for that index.
 */
CoefficientPenalty penalty_get_coefficient(const Penalty *penalty, int coefficient_index);
/*
 * Returns a penalty for `coefficient_count` coefficients, whose coefficient j is coefficient
 * source_indexes[j] of `penalty`.
 */
Penalty penalty_select_coefficients(const Penalty *penalty, const int *source_indexes,
                                    int coefficient_count);

/* Raises an error if a value in `penalty` is out of range, or an array does not match `design`. */
void check_penalty(const Penalty *penalty, const Design *design);
/* Raises an error unless `lambda` is finite and at least 0. */
void check_lambda(double lambda);
/* Raises an error that names `argument_name` unless 1 ≤ count ≤ MAX_LAMBDAS. */
void check_lambda_count(int count, const char *argument_name);
/* Validates `lambdas`, and returns its distinct values in descending order. */
DoubleArray sort_unique_lambdas(DoubleArray lambdas);
