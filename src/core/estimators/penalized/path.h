/*
 * Ridge, lasso and elastic-net fits of one design. With W the sum of the weights, a the L1 ratio,
 * fⱼ a column's penalty factor and sⱼ its standard deviation (or 1), a fit minimizes
 *
 *     RSS / 2W + λ·Σ fⱼ·(a·|sⱼbⱼ| + (1 - a)/2·(sⱼbⱼ)²).
 */
#pragma once

#include "core/estimators/penalized/penalty.h"
#include "core/model/model.h"

typedef struct RegularizationPath RegularizationPath;

/* Returns a path for `design` and `penalty`, which must have passed check_penalty. */
RegularizationPath *path_create(const Design *design, const Penalty *penalty);
/*
 * Creates the solvers of `path` that are fastest for `lambdas`, in the current memory context.
 * After it, path_fit for those lambdas can run in a shorter-lived context.
 */
void path_prepare(RegularizationPath *path, DoubleArray lambdas);
/*
 * Returns the fit of `path` at `lambda`. It starts from the previous solution, so descending
 * lambdas are fastest.
 */
Model *path_fit(RegularizationPath *path, double lambda);
/*
 * Returns `count` descending lambdas that span the distinct fits of `path`, or the single lambda 0
 * if the fit does not depend on lambda.
 */
DoubleArray path_compute_grid(RegularizationPath *path, int count);

/* Returns the number of terms of `model` that have a nonzero coefficient. */
int model_count_active_terms(const Model *model);
