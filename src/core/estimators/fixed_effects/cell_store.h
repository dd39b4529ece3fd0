/*
 * The rows of a fixed-effects problem, merged into cells and grouped by the effect with the most
 * levels, which the solver absorbs. The levels of the other effects, concatenated, are the unknowns
 * of the reduced system.
 */
#pragma once

#include "core/base/spool.h"
#include "core/estimators/fixed_effects/level_batch.h"
#include "core/kernel/cell_block.h"

typedef struct CellGrouper CellGrouper;

typedef struct CellStore {
    EffectSizes sizes;
    int absorbed_effect;
    uint32_t group_count;
    uint32_t unknown_count;
    CellGrouper *grouper;

    /* The result of cell_store_finish: */
    double *group_weights;
    Spool *whole_blocks;    /* the groups that fit in a block */
    Spool *split_blocks;    /* the parts of the other groups */
    uint32_t *split_groups; /* the levels of those groups */
    uint32_t split_group_count;
} CellStore;

/* Returns a store without rows. */
CellStore cell_store_create(EffectSizes sizes);
/* Adds the rows of `batch` to `store`, which must not be finished. */
void cell_store_add_rows(CellStore *store, const LevelBatch *batch);
/* Groups the cells of `store` into blocks. */
void cell_store_finish(CellStore *store);
/* Removes all rows from `store`, and releases its files. */
void cell_store_clear(CellStore *store);
/* Frees the arrays of `store`, which must have no rows. */
void cell_store_free(const CellStore *store);

/* Returns the effect of element `index` of a cell's levels in a block of `store`. */
static inline int cell_store_get_effect(const CellStore *store, int index) {
    return index + (index >= store->absorbed_effect);
}

typedef struct CellCursor {
    Spool *blocks;
    SpoolChunk unread;
    CellBlock block; /* valid until the next call of cell_cursor_next */
} CellCursor;

/* Returns a cursor before the first block of `blocks`, one of the spools of a store. */
CellCursor cell_cursor_open(Spool *blocks);
/* Moves `cursor` to its next block, or returns false at the end. Checks for interrupts. */
bool cell_cursor_next(CellCursor *cursor);
