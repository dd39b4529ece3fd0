/*
 * The reported coefficients, which belong to powers and products about zero. A model's `coef`
 * belong to those about the design's origins, so each reported coefficient is a linear function of
 * them.
 */
#pragma once

#include "core/model/model.h"

/*
 * Returns the reported coefficient of `model` at `coefficient_index`, which must be estimated, or
 * NaN if it cannot be computed.
 */
dd model_get_coefficient(Model *model, int coefficient_index);

/*
 * Returns the vector whose dot product with model->coef is the reported coefficient at the
 * estimated `coefficient_index`. The design of `model` must have `unshift`.
 */
DdArray model_get_coefficient_function(Model *model, int coefficient_index);

/* A column about zero, as a combination of the estimated columns about the origins. */
typedef struct ColumnExpansion {
    dd *factors;  /* by coefficient */
    double error; /* bounds the norm of their difference over the fitted rows */
} ColumnExpansion;

/* Allocates the expansion of the aliased `coefficient_index` of `model`; see model_get_ldl. */
ColumnExpansion model_expand_aliased_column(Model *model, int coefficient_index);
