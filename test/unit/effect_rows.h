/* Rows with fixed effects, for the tests of core/estimators/fixed_effects. */
#pragma once

#include "core/base/host.h"
#include "core/estimators/fixed_effects/level_batch.h"
#include "unit/unit.h"

constexpr int MAX_TEST_EFFECTS = 5;

typedef struct EffectRows {
    int effect_count;
    uint32_t level_counts[MAX_TEST_EFFECTS];
    int row_count;
    uint32_t (*levels)[MAX_TEST_EFFECTS];
    double *weights;
} EffectRows;

/*
 * Returns `row_count` rows of weight 1, with unbalanced pseudorandom levels. `level_counts` has
 * MAX_TEST_EFFECTS elements, of which the first zero ends the effects.
 */
static inline EffectRows draw_effect_rows(int row_count, const uint32_t *level_counts) {
    EffectRows rows = {.row_count = row_count,
                       .levels = host_alloc((size_t)row_count * sizeof(*rows.levels)),
                       .weights = NEW(double, row_count)};
    for (int k = 0; k < MAX_TEST_EFFECTS && level_counts[k] > 0; k++)
        rows.level_counts[rows.effect_count++] = level_counts[k];
    for (int row = 0; row < row_count; row++) {
        rows.weights[row] = 1;
        for (int k = 0; k < rows.effect_count; k++)
            rows.levels[row][k] = (uint32_t)draw_index(1 + draw_index((int)level_counts[k]));
    }
    return rows;
}

#define DRAW_EFFECT_ROWS(row_count, ...)                                                           \
    draw_effect_rows(row_count, (uint32_t[MAX_TEST_EFFECTS]){__VA_ARGS__})

/* Returns the level counts of `rows`. */
static inline EffectSizes get_sizes(const EffectRows *rows) {
    return (EffectSizes){rows->effect_count, rows->level_counts};
}

/* Returns the number of levels in all effects of `rows`. */
static inline size_t get_level_count(const EffectRows *rows) {
    return get_first_level(get_sizes(rows), rows->effect_count);
}

/* Returns the index by level of the level of `row` in `effect`. */
static inline size_t get_level(const EffectRows *rows, int row, int effect) {
    return get_first_level(get_sizes(rows), effect) + rows->levels[row][effect];
}

/* Returns a batch of `row_count` of `rows`, from `first_row`. */
static inline LevelBatch get_batch(const EffectRows *rows, int first_row, int row_count) {
    return (LevelBatch){.row_count = row_count,
                        .levels = (const uint32_t *)(rows->levels + first_row),
                        .row_stride = MAX_TEST_EFFECTS,
                        .effect_stride = 1,
                        .weights = rows->weights + first_row,
                        .weight_stride = 1};
}
