/*
 * Repeated removal of singletons, which are rows that are alone in a level. It takes one pass over
 * the rows, and memory proportional to the number of levels.
 */
#pragma once

#include "core/estimators/fixed_effects/level_batch.h"

typedef struct SingletonFinder SingletonFinder;

/* Returns a finder without rows. sizes.level_counts must outlive it. */
[[nodiscard]] SingletonFinder *singleton_finder_create(EffectSizes sizes);
/*
 * Adds the rows of `batch`. Its weights are frequencies, so a row of weight above 1 is never a
 * singleton. For rows with other weights, pass a batch without weights.
 */
void singleton_finder_add_rows(SingletonFinder *finder, const LevelBatch *batch);

typedef struct Singletons {
    int64_t row_count;
    /* By level: whether no row remains. A row is removed if and only if it has such a level. */
    bool *is_level_empty;
} Singletons;

/* Removes singletons until none is left, and frees `finder`. */
Singletons singleton_finder_finish(SingletonFinder *finder);
