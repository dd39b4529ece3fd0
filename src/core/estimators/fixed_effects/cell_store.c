/*
 * Cells collect in a table, which a counting sort groups at the end. If the table fills up, its
 * cells go to partitions by ranges of groups, and each partition is then processed in the same way.
 */
#include "core/estimators/fixed_effects/cell_store.h"

#include <assert.h>
#include <string.h>

#include "core/base/prefetch.h"
#include "core/base/progress.h"
#include "core/estimators/fixed_effects/cell_table.h"

constexpr int PARTITION_BITS = 5;
constexpr int PARTITION_COUNT = 1 << PARTITION_BITS;
constexpr int MAX_PARTITION_DEPTH = (32 + PARTITION_BITS - 1) / PARTITION_BITS;
constexpr int INPUT_CELLS = 64;

/* The groups from `first` to `first` + `count` - 1, at `depth` of the recursion. */
typedef struct GroupRange {
    uint32_t first;
    uint32_t count;
    int depth;
    bool is_partitioned;
} GroupRange;

/* In a cell, levels[0] is the group, and the other levels are indexes of unknowns. */
struct CellGrouper {
    CellTable table; /* has no arrays before the first row and after the last */
    GroupRange all_groups;
    char *input_cells;
    Spool *partitions[MAX_PARTITION_DEPTH][PARTITION_COUNT]; /* created on first use */
};

/* The record of a block. The groups, the weights if any, and the levels follow it. */
typedef struct BlockHeader {
    uint32_t size;
    int32_t group_count;
    int32_t levels_per_cell;
    int32_t weight_count;
} BlockHeader;

CellStore cell_store_create(EffectSizes sizes) {
    int absorbed_effect = 0;
    for (int k = 1; k < sizes.effect_count; k++)
        if (sizes.level_counts[k] > sizes.level_counts[absorbed_effect])
            absorbed_effect = k;
    uint32_t group_count = sizes.level_counts[absorbed_effect];
    CellGrouper *grouper = NEW(CellGrouper, 1);
    grouper->all_groups.count = group_count;
    grouper->input_cells = host_alloc(INPUT_CELLS * get_cell_size(sizes.effect_count));
    return (CellStore){.sizes = sizes,
                       .absorbed_effect = absorbed_effect,
                       .group_count = group_count,
                       .unknown_count = get_first_level(sizes, sizes.effect_count) - group_count,
                       .grouper = grouper,
                       .group_weights = NEW(double, group_count),
                       .whole_blocks = spool_create(),
                       .split_blocks = spool_create()};
}

/* Appends a block with the `cell_count` cells of the table that `order` lists, group by group. */
static void write_block(const CellStore *store, Spool *blocks, const uint32_t *order,
                        size_t cell_count) {
    host_check_interrupts();
    const CellTable *table = &store->grouper->table;
    int levels_per_cell = store->sizes.effect_count - 1;
    for (size_t i = 0; i < cell_count; i++)
        prefetch_bytes(cell_table_get(table, order[i]), 1);
    int group_count = 0;
    bool is_weighted = false;
    for (size_t i = 0, previous_group = SIZE_MAX; i < cell_count; i++) {
        const Cell *cell = cell_table_get(table, order[i]);
        group_count += cell->levels[0] != previous_group;
        previous_group = cell->levels[0];
        is_weighted |= cell->weight != 1;
    }

    size_t weight_count = is_weighted ? cell_count : 0;
    size_t level_words = (cell_count * (size_t)levels_per_cell + 1) / 2;
    size_t size = sizeof(BlockHeader) + (size_t)group_count * sizeof(CellGroup) +
                  (weight_count + level_words) * sizeof(double);
    BlockHeader *header = spool_append(blocks, size);
    *header = (BlockHeader){(uint32_t)size, group_count, levels_per_cell, (int32_t)weight_count};
    CellGroup *groups = (CellGroup *)(header + 1);
    double *weights = (double *)(groups + group_count);
    uint32_t *levels = (uint32_t *)(weights + weight_count);
    levels[2 * level_words - 1] = 0;
    for (size_t i = 0; i < cell_count;) {
        CellGroup group = {.level = cell_table_get(table, order[i])->levels[0]};
        for (; i < cell_count; i++, group.cell_count++) {
            const Cell *cell = cell_table_get(table, order[i]);
            if (cell->levels[0] != group.level)
                break;
            group.weight += cell->weight;
            if (is_weighted)
                weights[i] = cell->weight;
            for (int k = 1; k <= levels_per_cell; k++)
                *levels++ = cell->levels[k];
        }
        store->group_weights[group.level] += group.weight;
        *groups++ = group;
    }
}

static void write_split_group(CellStore *store, uint32_t group, const uint32_t *order,
                              size_t cell_count) {
    if (store->split_groups == nullptr)
        store->split_groups = NEW(uint32_t, store->group_count);
    if (store->group_weights[group] == 0)
        store->split_groups[store->split_group_count++] = group;
    for (size_t start = 0; start < cell_count; start += MAX_BLOCK_CELLS)
        write_block(store, store->split_blocks, order + start,
                    cell_count - start < MAX_BLOCK_CELLS ? cell_count - start : MAX_BLOCK_CELLS);
}

/*
 * Stores in `order` the indexes of the cells of `table`, sorted by group. Returns the end of each
 * group of `range` in `order`.
 */
static uint32_t *sort_cells(const CellTable *table, const GroupRange *range, uint32_t *order) {
    constexpr uint32_t CELLS_PER_CHECK = 1 << 16;
    uint32_t *ends = NEW(uint32_t, (size_t)range->count + 1);
    for (uint32_t i = 0; i < table->count; i++) {
        if (i % CELLS_PER_CHECK == 0)
            host_check_interrupts();
        ends[cell_table_get(table, i)->levels[0] - range->first + 1]++;
    }
    for (uint32_t g = 0; g < range->count; g++)
        ends[g + 1] += ends[g];
    for (uint32_t i = 0; i < table->count; i++) {
        if (i % CELLS_PER_CHECK == 0)
            host_check_interrupts();
        order[ends[cell_table_get(table, i)->levels[0] - range->first]++] = i;
    }
    return ends;
}

/* Moves the cells of the table to blocks. A group that already has a weight was written in part. */
static void write_blocks(CellStore *store, const GroupRange *range) {
    static_assert(MIN_FULL_TABLE_CELLS > MAX_BLOCK_CELLS);
    CellTable *table = &store->grouper->table;
    uint32_t *order = NEW(uint32_t, table->count);
    uint32_t *ends = sort_cells(table, range, order);
    uint32_t block_start = 0;
    for (uint32_t g = 0, start = 0; g < range->count; start = ends[g++]) {
        uint32_t group = range->first + g;
        bool is_split = ends[g] - start > MAX_BLOCK_CELLS || store->group_weights[group] > 0;
        if (ends[g] - block_start > MAX_BLOCK_CELLS && start > block_start) {
            write_block(store, store->whole_blocks, order + block_start, start - block_start);
            block_start = start;
        }
        if (is_split) {
            assert(block_start == start);
            write_split_group(store, group, order + start, ends[g] - start);
            block_start = ends[g];
        }
    }
    if (table->count > block_start)
        write_block(store, store->whole_blocks, order + block_start, table->count - block_start);
    host_free(ends);
    host_free(order);
    cell_table_clear(table);
}

static uint32_t get_partition_width(const GroupRange *range) {
    return (range->count - 1) / PARTITION_COUNT + 1;
}

/* Moves the cells of the table to the partitions of `range`. */
static void partition_cells(CellGrouper *grouper, GroupRange *range) {
    CellTable *table = &grouper->table;
    Spool **partitions = grouper->partitions[range->depth];
    for (int p = 0; p < PARTITION_COUNT && partitions[p] == nullptr; p++)
        partitions[p] = spool_create();
    uint32_t width = get_partition_width(range);
    for (uint32_t i = 0; i < table->count; i++) {
        host_check_interrupts();
        const Cell *cell = cell_table_get(table, i);
        Spool *partition = partitions[(cell->levels[0] - range->first) / width];
        memcpy(spool_append(partition, table->cell_size), cell, table->cell_size);
    }
    range->is_partitioned = true;
    cell_table_clear(table);
}

static void add_cells(CellStore *store, GroupRange *range, const char *cells, size_t count) {
    CellTable *table = &store->grouper->table;
    while (count > 0) {
        size_t added_count = cell_table_add(table, cells, count);
        if (added_count == 0 && range->count == 1)
            write_blocks(store, range);
        else if (added_count == 0)
            partition_cells(store->grouper, range);
        cells += added_count * table->cell_size;
        count -= added_count;
    }
}

/* Writes the blocks of `range`, whose cells have all been added. */
static void finish_range(CellStore *store, GroupRange *range) {
    CellGrouper *grouper = store->grouper;
    if (!range->is_partitioned) {
        write_blocks(store, range);
        return;
    }
    partition_cells(grouper, range);
    Spool **partition = grouper->partitions[range->depth];
    uint32_t width = get_partition_width(range);
    for (uint32_t offset = 0; offset < range->count; offset += width, partition++) {
        GroupRange part = {.first = range->first + offset,
                           .count = range->count - offset < width ? range->count - offset : width,
                           .depth = range->depth + 1};
        REPORT_PROGRESS("grouping rows by fixed effect: level %u of %u", part.first + 1,
                        store->group_count);
        spool_rewind(*partition);
        for (SpoolChunk cells; spool_read_chunk(*partition, &cells);)
            add_cells(store, &part, cells.data, cells.size / grouper->table.cell_size);
        spool_close(*partition);
        finish_range(store, &part);
    }
    range->is_partitioned = false;
}

/* Converts `row_count` rows of `batch` from `first_row` to input cells. Returns the cell count. */
static size_t convert_rows(const CellStore *store, LevelBatch batch, int first_row, int row_count) {
    size_t cell_size = store->grouper->table.cell_size;
    char *cells = store->grouper->input_cells;
    uint32_t first_unknown = 0;
    for (int k = 0; k < store->sizes.effect_count; k++) {
        bool is_absorbed = k == store->absorbed_effect;
        int index = is_absorbed ? 0 : k + (k < store->absorbed_effect);
        uint32_t offset = is_absorbed ? 0 : first_unknown;
        for (int i = 0; i < row_count; i++)
            ((Cell *)(cells + (size_t)i * cell_size))->levels[index] =
                offset + level_batch_get_level(&batch, first_row + i, k);
        first_unknown += is_absorbed ? 0 : store->sizes.level_counts[k];
    }
    size_t cell_count = 0;
    for (int i = 0; i < row_count; i++) {
        Cell *cell = (Cell *)(cells + cell_count * cell_size);
        if (cell_count < (size_t)i)
            memcpy(cell, cells + (size_t)i * cell_size, cell_size);
        cell->weight = level_batch_get_weight(&batch, first_row + i);
        cell_count += cell->weight != 0;
    }
    return cell_count;
}

void cell_store_add_rows(CellStore *store, const LevelBatch *batch) {
    if (store->sizes.effect_count == 1) {
        for (int row = 0; row < batch->row_count; row++)
            store->group_weights[level_batch_get_level(batch, row, 0)] +=
                level_batch_get_weight(batch, row);
        return;
    }
    CellGrouper *grouper = store->grouper;
    if (grouper->table.cells == nullptr)
        grouper->table =
            cell_table_create(get_cell_size(store->sizes.effect_count), spool_get_memory_limit());
    for (int row = 0; row < batch->row_count; row += INPUT_CELLS) {
        host_check_interrupts();
        int row_count = batch->row_count - row < INPUT_CELLS ? batch->row_count - row : INPUT_CELLS;
        add_cells(store, &grouper->all_groups, grouper->input_cells,
                  convert_rows(store, *batch, row, row_count));
    }
}

void cell_store_finish(CellStore *store) {
    if (store->grouper->table.cells == nullptr)
        return;
    finish_range(store, &store->grouper->all_groups);
    cell_table_free(&store->grouper->table);
}

void cell_store_clear(CellStore *store) {
    CellGrouper *grouper = store->grouper;
    if (grouper->table.cells != nullptr)
        cell_table_free(&grouper->table);
    for (int p = 0; p < PARTITION_COUNT && grouper->all_groups.is_partitioned; p++)
        spool_close(grouper->partitions[0][p]);
    grouper->all_groups.is_partitioned = false;
    spool_close(store->whole_blocks);
    spool_close(store->split_blocks);
    store->split_group_count = 0;
    memset(store->group_weights, 0, store->group_count * sizeof(double));
}

void cell_store_free(const CellStore *store) {
    if (store->split_groups != nullptr)
        host_free(store->split_groups);
    host_free(store->group_weights);
    host_free(store->grouper->input_cells);
    host_free(store->grouper);
}

CellCursor cell_cursor_open(Spool *blocks) {
    spool_rewind(blocks);
    return (CellCursor){.blocks = blocks};
}

bool cell_cursor_next(CellCursor *cursor) {
    if (cursor->unread.size == 0 && !spool_read_chunk(cursor->blocks, &cursor->unread))
        return false;
    const BlockHeader *header = (const BlockHeader *)cursor->unread.data;
    const CellGroup *groups = (const CellGroup *)(header + 1);
    const double *weights = (const double *)(groups + header->group_count);
    cursor->block = (CellBlock){.group_count = header->group_count,
                                .levels_per_cell = header->levels_per_cell,
                                .groups = groups,
                                .weights = header->weight_count > 0 ? weights : nullptr,
                                .levels = (const uint32_t *)(weights + header->weight_count)};
    cursor->unread =
        (SpoolChunk){cursor->unread.data + header->size, cursor->unread.size - header->size};
    return true;
}
