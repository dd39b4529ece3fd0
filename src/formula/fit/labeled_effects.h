/* Gives the estimates of fixed effects their labels and their reference levels. */
#pragma once

#include "core/fit/effect_estimates.h"
#include "formula/fit/group_levels.h"

/*
 * Returns `estimates`, which it modifies, as the effects of a model. `levels` and `keys` describe
 * the effects of `group`. Each effect after the first is 0 at its lowest level; the second is so in
 * each connected component.
 */
FixedEffects *label_effects(const StoredGroup *group, const GroupLevels *levels,
                            const EffectKeys *keys, EffectEstimates *estimates);
