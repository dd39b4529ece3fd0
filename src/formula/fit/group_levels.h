/* The levels of the fixed effects, clusters and unit in the rows of one group. */
#pragma once

#include "core/covariance/residual_rows.h"
#include "formula/fit/replay.h"

typedef struct GroupLevels {
    const Grouping *grouping;
    GroupKey key;
    /* By level: the index of its value in each column. Null if the key is a column's own. */
    Dictionary *combinations;
} GroupLevels;

typedef struct KeyedTable {
    RowTable table; /* that of the store, or a copy with a key for each combination */
    bool is_copy;
    GroupLevels *effects;
    GroupLevels *clusters;
    GroupLevels *unit;
} KeyedTable;

/* Returns the rows of `group` with a key for each grouping of its plan. */
KeyedTable add_grouping_keys(const StoredGroup *group);

/* Returns the index, among the values of column `column_index` of `levels`, of `level`. */
static inline uint32_t group_levels_get_value(const GroupLevels *levels, uint32_t level,
                                              int column_index) {
    uint32_t value = level;
    if (levels->combinations != nullptr)
        memcpy(&value, levels->combinations->keys[level].data + (size_t)column_index * sizeof value,
               sizeof value);
    return value;
}
