/* The sums of squares of a least-squares model, as norms, which cannot overflow. */
#pragma once

#include "core/model/model.h"

typedef struct FitNorms {
    double residual;
    double explained;
    double total;
} FitNorms;

/* Returns the square roots of the sums of squares of `model`, which must have estimates. */
FitNorms model_get_norms(Model *model);
/* Returns the residual standard error of `model`, or NaN without residual degrees of freedom. With
 * a link, returns the square root of the dispersion, which scales the covariance likewise. */
double model_get_sigma(Model *model);
