/* The fixed effects of stored rows: where their levels are, and which rows they fit perfectly. */
#pragma once

#include "core/estimators/fixed_effects/level_batch.h"
#include "core/model/stored_rows.h"

typedef struct EffectKeys {
    EffectSizes sizes;
    const int *key_indexes; /* by effect: its level's index among the keys of a record */
    uint32_t *first_levels; /* by effect, then the total: see get_first_level */
    uint32_t *levels;       /* of the latest batch, effect after effect */
} EffectKeys;

/* Returns the keys of effects with `sizes` at `key_indexes`. Neither array is copied. */
EffectKeys effect_keys_create(EffectSizes sizes, const int *key_indexes);

/* Returns the number of levels of all effects of `keys`. */
static inline uint32_t effect_keys_get_level_count(const EffectKeys *keys) {
    return keys->first_levels[keys->sizes.effect_count];
}

/* Returns the index by level of record `row_index` of `records` in `effect` of `keys`. */
static inline uint32_t effect_keys_get_level(const EffectKeys *keys, const RecordBatch *records,
                                             int row_index, int effect) {
    return keys->first_levels[effect] +
           record_batch_get_keys(records, row_index)[keys->key_indexes[effect]];
}

/* Returns the levels of `records`, without weights. They are valid until the next call. */
LevelBatch effect_keys_gather(const EffectKeys *keys, const RecordBatch *records);

/* Returns a new table with the records of `table` that have no level with is_removed[level]. */
RowTable copy_without_levels(const RowTable *table, const EffectKeys *keys, const bool *is_removed);

/*
 * Returns, by level, whether the repeated removal of singletons from `rows` leaves it no row, or
 * nullptr if there is no singleton.
 */
bool *find_singleton_levels(StoredRows rows, const EffectKeys *keys);
