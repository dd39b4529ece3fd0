/* The fixed effects of a fit, by level and before any normalization. See FixedEffects. */
#pragma once

#include "core/estimators/fixed_effects/projection.h"
#include "core/model/model.h"

typedef struct EffectEstimates {
    EffectStructure structure;
    dd constant;
    double *estimates;
    double *reported;    /* optional; includes the constant */
    double *null_values; /* optional */
    dd *null_coef;       /* set if `null_values` is */
} EffectEstimates;

/*
 * Sets the optional members of `effects`, which has the others, for `model` with the effects of
 * `keys`. `projection` is that of the model's rows.
 */
void complete_effect_estimates(EffectEstimates *effects, Model *model, const EffectKeys *keys,
                               const Projection *projection);
