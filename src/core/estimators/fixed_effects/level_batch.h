/* The input of this directory's algorithms: the levels of rows in each fixed effect. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The level counts of the fixed effects. An array "by level" has the levels of effect 0, then those
 * of effect 1, and so on. A level need not have rows.
 */
typedef struct EffectSizes {
    int effect_count;
    const uint32_t *level_counts;
} EffectSizes;

/* Returns the index by level of the first level of `effect`; for effect_count, the total. */
static inline uint32_t get_first_level(EffectSizes sizes, int effect) {
    uint32_t first_level = 0;
    for (int k = 0; k < effect; k++)
        first_level += sizes.level_counts[k];
    return first_level;
}

/* A view of some rows, in row-major or column-major order. Strides count elements. */
typedef struct LevelBatch {
    int row_count;
    const uint32_t *levels; /* each from 0 to its own effect's level count - 1 */
    size_t row_stride;
    size_t effect_stride;
    const double *weights; /* finite and not negative; nullptr if every weight is 1 */
    size_t weight_stride;
} LevelBatch;

/* Returns the level of `row` of `batch` in `effect`. */
static inline uint32_t level_batch_get_level(const LevelBatch *batch, int row, int effect) {
    return batch->levels[(size_t)row * batch->row_stride + (size_t)effect * batch->effect_stride];
}

/* Returns the weight of `row` of `batch`. Every algorithm ignores a row of weight 0. */
static inline double level_batch_get_weight(const LevelBatch *batch, int row) {
    return batch->weights != nullptr ? batch->weights[(size_t)row * batch->weight_stride] : 1;
}
