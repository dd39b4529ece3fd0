/* The levels of fixed effects that have rows, and the degrees of freedom that they absorb. */
#pragma once

#include "core/estimators/fixed_effects/components.h"
#include "core/estimators/fixed_effects/effect_keys.h"

typedef struct EffectStructure {
    int effect_count;
    bool *has_rows;         /* by level */
    uint32_t *level_counts; /* by effect: of levels with rows */
    Components components;  /* of the first two effects; zeroed with one effect */
    /* A symmetric matrix of order effect_count: the number of components of each two effects. */
    uint32_t *component_counts;
} EffectStructure;

/* Returns the structure of `keys` in `table`. */
EffectStructure compute_effect_structure(const RowTable *table, const EffectKeys *keys);
/* Frees the arrays of `structure`, which may be zeroed. */
void effect_structure_free(const EffectStructure *structure);

/*
 * Returns the rank of the dummies of all effects, or an upper bound if they have a dependency that
 * involves three or more effects. The effects with is_excluded[effect] count as one intercept, and
 * what they determine of the others does not count. `is_excluded` may be nullptr.
 */
int64_t count_effect_parameters(const EffectStructure *structure, const bool *is_excluded);
