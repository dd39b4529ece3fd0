/* The sequence of estimators in linreg_fit. */
#pragma once

#include "core/fit/effect_estimates.h"
#include "core/fit/problem.h"

typedef struct FitResult {
    Model *model;
    EffectEstimates effects; /* set if the model has estimates and fixed effects */
} FitResult;

/* Fits `problem`. Its table is not modified. */
FitResult fit_stored_rows(const FitProblem *problem);

/*
 * Fits `design` with classical errors: by least squares, or in two stages if `term_roles`, a role
 * for each term, is not nullptr.
 */
TwoStageFit fit_design(const Design *design, const CoefficientRole *term_roles);
