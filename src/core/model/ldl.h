/*
 * Loads XᵀWX of a design, and the error bounds of its columns, into the factorization of
 * core/linalg/ldl.h. Each row is labeled with its column of the statistics and its coefficient
 * index; for a response, that index is the number of the response.
 */
#pragma once

#include "core/linalg/ldl.h"
#include "core/model/design.h"

/*
 * Factorizes the coefficients j of `design` with is_included[j], or all if `is_included` is
 * nullptr, selecting pivots by `pivoting`. The result is one allocation in the context of `design`.
 */
LdlFactorization *ldl_create(const Design *design, const bool *is_included, Pivoting pivoting);

/* Regresses `column` of the statistics of `design` on `factor`; see ldl_regress_column. */
LinearDependency ldl_find_dependency(const LdlFactorization *factor, const Design *design,
                                     int column);

/* Returns the error bound of `column` of the statistics of `design`. It may be NO_COLUMN. */
ErrorBound design_get_error_bound(const Design *design, int column);
/*
 * Returns the error bound of the centered column of `design` at `coefficient_index`. The column is
 * constant unless its centered sum of squares passes is_independent with this bound.
 */
ErrorBound design_get_centered_error_bound(const Design *design, int coefficient_index);
/* Returns the largest centered norm at which `coefficient_index` of `design` is constant. */
double design_get_centering_error(const Design *design, int coefficient_index);
/*
 * Returns design_get_status(design), or FIT_PRECISION_LOST if the statistics come from a
 * subtraction and their factorization reports it. For callers that need no factorization otherwise.
 */
FitStatus design_check_status(const Design *design);
