#include "core/estimators/fixed_effects/cell_table.h"

#include <string.h>

#include "core/base/host.h"
#include "core/base/mix.h"
#include "core/base/prefetch.h"

constexpr uint32_t INITIAL_CAPACITY = 64;
constexpr size_t MAX_ADDED_CELLS = 64;
constexpr size_t MAX_TABLE_BYTES = 512 << 20;
/* From this size, a table stops merging unless it has merged one cell per MAX_CELLS_PER_MERGE. */
constexpr uint32_t MERGE_TRIAL_CELLS = 1 << 15;
constexpr uint32_t MAX_CELLS_PER_MERGE = 16;

CellTable cell_table_create(size_t cell_size, size_t memory_limit) {
    size_t max_bytes = memory_limit < MAX_TABLE_BYTES ? memory_limit : MAX_TABLE_BYTES;
    uint32_t max_capacity = MIN_FULL_TABLE_CELLS;
    while ((size_t)2 * max_capacity * (cell_size + 2 * sizeof(uint32_t)) <= max_bytes)
        max_capacity *= 2;
    return (CellTable){.cell_size = cell_size,
                       .cells = host_alloc(INITIAL_CAPACITY * cell_size),
                       .capacity = INITIAL_CAPACITY,
                       .max_capacity = max_capacity,
                       .slots = NEW(uint32_t, 2 * INITIAL_CAPACITY)};
}

static uint64_t get_key_word(const Cell *cell, size_t index) {
    uint64_t word;
    memcpy(&word, cell->levels + 2 * index, sizeof(word));
    return word;
}

[[gnu::always_inline]] static inline uint32_t hash_levels(const Cell *cell, size_t cell_size) {
    uint64_t hash = 0;
    for (size_t i = 0; i < (cell_size - sizeof(Cell)) / sizeof(uint64_t); i++)
        hash = mix_bits(hash ^ get_key_word(cell, i));
    return (uint32_t)hash;
}

static uint32_t *get_slot(const CellTable *table, uint32_t position) {
    return &table->slots[position & (2 * table->capacity - 1)];
}

/* Returns the slot of the cell with the levels of `cell`, or the empty slot for it. */
[[gnu::always_inline]] static inline uint32_t *find_slot(const CellTable *table, const Cell *cell,
                                                         uint32_t hash, size_t cell_size) {
    for (uint32_t position = hash;; position++) {
        uint32_t *slot = get_slot(table, position);
        if (*slot == 0)
            return slot;
        const Cell *candidate = (const Cell *)(table->cells + (*slot - 1) * cell_size);
        if (memcmp(candidate->levels, cell->levels, cell_size - sizeof(Cell)) == 0)
            return slot;
    }
}

static void free_slots(CellTable *table) {
    if (table->slots != nullptr)
        host_free(table->slots);
    table->slots = nullptr;
}

static void grow_table(CellTable *table) {
    bool keeps_merging =
        table->slots != nullptr && (table->count < MERGE_TRIAL_CELLS ||
                                    table->merge_count >= table->count / MAX_CELLS_PER_MERGE);
    free_slots(table);
    table->capacity *= 2;
    table->cells = host_resize(table->cells, table->capacity * table->cell_size);
    if (!keeps_merging)
        return;
    table->slots = NEW(uint32_t, 2 * table->capacity);
    for (uint32_t i = 0; i < table->count; i++) {
        host_check_interrupts();
        const Cell *cell = cell_table_get(table, i);
        *find_slot(table, cell, hash_levels(cell, table->cell_size), table->cell_size) = i + 1;
    }
}

/*
 * `shared_table` has capacity for all `count` cells. The first two loops overlap the cache misses,
 * which the unpredictable branches of the third would serialize.
 */
[[gnu::always_inline]] static inline void merge_cells(CellTable *shared_table, const char *cells,
                                                      size_t count, size_t cell_size) {
    CellTable table = *shared_table;
    uint32_t hashes[MAX_ADDED_CELLS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_levels((const Cell *)(cells + i * cell_size), cell_size);
        prefetch_bytes(get_slot(&table, hashes[i]), 1);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = *get_slot(&table, hashes[i]);
        prefetch_bytes(table.cells + (slot - (slot > 0)) * cell_size, 1);
    }
    for (size_t i = 0; i < count; i++) {
        const Cell *cell = (const Cell *)(cells + i * cell_size);
        uint32_t *slot = find_slot(&table, cell, hashes[i], cell_size);
        if (*slot != 0) {
            ((Cell *)(table.cells + (*slot - 1) * cell_size))->weight += cell->weight;
        } else {
            memcpy(table.cells + table.count * cell_size, cell, cell_size);
            *slot = ++table.count;
        }
    }
    shared_table->merge_count += count - (table.count - shared_table->count);
    shared_table->count = table.count;
}

size_t cell_table_add(CellTable *table, const char *cells, size_t count) {
    if (table->count == table->capacity && table->capacity < table->max_capacity)
        grow_table(table);
    if (count > table->capacity - table->count)
        count = table->capacity - table->count;
    if (count > MAX_ADDED_CELLS)
        count = MAX_ADDED_CELLS;
    if (table->slots == nullptr) {
        memcpy(table->cells + table->count * table->cell_size, cells, count * table->cell_size);
        table->count += (uint32_t)count;
    } else if (table->cell_size == get_cell_size(2)) {
        merge_cells(table, cells, count, get_cell_size(2));
    } else if (table->cell_size == get_cell_size(4)) {
        merge_cells(table, cells, count, get_cell_size(4));
    } else {
        merge_cells(table, cells, count, table->cell_size);
    }
    return count;
}

void cell_table_clear(CellTable *table) {
    if (table->slots != nullptr)
        memset(table->slots, 0, (size_t)2 * table->capacity * sizeof(uint32_t));
    table->count = 0;
    table->merge_count = 0;
}

void cell_table_free(CellTable *table) {
    free_slots(table);
    host_free(table->cells);
    *table = (CellTable){};
}
