/*
 * Peeling of a hypergraph whose vertices are the levels and whose edges are the rows. Each level
 * keeps its row count and the XOR of its rows' other levels. When the count is 1, those XORs are
 * the levels of the remaining row, so the rows need not be stored (Goodrich and Mitzenmacher,
 * 2011).
 */
#include "core/estimators/fixed_effects/singletons.h"

#include <assert.h>

#include "core/base/host.h"

struct SingletonFinder {
    EffectSizes sizes;
    /*
     * By effect: effect_count words for each of its levels. In effect k, word k is the row count
     * and word j is the XOR of the rows' levels in effect j.
     */
    uint32_t **summaries;
};

/* Counts saturate here. Each level is peeled at most once, so they cannot then decrease to 1. */
constexpr uint32_t MAX_ROW_COUNT = UINT32_MAX - 2;

SingletonFinder *singleton_finder_create(EffectSizes sizes) {
    SingletonFinder *finder = NEW(SingletonFinder, 1);
    *finder = (SingletonFinder){sizes, NEW(uint32_t *, sizes.effect_count)};
    for (int k = 0; k < sizes.effect_count; k++)
        finder->summaries[k] = NEW(uint32_t, (size_t)sizes.level_counts[k] * sizes.effect_count);
    return finder;
}

static uint32_t *get_summary(const SingletonFinder *finder, int effect, uint32_t level) {
    assert(level < finder->sizes.level_counts[effect]);
    return finder->summaries[effect] + (size_t)level * (size_t)finder->sizes.effect_count;
}

[[gnu::always_inline]] static inline void add_rows(const SingletonFinder *finder, LevelBatch batch,
                                                   int effect_count) {
    for (int k = 0; k < effect_count; k++) {
        uint32_t *summaries = finder->summaries[k];
        for (int row = 0; row < batch.row_count; row++) {
            double frequency = level_batch_get_weight(&batch, row);
            if (frequency == 0)
                continue;
            uint32_t *summary =
                summaries + (size_t)level_batch_get_level(&batch, row, k) * (size_t)effect_count;
            uint32_t row_count = summary[k];
#pragma GCC unroll 3
            for (int j = 0; j < effect_count; j++)
                summary[j] ^= level_batch_get_level(&batch, row, j);
            summary[k] = row_count + (row_count < MAX_ROW_COUNT ? 1U + (frequency > 1) : 0);
        }
    }
}

void singleton_finder_add_rows(SingletonFinder *finder, const LevelBatch *batch) {
    int effect_count = finder->sizes.effect_count;
    if (effect_count == 2)
        add_rows(finder, *batch, 2);
    else if (effect_count == 3)
        add_rows(finder, *batch, 3);
    else
        add_rows(finder, *batch, effect_count);
}

typedef struct EffectLevel {
    int effect;
    uint32_t level;
} EffectLevel;

/* The levels whose row count has become 1. A level is pushed at most once. */
typedef struct LevelStack {
    EffectLevel *items;
    size_t count;
    size_t capacity;
} LevelStack;

static void push_level(LevelStack *stack, EffectLevel level) {
    if (stack->count == stack->capacity)
        RESIZE(stack->items, stack->capacity *= 2);
    stack->items[stack->count++] = level;
}

/* Removes the only row of `singleton`, and pushes the levels that this leaves with one row. */
static void remove_row(const SingletonFinder *finder, EffectLevel singleton, LevelStack *stack) {
    int effect_count = finder->sizes.effect_count;
    uint32_t *row_levels = get_summary(finder, singleton.effect, singleton.level);
    row_levels[singleton.effect] = singleton.level;
    for (int k = 0; k < effect_count; k++) {
        if (k == singleton.effect)
            continue;
        uint32_t *summary = get_summary(finder, k, row_levels[k]);
        for (int j = 0; j < effect_count; j++)
            summary[j] = j == k ? summary[j] - 1 : summary[j] ^ row_levels[j];
        if (summary[k] == 1)
            push_level(stack, (EffectLevel){k, row_levels[k]});
    }
    row_levels[singleton.effect] = 0;
}

/* Removes `start` if it is a singleton, and all that follow from it. Returns their count. */
static int64_t peel_level(const SingletonFinder *finder, EffectLevel start, LevelStack *stack) {
    int64_t removed_count = 0;
    for (push_level(stack, start); stack->count > 0;) {
        host_check_interrupts();
        EffectLevel next = stack->items[--stack->count];
        if (get_summary(finder, next.effect, next.level)[next.effect] == 1) {
            remove_row(finder, next, stack);
            removed_count++;
        }
    }
    return removed_count;
}

Singletons singleton_finder_finish(SingletonFinder *finder) {
    EffectSizes sizes = finder->sizes;
    Singletons singletons = {0, NEW(bool, get_first_level(sizes, sizes.effect_count))};
    LevelStack stack = {NEW(EffectLevel, sizes.effect_count), 0, (size_t)sizes.effect_count};
    for (int k = 0; k < sizes.effect_count; k++)
        for (uint32_t level = 0; level < sizes.level_counts[k]; level++)
            singletons.row_count += peel_level(finder, (EffectLevel){k, level}, &stack);
    host_free(stack.items);

    bool *is_empty = singletons.is_level_empty;
    for (int k = 0; k < sizes.effect_count; k++) {
        for (uint32_t level = 0; level < sizes.level_counts[k]; level++)
            *is_empty++ = get_summary(finder, k, level)[k] == 0;
        host_free(finder->summaries[k]);
    }
    host_free((void *)finder->summaries);
    host_free(finder);
    return singletons;
}
