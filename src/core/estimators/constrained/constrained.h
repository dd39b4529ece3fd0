/* Least squares under linear equalities and bounds on the coefficients. */
#pragma once

#include "core/estimators/penalized/penalty.h"
#include "core/linalg/echelon.h"
#include "core/model/linear_function.h"
#include "core/model/model.h"

/* Returns an empty set of equalities on the coefficients of `design`, which has no origins. */
Echelon equalities_create(const Design *design);
/*
 * Adds `function` = 0 to the `equalities` on `design`. Raises an error that shows `text` if it
 * contradicts them, or has a coefficient without rows.
 */
void equalities_add(Echelon *equalities, const Design *design, LinearFunction function,
                    const char *text);

/*
 * Fits `design` under `equalities` and the lower and upper bounds of `bounds`. Raises an error if
 * no coefficients satisfy them. The model has standard errors if no bound is finite.
 */
Model *constrained_fit(const Design *design, const Echelon *equalities, const Penalty *bounds);
