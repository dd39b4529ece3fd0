/* The test of a model against a larger one that is fitted to the same rows. */
#pragma once

#include "core/model/model.h"

/* An undefined member is NaN. For a chi-squared statistic, `df_resid` is undefined. */
typedef struct Comparison {
    double statistic;
    double df;
    double df_resid;
    double p_value;
} Comparison;

constexpr Comparison UNDEFINED_COMPARISON = {NAN, NAN, NAN, NAN};

/* Raises an error unless the methods of `restricted` and `unrestricted` allow a comparison. */
void check_comparable_methods(const Model *restricted, const Model *unrestricted);
/* Raises an error if the statistics of `a` and `b` show different rows, weights or responses. */
void check_same_rows(const Model *a, const Model *b);
/*
 * Returns whether coefficient `index_a` of `a` and `index_b` of `b` have the same sums, which makes
 * them the same column in practice. Both designs must be about zero, and have the same rows.
 */
bool have_same_sums(const Design *a, int index_a, const Design *b, int index_b);

/*
 * Tests `restricted` against `unrestricted`, in which it is nested. Both must have estimates.
 * `is_dropped` marks the coefficients of `unrestricted` that `restricted` lacks, or is nullptr if
 * the restriction has another form. A Wald test needs it.
 */
Comparison compare_nested_models(Model *restricted, Model *unrestricted, const bool *is_dropped);
