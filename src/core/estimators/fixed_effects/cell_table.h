/* An array of cells that merges those with the same levels, for as long as that saves work. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A combination of levels, with the total weight of its rows. */
typedef struct Cell {
    double weight;
    uint32_t levels[]; /* zero-padded to an even count */
} Cell;

/* Returns the size in bytes of a cell with `effect_count` levels. */
static inline size_t get_cell_size(int effect_count) {
    return sizeof(Cell) + ((size_t)effect_count + 1) / 2 * sizeof(uint64_t);
}

typedef struct CellTable {
    size_t cell_size;
    char *cells;
    uint32_t count;
    uint32_t capacity; /* a power of 2 */
    uint32_t max_capacity;
    /* Open addressing: 2·capacity indexes of cells, from 1. nullptr if merging has stopped. */
    uint32_t *slots;
    uint64_t merge_count;
} CellTable;

/* A table is never full with fewer cells. */
constexpr uint32_t MIN_FULL_TABLE_CELLS = 4096;

/* Returns an empty table for cells of `cell_size` bytes, with about `memory_limit` bytes at most.
 */
CellTable cell_table_create(size_t cell_size, size_t memory_limit);
/* Adds some of the first `count` `cells` to `table`, and returns how many: 0 only if it is full. */
size_t cell_table_add(CellTable *table, const char *cells, size_t count);
/* Removes all cells from `table`, and keeps its capacity. */
void cell_table_clear(CellTable *table);
/* Frees the arrays of `table`. */
void cell_table_free(CellTable *table);

/* Returns cell `index` of `table`. */
static inline const Cell *cell_table_get(const CellTable *table, size_t index) {
    return (const Cell *)(table->cells + index * table->cell_size);
}
