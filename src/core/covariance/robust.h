/* Heteroskedasticity-consistent covariances. */
#pragma once

#include "core/model/reducer.h"

typedef struct RobustState RobustState;

/*
 * Creates empty sums of `type`, HC0 to HC3, for `model`, which must have estimates. `sigma` is the
 * typical magnitude of residual·√weight, which keeps the sums in range, or 0 in a perfect fit.
 */
RobustState *robust_create(const Model *model, CovarianceType type, double sigma);

/*
 * Adds the score row->weight·residual·x of `row` to `robust`. `row` has the columns of the
 * statistics of `model`; its response is ignored, but must be finite. Only HC2 and HC3 read
 * `leverage`.
 */
void robust_add_row(RobustState *robust, Model *model, const Row *row, double residual,
                    double leverage);

/* Its state is a RobustState, and its option the CovarianceType, HC0 to HC3. */
extern const Reducer robust_reducer;

/* Replaces the covariance of `model` by that of `robust`, which has all the fitted rows. */
void robust_apply(const RobustState *robust, Model *model);
