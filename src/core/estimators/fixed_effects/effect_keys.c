#include "core/estimators/fixed_effects/effect_keys.h"

#include "core/base/host.h"
#include "core/estimators/fixed_effects/singletons.h"

EffectKeys effect_keys_create(EffectSizes sizes, const int *key_indexes) {
    EffectKeys keys = {.sizes = sizes,
                       .key_indexes = key_indexes,
                       .first_levels = NEW(uint32_t, sizes.effect_count + 1),
                       .levels = NEW(uint32_t, RECORD_BATCH_ROWS *sizes.effect_count)};
    for (int k = 0; k <= sizes.effect_count; k++)
        keys.first_levels[k] = get_first_level(sizes, k);
    return keys;
}

LevelBatch effect_keys_gather(const EffectKeys *keys, const RecordBatch *records) {
    size_t record_stride = records->table->record_size / sizeof(uint32_t);
    size_t row_count = (size_t)records->row_count;
    for (int k = 0; k < keys->sizes.effect_count; k++) {
        const uint32_t *source = record_batch_get_keys(records, 0) + keys->key_indexes[k];
        uint32_t *target = keys->levels + (size_t)k * row_count;
        for (size_t r = 0; r < row_count; r++)
            target[r] = source[r * record_stride];
    }
    return (LevelBatch){.row_count = records->row_count,
                        .levels = keys->levels,
                        .row_stride = 1,
                        .effect_stride = row_count};
}

RowTable copy_without_levels(const RowTable *table, const EffectKeys *keys,
                             const bool *is_removed) {
    RowTable copy = row_table_create(keys->levels, table->number_count, table->key_count);
    for (RecordBatch records = record_batch_open(table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);)
        for (int r = 0; r < records.row_count; r++) {
            bool is_kept = true;
            for (int k = 0; k < keys->sizes.effect_count; k++)
                is_kept &= !is_removed[effect_keys_get_level(keys, &records, r, k)];
            if (is_kept)
                row_table_append_copy(&copy, &records, r);
        }
    return copy;
}

bool *find_singleton_levels(StoredRows rows, const EffectKeys *keys) {
    SingletonFinder *finder = singleton_finder_create(keys->sizes);
    for (RecordBatch records = record_batch_open(rows.table);
         record_batch_advance(&records, RECORD_BATCH_ROWS);) {
        LevelBatch levels = effect_keys_gather(keys, &records);
        if ((rows.encoding->flags & STATS_FREQUENCY) != 0) {
            levels.weights = record_batch_get_numbers(&records, 0) + rows.encoding->weight_index;
            levels.weight_stride = rows.table->record_size / sizeof(double);
        }
        singleton_finder_add_rows(finder, &levels);
    }
    Singletons singletons = singleton_finder_finish(finder);
    if (singletons.row_count > 0)
        return singletons.is_level_empty;
    host_free(singletons.is_level_empty);
    return nullptr;
}
