/* Pearson correlations between the predictors and the response of a design. */
#pragma once

#include "core/model/design.h"

typedef struct Correlations {
    const Design *design;
    dd *centered_norms; /* indexed as Design.columns; 0 for a constant column */
} Correlations;

/* Computes the centered norms of the columns of `design`. */
Correlations correlations_create(const Design *design);
/*
 * Returns the entry of `correlations` for the coefficient indexes `a` and `b`. It is NaN if either
 * column is constant, or if the statistics cannot be fitted.
 */
double correlations_compute(const Correlations *correlations, int a, int b);
