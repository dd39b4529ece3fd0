/* Ridge fits for many lambdas with more predictors than rows, in the space of the rows. */
#pragma once

#include "core/linalg/low_rank.h"

/* Minimizes ½·uᵀGu - cᵀu + ½·λ·Σ dⱼ·uⱼ². G and c are scaled as for an ActiveSet. */
typedef struct DualRidge DualRidge;

/*
 * `products` is G, bordered by c and the response's sum of squares. `scales` and `max_rank` are as
 * for low_rank_factor_create. `penalties` are the dⱼ, which are positive. Returns nullptr if
 * `products` does not have such a factorization.
 */
DualRidge *dual_ridge_create(ImplicitMatrix products, const double *scales, int max_rank,
                             const double *penalties);

/* Returns the smallest lambda for which `ridge` is accurate. It is positive. */
double dual_ridge_get_min_lambda(const DualRidge *ridge);

/*
 * Returns the solution of `ridge` for `lambda`, which must be at least that minimum, or nullptr if
 * the iteration does not converge. The result is valid until the next call.
 */
const dd *dual_ridge_solve(DualRidge *ridge, double lambda);
