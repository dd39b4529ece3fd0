/* Ordinary and weighted least squares. */
#pragma once

#include "core/model/model.h"

/*
 * Fits the coefficients j of `design` with is_selected[j], or all if `is_selected` is nullptr. The
 * intercept is fitted if `design` has one, regardless of `is_selected`.
 */
Model *ols_fit(const Design *design, const bool *is_selected);
/*
 * Fits the coefficients j of `design` with is_included[j], or all if that is nullptr, for a step of
 * an iteration. Only the estimates are meaningful, however small the residuals are.
 */
Model *ols_fit_step(const Design *design, const bool *is_included);
/* Frees `model`, a result of ols_fit_step, with its factorization and its statistics. */
void model_free_step(Model *model);
/* Returns one model for each response of `stats`, all from one factorization. */
Model **ols_fit_each_response(const Stats *stats);
