#include "formula/fit/group_levels.h"

#include "core/model/fixed_effects.h"

/* Gives each of `groupings` the key of its column, or else a new one at `*key_count`. */
static void assign_keys(const StoredGroup *group, GroupingList groupings, GroupLevels *levels,
                        int *key_count) {
    for (int i = 0; i < groupings.count; i++) {
        const Grouping *grouping = &groupings.items[i];
        int key_index = group->plan->key_index_by_column[grouping->columns[0]];
        levels[i] = (GroupLevels){.grouping = grouping,
                                  .key = {grouping->name, key_index,
                                          (uint32_t)group->store->keys[key_index].values->count}};
        if (grouping->column_count > 1 || group->representatives[key_index] != nullptr) {
            levels[i].key = (GroupKey){grouping->name, (*key_count)++, 0};
            levels[i].combinations = dictionary_create(group->representatives);
        }
    }
}

static uint32_t find_combination(const StoredGroup *group, GroupLevels *levels,
                                 const uint32_t *keys) {
    uint32_t values[MAX_EFFECT_COLUMNS];
    const Grouping *grouping = levels->grouping;
    for (int c = 0; c < grouping->column_count; c++) {
        int key_index = group->plan->key_index_by_column[grouping->columns[c]];
        const uint32_t *representatives = group->representatives[key_index];
        values[c] = representatives != nullptr ? representatives[keys[key_index]] : keys[key_index];
    }
    DictionaryKey key = create_bytes_key(values, (size_t)grouping->column_count * sizeof(uint32_t));
    int level = dictionary_intern_key(levels->combinations, &key);
    if (level == MAX_EFFECT_LEVELS)
        raise_level_limit();
    levels->key.level_count = (uint32_t)levels->combinations->count;
    return (uint32_t)level;
}

static void copy_with_keys(const StoredGroup *group, RowTable *copy, GroupLevels *levels,
                           int count) {
    const RowTable *table = &group->store->table;
    for (RecordBatch records = record_batch_open(table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);)
        for (int r = 0; r < records.row_count; r++) {
            uint32_t *keys = row_table_get_keys(copy, memcpy(row_table_append(copy),
                                                             record_batch_get_numbers(&records, r),
                                                             table->record_size));
            for (int i = 0; i < count; i++)
                if (levels[i].combinations != nullptr)
                    keys[levels[i].key.key_index] = find_combination(group, &levels[i], keys);
        }
}

KeyedTable add_grouping_keys(const StoredGroup *group) {
    const FitPlan *plan = group->plan;
    int count = plan->effects.count + plan->clusters.count + plan->unit.count;
    KeyedTable keyed = {.table = group->store->table, .effects = NEW(GroupLevels, count)};
    keyed.clusters = keyed.effects + plan->effects.count;
    keyed.unit = keyed.clusters + plan->clusters.count;
    int key_count = plan->key_count;
    assign_keys(group, plan->effects, keyed.effects, &key_count);
    assign_keys(group, plan->clusters, keyed.clusters, &key_count);
    assign_keys(group, plan->unit, keyed.unit, &key_count);
    keyed.is_copy = key_count > plan->key_count;
    if (keyed.is_copy) {
        keyed.table = row_table_create(keyed.effects, plan->number_count, key_count);
        copy_with_keys(group, &keyed.table, keyed.effects, count);
    }
    int64_t level_count = 0;
    for (int k = 0; k < plan->effects.count; k++)
        level_count += keyed.effects[k].key.level_count;
    if (level_count > MAX_EFFECT_LEVELS)
        raise_level_limit();
    return keyed;
}
