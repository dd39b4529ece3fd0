#include "core/estimators/fixed_effects/preconditioner.h"

#include <string.h>

#include "core/base/progress.h"
#include "core/linalg/approximate_cholesky.h"

/*
 * This fraction of a level's weight is added to its pivot. The level's residual has rounding errors
 * in proportion to its weight, which a far smaller pivot would amplify.
 */
constexpr double RELATIVE_PIVOT_SHIFT = 1e-8;
/* A graph is sparse up to EXTRA_EDGES + EDGES_PER_LEVEL times the levels of all effects. */
constexpr size_t EDGES_PER_LEVEL = 4;
constexpr size_t EXTRA_EDGES = 1 << 16;
/*
 * A solve with a factored block takes about FACTORED_ITERATIONS. For each edge, computing and
 * applying the factor costs as much as EDGE_COST cells in one iteration, on graphs with much fill.
 */
constexpr double FACTORED_ITERATIONS = 25;
constexpr double EDGE_COST = 300;

typedef struct EffectBlock {
    uint32_t first_unknown;
    uint32_t level_count;
    size_t edge_count;
    ApproximateCholesky *factor; /* optional */
} EffectBlock;

struct Preconditioner {
    const CellStore *store;
    double cell_count;
    int block_count;
    EffectBlock *blocks;
    /* By unknown: */
    double *inverse_diagonal; /* 0 for a level that the absorbed effect determines */
    double *pivot_shifts;
    double *split_weights; /* a split group adds its weights to the diagonal, in place of edges */
    /* Scratch space for one group: */
    double *level_weights; /* by unknown; zero between groups */
    Neighbor neighbors[];
};

/*
 * Stores in preconditioner->neighbors the distinct levels in effect `index` of `cell_count` cells
 * of `block` from `first_cell`, with their weights. Returns their count.
 */
static size_t collect_neighbors(Preconditioner *preconditioner, const CellBlock *block, int index,
                                size_t first_cell, size_t cell_count) {
    Neighbor *neighbors = preconditioner->neighbors;
    double *level_weights = preconditioner->level_weights;
    size_t count = 0;
    for (size_t i = first_cell; i < first_cell + cell_count; i++) {
        uint32_t unknown = block->levels[i * (size_t)block->levels_per_cell + (size_t)index];
        neighbors[count].vertex = unknown;
        count += level_weights[unknown] == 0;
        level_weights[unknown] += block->weights != nullptr ? block->weights[i] : 1;
    }
    for (size_t i = 0; i < count; i++) {
        neighbors[i].weight = level_weights[neighbors[i].vertex];
        level_weights[neighbors[i].vertex] = 0;
    }
    return count;
}

/* Adds the groups of `block` to `diagonal`, and to the edge count of effect `index`. */
static void add_block_diagonal(Preconditioner *preconditioner, const CellBlock *block, int index,
                               bool is_split, double *diagonal) {
    for (size_t g = 0, first_cell = 0; g < (size_t)block->group_count;
         first_cell += block->groups[g++].cell_count) {
        CellGroup group = block->groups[g];
        size_t count =
            collect_neighbors(preconditioner, block, index, first_cell, group.cell_count);
        preconditioner->cell_count += index == 0 ? group.cell_count : 0;
        preconditioner->blocks[index].edge_count += is_split ? 0 : count - 1;
        for (size_t i = 0; i < count; i++) {
            auto neighbor = preconditioner->neighbors[i];
            double fraction = is_split ? 1 : (group.weight - neighbor.weight) / group.weight;
            diagonal[neighbor.vertex] += neighbor.weight * fraction;
            preconditioner->pivot_shifts[neighbor.vertex] += RELATIVE_PIVOT_SHIFT * neighbor.weight;
        }
    }
}

static void add_diagonal(Preconditioner *preconditioner, Spool *blocks, double *diagonal) {
    bool is_split = blocks == preconditioner->store->split_blocks;
    for (CellCursor cursor = cell_cursor_open(blocks); cell_cursor_next(&cursor);)
        for (int index = 0; index < preconditioner->block_count; index++)
            add_block_diagonal(preconditioner, &cursor.block, index, is_split, diagonal);
}

Preconditioner *preconditioner_create(const CellStore *store) {
    uint32_t unknown_count = store->unknown_count;
    size_t max_neighbors = unknown_count < MAX_BLOCK_CELLS ? unknown_count + 1 : MAX_BLOCK_CELLS;
    int block_count = store->sizes.effect_count - 1;
    Preconditioner *preconditioner =
        host_alloc(sizeof(Preconditioner) + max_neighbors * sizeof(Neighbor));
    *preconditioner = (Preconditioner){.store = store,
                                       .block_count = block_count,
                                       .blocks = NEW(EffectBlock, block_count),
                                       .inverse_diagonal = NEW(double, unknown_count),
                                       .pivot_shifts = NEW(double, unknown_count),
                                       .split_weights = NEW(double, unknown_count),
                                       .level_weights = NEW(double, unknown_count)};
    uint32_t first_unknown = 0;
    for (int index = 0; index < block_count; index++) {
        uint32_t level_count = store->sizes.level_counts[cell_store_get_effect(store, index)];
        preconditioner->blocks[index] =
            (EffectBlock){.first_unknown = first_unknown, .level_count = level_count};
        first_unknown += level_count;
    }

    double *diagonal = preconditioner->inverse_diagonal;
    add_diagonal(preconditioner, store->whole_blocks, diagonal);
    add_diagonal(preconditioner, store->split_blocks, preconditioner->split_weights);
    for (uint32_t j = 0; j < unknown_count; j++) {
        double pivot = diagonal[j] + preconditioner->split_weights[j];
        diagonal[j] = pivot > 0 ? 1 / (pivot + preconditioner->pivot_shifts[j]) : 0;
    }
    return preconditioner;
}

static bool should_factor_block(const Preconditioner *preconditioner, int index,
                                double iteration_count) {
    const EffectBlock *block = &preconditioner->blocks[index];
    size_t level_count =
        (size_t)preconditioner->store->group_count + preconditioner->store->unknown_count;
    return block->factor == nullptr && block->edge_count > 0 &&
           block->edge_count <= EXTRA_EDGES + EDGES_PER_LEVEL * level_count &&
           block->edge_count <= MAX_GRAPH_EDGES &&
           EDGE_COST * (double)block->edge_count <
               (iteration_count - FACTORED_ITERATIONS) * preconditioner->cell_count;
}

bool preconditioner_should_factor(const Preconditioner *preconditioner, double iteration_count) {
    for (int index = 0; index < preconditioner->block_count; index++)
        if (should_factor_block(preconditioner, index, iteration_count))
            return true;
    return false;
}

static void factor_block(Preconditioner *preconditioner, int index) {
    EffectBlock *effect = &preconditioner->blocks[index];
    REPORT_PROGRESS("factoring the preconditioner of a fixed effect: %u levels, %zu edges",
                    effect->level_count, effect->edge_count);
    effect->factor = approximate_cholesky_create(effect->level_count, effect->edge_count);
    for (CellCursor cursor = cell_cursor_open(preconditioner->store->whole_blocks);
         cell_cursor_next(&cursor);) {
        const CellBlock *block = &cursor.block;
        for (size_t g = 0, first_cell = 0; g < (size_t)block->group_count;
             first_cell += block->groups[g++].cell_count) {
            size_t count = collect_neighbors(preconditioner, block, index, first_cell,
                                             block->groups[g].cell_count);
            for (size_t i = 0; i < count; i++)
                preconditioner->neighbors[i].vertex -= effect->first_unknown;
            approximate_cholesky_add_star(effect->factor, preconditioner->neighbors, count);
        }
    }
    approximate_cholesky_factor(effect->factor,
                                preconditioner->split_weights + effect->first_unknown,
                                preconditioner->pivot_shifts + effect->first_unknown);
}

void preconditioner_factor(Preconditioner *preconditioner, double iteration_count) {
    for (int index = 0; index < preconditioner->block_count; index++)
        if (should_factor_block(preconditioner, index, iteration_count))
            factor_block(preconditioner, index);
}

void preconditioner_apply(const Preconditioner *preconditioner, const Quad *values, Quad *result,
                          int quad_count) {
    size_t stride = (size_t)quad_count;
    for (int index = 0; index < preconditioner->block_count; index++) {
        host_check_interrupts();
        EffectBlock block = preconditioner->blocks[index];
        size_t first = block.first_unknown;
        if (block.factor != nullptr) {
            memcpy(result + first * stride, values + first * stride,
                   block.level_count * stride * sizeof(Quad));
            approximate_cholesky_solve(block.factor, result + first * stride, quad_count);
            continue;
        }
        for (size_t j = first; j < first + block.level_count; j++)
            for (size_t q = 0; q < stride; q++)
                result[j * stride + q] =
                    values[j * stride + q] * preconditioner->inverse_diagonal[j];
    }
}

void preconditioner_free(Preconditioner *preconditioner) {
    for (int index = 0; index < preconditioner->block_count; index++)
        if (preconditioner->blocks[index].factor != nullptr)
            approximate_cholesky_free(preconditioner->blocks[index].factor);
    host_free(preconditioner->level_weights);
    host_free(preconditioner->split_weights);
    host_free(preconditioner->pivot_shifts);
    host_free(preconditioner->inverse_diagonal);
    host_free(preconditioner->blocks);
    host_free(preconditioner);
}
