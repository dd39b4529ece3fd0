#include "core/estimators/fixed_effects/effect_structure.h"

#include "core/base/host.h"

static void count_levels(EffectStructure *structure, const RowTable *table,
                         const EffectKeys *keys) {
    for (RecordBatch records = record_batch_open(table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);)
        for (int k = 0; k < structure->effect_count; k++)
            for (int r = 0; r < records.row_count; r++)
                structure->has_rows[effect_keys_get_level(keys, &records, r, k)] = true;
    for (int k = 0; k < structure->effect_count; k++)
        for (uint32_t level = keys->first_levels[k]; level < keys->first_levels[k + 1]; level++)
            structure->level_counts[k] += structure->has_rows[level];
}

static Components find_components(const RowTable *table, const EffectKeys *keys, int first_effect,
                                  int second_effect) {
    const uint32_t *counts = keys->sizes.level_counts;
    const uint32_t level_counts[] = {counts[first_effect], counts[second_effect]};
    const int key_indexes[] = {keys->key_indexes[first_effect], keys->key_indexes[second_effect]};
    EffectKeys pair = effect_keys_create((EffectSizes){2, level_counts}, key_indexes);
    ComponentFinder *finder = component_finder_create(pair.sizes);
    for (RecordBatch records = record_batch_open(table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);) {
        LevelBatch levels = effect_keys_gather(&pair, &records);
        component_finder_add_rows(finder, &levels);
    }
    host_free(pair.first_levels);
    host_free(pair.levels);
    return component_finder_finish(finder);
}

EffectStructure compute_effect_structure(const RowTable *table, const EffectKeys *keys) {
    int effect_count = keys->sizes.effect_count;
    EffectStructure structure = {.effect_count = effect_count,
                                 .has_rows = NEW(bool, effect_keys_get_level_count(keys)),
                                 .level_counts = NEW(uint32_t, effect_count),
                                 .component_counts = NEW(uint32_t, effect_count *effect_count)};
    count_levels(&structure, table, keys);
    for (int k = 1; k < effect_count; k++)
        for (int j = 0; j < k; j++) {
            Components components = find_components(table, keys, j, k);
            structure.component_counts[j * effect_count + k] = components.count;
            structure.component_counts[k * effect_count + j] = components.count;
            if (k == 1)
                structure.components = components;
            else
                host_free(components.level_components);
        }
    return structure;
}

void effect_structure_free(const EffectStructure *structure) {
    void *arrays[] = {structure->has_rows, structure->level_counts, structure->component_counts,
                      structure->components.level_components};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (arrays[i] != nullptr)
            host_free(arrays[i]);
}

/*
 * An effect adds at most its levels, less its components with any one effect that is counted
 * already. Prim's algorithm takes the order that gives the least total, so the result does not
 * depend on the order in the formula.
 */
int64_t count_effect_parameters(const EffectStructure *structure, const bool *is_excluded) {
    if (structure->level_counts[0] == 0)
        return 0;
    int effect_count = structure->effect_count;
    bool *is_counted = NEW(bool, effect_count);
    uint32_t *redundant_counts = NEW(uint32_t, effect_count);
    for (int k = 0; k < effect_count; k++)
        redundant_counts[k] = is_excluded != nullptr && is_excluded[k] ? UINT32_MAX : 1;
    int64_t parameter_count = 1;
    for (int step = 0; step < effect_count; step++) {
        int next = -1;
        for (int k = 0; k < effect_count; k++)
            if (!is_counted[k] && (next < 0 || redundant_counts[k] > redundant_counts[next]))
                next = k;
        is_counted[next] = true;
        if (redundant_counts[next] < structure->level_counts[next])
            parameter_count += structure->level_counts[next] - redundant_counts[next];
        const uint32_t *component_counts = &structure->component_counts[next * effect_count];
        for (int k = 0; k < effect_count; k++)
            if (component_counts[k] > redundant_counts[k])
                redundant_counts[k] = component_counts[k];
    }
    host_free(is_counted);
    host_free(redundant_counts);
    return parameter_count;
}
