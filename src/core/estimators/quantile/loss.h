/*
 * Regression under losses other than least squares. A least-squares fit of the same design
 * determines the status and the aliased terms.
 */
#pragma once

#include "core/estimators/quantile/records.h"
#include "core/model/model.h"

/* Raises an error unless 0 < tau < 1. */
void check_tau(double tau);
/*
 * Returns the model that minimizes Σ w·r·(tau - [r < 0]) over the residuals r. `rows` must be the
 * rows that the statistics of `design` were accumulated from.
 */
Model *quantile_fit(const Design *design, const RecordFile *rows, double tau);
/*
 * Returns the model that minimizes max |r|, ignoring weights. `design` and `rows` are as for
 * quantile_fit.
 */
Model *minimax_fit(const Design *design, const RecordFile *rows);
