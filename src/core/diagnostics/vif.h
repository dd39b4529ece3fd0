/* Variance inflation factors. They depend only on the design, so they apply to every method. */
#pragma once

#include "core/model/model.h"

/*
 * Returns the factor of each coefficient of the design of `model`. It is infinite for an aliased
 * coefficient. It is NaN for the intercept, a constant column, an excluded coefficient, and in a
 * model without estimates.
 */
double *model_compute_vif(Model *model);
/* Returns the largest factor of `model`, or NaN if none is defined. */
double model_compute_max_vif(Model *model);
