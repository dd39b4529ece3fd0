/* The loss of a quantile regression, and Powell's kernel estimate of its covariance. */
#pragma once

#include "core/estimators/quantile/linear_form.h"
#include "core/estimators/quantile/weighted_select.h"
#include "core/model/model.h"

/*
 * Sets model->loss, and model->covariance if it is estimable, from the residuals of `rows`. `fit`
 * evaluates x·coef - y. `selector` is used as scratch space.
 */
void powell_set_loss_and_covariance(Model *model, const LinearForm *fit, const RecordFile *rows,
                                    WeightedSelect *selector);
