/*
 * Solves (A + shift·I)·x = b for many shifts, in O(order²) time each. LAPACK reduces the positive
 * semidefinite A to tridiagonal form once, and iterative refinement gives double-double accuracy.
 */
#pragma once

#include "core/kernel/kernel.h"

typedef struct ShiftedSolver ShiftedSolver;

/*
 * Creates a solver for `matrix`, which has `order` padded rows, at least 1, and for `b`. Neither is
 * copied.
 */
ShiftedSolver *shifted_solver_create(DdArray matrix, DdArray b, int order);

/* Returns the smallest shift for which `solver` converges with a wide margin. */
double shifted_solver_get_min_shift(const ShiftedSolver *solver);

/*
 * Sets `x` to the solution of `solver` for `shift`, with a relative error below 2^-72. Returns
 * false if the refinement does not converge.
 */
[[nodiscard]] bool shifted_solver_solve(ShiftedSolver *solver, double shift, dd *x);
