/*
 * The connected components of the graph in which each row joins its levels of the first two fixed
 * effects. Their dummies have one linear dependency per component.
 */
#pragma once

#include "core/estimators/fixed_effects/level_batch.h"

typedef struct ComponentFinder ComponentFinder;

/* Returns a finder without rows. `sizes` has at least two effects. */
[[nodiscard]] ComponentFinder *component_finder_create(EffectSizes sizes);
/* Adds the rows of `batch`, which must not include removed singletons. */
void component_finder_add_rows(ComponentFinder *finder, const LevelBatch *batch);

constexpr uint32_t NO_COMPONENT = UINT32_MAX;

typedef struct Components {
    uint32_t count;
    /*
     * By level, for the first two effects: its component, or NO_COMPONENT if it has no rows.
     * Components are numbered from 0, in the order of their first levels.
     */
    uint32_t *level_components;
} Components;

/* Returns the components, and frees `finder`. */
Components component_finder_finish(ComponentFinder *finder);
