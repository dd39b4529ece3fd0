/* Computes the covariance that the options of linreg_fit select. */
#pragma once

#include "core/fit/problem.h"

/*
 * Replaces the classical covariance of `model` by that of `problem`. `rows` are those that `model`
 * was fitted to, with residuals as their responses. `structure` is nullptr without fixed effects.
 */
void fit_covariance(Model *model, const FitProblem *problem, StoredRows rows,
                    const EffectStructure *structure);
