/* Union-find by Rem's algorithm with splicing (Patwary, Blair and Manne, 2010). */
#include "core/estimators/fixed_effects/components.h"

#include <string.h>

#include "core/base/host.h"

struct ComponentFinder {
    uint32_t second_effect_start;
    uint32_t level_count;
    /* By level: a level that is not greater, itself for a root, or NO_COMPONENT without rows. */
    uint32_t *parents;
};

ComponentFinder *component_finder_create(EffectSizes sizes) {
    uint32_t level_count = get_first_level(sizes, 2);
    ComponentFinder *finder = NEW(ComponentFinder, 1);
    *finder = (ComponentFinder){get_first_level(sizes, 1), level_count, NEW(uint32_t, level_count)};
    static_assert(NO_COMPONENT == 0xffffffff);
    memset(finder->parents, 0xff, level_count * sizeof(uint32_t));
    return finder;
}

static void join_levels(uint32_t *parents, uint32_t a, uint32_t b) {
    if (parents[a] == NO_COMPONENT)
        parents[a] = a;
    if (parents[b] == NO_COMPONENT)
        parents[b] = b;
    while (parents[a] != parents[b]) {
        uint32_t *greater = parents[a] > parents[b] ? &a : &b;
        uint32_t next = parents[*greater];
        parents[*greater] = parents[a] < parents[b] ? parents[a] : parents[b];
        *greater = next;
    }
}

void component_finder_add_rows(ComponentFinder *finder, const LevelBatch *batch) {
    for (int row = 0; row < batch->row_count; row++)
        if (level_batch_get_weight(batch, row) != 0)
            join_levels(finder->parents, level_batch_get_level(batch, row, 0),
                        finder->second_effect_start + level_batch_get_level(batch, row, 1));
}

/* A parent precedes its children, so one pass in place replaces each parent with its component. */
Components component_finder_finish(ComponentFinder *finder) {
    Components components = {0, finder->parents};
    uint32_t *labels = components.level_components;
    for (uint32_t level = 0; level < finder->level_count; level++)
        if (labels[level] != NO_COMPONENT)
            labels[level] = labels[level] == level ? components.count++ : labels[labels[level]];
    host_free(finder);
    return components;
}
