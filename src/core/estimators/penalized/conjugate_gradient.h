/* Solves with a matrix whose diagonal has changed slightly since it was factorized. */
#pragma once

#include "core/linalg/cholesky.h"

/*
 * Replaces `x` by (A + diag(shift))⁻¹·x, where `factor` factorizes A, with a residual of at most
 * `tolerance` in every row. Returns the number of solves with A. If that exceeds `max_solves`, the
 * iteration did not converge and `x` is invalid.
 */
int conjugate_gradient_solve(const Cholesky *factor, const dd *shift, dd *x, double tolerance,
                             int max_solves);
