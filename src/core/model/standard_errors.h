/*
 * Standard errors from a model's covariance. The variance of x·coef is zᵀMz, where z is x whitened
 * and M is Model.covariance, or σ² times the identity. An undefined result is NaN.
 */
#pragma once

#include "core/model/degrees_of_freedom.h"
#include "core/model/norms.h"
#include "core/model/whitening.h"

/* A variance below this fraction of model_get_variance_scale is rounding error. */
constexpr double NEGLIGIBLE_VARIANCE = 0x1p-44;

/* Returns whether `model` has standard errors. The other functions require that it does. */
bool model_has_standard_errors(const Model *model);
/*
 * Returns the maximum of σ² and the diagonal of model->covariance, which must not be nullptr. With
 * a link, the mean deviance replaces σ², since it has the units of the response and the weights.
 */
double model_get_variance_scale(Model *model);
/* Returns the standard error of x·coef in `model`, where `z` is x whitened. */
double model_compute_standard_error(Model *model, const double *z);
/* Returns the covariance matrix of the listed coefficients of `model`, and sets its `order`. */
double *model_compute_vcov(Model *model, int *order);
