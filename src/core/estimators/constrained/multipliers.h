/*
 * Least squares under linear equalities R·β = r and bounds, by the method of multipliers (Nocedal
 * and Wright, "Numerical Optimization", section 17.4).
 *
 * Each equality is a row of the regression with a large weight, so the active-set solver enforces
 * only the bounds. After each solution, the row's target moves by its violation. That removes
 * the violation in a few warm-started solves, without the conditioning of an infinite weight.
 */
#pragma once

#include "core/estimators/penalized/active_set.h"
#include "core/estimators/penalized/penalty.h"
#include "core/linalg/echelon.h"

typedef struct ConstrainedProblem {
    const Design *design;
    bool has_rows; /* if false, the objective is 0, and any feasible point is a solution */
    const Echelon *equalities;
    const Penalty *bounds;
    /* By equality. The solver changes both. */
    double *weights; /* powers of two */
    dd *targets;

    /* Results, by coefficient: */
    dd *coef;
    ActiveSet set;

    /* Powers of two that bring each column's norm near 1; the last is the response's. */
    double *scales;
} ConstrainedProblem;

/*
 * Creates the problem of `equalities` and `bounds` on `design`. The units of `equalities` must be
 * the reciprocal norms of the columns.
 */
ConstrainedProblem constrained_problem_create(const Design *design, const Echelon *equalities,
                                              const Penalty *bounds);
/*
 * Returns whether a point within the bounds of `problem` satisfies its equalities up to rounding
 * error. If so, changes their right-hand sides so that it satisfies them exactly.
 */
bool constrained_problem_make_feasible(ConstrainedProblem *problem);
/*
 * Solves the feasible `problem` with the rows of its design, starting from its `weights`. Returns
 * FIT_OK, FIT_OUT_OF_RANGE or FIT_NOT_CONVERGED.
 */
FitStatus constrained_problem_solve(ConstrainedProblem *problem);
